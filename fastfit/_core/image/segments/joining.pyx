"""Join pieces that continue one another across a gap."""

from libc.math cimport fabs, sqrt
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.image.segments.pieces cimport Piece, Point

# How far the ends of joined pieces may lie from their common chord, in pixels of their level. Twice
# this is still under the 2 pixels that separate the closest parallel edges.
cdef double NEAR = 0.8
# Lenses and curled paper bow a long line. Pieces that meet end to end may therefore lie this share
# of the chord's length from it.
cdef double BOW = 0.004
# Pieces may overlap by this many pixels, as their ends are rounded.
cdef double OVERLAP = 4
# A coarse piece stops up to this many pixels short of a fine one that it runs into.
cdef double COARSE_GAP = 8
# Ends are sought this many pixels to each side of a segment's own line.
cdef double ASIDE = 2
# The side of a cell of the grid of ends, in pixels.
cdef int CELL = 16


cdef struct Grid:
    int columns, rows
    Py_ssize_t* firsts  # each cell's first end, as 2 piece + side; or -1
    Py_ssize_t* nexts


cdef inline double length(Point a, Point b) noexcept nogil:
    return sqrt((b.x - a.x) ** 2 + (b.y - a.y) ** 2)


cdef inline int cell(double place, int count) noexcept nogil:
    return <int>min(max(place / CELL, 0), count - 1)


cdef inline double distance_from(Point point, Point a, Point b) noexcept nogil:
    """Return the distance from the line through a and b."""
    return fabs((point.x - a.x) * (b.y - a.y) - (point.y - a.y) * (b.x - a.x)) / length(a, b)


cdef bint is_collinear(
    const Piece* pieces, Py_ssize_t first, Point a, Point b, double allowed
) noexcept nogil:
    """Return whether a piece, and all that follow it, lie along the chord from a to b."""
    cdef int side
    while first >= 0:
        for side in range(2):
            if distance_from(pieces[first].ends[side], a, b) > max(
                NEAR * pieces[first].scale, allowed
            ):
                return False
        first = pieces[first].following
    return True


cdef bint continues(
    const Piece* pieces, Py_ssize_t leader, Point back, Point tip, Py_ssize_t end
) noexcept nogil:
    """Return whether the free piece with this end carries on a segment from `back` to `tip`."""
    cdef const Piece* piece = &pieces[end // 2]
    cdef Point near = piece.ends[end & 1], far = piece.ends[1 - (end & 1)]
    cdef double allowed = NEAR * piece.scale
    if distance_from(tip, near, far) <= 2 * allowed:
        allowed = max(allowed, BOW * length(back, far))
    return is_collinear(pieces, end // 2, back, far, allowed) and is_collinear(
        pieces, leader, back, far, allowed
    )


cdef Py_ssize_t nearest_beyond(
    const Piece* pieces, const Grid* grid, Py_ssize_t leader, Point back, Point tip, double max_gap
) noexcept nogil:
    """Return the nearest end of a free piece that continues a segment past its tip, or -1."""
    cdef double chord = length(back, tip)
    cdef double cos = (tip.x - back.x) / chord, sin = (tip.y - back.y) / chord
    cdef double along = -OVERLAP, least = max_gap + COARSE_GAP
    cdef Py_ssize_t best = -1
    cdef Py_ssize_t end
    cdef const Piece* piece
    cdef Point near, far
    cdef double x, y, half, wide, high, gap
    cdef int row, column
    while along < least:  # through the cells along the line
        half = min(least - along, CELL) / 2
        x, y = tip.x + (along + half) * cos, tip.y + (along + half) * sin
        wide, high = half * fabs(cos) + ASIDE, half * fabs(sin) + ASIDE
        if not (-CELL < x < (grid.columns + 1) * CELL and -CELL < y < (grid.rows + 1) * CELL):
            break
        for row in range(cell(y - high, grid.rows), cell(y + high, grid.rows) + 1):
            for column in range(cell(x - wide, grid.columns), cell(x + wide, grid.columns) + 1):
                end = grid.firsts[<Py_ssize_t>row * grid.columns + column]
                while end >= 0:
                    piece = &pieces[end // 2]
                    near, far = piece.ends[end & 1], piece.ends[1 - (end & 1)]
                    gap = (near.x - tip.x) * cos + (near.y - tip.y) * sin
                    if (
                        end // 2 > leader
                        and piece.leader == end // 2
                        and -OVERLAP < gap <= min(least, max_gap + COARSE_GAP * (piece.scale > 1))
                        and (far.x - tip.x) * cos + (far.y - tip.y) * sin > max(gap, 0)
                        and continues(pieces, leader, back, tip, end)
                    ):
                        best, least = end, gap
                    end = grid.nexts[end]
        along += CELL
    return best


cdef void extend(Piece* pieces, const Grid* grid, Py_ssize_t leader, double max_gap) noexcept nogil:
    cdef Point[2] ends = [pieces[leader].ends[0], pieces[leader].ends[1]]
    cdef Piece* piece
    cdef Py_ssize_t end
    cdef int side
    for side in range(2):
        while True:
            end = nearest_beyond(pieces, grid, leader, ends[1 - side], ends[side], max_gap)
            if end < 0:
                break
            piece = &pieces[end // 2]
            piece.leader, piece.following = leader, pieces[leader].following
            pieces[leader].following, ends[side] = end // 2, piece.ends[1 - (end & 1)]


cdef int join(Pieces* found, double max_gap, int width, int height) except -1 nogil:
    """Link the pieces of each segment to its leader, which is the one that was found first."""
    cdef Piece* pieces = <Piece*>found.all.items
    cdef Grid grid = Grid(width // CELL + 1, height // CELL + 1, NULL, NULL)
    cdef Py_ssize_t cells = <Py_ssize_t>grid.columns * grid.rows
    cdef Py_ssize_t i, at
    cdef Point end
    grid.firsts = <Py_ssize_t*>allocate((cells + 2 * found.all.count) * sizeof(Py_ssize_t))
    grid.nexts = grid.firsts + cells
    memset(grid.firsts, -1, cells * sizeof(Py_ssize_t))
    for i in range(2 * found.all.count):
        end = pieces[i // 2].ends[i & 1]
        at = <Py_ssize_t>cell(end.y, grid.rows) * grid.columns + cell(end.x, grid.columns)
        grid.nexts[i], grid.firsts[at] = grid.firsts[at], i
    try:
        for i in range(found.all.count):
            if pieces[i].leader == i:
                extend(pieces, &grid, i, max_gap)
            if i % 1024 == 0:
                check_interrupt()
    finally:
        free(grid.firsts)
    return 0
