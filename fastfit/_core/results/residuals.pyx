"""The residuals of any points from a result."""

import numpy as np

from fastfit._core.data.origins cimport choose_origin, may_be_long
from fastfit._core.solve.residuals cimport Band, write_residuals
from fastfit._kernels.point_table cimport SPACE


cdef int write_fit_residuals(
    const Shape* shape, const Points* given, Model model, double* out
) except -1 nogil:
    cdef Band band = Band(shape.residuals, model, 0)
    cdef double origin[SPACE]
    cdef Points points
    cdef int axis
    if not may_be_long(given):
        return write_residuals(given, &band, out)
    points = given[0]
    points.omit = True  # which only the choice of an origin heeds
    if choose_origin(&points, origin):
        for axis in range(SPACE):
            origin[axis] = -origin[axis]
        shape.translate(&band.model, origin)
    return write_residuals(&points, &band, out)


def broadcast_residuals(residuals, *coordinates):
    """Apply a function of flat coordinates to (array, mask) pairs that broadcast."""
    shape = np.broadcast_shapes(*[array.shape for array, _ in coordinates])
    flat = []
    for array, mask in coordinates:
        flat.append(np.broadcast_to(array, shape).reshape(-1))
        if mask is not None:
            flat.append(np.ma.array(flat.pop(), mask=np.broadcast_to(mask, shape).reshape(-1)))
    return residuals(*flat).reshape(shape)[()]
