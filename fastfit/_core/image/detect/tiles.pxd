from fastfit._core.base.lists cimport List
from fastfit._core.image.detect.wanted cimport Wanted
from fastfit._core.image.pixels.pyramid cimport Levels


cdef int search_level(
    const Levels* levels, int level, const Wanted* wanted, List* findings
) except -1 nogil
