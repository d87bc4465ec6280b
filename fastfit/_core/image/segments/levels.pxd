from fastfit._core.image.pixels.pyramid cimport Level
from fastfit._core.image.pixels.source cimport Image
from fastfit._core.image.segments.claims cimport Claims
from fastfit._kernels.pixel_table cimport Edge

cdef enum:
    SPOTS = 4  # along an edge, at which its profile is read

ctypedef int (*LevelVisitor)(const Level* level, Claims* claims, void* context) except -1 nogil

cdef int visit_levels(Image image, LevelVisitor visit, void* context) except -1
cdef double SHARED_PIXELS
cdef bint is_step(const Level* level, const Edge* spots) noexcept nogil
