"""Decide whether an image shows an outline more clearly than chance would.

A ray sees the outline if it meets an edge near it and along it. With n independent rays, of which
a share s see it and each would by chance with probability p, the score is

    n KL(s, p) - log(circles that could have been tried),

which is Chernoff's bound on -log of the number of such circles that chance would give. That alone
would pass any bend or blob in a photograph, so the outline must also be round and well covered.
The constants of those tests were set on labelled photographs and rendered scenes.
"""

from libc.math cimport M_PI, fabsf, log, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memset

from fastfit._core.image.fans cimport open_fan, ray_of_sector, squared_width
from fastfit._core.image.findings cimport SECTORS, ovality, rescaled
from fastfit._core.image.pyramid cimport share_stronger
from fastfit._core.image.source cimport pixel_kernels
from fastfit._core.robust.evidence cimport chance_gain
from fastfit._kernels.pixel_table cimport MOST_RAYS, Fan

# What a ray accepts. An edge may fade to this share of the level's threshold, and of its seed.
cdef float FADED = 0.8
cdef float FADED_FROM_SEED = 0.15
# Its distance from the outline, in pixels of the level: larger circles get more on coarser ones.
cdef float LEAST_TOLERANCE = 0.35
cdef float TOLERANCE_PER_RADIUS = 0.06
cdef float MOST_TOLERANCE = 1
# The tangent of 17 degrees.
cdef float MOST_TILT = 0.3
# A ground that changes can turn an edge's polarity over, but so can a wrong outline.
cdef float REVERSAL = 0.5
cdef float REVERSED_WORTH = 0.75

# Rays are 1.5 pixels apart, but no fewer than this, and thin out on large circles.
cdef double FEWEST_RAYS = 24
cdef float FEWEST_SEEN = 6
# Rays this many edge widths apart are independent. A sharp edge is 1.2 pixels wide once smoothed.
cdef double WIDTHS_PER_TRIAL = 3.2
cdef double SHARP_WIDTH = 1.2
# The pixel grid tilts a perfect edge by up to this.
cdef double LEAST_TILT = 0.025
# An edge's own pixels, this many widths across, are no evidence that strong gradients are common.
cdef double OWN_WIDTHS = 2.5
# A wider edge is judged on a coarser level. If it is as wide there, it is only shading.
cdef double WIDEST_EDGE = 3.5

# The score needed: one false circle in 150 images, and more of a shape that is not quite round.
cdef double LEAST_SCORE = 5
cdef double SCORE_PER_TILT = 120
cdef double SCORE_PER_SQUARED_OVALITY = 350
# The rms tilt that is put down to the pixel grid: in photographs, and in noiseless drawings, whose
# edges may be staircases.
cdef double PHOTO_TILT = 0.04
cdef double DRAWING_TILT = 0.13
cdef double NO_NOISE = 1e-6
# The variance of the tilt that noise causes, over (noise / strength)^2.
cdef double NOISE_TILT = 1.5

# The support needed. Every corner is a small arc, and a letter's bowl half a small circle.
cdef double LEAST_SUPPORT = 0.33
cdef double SUPPORT_TIMES_RADIUS = 0.5
cdef double SUPPORT_TIMES_SQUARED_RADIUS = 12
cdef double SUPPORT_PER_OVALITY = 2
cdef double SUPPORT_PER_TILT = 0.5
cdef double MOST_SUPPORT = 0.9
# Pieces on every side of the centre are no mere bend, and each loses its ends to the smoothing.
cdef double SURROUNDED_RELIEF = 0.06
cdef double SURROUNDED_RADIUS = 15

# Axes as 3 to 4; and as 3 to 5 for a complete and exact ellipse, which is a circle in perspective.
cdef double SLIGHT_OVALITY = 0.14
cdef double PERSPECTIVE_OVALITY = 0.235
cdef double COMPLETE = 0.95
cdef double EXACT_TILT = 0.055

# Along a straight side the tilt falls as fast as the ray turns, which is a flatness of 1.
cdef double MOST_FLATNESS = 0.6
# A small polygon's rounded corners leave a wave in the tilt. A pixelated disc's reaches 0.14.
cdef float MOST_RIPPLE = 0.15
cdef float RIPPLE_SHARE = 0.6
cdef float STEEPEST_SIDE = 0.8
cdef int MOST_CORNERS = 8


cdef struct Tally:
    float visible, seen, reversed  # rays
    float strength, sharpness, tilts  # sums over those that saw it; the last is of squares
    float pairs, turning  # neighbouring rays that both saw it, and their change of tilt
    uint64_t sectors


cdef Gate strict_gate(
    const Level* level, double radius, float polarity, float strength
) noexcept nogil:
    cdef Gate gate
    gate.polarity = polarity
    gate.reversal = 0
    gate.weakest = max(FADED * level.weakest, FADED_FROM_SEED * strength)
    gate.tolerance = min(LEAST_TOLERANCE + TOLERANCE_PER_RADIUS * radius, MOST_TOLERANCE)
    gate.widest = gate.tolerance
    gate.tilt = MOST_TILT
    gate.uncertain = False
    return gate


cdef void tally_rays(const Fan* fan, Tally* tally) noexcept nogil:
    """Count the rays that saw the outline beside another that did."""
    cdef int count = fan.count
    cdef bint counted[MOST_RAYS]
    cdef bint before = fan.weight[count - 1] > 0
    cdef bint here = fan.weight[0] > 0
    cdef float tilt = fan.tilt[count - 1]
    cdef bint after
    cdef int ray, sector
    memset(tally, 0, sizeof(Tally))
    for ray in range(count):
        after = fan.weight[ray + 1 if ray + 1 < count else 0] > 0
        counted[ray] = here & (before | after)
        tally.visible += fan.visible[ray]
        if counted[ray]:
            tally.seen += 1
            tally.reversed += fan.strength[ray] < 0
            tally.strength += fabsf(fan.strength[ray])
            tally.sharpness += fan.sharpness[ray]
            tally.tilts += fan.tilt[ray] * fan.tilt[ray]
            tally.pairs += before
            tally.turning += before * (fan.tilt[ray] - tilt)
        before, here, tilt = here, after, fan.tilt[ray]
    for sector in range(SECTORS):
        tally.sectors |= <uint64_t>counted[ray_of_sector(count, sector)] << sector


cdef bint has_corners(const Fan* fan, float strength) noexcept nogil:
    """Return whether one wave of three or more periods explains most of the rays' tilts."""
    cdef float tilts[MOST_RAYS]
    cdef float squares = 0
    cdef float found = 0
    cdef float along, across, power
    cdef int corners, ray, phase
    cdef bint usable
    for ray in range(fan.count):
        usable = (fabsf(fan.tilt[ray]) < STEEPEST_SIDE) & (fan.strength[ray] > strength / 2)
        tilts[ray] = usable * fan.tilt[ray]
        squares += tilts[ray] * tilts[ray]
        found += usable
    if 2 * squares <= MOST_RIPPLE * MOST_RIPPLE * found:
        return False
    for corners in range(3, MOST_CORNERS + 1):
        along = across = phase = 0
        for ray in range(fan.count):
            along += tilts[ray] * fan.cos[phase]
            across += tilts[ray] * fan.sin[phase]
            phase += corners
            phase -= fan.count * (phase >= fan.count)
        power = 2 * (along * along + across * across) / found
        if power > max(RIPPLE_SHARE * squares, MOST_RIPPLE * MOST_RIPPLE * found / 2):
            return True
    return False


cdef inline bint surrounds(uint64_t sectors) noexcept nogil:
    """Return whether every gap in the sectors is under 24 of the 64, which is 135 degrees."""
    cdef uint64_t gaps = ~sectors
    cdef int step
    for step in range(1, 24):
        gaps &= ~(sectors << step | sectors >> (SECTORS - step))
    return gaps == 0


cdef double score_of(const Level* level, const Finding* finding, double tilt) noexcept nogil:
    cdef double area = <double>level.plane.width * level.plane.height
    cdef double length = 2 * M_PI * finding.outline.radius / level.scale * finding.visible
    cdef double trials = length / (WIDTHS_PER_TRIAL * max(finding.width, SHARP_WIDTH))
    cdef double common = share_stronger(level, FADED * finding.strength)
    cdef double chance
    common = max(common / 4, common - OWN_WIDTHS * finding.width * length * finding.support / area)
    # Strong gradients come in contours and not one by one, so their rarity counts half.
    chance = 2 * max(tilt, LEAST_TILT) / M_PI * sqrt(common)
    return chance_gain(finding.support * trials, trials, chance) - log(
        area * level.scale * level.scale * finding.outline.radius
    )


cdef double score_needed(const Level* level, const Finding* finding, double tilt) noexcept nogil:
    cdef double grid_tilt = PHOTO_TILT if level.noise > NO_NOISE else DRAWING_TILT
    cdef double explained = NOISE_TILT * (level.noise / finding.strength) ** 2 + grid_tilt ** 2
    return (
        LEAST_SCORE
        + SCORE_PER_TILT * sqrt(max(tilt * tilt - explained, 0))
        + SCORE_PER_SQUARED_OVALITY * ovality(&finding.outline) ** 2
    )


cdef double support_needed(const Outline* outline, double visible, double tilt) noexcept nogil:
    cdef double needed = (
        LEAST_SUPPORT
        + (SUPPORT_TIMES_RADIUS + SUPPORT_TIMES_SQUARED_RADIUS / outline.radius) / outline.radius
        + SUPPORT_PER_OVALITY * ovality(outline)
        + SUPPORT_PER_TILT * tilt
    )
    return min(needed / sqrt(visible), MOST_SUPPORT)


cdef Verdict weigh_outline(
    const Level* level, const Outline* outline, float strength, Finding* finding
) noexcept nogil:
    """Test an outline given in the level's pixels, and fill in the finding, given its polarity."""
    cdef Gate gate = strict_gate(level, outline.radius, finding.polarity, strength)
    cdef double length = 2 * M_PI * outline.radius
    cdef double tilt
    cdef bint exact
    cdef Tally tally
    cdef Fan fan
    gate.reversal = REVERSAL
    open_fan(&fan, max(FEWEST_RAYS, min(length / 1.5, 4 * FEWEST_RAYS + length / 8)))
    pixel_kernels.probe(&level.plane, outline, &gate, &fan)
    tally_rays(&fan, &tally)
    if tally.seen < FEWEST_SEEN:
        return Verdict.WEAK
    tilt = sqrt(tally.tilts / tally.seen)
    finding.outline = rescaled(outline[0], level.scale)
    finding.seen = tally.sectors
    finding.strength = tally.strength / tally.seen
    finding.width = sqrt(squared_width(tally.sharpness / tally.seen))
    finding.blur = finding.width * level.scale
    finding.visible = tally.visible / fan.count
    finding.support = (tally.seen - (1 - REVERSED_WORTH) * tally.reversed) / tally.visible
    finding.needed = support_needed(outline, finding.visible, tilt)
    if outline.radius > SURROUNDED_RADIUS and surrounds(tally.sectors):
        finding.needed -= SURROUNDED_RELIEF
    if -tally.turning * fan.count > MOST_FLATNESS * 2 * M_PI * tally.pairs or has_corners(
        &fan, finding.strength
    ):
        return Verdict.POLYGON
    exact = finding.support * finding.visible > COMPLETE and tilt < EXACT_TILT
    if (
        finding.support < finding.needed
        or finding.width > WIDEST_EDGE
        or ovality(outline) > (PERSPECTIVE_OVALITY if exact else SLIGHT_OVALITY)
    ):
        return Verdict.WEAK
    finding.score = score_of(level, finding, tilt)
    return Verdict.CIRCLE if finding.score > score_needed(level, finding, tilt) else Verdict.WEAK
