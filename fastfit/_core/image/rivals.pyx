"""Settle findings against their neighbours: drop duplicates, and join the sides of rings."""

from libc.math cimport M_PI, cos, fabs, floor, ldexp, sin, sqrt
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free, qsort
from libc.string cimport memset

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.random cimport next_random
from fastfit._core.image.findings cimport (
    SECTORS,
    Finding,
    count_sectors,
    distance_outside,
    ovality,
    place_at,
)
from fastfit._kernels.pixel_table cimport Outline

cdef extern from "math.h":
    int ilogb(double value) nogil

# Two outlines follow one edge where they are within this many of its widths, which is just less
# than a resolved ring's sides, plus this many times what it strays from them.
cdef double SAME_EDGE_WIDTHS = 2.6
cdef double SAME_EDGE_MISFITS = 7
# A ring's hole is at least this share of it; a smaller one is a dot on a disc. Their centres
# agree to a pixel and this share of the radius.
cdef double SMALLEST_HOLE = 0.125
cdef double CONCENTRIC = 0.1

cdef double SECTOR_COS[SECTORS]
cdef double SECTOR_SIN[SECTORS]
SECTOR_COS[:] = [cos(2 * M_PI * (sector + 0.5) / SECTORS) for sector in range(SECTORS)]
SECTOR_SIN[:] = [sin(2 * M_PI * (sector + 0.5) / SECTORS) for sector in range(SECTORS)]


cdef struct Grid:
    # A hash table of findings by octave of radius, and by place in cells that suit that octave.
    int* heads  # -1 ends a list
    int* following
    uint64_t mask


ctypedef void (*Visitor)(Finding* finding, Finding* neighbour, void* state) noexcept nogil


cdef int open_grid(Grid* grid, Py_ssize_t count) except -1 nogil:
    cdef Py_ssize_t size = 16
    while size < 4 * count:
        size *= 2
    grid.heads = <int*>allocate((size + count) * sizeof(int))
    grid.following = grid.heads + size
    grid.mask = size - 1
    memset(grid.heads, -1, size * sizeof(int))
    return 0


cdef inline int* bucket(const Grid* grid, int octave, int64_t column, int64_t row) noexcept nogil:
    cdef uint64_t key = (<uint64_t>column << 36) + (<uint64_t>row << 8) + octave
    return &grid.heads[next_random(&key) & grid.mask]


cdef inline double cells_per_pixel(int octave) noexcept nogil:
    return ldexp(1, -octave - 2)


cdef inline int64_t cell_of(double place, double density) noexcept nogil:
    return <int64_t>floor(place * density)


cdef void enter(Grid* grid, const Finding* findings, int index) noexcept nogil:
    cdef const Outline* outline = &findings[index].outline
    cdef int octave = ilogb(outline.radius)
    cdef double density = cells_per_pixel(octave)
    cdef int* head = bucket(grid, octave, cell_of(outline.x, density), cell_of(outline.y, density))
    grid.following[index] = head[0]
    head[0] = index


cdef void visit_neighbours(
    const Grid* grid, Finding* findings, Finding* finding, double smallest, double largest,
    double reach, Visitor visit, void* state,
) noexcept nogil:
    """Visit every finding of such a radius whose centre is within reach, and maybe a few more."""
    cdef double x = finding.outline.x
    cdef double y = finding.outline.y
    cdef double density
    cdef int64_t row, column
    cdef int octave, index
    for octave in range(ilogb(smallest), ilogb(largest) + 1):
        density = cells_per_pixel(octave)
        for row in range(cell_of(y - reach, density), cell_of(y + reach, density) + 1):
            for column in range(cell_of(x - reach, density), cell_of(x + reach, density) + 1):
                index = bucket(grid, octave, column, row)[0]
                while index >= 0:
                    visit(finding, &findings[index], state)
                    index = grid.following[index]


cdef inline double centre_distance(const Finding* a, const Finding* b) noexcept nogil:
    return sqrt((a.outline.x - b.outline.x) ** 2 + (a.outline.y - b.outline.y) ** 2)


cdef void take_shared(Finding* finding, Finding* better, void* left) noexcept nogil:
    """Clear the sectors in which the finding runs along the edge of a better one."""
    cdef const Outline* outline = &finding.outline
    cdef double near = max(finding.blur, better.blur)
    cdef double apart = centre_distance(finding, better)
    cdef double gap = fabs(outline.radius - better.outline.radius) - apart
    cdef double c, s, radius
    cdef int sector
    if finding.fit >= 0 and better.fit >= 0:
        near = SAME_EDGE_WIDTHS * near + SAME_EDGE_MISFITS * max(finding.misfit, better.misfit)
    elif finding.polarity != better.polarity:  # the other side of a ring, for all that is known
        return
    if apart > outline.radius or gap > near + 2 * outline.radius * (
        ovality(outline) + ovality(&better.outline)
    ):
        return
    for sector in range(SECTORS):
        c, s = SECTOR_COS[sector], SECTOR_SIN[sector]
        radius = outline.radius * (
            1 + outline.oval_cos * (c * c - s * s) + outline.oval_sin * 2 * c * s
        )
        (<uint64_t*>left)[0] &= ~(<uint64_t>(fabs(
            distance_outside(&better.outline, outline.x + radius * c, outline.y + radius * s)
        ) < near) << sector)


cdef inline int descending(double a, double b) noexcept nogil:
    return (a < b) - (a > b)


cdef int by_score(const void* first, const void* second) noexcept nogil:
    cdef const Finding* a = <const Finding*>first
    cdef const Finding* b = <const Finding*>second
    return (
        descending(a.score, b.score)
        or descending(b.outline.y, a.outline.y)
        or descending(b.outline.x, a.outline.x)
        or descending(b.outline.radius, a.outline.radius)
    )


cdef int drop_duplicates(List* findings) except -1 nogil:
    """Sort the findings, best first, and keep those with enough support of their own."""
    cdef Finding* items = <Finding*>findings.items
    cdef Finding* finding
    cdef uint64_t left
    cdef double radius
    cdef Py_ssize_t i
    cdef int kept = 0
    cdef Grid grid
    if findings.count < 2:
        return 0
    qsort(items, findings.count, sizeof(Finding), by_score)
    open_grid(&grid, findings.count)
    for i in range(findings.count):
        finding = &items[i]
        left, radius = finding.seen, finding.outline.radius
        visit_neighbours(&grid, items, finding, radius / 2, radius * 2, radius, take_shared, &left)
        if finding.support * count_sectors(left) >= finding.needed * count_sectors(finding.seen):
            items[kept] = finding[0]
            enter(&grid, items, kept)
            kept += 1
    findings.count = kept
    free(grid.heads)
    return 0


cdef void note_inner(Finding* finding, Finding* neighbour, void* state) noexcept nogil:
    """Remember the largest finding that lies concentrically inside this one."""
    cdef Finding** inner = <Finding**>state
    cdef double gap = finding.outline.radius - neighbour.outline.radius
    cdef double radius = neighbour.outline.radius
    if (
        centre_distance(finding, neighbour) < min(gap / 2, 1 + CONCENTRIC * radius)
        and radius > SMALLEST_HOLE * finding.outline.radius
        and (inner[0] == NULL or radius > inner[0].outline.radius)
    ):
        inner[0] = neighbour


cdef int by_radius(const void* first, const void* second) noexcept nogil:
    return descending(
        (<const Finding*>first).outline.radius, (<const Finding*>second).outline.radius
    ) or by_score(first, second)


cdef void average_fits(Fit* outer, const Fit* inner) noexcept nogil:
    cdef int k
    outer.model.x = (outer.model.x + inner.model.x) / 2
    outer.model.y = (outer.model.y + inner.model.y) / 2
    outer.model.level = (outer.model.level + inner.model.level) / 2
    for k in range(6):
        outer.details[k] = outer.variance * outer.details[k] + inner.variance * inner.details[k]
    outer.variance = 0.25  # of a mean of two
    outer.n += inner.n
    outer.weight += inner.weight
    outer.squares += inner.squares


cdef int merge_rings(List* findings, Fit* fits) except -1 nogil:
    """From the outside in, replace each two concentric edges of opposite polarity by their mean."""
    cdef Finding* items = <Finding*>findings.items
    cdef int count = findings.count
    cdef Finding* outer
    cdef Finding* inner
    cdef double radius
    cdef int kept = 0
    cdef Grid grid
    cdef int i
    if count < 2:
        return 0
    qsort(items, count, sizeof(Finding), by_radius)
    open_grid(&grid, count)
    for i in range(count):
        enter(&grid, items, i)
    for i in range(count):
        outer, inner = &items[i], NULL
        radius = outer.outline.radius
        if outer.fit >= 0 and outer.polarity:
            visit_neighbours(
                &grid, items, outer, SMALLEST_HOLE * radius, radius, 1 + CONCENTRIC * radius,
                note_inner, &inner,
            )
        if inner != NULL and inner.fit >= 0 and inner.polarity == -outer.polarity:
            average_fits(&fits[outer.fit], &fits[inner.fit])
            outer.score += inner.score
            outer.polarity = 0
            inner.fit = -1
    for i in range(count):
        if items[i].fit >= 0:
            outer = &items[kept]
            outer[0] = items[i]
            place_at(&outer.outline, &fits[outer.fit].model)
            kept += 1
    findings.count = kept
    free(grid.heads)
    return 0
