"""Pair concentric edges of opposite polarity as the two sides of a ring."""

from libc.stdlib cimport qsort

from fastfit._core.image.detect.neighbours cimport (
    Neighbours,
    close_neighbours,
    enter,
    open_neighbours,
    visit_neighbours,
)
from fastfit._core.image.measure.findings cimport Finding, Side

# A ring's hole is at least this share of it; a smaller one is a dot on a disc. Their centres
# agree to a pixel and this share of the radius.
cdef double SMALLEST_HOLE = 0.125
cdef double CONCENTRIC = 0.1


cdef void note_inner(Finding* finding, Finding* neighbour, void* state) noexcept nogil:
    """Remember the largest finding that lies concentrically inside this one."""
    cdef Finding** inner = <Finding**>state
    cdef double radius = neighbour.outline.radius
    cdef double allowed = min((finding.outline.radius - radius) / 2, 1 + CONCENTRIC * radius)
    if (
        allowed > 0 and radius > SMALLEST_HOLE * finding.outline.radius
        and (finding.outline.x - neighbour.outline.x) ** 2
        + (finding.outline.y - neighbour.outline.y) ** 2 < allowed * allowed
        and (inner[0] == NULL or radius > inner[0].outline.radius)
    ):
        inner[0] = neighbour


cdef int by_radius(const void* first, const void* second) noexcept nogil:
    cdef const Finding* a = <const Finding*>first
    cdef const Finding* b = <const Finding*>second
    return (a.outline.radius < b.outline.radius) - (a.outline.radius > b.outline.radius) or (
        a.fit - b.fit
    )


cdef int pair_rings(List* findings, int first_fit) except -1 nogil:
    """Name the sides of rings, from the outside in, among the findings from this fit on."""
    cdef Finding* items = <Finding*>findings.items
    cdef int count = findings.count
    cdef Finding* outer
    cdef Finding* inner
    cdef double radius
    cdef Neighbours table
    cdef int i
    if count < 2:
        return 0
    qsort(items, count, sizeof(Finding), by_radius)
    open_neighbours(&table, items, count)
    for i in range(count):
        if items[i].fit >= first_fit:
            enter(&table, i)
    for i in range(count):
        outer, inner = &items[i], NULL
        radius = outer.outline.radius
        if outer.fit >= first_fit and outer.side == Side.NO_RING:
            visit_neighbours(
                &table, outer, SMALLEST_HOLE * radius, radius, CONCENTRIC + 1 / radius, note_inner,
                &inner,
            )
        if inner != NULL and inner.side == Side.NO_RING and inner.polarity != outer.polarity:
            outer.side, inner.side, outer.mate = Side.OUTER, Side.INNER, inner - items
    close_neighbours(&table)
    return 0
