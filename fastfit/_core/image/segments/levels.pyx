"""Go through the levels on which edges are sought: sharp ones, then soft ones, then colour."""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport uint16_t

from fastfit._core.image.pixels.pyramid cimport Pyramid

cnp.import_array()

# Smoothing makes the points of an edge share their noise over 2 sqrt(pi) pixels of their level.
SHARED_PIXELS = 3.5
# Brightness is searched at full and at quarter size, for the level between shows little that
# neither does. Cameras and codecs keep colour at half size.
cdef tuple BRIGHTNESS_LEVELS = (0, 2)
cdef tuple COLOUR_LEVELS = (1,)
# Shading keeps its gradient, and a step does not. Within FLANK pixels to each side of a step, the
# mean gradient is under this share of the peak, if the blur's deviation is up to 2.5 pixels.
cdef float FLANK = 5
cdef float FLANK_SHARE = 0.6


cdef inline float beside(const Level* level, const Edge* spot, float distance) noexcept nogil:
    cdef Py_ssize_t x = <int>(spot.x + distance * spot.normal_x + <float>0.5)
    cdef Py_ssize_t y = <int>(spot.y + distance * spot.normal_y + <float>0.5)
    x, y = min(max(x, 0), level.plane.width - 1), min(max(y, 0), level.plane.height - 1)
    return level.plane.pixels[y * level.plane.stride + x]


cdef bint is_step(const Level* level, const Edge* spots) noexcept nogil:
    """Tell an edge of this level from shading, and from a soft edge that a coarser one shows."""
    cdef float rise = 0, strength = 0
    cdef float flanks
    cdef int i
    for i in range(SPOTS):
        flanks = beside(level, &spots[i], FLANK) - beside(level, &spots[i], -FLANK)
        rise += flanks if flanks == flanks else 0
        strength += spots[i].strength
    return rise < FLANK_SHARE * strength * 2 * FLANK


cdef int visit_levels(Image image, LevelVisitor visit, void* context) except -1:
    if not image.channels:
        return 0
    bits = np.zeros((image.source.height, image.source.width), np.uint16)
    cdef Claims claims = Claims(
        <uint16_t*>cnp.PyArray_DATA(bits), image.source.width, image.source.height
    )
    cdef Pyramid brightness = Pyramid(image)
    cdef Pyramid pyramid = brightness
    cdef int channel, level
    for channel in range(image.channels):
        if channel == 1:
            pyramid = Pyramid(image, brightness)
        pyramid.fill(image, channel)
        for level in COLOUR_LEVELS if channel else BRIGHTNESS_LEVELS:
            if level < pyramid.levels.count:
                with nogil:
                    visit(&pyramid.levels.at[level], &claims, context)
    return 0
