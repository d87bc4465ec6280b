# Vectors in space.
from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport fabs, sqrt


cdef inline double inner(const double* a, const double* b) noexcept nogil:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


cdef inline void cross(const double* a, const double* b, double* out) noexcept nogil:
    out[0] = a[1] * b[2] - a[2] * b[1]
    out[1] = a[2] * b[0] - a[0] * b[2]
    out[2] = a[0] * b[1] - a[1] * b[0]


cdef inline void add_multiple(double* target, double factor, const double* v) noexcept nogil:
    cdef int k
    for k in range(3):
        target[k] += factor * v[k]


cdef inline void combine(
    const double* factors, const double (*rows)[3], double* out
) noexcept nogil:
    """Give the sum of three vectors, each times its factor."""
    cdef int k
    for k in range(3):
        out[k] = factors[0] * rows[0][k] + factors[1] * rows[1][k] + factors[2] * rows[2][k]


cdef inline bint normalise(double* v) noexcept nogil:
    """Scale the vector to unit length; return false if it has no direction."""
    cdef double size = max(fabs(v[0]), fabs(v[1]), fabs(v[2]))
    cdef int k
    if not 1e-100 < size < 1e100:  # its square could leave the range of a double
        for k in range(3):
            v[k] /= size
    size = 1 / sqrt(inner(v, v))
    for k in range(3):
        v[k] *= size
    return DBL_MIN <= size <= DBL_MAX
