from fastfit._core.points cimport Extent
from fastfit._core.types cimport Fit, Options, Points


cdef inline bint sigmas_are_valid(double x, double y, double correlation) noexcept nogil:
    return x >= 0 and y >= 0 and 0 < x + y and x + y - (x + y) == 0 and -1 < correlation < 1


cdef int check_sigmas(const Points* points, Extent* extent) except -1 nogil
cdef int fit_york(const Points* points, const Options* options, Fit* fit) except -1 nogil
