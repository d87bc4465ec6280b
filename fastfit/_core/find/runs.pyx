"""Where along a shape its points start, stop and break off, from their sorted places."""

from libc.math cimport INFINITY, fabs, log
from libc.stdlib cimport qsort
from libc.string cimport memset

from fastfit._core.base.sorting cimport insert_in_order
from fastfit._core.data.points cimport kernels

# Random gaps are exponential: the widest of n is about log(n) means, and seldom this many more.
cdef double RARE_GAP = 3
# A run ends once the evidence has fallen log(n) and this much from its peak.
cdef double GIVING_UP = 7
# A point is at most this much evidence, and so can be joined across as many spacings.
cdef double MOST_EVIDENCE = 6
cdef double LEAST_EVIDENCE = 1.2
# Successive random gaps differ by their own mean. Under this share of it, they come from a scanner
# or a grid, and a long gap is this many times as telling.
cdef double REGULAR = 0.5
cdef int REGULAR_GAPS = 7
cdef double REGULAR_PENALTY = 2.5
# A wall seen at a grazing angle thins out, so the spacing follows about this many recent gaps.
cdef double MEMORY = 4

cdef enum:
    BUCKETS = 2048
    FEW = 16  # places, which insertion sorts best
    DEEPEST = 4  # level of buckets within buckets; places more uneven than that go to qsort


cdef int compare_places(const void* a, const void* b) noexcept nogil:
    return ((<const double*>a)[0] > (<const double*>b)[0]) - (
        (<const double*>a)[0] < (<const double*>b)[0]
    )


cdef void sort_deeper(double* places, int count, double* spare, int depth) noexcept nogil:
    cdef int starts[BUCKETS + 1]
    cdef int buckets = min(count, <int>BUCKETS)
    cdef double low = places[0]
    cdef double high = low
    cdef bint finite = kernels.span(places, count, &low, &high)
    cdef double per_bucket = (buckets - 1) / (high - low)
    cdef int start = 0
    cdef int bucket, i
    if finite and low == high:
        return
    if depth == DEEPEST or not (finite and 0 < per_bucket < INFINITY):
        qsort(places, count, sizeof(double), compare_places)
        return
    memset(starts, 0, (buckets + 1) * sizeof(int))
    for i in range(count):
        spare[i] = places[i]
        starts[<int>((places[i] - low) * per_bucket) + 1] += 1
    for i in range(buckets):
        starts[i + 1] += starts[i]
    for i in range(count):
        bucket = <int>((spare[i] - low) * per_bucket)
        places[starts[bucket]] = spare[i]
        starts[bucket] += 1
    for i in range(buckets):
        if starts[i] - start > FEW:
            sort_deeper(places + start, starts[i] - start, spare, depth + 1)
        start = starts[i]


cdef int sort_places(double* places, int count, double* spare) noexcept nogil:
    """Sort the places, drop repeats, and return how many are left.

    They lie evenly, so dealing them into buckets is ten times as fast as qsort.
    """
    cdef int distinct = min(count, 1)
    cdef int i
    if count > FEW:
        sort_deeper(places, count, spare, 0)
    for i in range(1, count):
        insert_in_order(places, i, places[i])
    for i in range(1, count):
        places[distinct] = places[i]
        distinct += places[i] != places[distinct - 1]
    return distinct


cdef Run run_between(const double* places, int count, double low, double high) noexcept nogil:
    cdef Run run = Run(0, count - 1)
    while run.first < count and places[run.first] < low:
        run.first += 1
    while run.last >= run.first and places[run.last] > high:
        run.last -= 1
    return run


cdef Spacing measure_spacing(const double* places, Run run, double slack) noexcept nogil:
    """The run must hold two points or more."""
    cdef Spacing spacing = Spacing(0, slack, places[run.last] - places[run.first], False)
    cdef double rare = min(log(run.last - run.first) + RARE_GAP, 0.6 * (run.last - run.first) + 1)
    cdef double total, change, gap, before
    cdef int _, count, i
    for _ in range(3):
        total = change = count = 0
        before = places[run.first + 1] - places[run.first]
        for i in range(run.first, run.last):
            gap = places[i + 1] - places[i]
            if gap <= spacing.widest:
                total += gap
                change += fabs(gap - before)
                before = gap
                count += 1
        spacing.typical = total / count
        spacing.widest = rare * spacing.typical + slack
        spacing.is_regular = count >= REGULAR_GAPS and change < REGULAR * total
    return spacing


cdef int walk(
    const double* places, int start, int end, Spacing spacing, double clutter, double patience,
    bint bridges,
) noexcept nogil:
    """Go towards `end`, weighing the shape's rate of points against the clutter's."""
    cdef int step = 1 if end > start else -1
    cdef double recent = spacing.typical
    cdef double per_point = -log(clutter * spacing.typical)
    cdef double evidence = 0
    cdef double peak = 0
    cdef int best = start
    cdef int i = start
    cdef double gap, cost, scale
    per_point = min(max(per_point, LEAST_EVIDENCE), MOST_EVIDENCE)
    while i != end and (bridges or evidence > peak - patience):
        gap = fabs(places[i + step] - places[i])
        i += step
        scale = max(recent, spacing.typical) if per_point == MOST_EVIDENCE else spacing.typical
        cost = (gap - spacing.slack) / scale if gap > spacing.slack else 0
        if spacing.is_regular and cost > 1:
            cost = 1 + REGULAR_PENALTY * (cost - 1)
        evidence += per_point - (min(cost, per_point + patience) if bridges else cost)
        recent += (min(gap, MOST_EVIDENCE * scale) - recent) / MEMORY
        if evidence >= peak:
            peak, best = evidence, i
    return best


cdef Run extend_by_evidence(
    const double* places, int count, int start, Spacing spacing, double clutter, bint bridges
) noexcept nogil:
    """Find the ends of the run around `start`, where `clutter` points fall in a unit of length.

    If it `bridges`, no gap ends the run as long as enough points follow.
    """
    cdef double patience = log(count) + GIVING_UP
    return Run(
        walk(places, start, 0, spacing, clutter, patience, bridges),
        walk(places, start, count - 1, spacing, clutter, patience, bridges),
    )


cdef Run extend_to_gap(const double* places, int count, int start, double gap) noexcept nogil:
    cdef Run run = Run(start, start)
    while run.first > 0 and places[run.first] - places[run.first - 1] <= gap:
        run.first -= 1
    while run.last < count - 1 and places[run.last + 1] - places[run.last] <= gap:
        run.last += 1
    return run


cdef double occupied_length(
    const double* places, Run run, Spacing spacing, double* longest
) noexcept nogil:
    """Return the run's length less its breaks, and give that of its longest unbroken part."""
    cdef double total = 0
    cdef double part = 0
    cdef double gap
    cdef int i
    longest[0] = 0
    for i in range(run.first, run.last):
        gap = places[i + 1] - places[i]
        if gap <= spacing.widest:
            total += gap
            part += gap
            longest[0] = max(longest[0], part)
        else:
            part = 0
    return total
