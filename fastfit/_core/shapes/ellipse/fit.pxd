from fastfit._core.base.types cimport Fit, Options, Points
from fastfit._kernels.ellipse_table cimport EllipseKernels

cdef EllipseKernels kernels

cdef enum Method:
    GEOMETRIC
    TAUBIN
    DIRECT


# Its Fit.details are the covariance of (x, y, a, b, angle) over the variance.
cdef int fit_ellipse(const Points* given, const Options* options, Fit* fit) except -1 nogil
