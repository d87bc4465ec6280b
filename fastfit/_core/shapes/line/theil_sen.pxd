from fastfit._core.base.types cimport Fit, Options, Points


cdef int fit_theil_sen(const Points* points, const Options* options, Fit* fit) except -1 nogil
