from libc.math cimport NAN
from libc.stdint cimport uint64_t

from fastfit._core.base.types cimport MOST_DETAILS, Fit, Scale
from fastfit._core.shapes.columns cimport Columns
from fastfit._core.shapes.descriptor cimport Descriptor
from fastfit._kernels.point_table cimport Model


cdef class Table:
    cdef Descriptor descriptor
    cdef readonly tuple shape
    cdef readonly Py_ssize_t size
    cdef Columns columns
    cdef object memory

    cdef int allocate(self, uint64_t left_out, uint64_t uniform) except -1
    cdef Table spread_out(self)
    cdef object view(self, int index)


cdef Table new_table(Descriptor descriptor, tuple shape)
cdef void write_rows(
    const Columns* columns, Py_ssize_t row, int count, const Fit* fits
) noexcept nogil


cdef inline void blank(Fit* fit) noexcept nogil:
    """Leave no number in a fit that failed."""
    cdef int i
    fit.model = Model(NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN)
    fit.weight = fit.squares = fit.variance = NAN
    fit.scale = Scale(0, 0, 0)
    for i in range(MOST_DETAILS):
        fit.details[i] = NAN
