from fastfit._core.base.lists cimport List
from fastfit._core.image.pyramid cimport Levels


cdef struct Wanted:
    double smallest, largest  # radius, in the image's pixels
    bint any_sign  # stop at the first circle, or at a clear edge on the finest level


cdef int search_level(
    const Levels* levels, int level, const Wanted* wanted, List* findings
) except -1 nogil
