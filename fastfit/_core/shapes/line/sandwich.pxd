from fastfit._core.base.types cimport Fit, Options, Points


cdef int fit_with_sandwich(const Points* points, const Options* options, Fit* fit) except -1 nogil
