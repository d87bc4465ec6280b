cdef bint cylinder_through(const double (*points)[3], double* axis) noexcept nogil
