from libc.stdint cimport int64_t, uint64_t

from fastfit._kernels.series_table cimport SeriesKernels

cdef SeriesKernels series_kernels

cdef enum:
    MOST_RANKS = 4  # two for the median, and two for its interval


cdef struct Mark:  # a point, and its y - t x as a sum of two doubles
    double high, low, x, y


cdef struct Sweep:
    Mark* marks  # in the order that the slope `t` gives them
    Mark* spare
    Py_ssize_t count
    double t
    double least_step  # of t that tells points of equal y apart
    int64_t below  # pairs whose slope is under t
    # Of the last turn: the pairs that crossed, the next to be sampled, and the mean gap after it.
    int64_t crossed, next_sample
    double gap
    double* sample
    double* sample_spare
    Py_ssize_t sampled, room
    uint64_t random


cdef int start_sweep(Sweep* sweep, const double* x, const double* y, Py_ssize_t) except -1 nogil
cdef int turn(Sweep* sweep, double t) except -1 nogil
cdef bint find_slopes(
    Sweep* sweep, int64_t pairs, const int64_t* ranks, int wanted, double* out
) except -1 nogil
