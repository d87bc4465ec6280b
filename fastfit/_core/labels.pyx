"""Sort points by small integer codes, in linear time."""

import numpy as np

from libc.stdint cimport int64_t


def sort_by_code(const int64_t[::1] codes, int64_t lowest, Py_ssize_t span, /):
    """Return each code's count, and the stable order of the points: None if already in order.

    Every code must lie from `lowest` to `lowest + span - 1`.
    """
    counts = np.zeros(span, np.int64)
    cdef int64_t[::1] tally = counts
    cdef int64_t[::1] places, ranks
    cdef bint in_order = True
    cdef Py_ssize_t i
    with nogil:
        for i in range(codes.shape[0]):
            tally[codes[i] - lowest] += 1
            in_order &= codes[i - (i > 0)] <= codes[i]
    if in_order:
        return counts, None
    order = np.empty(codes.shape[0], np.int64)
    ranks = order
    places = np.cumsum(counts) - counts
    with nogil:
        for i in range(codes.shape[0]):
            ranks[places[codes[i] - lowest]] = i
            places[codes[i] - lowest] += 1
    return counts, order
