from libc.stdint cimport uint8_t

from fastfit._core.base.types cimport Fit, Options, Points


cdef int trim(
    const Points* points, const Options* options, double factor, Py_ssize_t rounds, Fit* fit,
    uint8_t* inliers,
) except -1 nogil
