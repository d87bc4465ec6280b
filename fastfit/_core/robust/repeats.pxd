from fastfit._core.robust.pool cimport Pool


cdef bint drop_repeats(Pool* pool) noexcept nogil
