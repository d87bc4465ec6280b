"""Find the edges in a box of one level, and link them into chains."""

from libc.stdint cimport uint8_t
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.base.lists cimport allocate
from fastfit._core.image.pixels.source cimport pixel_kernels
from fastfit._kernels.pixel_table cimport PACK, Scan

# Neighbours whose normals are over 45 degrees apart meet at a corner.
cdef float LINKED = 0.7


cdef struct Links:
    # Edges count from 1, and 0 stands for none.
    Edge* edges
    int count
    int* following  # along its chain
    uint8_t* entries  # how many edges it follows
    int* starts
    Edge* ordered  # one chain


cdef struct Row:
    # One of three that are used in turn. They are never cleared, so some entries are stale.
    int* edges  # by column
    int* neighbours[8][4]  # for each octant of direction, likeliest first: maps to the edges there


cdef inline void tabulate_neighbours(int* above, int* here, int* below, Row* row) noexcept nogil:
    cdef int* beyond
    cdef int* behind
    cdef int k, right
    row.edges = here
    for k in range(4):
        right = 1 - 2 * (k & 1)
        beyond, behind = (above, below) if k & 2 else (below, above)
        row.neighbours[k][:] = [here + right, beyond + right, beyond, behind + right]
        row.neighbours[4 + k][:] = [beyond, beyond + right, here + right, beyond - right]


cdef void link_row(Links* links, const Row* row, int oldest, int first, int stop) noexcept nogil:
    """Give each edge of a row the likeliest neighbour ahead of it, from the edge `oldest` on."""
    cdef const Edge* edges = links.edges
    cdef uint8_t* entries = links.entries
    cdef int* following = links.following
    cdef const int* const* near
    cdef const Edge* edge
    cdef int i, k, ahead, found
    for i in range(first, stop):
        edge = &edges[i]
        near = <const int* const*>row.neighbours[
            (edge.normal_y > 0)
            + 2 * (edge.normal_x < 0)
            + 4 * (edge.normal_x * edge.normal_x > edge.normal_y * edge.normal_y)
        ]
        ahead = 0
        for k in range(3, -1, -1):
            found = near[k][edge.column]
            ahead = found if found >= oldest else ahead
        ahead *= agreement(edge, &edges[ahead]) > LINKED
        following[i] = ahead
        entries[ahead] += 1


cdef inline Scan start_scan(const Level* level, Box box, float* scratch) noexcept nogil:
    cdef int padded = box.right - box.left + 2 + PACK
    cdef Scan scan
    scan.width, scan.stride, scan.weakest = box.right - box.left, level.plane.stride, level.weakest
    memset(scratch, 0, 3 * padded * sizeof(float))
    scan.sizes[:] = [scratch, scratch + padded, scratch + 2 * padded]
    return scan


cdef inline int scan_row(
    const Level* level, Box box, int y, Scan* scan, Edge* edges
) noexcept nogil:
    cdef Py_ssize_t start = <Py_ssize_t>(box.top + y) * scan.stride + box.left
    scan.row = level.plane.pixels + start
    scan.brightness = level.brightness + start if level.brightness != NULL else NULL
    return pixel_kernels.scan_row(scan, y, edges)


cdef int has_edges(const Level* level, float weakest) except -1 nogil:
    """Return whether any edge of the level has a gradient over this."""
    cdef Box box = whole_box(level)
    cdef Py_ssize_t room = level.plane.width + PACK
    cdef Edge* edges = <Edge*>allocate(room * (sizeof(Edge) + 3 * sizeof(float)))
    cdef Scan scan = start_scan(level, box, <float*>(edges + room))
    cdef int y = 0
    scan.weakest = weakest
    while y < box.bottom - box.top and not scan_row(level, box, y, &scan, edges):
        y += 1
    free(edges)
    return y < box.bottom - box.top


cdef void scan_box(
    const Level* level, Box box, int most, float* scratch, Links* links
) noexcept nogil:
    cdef int width = box.right - box.left
    cdef int height = box.bottom - box.top
    cdef int padded = width + 2 + PACK
    cdef int* maps = <int*>scratch + 3 * padded + 1
    cdef Row rows[3]
    cdef int firsts[3]  # the first edge of the last three rows
    cdef Scan scan = start_scan(level, box, scratch)
    cdef int y, i, stop
    memset(maps - 1, 0, 3 * padded * sizeof(int))
    for i in range(3):
        tabulate_neighbours(
            maps + (i + 2) % 3 * padded, maps + i * padded, maps + (i + 1) % 3 * padded, &rows[i]
        )
        firsts[i] = 1
    memset(links.edges, 0, sizeof(Edge))
    links.following[0] = 0
    stop = 1
    for y in range(height + 1):
        firsts[0], firsts[1], firsts[2] = firsts[1], firsts[2], stop
        if y < height and stop + width <= most:
            stop += scan_row(level, box, y, &scan, links.edges + stop)
        for i in range(firsts[2], stop):
            rows[y % 3].edges[links.edges[i].column] = i
            links.entries[i] = 0
        if firsts[1] < firsts[2]:
            link_row(links, &rows[(y + 2) % 3], firsts[0], firsts[1], firsts[2])
    links.count = stop - 1


cdef int list_starts(Links* links, bint heads) noexcept nogil:
    """List, without a branch, the edges that three more follow: chains' heads, or the others."""
    cdef const int* following = links.following
    cdef const uint8_t* entries = links.entries
    cdef int* starts = links.starts
    cdef int listed = 0
    cdef int kept = 0
    cdef int i, edge
    for i in range(1, links.count + 1):
        starts[listed] = i
        listed += entries[i] == 0 if heads else (entries[i] != 0) & (following[i] != 0)
    for i in range(listed):
        edge = starts[kept] = starts[i]
        # The head of a side branch would take the main chain's tail from it.
        kept += (following[following[following[edge]]] != 0) & (
            (not heads) | (entries[following[edge]] == 1)
        )
    return kept


cdef inline void follow(Links* links, int start, Chain* chain) noexcept nogil:
    """Gather the chain from this edge on, cutting each link once it has been followed."""
    cdef int index = start
    cdef int length = 0
    cdef const Edge* edges = links.edges
    cdef Edge* ordered = links.ordered
    cdef int* following = links.following
    cdef int ahead = following[index]
    while ahead:
        ordered[length] = edges[index]
        length += 1
        following[index] = 0
        index, ahead = ahead, following[ahead]
    ordered[length] = edges[index]
    chain.closed = index == start
    chain.length = length + (not chain.closed)


cdef int trace_chains(
    const Level* level, Box box, int shortest, ChainVisitor visit, void* context
) except -1 nogil:
    """Visit each chain of at least `shortest` edges (4 or more), in a box within `whole_box`.

    Return true if a visit ended the tracing.
    """
    cdef Py_ssize_t width = box.right - box.left
    cdef Py_ssize_t most = width * (box.bottom - box.top + 4) // 2  # peaks are two pixels apart
    cdef Chain chain = Chain(NULL, 0, False, box.left, box.top)
    cdef Py_ssize_t scratch = 6 * (width + 2 + PACK)
    cdef Links links
    cdef int i, sweep
    if width <= 0 or box.bottom <= box.top:
        return False
    links.edges = <Edge*>allocate(
        most * (2 * sizeof(Edge) + 2 * sizeof(int) + 1) + scratch * sizeof(float)
    )
    chain.edges = links.ordered = links.edges + most
    links.following = <int*>(links.ordered + most)
    links.starts = links.following + most
    links.entries = <uint8_t*>(links.starts + most + scratch)
    links.entries[0] = 0
    try:
        scan_box(level, box, most, <float*>(links.starts + most), &links)
        for sweep in range(2):  # what the open chains leave is mostly loops
            for i in range(list_starts(&links, sweep == 0)):
                follow(&links, links.starts[i], &chain)
                if chain.length >= shortest and visit(&chain, context):
                    return True
    finally:
        free(links.edges)
    return False
