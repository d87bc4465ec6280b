# Sub-pixel Canny edges: peaks of the gradient's size along the axis nearer its direction,
# placed by a parabola (Devernay's form).
from libc.math cimport fabsf, sqrtf
from libc.stdint cimport uint64_t

from fastfit._kernels.pixel_table cimport Edge, Scan
from fastfit._kernels.prefetch cimport prefetch


# An edge in a colour plane is kept if its gradient is this many times that of the brightness.
cdef float OWN_SHARE = 1.2
# Rows to prefetch ahead. A box's rows are too short for the CPU's own prefetcher.
cdef int ROWS_AHEAD = 4


cdef inline vec gradient_size(const float* at, int stride) noexcept nogil:
    """Return the square of twice the size."""
    cdef vec across = load(at + 1) - load(at - 1)
    cdef vec down = load(at + stride) - load(at - stride)
    return fmadd(across, across, down * down)


cdef inline void gradient_sizes(const Scan* scan, int rows_down, float* out) noexcept nogil:
    """Fill in a row of sizes, from one pixel left of the box to one pixel right of it."""
    cdef int stride = scan.stride
    cdef const float* row = scan.row + rows_down * stride - 1
    cdef int vector, i
    for vector in range(vectors(scan.width + 2)):
        i = vector * LANES
        prefetch(row + i + ROWS_AHEAD * stride)
        store(out + i, gradient_size(row + i, stride))


cdef inline int flag_peaks(const Scan* scan, int x, vec weakest) noexcept nogil:
    """Return a bit for each pixel of one vector."""
    cdef const float* at = scan.row + x
    cdef const float* here = scan.sizes[1] + x + 1
    cdef vec size = load(here)
    cdef vmask sideways = above(
        vabs(load(at + 1) - load(at - 1)),
        vabs(load(at + scan.stride) - load(at - scan.stride)),
    )
    cdef vec before = either(sideways, load(here - 1), load(scan.sizes[0] + x + 1))
    cdef vec after = either(sideways, load(here + 1), load(scan.sizes[2] + x + 1))
    if scan.brightness != NULL:
        weakest = vmax(
            splat(OWN_SHARE * OWN_SHARE) * gradient_size(scan.brightness + x, scan.stride), weakest
        )
    return mask_bits(both(
        both(above(size, weakest), above(size, before)),
        above(size * splat(1.0000002), after),  # of two equal neighbours, the first is the peak
    ))


cdef inline void describe_peak(const Scan* scan, int y, Edge* edge) noexcept nogil:
    cdef int x = edge.column
    cdef float across = scan.row[x + 1] - scan.row[x - 1]
    cdef float down = scan.row[x + scan.stride] - scan.row[x - scan.stride]
    cdef int sideways = fabsf(across) > fabsf(down)  # an index, for a branch is unpredictable
    cdef float size = sqrtf(scan.sizes[1][x + 1])
    cdef float rise = size - sqrtf(scan.sizes[sideways][x + 1 - sideways])
    cdef float fall = fabsf(size - sqrtf(scan.sizes[2 - sideways][x + 1 + sideways]))
    cdef float shift = <float>0.5 * (rise - fall) / (rise + fall + <float>1e-30)
    cdef float inverse = <float>1 / size
    edge.x = x + shift * sideways
    edge.y = y + shift * (1 - sideways)
    edge.normal_x = across * inverse
    edge.normal_y = down * inverse
    edge.strength = <float>0.5 * size


cdef int scan_row(Scan* scan, int y, Edge* edges) noexcept nogil:
    """List the edges of row y of a box, and return how many. Rows come in order, from 0."""
    cdef vec weakest = splat(4 * scan.weakest * scan.weakest)
    cdef int first = 0
    cdef int count = 0
    cdef vec strongest
    cdef int span, vector, i
    cdef uint64_t bits
    if y == 0:
        gradient_sizes(scan, -1, scan.sizes[1])
        gradient_sizes(scan, 0, scan.sizes[2])
    scan.sizes[0], scan.sizes[1], scan.sizes[2] = scan.sizes[1], scan.sizes[2], scan.sizes[0]
    gradient_sizes(scan, 1, scan.sizes[2])
    while first < scan.width:
        span = min(64, scan.width - first)
        bits = 0
        strongest = splat(0)
        for vector in range(vectors(span)):
            strongest = vmax(load(scan.sizes[1] + first + vector * LANES + 1), strongest)
        for vector in range(vectors(span) if mask_bits(above(strongest, weakest)) else 0):
            bits |= <uint64_t>flag_peaks(scan, first + vector * LANES, weakest) << (vector * LANES)
        bits &= ~<uint64_t>0 >> (64 - span)
        while bits:
            edges[count].column = first + lowest_bit(bits)
            count += 1
            bits &= bits - 1
        first += span
    for i in range(count):  # apart from the search, whose branches would stall the roots
        describe_peak(scan, y, &edges[i])
    return count
