"""Fit points that are seen only a chunk at a time, as by `Moments` and Dask.

Most shapes follow from the chunks' merged moments. A geometric circle needs further passes, and
calls back to Python for each.
"""

import numpy as np

from libc.math cimport ldexp
from libc.string cimport memcpy

from fastfit._core.results.stored import VERSION, check_version
from fastfit._core.solve.form_methods import refuse_form

from fastfit._core.base.arguments cimport omits_nan
from fastfit._core.base.types cimport Options, Points, Scale
from fastfit._core.data.faults cimport raise_fault
from fastfit._core.data.inputs cimport view_cloud, view_points, view_weights
from fastfit._core.data.origins cimport choose_origin, may_be_long
from fastfit._core.data.points cimport LONG_CALL
from fastfit._core.results.single cimport Result, new_result
from fastfit._core.shapes.circle.fit cimport fit_measured_circle, solve_circle
from fastfit._core.shapes.circle.geometric cimport Cloud, Remote, Solution, sum_derivatives
from fastfit._core.shapes.descriptor cimport Descriptor, rounded_off
from fastfit._core.shapes.line.fit cimport solve_line
from fastfit._core.shapes.line.model cimport Method
from fastfit._core.shapes.space.flats cimport solve_line as solve_line_in_space, solve_plane
from fastfit._core.solve.moments cimport Moments, Purpose, in_range, measure, merge_scaled
from fastfit._core.solve.rounding cimport Precision, precision_of
from fastfit._core.solve.scatter cimport Scatter, measure_scatter, merge_scatters
from fastfit._kernels.point_table cimport PLANE, SPACE, ArcSums, X, Y


cdef object view_chunk(object x, object y, object weights, object nan_policy, Points* points):
    alive = view_cloud(x, PLANE, SPACE, points) if y is None else view_points(x, y, points)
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


cdef int measure_space(Points* points, Scatter* space) except -1 nogil:
    cdef double origin[SPACE]
    cdef bint moved = may_be_long(points) and choose_origin(points, origin)
    cdef int status = measure_scatter(points, space)
    cdef double* start = space.frame.origin
    cdef double shift
    cdef int k
    for k in range(SPACE if moved else 0):
        shift = ldexp(origin[k], -space.scale.x)
        space.frame.offset[k] += rounded_off(start[k], shift, start[k] + shift)
        start[k] += shift
    return status


cdef class Accumulator:
    """The state of a `fastfit.Moments`. It changes only under the GIL, so threads may share it."""

    # The same points twice. They differ only at extreme magnitudes, where y on x may scale the
    # axes apart and a distance may not.
    cdef Moments regression, isotropic
    cdef Precision precision  # of the coarsest chunk
    cdef Scatter space  # in place of those, for points in space

    cdef int check_dimension(self, int dimension) except -1:
        if self.space.count if dimension == PLANE else self.isotropic.count:
            other = PLANE + SPACE - dimension
            raise ValueError(f"these Moments hold points of {other} coordinates, not {dimension}")
        return 0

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
        return self.isotropic.count + self.space.count

    def update(self, x, y, weights, nan_policy, /):
        cdef Moments regression, isotropic
        cdef Scatter space
        cdef Points points
        cdef int status
        _alive = view_chunk(x, y, weights, nan_policy, &points)
        if points.dimension == SPACE:
            if points.count < LONG_CALL:
                status = measure_space(&points, &space)
            else:
                with nogil:
                    status = measure_space(&points, &space)
            if status:
                raise_fault(&points, "")
            if space.count:
                self.check_dimension(SPACE)
                merge_scatters(&self.space, &space)
            return
        if points.count < LONG_CALL:
            status = measure_both(&points, &regression, &isotropic)
        else:
            with nogil:
                status = measure_both(&points, &regression, &isotropic)
        if status:
            raise_fault(&points, "")
        if isotropic.count:
            self.check_dimension(PLANE)
        self.absorb(&regression, &isotropic, precision_of(&points))

    def merge(self, Accumulator other not None, /):
        cdef Scatter space = other.space
        if other.count:
            self.check_dimension(SPACE if space.count else PLANE)
        self.absorb(&other.regression, &other.isotropic, other.precision)
        merge_scatters(&self.space, &space)

    def flat(self, Descriptor shape not None, method, through, /):
        """Return the plane, or the line in space."""
        cdef Options options
        self.check_dimension(SPACE)
        shape.choose(&options, method, through, None, True)
        cdef Result result = new_result(shape, shape.methods[0])
        cdef int status = (
            solve_plane(&self.space, &result.fit) if shape.shape.codimension == 1
            else solve_line_in_space(&self.space, &result.fit)
        )
        if status:
            shape.refuse(status, NULL, &result.fit)
        return result

    def line(self, Descriptor line not None, method, through, /):
        cdef Options options
        if self.space.count:
            return self.flat(line.in_space(), method, through)
        refuse_form(method, "which Moments does not keep")
        line.choose(&options, method, through, None, True)
        cdef Result result = new_result(line, line.methods[options.method])
        cdef Moments moments = self.regression if options.method == Method.OLS else self.isotropic
        cdef int status = solve_line(&moments, &options, &result.fit)
        if status:
            line.refuse(status, NULL, &result.fit)
        return result

    def circle(self, Descriptor circle not None, method, /):
        cdef Options options
        self.check_dimension(PLANE)
        refuse_form(method, "which Moments does not keep")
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
        return restore, (VERSION, self.regression, self.isotropic, self.precision, self.space)


def restore(version, regression, isotropic, precision, space=None, /):
    """Make an accumulator from its structs' fields, by name. Pickles name this function."""
    check_version(version)
    cdef Accumulator made = Accumulator()
    made.regression = regression
    made.isotropic = isotropic
    made.precision = precision
    if space is not None:  # version 1 had no points in space
        made.space = space
    return made


def sum_chunk(x, y, weights, nan_policy, arc, Scale scale, /):
    """Return one chunk's share of a pass, as an array. The shares add up."""
    cdef Solution solution
    cdef Points points
    solution.arc = arc
    _alive = view_chunk(x, y, weights, nan_policy, &points)
    with nogil:
        sum_derivatives(&points, &scale, &solution)
    return np.frombuffer((<char*>&solution.sums)[:sizeof(ArcSums)]).copy()


cdef int ask(void* run_pass, const Scale* scale, Solution* solution) except -1 with gil:
    cdef bytes sums = (<object>run_pass)(solution.arc, scale[0]).tobytes()
    memcpy(&solution.sums, <char*>sums, sizeof(ArcSums))
    return 0


def fit_circle(
    Descriptor descriptor not None, Accumulator measured not None, method, radius, run_pass, /
):
    """Fit the measured points; `run_pass(arc, scale)` adds up `sum_chunk` over all of them."""
    cdef Moments moments = measured.isotropic
    cdef Options options
    cdef Cloud cloud
    measured.check_dimension(PLANE)
    descriptor.choose(&options, method, radius, None, True)
    cdef Result circle = new_result(descriptor, descriptor.methods[options.method])
    cloud.points = NULL
    cloud.moments = &moments
    cloud.remote = Remote(ask, <void*>run_pass)
    cdef int status = fit_measured_circle(&cloud, &options, measured.precision, &circle.fit)
    if status:
        descriptor.refuse(status, NULL, &circle.fit)
    return circle
