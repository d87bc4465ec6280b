from fastfit._core.base.types cimport Points, Scale
from fastfit._core.solve.moments cimport Axes, Moments
from fastfit._kernels.point_table cimport Arc, ArcSums


cdef struct Solution:
    Arc arc
    ArcSums sums


cdef struct Remote:  # does the work of sum_derivatives for points that other processes hold
    int (*ask)(void* context, const Scale* scale, Solution* solution) except -1 nogil
    void* context


cdef struct Cloud:
    const Points* points  # NULL if they are remote
    const Moments* moments
    Axes axes
    Remote remote


cdef int sum_derivatives(const Points* points, const Scale* scale, Solution* out) except -1 nogil
cdef int assess(const Cloud* cloud, Solution* solution) except -1 nogil
cdef int fit_free(const Cloud* cloud, Solution* best) except -1 nogil
cdef int fit_radius(
    const Cloud* cloud, double radius, bint is_draft, Solution* best
) except -1 nogil
