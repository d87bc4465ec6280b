"""Look for a thinner shape within a band, which the search cannot see below its thinnest."""

from libc.math cimport INFINITY, fabs, sqrt

from fastfit._core.base.selection cimport quantile
from fastfit._core.data.points cimport kernels
from fastfit._core.robust.evidence cimport FLANK_REACH, SECTORS, Tally, log_nfa, tally_band
from fastfit._core.robust.majority cimport tighten
from fastfit._core.robust.mixture cimport clean_cut, settle
from fastfit._core.robust.pool cimport Pool, scored_part, select_band
from fastfit._core.robust.problem cimport find_places, narrowest_band, sector_length
from fastfit._core.robust.sampling cimport samples_needed
from fastfit._core.shapes.descriptor cimport Metric
from fastfit._kernels.point_table cimport PADDED

# A core holds this share of a band's points, and is this many times as thin.
cdef double CORE_SHARE = 0.36
cdef double THINNER = 4
# It runs along the whole band, unless its flanks hold under this share of what it does. Form error
# leaves pieces that fit well, but the other points then lead smoothly away from them.
cdef double ISOLATED = 0.05
# The logarithm of its number of false alarms is under this, for a mistake would cut clean data.
cdef double MOST_LOG_NFA = -6
# A point within this many sigmas of the threshold may be an outlier that has masked itself.
cdef double STRAGGLING = 0.75
# Points are clean only if their rms is under this share of their length, and of the shape's size.
cdef double SLENDER = 0.04


cdef bint has_core(
    const Problem* problem, const Block* band, uint64_t random, Candidate* core
) except -1 nogil:
    """Seek a core within the band that comes in as `core`."""
    cdef Block scored = scored_part(band)
    cdef int samples = samples_needed(0.6 * scored.count, scored.count, problem.shape.sample_size)
    core.threshold /= 1.5 * THINNER  # its threshold will be wider than its scale
    return core.threshold > 0.5 * narrowest_band(problem, &core.model) and tighten(
        problem, &scored, CORE_SHARE, samples, random, core
    )


cdef bint is_clean(
    Problem* problem, const Block* pool, uint64_t random, Candidate* plain
) except -1 nogil:
    """A pre-test: whether the plain fit is slender, has no stragglers, and hides no thinner shape.

    If so, it sets the threshold and the problem's span.
    """
    cdef double freedom = pool.count - problem.shape.parameters
    cdef double values[PADDED]
    cdef const double* along = values
    cdef double low = INFINITY
    cdef double high = -INFINITY
    cdef double sigma, place
    cdef unsigned int parts = 0
    cdef int occupied = 0
    cdef Candidate core
    cdef int i
    if freedom < 2 * problem.shape.parameters or problem.shape.metric == Metric.STANDARDISED:
        return False
    problem.shape.residuals(pool, &plain.model, values)
    sigma = 1.2533 * kernels.absolute_sum(values, pool.count) / sqrt(freedom * pool.count)
    if kernels.largest(values, pool.count) > (clean_cut(pool.count, INFINITY) - STRAGGLING) * sigma:
        return False
    find_places(problem, pool, &plain.model, values)
    kernels.span(values, pool.count, &low, &high)
    problem.span = 0.5 * (high - low)
    if problem.shape.metric == Metric.VERTICAL:
        along, low, high = pool.values[pool.dimension - 1], INFINITY, -INFINITY
        kernels.span(along, pool.count, &low, &high)
    if not sigma < SLENDER * min(high - low, 2 * problem.shape.size(&plain.model)) < INFINITY:
        return False
    for i in range(pool.count):  # two far clusters are slender too
        place = (along[i] - low) / (high - low)
        parts |= 1u << <int>(7.99 * place if 0 <= place <= 1 else 0)
    for i in range(8):
        occupied += parts >> i & 1
    plain.threshold = max(
        sigma * clean_cut(pool.count, freedom), narrowest_band(problem, &plain.model)
    )
    core = plain[0]
    core.threshold = 3 * sigma
    return occupied > 4 and not has_core(problem, pool, random, &core)


cdef bint is_lattice_row(
    const Problem* problem, const Block* band, const Candidate* core, double spacing
) noexcept nogil:
    """Whether the band's other points form a row, no farther off than the core's spacing.

    Pixels do, in any coordinates, and their rows are all but exact.
    """
    cdef double sizes[PADDED]
    cdef int others = 0
    cdef double size
    cdef bint is_exact
    cdef int i
    problem.shape.residuals(band, &core.model, sizes)
    for i in range(band.count):
        size = sizes[others] = fabs(sizes[i])
        others += size > core.threshold
    size = quantile(sizes, others, 0.1)
    is_exact = 10 * core.threshold < size
    return is_exact and size < 1.5 * spacing and quantile(sizes, others, 0.5) < 1.2 * size


cdef int look_inside(
    const Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    cdef double residuals[PADDED]
    cdef double places[PADDED]
    cdef Candidate core = best[0]
    cdef double sector = sector_length(problem, &best.model)
    cdef Tally wide, thin
    cdef double inside = 0
    cdef double flanks = 0
    cdef double by_luck = 0
    cdef int missed = 0
    cdef double expected
    cdef Pool band
    cdef int i
    problem.shape.residuals(pool, &best.model, residuals)
    select_band(pool, residuals, best.threshold, True, &band)
    if band.block.count < 2 * problem.shape.parameters + 2:
        return 0
    if not has_core(problem, &band.block, random, &core):
        return 0
    core.threshold *= 2
    settle(problem, &band.block, &core)
    if not THINNER * core.threshold < best.threshold:
        return 0
    find_places(problem, &band.block, &best.model, places)
    problem.shape.residuals(&band.block, &core.model, residuals)
    tally_band(residuals, places, band.block.count, core.threshold, sector, &thin)
    tally_band(residuals, places, band.block.count, INFINITY, sector, &wide)
    for i in range(SECTORS):
        inside += thin.inside[i]
        flanks += thin.below[i] + thin.above[i]
        missed += wide.inside[i] > 0 and thin.inside[i] == 0
    for i in range(SECTORS):  # how many sectors it would miss by luck, if it ran along the band
        by_luck += (wide.inside[i] > 0) * (1 - inside / band.block.count) ** wide.inside[i]
    expected = max(
        2 * band.block.count * core.threshold / best.threshold, flanks / (FLANK_REACH - 1)
    )
    if (
        (missed <= by_luck + 2 * sqrt(by_luck) + 1 or flanks < ISOLATED * inside)
        and log_nfa(inside, band.block.count, expected, problem.shape.parameters) < MOST_LOG_NFA
        and not is_lattice_row(problem, &band.block, &core, SECTORS * sector / inside)
    ):
        best[0] = core
    return 0
