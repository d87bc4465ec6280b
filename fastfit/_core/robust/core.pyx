"""Look for a thinner shape within a band.

The search tries no band under a fixed share of the scene's size, and it takes the scene to be as
deep as it is wide. So it cannot see a fine shape among near misses, which is here called a core.
Nor can it tell a scene that is flat as a whole, such as a street, from the ground within it, which
is here called a layer.
"""

from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memset

from fastfit._core.base.selection cimport quantile
from fastfit._core.data.points cimport kernels
from fastfit._core.robust.consensus cimport search
from fastfit._core.robust.evidence cimport FLANK_REACH, SECTORS, Tally, log_nfa, tally_band
from fastfit._core.robust.judge cimport judge
from fastfit._core.robust.majority cimport tighten
from fastfit._core.robust.mixture cimport clean_cut, settle
from fastfit._core.robust.pool cimport Pool, scored_part
from fastfit._core.robust.problem cimport (
    distance_between,
    find_places,
    narrowest_band,
    sector_length,
    select_inliers,
)
from fastfit._core.robust.sampling cimport samples_needed
from fastfit._core.shapes.descriptor cimport Metric
from fastfit._kernels.point_table cimport PADDED

# A core holds at least this share of the band's points, and of its length if it ends at a corner.
cdef double CORE_SHARE = 0.36
# A core or a layer replaces the band only if it is this many times as thin.
cdef double THINNER = 4
# A core that is only a piece of the band stands apart if its flanks hold under this share of what
# it does.
cdef double ISOLATED = 0.05
# The bound on the logarithm of the number of false alarms. It is strict, because a mistake here
# would reject clean points.
cdef double MOST_LOG_NFA = -6
# A point within this many sigmas of the threshold may be an outlier that has masked itself.
cdef double STRAGGLING = 0.75
# Points look like one noisy shape only if their rms is under this share of their length.
cdef double SLENDER = 0.04
# Points bunch at the crest of a smooth wave too, where they are 2.6 times as dense as just below it
# at any scale. A layer must be this many times as dense as its fuller flank.
cdef double ABOVE_CRESTS = 3.3
# The sine of the least angle, about 20 degrees, at which two surfaces form a corner.
cdef double STEEP = 1.0 / 3

cdef enum:
    PROBES = 32  # points whose distance from a layer's nearest point is measured
    BINS = 48  # of a histogram of residuals, which reaches three sigmas to either side


cdef inline bint may_hold_layers(const Problem* problem) noexcept nogil:
    return problem.shape.metric == Metric.DISTANCE and not problem.shape.is_closed


cdef inline double sigma_of(const double* residuals, int count, double freedom) noexcept nogil:
    """A Gaussian's sigma is 1.2533 times its mean absolute value."""
    return 1.2533 * kernels.absolute_sum(residuals, count) / sqrt(freedom * count)


cdef bint has_peak(const double* residuals, int count, double sigma) noexcept nogil:
    """Whether two neighbouring bins hold clearly more points than a Gaussian's middle two would."""
    cdef double gaussian = 0.1 * count  # within an eighth of a sigma of the middle
    cdef double limit = gaussian + 4 * sqrt(gaussian)  # four standard errors of that count
    cdef double per_bin = BINS / (6 * sigma)
    cdef int counts[BINS]
    cdef double place
    cdef int i
    memset(counts, 0, sizeof(counts))
    for i in range(count):
        place = residuals[i] * per_bin + BINS // 2
        if 0 <= place < BINS:
            counts[<int>place] += 1
    for i in range(1, BINS):
        if counts[i - 1] + counts[i] > limit:
            return True
    return False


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


cdef bint fills_its_range(const double* values, int count, double low, double high) noexcept nogil:
    """Whether the values lie in over half of the eighths of their range, as two clusters do not."""
    cdef unsigned int eighths = 0
    cdef int occupied = 0
    cdef double place
    cdef int i
    for i in range(count):
        place = (values[i] - low) / (high - low)
        eighths |= 1u << <int>(7.99 * place if 0 <= place <= 1 else 0)
    for i in range(8):
        occupied += eighths >> i & 1
    return occupied > 4


cdef double bulk_length(const double* places, int count) noexcept nogil:
    """Return the length of an even spread with the places' mean deviation.

    A scan's few far returns stretch its range to several times that.
    """
    cdef double deviations[PADDED]
    cdef double mean = 0
    cdef int i
    for i in range(count):
        mean += places[i]
    mean /= count
    for i in range(count):
        deviations[i] = places[i] - mean
    return 4 * kernels.absolute_sum(deviations, count) / count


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
    cdef double sigma
    cdef Candidate core
    if freedom < 2 * problem.shape.parameters or problem.shape.metric == Metric.STANDARDISED:
        return False
    problem.shape.residuals(pool, &plain.model, values)
    sigma = sigma_of(values, pool.count, freedom)
    if kernels.largest(values, pool.count) > (clean_cut(pool.count, INFINITY) - STRAGGLING) * sigma:
        return False
    if may_hold_layers(problem) and has_peak(values, pool.count, sigma):
        return False
    find_places(problem, pool, &plain.model, values)
    kernels.span(values, pool.count, &low, &high)
    problem.span = 0.5 * (high - low)
    if problem.shape.metric == Metric.VERTICAL:
        along, low, high = pool.values[pool.dimension - 1], INFINITY, -INFINITY
        kernels.span(along, pool.count, &low, &high)
    if not sigma < SLENDER * min(high - low, 2 * problem.shape.size(&plain.model)) < INFINITY:
        return False
    if may_hold_layers(problem) and not sigma < SLENDER * bulk_length(values, pool.count):
        return False
    plain.threshold = max(
        sigma * clean_cut(pool.count, freedom), narrowest_band(problem, &plain.model)
    )
    core = plain[0]
    core.threshold = 3 * sigma
    return fills_its_range(along, pool.count, low, high) and not has_core(
        problem, pool, random, &core
    )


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


cdef bint settles_thinner(
    const Problem* problem, const Block* band, const Candidate* wide, Candidate* thin
) except -1 nogil:
    settle(problem, band, thin)
    return THINNER * thin.threshold < wide.threshold and not is_lattice_row(
        problem, band, thin, SECTORS * sector_length(problem, &wide.model) / thin.inside
    )


cdef double gap_to_layer(
    const Block* band, const double* residuals, double threshold, int point
) noexcept nogil:
    """Return the distance from the point to the nearest other one within the threshold."""
    cdef const double** columns = <const double**>band.values
    cdef double gap = INFINITY
    cdef int i
    for i in range(band.count):
        if fabs(residuals[i]) <= threshold:
            gap = min(gap, distance_between(columns, band.dimension, point, i) or INFINITY)
    return gap


cdef bint others_stand_over(
    const Problem* problem, const Block* band, const Candidate* wide, const Candidate* layer
) noexcept nogil:
    """Whether many of the points beyond the layer's flanks are over it, or rise steeply from it.

    Things stand on the ground, and a floor meets a curved wall at a corner. A warped shape has
    pieces that fit well too, but it leaves them gently, so its other points are much farther from
    the piece's points than from its model. That holds only near the model: within the thickness of
    the wide band.
    """
    cdef int stride = band.count // (2 * PROBES) + 1
    cdef double residuals[PADDED]
    cdef double gaps[PROBES]
    cdef int own = 0
    cdef int others = 0
    cdef int over = 0
    cdef double spacing, height, gap
    cdef int i
    problem.shape.residuals(band, &layer.model, residuals)
    for i in range(band.count):
        if own < PROBES and fabs(residuals[i]) <= layer.threshold:
            gaps[own] = gap_to_layer(band, residuals, layer.threshold, i)
            own += 1
    spacing = quantile(gaps, own, 0.5)
    for i in range(band.count // stride):
        height = fabs(residuals[i * stride])
        if FLANK_REACH * layer.threshold < height < 2 * wide.threshold:
            others += 1
            gap = gap_to_layer(band, residuals, layer.threshold, i * stride)
            over += gap < height / STEEP + 2 * spacing
    return 3 * over > others


cdef bint take_core(
    const Problem* problem, const Block* band, uint64_t random, Candidate* best
) except -1 nogil:
    cdef double residuals[PADDED]
    cdef double places[PADDED]
    cdef Candidate core = best[0]
    cdef double sector = sector_length(problem, &best.model)
    cdef Tally wide, thin
    cdef double inside = 0
    cdef double flanks = 0
    cdef double by_luck = 0
    cdef int occupied = 0
    cdef int missed = 0
    cdef double expected
    cdef int i
    if not has_core(problem, band, random, &core):
        return False
    core.threshold *= 2
    if not settles_thinner(problem, band, best, &core):
        return False
    find_places(problem, band, &best.model, places)
    problem.shape.residuals(band, &core.model, residuals)
    tally_band(residuals, places, band.count, core.threshold, sector, &thin)
    tally_band(residuals, places, band.count, INFINITY, sector, &wide)
    for i in range(SECTORS):
        inside += thin.inside[i]
        flanks += thin.below[i] + thin.above[i]
        occupied += wide.inside[i] > 0
        missed += wide.inside[i] > 0 and thin.inside[i] == 0
    for i in range(SECTORS):  # how many sectors it would miss by luck, if it ran along the band
        by_luck += (wide.inside[i] > 0) * (1 - inside / band.count) ** wide.inside[i]
    if missed > by_luck + 2 * sqrt(by_luck) + 1 and flanks >= ISOLATED * inside:
        # It is only a piece. Form error leaves those too, but with no gap or corner at their ends.
        if occupied - missed < CORE_SHARE * occupied or not others_stand_over(
            problem, band, best, &core
        ):
            return False
    expected = max(2 * band.count * core.threshold / best.threshold, flanks / (FLANK_REACH - 1))
    if not log_nfa(inside, band.count, expected, problem.shape.parameters) < MOST_LOG_NFA:
        return False
    best[0] = core
    return True


cdef bint take_layer(
    const Problem* problem, const Block* band, uint64_t random, Candidate* best
) except -1 nogil:
    """Search again, with the band as the scene, if it is too thick or too uneven to be noise."""
    cdef double residuals[PADDED]
    cdef Problem inner = problem[0]
    cdef Block judged = band[0]
    cdef double spacing = 2 * problem.span / band.count
    cdef Candidate layer
    cdef double sigma
    # Rows of pixels look like layers, but their band is hardly wider than the points are apart.
    if not THINNER * max(narrowest_band(problem, &best.model), spacing) < best.threshold:
        return False
    problem.shape.residuals(band, &best.model, residuals)
    sigma = sigma_of(residuals, band.count, band.count)
    if sigma < SLENDER * problem.span and not has_peak(residuals, band.count, sigma):
        return False
    inner.reach = sqrt(3) * sigma  # an even scatter with this sigma
    search(&inner, &judged, random, &layer)
    if not (
        layer.gain > 0
        and judge(&inner, band, 0, True, &layer)
        and layer.inside > ABOVE_CRESTS * layer.expected
        and MOST_LOG_NFA > log_nfa(
            layer.inside, band.count, layer.expected, problem.shape.parameters
        )
        and settles_thinner(problem, band, best, &layer)
        and others_stand_over(problem, band, best, &layer)
    ):
        return False
    best[0] = layer
    return True


cdef bint look_inside(
    const Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """Replace the best by a thinner shape within its band; return whether there is one."""
    cdef Pool band
    select_inliers(problem, pool, best, &band)
    if band.block.count < 2 * problem.shape.parameters + 2:
        return False
    if take_core(problem, &band.block, random, best):
        return True
    return may_hold_layers(problem) and 2 * band.block.count > pool.count and take_layer(
        problem, &band.block, random, best
    )
