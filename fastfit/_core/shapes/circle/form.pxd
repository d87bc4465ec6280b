from fastfit._core.base.types cimport Fit, Options, Points


cdef int fit_form_circle(const Points* points, const Options* options, Fit* fit) except -1 nogil
