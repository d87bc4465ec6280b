from fastfit._core.robust.pool cimport Pool
from fastfit._kernels.point_table cimport Block


cdef bint select_uncensored(const Block* pool, Pool* out) noexcept nogil
cdef bint drop_repeats(Pool* pool) noexcept nogil
