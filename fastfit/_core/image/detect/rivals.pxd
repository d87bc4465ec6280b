from fastfit._core.base.lists cimport List


cdef void sort_by_score(List* findings) noexcept nogil
cdef int drop_duplicates(List* findings) except -1 nogil
