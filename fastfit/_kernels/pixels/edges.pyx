# Canny's edges below a pixel: peaks of the gradient's size along the axis nearer its direction,
# placed by a parabola (Devernay's form).
from libc.math cimport fabsf, sqrtf
from libc.stdint cimport uint16_t, uint64_t
from libc.string cimport memset

from fastfit._kernels.pixel_table cimport MAP_STRIDE, MOST_EDGES, Box, Edge, Plane
from fastfit._kernels.prefetch cimport prefetch


# A colour's edge is kept if it is this strong against the edge in brightness at the same place.
cdef float OWN_SHARE = 1.2
# A tile's rows are too short for the CPU to see them coming.
cdef int ROWS_AHEAD = 4


cdef struct Scan:
    const float* row
    const float* brightness  # its row, when the plane is of a colour; else NULL
    int stride
    float* sizes[3]  # of the gradient: the rows above, here and below, from one pixel to the left
    float weakest  # in the same units


cdef inline vec gradient_size(const float* at, int stride) noexcept nogil:
    """Return the square of twice the size."""
    cdef vec across = load(at + 1) - load(at - 1)
    cdef vec down = load(at + stride) - load(at - stride)
    return fmadd(across, across, down * down)


cdef inline void gradient_sizes(const float* row, int stride, int count, float* out) noexcept nogil:
    cdef int vector, i
    for vector in range(vectors(count)):
        i = vector * LANES
        prefetch(row + i + ROWS_AHEAD * stride)
        store(out + i, gradient_size(row + i, stride))


cdef inline int flag_peaks(const Scan* scan, int x) noexcept nogil:
    """Return a bit for each pixel of one vector."""
    cdef const float* at = scan.row + x
    cdef const float* here = scan.sizes[1] + x + 1
    cdef vec size = load(here)
    cdef vec weakest = splat(scan.weakest)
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


cdef inline void describe_peak(const Scan* scan, int x, int y, Edge* edge) noexcept nogil:
    cdef float across = scan.row[x + 1] - scan.row[x - 1]
    cdef float down = scan.row[x + scan.stride] - scan.row[x - scan.stride]
    cdef int sideways = fabsf(across) > fabsf(down)  # an index, for a branch is unpredictable
    cdef float size = sqrtf(scan.sizes[1][x + 1])
    cdef float rise = size - sqrtf(scan.sizes[sideways][x + 1 - sideways])
    cdef float fall = fabsf(size - sqrtf(scan.sizes[2 - sideways][x + 1 + sideways]))
    cdef float shift = (rise - fall) / (2 * (rise + fall) + <float>1e-30)
    cdef float inverse = 1 / size
    edge.x = x + shift * sideways
    edge.y = y + shift * (1 - sideways)
    edge.normal_x = across * inverse
    edge.normal_y = down * inverse
    edge.strength = size / 2
    edge.cell = (y + 1) * MAP_STRIDE + x + 1


cdef inline int list_row(
    const Scan* scan, int width, int y, uint16_t* cells, Edge* edges, int count
) noexcept nogil:
    """Add the row's edges to the `count` before them, and return the new count."""
    cdef int first = 0
    cdef vec weakest = splat(scan.weakest)
    cdef vec strongest
    cdef int span, vector
    cdef uint64_t bits
    while first < width:
        span = min(64, width - first)
        bits = 0
        strongest = splat(0)
        for vector in range(vectors(span)):
            strongest = vmax(load(scan.sizes[1] + first + vector * LANES + 1), strongest)
        for vector in range(vectors(span) if mask_bits(above(strongest, weakest)) else 0):
            bits |= <uint64_t>flag_peaks(scan, first + vector * LANES) << (vector * LANES)
        bits &= ~<uint64_t>0 >> (64 - span)
        while bits:
            count += 1
            describe_peak(scan, first + lowest_bit(bits), y, &edges[count])
            cells[edges[count].cell] = count
            bits &= bits - 1
        first += span
    return count


cdef int find_edges(
    const Plane* plane, const float* brightness, Box box, float weakest, uint16_t* cells,
    Edge* edges,
) noexcept nogil:
    """List the edges of a box that is two pixels inside the plane, from index 1; return the last.

    `cells` maps the box, with a border of one, to those indices. Index 0 stands for no edge.
    """
    cdef int width = box.right - box.left
    cdef int height = box.bottom - box.top
    cdef int stride = plane.stride
    cdef Py_ssize_t corner = <Py_ssize_t>box.top * stride + box.left
    cdef float storage[3][MAP_STRIDE]
    cdef int count = 0
    cdef Scan scan
    cdef int y, i
    scan.stride, scan.weakest = stride, 4 * weakest * weakest
    for i in range(3):
        scan.sizes[i] = storage[i]
    memset(storage, 0, sizeof(storage))
    memset(edges, 0, sizeof(Edge))
    memset(cells, 0, (height + 2) * MAP_STRIDE * sizeof(uint16_t))
    gradient_sizes(plane.pixels + corner - stride - 1, stride, width + 2, scan.sizes[1])
    gradient_sizes(plane.pixels + corner - 1, stride, width + 2, scan.sizes[2])
    for y in range(height):
        if count + width > MOST_EDGES:
            break
        scan.row = plane.pixels + corner + y * stride
        scan.brightness = brightness + corner + y * stride if brightness != NULL else NULL
        scan.sizes[0], scan.sizes[1], scan.sizes[2] = scan.sizes[1], scan.sizes[2], scan.sizes[0]
        gradient_sizes(scan.row + stride - 1, stride, width + 2, scan.sizes[2])
        count = list_row(&scan, width, y, cells, edges, count)
    return count
