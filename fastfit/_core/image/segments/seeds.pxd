from fastfit._core.base.lists cimport List
from fastfit._core.image.pixels.pyramid cimport Level


cdef struct Seed:
    # A straight stretch of a chain, in its level's pixels.
    float x, y  # an edge point in its middle
    float normal_x, normal_y  # toward the bright side
    float strength
    int length  # in points


cdef int find_seeds(const Level* level, List* seeds) except -1 nogil
