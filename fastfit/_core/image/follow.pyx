"""Grow a seed along its edge into a whole outline, and confirm that on the finer levels.

Each look casts rays across the outline and refits it. The fit's covariance sets how far each ray
may search next time, so the outline reaches out from what it knows and ignores what lies beside.
"""

from libc.math cimport M_PI, sqrt
from libc.string cimport memset

from fastfit._core.image.fans cimport entry, invert_products, open_fan, step_outline, total_weight
from fastfit._core.image.findings cimport ovality, rescaled
from fastfit._core.image.pyramid cimport Level
from fastfit._core.image.significance cimport Verdict, strict_gate, weigh_outline
from fastfit._core.image.source cimport pixel_kernels
from fastfit._kernels.pixel_table cimport PRODUCTS, TERMS, Fan, Gate, Outline, Sums

# An outline on its way gets a gate this much looser than the final test's.
cdef float LOOSER_TOLERANCE = 1.4
cdef float LOOSER_TILT = 1.15
# However uncertain it is, a ray searches no farther than this share of the radius, or pixels.
cdef double WIDEST_SHARE = 0.25
cdef double WIDEST_PIXELS = 5
# Rays are this far apart and this many at most, unless too few would then cross the seed.
cdef double RAY_SPACING = 2.5
cdef double AMPLE_RAYS = 48
cdef double RAYS_ON_SEED = 5

# How far an anchor may be from the true circle, in pixels.
cdef double ANCHOR_ERROR = 0.55
# Real outlines err smoothly, so all the rays of one are worth only this many independent points.
cdef double INDEPENDENT_POINTS = 16
# A ray searches 2.5 standard errors, taking its edge to be known no better than 0.14 pixels.
cdef double SQUARED_ERRORS = 6
cdef double LEAST_VARIANCE = 0.02
# The ovality to be expected, and the error of the points that argue against it.
cdef double USUAL_OVALITY = 0.055
cdef double POINT_ERROR = 0.28

# Growth ends at this share of the rays, or when a look adds less than this factor, or when the
# share is under this times the root of the number of looks.
cdef double GROWN = 0.9
cdef double WORTH_ANOTHER_LOOK = 1.08
cdef double HOPELESS = 0.12
cdef int MOST_LOOKS = 8
# An ellipse is tried if the circle's share lies between these, and tested if it gains this much.
cdef double LEAST_FOR_ELLIPSE = 0.2
cdef double MOST_FOR_ELLIPSE = 0.85
cdef double ELLIPSE_GAIN = 0.07
# Under these shares, a circle and an ellipse could not pass the test.
cdef double LEAST_CIRCLE = 0.28
cdef double LEAST_ELLIPSE = 0.4

# A finer level takes over if it keeps this much of the support.
cdef double SUPPORT_KEPT = 0.95
# An edge narrower than a step's is the side of a line, which on the next level moves this far in.
cdef double LINE_WIDTH = 1.15
cdef double LINE_SHIFT = 1.5
# An edge this many times a level's noise is plain there, so what it shows can be trusted.
cdef double PLAIN = 11
# Under this radius on a coarse level everything looks round, unless the edge is truly wider.
cdef double ROUNDED_RADIUS = 5
cdef double BLURRED_WIDTH = 1.7
# Over this radius corners would have shown, so straight sides on a finer level are enlarged pixels.
cdef double CORNERED_RADIUS = 32


cdef struct Track:
    const Level* level
    Outline outline
    Gate gate
    Fan fan
    double share  # of the visible rays that met the edge, by weight


cdef void set_doubt(Gate* gate, const double* inverse, double variance) noexcept nogil:
    cdef int i
    gate.uncertain = True
    for i in range(PRODUCTS):
        gate.doubt[i] = <float>(variance * inverse[i])


cdef void doubt_radius(Gate* gate, double error) noexcept nogil:
    memset(gate.doubt, 0, sizeof(gate.doubt))
    gate.doubt[entry(2, 2)] = <float>(error * error)
    gate.uncertain = True


cdef bint doubt_seed(const Seed* seed, Gate* gate) noexcept nogil:
    """Give the gate the seed's uncertainty; return false if its anchors fix no circle."""
    cdef double products[PRODUCTS]
    cdef double inverse[PRODUCTS]
    cdef double terms[3]
    cdef int k, row, column
    if not seed.anchors_fix_it:
        doubt_radius(gate, seed.error)
        return True
    memset(products, 0, sizeof(products))
    for k in range(seed.anchors):
        terms[0] = (seed.anchor_x[k] - seed.outline.x) / seed.outline.radius
        terms[1] = (seed.anchor_y[k] - seed.outline.y) / seed.outline.radius
        terms[2] = 1
        for row in range(3):
            for column in range(row + 1):
                products[entry(row, column)] += terms[row] * terms[column]
    if not invert_products(products, 3, inverse):
        return False
    set_doubt(gate, inverse, ANCHOR_ERROR * ANCHOR_ERROR)
    return True


cdef void start_track(
    Track* track, const Level* level, Outline outline, float polarity, float strength, double turn
) noexcept nogil:
    cdef double rays = min(2 * M_PI * outline.radius / RAY_SPACING, AMPLE_RAYS)
    track.level = level
    track.outline = outline
    track.gate = strict_gate(level, outline.radius, polarity, strength)
    track.gate.tolerance *= LOOSER_TOLERANCE
    track.gate.tilt *= LOOSER_TILT
    track.gate.widest = max(track.gate.tolerance, min(WIDEST_SHARE * outline.radius, WIDEST_PIXELS))
    open_fan(&track.fan, max(rays, 2 * M_PI * RAYS_ON_SEED / turn))


cdef bint grow(Track* track, int unknowns) noexcept nogil:
    """Look and refit while that brings in more of the edge; return false if it is lost."""
    cdef double per_point = track.fan.count / INDEPENDENT_POINTS
    cdef double stiffness = per_point * (POINT_ERROR / (USUAL_OVALITY * track.outline.radius)) ** 2
    cdef double inverse[PRODUCTS]
    cdef double before = 0
    cdef double variance
    cdef Sums sums
    cdef int look
    for look in range(1, MOST_LOOKS + 1):
        pixel_kernels.probe(&track.level.plane, &track.outline, &track.gate, &track.fan)
        pixel_kernels.sum_rays(&track.fan, unknowns, &sums)
        variance = step_outline(&sums, unknowns, stiffness, &track.outline, inverse)
        if variance < 0:
            return False
        track.share = total_weight(&sums) / sums.visible
        set_doubt(&track.gate, inverse, per_point * SQUARED_ERRORS * max(variance, LEAST_VARIANCE))
        if not max(WORTH_ANOTHER_LOOK * before, HOPELESS * sqrt(look)) <= track.share <= GROWN:
            break
        before = track.share
    return True


cdef Verdict grow_and_weigh(Track* track, float strength, Finding* finding) noexcept nogil:
    """Grow a circle and, if that leaves much of the edge unexplained, an ellipse."""
    cdef bint oval = ovality(&track.outline) > 0
    cdef Verdict verdict
    cdef Outline first
    cdef double share
    if not grow(track, TERMS if oval else 3):
        return Verdict.WEAK
    first, share = track.outline, track.share
    if not oval and LEAST_FOR_ELLIPSE <= share < MOST_FOR_ELLIPSE:
        track.gate.doubt[entry(3, 3)] = (USUAL_OVALITY * first.radius) ** 2
        track.gate.doubt[entry(4, 4)] = track.gate.doubt[entry(3, 3)]
        if grow(track, TERMS) and track.share > max(share + ELLIPSE_GAIN, LEAST_ELLIPSE):
            verdict = weigh_outline(track.level, &track.outline, strength, finding)
            if verdict != Verdict.WEAK:
                return verdict
    if share < LEAST_CIRCLE:
        return Verdict.WEAK
    return weigh_outline(track.level, &first, strength, finding)


cdef inline bint is_plain_finer(const Levels* levels, const Finding* finding) noexcept nogil:
    return finding.level > 0 and finding.strength > PLAIN * levels.at[finding.level - 1].noise


cdef inline bint may_be_polygon(const Levels* levels, const Finding* finding) noexcept nogil:
    return is_plain_finer(levels, finding) and (
        finding.outline.radius < CORNERED_RADIUS * levels.at[finding.level].scale
    )


cdef bint confirm_seed(
    const Levels* levels, int level, const Seed* seed, Finding* finding
) noexcept nogil:
    """Return whether a seed on this level leads to a circle, and if so describe it."""
    cdef const Level* here = &levels.at[level]
    cdef Finding finer
    cdef Verdict verdict
    cdef Track track
    start_track(&track, here, seed.outline, seed.polarity, seed.strength, seed.turn)
    finding.polarity, finding.level, finding.fit, finding.misfit = seed.polarity, level, -1, 0
    if not doubt_seed(seed, &track.gate):
        return False
    if grow_and_weigh(&track, seed.strength, finding) != Verdict.CIRCLE:
        return False
    while finding.level > 0:
        finer = finding[0]
        finer.level -= 1
        here = &levels.at[finer.level]
        start_track(
            &track, here, rescaled(finding.outline, 1 / here.scale), finding.polarity,
            finding.strength, 2 * M_PI * finding.visible * finding.support,
        )
        if finding.width < LINE_WIDTH:
            doubt_radius(&track.gate, LINE_SHIFT)
        verdict = grow_and_weigh(&track, finding.strength, &finer)
        if verdict == Verdict.POLYGON and may_be_polygon(levels, finding):
            return False
        if verdict != Verdict.CIRCLE or finer.support < SUPPORT_KEPT * finding.support:
            break
        finer.score = max(finer.score, finding.score)
        finding[0] = finer
    return not (
        is_plain_finer(levels, finding)
        and finding.outline.radius < ROUNDED_RADIUS * levels.at[finding.level].scale
        and finding.width < BLURRED_WIDTH
    )
