from fastfit._core.base.types cimport Fit, Points
from fastfit._core.shapes.descriptor cimport Shape


cdef int widen_errors(
    const Shape* shape, const Points* points, double span, Fit* fit
) except -1 nogil
