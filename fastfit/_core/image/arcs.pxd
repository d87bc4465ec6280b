from libc.stdint cimport uint16_t

from fastfit._core.image.findings cimport Facet, Seed
from fastfit._core.image.lists cimport List
from fastfit._kernels.pixel_table cimport Box, Edge


cdef int find_arcs(
    Edge* edges, int count, const uint16_t* cells, uint16_t* chain, Box box, List* arcs
) except -1 nogil
cdef bint stands_alone(const Seed* arc) noexcept nogil
cdef Facet middle_of(const Seed* arc) noexcept nogil
cdef bint join_arcs(
    const Seed* first, const Seed* second, const Facet* a, const Facet* b, Seed* joined
) noexcept nogil


cdef inline double arc_length(const Seed* arc) noexcept nogil:
    return arc.turn * arc.outline.radius
