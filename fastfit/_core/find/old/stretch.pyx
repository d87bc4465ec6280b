"""Find the stretch of a model that its points really occupy.

Clutter that falls on the empty part of a circle, or beyond the ends of a segment, has great
leverage. It would hold a refit wherever the first guess happened to pass.
"""

from libc.math cimport fabs, log
from libc.string cimport memset

from fastfit._core.data.points cimport kernels
from fastfit._core.find.old.pool cimport select_pool
from fastfit._kernels.point_table cimport PADDED, X, Y

cdef enum:
    PARTS = 32  # of the model's length, in which points are counted

# The rest of the model is cut off only if it holds no more than this many times its chance share.
cdef double LIKE_CLUTTER = 3
# ... and if that makes the counts this much likelier, as a logarithm.
cdef double CLEARLY_EMPTY = 6


cdef bint find_crowded_parts(
    const double* counts, double clutter, int* first, int* last
) noexcept nogil:
    """Find the likeliest run of parts, if the others hold only `clutter` points each."""
    cdef double total = 0
    cdef double crowded = 0
    cdef double running = 0
    cdef double whole = 0
    cdef double best = 0
    cdef double evidence, per_point
    cdef int start = 0
    cdef int i
    for i in range(PARTS):
        total += counts[i]
        crowded += counts[i] * (counts[i] - 1)
    crowded /= total  # how many others a point shares its part with
    if not crowded > LIKE_CLUTTER * clutter > 0:
        return False
    per_point = log(crowded / clutter)
    for i in range(PARTS):
        evidence = counts[i] * per_point - (crowded - clutter)
        if running < 0:
            running, start = 0, i
        running += evidence
        whole += evidence
        if running > best:
            best, first[0], last[0] = running, start, i
    if not best > max(whole + CLEARLY_EMPTY, 0.0):
        return False
    for i in range(first[0], last[0] + 1):
        total -= counts[i]
    return total <= LIKE_CLUTTER * clutter * (PARTS - (last[0] - first[0] + 1))


cdef void select_stretch(
    const Problem* problem, const Block* pool, const Candidate* candidate, double width, Pool* near
) noexcept nogil:
    """Select the points within `width` of the candidate, beside its occupied stretch."""
    cdef double residuals[PADDED]
    cdef double places[PADDED]
    cdef double counts[PARTS]
    cdef double clutter = pool.count
    cdef double x = 0
    cdef double y = 0
    cdef double low, high, per_part, share
    cdef int first = 0
    cdef int last = 0
    cdef int count, i
    problem.shape.residuals(pool, &candidate.model, residuals)
    kernels.flag(residuals, pool.count, width, near.storage.keep)
    count = kernels.compact(residuals, near.storage.keep, pool.count, residuals)
    select_pool(pool, near.storage.keep, near)
    share = 1.0 / count
    for i in range(count):  # a circle is cut open opposite the centroid
        x += near.block.values[X][i] * share
        y += near.block.values[Y][i] * share
    problem.shape.places(&near.block, &candidate.model, x, y, places)
    low = high = places[0]
    if not (count and kernels.span(places, count, &low, &high)):
        return
    per_part = PARTS * (1 - 1e-9) / (high - low)
    if not 0 < per_part < 1e300:
        return
    memset(counts, 0, sizeof(counts))
    for i in range(count):
        counts[<int>((places[i] - low) * per_part)] += fabs(residuals[i]) <= candidate.threshold
    for i in range(PARTS):
        clutter -= counts[i]
    if find_crowded_parts(counts, clutter * candidate.expected / PARTS, &first, &last):
        for i in range(count):
            near.storage.keep[i] = first - 0.5 <= (places[i] - low) * per_part <= last + 1.5
        select_pool(&near.block, near.storage.keep, near)
