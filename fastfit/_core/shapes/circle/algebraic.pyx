"""Circles in closed form: through three points, and the four algebraic fits from moments."""

from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport fabs, sqrt

from fastfit._core.data.points cimport kernels
from fastfit._core.shapes.circle.model cimport Method
from fastfit._core.solve.moments cimport principal_axes_run
from fastfit._kernels.point_table cimport WIDEST, AlgebraicForm, AlgebraicRun, planar


cdef inline void fill_lane(
    const Moments* moments, const Axes* axes, AlgebraicRun* run, int lane
) noexcept nogil:
    run.weight[lane] = moments.weight
    run.major[lane] = axes.major
    run.minor[lane] = axes.minor
    run.uz[lane] = axes.along_x * moments.xz + axes.along_y * moments.yz
    run.vz[lane] = axes.along_x * moments.yz - axes.along_y * moments.xz
    run.zz[lane] = moments.zz


cdef inline void read_lane(
    const Moments* moments, const Axes* axes, const AlgebraicRun* run, int lane, Arc* arc
) noexcept nogil:
    arc.origin_x = moments.origin_x
    arc.origin_y = moments.origin_y
    arc.normal_x = run.toward_u[lane] * axes.along_x - run.toward_v[lane] * axes.along_y
    arc.normal_y = run.toward_u[lane] * axes.along_y + run.toward_v[lane] * axes.along_x
    arc.anchor_x = moments.mean_x - run.gap[lane] * arc.normal_x
    arc.anchor_y = moments.mean_y - run.gap[lane] * arc.normal_y
    arc.curvature = run.curvature[lane]


cdef void algebraic_arcs(
    const Moments* moments, int count, Method method, Axes* axes, Arc* arcs
) noexcept nogil:
    """Find the axes and fit the arcs of up to RUN sets of moments.

    An arc is anchored nearest the centroid, and its curvature is zero if a line fits best.
    Points that fix no circle give an arc that means nothing.
    """
    cdef int growth = 2 * ((method == Method.PRATT) - (method == Method.HYPER))
    cdef AlgebraicForm form = AlgebraicForm(method != Method.KASA, method != Method.TAUBIN, growth)
    cdef AlgebraicRun run
    cdef int i
    principal_axes_run(moments, count, axes)
    for i in range(count):
        fill_lane(&moments[i], &axes[i], &run, i)
    if count > 1:  # spare lanes repeat the first; the kernel itself spreads a lone fit
        for i in range(count, (count + WIDEST - 1) // WIDEST * WIDEST):
            fill_lane(moments, axes, &run, i)
    kernels.solve_algebraic(&run, count, &form)
    for i in range(count):
        read_lane(&moments[i], &axes[i], &run, i, &arcs[i])


cdef bint circle_through(const double* x, const double* y, Model* circle) noexcept nogil:
    """Solve by Cramer's rule; return false if the points are collinear to within rounding."""
    cdef double ax = x[1] - x[0]
    cdef double ay = y[1] - y[0]
    cdef double bx = x[2] - x[0]
    cdef double by = y[2] - y[0]
    cdef double size = max(fabs(ax), fabs(ay), fabs(bx), fabs(by))
    cdef double reach_x = max(fabs(x[0]), fabs(x[1]), fabs(x[2]))
    cdef double reach_y = max(fabs(y[0]), fabs(y[1]), fabs(y[2]))
    cdef double cross, rounding, aa, bb, u, v
    cdef double unit = 1
    if not 1e-50 < size < 1e50:  # cubes would leave the range of a double
        unit = size
        ax, ay, bx, by = ax / unit, ay / unit, bx / unit, by / unit
        reach_x, reach_y = reach_x / unit, reach_y / unit
    cross = ax * by - ay * bx
    rounding = reach_x * (fabs(ay) + fabs(by)) + reach_y * (fabs(ax) + fabs(bx))
    if not fabs(cross) > 2 * DBL_EPSILON * rounding:
        return False
    aa = ax * ax + ay * ay
    bb = bx * bx + by * by
    u = (aa * by - bb * ay) / (2 * cross)
    v = (bb * ax - aa * bx) / (2 * cross)
    circle[0] = planar(x[0] + u * unit, y[0] + v * unit, 0, 0, sqrt(u * u + v * v) * unit)
    return circle.level <= DBL_MAX
