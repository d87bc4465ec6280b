"""Least-squares planes and lines in space, from the points' scatter."""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, sqrt

from fastfit._core.base.types cimport Status
from fastfit._core.base.vectors cimport inner
from fastfit._core.shapes.descriptor cimport FLAT_EXTENT, move_flat
from fastfit._core.shapes.space.pose cimport (
    SHIFT_A,
    SHIFT_NORMAL,
    TILT_A,
    finish_pose,
    pose_entry,
    set_normal,
    start_pose,
)
from fastfit._core.solve.rounding cimport is_rounding_gap
from fastfit._core.solve.scatter cimport is_rounding, measure_scatters
from fastfit._kernels.point_table cimport CLEARLY_ELONGATED, RUN
from fastfit._kernels.space_table cimport axes_about


cdef inline bint are_alike(const Scatter* scatter, int axis) noexcept nogil:
    """Whether the spreads along this axis and the next differ by no more than rounding."""
    cdef const double* origin = &scatter.frame.origin[0]
    cdef double gap = scatter.spread[axis] - scatter.spread[axis + 1]
    if gap > CLEARLY_ELONGATED * scatter.spread[axis]:
        return False
    cdef double reach = sqrt(inner(origin, origin) * scatter.weight / scatter.spread[axis])
    return is_rounding_gap(gap, scatter.spread[axis], reach)


cdef inline void place(const Scatter* scatter, int axis, Model* model) noexcept nogil:
    model.x, model.y = scatter.frame.offset[0], scatter.frame.offset[1]
    model.z, model.level = scatter.frame.offset[2], 0
    set_normal(model, scatter.frame.axes[axis])
    move_flat(model, scatter.frame.origin)


cdef inline double tilt_variance(const Scatter* scatter, int wide, int narrow) noexcept nogil:
    """Return an angle's variance over the noise's. Only the spreads' gap says anything of it."""
    cdef double gap = scatter.spread[wide] - scatter.spread[narrow]
    return scatter.spread[wide] / gap / gap


cdef void add_plane_tilts(const Scatter* scatter, double factor, Fit* fit) noexcept nogil:
    cdef double axes[3][3]
    cdef double a, b, variance
    cdef int k
    axes_about(&fit.model, axes)
    for k in range(2):
        a, b = inner(scatter.frame.axes[k], axes[0]), inner(scatter.frame.axes[k], axes[1])
        variance = factor * tilt_variance(scatter, k, 2)
        pose_entry(fit, TILT_A, TILT_A)[0] += variance * a * a
        pose_entry(fit, TILT_A, TILT_A + 1)[0] += variance * a * b
        pose_entry(fit, TILT_A + 1, TILT_A + 1)[0] += variance * b * b
    pose_entry(fit, SHIFT_NORMAL, SHIFT_NORMAL)[0] = factor / scatter.weight


cdef int check_plane(const Scatter* scatter) noexcept nogil:
    if is_rounding(scatter, 1):
        return Status.COLLINEAR
    return Status.ISOTROPIC if are_alike(scatter, 1) else Status.OK


cdef int solve_plane(const Scatter* scatter, Fit* fit) noexcept nogil:
    cdef int status = start_pose(scatter, 3, fit) or check_plane(scatter)
    fit.flags = 0
    if status:
        return status
    place(scatter, 2, &fit.model)
    add_plane_tilts(scatter, 1, fit)
    return finish_pose(scatter.spread[2], fit.n - 3, fit)


cdef int solve_line(const Scatter* scatter, Fit* fit) noexcept nogil:
    cdef int status = start_pose(scatter, 2, fit)
    cdef int k
    fit.flags = 0
    if status or are_alike(scatter, 0):
        return status or Status.ISOTROPIC
    place(scatter, 0, &fit.model)
    fit.model.level = 0
    for k in range(2):
        pose_entry(fit, SHIFT_A + k, SHIFT_A + k)[0] = 1 / scatter.weight
        pose_entry(fit, TILT_A + k, TILT_A + k)[0] = tilt_variance(scatter, 0, 1)
    return finish_pose(scatter.spread[1] + scatter.spread[2], 2 * fit.n - 4, fit)


cdef int solve_run(
    Solver solve, const Points* source, const Block* blocks, int count, Fit* fits
) except -1 nogil:
    cdef Scatter scatters[RUN]
    cdef int status = measure_scatters(source, blocks, count, scatters)
    cdef int i
    for i in range(0 if status else count):
        fits[i].status = solve(&scatters[i], &fits[i])
    return status


cdef BandLimits flat_limits(
    const Model* model, const Resolution* grid, double _reach
) noexcept nogil:
    cdef double anchor = fabs(model.x) + fabs(model.y) + fabs(model.z)
    cdef double rounding = max(grid.rounding_x + grid.rounding_y, 4 * DBL_EPSILON * anchor)
    return BandLimits(rounding, grid.step, INFINITY, FLAT_EXTENT)
