"""Keep every digit of numbers too long for a double, such as timestamps in nanoseconds.

They are read less an origin, and the fitted shape is moved back afterwards.
"""

import numpy as np

cimport cython
from libc.math cimport NAN, fabs
from libc.stdint cimport INT64_MIN, int64_t

from fastfit._core.data.conversion import real_values

from fastfit._core.data.points cimport Buffer, Extent, find_extent, is_selective, read_block
from fastfit._kernels.point_table cimport BLOCK, SPACE, Block, Column

LONG = 2.0**53


cdef inline bint is_long(const Column* column, double value) noexcept nogil:
    return column.size >= 8 and column.kind != Kind.FLOAT64 and fabs(value) >= LONG


cdef Start first_point(const Points* points) noexcept nogil:
    """Say whether the first point that takes part has a long coordinate."""
    cdef Py_ssize_t start = 0
    cdef Points head = points[0]
    cdef Buffer buffer
    cdef Block block
    cdef int column
    if not is_selective(points):
        head.count = min(points.count, 1)
    block.count = 0
    while start < head.count and block.count == 0:
        if read_block(&head, start, NULL, &buffer, &block):
            return Start.NO_POINT
        start += BLOCK
    for column in range(points.dimension if block.count else 0):
        if is_long(&points.values[column], block.values[column][0]):
            return Start.LONG_POINT
    return Start.SHORT_POINT if block.count else Start.NO_POINT


cdef int choose_origin(Points* points, double* origin) except -1 nogil:
    """Give each coordinate that is long throughout an origin; return whether any is.

    It is the value nearest zero, so that no point loses a digit by it.
    """
    cdef bint moved = False
    cdef Extent extent
    cdef double nearest
    cdef int column
    for column in range(SPACE):
        origin[column] = 0
    if first_point(points) != Start.LONG_POINT or find_extent(points, &extent):
        return False
    for column in range(points.dimension):
        nearest = max(extent.low[column], min(extent.high[column], 0.0))
        if is_long(&points.values[column], nearest):
            points.values[column].origin = origin[column] = nearest
            moved = True
    return moved


def less_origin(values, origin, str name, /):
    """Return values - origin as float64, rounded only afterwards. Masked entries are NaN."""
    array, mask = real_values(values, name)
    if array.dtype.kind in "iu" and array.itemsize == 8:
        rest = array % 2048  # the low 11 bits; the other 53 fit a double exactly
        out = ((array - rest) - origin) + rest
    else:
        out = np.subtract(array, origin, dtype=np.result_type(array, np.float64))
    return np.asarray(out if mask is None else np.where(mask, np.nan, out), np.float64)


@cython.ufunc
cdef double seconds_after(int64_t ticks, int64_t ticks_a_second, double origin) noexcept nogil:
    """Near the origin, every step but the last division is exact. NaT gives NaN."""
    cdef int64_t whole = ticks // ticks_a_second
    cdef int64_t rest = ticks % ticks_a_second
    if ticks == INT64_MIN:
        return NAN
    return ((whole - origin) * ticks_a_second + rest) / ticks_a_second
