from fastfit._core.base.lists cimport List
from fastfit._core.image.detect.seeds cimport Facet, Seed
from fastfit._core.image.edges.chains cimport Chain

cdef double TELLING_TURN

cdef enum:
    FEWEST_EDGES = 6  # in an arc
    ARC_ANCHORS = 3


cdef struct Arc:
    # A stretch of a chain that follows a circle, in the pixels of its level.
    double x, y, radius
    float polarity  # +1 if the image brightens outward
    float strength, length
    Facet anchors[ARC_ANCHORS]


cdef bint anchor_loop(const Chain* chain, Seed* seed) noexcept nogil
cdef bint fit_loop(Seed* seed) noexcept nogil
cdef int cut_into_arcs(const Chain* chain, List* arcs) except -1 nogil
cdef bint seed_from_arc(const Arc* arc, Seed* seed) noexcept nogil
cdef bint seed_from_pair(const Arc* first, const Arc* second, Seed* seed) noexcept nogil
