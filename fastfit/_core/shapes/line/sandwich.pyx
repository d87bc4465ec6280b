"""y on x, with errors that allow for uneven noise (HC3) or for correlated noise too (HAC).

About the centroid, a point moves the level by w e / W and the slope by w e u / Suu: its scores.
HC3 sums the products of scores that are divided by one less the point's leverage. Newey and West
add those of neighbours with weights that fall linearly to nothing at lags + 1. That equals the
products of moving sums of lags + 1 scores, over lags + 1, so any number of lags takes one pass.
"""

from libc.math cimport NAN, ldexp, sqrt
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.types cimport Status
from fastfit._core.data.points cimport Buffer, read_block
from fastfit._core.shapes.line.fit cimport solve_line
from fastfit._core.shapes.line.model cimport LEVEL_ERROR, OWN_ERRORS, PIVOT, SLOPE_ERROR, Method
from fastfit._core.solve.moments cimport Moments, Purpose, measure
from fastfit._kernels.point_table cimport BLOCK, WEIGHTED, Block, X, Y, weights_of


cdef struct Score:
    double level, slope


cdef struct Meat:
    Score moving
    double level, cross, slope  # sums of products of the moving sums


cdef inline void add_score(Meat* meat, Score entering, Score leaving) noexcept nogil:
    meat.moving.level += entering.level - leaving.level
    meat.moving.slope += entering.slope - leaving.slope
    meat.level += meat.moving.level * meat.moving.level
    meat.cross += meat.moving.level * meat.moving.slope
    meat.slope += meat.moving.slope * meat.moving.slope


cdef Meat sum_scores(
    const Points* points, const Moments* line, const Options* options, Score* ring, Py_ssize_t span
) noexcept nogil:
    """`ring` is zero, and has room for the last `span` scores."""
    cdef double per_weight = 0 if options.has_through else 1 / line.weight
    cdef double per_spread = 1 / line.xx
    cdef Meat meat = Meat(Score(0, 0), 0, 0, 0)
    cdef Py_ssize_t start = 0, oldest = 0, i
    cdef double u, w, error
    cdef Buffer buffer
    cdef Block block
    cdef Score score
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
                continue
            add_score(&meat, score, ring[oldest])
            ring[oldest] = score
            oldest = oldest + 1 if oldest + 1 < span else 0
        start += BLOCK
    for i in range(span - 1):
        add_score(&meat, Score(0, 0), ring[(oldest + i) % span])
    return meat


cdef Py_ssize_t count_lags(const Options* options, Py_ssize_t count) noexcept nogil:
    if options.method == Method.HC3:
        return 0
    if options.lags < 0:  # Newey and West's rule
        return <Py_ssize_t>(4 * (count / 100.0) ** (2.0 / 9))
    return options.lags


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
    span = count_lags(options, fit.n) + 1
    if fit.variance != fit.variance or span > fit.n:  # too few points to show any error
        fit.details[SLOPE_ERROR] = fit.details[LEVEL_ERROR] = fit.details[PIVOT] = NAN
        return Status.OK
    ring = <Score*>memset(allocate(span * sizeof(Score)), 0, span * sizeof(Score))
    meat = sum_scores(points, &moments, options, ring, span)
    free(ring)
    pivot = -meat.cross / meat.slope if meat.slope > 0 else 0
    fit.details[PIVOT] = ldexp(pivot, fit.scale.x)
    fit.details[SLOPE_ERROR] = ldexp(sqrt(meat.slope / span), fit.scale.y - fit.scale.x)
    fit.details[LEVEL_ERROR] = ldexp(
        sqrt(max(meat.level + pivot * meat.cross, 0.0) / span), fit.scale.y
    )
    return Status.OK
