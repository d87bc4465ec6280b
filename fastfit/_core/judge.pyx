"""Judge a model by its residuals.

With no threshold, a model takes the band that is least likely to be so full by chance, and its
gain is minus the logarithm of that chance. With one, its gain is its truncated squared loss.
"""

from libc.math cimport fabs, ldexp, log, sqrt
from libc.stdint cimport int64_t, uint16_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from fastfit._core.points cimport kernels
from fastfit._core.shapes cimport BandLimits, Metric
from fastfit._kernels.point_table cimport BINS, UNIT_BIN, X, Y

# A point one step of the grid away is noise, even if the model sits a little to the other side.
cdef double STEPS_OF_NOISE = 1.25
# A point within this many of its given sigmas is never an outlier.
cdef double SIGMAS_OF_NOISE = 3
# The band's surroundings are the next bins, out to about three half-widths.
cdef int FLANK_BINS = 3
# A clump is not a shape: one cell, this many half-widths on a side, may give only a share of the
# support. Cells stay small beside the scene, so that a wide band still crosses many.
cdef double CELL_IN_THRESHOLDS = 3
cdef double CELL_IN_REACH = 0.25
cdef double MOST_FROM_ONE_CELL = 1.0 / 6
cdef int ALWAYS_COUNTED = 4

cdef enum:
    CELL_BITS = 8
    CELLS = 1 << CELL_BITS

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
    """No band is finer than the grid, unless most points are exact and no other is that near."""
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
    if 2 * (exact - fitted) <= count - fitted:
        return floor
    for i in range(last_exact + 1, bin_reaching(floor / unit) + 1):
        near += bins[i]
    return floor if near else limits.rounding


cdef inline double histogram_unit(const Scene* scene) noexcept nogil:
    """Put a bin's edge on the narrowest band that a grid allows."""
    if scene.resolution.step > 1e-6 * scene.reach:
        return STEPS_OF_NOISE * scene.resolution.step
    return scene.reach


cdef void judge_against_chance(
    const Problem* problem, const double* residuals, int count, Candidate* candidate
) noexcept nogil:
    """Try every band, from the widest inwards.

    Chance spreads residuals evenly over the scene's reach, or as far as this model's own outliers
    lie: if they are the majority and nearer, or the minority and farther. Where the band's
    surroundings are clearly more crowded than that, they set the chance instead.
    """
    cdef BandLimits limits = problem.shape.band_limits(&candidate.model, &problem.scene.resolution)
    cdef double unit = histogram_unit(&problem.scene)
    cdef double scene_reach = problem.scene.reach / unit
    cdef double widest = limits.widest / unit
    cdef int fitted = problem.shape.sample_size
    cdef double free = count - fitted
    cdef uint16_t bins[BINS]
    cdef int outside = 0
    cdef double outside_sum = 0
    cdef double edge, reach, expected, flank, gain
    cdef int inside, first, top, i
    kernels.histogram(residuals, count, unit, bins)
    candidate.narrowest = narrowest_band(problem, limits, bins, unit, count)
    candidate.gain = 0
    first = bin_reaching(candidate.narrowest / unit)
    top = BINS - 1
    while top - 8 > first and memcmp(&bins[top - 7], NO_COUNTS, 8 * sizeof(uint16_t)) == 0:
        top -= 8
    for i in range(top, first - 1, -1):
        inside = count - outside - fitted
        if inside < 2:
            break
        if bins[i] == 0 and i > first:
            continue
        edge = EDGES[i]
        if (
            (inside > outside or inside * scene_reach >= problem.contrast * free * edge)
            and edge <= widest
            and i < BINS - FLANK_BINS
        ):
            reach = 2 * outside_sum / outside - edge if outside else scene_reach
            reach = max(reach, scene_reach) if inside > outside else min(reach, scene_reach)
            flank = bins[i + 1] + bins[i + 2] + bins[i + 3]
            flank = (flank - 2 * sqrt(flank)) * edge / (EDGES[i + FLANK_BINS] - edge)
            expected = max(edge / reach, flank / free)
            if inside >= problem.contrast * free * expected and (
                inside * (inside - free * expected) > candidate.gain * free * expected
            ):  # log(t) < t - 1 rules most bands out before a logarithm is taken
                gain = chance_gain(inside, free, expected)
                if gain > candidate.gain:
                    candidate.gain = gain
                    candidate.threshold = edge * unit
                    candidate.count = inside + fitted
                    candidate.expected = expected
        outside += bins[i]
        outside_sum += bins[i] * edge * 0.85  # the middle of the bin


cdef void judge(
    const Problem* problem, const Block* block, Candidate* candidate, double* residuals
) noexcept nogil:
    """Score the candidate's model, and leave its residuals for the caller."""
    problem.shape.residuals(block, &candidate.model, residuals)
    if problem.options.threshold:
        candidate.threshold = candidate.narrowest = problem.options.threshold
        candidate.gain = kernels.support(residuals, block.count, candidate.threshold)
    else:
        judge_against_chance(problem, residuals, block.count, candidate)


cdef void discount_clumps(
    const Problem* problem, const Block* block, const double* residuals, Candidate* candidate
) noexcept nogil:
    """Lower the gain of a model whose support sits in a few spots, and set its count."""
    cdef double side = min(
        CELL_IN_THRESHOLDS * candidate.threshold, CELL_IN_REACH * problem.scene.reach
    )
    cdef double per_x = problem.scene.per_x / side
    cdef double per_y = problem.scene.per_y / side
    cdef const double* x = block.values[X]
    cdef const double* y = block.values[Y]
    cdef int fitted = problem.shape.sample_size
    cdef uint16_t cells[CELLS]
    cdef uint64_t column, row
    cdef double shifted
    cdef int inside = 0
    cdef int counted = 0
    cdef int most, i
    cdef bint is_inside
    memset(cells, 0, sizeof(cells))
    for i in range(block.count):
        # Adding 1.5 * 2^52 leaves the nearest integer in the low bits.
        shifted = (x[i] - candidate.model.x) * per_x + 6755399441055744.0
        memcpy(&column, &shifted, 8)
        shifted = (y[i] - candidate.model.y) * per_y + 6755399441055744.0
        memcpy(&row, &shifted, 8)
        is_inside = fabs(residuals[i]) <= candidate.threshold
        inside += is_inside
        cells[
            (column * 0x9E3779B97F4A7C15ULL + row * 0xC2B2AE3D27D4EB4FULL) >> (64 - CELL_BITS)
        ] += is_inside
    most = max(ALWAYS_COUNTED, <int>(MOST_FROM_ONE_CELL * inside))
    for i in range(CELLS):
        counted += min(<int>cells[i], most)
    candidate.count = counted
    if counted == inside:
        return
    if problem.options.threshold:
        candidate.gain *= <double>counted / inside
    else:
        candidate.gain = chance_gain(counted - fitted, block.count - fitted, candidate.expected)
