"""Find the grid that values were rounded to: pixels, two decimals, or pixels turned to metres.

Rounded data holds subsets that are exactly collinear by chance. They look infinitely significant
unless the noise is known to be no finer than the grid.
"""

from libc.math cimport fabs, floor, log10, sqrt

from fastfit._core.base.sorting cimport insert_in_order
from fastfit._core.data.points cimport kernels
from fastfit._core.find.old.levels cimport Levels, find_levels
from fastfit._core.find.old.patches cimport patch_step
from fastfit._core.find.old.pool cimport SCORED

cdef enum:
    SORTED = 24  # values whose gaps seed the search; small gaps keep Euclid's errors small

# A common divisor counts only if it is this many times its own error.
cdef double CLEAR_OF_ERROR = 30
# Unrounded doubles have a common divisor by chance, at about a tenth of this share of their spread.
cdef double FINEST_STEP = 5e-7
# An even line with a spike or two lies on a lattice too. A real one has this many triangles, and
# this share of them, that are not flat.
cdef int FEWEST_OPEN = 7
cdef double OPEN_SHARE = 0.3
# So do far strays, beside which the rest are one point. No real cell holds this many of the
# shortest hops between points, even if the axes' units differ.
cdef double MOST_HOPS = 30
# Pixels this many times the step found were rounded again, after they were scaled.
cdef double HIDDEN_PIXEL = 1.5
# Ruled lines lie at least this many of their points' spacings apart.
cdef double RULED = 2.5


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


cdef inline double believable(Axis axis, Axis other) noexcept nogil:
    """Two levels are as likely a line and its spikes, unless the step looks like rounding."""
    cdef double digits
    if axis.step == 0 or not (axis.has_ties or other.step > 0):  # evenly spaced, not rounded
        return 0
    if axis.levels > 2.5 or fabs(axis.step - other.step) < 1e-6 * axis.step:
        return axis.step
    digits = log10(axis.step)
    return axis.step if digits < 0.5 and fabs(digits - floor(digits + 0.5)) < 1e-6 else 0


cdef double lattice_step(
    const double* x, const double* y, int count, Metric metric, const Resolution* grid
) noexcept nogil:
    """Return the step of a turned or sheared grid, or 0. Its triangles hold whole half cells."""
    cdef double left = x[0], right = x[0], bottom = y[0], top = y[0]
    cdef double areas[SCORED]
    cdef double per_x, per_y, error, dx, dy, cell = 0, hop = 1
    cdef int i, far = 0, open_ones = 0
    kernels.span(x, count, &left, &right)
    kernels.span(y, count, &bottom, &top)
    per_x, per_y = 1 / (right - left), 1 / (top - bottom)
    error = 4 * (grid.rounding_x * per_x + grid.rounding_y * per_y)
    areas[0] = 0
    for i in range(1, count):
        far += 7  # any small stride will do that makes the triangles differ
        far -= count * (far >= count)
        dx, dy = (x[i] - x[i - 1]) * per_x, (y[i] - y[i - 1]) * per_y
        hop = min(hop, fabs(dx) + fabs(dy) or 1)
        areas[i] = dx * ((y[far] - y[i]) * per_y) - dy * ((x[far] - x[i]) * per_x)
        open_ones += fabs(areas[i]) > error
    if open_ones >= max(<double>FEWEST_OPEN, OPEN_SHARE * count):
        cell = sqrt(examine(areas, count, error).step)
    if cell > MOST_HOPS * hop:
        cell = 0
    if metric == Metric.VERTICAL:  # the units of x must not matter
        return cell * (top - bottom)
    return cell * sqrt(right - left) * sqrt(top - bottom)


cdef void allow_for_patches(
    const double* x, const double* y, int count, Resolution* grid
) noexcept nogil:
    cdef double pixel = patch_step(x, y, count) if count > FEWEST_OPEN else 0
    if pixel > HIDDEN_PIXEL * max(grid.step_x, grid.step_y):
        grid.step = grid.step_x = grid.step_y = pixel


cdef void allow_for_levels(
    const double* x, const double* y, int count, Metric metric, Resolution* grid
) noexcept nogil:
    """Coarsen the steps for a single fit, to which several exact rows can only be one shape's."""
    cdef Levels up = find_levels(y, x, count)
    cdef Levels across
    cdef double common = max(grid.step_y, up.common)
    grid.step_y = max(grid.step_y, up.coarsest)
    if metric == Metric.DISTANCE:
        across = find_levels(x, y, count)
        common = min(common, max(grid.step_x, across.common))
        grid.step_x = max(grid.step_x, across.coarsest)
    grid.step = common


cdef void allow_for_ruling(
    const double* x, const double* y, int count, Resolution* grid
) noexcept nogil:
    """Rows that lie far apart and share their columns are ruled lines, and no rounding."""
    if 0 < RULED * grid.step_x <= grid.step_y and find_levels(x, y, count).has_ties:
        grid.step_y = grid.step_x
    elif 0 < RULED * grid.step_y <= grid.step_x and find_levels(y, x, count).has_ties:
        grid.step_x = grid.step_y


cdef void find_steps(
    const double* x, const double* y, int count, Metric metric, Resolution* grid
) noexcept nogil:
    """Fill in the steps of a resolution whose rounding errors are known."""
    cdef Axis across = examine(x, count, grid.rounding_x)
    cdef Axis up = examine(y, count, grid.rounding_y)
    grid.step_x = believable(across, up)
    grid.step_y = believable(up, across)
    if across.step == up.step == 0 and count > FEWEST_OPEN:
        grid.step_x = grid.step_y = lattice_step(x, y, min(count, <int>SCORED), metric, grid)
    grid.step = grid.step_y if metric == Metric.VERTICAL else min(grid.step_x, grid.step_y)
