from fastfit._core.lists cimport List
from fastfit._core.types cimport Fit


cdef int drop_duplicates(List* findings) except -1 nogil
cdef int merge_rings(List* findings, Fit* fits) except -1 nogil
