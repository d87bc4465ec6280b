from fastfit._core.base.types cimport Fit


cdef void allow_for_truncation(Fit* fit, double threshold) noexcept nogil
