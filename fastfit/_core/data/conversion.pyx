"""Turn whatever the caller passed into a real NumPy array, and its mask."""

from numbers import Integral, Real

import numpy as np

from cpython.ref cimport PyObject
from libc.math cimport fabs

from fastfit._core.data.units import WITHOUT_UNITS, check_parts, library_of

from fastfit._core.base.types cimport MOST_AXES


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
    "M": "dates, which only a trend takes: as its own x, beside y, and in the usual calendar",
    "m": "durations, which only a trend takes, as its x; divide by np.timedelta64(1, 's')",
    "V": "records; pass one field for x and one for y",
    **dict.fromkeys("SUT", "text; convert it to numbers, as np.asarray(values, dtype=float)"),
}
# Float64 holds every integer up to this; nanosecond timestamps and hashes lie beyond it.
cdef long long EXACT_INTEGERS = 2**53
# Pillow's other modes hold a palette's indices, inks or hues, and not brightness.
cdef tuple PLAIN_MODES = ("1", "L", "I", "I;16", "I;16B", "I;16L", "F", "RGB", "RGBA")


cpdef bint may_have_unit(object values) except -1:
    """Rule out the usual containers quickly, for `units.check_units` takes as long as a fit."""
    if PyList_CheckExact(<PyObject*>values) and len(<list>values):
        values = (<list>values)[0]
    if values is None or cnp.PyArray_CheckExact(values) or isinstance(values, (float, int)):
        return False
    return isinstance(values, (list, tuple)) or library_of(type(values)) not in WITHOUT_UNITS


def is_missing_type(kind, /):
    """Whether this is the type of None or of `pandas.NA`."""
    return kind is type(None) or kind.__name__ == "NAType"


def objects_of(values, /):
    """Return a list or a column as an array of objects, in which no integer has been rounded."""
    for method in ("to_list", "to_pylist", "tolist"):
        if hasattr(type(values), method):
            return np.array(getattr(values, method)(), object)
    return np.array(values, object)


cdef cnp.ndarray with_exact_integers(cnp.ndarray objects, set kinds):
    items = [int(item) if isinstance(item, Integral) else item for item in objects.flat]
    dtype = np.longdouble
    if all([issubclass(kind, Integral) for kind in kinds]):
        low, high = min(items), max(items)
        if -2**63 <= low and high < 2**63:
            dtype = np.int64
        elif 0 <= low and high < 2**64:
            dtype = np.uint64
    return np.array(items, object).astype(dtype).reshape((<object>objects).shape)


cdef cnp.ndarray from_objects(cnp.ndarray array, str name):
    """Convert Decimals, Fractions and huge integers; a missing value becomes NaN."""
    kinds = set(map(type, array.flat))
    gaps = set(filter(is_missing_type, kinds))
    for kind in kinds - gaps:
        if issubclass(kind, (str, bytes)):
            raise TypeError(f"{name} holds {ADVICE['U']}")
        if issubclass(kind, (complex, np.complexfloating)):
            raise TypeError(f"{name} holds {ADVICE['c']}")
        if hasattr(kind, "year") or issubclass(kind, (np.datetime64, np.timedelta64)):
            raise TypeError(f"{name} holds {ADVICE['M']}")
        if not (issubclass(kind, Real) or hasattr(kind, "__float__")):
            raise TypeError(f"{name} must hold real numbers, not {kind.__name__}")
    if gaps:
        array = array.copy()
        array.flat = [np.nan if type(item) in gaps else item for item in array.flat]
    floats = array.astype(np.float64)
    if any([issubclass(kind, Integral) for kind in kinds]) and is_large(floats):
        return with_exact_integers(array, kinds)
    return floats


cdef bint is_large(floats) except -1:
    return (np.abs(floats) >= EXACT_INTEGERS).any()


cdef bint starts_small(cnp.ndarray floats) noexcept:
    """Whether the first point is below 2^53, so that any rounding is small beside the spread."""
    cdef int axes = cnp.PyArray_NDIM(floats)
    cdef Py_ssize_t i
    if axes == 0 or cnp.PyArray_SIZE(floats) == 0 or not cnp.PyArray_ISALIGNED(floats):
        return True
    for i in range(min(cnp.PyArray_DIM(floats, axes - 1), 3)):
        if not fabs(
            (<double*>(cnp.PyArray_BYTES(floats) + i * cnp.PyArray_STRIDE(floats, axes - 1)))[0]
        ) < EXACT_INTEGERS:
            return False
    return True


cdef cnp.ndarray unrounded(object values, cnp.ndarray floats, str name):
    """Convert again: NumPy rounds long integers to float64 if floats or gaps lie among them."""
    if cnp.PyArray_NDIM(floats) == 2 and hasattr(type(values), "columns"):
        if library_of(type(values)) == "pandas":  # by place, for its names may repeat
            parts = [values.iloc[:, i] for i in range(cnp.PyArray_DIM(floats, 1))]
        else:  # Arrow lists the columns, and Polars their names
            parts = [values[each] if isinstance(each, str) else each for each in values.columns]
        columns = [real_array(part, name) for part in parts]
        if all([column.dtype == np.float64 for column in columns]):
            return floats
        return np.stack(columns, axis=1, dtype=np.longdouble)
    dtype = str(getattr(values, "dtype", getattr(values, "type", "")))
    if isinstance(values, (list, tuple)) or "int" in dtype.lower():
        return from_objects(objects_of(values), name)
    return floats


cdef inline bint is_sequence(PyObject* values) noexcept:
    return PyList_CheckExact(values) or PyTuple_CheckExact(values)


cdef inline bint read_numbers(PyObject** items, Py_ssize_t count, double* out) noexcept:
    cdef Py_ssize_t i
    cdef long long whole
    cdef int overflow = 0
    for i in range(count):
        if PyFloat_Check(items[i]):
            out[i] = PyFloat_AS_DOUBLE(items[i])
        elif PyLong_CheckExact(items[i]):
            whole = PyLong_AsLongLongAndOverflow(items[i], &overflow)
            if overflow or not -EXACT_INTEGERS <= whole <= EXACT_INTEGERS:
                return False
            out[i] = whole
        else:
            return False
    return True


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


cdef bint is_plain_list(object values, int depth) except -1:
    """Whether no item, at any depth, can have a mask or a unit."""
    for item in values:
        if isinstance(item, (list, tuple)):
            if depth == MOST_AXES:  # as in a list that holds itself
                raise ValueError("the lists are nested too deeply to have a regular shape")
            if not is_plain_list(item, depth + 1):
                return False
        elif not (
            cnp.PyArray_CheckExact(item)
            or isinstance(item, (float, int, cnp.generic))
            or not hasattr(type(item), "__array__")
        ):
            return False
    return True


cdef tuple from_parts(object parts, str name):
    """Convert a list item by item, since NumPy would drop the items' masks and units."""
    check_parts(parts, name)
    pairs = [convert(np.nan if part is None else part, name) for part in parts]
    array = real_array([values if values.ndim else values[()] for values, _ in pairs], name)
    if all([mask is None for _, mask in pairs]):
        return array, None
    masks = [np.zeros(values.shape, bool) if mask is None else mask for values, mask in pairs]
    return array, np.array(masks)


cdef object own_mask(object values, cnp.ndarray array):
    """Return the values' mask or None. In pandas `mask` is a method, and in netCDF a bool."""
    mask = getattr(values, "mask", None)
    if isinstance(mask, np.ndarray) and mask.shape == (<object>array).shape:
        return np.asarray(mask, bool)
    return None


cdef object unwrapped(object values, str library):
    """Return what a container holds, where NumPy's own conversion would be lossy or slow."""
    if library == "pandas":  # NumPy would probe for three protocols, which takes longer than a fit
        held = values._values if hasattr(type(values), "_values") else values
        if cnp.PyArray_Check(held) or getattr(getattr(held, "dtype", None), "kind", "") != "M":
            return held
        # Dates in a time zone would otherwise become objects.
        plain = getattr(held.dtype, "numpy_dtype", getattr(held.dtype, "base", None))
        return np.asarray(held, plain)
    if library == "PIL" and getattr(values, "mode", "L") not in PLAIN_MODES:
        return values.convert("RGBA")
    if library == "pint":
        return getattr(values, "magnitude", values)
    if library == "dask" and hasattr(type(values), "__array__"):
        return values.compute()
    return values


cdef tuple convert(object values, str name):
    """Return the array, and its mask or None."""
    cdef cnp.ndarray array
    if values is None:
        raise TypeError(f"{name} must hold real numbers, not None")
    if name == "image" and (isinstance(values, (str, bytes)) or hasattr(values, "__fspath__")):
        raise TypeError(
            "image must be an array of pixels, not a file's path or bytes: read it first, as with "
            "cv2.imread or PIL.Image.open, or use the `fastfit detect` command"
        )
    array = from_plain_numbers(values)
    if array is not None:
        return array, None
    if isinstance(values, (list, tuple)) and not is_plain_list(values, 0):
        return from_parts(values, name)
    library = "numpy" if cnp.PyArray_Check(values) else library_of(type(values))
    try:
        held = np.asanyarray(unwrapped(values, library))
    except ValueError as error:
        raise ValueError(f"{name} has no regular shape: {error}") from None
    array, mask = held, None
    if not cnp.PyArray_CheckExact(held):
        array = np.asarray(held)
        mask = own_mask(held, array)
    if mask is None and held is not values and library != "pandas":
        mask = own_mask(values, array)
    kind = array.dtype.kind
    if kind == "O":
        return from_objects(array, name), mask
    if kind not in "biuf":
        raise TypeError(f"{name} holds {ADVICE.get(kind, array.dtype)}")
    if cnp.PyArray_TYPE(array) == cnp.NPY_DOUBLE and not cnp.PyArray_Check(values):
        if not starts_small(array) and is_large(array):
            array = unrounded(values, array, name)
    return (array if is_built_in(array) else array.astype(np.float64)), mask


cdef inline bint is_built_in(cnp.ndarray array) noexcept:
    return cnp.PyArray_TYPE(array) <= cnp.NPY_LONGDOUBLE or cnp.PyArray_TYPE(array) == NPY_HALF


cdef bint is_plain_array(object values) noexcept:
    return cnp.PyArray_CheckExact(values) and is_built_in(<cnp.ndarray>values)


cdef tuple array_and_mask(object values, str name):
    return (values, None) if is_plain_array(values) else convert(values, name)


cdef cnp.ndarray real_array(object values, str name):
    return values if is_plain_array(values) else convert(values, name)[0]


cdef object mask_of(object values):
    """Return the mask, or None. This converts again: `array_and_mask` gives both at once."""
    return None if cnp.PyArray_CheckExact(values) else convert(values, "values")[1]


cdef cnp.ndarray contiguous_floats(object values, str name):
    if is_plain_array(values) and cnp.PyArray_TYPE(values) == cnp.NPY_DOUBLE:
        if cnp.PyArray_ISCARRAY_RO(values):
            return values
    return cnp.PyArray_FROM_OTF(float_values(values, name), cnp.NPY_DOUBLE, cnp.NPY_ARRAY_IN_ARRAY)


def real_values(values, str name, /):
    """Return an array of a real dtype, not copied if it is one already, and its mask or None."""
    return array_and_mask(values, name)


def float_values(values, str name, /):
    """Return a float64 array, not copied if it is one already, in which masked entries are NaN."""
    array, mask = array_and_mask(values, name)
    return np.asarray(array if mask is None else np.where(mask, np.nan, array), np.float64)


def held_array(values, /):
    """Return the array that a container holds, whatever its dtype."""
    return np.asanyarray(unwrapped(values, library_of(type(values))))
