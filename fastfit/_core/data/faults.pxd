from fastfit._core.base.types cimport Fit, Points


cdef int raise_fault(const Points* points, str place) except -1
cdef int raise_status(int status, const Points* points, const Fit* fit) except -1
