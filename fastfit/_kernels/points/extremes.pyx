# Find the points nearest to a gauge's centre and farthest from it, and sum their residuals.
# The power w |p|^2 - 2 (x, y) . p rises with that distance, and needs no square root.
from cpython.pycapsule cimport PyCapsule_New
from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, sqrt

from fastfit._kernels.extreme_table cimport ExtremeKernels, Extremes, Probe, Spot
from fastfit._kernels.point_table cimport WIDEST, Block, X, Y

cdef double[WIDEST] LANE_NUMBERS = [0, 1, 2, 3, 4, 5, 6, 7]


cdef struct WideProbe:
    vec per, shift_x, shift_y, pull_x, pull_y, w, level, reach


cdef struct WideExtremes:  # in each lane, the least and greatest power so far, and their indices
    vec low, high, low_at, high_at, index


cdef inline WideProbe widened_probe(const Probe* probe, double reach) noexcept nogil:
    return WideProbe(
        splat(probe.per), splat(-probe.origin.x), splat(-probe.origin.y),
        splat(-2 * probe.gauge.x), splat(-2 * probe.gauge.y), splat(probe.gauge.w),
        splat(probe.level), splat(reach),
    )


cdef inline vec gauge_power(const WideProbe* probe, vec u, vec v) noexcept nogil:
    return fmadd(u, fmadd(probe.w, u, probe.pull_x), v * fmadd(probe.w, v, probe.pull_y))


cdef inline void update_extremes(
    const WideProbe* probe, WideExtremes* best, vec x, vec y
) noexcept nogil:
    cdef vec power = gauge_power(
        probe, fmadd(x, probe.per, probe.shift_x), fmadd(y, probe.per, probe.shift_y)
    )
    best.low_at = either(above(best.low, power), best.index, best.low_at)
    best.high_at = either(above(power, best.high), best.index, best.high_at)
    best.low = vmin(power, best.low)
    best.high = vmax(power, best.high)
    best.index = best.index + splat(LANES)


cdef inline double greatest_lane(vec values) noexcept nogil:
    cdef double lanes[LANES]
    cdef int width = LANES // 2
    cdef int i
    store(lanes, values)
    while width:
        for i in range(width):
            lanes[i] = max(lanes[i], lanes[i + width])
        width //= 2
    return lanes[0]


cdef inline double best_point(
    const Block* block, const Probe* probe, vec scores, vec indices, Spot* point
) noexcept nogil:
    """Return the greatest score, and give its point in the probe's frame."""
    cdef double best = greatest_lane(scores)
    cdef int index = <int>greatest_lane(where(at_most(splat(best), scores), indices))
    if index >= block.count:  # a spare lane, which repeats the first point
        index = 0
    point.x = block.values[X][index] * probe.per - probe.origin.x
    point.y = block.values[Y][index] * probe.per - probe.origin.y
    return best


cdef void find_extremes(const Block* block, const Probe* probe, Extremes* out) noexcept nogil:
    cdef WideProbe wide = widened_probe(probe, 0)
    cdef WideExtremes best = WideExtremes(
        splat(INFINITY), splat(-INFINITY), splat(0), splat(0), load(LANE_NUMBERS)
    )
    cdef const double* x = block.values[X]
    cdef const double* y = block.values[Y]
    cdef Py_ssize_t count = block.count
    cdef Py_ssize_t i = 0
    while i + LANES <= count:
        update_extremes(&wide, &best, load(x + i), load(y + i))
        i += LANES
    if i < count:
        update_extremes(
            &wide, &best, load_first(x + i, count - i, splat(x[0])),
            load_first(y + i, count - i, splat(y[0])),
        )
    out.is_set = True
    out.high = best_point(block, probe, best.high, best.high_at, &out.farthest)
    out.low = -best_point(block, probe, splat(0) - best.low, best.low_at, &out.nearest)


cdef inline void add_gauged_square(
    const void* constants, void* sums, vec x, vec y, vec weight
) noexcept nogil:
    """The height is as in solve/extremes.pxd."""
    cdef const WideProbe* probe = <const WideProbe*>constants
    cdef vec u = fmadd(x, probe.per, probe.shift_x)
    cdef vec v = fmadd(y, probe.per, probe.shift_y)
    cdef vec dx = fmadd(probe.w, u, splat(0.5) * probe.pull_x)
    cdef vec dy = fmadd(probe.w, v, splat(0.5) * probe.pull_y)
    cdef vec height = gauge_power(probe, u, v) / (vsqrt(fmadd(dx, dx, dy * dy)) + probe.reach)
    cdef vec residual = height - probe.level
    (<vec*>sums)[0] = fmadd(weight * residual, residual, (<vec*>sums)[0])


cdef double gauged_squares(const Block* block, const Probe* probe) noexcept nogil:
    cdef double reach = sqrt(probe.gauge.x * probe.gauge.x + probe.gauge.y * probe.gauge.y)
    cdef WideProbe wide = widened_probe(probe, reach + DBL_MIN)
    cdef vec sums = splat(0)
    walk_layout(block, Layout.COLUMNS, add_gauged_square, &wide, &sums, &sums)
    return total(sums)


cdef ExtremeKernels extreme_kernels = ExtremeKernels(find_extremes, gauged_squares)
extreme_table = PyCapsule_New(&extreme_kernels, NULL, NULL)
