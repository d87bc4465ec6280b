from libc.stdint cimport uint8_t

from fastfit._core.robust.judge cimport Problem
from fastfit._core.types cimport Fit, Options, Points
from fastfit._kernels.point_table cimport Block


cdef void pose(
    const Points* points, const Block* pool, const Options* options, Problem* problem
) noexcept nogil
cdef void allow_for_truncation(Fit* fit, double threshold) noexcept nogil
cdef int fit_robust(
    const Points* given, const Options* options, Fit* fit, uint8_t* inliers
) except -1 nogil
