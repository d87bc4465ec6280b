"""Find how finely the coordinates are known: their rounding error, and any grid that they lie on.

Rounded data holds subsets that fit a shape exactly by chance, so no band is finer than its grid.
"""

from libc.float cimport FLT_EPSILON
from libc.math cimport fabs, floor, log10

from fastfit._core.base.selection cimport quantile
from fastfit._core.base.sorting cimport insert_in_order
from fastfit._core.data.points cimport kernels, precision
from fastfit._kernels.point_table cimport BLOCK, X, Y

cdef enum:
    SORTED = 24  # values whose gaps seed the search; small gaps keep Euclid's errors small

# A common divisor counts only if it is this many times its own error.
cdef double CLEAR_OF_ERROR = 30
# Unrounded doubles have a common divisor by chance, at about a tenth of this share of their spread.
cdef double FINEST_STEP = 5e-7
# A value whose rounding error exceeds this share of the lower quartile of the magnitudes is a
# stray, such as 1e30 for "no echo", and says nothing of how finely the others are stored.
cdef double STRAY_ROUNDING = 1e-4


cdef struct Length:
    double size, error


cdef struct Axis:
    double step
    double levels  # that the values span
    bint has_ties


cdef inline Length remainder_of(Length a, Length b) noexcept nogil:
    cdef double times = floor(a.size / b.size + 0.5)
    return Length(fabs(a.size - times * b.size), a.error + times * b.error)


cdef inline bint absorb(Length* step, Length gap) noexcept nogil:
    """Make `step` divide `gap` too, by Euclid's algorithm; return false if nothing clear does."""
    cdef Length rest
    cdef Length larger = gap
    cdef double times
    if gap.size <= gap.error:
        return True
    if step.size == 0:
        step[0] = gap
    while step.size > CLEAR_OF_ERROR * step.error:
        rest = remainder_of(larger, step[0])
        if rest.size <= rest.error:
            times = floor(gap.size / step.size + 0.5)
            if rest.error < 0.25 * step.size and gap.error < times * step.error:
                step[0] = Length(gap.size / times, gap.error / times)  # a long gap measures it best
            return True
        larger = step[0]
        step[0] = rest
    return False


cdef Axis examine(const double* values, int count, double rounding) noexcept nogil:
    cdef double sample[SORTED]
    cdef int size = min(count, <int>SORTED)
    cdef Length step = Length(0, 0)
    cdef Axis axis = Axis(0, 0, False)
    cdef double low, high
    cdef int i
    for i in range(size):
        insert_in_order(sample, i, values[i * count // size])
    for i in range(1, size):
        axis.has_ties |= sample[i] == sample[i - 1]
        if not absorb(&step, Length(sample[i] - sample[i - 1], rounding)):
            return axis
    if 0 < step.size < FINEST_STEP * (sample[3 * size // 4] - sample[size // 4]):
        return axis
    low, high = sample[0], sample[size - 1]
    if count > size:
        for i in range(count):
            low, high = min(low, values[i]), max(high, values[i])
            if not absorb(&step, Length(fabs(values[i] - sample[size // 2]), rounding)):
                return axis
    if step.size > 0:
        axis.step = step.size
        axis.levels = 1 + (high - low) / step.size
    return axis


cdef inline double rounding_step(Axis axis, Axis other) noexcept nogil:
    """Two levels are as likely a line and its spikes, unless the step looks like rounding."""
    cdef double digits
    if axis.step == 0 or not (axis.has_ties or other.step > 0):  # evenly spaced, not rounded
        return 0
    if axis.levels > 2.5 or fabs(axis.step - other.step) < 1e-6 * axis.step:
        return axis.step
    digits = log10(axis.step)
    return axis.step if digits < 0.5 and fabs(digits - floor(digits + 0.5)) < 1e-6 else 0


cdef bint fits_float32(const double* values, int count) noexcept nogil:
    """Whether the values were float32 once: all fit one, and some need most of its digits."""
    cdef bint needs_digits = False
    cdef double split
    cdef int i
    for i in range(count):
        if not (fabs(values[i]) < 1e38 and <double><float>values[i] == values[i]):
            return False
        split = values[i] * (1 + 2.0**33)  # Dekker's split keeps the leading 20 bits
        needs_digits |= split - (split - values[i]) != values[i] and fabs(values[i]) < 2.0**19
    return needs_digits


cdef double rounding_of(const double* values, int count, double relative) noexcept nogil:
    cdef double largest = kernels.largest(values, count)
    cdef double sizes[BLOCK]
    cdef double limit
    cdef int small = 0
    cdef int nonzero = 0
    cdef int i
    if relative < FLT_EPSILON and fits_float32(values, count):
        relative = FLT_EPSILON
    limit = largest * relative / STRAY_ROUNDING
    for i in range(count):
        small += fabs(values[i]) < limit
    if 4 * small >= count:
        for i in range(count):
            sizes[nonzero] = fabs(values[i])
            nonzero += values[i] != 0
        limit = quantile(sizes, nonzero, 0.25) * (2 + STRAY_ROUNDING / relative)
        largest = 0
        for i in range(nonzero):
            largest = max(largest, sizes[i] if sizes[i] <= limit else 0)
    return 2 * relative * largest


cdef Resolution find_rounding(const Points* given, const Block* pool) noexcept nogil:
    """Return a resolution with no steps. A third coordinate goes with y."""
    cdef Resolution grid = Resolution(0, 0, 0, 0, 0)
    cdef int axis
    grid.rounding_x = rounding_of(pool.values[X], pool.count, precision(&given.values[X]))
    for axis in range(Y, pool.dimension):
        grid.rounding_y += rounding_of(
            pool.values[axis], pool.count, precision(&given.values[axis])
        )
    return grid


cdef void find_steps(const Block* pool, Metric metric, Resolution* grid) noexcept nogil:
    cdef Axis across = examine(pool.values[X], pool.count, grid.rounding_x)
    cdef Axis up = examine(pool.values[Y], pool.count, grid.rounding_y)
    grid.step_x = rounding_step(across, up)
    grid.step_y = rounding_step(up, across)
    grid.step = grid.step_y if metric == Metric.VERTICAL else min(grid.step_x, grid.step_y)
