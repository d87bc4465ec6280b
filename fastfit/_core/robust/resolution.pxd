from fastfit._core.base.types cimport Points
from fastfit._core.shapes.descriptor cimport Metric, Resolution
from fastfit._kernels.point_table cimport Block


cdef Resolution find_rounding(const Points* given, const Block* pool) noexcept nogil
cdef void find_steps(const Block* pool, Metric metric, Resolution* grid) noexcept nogil
