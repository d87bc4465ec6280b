# cython: language_level=3
"""Another project's module: it knows fastfit only by the capi.pxd that is installed."""

from libc.stdint cimport uint8_t

from fastfit cimport capi


def line(const double[::1] x, const double[::1] y, const double[::1] weights, int method):
    cdef const double* given = NULL if weights is None else &weights[0]
    cdef capi.LineFit fit
    cdef int status
    with nogil:
        status = capi.fit_line(&x[0], &y[0], x.shape[0], 1, given, method, &fit)
    return status, fit


def circle(const double[:, ::1] points, int method):
    cdef const double* x = &points[0, 0]
    cdef capi.CircleFit fit
    cdef int status
    with nogil:
        status = capi.fit_circle(x, x + 1, points.shape[0], 2, NULL, method, &fit)
    return status, fit


def robust(const double[:, ::1] points, double threshold, uint8_t[:, ::1] inliers):
    cdef const double* x = &points[0, 0]
    cdef Py_ssize_t n = points.shape[0]
    cdef capi.LineFit straight
    cdef capi.CircleFit bent
    with nogil:
        capi.fit_robust_line(x, x + 1, n, 2, capi.OLS, threshold, 7, &inliers[0, 0], &straight)
        capi.fit_robust_circle(x, x + 1, n, 2, capi.GEOMETRIC, threshold, 7, &inliers[1, 0], &bent)
    return straight, bent


def sum_of_slopes(const double[:, ::1] x, const double[:, ::1] y, int method):
    """Fit each row, as the benchmark does."""
    cdef capi.LineFit fit
    cdef double total = 0
    cdef Py_ssize_t i
    with nogil:
        for i in range(x.shape[0]):
            capi.fit_line(&x[i, 0], &y[i, 0], x.shape[1], 1, NULL, method, &fit)
            total += fit.slope
    return total
