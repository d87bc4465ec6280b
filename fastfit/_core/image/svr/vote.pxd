from libc.stdint cimport uint64_t

from fastfit._core.image.detect.seeds cimport Seed
from fastfit._core.image.svr.machine cimport Raster

cdef enum:
    MOST_NOMINEES = 6


cdef int nominate_circles(const Raster* surface, uint64_t random, Seed* seeds) except -1 nogil
