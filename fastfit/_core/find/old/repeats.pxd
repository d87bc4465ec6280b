from libc.stdint cimport int32_t, uint8_t

from fastfit._core.find.old.pool cimport Scene


cdef bint repeats_mislead(const Scene* scene) noexcept nogil
cdef int flag_first_copies(
    const double* x, const double* y, int count, int32_t* slots, uint8_t* first
) noexcept nogil
