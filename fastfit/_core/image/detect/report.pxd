from fastfit._core.base.lists cimport List
from fastfit._core.image.detect.wanted cimport Wanted
from fastfit._core.image.pixels.pyramid cimport Levels
from fastfit._core.image.pixels.source cimport Image
from fastfit._core.shapes.descriptor cimport Shape


cdef class Report:
    cdef Image image
    cdef Shape shape
    cdef Wanted wanted
    cdef double smallest, largest  # radius to report
    cdef double credit  # to each score, for the sizes that were not searched
    cdef int sign  # that a contrast must have, or 0
    cdef List findings, fits

    cdef int measure_new(self, const Levels* levels) except -1 nogil
    cdef tuple arrays(self, Py_ssize_t most)
