# List the residuals in a band, and sort places, for find/. Residuals come padded.
from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t

from fastfit._kernels.band_table cimport RANKED, BandKernels


cdef int list_within(
    const double* residuals, int count, double width, int first, int32_t* out
) noexcept nogil:
    """List the positions, counted from `first`, of the residuals within `width`."""
    cdef int listed = 0
    cdef int start = 0
    cdef int i
    while start < count:
        if mask_bits(at_most(vabs(load(residuals + start)), splat(width))):
            for i in range(start, min(start + LANES, count)):
                out[listed] = first + i
                listed += fabs(residuals[i]) <= width
        start += LANES
    return listed


cdef int sort_distinct(double* values, int count) noexcept nogil:
    """Sort up to RANKED finite values, drop repeats, and return how many are left.

    A value's place is the number below it, which takes no branches. Repeats leave holes.
    """
    cdef double ranks[RANKED + 2 * LANES]
    cdef double placed[RANKED]
    cdef vec first, second, below_first, below_second, other
    cdef int start = 0
    cdef int i
    while start < count:
        first, second = load(values + start), load(values + min(start + LANES, count))
        below_first = below_second = splat(0)
        for i in range(count):
            other = splat(values[i])
            below_first = either(above(first, other), below_first + splat(1), below_first)
            below_second = either(above(second, other), below_second + splat(1), below_second)
        store(ranks + start, below_first)
        store(ranks + start + LANES, below_second)
        start += 2 * LANES
    for i in range(count):
        placed[i] = INFINITY
    for i in range(count):
        placed[<int>ranks[i]] = values[i]
    start = 0
    for i in range(count):
        values[start] = placed[i]
        start += placed[i] < INFINITY
    return start


cdef BandKernels finder_kernels = BandKernels(list_within, sort_distinct)
band_table = PyCapsule_New(&finder_kernels, NULL, NULL)
