from fastfit._core.base.types cimport Fit
from fastfit._core.image.findings cimport Finding
from fastfit._core.image.pyramid cimport Levels


cdef int measure(const Levels* levels, bint whole_ring, Finding* finding, Fit* fit) except -1 nogil
