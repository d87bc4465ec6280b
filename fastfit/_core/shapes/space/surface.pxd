from fastfit._core.base.types cimport Fit, Options, Points
from fastfit._core.shapes.space.starts cimport Patch
from fastfit._core.solve.scatter cimport Scatter
from fastfit._kernels.space_table cimport SURFACE_PRODUCTS, SURFACE_UNKNOWNS

cdef enum Surface:
    SPHERE
    CYLINDER


cdef struct Solution:
    Patch patch
    double squares
    double information[SURFACE_PRODUCTS]
    double gradient[SURFACE_UNKNOWNS]
    double hessian[SURFACE_PRODUCTS]


cdef int fit_surface(
    Surface surface, const Points* points, const Scatter* scatter, const Options* options, Fit* fit
) except -1 nogil
