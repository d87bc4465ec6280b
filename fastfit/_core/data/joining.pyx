"""Fast paths for the usual forms of groups, where NumPy's calls would cost more than the fits."""

import numpy as np

cimport numpy as cnp
from cpython.ref cimport PyObject
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from fastfit._core.base.types cimport MOST_AXES
from fastfit._core.data.conversion cimport is_plain_array
from fastfit._kernels.prefetch cimport prefetch

cdef extern from "Python.h":  # on borrowed references, which cost no counting
    PyObject** PySequence_Fast_ITEMS(object sequence)

cnp.import_array()

cdef enum:
    AHEAD = 8  # arrays to prefetch ahead: each one's object, shape and data lie apart in memory


def checked_offsets(offsets, Py_ssize_t count, /):
    """Return a copy as int64, which cannot change during the fits."""
    cdef cnp.ndarray given = offsets if cnp.PyArray_CheckExact(offsets) else np.asarray(offsets)
    cdef Py_ssize_t size = cnp.PyArray_SIZE(given)
    cdef int64_t steps = 0
    cdef Py_ssize_t i
    if cnp.PyArray_NDIM(given) != 1 or size == 0 or not cnp.PyArray_ISINTEGER(given):
        raise ValueError("offsets must be a one-dimensional array of k + 1 integers for k groups")
    copy = cnp.PyArray_Cast(given, cnp.NPY_INT64)
    cdef const int64_t* bounds = <const int64_t*>cnp.PyArray_DATA(copy)
    if bounds[0] != 0 or bounds[size - 1] != count:
        raise ValueError(
            f"offsets must run from 0 to the number of points, {count}, "
            f"not from {given[0]} to {given[size - 1]}"
        )
    for i in range(1, size):  # any fall, or negative offset, sets the sign bit
        steps |= <int64_t>(<size_t>bounds[i] - <size_t>bounds[i - 1]) | bounds[i]
    if steps < 0:
        fall = np.argmax(copy[1:] < copy[:size - 1])
        raise ValueError(f"offsets must not decrease, but do after index {fall}")
    return copy


cdef inline bint is_like(PyObject* item, cnp.ndarray first) noexcept:
    cdef int axis
    if not (
        cnp.PyArray_CheckExact(<object>item)
        and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray>item)
        and cnp.PyArray_TYPE(<cnp.ndarray>item) == cnp.PyArray_TYPE(first)
        and cnp.PyArray_NDIM(<cnp.ndarray>item) == cnp.PyArray_NDIM(first)
    ):
        return False
    for axis in range(1, cnp.PyArray_NDIM(first)):
        if cnp.PyArray_DIM(<cnp.ndarray>item, axis) != cnp.PyArray_DIM(first, axis):
            return False
    return True


def join_alike(groups, /):
    """Return (joined array, offsets) for contiguous arrays of one type; or None for any others."""
    cdef tuple parts = tuple(groups)
    cdef PyObject** items = PySequence_Fast_ITEMS(parts)
    cdef Py_ssize_t count = len(parts)
    cdef Py_ssize_t i, size
    if not (count and cnp.PyArray_CheckExact(parts[0])):
        return None
    cdef cnp.ndarray first = parts[0]
    if not (cnp.PyArray_NDIM(first) and cnp.PyArray_ISNUMBER(first)):
        return None
    offsets, sources = np.empty(count + 1, np.int64), np.empty(count, np.uintp)
    cdef int64_t* bounds = <int64_t*>cnp.PyArray_DATA(offsets)
    cdef char** data = <char**>cnp.PyArray_DATA(sources)
    bounds[0] = 0
    for i in range(count):
        if i + 2 * AHEAD < count:
            prefetch(items[i + 2 * AHEAD])
            prefetch(<char*>items[i + 2 * AHEAD] + 64)
            if cnp.PyArray_CheckExact(<object>items[i + AHEAD]):
                prefetch(cnp.PyArray_DIMS(<cnp.ndarray>items[i + AHEAD]))
        if not is_like(items[i], first):
            return None
        bounds[i + 1] = bounds[i] + cnp.PyArray_DIM(<cnp.ndarray>items[i], 0)
        data[i] = cnp.PyArray_BYTES(<cnp.ndarray>items[i])
    cdef cnp.ndarray whole = np.empty((bounds[count], *(<object>first).shape[1:]), first.dtype)
    size = cnp.PyArray_NBYTES(whole) // max(bounds[count], 1)
    for i in range(count):
        if i + AHEAD < count:
            prefetch(data[i + AHEAD])
            prefetch(data[i + AHEAD] + 64)
            prefetch(data[i + AHEAD] + 128)
        memcpy(
            cnp.PyArray_BYTES(whole) + bounds[i] * size, data[i], (bounds[i + 1] - bounds[i]) * size
        )
    return whole, offsets


def plain_columns(x, y, bint flat, /):
    """Return [x, y] at one shape, if they are plain and x has y's shape or its last axis."""
    cdef cnp.ndarray across, up
    cdef cnp.npy_intp strides[MOST_AXES]
    cdef int last
    if not (is_plain_array(x) and is_plain_array(y)):
        return None
    across, up = <cnp.ndarray>x, <cnp.ndarray>y
    last = cnp.PyArray_NDIM(up) - 1
    if last < 0 or flat and last > 0:
        return None
    if cnp.PyArray_SAMESHAPE(across, up):
        return [x, y]
    if cnp.PyArray_NDIM(across) != 1 or cnp.PyArray_DIM(across, 0) != cnp.PyArray_DIM(up, last):
        return None
    if cnp.PyArray_ISBYTESWAPPED(across):
        return None
    memset(strides, 0, last * sizeof(cnp.npy_intp))
    strides[last] = cnp.PyArray_STRIDE(across, 0)
    repeated = cnp.PyArray_New(
        np.ndarray, last + 1, cnp.PyArray_DIMS(up), cnp.PyArray_TYPE(across), strides,
        cnp.PyArray_DATA(across), 0, 0, None,
    )
    cnp.set_array_base(repeated, x)
    return [repeated, y]
