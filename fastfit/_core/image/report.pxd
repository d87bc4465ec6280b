from fastfit._core.base.lists cimport List
from fastfit._core.image.pyramid cimport Levels
from fastfit._core.image.source cimport Image


cdef class Report:
    cdef List findings, fits
    cdef double smallest, largest  # radius

    cdef int measure_new(self, const Levels* levels, bint whole_rings) except -1 nogil
    cdef tuple arrays(self, Image image, Py_ssize_t most)
