"""Evaluate a Chebyshev series, and turn it into the coefficients of plain x."""

import numpy as np

cimport numpy as cnp
from libc.float cimport DBL_EPSILON
from libc.math cimport NAN, fabs, isfinite

from fastfit._core.data.points cimport kernels
from fastfit._core.shapes.polynomial.fit cimport MOST_DEGREE
from fastfit._kernels.point_table cimport ROWS

cnp.import_array()

# Coefficients may lose this share of the curve's height, which no plot shows, or the fit's rms.
cdef double TOLERATED_LOSS = 1e-4


cdef void to_powers(
    const double* series, int terms, double middle, double half, double* out
) noexcept nogil:
    """Clenshaw's recurrence, on whole polynomials, for a series of (x - middle) / half.

    It cancels, so it takes what extra digits the platform has.
    """
    cdef long double newer[MOST_DEGREE + 2]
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
    for k in range(terms):
        out[k] = <double>newer[k]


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
    return 0 if lost <= max(rms, TOLERATED_LOSS * swing) else lost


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
    to_powers(given, terms, middle, half, powers)
    lost = excess_loss(given, powers, terms, fabs(middle) + half, rms)
    return refuse_powers(powers, terms, lost) if lost else out


def power_rows(
    const double[:, ::1] series, const double[:] middle, const double[:] half, const double[:] rms, /
):
    """Convert each row. One that `power_series` would refuse is NaN, unless every row is so."""
    cdef double[:, ::1] out = np.empty((series.shape[0], series.shape[1]))
    cdef int terms = series.shape[1], k
    cdef Py_ssize_t row, spoiled = -1
    cdef bint any_sound = False
    for row in range(series.shape[0]):
        to_powers(&series[row, 0], terms, middle[row], half[row], &out[row, 0])
        if not excess_loss(&series[row, 0], &out[row, 0], terms, fabs(middle[row]) + half[row], rms[row]):
            any_sound = True
        elif isfinite(series[row, 0]):
            spoiled = row
            for k in range(terms):
                out[row, k] = NAN
    if spoiled >= 0 and not any_sound:
        power_series(tuple(series[spoiled]), middle[spoiled], half[spoiled], rms[spoiled])
    return out.base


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
