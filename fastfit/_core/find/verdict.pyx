"""Decide whether a grown trace is a shape: it has its kind's form, and chance does not give it."""

from libc.math cimport INFINITY, fabs, log, sqrt
from libc.string cimport memset

from fastfit._core.find.strips cimport draft_rms, lay_strip, take_band
from fastfit._core.find.survey cimport (
    Kind,
    blurred_sigma,
    coverage_of,
    is_bounded,
    owner_of,
    size_of,
)
from fastfit._core.robust.evidence cimport (
    FLANK_REACH,
    SECTORS,
    Evidence,
    Tally,
    chance_gain,
    log_nfa,
    weigh,
)
from fastfit._kernels.point_table cimport Model

# Margins that the whole finder shares. One sigma is clearly less than another by this factor.
CLEARLY = 1.5
# One trace has clearly more points than another by this factor.
MORE = 1.2
# These shares of a shape's points, or of its perimeter, count as most of it and as all of it.
MOSTLY = 0.6
WHOLLY = 0.9
# A shape must run unbroken for this many sigmas. A blob, or a row of blobs, does not.
SLENDER = 20
# Residuals are form error, not noise, if this share of their variance changes smoothly along the
# shape.
SMOOTH = 0.5
# A closed outline whose rms is under this share of its radius counts as a circle, and is not tried
# as an ellipse. An ellipse with axes as 6 to 7 just passes.
ROUND = 0.06
# A closed outline may have form error up to this share of its radius, as a rough stem has. A square
# has 0.105, and so fails.
ROUGH = 0.1
# Any bent twig resembles an arc, so an arc may have form error of only this share of its length.
cdef double ARC_FORM = 0.01
# An arc counts as bent only if the simpler kind of shape leaves this many times its sigma.
BENT = 3
# The least share of its perimeter that a line, a circle and an ellipse must cover. A shorter arc is
# a bowed wall, and a shorter piece does not fix an ellipse.
ELLIPSE_COVERAGE = 0.4
cdef double[3] LEAST_COVERAGE = [0, 0.064, ELLIPSE_COVERAGE]
# Bounds on the share of a band's points that lie within half a sigma of its middle. That is 38% for
# Gaussian noise, 29% for even noise, and none for two shapes side by side. A band under the first
# bound is doubtful, and one under the second is split.
cdef double PEAKED = 0.32
cdef double HOLLOW = 0.22
# The half-width, in sigmas, of the band that is tested against chance.
cdef double CORE = 2
# A trace with many points is compared with surroundings of only this many half-widths, for speed.
cdef double FAR_ENOUGH = 25
# On a grid, a few points lie on one shape exactly by chance. So no band is credited with being
# thinner than this share of the grid's step.
cdef double THINNEST = 0.1


cdef inline int sector_at(const Trace* trace, double place, int sectors) noexcept nogil:
    return min(<int>((place - trace.low) / (trace.high - trace.low) * sectors), sectors - 1)


cdef bint read_residuals(const Strip* band, Trace* trace) noexcept nogil:
    """Set the trace's form, by analysis of variance over sectors; return whether it is hollow.

    A hollow band's points avoid its middle all along, as those of two shapes side by side do.
    """
    cdef int sectors = min(band.count // 3, <int>SECTORS)
    cdef double per_sigma = 1 / trace.sigma
    cdef double sums[SECTORS]
    cdef int counts[SECTORS]
    cdef double squares = 0
    cdef double between = 0
    cdef int filled = 0
    cdef int middle = 0
    cdef double size
    cdef int i, sector
    memset(sums, 0, sizeof(sums))
    memset(counts, 0, sizeof(counts))
    for i in range(band.count):
        sector, size = sector_at(trace, band.place[i], sectors), band.residual[i] * per_sigma
        sums[sector] += size
        counts[sector] += 1
        squares += size * size
        middle += fabs(size) < 0.5
    for i in range(sectors):
        between += sums[i] * sums[i] / max(counts[i], 1)
        filled += counts[i] > 0
    trace.form = 0
    if squares > 0:
        trace.form = max(1 - (1 - between / squares) * band.count / (band.count - filled), 0.0)
    trace.is_doubtful = trace.form > SMOOTH / CLEARLY or middle < PEAKED * band.count
    if not trace.kind.shape.is_closed and trace.sigma < MOSTLY * trace.grain:
        return False  # two rows of a grid are one edge
    return trace.form < SMOOTH and middle + sqrt(band.count) < HOLLOW * band.count


cdef int is_bent(
    Survey* survey, const Trace* trace, const Kind* simpler, double bent
) except -1 nogil:
    """Whether the simpler kind of shape has `bent` times the sigma, on the points of the band."""
    cdef Model model
    cdef double rms = draft_rms(simpler, &survey.band, &model)
    if rms == INFINITY:  # points that fix no shape are too few, or too round for a line
        return survey.band.count == trace.count
    return rms > bent * blurred_sigma(trace)


cdef int has_its_form(Survey* survey, const Trace* trace) except -1 nogil:
    """Whether the trace is slender and, if it is closed, follows its rim and no simpler shape."""
    cdef const Kind* kind = trace.kind
    cdef double coverage = coverage_of(trace)
    cdef double form_error = sqrt(trace.form) * trace.sigma
    cdef const Kind* rival = kind.simpler
    cdef bint bends
    if trace.run_high - trace.run_low < SLENDER * trace.sigma:
        return False
    if rival == NULL:
        return True
    if coverage < LEAST_COVERAGE[kind.rank] / (2 if is_bounded(kind) else 1):
        return False
    if coverage >= MOSTLY:
        if form_error > ROUGH * size_of(trace) or not is_bent(survey, trace, rival, CLEARLY):
            return False
        rival = rival.simpler  # the two sides of a corridor are most of a long ellipse
    elif trace.form > SMOOTH and form_error > max(0.5 * trace.grain, ARC_FORM * trace.length):
        return False
    if rival == NULL:
        return True
    # Pieces can be strung into anything, so the longest must bend by itself.
    take_band(survey, trace, trace.run_low, trace.run_high)
    bends = is_bent(survey, trace, rival, BENT)
    take_band(survey, trace, trace.low, trace.high)
    return bends


cdef inline double strip_area(double reach, double size) noexcept nogil:
    """Return the area within `reach` of a unit length of shape, which may fill its inside."""
    return 2 * reach if reach < size else 0.5 * (reach + size) * (reach / size + 1)


cdef int tally_strip(
    const Survey* survey, const Trace* trace, double core, double half, int sectors, Tally* tally
) noexcept nogil:
    """Count the band and its flanks, which start at `half`; return all the points that count.

    Points that other shapes keep are explained already. But those of a much fuller shape count
    in the flanks, or its stragglers would be a shape beside it.
    """
    cdef const Strip* strip = &survey.strip
    cdef const Trace* owner
    cdef int around = 0
    cdef double size
    cdef int i, sector
    memset(tally, 0, sizeof(Tally))
    for i in range(strip.count):
        if not trace.low <= strip.place[i] <= trace.high:
            continue
        owner, size = owner_of(survey, strip.member[i]), fabs(strip.residual[i])
        if owner != NULL and not owner.yields:
            if not (core < size <= FLANK_REACH * core and owner.count > 2 * trace.count):
                continue
        around += 1
        if size <= FLANK_REACH * half:
            sector = sector_at(trace, strip.place[i], sectors)
            tally.inside[sector] += size <= core
            tally.above[sector] += strip.residual[i] > half
            tally.below[sector] += strip.residual[i] < -half
    return around


cdef bint is_full_all_along(
    const Trace* trace, const Tally* tally, int sectors, Evidence evidence
) noexcept nogil:
    """Whether the band is fuller than chance all along. Any three clumps lie on some circle."""
    # Sectors are joined until each should have a few points.
    cdef int joined = min(<int>(FLANK_REACH * sectors / evidence.inside) + 1, sectors)
    cdef double occupied = min(trace.length / (trace.high - trace.low), 1.0)
    cdef int supported = 0
    cdef int beside = 0
    cdef int inside = 0
    cdef int i
    for i in range(sectors):
        beside += tally.above[i] + tally.below[i]
        inside += tally.inside[i] - (tally.inside[i - joined] if i >= joined else 0)
        supported += i >= joined - 1 and inside * sectors > CLEARLY * evidence.expected * joined
    # A stout ring has so few sectors that clumps can fill them all, but they fill its flanks too.
    if trace.length < 2 * CORE * trace.sigma * SECTORS:
        if beside > MOSTLY * evidence.inside:
            return False
        occupied = 1  # nor may it have breaks
    return supported >= MORE * MOSTLY * occupied * (sectors - joined + 1)


cdef bint beats_chance(Survey* survey, Trace* trace) noexcept nogil:
    """Weigh the band against its flanks and surroundings, and against all that could be tried."""
    cdef int fitted = trace.kind.shape.parameters
    cdef double stretch = trace.high - trace.low
    cdef double core = max(min(CORE * trace.sigma, trace.threshold), THINNEST * trace.grain)
    # A row of a grid is exact, but has rows beside it: its flanks must reach those.
    cdef double half = core if trace.kind.shape.is_closed else max(core, MOSTLY * trace.grain)
    cdef double reach = min(0.5 * stretch, size_of(trace))
    # Clutter comes in clumps, so a sector that is shorter than its half-width adds no evidence.
    cdef int sectors = <int>min(stretch / core + 1, SECTORS)
    cdef double uniform, tests
    cdef Evidence evidence
    cdef Tally tally
    cdef int around
    if trace.count > 2 * SECTORS:
        reach = min(reach, FAR_ENOUGH * max(half, trace.grain))
    reach = max(reach, FLANK_REACH * half)
    lay_strip(survey, trace, reach)
    around = tally_strip(survey, trace, core, half, sectors, &tally)
    if around <= fitted + 1:
        return False
    uniform = around * (2 * core / strip_area(reach, size_of(trace)))
    evidence = weigh(&tally, around, fitted, uniform, uniform / sectors, 1)
    if sectors < SECTORS:
        evidence = weigh(&tally, around, fitted, uniform, evidence.expected / sectors, 1)
    # The NFA is the number of tests over the whole band's likelihood ratio, so this is the
    # logarithm of that number. The smaller, bounded gain must outweigh it, and also the number of
    # points at which the trace could have started.
    tests = log_nfa(evidence.inside, around, evidence.expected, fitted) + chance_gain(
        evidence.inside - fitted, around - fitted, evidence.expected / around
    )
    trace.margin = evidence.gain - tests - log(survey.tree.count)
    trace.is_doubtful |= evidence.expected > HOLLOW * evidence.inside
    if not trace.margin > 0:
        return False
    return not trace.kind.shape.is_closed or is_full_all_along(trace, &tally, sectors, evidence)
