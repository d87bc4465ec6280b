"""Keep the moments of points that come a chunk at a time, and solve them for a shape."""

from libc.math cimport ldexp

from fastfit._core.results.stored import VERSION, check_version

from fastfit._core.base.arguments cimport omits_nan
from fastfit._core.base.types cimport Options
from fastfit._core.data.faults cimport raise_fault
from fastfit._core.data.inputs cimport view_points, view_weights
from fastfit._core.data.origins cimport choose_origin, may_be_long
from fastfit._core.data.points cimport LONG_CALL
from fastfit._core.results.single cimport Result, new_result
from fastfit._core.shapes.circle.fit cimport solve_circle
from fastfit._core.shapes.descriptor cimport Descriptor, rounded_off
from fastfit._core.shapes.line.fit cimport solve_line
from fastfit._core.shapes.line.model cimport Method
from fastfit._core.solve.moments cimport Purpose, in_range, measure, merge_scaled
from fastfit._core.solve.rounding cimport precision_of
from fastfit._kernels.point_table cimport SPACE, X, Y


cdef object view_chunk(object x, object y, object weights, object nan_policy, Points* points):
    alive = view_points(x, y, points)
    points.omit = omits_nan(nan_policy)
    return alive if weights is None else (alive, view_weights(weights, points))


cdef int measure_both(Points* points, Moments* regression, Moments* isotropic) except -1 nogil:
    cdef double origin[SPACE]
    cdef bint moved = may_be_long(points) and choose_origin(points, origin)
    cdef int status = measure(points, Purpose.CIRCLE, isotropic)
    regression[0] = isotropic[0]
    if not (status or regression.count == 0 or in_range(regression, Purpose.REGRESSION)):
        status = measure(points, Purpose.REGRESSION, regression)
    if moved:
        translate(regression, origin)
        translate(isotropic, origin)
    return status


cdef void translate(Moments* moments, const double* offset) noexcept nogil:
    cdef double x = ldexp(offset[X], -moments.scale.x)
    cdef double y = ldexp(offset[Y], -moments.scale.y)
    moments.mean_x += rounded_off(moments.origin_x, x, moments.origin_x + x)
    moments.mean_y += rounded_off(moments.origin_y, y, moments.origin_y + y)
    moments.origin_x += x
    moments.origin_y += y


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

    def line(self, Descriptor line not None, method, through, /):
        cdef Options options
        line.choose(&options, method, through, None, True)
        cdef Result result = new_result(line, line.methods[options.method])
        cdef Moments moments = self.regression if options.method == Method.OLS else self.isotropic
        cdef int status = solve_line(&moments, &options, &result.fit)
        if status:
            line.refuse(status, NULL, &result.fit)
        return result

    def circle(self, Descriptor circle not None, method, /):
        cdef Options options
        circle.choose(&options, method, None, None, True)
        if method == "geometric":
            raise ValueError(
                "a geometric circle needs the points, which Moments does not keep; "
                "method='hyper' comes nearest"
            )
        cdef Result result = new_result(circle, circle.methods[options.method])
        cdef int status = solve_circle(&self.isotropic, &options, self.precision, &result.fit)
        if status:
            circle.refuse(status, NULL, &result.fit)
        return result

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
