"""View the caller's arrays as Points, without copying them.

Each view returns whatever must be kept alive for as long as the Points are used.
"""

import numpy as np

from fastfit._core.data.units import check_units

from fastfit._core.data.conversion cimport array_and_mask, is_plain_array, may_have_unit
from fastfit._core.data.points cimport start_points
from fastfit._kernels.point_table cimport (
    PLANE,
    SIGMA_X,
    UNWEIGHTED,
    WEIGHTED,
    WITH_ERRORS,
    Kind,
    X,
    Y,
)


cdef extern from *:
    int NPY_HALF

cnp.import_array()

ERROR_NAMES = ("sigma_x", "sigma_y", "correlation")
cdef object ZERO = np.zeros(())


cdef void describe(cnp.ndarray array, int axis, Column* column) noexcept:
    """Describe the run along `axis` from the first element; a scalar gets a stride of zero."""
    cdef int number = cnp.PyArray_TYPE(array)
    cdef int size = cnp.PyArray_ITEMSIZE(array)
    column.data = cnp.PyArray_BYTES(array)
    column.stride = cnp.PyArray_STRIDE(array, axis) if cnp.PyArray_NDIM(array) else 0
    column.origin = 0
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


cdef inline void describe_rows(cnp.ndarray array, int dimension, Column* columns) noexcept:
    cdef int axis
    describe(array, 0, &columns[0])
    for axis in range(1, dimension):
        columns[axis] = columns[0]
        columns[axis].data += axis * cnp.PyArray_STRIDE(array, cnp.PyArray_NDIM(array) - 1)


cdef int refuse_shape(tuple shape, int least, int most) except -1:
    size = least if least == most else f"{least} or {most}"
    hint = ""
    if len(shape) == 2 and least <= shape[0] <= most:
        hint = "; transpose it" + (", or pass its rows as x, y" if shape[0] == PLANE else "")
    raise ValueError(
        f"{'without y, ' if least == PLANE else ''}the points must have shape (n, {size}) or "
        f"(n, 1, {size}), not {shape}{hint}"
    )


cdef object view_cloud(object values, int least, int most, Points* points):
    """View one array of points, whose dimension is within these bounds."""
    cdef cnp.ndarray array
    if is_plain_array(values):
        array, mask = <cnp.ndarray>values, None
    else:
        array, mask = array_and_mask(values, "x" if least == PLANE else "points")
    cdef int axes = cnp.PyArray_NDIM(array)
    cdef cnp.npy_intp* sizes = cnp.PyArray_DIMS(array)
    cdef int dimension = least
    if axes == 1 and sizes[0] == 0:
        array = array.reshape(0, least)
    elif (axes == 2 or axes == 3 and sizes[1] == 1) and least <= sizes[axes - 1] <= most:
        dimension = sizes[axes - 1]
    else:
        refuse_shape((<object>array).shape, least, most)
    start_points(points, dimension, UNWEIGHTED, cnp.PyArray_DIM(array, 0))
    describe_rows(array, dimension, points.values)
    if mask is None or points.count == 0:
        return array
    describe_rows(mask, dimension, points.masks)
    points.mask_count = dimension
    return array, mask


cdef inline object with_mask(object mask, cnp.ndarray array, Points* points):
    if mask is None:
        return array
    describe(mask, 0, &points.masks[points.mask_count])
    points.mask_count += 1
    return array, mask


cdef object view_points(object x, object y, Points* points):
    """View x and y, or one array of pairs."""
    cdef cnp.ndarray across, up
    if y is None:
        return view_cloud(x, PLANE, PLANE, points)
    x_mask = y_mask = None
    if is_plain_array(x) and is_plain_array(y):
        across, up = <cnp.ndarray>x, <cnp.ndarray>y
    else:
        if may_have_unit(x):
            check_units(x, y, {})
        across, x_mask = array_and_mask(x, "x")
        up, y_mask = array_and_mask(y, "y")
    if cnp.PyArray_NDIM(across) != 1 or cnp.PyArray_NDIM(up) != 1:
        raise ValueError(
            "x and y must be one-dimensional, "
            f"not of shapes {(<object>across).shape} and {(<object>up).shape}"
        )
    if cnp.PyArray_DIM(across, 0) != cnp.PyArray_DIM(up, 0):
        raise ValueError(f"x and y must have the same length, not {len(across)} and {len(up)}")
    start_points(points, PLANE, UNWEIGHTED, cnp.PyArray_DIM(across, 0))
    describe(across, 0, &points.values[X])
    describe(up, 0, &points.values[Y])
    if across is x and up is y:
        return None
    return with_mask(x_mask, across, points), with_mask(y_mask, up, points)


cdef object view_column(object values, str name, int column, Points* points):
    """View an extra column: one value for each point, or one for all."""
    cdef cnp.ndarray array
    array, mask = array_and_mask(values, name)
    cdef int axes = cnp.PyArray_NDIM(array)
    if axes > 1 or axes == 1 and cnp.PyArray_DIM(array, 0) != points.count:
        raise ValueError(
            f"{name} must have the points' length, {points.count}, "
            f"not shape {(<object>array).shape}"
        )
    describe(array, 0, &points.values[column])
    return with_mask(mask, array, points)


cdef object view_weights(object weights, Points* points):
    points.extras = WEIGHTED
    return view_column(weights, "weights", points.dimension, points)


cdef object view_errors(tuple errors, Points* points):
    """View the three columns named by ERROR_NAMES; one that is None is zero."""
    points.extras = WITH_ERRORS
    return [
        view_column(ZERO if errors[i] is None else errors[i], ERROR_NAMES[i], SIGMA_X + i, points)
        for i in range(WITH_ERRORS)
    ]
