from libc.stdint cimport uint8_t

from fastfit._core.base.types cimport Fit
from fastfit._core.shapes.descriptor cimport Shape
from fastfit._kernels.point_table cimport Model


cdef struct Trace:
    # One edge as the calipers saw it. Each array has an entry for each caliper.
    int count
    int* peaks  # or -1
    double* x  # NaN where there is no edge
    double* y
    double* slopes
    double* residuals
    uint8_t* inliers
    Fit fit


cdef double residual_at(const Shape* shape, const Model* model, double x, double y) noexcept nogil
cdef int fit_inliers(const Shape* shape, Trace* trace, double* scratch) except -1 nogil
cdef int fit_trace(
    const Shape* shape, double threshold, Trace* trace, double* scratch
) except -1 nogil
cdef int fit_every_edge(const Shape* shape, Trace* trace, double* scratch) except -1 nogil
cdef int shed_clutter(
    const Shape* shape, double search, Trace* trace, double* scratch
) except -1 nogil
cdef bint beats_chance(
    const Shape* shape, const Trace* trace, int visible, double search, double shared
) noexcept nogil
