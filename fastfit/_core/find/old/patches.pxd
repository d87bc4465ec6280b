cdef double patch_step(const double* x, const double* y, int count) noexcept nogil
