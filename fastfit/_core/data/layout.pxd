# Where each group's points lie in a batch's arrays.
from libc.stdint cimport int64_t

from fastfit._core.base.types cimport MOST_AXES, Points
from fastfit._core.data.points cimport count_columns
from fastfit._kernels.point_table cimport MAX_COLUMNS, Column


cdef struct Layout:
    Points first  # the view of the first group, or of all the points if there are offsets
    const int64_t* offsets
    bint is_consecutive  # each group's points follow on from the last one's, in every column
    bint is_plain  # the kernels can read each group where it lies
    int axes  # leading axes of stacked arrays
    Py_ssize_t sizes[MOST_AXES]
    Py_ssize_t strides[MOST_AXES][2 * MAX_COLUMNS]  # of the values, then of the masks


cdef void lay_out(
    Layout* layout, int dimension, list columns, list masks, object offsets, bint omit
) noexcept
cdef int tile_width(const Layout* layout) noexcept nogil
cdef size_t tile_bytes(const Layout* layout, int width) noexcept nogil
cdef int gather_tile(
    const Layout* layout, Py_ssize_t group, int width, double* room, Layout* tile
) noexcept nogil


cdef inline void shift_column(
    const Layout* layout, int slot, const Column* first, Py_ssize_t group, Column* column
) noexcept nogil:
    cdef Py_ssize_t offset = 0
    cdef int axis
    if layout.offsets != NULL:
        offset = layout.offsets[group] * first.stride
    elif layout.axes:
        for axis in range(layout.axes - 1, 0, -1):
            offset += group % layout.sizes[axis] * layout.strides[axis][slot]
            group //= layout.sizes[axis]
        offset += group * layout.strides[0][slot]
    column.data = first.data + offset


cdef inline Py_ssize_t points_before(const Layout* layout, Py_ssize_t group) noexcept nogil:
    return group * layout.first.count if layout.offsets == NULL else layout.offsets[group]


cdef inline Py_ssize_t view_group(
    const Layout* layout, Py_ssize_t group, Points* points
) noexcept nogil:
    """Move a copy of the first view to this group; return how many points come before it."""
    cdef int i
    for i in range(count_columns(points)):
        shift_column(layout, i, &layout.first.values[i], group, &points.values[i])
    for i in range(points.mask_count):
        shift_column(layout, MAX_COLUMNS + i, &layout.first.masks[i], group, &points.masks[i])
    points.count = points_before(layout, group + 1) - points_before(layout, group)
    return points_before(layout, group)
