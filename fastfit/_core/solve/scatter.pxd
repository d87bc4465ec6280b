from libc.stdint cimport int64_t

from fastfit._core.base.types cimport Points, Scale
from fastfit._kernels.point_table cimport Block
from fastfit._kernels.space_table cimport Frame, SpaceKernels

cdef SpaceKernels kernels


cdef struct Scatter:  # the moments of points in space
    int64_t count
    double weight
    Frame frame  # at the centroid, on the principal axes
    double spread[3]  # weighted sums of squares along those, greatest first
    double precision  # the relative error of a stored coordinate
    Scale scale


cdef int measure_scatter(const Points* given, Scatter* scatter) except -1 nogil
cdef int measure_scatters(
    const Points* source, const Block* blocks, int count, Scatter* scatters
) except -1 nogil
cdef void merge_scatters(Scatter* total, const Scatter* other) noexcept nogil
cdef bint is_rounding(const Scatter* scatter, int axis) noexcept nogil
