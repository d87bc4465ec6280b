"""Find the grid that values were rounded to: pixels, or two decimals.

Rounded data holds subsets that are exactly collinear by chance. They look infinitely significant
unless the noise is known to be no finer than the grid.
"""

from libc.math cimport fabs, floor, log10

cdef enum:
    SORTED = 24  # values whose gaps seed the search; small gaps keep Euclid's errors small

# A common divisor counts only if it is this many times its own error.
cdef double CLEAR_OF_ERROR = 30
# Unrounded doubles have a common divisor by chance, at about a tenth of this share of their spread.
cdef double FINEST_STEP = 5e-7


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
    cdef double value, low, high
    cdef int i, j
    for i in range(size):
        value = values[i * count // size]
        j = i
        while j > 0 and sample[j - 1] > value:
            sample[j] = sample[j - 1]
            j -= 1
        sample[j] = value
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


cdef inline double believable(Axis axis, Axis other) noexcept nogil:
    """Two levels are as likely a line and its spikes, unless the step looks like rounding."""
    cdef double digits
    if axis.step == 0 or not (axis.has_ties or other.step > 0):  # evenly spaced, not rounded
        return 0
    if axis.levels > 2.5 or fabs(axis.step - other.step) < 1e-6 * axis.step:
        return axis.step
    digits = log10(axis.step)
    return axis.step if digits < 0.5 and fabs(digits - floor(digits + 0.5)) < 1e-6 else 0


cdef void find_steps(
    const double* x, const double* y, int count, Metric metric, Resolution* grid
) noexcept nogil:
    """Fill in the steps of a resolution whose rounding errors are known."""
    cdef Axis across = examine(x, count, grid.rounding_x)
    cdef Axis up = examine(y, count, grid.rounding_y)
    grid.step_x = believable(across, up)
    grid.step_y = believable(up, across)
    grid.step = grid.step_y if metric == Metric.VERTICAL else min(grid.step_x, grid.step_y)
