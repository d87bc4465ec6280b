# Least squares a strip of rows at a time: only the triangle of the QR factorisation is kept.
# Column j of a strip starts at j * STRIDE, and is zero from `count` to a multiple of four vectors.
from libc.math cimport copysign, sqrt

from fastfit._kernels.point_table cimport ROWS, STRIDE


cdef inline double dot(const double* a, const double* b, Py_ssize_t count) noexcept nogil:
    cdef vec sums[4]
    cdef Py_ssize_t i = 0
    cdef int k
    for k in range(4):
        sums[k] = splat(0)
    while i < count:
        for k in range(4):
            sums[k] = fmadd(load(a + i + k * LANES), load(b + i + k * LANES), sums[k])
        i += 4 * LANES
    return total((sums[0] + sums[1]) + (sums[2] + sums[3]))


cdef inline void add_multiple(
    double* target, double factor, const double* source, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i = 0
    while i < count:
        store(target + i, fmadd(splat(factor), load(source + i), load(target + i)))
        i += LANES


cdef void chebyshev_columns(const double* t, int count, int terms, double* strip) noexcept nogil:
    """Fill columns 1 to terms - 1 with column 0 times T1(t), T2(t), ..."""
    cdef double* column
    cdef vec product
    cdef Py_ssize_t i
    cdef int j
    for j in range(1, terms):
        column = strip + j * STRIDE
        i = 0
        while i < count:
            product = load(t + i) * load(column - STRIDE + i)
            if j > 1:
                product = (product + product) - load(column - 2 * STRIDE + i)
            store(column + i, product)
            i += LANES


cdef void absorb_rows(double* strip, int count, int width, double* triangle) noexcept nogil:
    """Fold the strip, which is destroyed, into a width x width triangle by Householder steps."""
    cdef double* pivot
    cdef double* row
    cdef double squares, length, head, factor
    cdef int j, k
    for j in range(width):
        pivot = strip + j * STRIDE
        row = triangle + j * width
        squares = dot(pivot, pivot, count)
        if squares == 0:
            continue
        length = copysign(sqrt(row[j] * row[j] + squares), row[j])
        head = row[j] + length
        row[j] = -length
        for k in range(j + 1, width):
            factor = -(head * row[k] + dot(pivot, strip + k * STRIDE, count)) / (length * head)
            row[k] += factor * head
            add_multiple(strip + k * STRIDE, factor, pivot, count)


cdef void chebyshev_values(
    const double* series, int terms, double middle, double half, double* x, int count
) noexcept nogil:
    """Replace up to ROWS values of x by the series' value at (x - middle) / half (Clenshaw)."""
    cdef double t[ROWS]
    cdef double newer[ROWS]
    cdef double older[ROWS]
    cdef double coefficient
    cdef int i, j
    for i in range(count):
        t[i] = (x[i] - middle) / half
        newer[i] = older[i] = 0
    for j in range(terms - 1, 0, -1):
        coefficient = series[j]
        for i in range(count):
            newer[i], older[i] = coefficient + (2 * t[i] * newer[i] - older[i]), newer[i]
    coefficient = series[0]
    for i in range(count):
        x[i] = coefficient + (t[i] * newer[i] - older[i])
