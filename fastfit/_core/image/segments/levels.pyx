"""Go through the levels on which edges are sought: sharp ones first, then soft ones, then colour."""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport uint8_t

from fastfit._core.image.pixels.pyramid cimport Pyramid

cnp.import_array()

# Smoothing makes the points of an edge share their noise over 2 sqrt(pi) pixels of their level.
SHARED_PIXELS = 3.5
# Beyond these, an edge is so soft that it is shading.
cdef double WEAK = 1
cdef double WEAK1 = 1
cdef int LEVELS = 3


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
        with nogil:  # cameras and codecs keep colour at half the resolution
            for level in range(channel > 0, min(LEVELS, pyramid.levels.count)):
                pyramid.levels.at[level].weakest *= WEAK if level == 0 else WEAK1
                visit(&pyramid.levels.at[level], &claims, context)
    return 0

#KNOBS
def knob(n, v):
    global WEAK, WEAK1, LEVELS
    if n == 'WEAK':
        o = WEAK; WEAK = v; return o
    if n == 'WEAK1':
        o = WEAK1; WEAK1 = v; return o
    if n == 'LEVELS':
        o = LEVELS; LEVELS = v; return o
