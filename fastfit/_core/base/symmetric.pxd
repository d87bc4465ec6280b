# Symmetric 3 x 3 matrices, stored as 00, 01, 02, 11, 12, 22.


cdef inline bint invert(const double* m, double* inverse) noexcept nogil:
    """Invert by elimination; return false unless the matrix is positive definite."""
    cdef double first = 1 / m[0]
    cdef double l10 = m[1] * first
    cdef double l20 = m[2] * first
    cdef double second = 1 / (m[3] - l10 * m[1])
    cdef double coupling = m[4] - l20 * m[1]
    cdef double l21 = coupling * second
    cdef double third = 1 / (m[5] - l20 * m[2] - l21 * coupling)
    cdef double corner = l10 * l21 - l20
    inverse[0] = first + l10 * l10 * second + corner * corner * third
    inverse[1] = -l10 * second - corner * l21 * third
    inverse[2] = corner * third
    inverse[3] = second + l21 * l21 * third
    inverse[4] = -l21 * third
    inverse[5] = third
    return first > 0 and second > 0 and third > 0 and inverse[0] - inverse[0] == 0


cdef inline void multiply(const double* m, const double* v, double* out) noexcept nogil:
    out[0] = m[0] * v[0] + m[1] * v[1] + m[2] * v[2]
    out[1] = m[1] * v[0] + m[3] * v[1] + m[4] * v[2]
    out[2] = m[2] * v[0] + m[4] * v[1] + m[5] * v[2]


cdef inline double dot(const double* a, const double* b) noexcept nogil:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


cdef inline double form(const double* a, const double* m, const double* b) noexcept nogil:
    cdef double product[3]
    multiply(m, b, product)
    return dot(a, product)


cdef inline bint invert_leading(const double* m, bint only_two, double* inverse) noexcept nogil:
    """Invert the whole matrix or, with the third unknown held still, its leading 2 x 2."""
    cdef double held[6]
    cdef bint definite
    if not only_two:
        return invert(m, inverse)
    held[:] = [m[0], m[1], 0, m[3], 0, 1]
    definite = invert(held, inverse)
    inverse[5] = 0
    return definite
