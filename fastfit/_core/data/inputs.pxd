cimport numpy as cnp

from fastfit._core.base.types cimport Points
from fastfit._kernels.point_table cimport Column

cdef tuple ERROR_NAMES

cdef void describe(cnp.ndarray array, int axis, Column* column) noexcept
cdef object view_cloud(object values, int least, int most, Points* points)
cdef object view_points(object x, object y, Points* points)
cdef object view_weights(object weights, Points* points)
cdef object view_errors(tuple errors, Points* points)
