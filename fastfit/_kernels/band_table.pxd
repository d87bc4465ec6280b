# What the finder's kernels take and give.
from libc.stdint cimport int32_t

cdef enum:
    RANKED = 96  # up to so many values, comparing every pair is the fastest way to sort


cdef struct BandKernels:
    int (*list_within)(const double*, int, double width, int first, int32_t* out) noexcept nogil
    int (*sort_distinct)(double*, int) noexcept nogil
