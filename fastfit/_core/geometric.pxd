from fastfit._core.moments cimport Axes, Moments
from fastfit._core.types cimport Points
from fastfit._kernels.point_table cimport Arc, ArcSums


cdef struct Cloud:
    const Points* points
    const Moments* moments
    Axes axes


cdef struct Solution:
    Arc arc
    ArcSums sums


cdef int assess(const Cloud* cloud, Solution* solution) except -1 nogil
cdef int fit_free(const Cloud* cloud, Solution* best) except -1 nogil
cdef int fit_radius(
    const Cloud* cloud, double radius, bint is_draft, Solution* best
) except -1 nogil
