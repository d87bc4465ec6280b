"""Go through the levels on which edges are sought: sharp ones first, then soft ones, then colour."""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport uint8_t

from fastfit._core.image.pixels.pyramid cimport Pyramid

cnp.import_array()

# Smoothing makes the points of an edge share their noise over 2 sqrt(pi) pixels of their level.
SHARED_PIXELS = 3.5
# Brightness is searched at full and at quarter size, for the level between shows little that neither
# does. Cameras and codecs keep colour at half size.
cdef tuple BRIGHTNESS_LEVELS = (0, 2)
cdef tuple COLOUR_LEVELS = (1,)


cdef int visit_levels(Image image, LevelVisitor visit, void* context) except -1:
    if not image.channels:
        return 0
    bits = np.zeros((image.source.height, image.source.width), np.uint8)
    cdef Claims claims = Claims(
        <uint8_t*>cnp.PyArray_DATA(bits), image.source.width, image.source.height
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
