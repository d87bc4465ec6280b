from fastfit._core.base.lists cimport List
from fastfit._core.image.pixels.pyramid cimport Level
from fastfit._core.image.segments.claims cimport Claims


cdef struct Point:
    double x, y


cdef struct Piece:
    # One unbroken straight edge, in the image's pixels.
    Point ends[2]  # with the bright side on the right of the way from the first to the second
    Py_ssize_t first  # of its points
    int count
    float scale  # of its level
    bint is_stroke  # the middle of a thin line, and not a step
    float contrast
    float score
    Py_ssize_t following  # the next piece of the same segment, or -1
    Py_ssize_t leader  # the first


cdef struct Pieces:
    List all
    List points
    List seeds
    double longest_gap  # within a piece, in pixels


cdef int find_pieces(const Level* level, Claims* claims, void* pieces) except -1 nogil
