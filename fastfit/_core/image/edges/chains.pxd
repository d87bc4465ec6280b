from fastfit._core.image.pixels.pyramid cimport Level
from fastfit._kernels.pixel_table cimport Box, Edge

cdef enum:
    MARGIN = 2  # gradients are compared with their neighbours', so edges keep off the border


cdef struct Chain:
    # Edges in order along a contour that has no sharp corner. Each normal is the direction of
    # travel turned from +y toward +x, so a chain keeps one polarity.
    const Edge* edges  # valid during the visit
    int length
    bint closed  # the first edge follows the last
    int left, top  # of the box, from which the edges' places count


# Returns nonzero to end the tracing.
ctypedef int (*ChainVisitor)(const Chain* chain, void* context) except -1 nogil

cdef int trace_chains(
    const Level* level, Box box, int shortest, ChainVisitor visit, void* context
) except -1 nogil
cdef int has_edges(const Level* level, float weakest) except -1 nogil


cdef inline Box whole_box(const Level* level) noexcept nogil:
    return Box(MARGIN, MARGIN, level.plane.width - MARGIN, level.plane.height - MARGIN)


cdef inline float agreement(const Edge* a, const Edge* b) noexcept nogil:
    """Return the cosine of the angle between two edges."""
    return a.normal_x * b.normal_x + a.normal_y * b.normal_y
