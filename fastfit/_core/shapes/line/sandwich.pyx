"""y on x, with errors that allow for uneven noise (HC3) or for correlated noise too (HAC).

About the centroid, a point moves the level by w e / W and the slope by w e u / Suu: its scores.
HC3 sums the products of scores that are divided by one less the point's leverage. Newey and West
add those of neighbours with weights that fall linearly to nothing at lags + 1. That equals the
products of moving sums of lags + 1 scores, over lags + 1, so any number of lags takes one pass.

Unless the caller gives the lags, the scores are prewhitened first, as by Andrews and Monahan: the
part that each one's predecessor predicts is taken out, and its effect is put back in closed form.
The window is then long, as Kiefer and Vogelsang advise, since a window chosen from the correlation
of neighbours misses a slow drift under fast noise.
"""

from libc.math cimport NAN, ceil, ldexp, sqrt
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.types cimport Status
from fastfit._core.data.points cimport Buffer, read_block
from fastfit._core.shapes.line.fit cimport solve_line
from fastfit._core.shapes.line.model cimport LEVEL_ERROR, OWN_ERRORS, PIVOT, SLOPE_ERROR, Method
from fastfit._core.solve.moments cimport Moments, Purpose, measure
from fastfit._kernels.point_table cimport BLOCK, WEIGHTED, Block, X, Y, weights_of

# The default window holds this many times the square root of the number of points, and at most this
# share of them. A longer one would make the errors themselves too uncertain.
cdef double WINDOW_PER_ROOT = 2
cdef double LONGEST_WINDOW = 0.2
# A window of a share b of the points gives errors that are low and uncertain. Widening them by
# 1 + 3 b lets 95% intervals on n - 2 degrees of freedom cover 95% in simulations.
cdef double WIDENING = 3


cdef struct Score:
    double level, slope


cdef struct Meat:
    Score moving
    double level, cross, slope  # sums of products of the moving sums
    Score lagged  # sums of each score times the one before


cdef inline void add_score(Meat* meat, Score entering, Score leaving) noexcept nogil:
    meat.moving.level += entering.level - leaving.level
    meat.moving.slope += entering.slope - leaving.slope
    meat.level += meat.moving.level * meat.moving.level
    meat.cross += meat.moving.level * meat.moving.slope
    meat.slope += meat.moving.slope * meat.moving.slope


cdef Meat sum_scores(
    const Points* points, const Moments* line, const Options* options, const Score* memory,
    Score* ring, Py_ssize_t span,
) noexcept nogil:
    """Sum the products of moving sums of `span` scores, for which `ring` has room and is zero.

    `memory` is NULL, or each score's correlation with the one before, which is then taken out.
    """
    cdef double per_weight = 0 if options.has_through else 1 / line.weight
    cdef double per_spread = 1 / line.xx
    cdef Meat meat = Meat(Score(0, 0), 0, 0, 0, Score(0, 0))
    cdef Py_ssize_t start = 0, oldest = 0, i
    cdef double u, w, error
    cdef Buffer buffer
    cdef Block block
    cdef Score score, previous = Score(0, 0)
    cdef bint is_first = True
    while start < points.count:
        read_block(points, start, &line.scale, &buffer, &block)
        for i in range(block.count):
            w = weights_of(&block)[i] if block.extras == WEIGHTED else 1
            u = (block.values[X][i] - line.origin_x) - line.mean_x
            error = w * ((block.values[Y][i] - line.origin_y) - line.mean_y - line.slope * u)
            if options.method == Method.HC3:
                error /= 1 - w * (per_weight + u * u * per_spread)
            score = Score(error * per_weight, error * u * per_spread)
            if span == 1:
                meat.moving = Score(0, 0)
                add_score(&meat, score, Score(0, 0))
                meat.lagged.level += score.level * previous.level
                meat.lagged.slope += score.slope * previous.slope
                previous = score
                continue
            if memory != NULL:
                score, previous = Score(
                    score.level - memory.level * previous.level,
                    score.slope - memory.slope * previous.slope,
                ), score
                if is_first:  # it has no predecessor
                    is_first = False
                    continue
            add_score(&meat, score, ring[oldest])
            ring[oldest] = score
            oldest = oldest + 1 if oldest + 1 < span else 0
        start += BLOCK
    for i in range(span - 1):
        add_score(&meat, Score(0, 0), ring[(oldest + i) % span])
    return meat


cdef inline double correlation(double lagged, double squares, Py_ssize_t count) noexcept nogil:
    """Return that of neighbouring scores. Removing a line lowers it by about (2 + 4 r) / n."""
    cdef double r = lagged / squares if squares > 0 else 0
    return min(r + (2 + 4 * r) / count, 1 - 1.0 / count)


cdef Meat sum_prewhitened(
    const Points* points, const Moments* line, const Options* options, Py_ssize_t count,
    Score* ring, Py_ssize_t span,
) noexcept nogil:
    cdef Meat meat = sum_scores(points, line, options, NULL, ring, 1)
    cdef Score memory = Score(
        correlation(meat.lagged.level, meat.level, count),
        correlation(meat.lagged.slope, meat.slope, count),
    )
    cdef double widening = 1 + WIDENING * span / count
    cdef Score gain = Score(widening / (1 - memory.level), widening / (1 - memory.slope))
    meat = sum_scores(points, line, options, &memory, ring, span)
    meat.level *= gain.level * gain.level
    meat.cross *= gain.level * gain.slope
    meat.slope *= gain.slope * gain.slope
    return meat


cdef Py_ssize_t window_of(const Options* options, Py_ssize_t count) noexcept nogil:
    """Return the number of lags plus one."""
    if options.method == Method.HC3:
        return 1
    if options.lags >= 0:
        return <Py_ssize_t>options.lags + 1
    return <Py_ssize_t>ceil(max(2, min(WINDOW_PER_ROOT * sqrt(count), LONGEST_WINDOW * count)))


cdef int fit_with_sandwich(const Points* points, const Options* options, Fit* fit) except -1 nogil:
    cdef Options plain = options[0]
    cdef Moments moments
    cdef Py_ssize_t span
    cdef double pivot
    cdef Score* ring
    cdef Meat meat
    cdef int status
    plain.method = Method.OLS
    if measure(points, Purpose.REGRESSION, &moments):
        return Status.BAD_VALUE
    status = solve_line(&moments, &plain, fit)
    if status:
        return status
    fit.flags |= OWN_ERRORS
    span = window_of(options, fit.n)
    if fit.variance != fit.variance or span > fit.n:  # too few points to show any error
        fit.details[SLOPE_ERROR] = fit.details[LEVEL_ERROR] = fit.details[PIVOT] = NAN
        return Status.OK
    ring = <Score*>memset(allocate(span * sizeof(Score)), 0, span * sizeof(Score))
    if options.method == Method.HAC and options.lags < 0:
        meat = sum_prewhitened(points, &moments, options, fit.n, ring, span)
    else:
        meat = sum_scores(points, &moments, options, NULL, ring, span)
    free(ring)
    pivot = -meat.cross / meat.slope if meat.slope > 0 else 0
    fit.details[PIVOT] = ldexp(pivot, fit.scale.x)
    fit.details[SLOPE_ERROR] = ldexp(sqrt(meat.slope / span), fit.scale.y - fit.scale.x)
    fit.details[LEVEL_ERROR] = ldexp(
        sqrt(max(meat.level + pivot * meat.cross, 0.0) / span), fit.scale.y
    )
    return Status.OK
