from fastfit._core.base.types cimport Fit, Options, Points
from fastfit._core.shapes.circle.geometric cimport Cloud
from fastfit._core.solve.moments cimport Moments
from fastfit._core.solve.rounding cimport Precision
from fastfit._kernels.point_table cimport Block


cdef int fit_circle(const Points* points, const Options* options, Fit* fit) except -1 nogil
cdef int fit_measured_circle(
    Cloud* cloud, const Options* options, Precision relative, Fit* fit
) except -1 nogil
cdef int solve_circle(
    const Moments* moments, const Options* options, Precision relative, Fit* fit
) noexcept nogil
cdef int fit_three(const Points* points, const Options* options, Fit* fit) except -1 nogil
cdef int fit_circle_run(
    const Points* source, const Block* blocks, int count, const Options* options, Fit* fits
) except -1 nogil
