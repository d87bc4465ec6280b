from fastfit._core.base.types cimport Points
from fastfit._core.shapes.descriptor cimport Shape
from fastfit._kernels.point_table cimport Model


cdef int write_fit_residuals(
    const Shape* shape, const Points* given, Model model, double* out
) except -1 nogil
