"""Choose a robust regression of y on x: the majority's, unless a thinner one is far better.

Chance here is that y has nothing to do with x. Pairing each x with another point's y shows what it
would give, with y's own skew and ties: so a level run of zeros earns nothing.
"""

from libc.math cimport log1p, sqrt

from fastfit._core.base.random cimport random_below
from fastfit._core.data.points cimport kernels
from fastfit._core.robust.consensus cimport search
from fastfit._core.robust.evidence cimport SECTORS, Tally, chance_gain, tally_band
from fastfit._core.robust.judge cimport stands_out
from fastfit._core.robust.majority cimport fit_majority, refine_majority
from fastfit._core.robust.mixture cimport readmit, settle
from fastfit._core.robust.pool cimport Pool, select_band
from fastfit._core.robust.problem cimport (
    Verdict,
    find_places,
    narrowest_band,
    sector_length,
    select_inliers,
    spread_of,
)
from fastfit._core.robust.refit cimport match_threshold
from fastfit._core.robust.repeats cimport select_uncensored
from fastfit._core.robust.trend cimport widen_for_trends
from fastfit._core.shapes.descriptor cimport Metric
from fastfit._kernels.point_table cimport BLOCK, PADDED, Model, X
from fastfit._kernels.scoring_table cimport OCTAVES

# A thinner line must hold this share of the points, be this many times as thin as the
# majority's, and have as many times its gain.
cdef double FEWEST_THIN = 0.11
cdef double MARGIN = 5
# No band counts as thinner than this share of y's spread, so that exactness earns nothing more.
cdef double THINNEST = 0.01
# If the majority's threshold is under this share of y's spread, no other line is sought.
cdef double DECISIVE = 0.25
# The mixture has found clutter if its threshold is under this many times the S-estimate's two
# sigmas.
cdef double CLUTTERED = 1.25
# The relative step between the thresholds that are tried, which then run from 2.3 to 4.4 sigmas.
cdef double CUT_SPACING = 0.1
# A trend is clear if its log-likelihood ratio passes this, as a t of 3 does.
cdef double CLEAR_TREND = 4.5


cdef void unpaired_residuals(
    const Problem* problem, const Block* pool, const Model* model, uint64_t random, double* out
) noexcept nogil:
    cdef double shuffled[PADDED]
    cdef Block block = pool[0]
    cdef int i, j
    for i in range(pool.count):
        j = random_below(&random, i + 1)
        shuffled[i] = shuffled[j]
        shuffled[j] = pool.values[X][i]
    block.values[X] = shuffled
    problem.shape.residuals(&block, model, out)


cdef void measure_in_sigmas(
    Problem* problem, const Block* pool, const Candidate* line
) noexcept nogil:
    """Give the scene's size in the units of a standardised residual, as this line sees it."""
    cdef double values[PADDED]
    unpaired_residuals(problem, pool, &line.model, 0, values)
    problem.reach = spread_of(values, pool.count) / sqrt(2)
    find_places(problem, pool, &line.model, values)
    problem.span = spread_of(values, pool.count)


cdef double gain_over_chance(
    const Problem* problem, const Block* pool, const Candidate* line
) noexcept nogil:
    """Return the gain of the best of the line's band, its inner half and its inner quarter."""
    cdef double least = max(THINNEST * problem.reach, narrowest_band(problem, &line.model) / 2)
    cdef double width = max(line.threshold / 4, least)
    cdef int repeats = min(1 + BLOCK // pool.count, 16)
    cdef double residuals[PADDED]
    cdef double counts[OCTAVES]
    cdef double chance[OCTAVES]
    cdef double best = 0
    cdef double tied = 0
    cdef double expected
    cdef int repeat, wider, i
    for i in range(OCTAVES):
        chance[i] = 1
    for repeat in range(repeats):
        unpaired_residuals(problem, pool, &line.model, repeat, residuals)
        tied += kernels.support(residuals, pool.count, narrowest_band(problem, &line.model))
        kernels.scoring.count_within(residuals, pool.count, width, counts)
        for i in range(OCTAVES):
            chance[i] += counts[i]
    problem.shape.residuals(pool, &line.model, residuals)
    kernels.scoring.count_within(residuals, pool.count, width, counts)
    for i in range(3):
        # A thin band takes y's density from around it, or no level line could ever gain.
        expected = chance[i]
        for wider in range(i + 1, OCTAVES - 1):
            if width * (1 << wider) < 0.5 * problem.reach:
                expected = max(chance[wider] / (1 << wider - i), tied)
        best = max(best, chance_gain(
            counts[i] - problem.shape.parameters, pool.count - problem.shape.parameters,
            expected / (repeats * pool.count + 1),
        ))
    return best


cdef int choose_majority(
    const Problem* problem, const Block* pool, Candidate* best
) except -1 nogil:
    """Clutter widens the S-estimate's sigma. Where a mixture shows that, its answer is taken."""
    cdef Candidate mixture = best[0]
    settle(problem, pool, &mixture)
    if mixture.threshold < CLUTTERED * best.threshold and 2 * mixture.inside > pool.count:
        best[0] = mixture
        return 0
    refine_majority(problem, pool, best)
    best.threshold *= 1.5  # from two sigmas to three
    match_threshold(problem, pool, CUT_SPACING, best)
    return readmit(problem, pool, best) if pool.count - mixture.inside < 4 else 0


cdef int count_spread_out(
    const Problem* problem, const Block* pool, const Candidate* line, const double* residuals
) noexcept nogil:
    """Count the line's points outside its fullest sector: a pile, as at (0, 0), fixes no slope."""
    cdef double sector = sector_length(problem, &line.model)
    cdef double places[PADDED]
    cdef int total = 0
    cdef int fullest = 0
    cdef Tally tally
    cdef int i
    find_places(problem, pool, &line.model, places)
    tally_band(residuals, places, pool.count, line.threshold, sector, &tally)
    for i in range(SECTORS):
        total += tally.inside[i]
        fullest = max(fullest, tally.inside[i])
    return total - fullest


cdef bint beats_majority(
    const Problem* problem, const Block* pool, const Candidate* thin, const Candidate* majority
) noexcept nogil:
    """The majority gets no credit for the points that the thin line explains."""
    cdef double residuals[PADDED]
    cdef Pool rest
    problem.shape.residuals(pool, &thin.model, residuals)
    select_band(pool, residuals, thin.threshold, False, &rest)
    return (
        count_spread_out(problem, pool, thin, residuals) >= FEWEST_THIN * pool.count
        and MARGIN * thin.threshold < majority.threshold
        and gain_over_chance(problem, pool, thin) > CLEAR_TREND + MARGIN * (
            gain_over_chance(problem, &rest.block, majority) if rest.block.count else 0
        )
    )


cdef int choose_regression(
    Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """Improve on the best, which comes in as the plain fit. Return a Verdict."""
    cdef Block judged = pool[0]
    cdef Candidate thin
    cdef Pool uncensored
    cdef bint is_censored = select_uncensored(pool, &uncensored)
    cdef const Block* readings = pool
    if is_censored:
        readings = &uncensored.block
    if not fit_majority(problem, readings, best):
        return Verdict.NOTHING
    choose_majority(problem, readings, best)
    if is_censored:
        match_threshold(problem, pool, 1.5 * CUT_SPACING, best)
    if problem.shape.metric == Metric.STANDARDISED:
        measure_in_sigmas(problem, pool, best)
    if best.threshold > DECISIVE * problem.reach > 0 and problem.span > 0:
        search(problem, &judged, random, &thin)
        if stands_out(problem, &thin, judged.count):
            settle(problem, pool, &thin)
            if beats_majority(problem, pool, &thin, best):
                best[0] = thin
                return Verdict.CLEAR
    if problem.shape.metric == Metric.VERTICAL:
        widen_for_trends(problem, readings, best)
    return Verdict.DOUBTFUL


cdef bint has_trend(
    const Problem* problem, const Block* whole, const Candidate* line
) noexcept nogil:
    """Whether x clearly matters to the line's `inside` points, or it meets them exactly."""
    cdef double residuals[PADDED]
    cdef double held[PADDED]
    cdef Pool band
    cdef const Block* pool = &band.block
    cdef Block block
    cdef double middle = 0
    cdef double explained = 0
    cdef double left = 0
    cdef double unit, freedom
    cdef int i
    select_inliers(problem, whole, line, &band)
    block = band.block
    for i in range(pool.count):
        middle += pool.values[X][i] / pool.count
    for i in range(pool.count):
        held[i] = middle
    block.values[X] = held
    problem.shape.residuals(&block, &line.model, held)
    problem.shape.residuals(pool, &line.model, residuals)
    unit = kernels.largest(residuals, pool.count)
    if problem.shape.metric == Metric.VERTICAL and unit <= problem.resolution.rounding_y:
        return pool.count > problem.shape.parameters
    for i in range(pool.count):
        explained += ((held[i] - residuals[i]) / unit) ** 2
        left += (residuals[i] / unit) ** 2
    freedom = line.inside - problem.shape.parameters
    return 0.5 * freedom * log1p(explained / left) > CLEAR_TREND
