from fastfit._core.image.lists cimport List
from fastfit._core.image.pyramid cimport Levels


cdef int search_level(
    const Levels* levels, int level, double smallest, double largest, List* findings
) except -1 nogil
