"""Recognise shapes that are no accident, and yet no ellipse: polygons, and bends in a contour."""

from libc.math cimport M_PI, sqrt

from fastfit._core.image.edges.calipers cimport CALIPER_SPACING
from fastfit._core.image.measure.findings cimport SECTORS, caliper_of_sector, coverage
from fastfit._core.image.measure.outlines cimport rescaled
from fastfit._core.image.measure.rims cimport open_rim, stand_rim
from fastfit._core.image.pixels.source cimport pixel_kernels
from fastfit._kernels.pixel_table cimport MOST_PERIODS, Gate, Outline, Waves

# An outline is a polygon if its edge, between corners, has lost this share of a circle's curvature.
cdef double FLAT = 0.6
# It also is if one harmonic explains this share of the edge's tilts against the outline, and
# reaches this share of the height that a polygon's would.
DOMINANT = 0.8
# A small disc that is drawn in whole pixels has harmonics of up to this height in its tilts.
cdef float PIXEL_WAVE = 0.12
# An arc of under this share of a turn says little of its circle, and a gap of over it is wide.
cdef double THIRD = 1.0 / 3
# A sound short arc lies within this many pixels, rms, of its outline, beyond what noise explains.
cdef double EXACT = 0.1


cdef bint has_a_wave(const Rim* rim, float weakest, double share, double rounding) noexcept nogil:
    """Return whether corners, blurred by `rounding` radii, explain this share of the tilts.

    They leave a wave of k periods. At a height of k / (kk - 1) it makes the sides straight, and a
    lower one is only a lump. The wave of two periods is left out: it only stretches the outline,
    as a square into a rhombus.
    """
    cdef Waves waves = pixel_kernels.find_waves(rim, weakest)
    cdef double all_waves = 2 * waves.mean_square - waves.squared_heights[2]
    cdef double height
    cdef int k
    for k in range(3, MOST_PERIODS + 1):
        if waves.squared_heights[k] > max(PIXEL_WAVE ** 2, share * all_waves):
            height = share * k / (k * k - 1.0) / (1 + (k * rounding) ** 2 / 2)
            if waves.squared_heights[k] > height * height:
                return True
    return False


cdef bint has_corners(const Rim* rim, const Tally* tally, double rounding) noexcept nogil:
    """Along a straight side the tilt falls as fast as the calipers turn."""
    return tally.turning * rim.calipers.count > FLAT * 2 * M_PI * tally.pairs or has_a_wave(
        rim, tally.strength / tally.seen / 2, DOMINANT, rounding
    )


cdef bint is_a_bend(const Level* level, const Finding* finding) noexcept nogil:
    """Return whether the edge runs on along the tangent at both ends of a wide gap, as at the end
    of a slot. Where something hides an outline, its edge stops or turns a corner.

    Calipers look from 1 to 4 pixels outside, which a tangent crosses in a length of sqrt(2 r).
    """
    cdef Outline outline = rescaled(finding.outline, 1 / level.scale)
    cdef Gate gate = Gate(finding.polarity, 0, finding.strength / 2, 1)
    cdef int widest = 0, run = 0, end = 0
    cdef int i, count, way, first
    cdef double crossing
    cdef Rim rim
    for i in range(2 * SECTORS if coverage(finding) < 1 - THIRD else 0):
        run = 0 if finding.seen >> i % SECTORS & 1 else run + 1
        if run > widest:
            widest, end = run, i
    if widest < THIRD * SECTORS:
        return False
    outline.radius += 2.5
    open_rim(&rim, 2 * M_PI * outline.radius / CALIPER_SPACING)
    stand_rim(&rim, &level.plane, &outline, 1.7)
    pixel_kernels.probe(&level.plane, &gate, &rim.calipers)
    count = rim.calipers.count
    crossing = sqrt(2 * outline.radius) * count / (2 * M_PI * outline.radius)  # in calipers
    for way in range(-1, 2, 2):
        first = caliper_of_sector(count, (end + 1 if way < 0 else end - widest + SECTORS) % SECTORS)
        run = 0
        for i in range(-1, <int>(2 * crossing) + 2):
            run += rim.calipers.weight[(first + way * i + count) % count] > 0
        if run < crossing / 2:
            return False
    return True


cdef bint is_a_rough_arc(const Level* level, const Finding* finding) noexcept nogil:
    """Any smooth curve that crosses the image is nearly an arc, so a short arc must be exact."""
    return coverage(finding) < THIRD and (
        finding.support < THIRD
        or finding.misfit > EXACT + finding.blur * level.noise / finding.strength
    )
