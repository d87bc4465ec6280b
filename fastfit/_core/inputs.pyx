"""View the caller's arrays as Points, without copying them.

Each view returns whatever must be kept alive for as long as the Points are used.
"""

from numbers import Real

import numpy as np

from cpython.ref cimport PyObject

from fastfit._core.points cimport start_points
from fastfit._kernels.point_table cimport UNWEIGHTED, Kind, X, Y

cdef extern from *:
    int NPY_HALF

cdef extern from "Python.h":  # on borrowed references, which cost no counting
    bint PyList_CheckExact(PyObject*)
    bint PyTuple_CheckExact(PyObject*)
    bint PyLong_CheckExact(PyObject*)
    bint PyFloat_Check(PyObject*)
    double PyFloat_AS_DOUBLE(PyObject*)
    long long PyLong_AsLongLongAndOverflow(PyObject*, int*)
    Py_ssize_t PySequence_Fast_GET_SIZE(PyObject*)
    PyObject** PySequence_Fast_ITEMS(PyObject*)

cnp.import_array()

COLUMN_NAMES = ("sigma_x", "sigma_y", "correlation")

cdef dict ADVICE = {
    "c": "complex numbers; pass the parts, as z.real and z.imag",
    "M": "datetimes; convert them to numbers, as (t - t[0]) / np.timedelta64(1, 's')",
    "m": "time spans; convert them to numbers, as t / np.timedelta64(1, 's')",
    "V": "records; pass one field for x and one for y",
    **dict.fromkeys("SUT", "text; convert it to numbers, as np.asarray(values, dtype=float)"),
}
cdef object ZERO = np.zeros(())


cdef cnp.ndarray from_objects(cnp.ndarray array, str name):
    """Convert Decimals, Fractions and huge integers; None is a missing value."""
    for kind in set(map(type, array.flat)):
        if issubclass(kind, (str, bytes)):
            raise TypeError(f"{name} holds {ADVICE['U']}")
        if issubclass(kind, (complex, np.complexfloating)):
            raise TypeError(f"{name} holds {ADVICE['c']}")
        if hasattr(kind, "year") or issubclass(kind, (np.datetime64, np.timedelta64)):
            raise TypeError(f"{name} holds {ADVICE['M']}")
        if not (issubclass(kind, Real) or hasattr(kind, "__float__") or kind is type(None)):
            raise TypeError(f"{name} must hold real numbers, not {kind.__name__}")
    return array.astype(np.float64)


cdef inline bint is_sequence(PyObject* values) noexcept:
    return PyList_CheckExact(values) or PyTuple_CheckExact(values)


cdef inline bint read_numbers(PyObject** items, Py_ssize_t count, double* out) noexcept:
    cdef Py_ssize_t i
    cdef int overflow = 0
    for i in range(count):
        if PyFloat_Check(items[i]):
            out[i] = PyFloat_AS_DOUBLE(items[i])
        elif PyLong_CheckExact(items[i]) and not overflow:
            out[i] = PyLong_AsLongLongAndOverflow(items[i], &overflow)
        else:
            return False
    return not overflow


cdef cnp.ndarray from_plain_numbers(object values):
    """Convert a number, or a list of numbers or pairs, ten times as fast as NumPy; or give None."""
    cdef PyObject* whole = <PyObject*>values
    cdef PyObject** items = &whole
    cdef cnp.npy_intp[2] sizes = [1, 2]
    cdef int axes = 0
    cdef cnp.ndarray array
    cdef double* out
    cdef Py_ssize_t i
    if is_sequence(whole):
        sizes[0] = PySequence_Fast_GET_SIZE(whole)
        axes = 2 if sizes[0] and is_sequence(PySequence_Fast_ITEMS(whole)[0]) else 1
    elif not isinstance(values, (float, int)):
        return None
    array = cnp.PyArray_EMPTY(axes, sizes, cnp.NPY_DOUBLE, 0)
    out = <double*>cnp.PyArray_DATA(array)
    if axes:
        if PySequence_Fast_GET_SIZE(whole) != sizes[0]:  # allocating can run other code
            return None
        items = PySequence_Fast_ITEMS(whole)
    if axes < 2:
        return array if read_numbers(items, sizes[0], out) else None
    for i in range(sizes[0]):
        if not (is_sequence(items[i]) and PySequence_Fast_GET_SIZE(items[i]) == 2):
            return None
        if not read_numbers(PySequence_Fast_ITEMS(items[i]), 2, out + 2 * i):
            return None
    return array


cdef cnp.ndarray convert(object values, str name):
    cdef cnp.ndarray array
    if values is None:
        raise TypeError(f"{name} must hold real numbers, not None")
    array = from_plain_numbers(values)
    if array is not None:
        return array
    try:
        # NumPy would probe for three protocols, which takes pandas longer than a fit.
        if type(values).__module__.startswith("pandas") and hasattr(type(values), "values"):
            values = values.values
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} has no regular shape: {error}") from None
    kind = array.dtype.kind
    if kind == "O":
        return from_objects(array, name)
    if kind not in "biuf":
        raise TypeError(f"{name} holds {ADVICE.get(kind, array.dtype)}")
    return array if is_built_in(array) else array.astype(np.float64)


cdef inline bint is_built_in(cnp.ndarray array) noexcept:
    return cnp.PyArray_TYPE(array) <= cnp.NPY_LONGDOUBLE or cnp.PyArray_TYPE(array) == NPY_HALF


cdef cnp.ndarray real_array(object values, str name):
    if cnp.PyArray_CheckExact(values) and is_built_in(<cnp.ndarray>values):
        return <cnp.ndarray>values
    return convert(values, name)


cdef object mask_of(object values):
    """Return a masked array's mask, or None."""
    if cnp.PyArray_CheckExact(values) or not cnp.PyArray_Check(values):
        return None
    mask = getattr(values, "mask", None)
    return np.asarray(mask) if isinstance(mask, np.ndarray) else None


cdef cnp.ndarray contiguous_floats(object values, str name):
    cdef cnp.ndarray array = real_array(values, name)
    if cnp.PyArray_TYPE(array) == cnp.NPY_DOUBLE and cnp.PyArray_ISCARRAY_RO(array):
        if mask_of(values) is None:
            return array
    return np.require(float_values(values, name), requirements="CA")


cdef void describe(cnp.ndarray array, int axis, Column* column) noexcept:
    """Describe the run along `axis` from the first element; a scalar repeats for ever."""
    cdef int number = cnp.PyArray_TYPE(array)
    cdef int size = cnp.PyArray_ITEMSIZE(array)
    column.data = cnp.PyArray_BYTES(array)
    column.stride = cnp.PyArray_STRIDE(array, axis) if cnp.PyArray_NDIM(array) else 0
    column.size = size
    column.swapped = cnp.PyArray_ISBYTESWAPPED(array)
    column.awkward = column.swapped or not cnp.PyArray_CHKFLAGS(array, cnp.NPY_ARRAY_ALIGNED)
    if number == cnp.NPY_DOUBLE:
        column.kind = Kind.FLOAT64
    elif number == cnp.NPY_FLOAT:
        column.kind = Kind.FLOAT32
    elif number == NPY_HALF:
        column.kind = Kind.FLOAT16
    elif number == cnp.NPY_LONGDOUBLE:
        column.kind = Kind.LONG_DOUBLE
    else:  # the integer kinds run from 8 bytes down to 1
        column.kind = <Kind>(
            <int>(Kind.INT64 if cnp.PyTypeNum_ISSIGNED(number) else Kind.UINT64)
            + (size < 8) + (size < 4) + (size < 2)
        )
    column.stored = column.kind


cdef inline void describe_pair(cnp.ndarray array, Column* columns) noexcept:
    describe(array, 0, &columns[0])
    columns[1] = columns[0]
    columns[1].data += cnp.PyArray_STRIDE(array, cnp.PyArray_NDIM(array) - 1)


cdef object view_pairs(object values, Points* points):
    cdef cnp.ndarray array = real_array(values, "x")
    cdef int axes = cnp.PyArray_NDIM(array)
    cdef cnp.npy_intp* sizes = cnp.PyArray_DIMS(array)
    if axes == 1 and sizes[0] == 0:
        array = array.reshape(0, 2)
    elif not (axes == 2 and sizes[1] == 2 or axes == 3 and sizes[1] == 1 and sizes[2] == 2):
        hint = "; transpose it, or pass its rows as x, y" if axes == 2 and sizes[0] == 2 else ""
        raise ValueError(
            "without y, the points must have shape (n, 2) or (n, 1, 2), "
            f"not {(<object>array).shape}{hint}"
        )
    start_points(points, UNWEIGHTED, cnp.PyArray_DIM(array, 0))
    describe_pair(array, points.values)
    mask = mask_of(values)
    if mask is None or points.count == 0:
        return array
    describe_pair(mask, points.masks)
    points.mask_count = 2
    return array, mask


cdef inline object with_mask(object values, cnp.ndarray array, Points* points):
    mask = mask_of(values)
    if mask is None:
        return array
    describe(mask, 0, &points.masks[points.mask_count])
    points.mask_count += 1
    return array, mask


cdef object view_points(object x, object y, Points* points):
    """View x and y, or one array of pairs."""
    cdef cnp.ndarray across, up
    if y is None:
        return view_pairs(x, points)
    across = real_array(x, "x")
    up = real_array(y, "y")
    if cnp.PyArray_NDIM(across) != 1 or cnp.PyArray_NDIM(up) != 1:
        raise ValueError(
            "x and y must be one-dimensional, "
            f"not of shapes {(<object>across).shape} and {(<object>up).shape}"
        )
    if cnp.PyArray_DIM(across, 0) != cnp.PyArray_DIM(up, 0):
        raise ValueError(f"x and y must have the same length, not {len(across)} and {len(up)}")
    start_points(points, UNWEIGHTED, cnp.PyArray_DIM(across, 0))
    describe(across, 0, &points.values[X])
    describe(up, 0, &points.values[Y])
    if across is x and up is y:
        return None
    return with_mask(x, across, points), with_mask(y, up, points)


cdef object view_column(object values, str name, Points* points):
    """Add a column: one value for each point, or one for all."""
    cdef cnp.ndarray array = real_array(values, name)
    cdef int axes = cnp.PyArray_NDIM(array)
    if axes > 1 or axes == 1 and cnp.PyArray_DIM(array, 0) != points.count:
        raise ValueError(
            f"{name} must have the points' length, {points.count}, "
            f"not shape {(<object>array).shape}"
        )
    describe(array, 0, &points.values[points.columns])
    points.columns += 1
    return with_mask(values, array, points)


cdef tuple error_columns(object sigma_x, object sigma_y, object correlation):
    """Return the three columns named by COLUMN_NAMES; one left out is zero."""
    return tuple([ZERO if values is None else values for values in (sigma_x, sigma_y, correlation)])


def real_values(values, str name, /):
    """Return an array of a real dtype, not copied if it is one already, and its mask or None."""
    return real_array(values, name), mask_of(values)


def float_values(values, str name, /):
    """Return a float64 array, not copied if it is one already, in which masked entries are NaN."""
    array, mask = real_values(values, name)
    return np.asarray(array if mask is None else np.where(mask, np.nan, array), np.float64)
