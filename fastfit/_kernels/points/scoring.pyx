# Summaries of a block of residuals, by which a model is judged.
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy, memset

from fastfit._kernels.point_table cimport (
    BINS,
    CELLS,
    PADDED,
    UNIT_BIN,
    Block,
    Grid,
    Mixture,
    MixtureSums,
    X,
    Y,
)

# Adding 1.5 * 2^52 leaves the nearest integer in a double's low bits.
cdef double TO_INTEGER = 6755399441055744.0


cdef inline void add_absolute(void* state, int _index, vec value) noexcept nogil:
    (<vec*>state)[0] = (<vec*>state)[0] + vabs(value)


cdef double absolute_sum(const double* values, int count) noexcept nogil:
    cdef vec even = splat(0)
    cdef vec odd = splat(0)
    cdef int i = 0
    while i + 2 * LANES <= count:
        add_absolute(&even, i, load(values + i))
        add_absolute(&odd, i, load(values + i + LANES))
        i += 2 * LANES
    walk_values(values + i, count - i, 0, add_absolute, &even)
    return total(even + odd)


cdef struct Support:
    vec inverse_threshold, score


cdef inline void add_support(void* state, int _index, vec residual) noexcept nogil:
    cdef Support* tally = <Support*>state
    cdef vec ratio = residual * tally.inverse_threshold
    tally.score = tally.score + vmax(splat(1) - ratio * ratio, splat(0))


cdef double support(const double* residuals, int count, double threshold) noexcept nogil:
    """Count the points within the threshold, each by 1 - (residual / threshold)^2."""
    cdef Support tally = Support(splat(1 / threshold), splat(0))
    walk_values(residuals, count, INFINITY, add_support, &tally)
    return total(tally.score)


cdef void histogram(const double* residuals, int count, double unit, uint16_t* bins) noexcept nogil:
    """Count |residual| / unit into bins that end at ..., 0.75, 1, 1.5, 2, 3, ...

    A double's exponent and first mantissa bit are its bin. NaN goes to the last.
    """
    cdef int64_t first = 2 * 1023 - 1 - UNIT_BIN
    cdef int64_t low_bits = first << 51
    cdef int64_t high_bits = (first + BINS - 1) << 51
    cdef double sizes[PADDED]
    cdef double low, high
    cdef vec shrink = splat(1 / unit)
    cdef int64_t bits
    cdef Py_ssize_t i = 0
    memcpy(&low, &low_bits, 8)
    memcpy(&high, &high_bits, 8)
    while i < count:  # residuals are padded
        store(sizes + i, vmax(vmin(vabs(load(residuals + i)) * shrink, splat(high)), splat(low)))
        i += LANES
    memset(bins, 0, BINS * sizeof(uint16_t))
    for i in range(count):
        memcpy(&bits, sizes + i, 8)
        bins[(bits >> 51) - first] += 1


cdef void count_cells(
    const Block* block, const double* residuals, const Grid* grid, uint16_t* cells
) noexcept nogil:
    """Count the points of a band into the cells of a grid, which wraps around after CELLS."""
    cdef const double* x = block.values[X]
    cdef const double* y = block.values[Y]
    cdef Grid own = grid[0]
    cdef uint8_t inside[PADDED]
    cdef uint64_t keys[PADDED]
    cdef uint64_t column, row
    cdef double shifted
    cdef Py_ssize_t count = block.count
    cdef Py_ssize_t i
    flag(residuals, block.count, own.threshold, inside)
    for i in range(count):
        shifted = (x[i] - own.x) * own.per_x + TO_INTEGER
        memcpy(&column, &shifted, 8)
        shifted = (y[i] - own.y) * own.per_y + TO_INTEGER
        memcpy(&row, &shifted, 8)
        keys[i] = (column + (row << 4) + row) & (CELLS - 1)  # repeats are 15 cells apart or more
    memset(cells, 0, CELLS * sizeof(uint16_t))
    for i in range(count):
        cells[keys[i]] += inside[i]


cdef struct WideMixture:
    vec inverse_sigma, odds, window, points, inliers, squares
    double* out


cdef inline void add_membership(void* state, int index, vec residual) noexcept nogil:
    cdef WideMixture* mixture = <WideMixture*>state
    cdef vec one = splat(1)
    cdef vec size = vabs(residual) * mixture.inverse_sigma
    cdef vec seen = where(at_most(size, mixture.window), one)
    cdef vec square, growth, share
    cdef int _
    size = vmin(size, mixture.window)
    square = size * size
    # exp(square / 2) as the 32nd power of a short series: within 1% up to five sigmas.
    growth = square * splat(1.0 / 64)
    growth = fmadd(growth, fmadd(growth, fmadd(growth, splat(1.0 / 6), splat(0.5)), one), one)
    for _ in range(5):
        growth = growth * growth
    share = seen / fmadd(mixture.odds, growth, one)
    store(mixture.out + index, share)
    mixture.points = mixture.points + seen
    mixture.inliers = mixture.inliers + share
    mixture.squares = fmadd(share, square, mixture.squares)


cdef void memberships(
    const double* residuals, int count, const Mixture* mixture, double* out, MixtureSums* sums
) noexcept nogil:
    """Give each point's chance of being Gaussian noise rather than uniform clutter."""
    cdef vec zero = splat(0)
    cdef WideMixture wide = WideMixture(
        splat(mixture.inverse_sigma), splat(mixture.odds), splat(mixture.window),
        zero, zero, zero, out,
    )
    walk_values(residuals, count, INFINITY, add_membership, &wide)
    sums.points = total(wide.points)
    sums.inliers = total(wide.inliers)
    sums.squares = total(wide.squares)
