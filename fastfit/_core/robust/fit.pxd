from libc.stdint cimport uint8_t

from fastfit._core.base.types cimport Fit, Options, Points
from fastfit._core.shapes.descriptor cimport Shape


cdef int fit_robust(
    const Shape* shape, const Points* given, const Options* options, Fit* fit, uint8_t* inliers
) except -1 nogil
