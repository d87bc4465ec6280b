# fastfit's C-level API: `from fastfit cimport capi`. docs/c-api.md is its manual.
#
# The functions never take the GIL, raise or start threads, so any thread may call them.
# Point i is (x[i * stride], y[i * stride]): pass (p, p + 1, n, 2) for an (n, 2) array.
# `weights` may be NULL. Unless the status is OK, every field of the result is NaN.
from libc.stdint cimport uint8_t, uint64_t


cdef enum Status:  # 0 to 3 are those of fastfit.Status
    OK = 0
    TOO_FEW_POINTS = 1
    DEGENERATE = 2
    NOT_CONVERGED = 3
    BAD_VALUE = 4  # NaN, inf or a negative weight
    BAD_ARGUMENT = 5  # a NULL pointer, a negative count or threshold, or the other shape's method


cdef enum Method:
    ORTHOGONAL = 0
    OLS = 1
    GEOMETRIC = 4
    HYPER = 5
    TAUBIN = 6
    PRATT = 7
    KASA = 8


# All doubles, so that an array of eight can stand in for any of the structs.
cdef struct LineFit:
    double slope, intercept
    double point_x, point_y
    double direction_x, direction_y
    double rms, slope_stderr


cdef struct CircleFit:
    double center_x, center_y, radius
    double rms
    double center_x_stderr, center_y_stderr, radius_stderr
    double n


cdef struct PlaneFit:
    double point_x, point_y, point_z
    double normal_x, normal_y, normal_z
    double rms
    double n


cdef int fit_line(
    const double* x, const double* y, Py_ssize_t count, Py_ssize_t stride, const double* weights,
    int method, LineFit* line,
) noexcept nogil

cdef int fit_circle(
    const double* x, const double* y, Py_ssize_t count, Py_ssize_t stride, const double* weights,
    int method, CircleFit* circle,
) noexcept nogil

cdef int fit_plane(
    const double* x, const double* y, const double* z, Py_ssize_t count, Py_ssize_t stride,
    const double* weights, PlaneFit* plane,
) noexcept nogil

# A threshold of 0 is chosen from the data. `inliers` receives `count` flags.
cdef int fit_robust_line(
    const double* x, const double* y, Py_ssize_t count, Py_ssize_t stride, int method,
    double threshold, uint64_t seed, uint8_t* inliers, LineFit* line,
) noexcept nogil

cdef int fit_robust_circle(
    const double* x, const double* y, Py_ssize_t count, Py_ssize_t stride, int method,
    double threshold, uint64_t seed, uint8_t* inliers, CircleFit* circle,
) noexcept nogil

cdef int fit_robust_plane(
    const double* x, const double* y, const double* z, Py_ssize_t count, Py_ssize_t stride,
    double threshold, uint64_t seed, uint8_t* inliers, PlaneFit* plane,
) noexcept nogil
