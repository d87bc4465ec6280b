"""Keep the moments of points that come a chunk at a time, and solve them for a shape."""

from fastfit._core.results.stored import VERSION, check_version

from fastfit._core.base.types cimport Method, Options
from fastfit._core.data.faults cimport raise_fault, raise_status
from fastfit._core.data.inputs cimport view_column, view_points
from fastfit._core.data.points cimport LONG_CALL
from fastfit._core.drivers.options cimport choose_circle, choose_line, omits_nan
from fastfit._core.results.single cimport Circle, Line
from fastfit._core.shapes.circle.fit cimport precision_of, solve_circle
from fastfit._core.shapes.line.fit cimport solve_line
from fastfit._core.solve.moments cimport Purpose, in_range, measure, merge_scaled


cdef object view_chunk(object x, object y, object weights, object nan_policy, Points* points):
    alive = view_points(x, y, points)
    points.omit = omits_nan(nan_policy)
    return alive if weights is None else (alive, view_column(weights, "weights", points))


cdef int measure_both(
    const Points* points, Moments* regression, Moments* isotropic
) except -1 nogil:
    cdef int status = measure(points, Purpose.CIRCLE, isotropic)
    regression[0] = isotropic[0]
    if status or regression.count == 0 or in_range(regression, Purpose.REGRESSION):
        return status
    return measure(points, Purpose.REGRESSION, regression)


cdef class Accumulator:
    """The state of a `fastfit.Moments`. It changes only under the GIL, so threads may share it."""

    cdef void absorb(
        self, const Moments* regression, const Moments* isotropic, Precision relative
    ) noexcept:
        if isotropic.count:
            merge_scaled(&self.regression, regression, Purpose.REGRESSION)
            merge_scaled(&self.isotropic, isotropic, Purpose.CIRCLE)
            self.precision.x = max(self.precision.x, relative.x)
            self.precision.y = max(self.precision.y, relative.y)

    @property
    def count(self):
        return self.isotropic.count

    def update(self, x, y, weights, nan_policy, /):
        cdef Moments regression, isotropic
        cdef Points points
        cdef int status
        _alive = view_chunk(x, y, weights, nan_policy, &points)
        if points.count < LONG_CALL:
            status = measure_both(&points, &regression, &isotropic)
        else:
            with nogil:
                status = measure_both(&points, &regression, &isotropic)
        if status:
            raise_fault(&points, "")
        self.absorb(&regression, &isotropic, precision_of(&points))

    def merge(self, Accumulator other not None, /):
        self.absorb(&other.regression, &other.isotropic, other.precision)

    def line(self, method, through, /):
        cdef Line line = Line.__new__(Line)
        cdef Options options
        choose_line(&options, method, None, None, None, None, through)
        cdef Moments moments = self.regression if options.method == Method.OLS else self.isotropic
        cdef int status = solve_line(&moments, &options, &line.fit)
        if status:
            raise_status(status, NULL, &line.fit)
        return line

    def circle(self, method, /):
        cdef Circle circle = Circle.__new__(Circle)
        cdef Options options
        choose_circle(&options, method, None)
        if options.method == Method.GEOMETRIC:
            raise ValueError(
                "a geometric circle needs the points, which Moments does not keep; "
                "method='hyper' comes nearest"
            )
        cdef int status = solve_circle(&self.isotropic, &options, self.precision, &circle.fit)
        if status:
            raise_status(status, NULL, &circle.fit)
        return circle

    def __reduce__(self):
        return restore, (VERSION, self.regression, self.isotropic, self.precision)


def restore(version, regression, isotropic, precision, /):
    """Make an accumulator from its structs' fields, by name. Pickles name this function."""
    check_version(version)
    cdef Accumulator made = Accumulator()
    made.regression = regression
    made.isotropic = isotropic
    made.precision = precision
    return made
