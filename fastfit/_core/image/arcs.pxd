from libc.stdint cimport uint8_t, uint16_t

from fastfit._core.base.lists cimport List
from fastfit._core.image.findings cimport Facet, Seed
from fastfit._kernels.pixel_table cimport MOST_EDGES, Box, Edge


cdef struct Links:  # Room for find_arcs to work in. The first two are by edge.
    uint16_t following[MOST_EDGES + 1]  # along its chain; 0 at the end
    uint8_t entries[MOST_EDGES + 1]  # how many edges it follows
    uint16_t starts[MOST_EDGES + 1]
    uint16_t order[MOST_EDGES + 1]  # of one chain


cdef int find_arcs(
    const Edge* edges, int count, const uint16_t* cells, Links* links, Box box, List* arcs
) except -1 nogil
cdef bint stands_alone(const Seed* arc) noexcept nogil
cdef Facet middle_of(const Seed* arc) noexcept nogil
cdef bint join_arcs(
    const Seed* first, const Seed* second, const Facet* a, const Facet* b, Seed* joined
) noexcept nogil


cdef inline double arc_length(const Seed* arc) noexcept nogil:
    return arc.turn * arc.outline.radius
