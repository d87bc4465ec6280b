"""Describe a batch's arrays, and gather scattered groups into tiles that are quick to read.

In a stack of frames each pixel's series has one point in every frame. Read alone, it would wait on
memory for each; a tile reads a run of neighbouring pixels from each frame.
"""

cimport numpy as cnp
from libc.string cimport memcpy

from fastfit._core.data.inputs cimport describe
from fastfit._core.data.points cimport (
    is_plain,
    kernels,
    plain_column,
    start_points,
    takes_every_point,
)
from fastfit._kernels.point_table cimport MOST_ACROSS, RUN, WIDEST, Extras

cnp.import_array()

# Points in a tile, so that it stays in cache.
cdef Py_ssize_t USUAL_TILE = 8192
# Groups in a tile, even if that makes it larger, so that whole cache lines of a frame are used.
cdef Py_ssize_t USUAL_WIDTH = 32
# The most points in a tile: 8 MB a column.
cdef Py_ssize_t LARGEST_TILE = 1 << 20
# Fewer groups in a tile than this are not worth gathering.
cdef Py_ssize_t LEAST_WIDTH = 4


cdef inline Column* column_in(Points* points, int slot) noexcept:
    return &points.values[slot] if slot < MAX_COLUMNS else &points.masks[slot - MAX_COLUMNS]


cdef void add_axis(Layout* layout, list slots, int axis) noexcept:
    """Merge it into the previous axis if strides allow: each axis costs a division per group."""
    cdef cnp.ndarray array = slots[0][1]
    cdef Py_ssize_t size = cnp.PyArray_DIM(array, axis)
    cdef bint joins = layout.axes > 0
    cdef int slot
    if size == 1:
        return
    for slot, array in slots:
        if joins and layout.strides[layout.axes - 1][slot] != size * array.strides[axis]:
            joins = False
    if joins:
        layout.sizes[layout.axes - 1] *= size
    else:
        layout.sizes[layout.axes] = size
        layout.axes += 1
    for slot, array in slots:
        layout.strides[layout.axes - 1][slot] = array.strides[axis]


cdef void lay_out(
    Layout* layout, int dimension, list columns, list masks, object offsets, bint omit
) noexcept:
    cdef list slots = [*enumerate(columns), *enumerate(masks, MAX_COLUMNS)]
    cdef cnp.ndarray array = columns[0]
    cdef int last = cnp.PyArray_NDIM(array) - 1
    cdef Column* column
    cdef int axis, slot
    start_points(
        &layout.first, dimension, <Extras>(len(columns) - dimension), cnp.PyArray_DIM(array, last)
    )
    layout.first.mask_count = len(masks)
    layout.first.omit = omit
    layout.offsets = NULL
    if offsets is not None:
        layout.offsets = <const int64_t*>cnp.PyArray_DATA(<cnp.ndarray>offsets)
    layout.axes = 0
    for axis in range(last):
        add_axis(layout, slots, axis)
    layout.is_consecutive = layout.axes <= 1
    layout.is_plain = takes_every_point(&layout.first)
    for slot, array in slots:
        column = column_in(&layout.first, slot)
        describe(array, last, column)
        layout.is_plain &= is_plain(column)
        if layout.axes and layout.strides[0][slot] != layout.first.count * column.stride:
            layout.is_consecutive = False


cdef inline bint is_crosswise(const Column* column, Py_ssize_t across) noexcept nogil:
    """Whether neighbouring groups lie closer in memory than a group's own points do."""
    return across != 0 and max(across, -across) < max(column.stride, -column.stride)


cdef int tile_width(const Layout* layout) noexcept nogil:
    """Return how many groups to gather at a time, or 0 if they are best read where they lie."""
    cdef Py_ssize_t count = layout.first.count
    cdef Py_ssize_t width
    if layout.is_consecutive or layout.is_plain or count == 0:
        return 0
    width = max(USUAL_WIDTH, min(USUAL_TILE // count // RUN * RUN, <Py_ssize_t>MOST_ACROSS))
    width = min(width, LARGEST_TILE // count, layout.sizes[layout.axes - 1])
    return <int>width if width >= LEAST_WIDTH else 0


cdef inline Py_ssize_t pitch_of(Py_ssize_t count) noexcept nogil:
    """Pad a group to an odd number of vectors, so that neighbours do not share cache sets."""
    return ((count + WIDEST - 1) // WIDEST | 1) * WIDEST


cdef size_t tile_bytes(const Layout* layout, int width) noexcept nogil:
    return count_columns(&layout.first) * width * pitch_of(layout.first.count) * sizeof(double)


cdef Py_ssize_t gather_column(
    Column* column, Py_ssize_t across, int width, int count, double* room
) noexcept nogil:
    """Make a column plain for these groups; return the new stride from one group to the next."""
    cdef Py_ssize_t pitch = pitch_of(count) if across else 0
    cdef Column source = column[0]
    cdef int group
    if is_plain(column):
        return across
    column[0] = plain_column(room)
    column.stored = source.stored
    if is_crosswise(&source, across):
        kernels.convert_across(&source, across, width, count, pitch, room)
    elif across == count * source.stride != 0:
        pitch = count
        kernels.convert(&source, 0, width * count, room)
    else:
        for group in range(width if across else 1):
            kernels.convert(&source, 0, count, room + group * pitch)
            source.data += across
    return pitch * sizeof(double)


cdef int gather_tile(
    const Layout* layout, Py_ssize_t group, int width, double* room, Layout* tile
) noexcept nogil:
    """Lay out up to `width` groups from this one as plain float64; return how many."""
    cdef int last = layout.axes - 1
    cdef int count = <int>layout.first.count
    cdef int slot
    width = <int>min(<Py_ssize_t>width, layout.sizes[last] - group % layout.sizes[last])
    tile.first = layout.first
    view_group(layout, group, &tile.first)
    tile.offsets, tile.axes, tile.sizes[0] = NULL, 1, width
    tile.is_consecutive, tile.is_plain = False, takes_every_point(&layout.first)
    memcpy(tile.strides[0], layout.strides[last], sizeof(tile.strides[0]))
    for slot in range(count_columns(&tile.first)):
        if slot >= tile.first.dimension and tile.first.values[slot].stride == 0:
            continue  # York's fit must still see that it is a scalar
        tile.strides[0][slot] = gather_column(
            &tile.first.values[slot], layout.strides[last][slot], width, count, room
        )
        room += width * pitch_of(count)
    return width
