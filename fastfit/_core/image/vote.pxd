from libc.stdint cimport uint64_t

from fastfit._core.image.findings cimport Seed
from fastfit._core.image.svr cimport Grid

cdef enum:
    MOST_NOMINEES = 6


cdef int nominate_circles(const Grid* surface, uint64_t random, Seed* seeds) except -1 nogil
