"""Give each stretch of edge to the best finding that follows it, and drop those left too little."""

from libc.math cimport M_PI, cos, fabs, sin, sqrt
from libc.stdint cimport uint64_t
from libc.stdlib cimport qsort

from fastfit._core.image.detect.neighbours cimport (
    Neighbours,
    close_neighbours,
    enter,
    open_neighbours,
    visit_neighbours,
)
from fastfit._core.image.detect.significance cimport LEAST_SUPPORT
from fastfit._core.image.measure.findings cimport SECTORS, Finding, Side, count_sectors
from fastfit._core.image.measure.outlines cimport is_near, ovality, point_at
from fastfit._kernels.pixel_table cimport Outline

# Two outlines follow the same edge where they are within this many edge widths, plus this many
# times the edge's rms distance from them. The two sides of a resolved ring are just farther apart.
cdef double SAME_EDGE_WIDTHS = 2.6
cdef double SAME_EDGE_MISFITS = 6

# A finding may be a marking on a shape that is up to this many times as large.
cdef double NEST = 6
# A finding is kept if better ones leave it this share of the edge that it saw.
cdef double OWN_SHARE = 0.6
cdef double SECTOR_COS[SECTORS]
cdef double SECTOR_SIN[SECTORS]
SECTOR_COS[:] = [cos(2 * M_PI * (sector + 0.5) / SECTORS) for sector in range(SECTORS)]
SECTOR_SIN[:] = [sin(2 * M_PI * (sector + 0.5) / SECTORS) for sector in range(SECTORS)]


cdef void take_shared(Finding* finding, Finding* better, void* state) noexcept nogil:
    """Clear the sectors in which the finding runs along the edge of a better one."""
    cdef const Outline* own = &finding.outline
    cdef const Outline* other = &better.outline
    cdef uint64_t* left = <uint64_t*>state
    cdef double near = max(finding.blur, better.blur)
    cdef double apart = (own.x - other.x) ** 2 + (own.y - other.y) ** 2
    cdef double x, y, slack
    cdef int sector
    if apart > 4 * max(own.radius, other.radius) ** 2:
        return
    apart = sqrt(apart)
    if 2 * finding.evidence < better.evidence and other.radius < NEST * own.radius:
        finding.nested |= apart < other.radius - own.radius / 2
    if finding.strength * finding.width > 3 * better.strength * better.width:
        near = min(finding.blur, better.blur)  # a faint edge does not claim a strong one beside it
    elif finding.fit >= 0 and better.fit >= 0:
        if finding.polarity != better.polarity or Side.MIDDLE in (finding.side, better.side):
            near *= SAME_EDGE_WIDTHS
        else:
            near *= 2  # two peaks of one sign are distinct from here on
        if not (finding.polarity != better.polarity and finding.resolved and better.resolved):
            near += SAME_EDGE_MISFITS * max(finding.misfit, better.misfit)
    elif finding.polarity != better.polarity:  # the other side of a ring, for all that is known
        return
    slack = ovality(own) + ovality(other)
    if apart > max(own.radius, other.radius) + slack or (
        fabs(own.radius - other.radius) - apart > near + slack
    ):
        return
    for sector in range(0, SECTORS if left[0] else 0, 2):  # two at a time is fine enough
        point_at(own, SECTOR_COS[sector], SECTOR_SIN[sector], &x, &y)
        left[0] &= ~(<uint64_t>(3 * is_near(other, x, y, near)) << sector)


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


cdef void sort_by_score(List* findings) noexcept nogil:
    if findings.count > 1:
        qsort(findings.items, findings.count, sizeof(Finding), by_score)


cdef int drop_duplicates(List* findings) except -1 nogil:
    """Sort the findings, best first, and keep those with enough edge of their own."""
    cdef Finding* items = <Finding*>findings.items
    cdef Finding* finding
    cdef uint64_t left
    cdef double radius, own
    cdef Py_ssize_t i
    cdef int kept = 0
    cdef Neighbours table
    if findings.count < 2:
        return 0
    sort_by_score(findings)
    open_neighbours(&table, items, findings.count)
    for i in range(findings.count):
        finding = &items[i]
        left, radius = finding.seen, finding.outline.radius
        visit_neighbours(&table, finding, radius / 2, radius * 16, 1.5, take_shared, &left)
        own = count_sectors(left) / <double>count_sectors(finding.seen)
        if own == 1 or own > OWN_SHARE and own * finding.support >= LEAST_SUPPORT:
            items[kept] = finding[0]
            enter(&table, kept)
            kept += 1
    findings.count = kept
    close_neighbours(&table)
    return 0
