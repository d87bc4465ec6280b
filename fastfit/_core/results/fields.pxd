from fastfit._core.base.types cimport Fit

ctypedef void (*Getter)(const Fit* fit, double* out) noexcept nogil


cdef class Field:
    cdef Getter get
    cdef int axes  # 0 for a number, 1 for a vector, 2 for a square matrix
    cdef int length  # of each axis

    cdef object read(self, const Fit* fit)
