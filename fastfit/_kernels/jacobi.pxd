# The axes of a symmetric 3 x 3 matrix, by Jacobi's rotations.
from libc.float cimport DBL_EPSILON
from libc.math cimport copysign, fabs, sqrt

cdef enum:
    MOST_SWEEPS = 12  # over the three pairs; each doubles the correct digits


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


cdef inline bint sweep_pairs(double* values, double* off, double (*axes)[3]) noexcept nogil:
    cdef bint turned = rotate_pair(values, off, axes, 0, 1, 2)
    turned |= rotate_pair(values, off, axes, 0, 2, 1)
    return turned | rotate_pair(values, off, axes, 1, 2, 0)


cdef inline void order_pair(double* values, double (*axes)[3], int p, int q) noexcept nogil:
    cdef int k
    if values[p] < values[q]:
        values[p], values[q] = values[q], values[p]
        for k in range(3):
            axes[p][k], axes[q][k] = axes[q][k], axes[p][k]


cdef inline void order_axes(double* values, double (*axes)[3]) noexcept nogil:
    order_pair(values, axes, 0, 1)
    order_pair(values, axes, 1, 2)
    order_pair(values, axes, 0, 1)


cdef inline void diagonalise(const double* m, double* values, double (*axes)[3]) noexcept nogil:
    """Turn the axes that the matrix is given on into its own, with the greatest eigenvalue first.

    Jacobi's method keeps a small eigenvalue's digits if the axes were nearly right already.
    """
    cdef double off[3]
    cdef int _
    values[0], values[1], values[2] = m[0], m[3], m[5]
    off[0], off[1], off[2] = m[4], m[2], m[1]
    for _ in range(MOST_SWEEPS):
        if not sweep_pairs(values, off, axes):
            break
    order_axes(values, axes)
