"""Turn whatever the caller passed into a real NumPy array, and its mask."""

from numbers import Real

import numpy as np

from cpython.ref cimport PyObject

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

cdef dict ADVICE = {
    "c": "complex numbers; pass the parts, as z.real and z.imag",
    "M": "datetimes; convert them to numbers, as (t - t[0]) / np.timedelta64(1, 's')",
    "m": "time spans; convert them to numbers, as t / np.timedelta64(1, 's')",
    "V": "records; pass one field for x and one for y",
    **dict.fromkeys("SUT", "text; convert it to numbers, as np.asarray(values, dtype=float)"),
}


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


def real_values(values, str name, /):
    """Return an array of a real dtype, not copied if it is one already, and its mask or None."""
    return real_array(values, name), mask_of(values)


def float_values(values, str name, /):
    """Return a float64 array, not copied if it is one already, in which masked entries are NaN."""
    array, mask = real_values(values, name)
    return np.asarray(array if mask is None else np.where(mask, np.nan, array), np.float64)
