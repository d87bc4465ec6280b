"""Judge a model by its residuals.

With no threshold, a model takes the band that is least likely to be so full by chance, and its
gain is minus the logarithm of that chance. With one, its gain is its truncated squared loss.
"""

from libc.math cimport INFINITY, ldexp, log, sqrt
from libc.stdint cimport int64_t, uint16_t
from libc.string cimport memcmp, memcpy

from fastfit._core.data.points cimport kernels
from fastfit._core.find.old.pool cimport select_pool
from fastfit._core.shapes.descriptor cimport BandLimits, Metric
from fastfit._kernels.point_table cimport BINS, CELLS, PADDED, UNIT_BIN, Grid

# A point one step of the grid away is noise, even if the model sits a little to the other side.
cdef double STEPS_OF_NOISE = 1.25
# A point within this many of its given sigmas is never an outlier.
cdef double SIGMAS_OF_NOISE = 3
# A few points this many times as far out as the rest may be only the tail of the same cloud.
cdef double TAIL = 2
# The band's surroundings are the next bins, out to about three half-widths.
cdef int FLANK_BINS = 3
# Wide bands overlap, so there are fewer to try than samples: this many over the chance share, for
# each parameter.
cdef double BANDS_ACROSS = 4
# Each point of a sample beyond two multiplies the samples that lead to one model; a logarithm.
cdef double SHARED_SAMPLES = 1.8
# Refitting tightens a band of a few points by more than the count of samples allows for.
cdef double POLISH_GAIN = 4
# A clump is not a shape: one cell, this many half-widths on a side, may give only a share of the
# support, and only a few times what the others do.
cdef double CELL_IN_THRESHOLDS = 3
cdef double MOST_FROM_ONE_CELL = 1.0 / 8
cdef double MOST_OVER_MEAN = 2.5
cdef int ALWAYS_COUNTED = 4
# A wide band crosses few cells even if it is a shape. So it keeps this share of its gain, and once
# a cell is this share of the reach, its whole count.
cdef double LEAST_KEPT = 0.1
cdef double WIDE_CELL = 0.25
# A band that fills this many cells is a shape, if not a perfect one. A thinner band that meets
# under this share of them is just a well-fitting piece of it.
cdef int SLENDER_CELLS = 14
cdef double PIECE = 0.6

cdef uint16_t NO_COUNTS[8]
cdef double EDGES[BINS]  # where each bin ends
cdef int index
for index in range(BINS):
    EDGES[index] = ldexp(1 + 0.5 * ((index - UNIT_BIN) & 1), (index - UNIT_BIN) >> 1)


cdef double chance_gain(double inside, double count, double expected) noexcept nogil:
    """Return Chernoff's bound on -log P(at least `inside` of `count`, each with that chance)."""
    cdef double outside = count - inside
    cdef double gain
    if inside <= count * expected:
        return 0
    gain = inside * log(inside / (count * expected))
    return gain + outside * log(outside / (count * (1 - expected))) if outside > 0 else gain


cdef double log_choices(double count, int sample_size) noexcept nogil:
    """Return the logarithm of how many samples, and so models, the points offer."""
    cdef double choices = 1
    cdef int i
    for i in range(sample_size):
        choices *= (count - i) / (i + 1)
    return log(choices)


cdef inline int bin_reaching(double size) noexcept nogil:
    cdef int64_t bits
    size *= 1 - 1e-9  # a size on an edge belongs below it
    memcpy(&bits, &size, 8)
    return <int>max(0, min((bits >> 51) - (2 * 1023 - 1 - UNIT_BIN), BINS - FLANK_BINS - 2))


cdef inline double narrowest_band(
    const Problem* problem, BandLimits limits, const uint16_t* bins, double unit, int count
) noexcept nogil:
    """No band is finer than the grid, unless the model is exact."""
    cdef double floor = STEPS_OF_NOISE * limits.step
    cdef int fitted = problem.shape.sample_size
    cdef int exact = 0
    cdef int near = 0
    cdef int last_exact, i
    if problem.shape.metric == Metric.STANDARDISED:
        return SIGMAS_OF_NOISE
    if floor <= limits.rounding:
        return limits.rounding
    last_exact = bin_reaching(limits.rounding / unit)
    for i in range(last_exact + 1):
        exact += bins[i]
    if exact - fitted <= problem.exact_share * (count - fitted):
        return floor
    for i in range(last_exact + 1, bin_reaching(floor / unit) + 1):
        near += bins[i]
    return floor if near > problem.near_misses else limits.rounding


cdef inline double histogram_unit(const Scene* scene) noexcept nogil:
    """Put a bin's edge on the narrowest band that a grid allows."""
    if scene.resolution.step > 1e-6 * scene.reach:
        return STEPS_OF_NOISE * scene.resolution.step
    return scene.reach


cdef struct Cursor:  # walks down the histogram
    int bin
    int above  # points in the bins that it has passed


cdef inline double size_at(const uint16_t* bins, Cursor* cursor, double rank) noexcept nogil:
    """Return the residual that has `rank` points beyond it. Ranks must not fall."""
    while cursor.above + bins[cursor.bin] <= rank:
        cursor.above += bins[cursor.bin]
        cursor.bin -= 1
    return EDGES[cursor.bin] - (
        (EDGES[cursor.bin] - EDGES[cursor.bin - 1]) * (rank - cursor.above) / bins[cursor.bin]
    )


cdef void judge_against_chance(
    const Problem* problem, const double* residuals, int count, Candidate* candidate
) noexcept nogil:
    """Try every band, from the widest inwards.

    Chance spreads points evenly over the scene, or out to the median of this model's own
    outliers: if they are the majority and nearer, or the minority and farther. Where the band's
    surroundings are clearly more crowded than that, they set the chance instead.

    That decides which bands count. The gain uses one reach for all models, or else an arc would
    lose to its own chord, for the empty rest of its circle.
    """
    cdef BandLimits limits = problem.shape.band_limits(
        &candidate.model, &problem.scene.resolution, problem.scene.reach
    )
    cdef double unit = histogram_unit(&problem.scene)
    cdef double scene_reach = problem.scene.reach / unit
    cdef double model_reach = scene_reach / limits.length
    cdef double widest = min(limits.widest, problem.widest) / unit
    cdef int fitted = problem.shape.sample_size
    cdef double free = count - fitted
    cdef uint16_t bins[BINS]
    cdef int outside = 0
    cdef Cursor median
    cdef double edge, own, expected, common, flank, gain
    cdef int inside, first, top, i
    kernels.histogram(residuals, count, unit, bins)
    candidate.narrowest = narrowest_band(problem, limits, bins, unit, count)
    candidate.gain = 0
    first = bin_reaching(candidate.narrowest / unit)
    top = BINS - 1
    while top - 8 > first and memcmp(&bins[top - 7], NO_COUNTS, 8 * sizeof(uint16_t)) == 0:
        top -= 8
    median = Cursor(top, 0)
    for i in range(top, first - 1, -1):
        inside = count - outside - fitted
        if inside < 2:
            break
        if bins[i] == 0 and i > first:
            continue
        edge = EDGES[i]
        if (
            (inside > outside or inside * model_reach >= problem.contrast * free * edge)
            and edge <= widest
            and i < BINS - FLANK_BINS
        ):
            own = 0
            if outside:
                own = size_at(bins, &median, 0.5 * outside) * free / (inside + 0.5 * outside)
            flank = bins[i + 1] + bins[i + 2] + bins[i + 3]
            flank = (flank - 2 * sqrt(flank)) / (free * (EDGES[i + FLANK_BINS] - edge))
            if inside > outside:
                expected = edge * max(1 / max(own / TAIL, model_reach), flank)
                common = edge * max(1 / max(own / TAIL, scene_reach), flank)
            else:
                expected = edge * max(1 / min(own, model_reach), flank)
                common = edge * max(1 / scene_reach, flank)
            if inside >= problem.contrast * free * expected and (
                inside * (inside - free * common) > candidate.gain * free * common
            ):  # log(t) < t - 1 rules most bands out before a logarithm is taken
                gain = chance_gain(inside, free, common)
                if gain > candidate.gain:
                    candidate.gain = gain
                    candidate.threshold = edge * unit
                    candidate.count = inside + fitted
                    candidate.expected = expected
                    candidate.common = common
        outside += bins[i]


cdef void judge(
    const Problem* problem, const Block* block, Candidate* candidate, double* residuals
) noexcept nogil:
    """Score the candidate's model, and leave its residuals for the caller."""
    problem.shape.rough_residuals(block, &candidate.model, residuals)
    if problem.options.threshold:
        candidate.threshold = candidate.narrowest = problem.options.threshold
        candidate.gain = kernels.support(residuals, block.count, candidate.threshold)
    else:
        judge_against_chance(problem, residuals, block.count, candidate)


cdef void select_band(
    const Problem* problem, const Block* block, const Candidate* shape, bint inside, Pool* out
) noexcept nogil:
    cdef double residuals[PADDED]
    cdef int i
    problem.shape.residuals(block, &shape.model, residuals)
    kernels.flag(residuals, block.count, shape.threshold, out.storage.keep)
    for i in range(0 if inside else block.count):
        out.storage.keep[i] ^= 1
    select_pool(block, out.storage.keep, out)


cdef inline void count_cells(
    const Problem* problem, const Block* block, const double* residuals, const Candidate* candidate,
    double threshold, uint16_t* cells,
) noexcept nogil:
    """Count the points within `threshold` into cells that suit the candidate."""
    cdef double side = CELL_IN_THRESHOLDS * candidate.threshold
    cdef Grid grid = Grid(
        candidate.model.x, candidate.model.y,
        problem.scene.per_x / side, problem.scene.per_y / side, threshold,
    )
    kernels.count_cells(block, residuals, &grid, cells)


cdef bint is_piece_of(
    const Problem* problem, const Block* band, const Candidate* inner, const Candidate* outer
) noexcept nogil:
    """Whether `inner` follows only a part of a slender `outer`, whose points are given."""
    cdef double residuals[PADDED]
    cdef uint16_t whole[CELLS]
    cdef uint16_t piece[CELLS]
    cdef int in_whole = 0
    cdef int in_piece = 0
    cdef int i
    problem.shape.residuals(band, &inner.model, residuals)
    count_cells(problem, band, residuals, outer, INFINITY, whole)
    count_cells(problem, band, residuals, outer, inner.threshold, piece)
    for i in range(CELLS):
        in_whole += whole[i] > 1
        in_piece += whole[i] > 1 and piece[i] > 0
    return in_whole >= SLENDER_CELLS and in_piece < PIECE * in_whole


cdef void discount_clumps(
    const Problem* problem, const Block* block, const double* residuals, Candidate* candidate
) noexcept nogil:
    """Lower the gain of a model whose support sits in a few spots, and set its count."""
    cdef bint is_wide = CELL_IN_THRESHOLDS * candidate.threshold >= WIDE_CELL * problem.scene.reach
    cdef int fitted = problem.shape.sample_size
    cdef uint16_t cells[CELLS]
    cdef uint16_t inside = 0
    cdef uint16_t counted = 0
    cdef uint16_t occupied = 0
    cdef uint16_t most
    cdef int i
    count_cells(problem, block, residuals, candidate, candidate.threshold, cells)
    for i in range(CELLS):
        inside += cells[i]
        occupied += cells[i] > 0
    most = max(ALWAYS_COUNTED, <int>(inside * min(MOST_FROM_ONE_CELL, MOST_OVER_MEAN / occupied)))
    for i in range(CELLS):
        counted += min(cells[i], most)
    candidate.count = inside if is_wide else counted
    candidate.spread_count = counted
    if counted == inside or problem.allows_clumps:
        return
    if problem.options.threshold:
        candidate.gain *= <double>counted / inside
    else:
        candidate.gain = max(
            chance_gain(counted - fitted, block.count - fitted, candidate.common),
            LEAST_KEPT * candidate.gain,
        )


cdef double surprise(const Problem* problem, const Candidate* candidate, int count) noexcept nogil:
    """Return minus the logarithm of how many bands so full chance would give."""
    cdef int fitted = problem.shape.sample_size
    cdef double inside = candidate.count - fitted
    cdef double models
    if not candidate.gain > 0:
        return -INFINITY
    models = min(
        log_choices(count, fitted) - SHARED_SAMPLES * max(fitted - 2, 0),
        fitted * log(BANDS_ACROSS / candidate.expected),
    )
    return chance_gain(inside, count - fitted, candidate.expected) - models - POLISH_GAIN / inside


cdef double surprise_of(
    const Problem* problem, const Block* block, const Candidate* best
) noexcept nogil:
    """The same for a search's winner, by its exact residuals."""
    cdef double residuals[PADDED]
    cdef Candidate tested = best[0]
    cdef double searched = INFINITY
    if not best.gain > 0:
        return -INFINITY
    if not problem.options.threshold:
        searched = surprise(problem, best, block.count)
        if problem.shape.residuals == problem.shape.rough_residuals:
            return searched
    problem.shape.residuals(block, &best.model, residuals)
    judge_against_chance(problem, residuals, block.count, &tested)
    return min(searched, surprise(problem, &tested, block.count))
