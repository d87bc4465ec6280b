"""Score an outline by its number of false alarms (NFA): how many as clear chance would give.

A caliper sees the outline if it meets an edge near it and along it. With n independent trials, of
which a share s see it and each would by chance with probability p, Chernoff's bound gives

    evidence = n KL(s, p) + n log(how far the inside stands out from the surround)
               - log(ellipses that are as near to round),
    score    = evidence - log(places for a shape of its size).
"""

from libc.math cimport INFINITY, M_PI, cbrt, fabs, log, log1p, sqrt
from libc.stdint cimport uint64_t

from fastfit._core.image.detect.impostors cimport has_corners
from fastfit._core.image.edges.calipers cimport CALIPER_SPACING, SMOOTHING, squared_width
from fastfit._core.image.measure.findings cimport SECTORS, caliper_of_sector, coverage
from fastfit._core.image.measure.outlines cimport axes_product, ovality, rescaled
from fastfit._core.image.measure.rims cimport open_rim, stand_rim
from fastfit._core.image.pixels.pyramid cimport share_stronger
from fastfit._core.image.pixels.source cimport pixel_kernels
from fastfit._core.robust.evidence cimport chance_gain
from fastfit._kernels.pixel_table cimport PACK, Rim, Tally

# A caliper sees an edge whose gradient reaches this share of the level's threshold, and this share
# of the seed's gradient.
cdef float FADED = 0.8
cdef float FADED_FROM_SEED = 0.15
# The tangent of 25 degrees, which a lumpy disc's edge keeps within.
cdef float MOST_TILT = 0.47
# The pixel grid tilts a perfect edge by this much.
cdef double GRID_TILT = 0.04
# The number of independent trials on an ellipse is this times the cube root of ab, which goes with
# its affine arc length. Edges in photographs are smooth, so a stretch that hardly bends counts for
# little.
cdef double TRIALS = 1.1
# The chance that a caliper meets an edge of some direction, in a scene that is full of such edges.
cdef double ANY_EDGE = 0.25
# Chance edges lie this many pixels from an outline, on average. A closer fit is rarer in
# proportion.
cdef double USUAL_OFFSET = 0.08
# Strong gradients come in contours and not one by one, so their rarity counts to this power.
cdef double RARITY_POWER = 0.2
# By chance, a blob of texture differs from its surround by up to this many times their scatter.
CHANCE_REGION = 5
# A region that differs by more than this many times gains no further evidence.
cdef double FLAWLESS_REGION = 20
# A blank background offers chance no places. A scene counts as busy all over if this share of its
# pixels have a quarter of the finding's gradient or more, as nearly any photograph does.
cdef double BUSY = 0.04
# An edge that is wider than this many pixels is left to a coarser level. If it is as wide there, it
# is only shading.
cdef double WIDEST_EDGE = 3.5
# If under this share of the visible outline is seen, it is only a bend in some other curve.
LEAST_SUPPORT = 0.42


cdef Gate edge_gate(const Level* level, const Finding* finding) noexcept nogil:
    """Shading or a ground that changes can turn an edge's polarity over, so that counts half."""
    return Gate(
        finding.polarity, 0.5, max(FADED * level.weakest, FADED_FROM_SEED * finding.strength),
        MOST_TILT,
    )


cdef float edge_tolerance(const Outline* outline) noexcept nogil:
    """Return how far the edge may lie. A large outline gets more by way of a coarser level."""
    return min(0.45 + 0.08 * outline.radius, 1.3)


cdef uint64_t sectors_seen(const Rim* rim) noexcept nogil:
    cdef int count = rim.calipers.count
    cdef uint64_t bits = 0
    cdef int sector
    for sector in range(SECTORS):
        bits |= <uint64_t>(rim.calipers.weight[caliper_of_sector(count, sector)] > 0) << sector
    return bits


cdef double region_separation(
    const Level* level, const Outline* outline, const Finding* finding
) noexcept nogil:
    """Return the contrast of the inside and the surround, over their scatter around the outline."""
    cdef int clear = <int>(2 * finding.width + outline.radius / 5 + 0.5)  # of blur and lumps
    cdef float samples[PACK]
    cdef double means[2]
    cdef double variance = 0
    cdef Rim rim
    cdef const float* visible = rim.calipers.visible
    cdef int side, i
    open_rim(&rim, PACK)
    stand_rim(&rim, &level.plane, outline, 0)
    for side in range(2):
        pixel_kernels.sample_profiles(
            &level.plane, clear if side else -clear, 1, &rim.calipers, samples
        )
        if pixel_kernels.weighted_sum(visible, visible, PACK) < PACK:
            return 0
        means[side] = pixel_kernels.weighted_sum(samples, visible, PACK) / PACK
        for i in range(PACK):
            variance += (samples[i] - means[side]) ** 2 / PACK
    return fabs(means[1] - means[0]) / sqrt(variance + 1e-12)


cdef inline double busy_share(const Level* level, float strength) noexcept nogil:
    """Return the share of the level in which chance could draw an edge of about this strength.

    The gradients are sampled, and the few samples that the finding itself may account for are
    not counted.
    """
    cdef double own = 4 * share_stronger(level, INFINITY)  # that is the share of one sample
    return max(0.0, min((share_stronger(level, strength / 4) - own) / BUSY, 1.0))


cdef void score_finding(
    const Level* level, const Outline* outline, double offset, Finding* finding
) noexcept nogil:
    """Score a finding whose edge lies this far from its outline, on average."""
    cdef double area = <double>level.plane.width * level.plane.height
    cdef double trials = TRIALS * cbrt(axes_product(outline)) * finding.visible
    cdef double common = share_stronger(level, FADED * finding.strength)
    cdef double own = 2 * finding.width * 2 * M_PI * outline.radius * coverage(finding) / area
    cdef double chance = ANY_EDGE * 2 / M_PI * sqrt(finding.tilt ** 2 + GRID_TILT ** 2)
    chance *= max(1.0 / 8, min(offset / USUAL_OFFSET, 1.0))
    chance *= max(common / 4, common - own) ** RARITY_POWER
    trials *= min(1.0, sqrt(sqrt(SMOOTHING + 1.0 / 3) / finding.width))  # a soft edge is smoother
    finding.evidence = (
        chance_gain(finding.support * trials, trials, chance)
        + trials * log(max(1.0, min(finding.separation, FLAWLESS_REGION) / CHANCE_REGION))
        - log1p((2 * ovality(outline)) ** 2)
    )
    finding.score = finding.own_score = finding.evidence - log1p(
        busy_share(level, finding.strength) * area / outline.radius ** 2
    )


cdef Verdict weigh_outline(
    const Level* level, const Outline* outline, Finding* finding
) noexcept nogil:
    """Test an outline given in the level's pixels, and fill in the finding, given its polarity."""
    cdef Gate gate = edge_gate(level, finding)
    cdef double length = 2 * M_PI * outline.radius
    cdef Tally tally
    cdef Rim rim
    open_rim(&rim, max(2.0 * PACK, min(length / CALIPER_SPACING, 2 * PACK + length / 6)))
    stand_rim(&rim, &level.plane, outline, edge_tolerance(outline))
    pixel_kernels.probe(&level.plane, &gate, &rim.calipers)
    tally = pixel_kernels.tally_rim(&rim)
    if not tally.seen:
        return Verdict.WEAK
    finding.outline = rescaled(outline[0], level.scale)
    finding.strength = tally.strength / tally.seen
    finding.width = sqrt(squared_width(tally.sharpness / tally.seen))
    finding.blur = finding.width * level.scale
    finding.tilt = sqrt(M_PI / 2) * tally.tilt / tally.seen  # a few wild ones hardly count
    finding.visible = tally.visible / rim.calipers.count
    finding.support = tally.seen / tally.visible
    if has_corners(&rim, &tally, finding.width / outline.radius):
        return Verdict.POLYGON
    if finding.support < LEAST_SUPPORT or finding.width > WIDEST_EDGE:
        return Verdict.WEAK
    finding.seen = sectors_seen(&rim)
    finding.separation = region_separation(level, outline, finding)
    score_finding(level, outline, tally.offset / tally.seen, finding)
    return Verdict.SHAPE
