from fastfit._core.base.lists cimport List
from fastfit._core.base.types cimport Fit


cdef int drop_duplicates(List* findings) except -1 nogil
cdef int merge_rings(List* findings, Fit* fits) except -1 nogil
