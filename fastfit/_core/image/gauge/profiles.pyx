"""Read the image along calipers. Only the pixels near them are touched, a patch at a time."""

from libc.math cimport INFINITY, NAN, ceil, fabsf, floor
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.image.pixels.source cimport pixel_kernels, read_row
from fastfit._kernels.pixel_table cimport MOST_CALIPERS, PACK, Calipers, Plane

# A caliper is the mean of an even number of parallel scans, and is as broad as its spacing. These
# limits, in pixels and in radians of a curve, keep sparse calipers from smearing the edge.
cdef double BROADEST = 16
cdef double MOST_TURN = 0.6
# One patch serves the calipers along this many pixels; more would read much that is never sampled.
cdef double PATCH_LENGTH = 136
# Rows are converted fastest in multiples of this many pixels.
cdef int ROW_STEP = 32

cdef enum:
    LONGEST_RUN = MOST_CALIPERS // 2


cdef double breadth_of(const Station* station) noexcept nogil:
    return min(station.spacing, BROADEST, MOST_TURN / station.curvature)


cdef void place_scans(
    const Station* stations, int count, int scans, float shift, int left, int top, Calipers* out
) noexcept nogil:
    """Lay out each caliper's scans along its circle of curvature, scan by scan."""
    cdef float x[LONGEST_RUN]
    cdef float y[LONGEST_RUN]
    cdef float nx[LONGEST_RUN]
    cdef float ny[LONGEST_RUN]
    cdef float breadth[LONGEST_RUN]
    cdef float curvature[LONGEST_RUN]
    cdef float stagger[LONGEST_RUN]
    cdef float one = 1, half = 0.5  # Cython writes literals as doubles
    cdef float share, along, turn, cosine, lift
    cdef Py_ssize_t i, at
    cdef int scan
    for i in range(count):
        x[i], y[i] = stations[i].x - left, stations[i].y - top
        nx[i], ny[i] = stations[i].normal_x, stations[i].normal_y
        breadth[i], curvature[i] = breadth_of(&stations[i]), stations[i].curvature
        stagger[i] = stagger_of(shift, i)
    for scan in range(scans):
        share = (scan + half) / scans - half
        for i in range(count):
            at, along = scan * count + i, share * breadth[i]
            turn = along * curvature[i]
            cosine, lift = one - half * turn * turn, stagger[i] - half * turn * along
            out.x[at] = x[i] - along * ny[i] + lift * nx[i]
            out.y[at] = y[i] + along * nx[i] + lift * ny[i]
            out.normal_x[at] = cosine * nx[i] - turn * ny[i]
            out.normal_y[at] = cosine * ny[i] + turn * nx[i]
    out.left = out.top = 0
    out.count = (count * scans + PACK - 1) // PACK * PACK
    for at in range(count * scans, out.count):
        out.x[at] = out.y[at] = out.normal_x[at] = out.normal_y[at] = 0


cdef void bound(const Station* stations, int count, int reach, double* box) noexcept nogil:
    """Give the left, top, right and bottom of all that the calipers sample."""
    cdef double half, across, wide, high
    cdef int i
    box[0] = box[1] = INFINITY
    box[2] = box[3] = -INFINITY
    for i in range(count):
        half = min(stations[i].spacing, BROADEST) / 2
        across = half + reach * min(half * stations[i].curvature, MOST_TURN / 2)
        wide = (reach + 1) * fabsf(stations[i].normal_x) + across * fabsf(stations[i].normal_y)
        high = (reach + 1) * fabsf(stations[i].normal_y) + across * fabsf(stations[i].normal_x)
        box[0], box[2] = min(box[0], stations[i].x - wide), max(box[2], stations[i].x + wide)
        box[1], box[3] = min(box[1], stations[i].y - high), max(box[3], stations[i].y + high)


cdef bint read_patch(const Source* source, int left, int top, Plane* patch) noexcept nogil:
    """Fill it in, with NaN beyond the image; return whether a pixel may not be finite."""
    cdef int first = min(max(-left, 0), patch.width)
    cdef int stop = max(min(source.width - left, patch.width), first)
    cdef Source part = source[0]
    cdef bint suspect = False
    cdef float* row
    cdef int x, y, filled
    part.width = stop - first
    part.first_row.data += (left + first) * source.first_row.stride
    for y in range(top, top + patch.height):
        row, filled = patch.pixels + <Py_ssize_t>(y - top) * patch.stride, first
        if part.width and 0 <= y < source.height:
            if source.mask != NULL:  # `read_row` steps through it by the part's width
                part.mask = source.mask + <Py_ssize_t>y * (source.width - part.width) + left + first
            suspect |= read_row(&part, y, row + first)
            filled = stop
        for x in range(first):
            row[x] = NAN
        for x in range(filled, patch.width):
            row[x] = NAN
    return suspect


cdef int read_run(
    const Source* source, const Station* stations, int first, int count, int scans, float depth,
    Profiles* profiles,
) except -1 nogil:
    cdef int steps = 2 * profiles.reach + 1
    cdef float share = <float>1 / scans
    cdef Calipers calipers
    cdef double box[4]
    cdef Plane patch
    cdef float* samples
    cdef float* out
    cdef const float* row
    cdef Py_ssize_t size, step, i
    cdef int left, top, scan
    bound(stations + first, count, profiles.reach, box)
    left, top = <int>floor(box[0]), <int>floor(box[1])
    patch.width, patch.height = <int>ceil(box[2]) - left + 1, <int>ceil(box[3]) - top + 1
    patch.width = patch.stride = (patch.width + ROW_STEP - 1) // ROW_STEP * ROW_STEP
    size = <Py_ssize_t>patch.stride * patch.height + 3 * PACK  # rows are written in whole vectors
    patch.pixels = <float*>allocate((size + steps * MOST_CALIPERS) * sizeof(float))
    samples = patch.pixels + size
    profiles.suspect |= read_patch(source, left, top, &patch)
    place_scans(
        stations + first, count, scans, stagger_of(profiles.stagger, first), left, top, &calipers
    )
    calipers.depth = depth
    pixel_kernels.sample_profiles(&patch, -profiles.reach, steps, &calipers, samples)
    for step in range(steps):
        out = profiles.values + step * profiles.count + first
        for scan in range(scans // 2):
            row = samples + step * MOST_CALIPERS + 2 * scan * count
            for i in range(count):
                out[i] += share * (row[i] + row[i + count])
    free(patch.pixels)
    return 0


cdef Span keep_longest(float* profile, Py_ssize_t stride, int steps) noexcept nogil:
    """Find the longest stretch without NaN, and carry its end values over the rest."""
    cdef Span longest = Span(0, -1)
    cdef int first = 0
    cdef int step
    for step in range(steps):
        if profile[step * stride] != profile[step * stride]:
            first = step + 1
        elif step - first > longest.last - longest.first:
            longest = Span(first, step)
    for step in range(steps if longest.last >= 0 else 0):
        profile[step * stride] = profile[min(max(step, longest.first), longest.last) * stride]
    return longest


cdef int read_profiles(
    const Source* source, const Station* stations, double pitch, float depth, Profiles* profiles
) except -1 nogil:
    """Sample each caliper by scans about `pitch` apart, no farther inward than `depth`."""
    cdef int count = profiles.count, steps = 2 * profiles.reach + 1
    cdef const float* values = profiles.values
    cdef double spacing = 0
    cdef int first = 0
    cdef int hidden = 0
    cdef int scans, run
    cdef Py_ssize_t i
    for i in range(count):
        spacing += stations[i].spacing
    spacing /= count
    scans = 2 * max(1, <int>(min(spacing, BROADEST) / (2 * pitch) + 0.5))
    run = <int>max(1.0, min(PATCH_LENGTH / spacing, MOST_CALIPERS // scans))
    run -= run % 8 if run > 8 else 0  # so that its scans fill whole vectors
    memset(profiles.values, 0, <size_t>count * steps * sizeof(float))
    while first < count:
        read_run(source, stations, first, min(run, count - first), scans, depth, profiles)
        first += run
        check_interrupt()
    for i in range(<Py_ssize_t>count * steps):
        hidden |= values[i] != values[i]
    for i in range(count):
        profiles.seen[i] = (
            keep_longest(profiles.values + i, count, steps) if hidden else Span(0, steps - 1)
        )
    return 0


cdef void blend(Profiles* profiles, int neighbours, bint is_ring, float* row) noexcept nogil:
    """Average each profile with this many on each side. `row` is room for one value of each."""
    cdef int count = profiles.count
    cdef float* out
    cdef double summed
    cdef int step, i, known, at
    for step in range(2 * profiles.reach + 1):
        out = profiles.values + <Py_ssize_t>step * count
        memcpy(row, out, count * sizeof(float))
        summed, known = 0, 0
        for i in range(-2 * neighbours, count):  # a running sum
            at = (i + neighbours + count) % count
            if (is_ring or at == i + neighbours) and row[at] == row[at]:
                summed, known = summed + row[at], known + 1
            if i >= 0:
                out[i] = summed / known if row[i] == row[i] else NAN
                at = (i - neighbours + count) % count
                if (is_ring or at == i - neighbours) and row[at] == row[at]:
                    summed, known = summed - row[at], known - 1
