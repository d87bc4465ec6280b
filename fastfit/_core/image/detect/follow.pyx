"""Grow a seed along its edge into a whole outline, and confirm that on the finer levels.

Each look stands calipers across the outline and refits it. The fit's covariance sets how far each
may search next time, so the outline reaches out from what it knows and ignores what lies beside.
"""

from libc.math cimport INFINITY, M_PI, sqrt
from libc.string cimport memset

from fastfit._core.base.symmetric cimport entry
from fastfit._core.image.detect.impostors cimport DOMINANT, has_a_wave
from fastfit._core.image.detect.seeds cimport MOST_ANCHORS
from fastfit._core.image.detect.significance cimport (
    Verdict,
    edge_gate,
    edge_tolerance,
    weigh_outline,
)
from fastfit._core.image.measure.findings cimport coverage
from fastfit._core.image.measure.outlines cimport ROUND, ovality, rescaled, terms_at
from fastfit._core.image.measure.rims cimport invert_terms, open_rim, stand_rim, step_outline
from fastfit._core.image.pixels.pyramid cimport Level
from fastfit._core.image.pixels.source cimport pixel_kernels
from fastfit._kernels.pixel_table cimport PRODUCTS, TERMS, Gate, Outline, Rim, Sums

# However uncertain it is, a caliper searches no farther than this share of the radius, or pixels.
cdef double WIDEST_SHARE = 0.25
cdef double WIDEST_PIXELS = 5
# While it grows, an outline gets 2.5 calipers for each pixel of radius, up to this many. It gets
# more if fewer than this second number would cross the seed's own edge.
cdef double AMPLE_CALIPERS = 48
cdef double CALIPERS_ON_SEED = 5

# Real outlines err smoothly, so all their calipers are worth only this many independent points.
cdef double INDEPENDENT_POINTS = 16
# How far such a point, or an anchor, may be from the true outline: twice its usual error.
cdef double POINT_ERROR = 0.55
# A caliper searches 2.5 standard errors, taking its edge to be known no better than 0.14 pixels.
cdef double SQUARED_ERRORS = 6
cdef double LEAST_VARIANCE = 0.02
# The prior on an outline's ovality, as a share of its radius. It holds a short arc round.
cdef double USUAL_OVALITY = 0.07

# Growth ends when this share of the calipers meet the edge.
cdef double GROWN = 0.9
# It also ends when a look raises that share by under this factor.
cdef double WORTH_ANOTHER_LOOK = 1.08
# It is given up when the share is under this times the root of the number of looks.
cdef double HOPELESS = 0.12
cdef int MOST_LOOKS = 8
# An outline is tried as an ellipse, and tested, only if this share of its calipers meet the edge.
cdef double PROMISING = 0.3
# An ellipse replaces a circle if this much larger a share of its calipers meet the edge.
cdef double ELLIPSE_GAIN = 0.07

# A finer level takes over if it keeps this much of the support.
cdef double SUPPORT_KEPT = 0.9
# An edge whose width is under this many pixels is narrower than a step's, so it is one side of a
# thin line. On the next finer level it may then lie this many pixels off.
cdef double LINE_WIDTH = 1.15
cdef double LINE_SHIFT = 1.5
# Corners are believed only on an edge that is this many times its level's noise.
cdef double PLAIN = 6
# A polygon with a radius over this many pixels would have shown its corners already. So straight
# sides that appear only on a finer level are the blocks of an enlarged image.
cdef double CORNERED_RADIUS = 32

# An edge is ragged if the rms tangent of its tilt against the outline is over this...
cdef double RAGGED_TILT = 0.15
# ... the inside and the surround still differ by this many times their scatter...
cdef double RAGGED_SEPARATION = 2
# ... and under this share of the calipers see it.
cdef double CLOSED = 0.8
# A ragged edge is refitted on the first level where its radius is under this many pixels.
cdef double RAGGED_RADIUS = 24


cdef struct Track:
    const Level* level
    Outline outline
    Gate gate
    Rim rim
    float covariance[PRODUCTS]  # of the outline, times the square of the errors allowed
    double slack  # widens the tolerance
    double share  # of the visible calipers that met the edge, by weight


cdef inline void set_covariance(
    Track* track, const double* inverse, double variance
) noexcept nogil:
    cdef int i
    for i in range(PRODUCTS):
        track.covariance[i] = <float>(variance * inverse[i])


cdef inline double stiffness(const Outline* outline, double variance) noexcept nogil:
    """Return the weight, in points of this variance, that holds an outline round.

    It gives way to an outline that is oval already.
    """
    return variance / (USUAL_OVALITY * outline.radius + ovality(outline)) ** 2


cdef bint trust_anchors(Track* track, const Seed* seed) noexcept nogil:
    """Give the track the seed's uncertainty; return false if its anchors fix no outline."""
    cdef double products[PRODUCTS]
    cdef double inverse[PRODUCTS]
    cdef double terms[TERMS]
    cdef int k, row, column
    memset(products, 0, sizeof(products))
    products[entry(TERMS, 3, 3)] = products[entry(TERMS, 4, 4)] = stiffness(
        &seed.outline, (POINT_ERROR / 2) ** 2
    )
    for k in range(seed.count):
        terms_at(&seed.outline, seed.anchors[k].x, seed.anchors[k].y, terms)
        for row in range(TERMS):
            for column in range(row, TERMS):
                products[entry(TERMS, row, column)] += terms[row] * terms[column]
    if not invert_terms(products, TERMS if ovality(&seed.outline) else ROUND, inverse):
        return False
    set_covariance(track, inverse, POINT_ERROR * POINT_ERROR)
    return True


cdef void start_track(
    Track* track, const Level* level, Outline outline, const Finding* finding, double error,
    double known,
) noexcept nogil:
    track.level, track.outline = level, outline
    track.slack = 1
    track.gate = edge_gate(level, finding)
    memset(track.covariance, 0, sizeof(track.covariance))
    track.covariance[entry(TERMS, 2, 2)] = <float>(error * error)
    open_rim(&track.rim, max(
        min(outline.radius / 0.4, AMPLE_CALIPERS), CALIPERS_ON_SEED / known
    ))


cdef bint grow(Track* track, int unknowns) noexcept nogil:
    """Look and refit while that brings in more of the edge; return false if it is lost."""
    cdef Outline* outline = &track.outline
    cdef double per_point = track.rim.calipers.count / INDEPENDENT_POINTS
    cdef double inverse[PRODUCTS]
    cdef double before = 0
    cdef double variance
    cdef Sums sums
    cdef int look
    for look in range(1, MOST_LOOKS + 1):
        stand_rim(&track.rim, &track.level.plane, outline, track.slack * edge_tolerance(outline))
        pixel_kernels.widen_rim(
            track.covariance, min(WIDEST_SHARE * outline.radius, WIDEST_PIXELS), &track.rim
        )
        pixel_kernels.probe(&track.level.plane, &track.gate, &track.rim.calipers)
        pixel_kernels.sum_rim(&track.rim, unknowns, &sums)
        variance = sums.squares / sums.weight  # before the step, and after it
        variance = step_outline(
            &sums, unknowns, per_point * stiffness(outline, variance), outline, inverse
        )
        if variance < 0:
            return False
        track.share = sums.weight / sums.visible
        set_covariance(track, inverse, per_point * SQUARED_ERRORS * max(variance, LEAST_VARIANCE))
        if not max(WORTH_ANOTHER_LOOK * before, HOPELESS * sqrt(look)) <= track.share <= GROWN:
            break
        before = track.share
    return True


cdef Verdict grow_and_weigh(Track* track, Finding* finding) noexcept nogil:
    """Grow the outline and, if it is a circle that leaves much of its edge unseen, an ellipse."""
    cdef bint oval = ovality(&track.outline) > 0
    cdef Outline best
    cdef double share
    if not grow(track, TERMS if oval else ROUND):
        return Verdict.WEAK
    best, share = track.outline, track.share
    if not oval and PROMISING <= share < GROWN:
        track.covariance[entry(TERMS, 3, 3)] = (USUAL_OVALITY * best.radius) ** 2
        track.covariance[entry(TERMS, 4, 4)] = (USUAL_OVALITY * best.radius) ** 2
        if grow(track, TERMS) and track.share > share + ELLIPSE_GAIN:
            best, share = track.outline, track.share
    if share < PROMISING:
        return Verdict.WEAK
    return weigh_outline(track.level, &best, finding)


cdef bint confirm_seed(
    const Levels* levels, int level, const Seed* seed, Finding* finding
) noexcept nogil:
    """Return whether a seed on this level leads to a shape, and if so describe it."""
    cdef const Level* here = &levels.at[level]
    cdef Track track
    memset(finding, 0, sizeof(Finding))
    finding.polarity, finding.strength = seed.polarity, seed.strength
    finding.level, finding.fit = level, -1
    if seed.count == MOST_ANCHORS and weigh_outline(here, &seed.outline, finding) == Verdict.SHAPE:
        if finding.support == 1 and finding.tilt < RAGGED_TILT / 2:  # a clean loop need not grow
            return True
    start_track(
        &track, here, seed.outline, finding, seed.error,
        seed.length / (2 * M_PI * seed.outline.radius),
    )
    if not seed.error and not trust_anchors(&track, seed):
        return False
    return grow_and_weigh(&track, finding) == Verdict.SHAPE


cdef bint confirm_guess(
    const Levels* levels, Outline outline, float polarity, double error, Finding* finding
) noexcept nogil:
    """Confirm an outline that is known to within an error, both in the image's pixels, on the best
    of the levels where that error is from one to ten pixels.
    """
    cdef Finding other
    cdef Seed seed
    cdef int level
    seed.polarity, seed.strength, seed.count, finding.score = polarity, 0, 0, -INFINITY
    for level in range(levels.count):
        seed.outline = rescaled(outline, 1 / levels.at[level].scale)
        seed.error, seed.length = error / levels.at[level].scale, 2 * M_PI * seed.outline.radius
        if (seed.error >= 1 or level == 0) and seed.error < 10 and (
            confirm_seed(levels, level, &seed, &other) and other.score > finding.score
        ):
            finding[0] = other
    return finding.score > -INFINITY


cdef bint shows_corners(const Level* level, const Finding* finding) noexcept nogil:
    """Test a coarser level's outline as it stands, since a refit may follow a few sides alone."""
    cdef Outline outline = rescaled(finding.outline, 1 / level.scale)
    cdef Gate gate = Gate(finding.polarity, 0, finding.strength / 4, INFINITY)
    cdef Rim rim
    open_rim(&rim, AMPLE_CALIPERS)
    stand_rim(&rim, &level.plane, &outline, 2 * edge_tolerance(&outline))
    pixel_kernels.probe(&level.plane, &gate, &rim.calipers)
    return has_a_wave(&rim, gate.weakest, DOMINANT, 0)


cdef bint look_closer(const Levels* levels, Finding* finding) noexcept nogil:
    """Follow a finding down to the finest level that shows it; false if that shows corners."""
    cdef const Level* here
    cdef Finding finer
    cdef Verdict verdict
    cdef Track track
    while finding.level > 0:
        finer = finding[0]
        finer.level -= 1
        here = &levels.at[finer.level]
        start_track(
            &track, here, rescaled(finding.outline, 1 / here.scale), finding,
            LINE_SHIFT if finding.width < LINE_WIDTH else 0, coverage(finding),
        )
        verdict = grow_and_weigh(&track, &finer)
        if verdict != Verdict.SHAPE or finer.support < SUPPORT_KEPT * finding.support:
            if (
                finer.strength > PLAIN * here.noise
                and finding.outline.radius < CORNERED_RADIUS * 2 * here.scale
                and (verdict == Verdict.POLYGON or shows_corners(here, finding))
            ):
                finding.tilt, finding.support = finer.tilt, finer.support
                return False
            break
        finer.evidence, finer.own_score = finding.evidence, finding.own_score
        finer.score = finding.score
        finding[0] = finer
    return True


cdef bint close_ragged(const Levels* levels, Finding* finding) noexcept nogil:
    """Refit a ragged finding as a circle on its whole edge, if that closes; return whether it does.

    Burrs and glints tilt an edge, and the stretches that pass the gate then suit a wrong outline.
    So this takes an edge of any tilt, and twice as far off.
    """
    cdef int level = 0
    cdef Outline outline = finding.outline
    cdef const Level* here
    cdef Track track
    if finding.support >= CLOSED or finding.tilt < RAGGED_TILT or (
        finding.separation < RAGGED_SEPARATION
    ):
        return False
    while outline.radius > RAGGED_RADIUS * levels.at[level].scale and level + 1 < levels.count:
        level += 1
    here = &levels.at[level]
    outline.oval_cos = outline.oval_sin = 0
    start_track(&track, here, rescaled(outline, 1 / here.scale), finding, WIDEST_PIXELS, 1)
    track.gate.reversal, track.gate.tilt, track.slack = 0, INFINITY, 2
    if not grow(&track, ROUND) or track.share < CLOSED - 0.1:
        return False
    if has_a_wave(&track.rim, finding.strength / 2, 0.5, 0):  # a polygon closes as well
        return False
    finding.outline, finding.level = rescaled(track.outline, here.scale), level
    finding.seen, finding.support, finding.ragged = ~0ULL, track.share, True
    return True
