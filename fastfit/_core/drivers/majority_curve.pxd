from libc.stdint cimport uint8_t

from fastfit._core.base.types cimport Options, Points
from fastfit._core.shapes.polynomial.fit cimport Solution


cdef int solve_robustly(
    const Points* points, int terms, const Options* options, bint in_sigmas, Solution* solution,
    uint8_t* inliers,
) except -1 nogil
