from fastfit._core.points cimport Extent
from fastfit._core.types cimport Fit, Options, Points


cdef int check_sigmas(const Points* points, Extent* extent) except -1 nogil
cdef int fit_york(const Points* points, const Options* options, Fit* fit) except -1 nogil
