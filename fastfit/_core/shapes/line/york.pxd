from fastfit._core.base.types cimport Fit, Options, Points
from fastfit._core.data.points cimport Extent


cdef int check_sigmas(const Points* points, Extent* extent) except -1 nogil
cdef int fit_york(const Points* points, const Options* options, Fit* fit) except -1 nogil
