cimport numpy as cnp

from fastfit._core.base.types cimport Points
from fastfit._kernels.point_table cimport Column

cdef tuple COLUMN_NAMES

cdef void describe(cnp.ndarray array, int axis, Column* column) noexcept
cdef object view_points(object x, object y, Points* points)
cdef object view_column(object values, str name, Points* points)
cdef tuple error_columns(object sigma_x, object sigma_y, object correlation)
