from fastfit._core.shapes.circle.model cimport Method
from fastfit._core.solve.moments cimport Axes, Moments
from fastfit._kernels.point_table cimport Arc, Model


cdef void algebraic_arcs(
    const Moments* moments, int count, Method method, Axes* axes, Arc* arcs
) noexcept nogil
cdef bint circle_through(const double* x, const double* y, Model* circle) noexcept nogil
