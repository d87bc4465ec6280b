from fastfit._core.image.segments.pieces cimport Pieces


cdef int join(Pieces* pieces, double max_gap, int width, int height) except -1 nogil
