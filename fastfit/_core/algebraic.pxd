from fastfit._core.moments cimport Axes, Moments
from fastfit._core.types cimport Method
from fastfit._kernels.point_table cimport Arc, Model


cdef void algebraic_arc(
    const Moments* moments, const Axes* axes, Method method, Arc* arc
) noexcept nogil
cdef bint circle_through(const double* x, const double* y, Model* circle) noexcept nogil
