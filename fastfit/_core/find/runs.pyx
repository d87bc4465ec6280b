"""Where along a shape its points start, stop and break off, from their sorted places."""

from libc.math cimport INFINITY, exp, fabs, log
from libc.string cimport memmove, memset
from fastfit._core.base.random cimport random_below
from fastfit._core.base.selection cimport quantile
from fastfit._core.data.points cimport kernels
from fastfit._core.find.tree cimport bands
from fastfit._kernels.band_table cimport RANKED

from libc.stdint cimport uint64_t

# A gap of over this many mean gaps is a break. Among random places only one in 3,000 is so long.
cdef double RARE_GAP = 8
# Walking along a shape, each point adds log-likelihood and each gap takes some away. The run ends
# at the peak, once the sum has fallen this far below it.
cdef double PATIENCE = 11
# Bounds on what one point adds. A gap costs one for each mean gap in it, so a single point can be
# joined across at most six.
cdef double MOST_EVIDENCE = 6
cdef double LEAST_EVIDENCE = 1.2
# Among random places, successive gaps differ by about their mean. If they differ by under this
# share of it, they come from a scanner or a grid, and a long gap costs this many times as much.
cdef double REGULAR = 0.5
cdef double REGULAR_PENALTY = 2.5
# A wall seen at a grazing angle thins out, so the expected gap follows the recent ones. Each has
# this weight in that running mean.
cdef double FORGETTING = 0.25

cdef enum:
    BUCKETS = 256
    BATCH = 32  # places that are ranked at a time
    SAMPLED_GAPS = 16


cdef int sort_places(double* places, int count, double* spare) noexcept nogil:
    """Sort finite places, drop repeats, and return how many are left. Both arrays are padded."""
    cdef int starts[BUCKETS + 1]
    cdef int buckets = min(count // 8, <int>BUCKETS)
    cdef double low = INFINITY
    cdef double high = -INFINITY
    cdef int distinct = 0
    cdef int start = 0
    cdef double per_bucket
    cdef int bucket, size, i
    if count <= RANKED:
        return bands.sort_distinct(places, count)
    kernels.span(places, count, &low, &high)
    per_bucket = (buckets - 1) / (high - low)
    if not 0 < per_bucket < INFINITY:
        return 1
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
        if i == buckets - 1 or starts[i + 1] - start > BATCH:  # small buckets are sorted together
            size = sort_places(places + start, starts[i] - start, spare)
            memmove(places + distinct, places + start, size * sizeof(double))
            distinct, start = distinct + size, starts[i]
    return distinct


cdef Run run_between(const double* places, int count, double low, double high) noexcept nogil:
    cdef Run run = Run(0, count - 1)
    while run.first < count and places[run.first] < low:
        run.first += 1
    while run.last >= run.first and places[run.last] > high:
        run.last -= 1
    return run


cdef double gap_quantile(const double* places, Run run, double share) noexcept nogil:
    cdef int count = min(run.last - run.first, <int>SAMPLED_GAPS)
    cdef double gaps[SAMPLED_GAPS]
    cdef uint64_t random = 0
    cdef int i, at
    for i in range(count):  # at random, lest the sample fall in step with a row of dashes
        at = i if count < SAMPLED_GAPS else random_below(&random, run.last - run.first)
        gaps[i] = places[run.first + at + 1] - places[run.first + at]
    return quantile(gaps, count, share)


cdef Spacing measure_spacing(const double* places, Run run, double slack) noexcept nogil:
    """Take the mean gap, less the breaks, of a run of two points or more.

    Breaks are judged by the quantile that is the mean of random gaps, which they cannot inflate.
    """
    cdef int gaps = run.last - run.first
    cdef double rare = min(RARE_GAP, 0.5 * gaps + 1)
    cdef Spacing spacing = Spacing(0, slack, rare * gap_quantile(places, run, 1 - exp(-1)), False)
    cdef double before = places[run.first + 1] - places[run.first]
    cdef double total = 0
    cdef double change = 0
    cdef int count = 0
    cdef double gap
    cdef int i
    for i in range(run.first, run.last):
        gap = places[i + 1] - places[i]
        if gap <= spacing.widest:
            total += gap
            change += fabs(gap - before)
            before = gap
            count += 1
    spacing.typical = total / count
    spacing.is_regular = count >= RARE_GAP - 1 and change < REGULAR * total
    spacing.widest = rare * spacing.typical + slack
    return spacing


cdef int walk(
    const double* places, int start, int end, Spacing spacing, double per_point, double patience,
    bint bridges,
) noexcept nogil:
    """Go towards `end`, weighing the shape's rate of points against the clutter's."""
    cdef int step = 1 if end > start else -1
    cdef double follows = per_point == MOST_EVIDENCE  # only where clutter cannot lead it astray
    cdef double penalty = REGULAR_PENALTY - 1 if spacing.is_regular else 0
    cdef double dearest = per_point + patience if bridges else INFINITY
    cdef double recent = spacing.typical
    cdef double behind = 0  # the evidence lost since the best end
    cdef int best = start
    cdef int i = start
    cdef double gap, cost, scale
    while i != end and (bridges or behind < patience):
        gap = fabs(places[i + step] - places[i])
        i += step
        scale = larger(follows * recent, spacing.typical)
        cost = larger(gap - spacing.slack, 0) / scale
        behind += min(cost + penalty * larger(cost - 1, 0), dearest) - per_point
        recent += (min(gap, MOST_EVIDENCE * scale) - recent) * FORGETTING
        if behind <= 0:
            behind, best = 0, i
    return best


cdef inline double larger(double a, double b) noexcept nogil:
    return a if a > b else b


cdef Run extend_by_evidence(
    const double* places, int count, int start, Spacing spacing, double clutter, bint bridges
) noexcept nogil:
    """Find the ends of the run around `start`, where `clutter` points fall in a unit of length.

    If it `bridges`, no gap ends the run as long as enough points follow.
    """
    cdef double per_point = min(max(-log(clutter * spacing.typical), LEAST_EVIDENCE), MOST_EVIDENCE)
    return Run(
        walk(places, start, 0, spacing, per_point, PATIENCE, bridges),
        walk(places, start, count - 1, spacing, per_point, PATIENCE, bridges),
    )


cdef Run extend_to_gap(const double* places, int count, int start, double gap) noexcept nogil:
    cdef Run run = Run(start, start)
    while run.first > 0 and places[run.first] - places[run.first - 1] <= gap:
        run.first -= 1
    while run.last < count - 1 and places[run.last + 1] - places[run.last] <= gap:
        run.last += 1
    return run


cdef double occupied_length(
    const double* places, Run run, Spacing spacing, Run* longest
) noexcept nogil:
    """Return the run's length less its breaks, and give its longest unbroken part."""
    cdef double total = 0
    cdef int first = run.first
    cdef int i
    longest[0] = Run(first, first)
    for i in range(run.first + 1, run.last + 1):
        if places[i] - places[i - 1] > spacing.widest:
            first = i
            continue
        total += places[i] - places[i - 1]
        if places[i] - places[first] > places[longest.last] - places[longest.first]:
            longest[0] = Run(first, i)
    return total
