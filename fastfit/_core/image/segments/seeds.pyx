"""Cut a level's chains into straight stretches, from which segments grow."""

from libc.math cimport fabsf, sqrtf
from libc.stdlib cimport free

from fastfit._core.base.lists cimport allocate, append
from fastfit._core.image.edges.chains cimport Chain, trace_chains, whole_box
from fastfit._kernels.pixel_table cimport Edge

# Fewer points give no direction to grow in.
cdef int FEWEST_POINTS = 8
# A stretch is straight if it keeps within this many pixels of its chord: just inside the band that
# growth searches.
cdef float STRAIGHT = 0.8

cdef enum:
    LONGEST = 256  # points: a longer chain is halved first, which keeps the work linear


cdef int split(const Chain* chain, int first, int last, int longest, List* seeds) except -1 nogil:
    """Cut at the point farthest from the chord, as Douglas and Peucker do."""
    cdef const Edge* edges = chain.edges
    cdef int length = last - first + 1, middle = (first + last) // 2, cut = middle
    cdef float run = edges[last].x - edges[first].x, rise = edges[last].y - edges[first].y
    cdef float farthest = 0
    cdef float beside, inverse
    cdef int i
    if length < FEWEST_POINTS:
        return 0
    for i in range(first + 1, last if length <= longest else 0):
        beside = fabsf((edges[i].x - edges[first].x) * rise - (edges[i].y - edges[first].y) * run)
        cut = i if beside > farthest else cut
        farthest = max(farthest, beside)
    if length > longest or farthest * farthest >= STRAIGHT * STRAIGHT * (run * run + rise * rise):
        split(chain, first, cut, longest, seeds)
        return split(chain, cut, last, longest, seeds)
    first, last = first + length // 8, last - length // 8  # the ends may bend into a corner
    run, rise = edges[last].x - edges[first].x, edges[last].y - edges[first].y
    inverse = 1 / sqrtf(run * run + rise * rise)
    if rise * edges[middle].normal_x < run * edges[middle].normal_y:
        inverse = -inverse
    if run or rise:
        (<Seed*>append(seeds, sizeof(Seed)))[0] = Seed(
            chain.left + edges[middle].x, chain.top + edges[middle].y, rise * inverse,
            -run * inverse,
            (edges[first].strength + edges[middle].strength + edges[last].strength) / 3, length,
        )
    return 0


cdef int split_chain(const Chain* chain, void* seeds) except -1 nogil:
    return split(chain, 0, chain.length - 1, LONGEST, <List*>seeds)


cdef int split_coarse_chain(const Chain* chain, void* seeds) except -1 nogil:
    """A finer level may have taken parts of it, and each free part needs a seed."""
    return split(chain, 0, chain.length - 1, 2 * FEWEST_POINTS, <List*>seeds)


cdef int find_seeds(const Level* level, List* seeds) except -1 nogil:
    """List the seeds, longest first."""
    cdef Py_ssize_t starts[LONGEST + 2]
    cdef Py_ssize_t i
    seeds.count = 0
    trace_chains(
        level, whole_box(level), FEWEST_POINTS,
        split_chain if level.scale == 1 else split_coarse_chain, seeds,
    )
    cdef Seed* found = <Seed*>seeds.items
    cdef Seed* ordered = <Seed*>allocate(seeds.count * sizeof(Seed))
    for i in range(LONGEST + 2):
        starts[i] = 0
    for i in range(seeds.count):
        starts[LONGEST - found[i].length + 1] += 1
    for i in range(LONGEST):
        starts[i + 1] += starts[i]
    for i in range(seeds.count):
        ordered[starts[LONGEST - found[i].length]] = found[i]
        starts[LONGEST - found[i].length] += 1
    free(found)
    seeds.items, seeds.room = ordered, seeds.count
    return 0
