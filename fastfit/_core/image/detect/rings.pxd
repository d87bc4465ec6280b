from fastfit._core.base.lists cimport List


cdef int pair_rings(List* findings, int first_fit) except -1 nogil
