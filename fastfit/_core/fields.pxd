from fastfit._core.types cimport Fit
from fastfit._kernels.simd cimport prefetch

ctypedef void (*Getter)(const Fit* fit, double* out) noexcept nogil


cdef class Field:
    cdef Getter get
    cdef int axes  # 0 for a number, 1 for a vector, 2 for a square matrix
    cdef int length  # of each axis

    cdef object read(self, const Fit* fit)


cdef inline void prefetch_fit(const Fit* fit) noexcept nogil:
    """Ask early for a record in an array of them; one past the end is safe."""
    prefetch(<const char*>fit)
    prefetch(<const char*>fit + 64)
    prefetch(<const char*>fit + 128)
