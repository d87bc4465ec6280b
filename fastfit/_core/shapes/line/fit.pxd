from fastfit._core.base.types cimport CONSTRAINED, VERTICAL_RESIDUALS, Fit, Options, Points
from fastfit._core.shapes.line.model cimport Method
from fastfit._core.solve.moments cimport Moments
from fastfit._kernels.point_table cimport Block


cdef int fit_line(const Points* points, const Options* options, Fit* fit) except -1 nogil
cdef int solve_line(Moments* moments, const Options* options, Fit* fit) noexcept nogil
cdef double squared_correlation(const Moments* moments) noexcept nogil
cdef int fit_line_run(
    const Points* source, const Block* blocks, int count, const Options* options, Fit* fits
) except -1 nogil


cdef inline int line_flags(const Options* options) noexcept nogil:
    return (CONSTRAINED if options.has_through else 0) | (
        VERTICAL_RESIDUALS if options.method == Method.OLS else 0
    )
