from fastfit._core.image.findings cimport Finding
from fastfit._core.image.pyramid cimport Levels
from fastfit._core.types cimport Fit


cdef int measure(const Levels* levels, bint whole_ring, Finding* finding, Fit* fit) except -1 nogil
