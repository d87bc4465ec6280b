# Summaries of a block of residuals, by which a model is judged.
from libc.math cimport INFINITY

from fastfit._kernels.point_table cimport Mixture, MixtureSums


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
