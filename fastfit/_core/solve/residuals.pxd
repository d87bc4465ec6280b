from libc.stdint cimport uint8_t

from fastfit._core.base.types cimport Points
from fastfit._kernels.point_table cimport Model, ResidualKernel


cdef struct Band:
    ResidualKernel residuals
    Model model
    double threshold


cdef int mark_inliers(
    const Points* points, const Band* band, bint only_drop, uint8_t* inliers
) except -1 nogil
cdef int write_residuals(const Points* points, const Band* band, double* out) except -1 nogil
cdef int sum_distances(const Points* points, const Band* band, double* total) except -1 nogil
