# Least squares on a basis that many series share.
from fastfit._kernels.series_table cimport Basis


cdef double project(const Basis* basis, const double* y, double base, double* out) noexcept nogil:
    """Give the component of y - base along each column; return the sum of the squared rests."""
    cdef Py_ssize_t whole = basis.count - basis.count % LANES
    cdef vec tail = load_first(y + whole, <int>(basis.count - whole), splat(base)) - splat(base)
    cdef const double* column
    cdef vec sums, rest
    cdef Py_ssize_t i
    cdef int term
    for term in range(basis.terms):
        column = basis.values + term * basis.stride
        sums = tail * load(column + whole)
        i = 0
        while i < whole:
            sums = fmadd(load(y + i) - splat(base), load(column + i), sums)
            i += LANES
        out[term] = total(sums)
    sums = splat(0)
    i = 0
    while i < basis.count:  # a second pass, since taking the components' squares off would cancel
        rest = load(y + i) - splat(base) if i < whole else tail
        for term in range(basis.terms):
            rest = fmadd(splat(-out[term]), load(basis.values + term * basis.stride + i), rest)
        sums = fmadd(rest, rest, sums)
        i += LANES
    return total(sums)
