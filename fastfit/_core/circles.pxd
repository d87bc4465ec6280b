from fastfit._core.moments cimport Moments
from fastfit._core.types cimport Fit, Options, Points


cdef int fit_circle(const Points* points, const Options* options, Fit* fit) except -1 nogil
cdef int solve_circle(const Moments* moments, const Options* options, Fit* fit) noexcept nogil
cdef int fit_three(const Points* points, const Options* options, Fit* fit) except -1 nogil
cdef int fit_circle_run(
    const Points* groups, int count, const Options* options, Fit* fits
) except -1 nogil
