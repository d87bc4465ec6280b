from libc.stdint cimport uint64_t

from fastfit._core.image.measure.findings cimport Finding


cdef struct Neighbours:
    # A hash table of findings by octave of radius, and by place in cells that suit that octave.
    Finding* findings
    int* heads  # -1 ends a list
    int* following
    uint64_t mask
    uint64_t octaves  # a bit for each that holds a finding


ctypedef void (*Visitor)(Finding* finding, Finding* neighbour, void* state) noexcept nogil

cdef int open_neighbours(Neighbours* table, Finding* findings, Py_ssize_t count) except -1 nogil
cdef void close_neighbours(Neighbours* table) noexcept nogil
cdef void enter(Neighbours* table, int index) noexcept nogil
cdef void visit_neighbours(
    const Neighbours* table, Finding* finding, double smallest, double largest, double reach,
    Visitor visit, void* state,
) noexcept nogil
