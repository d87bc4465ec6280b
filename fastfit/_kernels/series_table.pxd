# What the kernels of trends take and give. Each array has room for WIDEST values past its end.
from libc.stdint cimport int64_t

cdef enum:
    STAGED_WINDOWS = 256  # whose sums up to their pivots are kept at a time, if blocks are shorter


cdef enum Coefficient:
    SLOPES
    INTERCEPTS


cdef struct PairCounts:
    int64_t sloped  # pairs whose x differ
    int64_t rising, falling


cdef struct Basis:  # orthonormal columns, each zero from `count` to the end of its last vector
    const double* values
    Py_ssize_t count, stride
    int terms


cdef struct SeriesKernels:
    PairCounts (*pair_slopes)(const double* x, const double* y, int, double* out) noexcept nogil
    void (*order_statistics)(
        double* values, Py_ssize_t count, double* spare, const int64_t* ranks, int, double* out
    ) noexcept nogil
    double (*project)(const Basis*, const double* y, double base, double* out) noexcept nogil
    void (*window_lines)(
        const double* x, const double* y, Py_ssize_t windows, Py_ssize_t size, Coefficient wanted,
        double* room, double* out,
    ) noexcept nogil
