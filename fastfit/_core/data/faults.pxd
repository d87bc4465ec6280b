from fastfit._core.base.types cimport Points
from fastfit._core.data.points cimport Extent


cdef inline bint sigmas_are_valid(double x, double y, double correlation) noexcept nogil:
    return x >= 0 and y >= 0 and 0 < x + y and x + y - (x + y) == 0 and -1 < correlation < 1


cdef int check_sigmas(const Points* points, Extent* extent) except -1 nogil
cdef int raise_fault(const Points* points, str place) except -1
cdef int raise_group_fault(groups, Py_ssize_t group, int dimension, bint omit) except -1
