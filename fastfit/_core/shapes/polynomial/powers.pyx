"""Evaluate a Chebyshev series, and turn it into the coefficients of plain x."""

import numpy as np

cimport numpy as cnp
from libc.float cimport DBL_EPSILON
from libc.math cimport NAN, fabs, isfinite
from libc.stdlib cimport free

from fastfit._core.base.lists cimport allocate
from fastfit._core.data.points cimport kernels
from fastfit._core.shapes.polynomial.fit cimport MOST_DEGREE
from fastfit._kernels.point_table cimport ROWS

cnp.import_array()

# Rounding the coefficients may change the values by the fit's rms, or by this share of the curve's
# height, which no plot would show.
cdef double TOLERATED_LOSS = 1e-4


cdef void to_powers(
    const double* series, int terms, double middle, double half, long double* newer
) noexcept nogil:
    """Clenshaw's recurrence, on whole polynomials, for a series of (x - middle) / half.

    It cancels, so it takes what extra digits the platform has.
    """
    cdef long double older[MOST_DEGREE + 2]
    cdef long double below, product, per_half = 1 / <long double>half
    cdef int j, k
    for j in range(terms - 1, -1, -1):
        below = newer[terms - 1 - j] = older[terms - 1 - j] = 0
        for k in range(terms - j):
            product = (below - middle * newer[k]) * per_half
            below = newer[k]
            newer[k] = (2 * product if j else product) - older[k]
            older[k] = below
        newer[0] += series[j]


cdef void convert(
    const double* series, int terms, double middle, double half, double* out
) noexcept nogil:
    cdef long double powers[MOST_DEGREE + 1]
    cdef int k
    to_powers(series, terms, middle, half, powers)
    for k in range(terms):
        out[k] = <double>powers[k]


cdef long double* powers_of_terms(int terms, double middle, double half) except NULL:
    """Return the powers of each Chebyshev term, as rows. The caller frees them."""
    cdef long double* rows = <long double*>allocate(terms * terms * sizeof(long double))
    cdef double unit[MOST_DEGREE + 1]
    cdef int j
    for j in range(terms):
        unit[j] = 1
        to_powers(unit, j + 1, middle, half, rows + j * terms)
        unit[j] = 0
    return rows


cdef inline void combine(
    const double* series, int terms, const long double* rows, double* out
) noexcept nogil:
    cdef long double power
    cdef int j, k
    for k in range(terms):
        power = 0
        for j in range(k, terms):
            power += series[j] * rows[j * terms + k]
        out[k] = <double>power


cdef double excess_loss(
    const double* series, const double* powers, int terms, double reach, double rms
) noexcept nogil:
    """Return what rounding the powers costs the values for x up to `reach`; 0 if that is fine."""
    cdef double sizes = fabs(powers[0]), swing = 0, higher = 0, lost
    cdef int k
    for k in range(terms - 1, 0, -1):
        higher = (higher + fabs(powers[k])) * reach
        swing += fabs(series[k])
    # Any form of the polynomial rounds its own values, so only the excess counts.
    lost = (sizes + higher - 2 * fabs(series[0])) * DBL_EPSILON / 2
    return 0 if isfinite(lost) and lost <= max(rms, TOLERATED_LOSS * swing) else lost


cdef int refuse_powers(const double* powers, int terms, double lost) except -1:
    for k in range(terms):
        if not isfinite(powers[k]):
            raise ValueError(
                f"the coefficient of power {k} lies outside the range of float64; predict() does "
                "not need it, and rescaling x or y brings it in"
            )
    raise ValueError(
        f"the powers of x cancel: in float64, coefficients would give values off by up to "
        f"{lost:.1g}; use predict(), which does not need them, or centre x or lower the degree"
    )


def power_series(tuple series, double middle, double half, double rms, /):
    """Return the coefficients of x, or raise if their rounding alone would spoil the values."""
    cdef double given[MOST_DEGREE + 1]
    cdef int terms = len(series), k
    cdef cnp.ndarray out = np.empty(terms)
    cdef double* powers = <double*>cnp.PyArray_DATA(out)
    for k in range(terms):
        given[k] = series[k]
    convert(given, terms, middle, half, powers)
    lost = excess_loss(given, powers, terms, fabs(middle) + half, rms)
    if lost and isfinite(given[0]):  # a batch's failed row stays NaN
        refuse_powers(powers, terms, lost)
    return out


def power_rows(series_rows, middles, halves, spreads, /):
    """Convert each row. One that `power_series` would refuse is NaN, unless every row is so."""
    cdef cnp.ndarray series = np.ascontiguousarray(series_rows, float)
    cdef cnp.ndarray windows = np.array([middles, halves, spreads], float)
    cdef cnp.ndarray out = np.empty_like(series)
    cdef Py_ssize_t count = series.shape[0]
    cdef int terms = series.shape[1]
    cdef const double* middle = <double*>cnp.PyArray_DATA(windows)
    cdef const double* half = middle + count
    cdef const double* rms = half + count
    cdef Py_ssize_t row, spoiled = -1, usual = count // 2
    cdef bint any_sound = False
    cdef const double* given
    cdef double* powers
    cdef int k
    if not count:
        return out
    cdef long double* shared = powers_of_terms(terms, middle[usual], half[usual])
    for row in range(count):
        given = <double*>cnp.PyArray_DATA(series) + row * terms
        powers = <double*>cnp.PyArray_DATA(out) + row * terms
        if middle[row] == middle[usual] and half[row] == half[usual]:  # as on one x
            combine(given, terms, shared, powers)
        else:
            convert(given, terms, middle[row], half[row], powers)
        if not excess_loss(given, powers, terms, fabs(middle[row]) + half[row], rms[row]):
            any_sound = True
        elif isfinite(given[0]):
            spoiled = row
            for k in range(terms):
                powers[k] = NAN
    free(shared)
    if spoiled >= 0 and not any_sound:
        power_series(tuple(series[spoiled]), middle[spoiled], half[spoiled], rms[spoiled])
    return out


def evaluate(tuple series, double middle, double half, cnp.ndarray values, /):
    """Replace each x of a contiguous float64 array by the series' value, by Clenshaw's method."""
    cdef double* x = <double*>cnp.PyArray_DATA(values)
    cdef Py_ssize_t left = cnp.PyArray_SIZE(values)
    cdef double coefficients[MOST_DEGREE + 1]
    cdef int terms = len(series)
    cdef int j
    for j in range(terms):
        coefficients[j] = series[j]
    while left > 0:
        kernels.chebyshev_values(coefficients, terms, middle, half, x, min(left, <Py_ssize_t>ROWS))
        x += ROWS
        left -= ROWS
