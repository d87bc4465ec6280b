"""Score a model by its bounded evidence.

With no threshold, a model takes the band whose evidence is best. With one, each sector's credit is
its points' truncated squared loss. Either way a pre-test bounds the score from the residuals alone,
and most models go no further.
"""

from libc.math cimport M_SQRT2, expm1, log, log1p
from libc.stdint cimport uint8_t
from libc.string cimport memset

from fastfit._core.data.points cimport kernels
from fastfit._core.robust.evidence cimport (
    FLANK_REACH,
    SECTORS,
    Evidence,
    Tally,
    bounded_sum,
    chance_gain,
    gain_behind,
    log_nfa,
    sector_of,
    tally_band,
    weigh,
)
from fastfit._core.robust.problem cimport find_places, narrowest_band, sector_length
from fastfit._kernels.point_table cimport PADDED, Model
from fastfit._kernels.scoring_table cimport OCTAVES

cdef enum:
    BANDS = 5  # octaves of width that are tried; the next two are their flanks

# The thinnest band, as a share of the shape's size or the scene's. Thinner ones would earn credit
# without bound: a few exact points would beat any cloud. The widest is 16 times as wide.
cdef double THINNEST = 1.0 / 64
# For the same reason, chance puts at least this share of the points in any band.
cdef double LEAST_SHARE = 0.005
# Clusters leave the rest of a scene emptier than an even scatter would. So chance is taken to put
# only this share of an even scatter's points in a sector, unless the sector's flanks show more.
cdef double EMPTIEST = 1.0 / 3
# A sector is at least this many half-widths long, or one clump would fill several.
cdef double SECTOR_WIDTHS = 2
# With a given threshold, a sector's points count in full up to about this share of all the points,
# and only logarithmically beyond.
cdef double FULL_SECTOR = 0.01
# A band stands out if the logarithm of its number of false alarms is under this, which allows for
# the choice of its width and for refitting.
cdef double MOST_LOG_NFA = -3


cdef struct Bands:  # nested, around one model
    double thinnest, widest
    double per_width  # an even scatter's share in a band, over its half-width
    double length  # of the model within the scene


cdef inline Bands bands_of(const Problem* problem, const Model* model) noexcept nogil:
    cdef double size = min(problem.shape.size(model), problem.reach)
    cdef double across = problem.shape.band_limits(model, &problem.resolution, problem.reach).length
    cdef double thinnest = max(THINNEST * size, 0.5 * narrowest_band(problem, model))
    return Bands(
        thinnest, 1.5 * (THINNEST * (1 << BANDS - 1)) * size, across / problem.reach,
        2 * across * problem.span,
    )


cdef inline double uniform_share(
    const Problem* problem, const Bands* bands, double width
) noexcept nogil:
    cdef double share = bands.per_width * width
    if problem.shape.codimension > 1:
        share *= width / problem.reach
    return max(share, LEAST_SHARE)


cdef inline void bound_gains(
    const Problem* problem, const double* residuals, int count, const Bands* bands, double width,
    double needed, double* bounds,
) noexcept nogil:
    """Give the unbounded gain of each band from `width` up, or zero if it is under `needed`."""
    cdef int fitted = problem.shape.parameters
    cdef double flank_area = FLANK_REACH if problem.shape.codimension == 1 else FLANK_REACH**2
    cdef double counts[OCTAVES]
    cdef double inside, expected, excess
    cdef int i
    kernels.scoring.count_within(residuals, count, width, counts)
    for i in range(BANDS):
        inside = counts[i] - fitted
        expected = (count - fitted) * uniform_share(problem, bands, width)
        if not problem.shape.is_closed:  # beside a ring, one crowd can fill the flanks
            expected = max(expected, (counts[i + 2] - counts[i]) / flank_area)
        excess = inside - expected
        bounds[i] = 0
        # Chi-square exceeds the gain, and rules most bands out before a logarithm is taken.
        if excess > 0.9 * expected and width <= bands.widest and (
            excess * excess * (count - fitted) > needed * expected * (count - fitted - expected)
        ):
            bounds[i] = chance_gain(inside, count - fitted, expected / (count - fitted))
        width *= 2


cdef inline int highest(const double* values, int count) noexcept nogil:
    cdef int best = 0
    cdef int i
    for i in range(1, count):
        best = i if values[i] > values[best] else best
    return best


cdef bint judge_bands(
    const Problem* problem, const Block* block, double record, bint closely, Candidate* candidate
) noexcept nogil:
    cdef Bands bands = bands_of(problem, &candidate.model)
    cdef double shortest = sector_length(problem, &candidate.model)
    # A giant circle crosses the scene in a few sectors. Half as many again allow for a long scene.
    cdef double crossed = 1.5 * bands.length / shortest if problem.shape.is_closed else SECTORS
    cdef double sectors = min(crossed, <double>SECTORS)
    cdef double needed = gain_behind(record, sectors)
    cdef double residuals[PADDED]
    cdef double places[PADDED]
    cdef double bounds[2 * BANDS]
    cdef double sector, width, uniform
    cdef int tried = BANDS
    cdef Evidence evidence
    cdef Tally tally
    cdef int band
    if closely:
        problem.shape.residuals(block, &candidate.model, residuals)
        bound_gains(
            problem, residuals, block.count, &bands, M_SQRT2 * bands.thinnest, needed,
            bounds + BANDS,
        )
        tried += BANDS
    else:
        problem.shape.rough_residuals(block, &candidate.model, residuals)
    bound_gains(problem, residuals, block.count, &bands, bands.thinnest, needed, bounds)
    band = highest(bounds, tried)
    if not bounds[band] > needed:
        return False
    if not closely and problem.shape.residuals != problem.shape.rough_residuals:
        problem.shape.residuals(block, &candidate.model, residuals)
    find_places(problem, block, &candidate.model, places)
    while bounds[band] > needed:
        width = bands.thinnest * (1 << band % BANDS) * (M_SQRT2 if band >= BANDS else 1)
        sector = max(shortest, SECTOR_WIDTHS * width)
        uniform = block.count * uniform_share(problem, &bands, width)
        tally_band(residuals, places, block.count, width, sector, &tally)
        evidence = weigh(
            &tally, block.count, problem.shape.parameters, uniform,
            EMPTIEST * uniform * max(sector / bands.length, 1.0 / SECTORS),
            problem.shape.codimension,
        )
        if evidence.gain > max(record, candidate.gain):
            candidate.gain, candidate.threshold = evidence.gain, width
            candidate.inside, candidate.expected = evidence.inside, evidence.expected
            needed = gain_behind(evidence.gain, sectors)
        bounds[band] = 0
        band = highest(bounds, tried)
    return candidate.gain > record


cdef bint judge_support(
    const Problem* problem, const Block* block, double record, Candidate* candidate
) noexcept nogil:
    cdef double threshold = problem.options.threshold
    cdef double knee = FULL_SECTOR * block.count
    cdef double residuals[PADDED]
    cdef double places[PADDED]
    cdef double credits[SECTORS]
    cdef uint8_t inside[PADDED]
    cdef double per_sector, support, ratio
    cdef int i
    problem.shape.rough_residuals(block, &candidate.model, residuals)
    support = kernels.support(residuals, block.count, threshold)
    if support <= record or SECTORS * knee * log1p(support / (SECTORS * knee)) <= record:
        return False
    find_places(problem, block, &candidate.model, places)
    per_sector = 1 / sector_length(problem, &candidate.model)
    memset(credits, 0, sizeof(credits))
    kernels.flag(residuals, block.count, threshold, inside)
    kernels.compact(places, inside, block.count, places)
    for i in range(kernels.compact(residuals, inside, block.count, residuals)):
        ratio = residuals[i] * (1 / threshold)
        credits[sector_of(places[i] * per_sector)] += 1 - ratio * ratio
    candidate.gain, candidate.threshold = bounded_sum(credits, knee), threshold
    candidate.inside = support
    return candidate.gain > record


cdef bint judge(
    const Problem* problem, const Block* block, double record, bint closely, Candidate* candidate
) noexcept nogil:
    """Score the candidate's model, no further than it takes to see whether it beats the record."""
    candidate.gain = 0
    if problem.options.threshold:
        return judge_support(problem, block, record, candidate)
    return judge_bands(problem, block, record, closely, candidate)


cdef double smallest_rival(const Problem* problem, const Candidate* best, int count) noexcept nogil:
    """Return how many of `count` points a model needs to beat the best, if it is thin and even."""
    cdef double knees = SECTORS * FULL_SECTOR * count
    cdef double inside = best.inside
    cdef double expected, gain
    cdef int _
    if problem.options.threshold:
        return knees * expm1(best.gain / knees)
    expected = best.expected * bands_of(problem, &best.model).thinnest / best.threshold
    gain = gain_behind(best.gain, SECTORS)
    for _ in range(3):  # Newton's method on k ln(k / m) - (k - m) = gain
        inside = (gain + inside - expected) / log(inside / expected)
    return min(inside, best.inside)


cdef bint is_significant(
    const Problem* problem, const Block* block, Candidate found
) noexcept nogil:
    """Test a model that was found with a given threshold: in that band, or else in its best."""
    cdef Bands bands = bands_of(problem, &found.model)
    cdef Problem free = problem[0]
    cdef double residuals[PADDED]
    cdef double counts[OCTAVES]
    problem.shape.residuals(block, &found.model, residuals)
    kernels.scoring.count_within(residuals, block.count, found.threshold, counts)
    found.inside = counts[0]
    found.expected = max(  # as if the flanks' points were all on one side
        block.count * uniform_share(problem, &bands, found.threshold),
        2 * (counts[2] - counts[0]) / (FLANK_REACH - 1),
    )
    if stands_out(problem, &found, block.count):
        return True
    free.options.threshold = 0
    judge(&free, block, 0, True, &found)
    return stands_out(problem, &found, block.count)


cdef bint stands_out(const Problem* problem, const Candidate* candidate, int count) noexcept nogil:
    return candidate.gain > 0 and MOST_LOG_NFA > log_nfa(
        candidate.inside, count, candidate.expected, problem.shape.parameters
    )
