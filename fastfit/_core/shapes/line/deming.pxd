from fastfit._core.base.types cimport Fit, Options, Points, Scale
from fastfit._core.solve.moments cimport Moments
from fastfit._kernels.point_table cimport YorkFrame, YorkSums


cdef struct ErrorEllipse:
    double x, y, correlation


cdef struct Task:
    const Points* points
    YorkFrame frame
    bint through
    double along_x, along_y  # the direction at angle zero


cdef struct Trial:
    double angle
    double chi2, derivative
    YorkFrame frame
    YorkSums sums


cdef int aim_at_common_ellipse(
    const Moments* moments, double sigma_x, double sigma_y, double correlation, Task* task
) noexcept nogil
cdef void report(const Task* task, const Trial* best, Scale units, Fit* fit) noexcept nogil
cdef int fit_in_one_pass(
    const Points* points, const Options* options, ErrorEllipse errors, Fit* fit
) except -1 nogil
