from fastfit._core.image.pixels.pyramid cimport Levels
from fastfit._core.image.svr.machine cimport Raster


cdef enum Figure:
    NO_FIGURE
    BRIGHT
    DARK


cdef enum Scene:  # what the labels expect
    UNEVEN_LIGHT
    LARGE_FIGURE  # which would pass for uneven light
    SMALL_FIGURE  # in uneven light, and too small to stand out in a histogram


cdef int label_grid(const Levels* levels, double cell, Scene scene, Raster* grid) except -1 nogil
