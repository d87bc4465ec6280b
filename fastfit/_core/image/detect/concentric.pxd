from fastfit._core.base.lists cimport List
from fastfit._core.image.pixels.pyramid cimport Levels


cdef int seek_concentric(const Levels* levels, List* findings, int first_fit) except -1 nogil
