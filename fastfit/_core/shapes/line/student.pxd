# The chance that Student's t lies further from zero than a given value.
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, M_PI, M_SQRT1_2, NAN, erfc, exp, fabs, log1p, sqrt

cdef enum:
    STIRLING_FROM = 20  # from here, the series below is exact in a double
    MOST_TERMS = 1000  # the fraction takes under a hundred


cdef inline double inverse_beta(double a) noexcept nogil:
    """Return 1 / B(a, 1/2). A difference of log-gammas would cancel for large a."""
    cdef double above = 1, below = 1, r
    while a < STIRLING_FROM:
        above, below, a = above * a, below * (a + 0.5), a + 1
    r = 1 / (a * a)
    return above / below * sqrt(a / M_PI) * exp(
        (-1.0 / 8 + r * (1.0 / 192 + r * (-1.0 / 640 + r * (17.0 / 14336 - r * 31.0 / 18432)))) / a
    )


cdef inline double beta_fraction(double a, double b, double x) noexcept nogil:
    """Return the continued fraction of the incomplete beta function (DLMF 8.17.22)."""
    cdef double top = 0, bottom = 1, value = 1, odd, even, last, scale
    cdef int m
    for m in range(MOST_TERMS):  # (top, bottom) and (value, 1) are the last two convergents
        scale = x / ((a + 2 * m) * (a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) * (a + 2 * m + 2) * scale
        even = (m + 1) * (b - m - 1) * (a + 2 * m) * scale
        top, bottom, last = value + odd * top, 1 + odd * bottom, value
        scale = 1 / (bottom + even)
        top, bottom, value = top * scale, bottom * scale, (top + even * value) * scale
        if not fabs(value - last) > 4 * DBL_EPSILON * fabs(value):
            break
    return value


cdef inline double two_sided_p(double t, double dof) noexcept nogil:
    """Infinite `dof` gives the normal's."""
    cdef double ratio = t * t / dof, half = dof / 2, front
    if dof == INFINITY:
        return erfc(fabs(t) * M_SQRT1_2)
    if not (dof > 0 and ratio < INFINITY):
        return 0 if dof > 0 and t == t else NAN
    front = exp(-half * log1p(ratio)) * sqrt(ratio / (1 + ratio)) * inverse_beta(half)
    if ratio * (half + 1) > 1.5:
        return front * beta_fraction(half, 0.5, 1 / (1 + ratio)) / half
    return 1 - 2 * front * beta_fraction(0.5, half, ratio / (1 + ratio))
