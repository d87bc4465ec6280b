from fastfit._core.base.types cimport Points
from fastfit._kernels.point_table cimport Kind

cdef double LONG  # 2^53: a number is called long from here up, where a double skips integers

cdef enum Start:
    NO_POINT
    SHORT_POINT
    LONG_POINT


cdef inline bint may_be_long(const Points* points) noexcept nogil:
    """Whether a coordinate's type has more digits than a double."""
    cdef Kind kind
    cdef int column
    for column in range(points.dimension):
        kind = points.values[column].kind
        if kind == Kind.INT64 or kind == Kind.UINT64 or kind == Kind.LONG_DOUBLE:
            return True
    return False


cdef Start first_point(const Points* points) noexcept nogil
cdef int choose_origin(Points* points, double* origin) except -1 nogil
