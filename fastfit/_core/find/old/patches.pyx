"""Find a pixel grid that holds only in patches: one seen in perspective, or stored in float32.

Around a point of a digitised curve, its neighbours lie in a few evenly spaced rows.
"""

from libc.math cimport INFINITY, fabs, floor, hypot, sqrt

from fastfit._core.data.points cimport kernels
from fastfit._kernels.point_table cimport BLOCK

cdef enum:
    NEIGHBOURS = 10

# Heights are in units of the distance to the nearest neighbour. One under FLAT is in its row, and
# the next row lies at least NEXT_ROW away.
cdef double FLAT = 0.03
cdef double NEXT_ROW = 0.15
cdef double ROW_TOLERANCE = 0.1
# The points of an evenly sampled circle lie in rows 1, 3, 6, 10 and 15.
cdef double LAST_ROW = 7
cdef int FEWEST_OFF_ROW = 3
# Two evenly sampled curves side by side make rows too. But their points come abreast, within this
# of each other, or a path through them zigzags to over this many times its span.
cdef double ABREAST = 0.3
cdef int MOST_ABREAST = 2
cdef double ZIGZAG = 1.5
# Patches are tried until two show rows or three do not. A flat one says nothing.
cdef int MOST_PATCHES = 16
cdef int STRIDE = 7  # between their places in the list, so that the first few lie apart
cdef int WANTED = 2
cdef int MOST_REFUSALS = 3


cdef struct Offset:
    double x, y
    double key  # by which a list of them is sorted


cdef inline void insert(Offset* offsets, int last, Offset offset) noexcept nogil:
    while last and offsets[last - 1].key > offset.key:
        offsets[last] = offsets[last - 1]
        last -= 1
    offsets[last] = offset


cdef inline void insert_if_new(Offset* near, Offset offset) noexcept nogil:
    cdef int i = NEIGHBOURS - 1
    while i >= 0 and near[i].key >= offset.key:
        if near[i].x == offset.x and near[i].y == offset.y:
            return
        i -= 1
    insert(near, NEIGHBOURS - 1, offset)


cdef void find_neighbours(
    const double* x, const double* y, int count, int centre, double per_size, Offset* near
) noexcept nogil:
    """List the nearest distinct points by their squared distances; too few leave zero offsets."""
    cdef double squares[BLOCK]
    cdef double dx, dy
    cdef Py_ssize_t i
    for i in range(NEIGHBOURS):
        near[i] = Offset(0, 0, INFINITY)
    for i in range(count):
        dx, dy = (x[i] - x[centre]) * per_size, (y[i] - y[centre]) * per_size
        squares[i] = dx * dx + dy * dy
    for i in range(count):
        if squares[i] < near[NEIGHBOURS - 1].key and squares[i] > 0:
            dx, dy = (x[i] - x[centre]) * per_size, (y[i] - y[centre]) * per_size
            insert_if_new(near, Offset(dx, dy, squares[i]))


cdef bint is_one_curve(const Offset* near) noexcept nogil:
    cdef Offset path[NEIGHBOURS + 1]
    cdef Offset far = near[0]
    cdef double length = 0
    cdef int i, last = 0, abreast = 0
    while last < NEIGHBOURS and near[last].key < INFINITY:
        far = near[last]
        last += 1
    path[0] = Offset(0, 0, 0)
    for i in range(last):
        insert(path, i + 1, Offset(near[i].x, near[i].y, near[i].x * far.x + near[i].y * far.y))
    for i in range(last):
        length += hypot(path[i + 1].x - path[i].x, path[i + 1].y - path[i].y)
        abreast += path[i + 1].key - path[i].key < ABREAST * sqrt(near[0].key * far.key)
    return abreast <= MOST_ABREAST and length * sqrt(far.key) < ZIGZAG * (
        path[last].key - path[0].key
    )


cdef double cell_of(const Offset* near) noexcept nogil:
    """Return the area of the patch's cell; 0 if it is too flat to say, or -1 if it has no rows."""
    cdef double heights[NEIGHBOURS]
    cdef double first_row = INFINITY
    cdef double row
    cdef int i, off_row = 0
    for i in range(NEIGHBOURS):
        heights[i] = fabs(near[0].x * near[i].y - near[0].y * near[i].x) / near[0].key
        if heights[i] > FLAT:
            first_row = min(first_row, heights[i])
            off_row += 1
    if off_row < FEWEST_OFF_ROW:
        return 0
    for i in range(NEIGHBOURS):
        row = heights[i] / first_row
        if first_row < NEXT_ROW or row > LAST_ROW or fabs(row - floor(row + 0.5)) > ROW_TOLERANCE:
            return -1
    return first_row * near[0].key if is_one_curve(near) else -1


cdef double patch_step(const double* x, const double* y, int count) noexcept nogil:
    """Return the grid's step, or 0."""
    cdef double size = max(kernels.largest(x, count), kernels.largest(y, count))
    cdef Offset near[NEIGHBOURS]
    cdef double least = INFINITY
    cdef double cell
    cdef int patch, centre, shown = 0, refusals = 0
    for patch in range(min(count, MOST_PATCHES)):
        centre = patch * STRIDE % MOST_PATCHES * count // MOST_PATCHES
        find_neighbours(x, y, count, centre, 1 / size, near)
        cell = cell_of(near)
        refusals += cell < 0
        if cell > 0:
            shown, least = shown + 1, min(least, cell)
        if shown == WANTED:
            return size * sqrt(least)
        if refusals == MOST_REFUSALS:
            break
    return 0
