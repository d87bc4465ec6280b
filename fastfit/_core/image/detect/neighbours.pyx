"""Look up the findings near a place, in time that does not grow with their number."""

from libc.math cimport floor
from libc.stdint cimport int64_t
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.random cimport next_random
from fastfit._kernels.pixel_table cimport Outline

cdef extern from "math.h":
    int ilogb(double value) nogil


cdef int open_neighbours(Neighbours* table, Finding* findings, Py_ssize_t count) except -1 nogil:
    cdef Py_ssize_t size = 16
    while size < 4 * count:
        size *= 2
    table.heads = <int*>allocate((size + count) * sizeof(int))
    table.findings, table.following = findings, table.heads + size
    table.mask, table.octaves = size - 1, 0
    memset(table.heads, -1, size * sizeof(int))
    return 0


cdef void close_neighbours(Neighbours* table) noexcept nogil:
    free(table.heads)


cdef inline int octave_of(double radius) noexcept nogil:
    return ilogb(max(1.0, min(radius, 2.0 ** 40)))


cdef inline int64_t cell_of(double place, int octave) noexcept nogil:
    return <int64_t>floor(place) >> octave + 3


cdef inline int* bucket(
    const Neighbours* table, int octave, int64_t column, int64_t row
) noexcept nogil:
    cdef uint64_t key = (<uint64_t>column << 36) + (<uint64_t>row << 8) + octave
    return &table.heads[next_random(&key) & table.mask]


cdef void enter(Neighbours* table, int index) noexcept nogil:
    cdef const Outline* outline = &table.findings[index].outline
    cdef int octave = octave_of(outline.radius)
    cdef int* head = bucket(table, octave, cell_of(outline.x, octave), cell_of(outline.y, octave))
    table.following[index] = head[0]
    head[0] = index
    table.octaves |= <uint64_t>1 << octave


cdef void visit_neighbours(
    const Neighbours* table, Finding* finding, double smallest, double largest, double reach,
    Visitor visit, void* state,
) noexcept nogil:
    """Visit every finding of such a radius whose centre is near, and maybe a few more.

    Near means within `reach` times the larger of the two radii.
    """
    cdef double x = finding.outline.x
    cdef double y = finding.outline.y
    cdef double span
    cdef int64_t row, column
    cdef int octave, index
    for octave in range(octave_of(smallest), octave_of(largest) + 1):
        if not table.octaves >> octave & 1:
            continue
        span = reach * max(finding.outline.radius, <double>(<int64_t>2 << octave))
        for row in range(cell_of(y - span, octave), cell_of(y + span, octave) + 1):
            for column in range(cell_of(x - span, octave), cell_of(x + span, octave) + 1):
                index = bucket(table, octave, column, row)[0]
                while index >= 0:
                    visit(finding, &table.findings[index], state)
                    index = table.following[index]
