# Vectors in space, and the axes of a symmetric 3 x 3 matrix.
from libc.float cimport DBL_EPSILON, DBL_MAX, DBL_MIN
from libc.math cimport copysign, fabs, sqrt

cdef enum:
    MOST_SWEEPS = 12  # of Jacobi's rotations, which double the digits each time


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
    """Return false if the vector has no direction."""
    cdef double size = max(fabs(v[0]), fabs(v[1]), fabs(v[2]))
    cdef int k
    if not 1e-100 < size < 1e100:
        for k in range(3):
            v[k] /= size
    size = 1 / sqrt(inner(v, v))
    for k in range(3):
        v[k] *= size
    return DBL_MIN <= size <= DBL_MAX


cdef inline bint rotate_pair(
    double* values, double* off, double (*axes)[3], int p, int q, int r
) noexcept nogil:
    """Zero the entry between p and q, which is off[r]; return false if it was negligible."""
    cdef double entry = off[r]
    cdef double half = 0.5 * (values[q] - values[p])
    cdef double longer, per, c, s, t
    cdef int k
    if not entry * entry > DBL_EPSILON * DBL_EPSILON / 4 * fabs(values[p] * values[q]):
        return False
    longer = half + copysign(sqrt(half * half + entry * entry), half)
    t = entry / longer
    per = 1 / sqrt(longer * longer + entry * entry)
    c, s = fabs(longer) * per, copysign(per, longer) * entry
    values[p] -= t * entry
    values[q] += t * entry
    off[r] = 0
    off[q], off[p] = c * off[q] - s * off[p], s * off[q] + c * off[p]
    for k in range(3):
        axes[p][k], axes[q][k] = c * axes[p][k] - s * axes[q][k], s * axes[p][k] + c * axes[q][k]
    return True


cdef inline void order_pair(double* values, double (*axes)[3], int p, int q) noexcept nogil:
    cdef int k
    if values[p] < values[q]:
        values[p], values[q] = values[q], values[p]
        for k in range(3):
            axes[p][k], axes[q][k] = axes[q][k], axes[p][k]


cdef inline void diagonalise(const double* m, double* values, double (*axes)[3]) noexcept nogil:
    """Turn the axes that the matrix is given on into its own, with the greatest eigenvalue first.

    Jacobi's method keeps a small eigenvalue's digits if the axes were nearly right already.
    """
    cdef double off[3]
    cdef int turned, _
    values[0], values[1], values[2] = m[0], m[3], m[5]
    off[0], off[1], off[2] = m[4], m[2], m[1]
    for _ in range(MOST_SWEEPS):
        turned = rotate_pair(values, off, axes, 0, 1, 2)
        turned |= rotate_pair(values, off, axes, 0, 2, 1)
        turned |= rotate_pair(values, off, axes, 1, 2, 0)
        if not turned:
            break
    order_pair(values, axes, 0, 1)
    order_pair(values, axes, 1, 2)
    order_pair(values, axes, 0, 1)
