# Lines through many series that share one x, with a series in each lane. A frame is every series'
# y at one x.
#
# Each series is summed as e = y - first - shear u, about the chord between its values at the lowest
# and highest x, so that its residual sum does not cancel. u is x less the lowest x.
from libc.float cimport DBL_EPSILON
from libc.math cimport NAN

from fastfit._kernels.point_table cimport LARGEST_SAFE, SMALLEST_SAFE, WIDEST, Column, Kind
from fastfit._kernels.prefetch cimport prefetch, prefetch_far
from fastfit._kernels.row_table cimport LineRows, SharedX

cdef enum:
    TILE = 2048  # values that are gathered at a time, which stay in the first-level cache
    TILE_VECTORS = 64
    STREAMS = 10  # frames that are read side by side: the CPU's prefetcher follows only so many


cdef struct Trend:
    vec first, shear, e, ue, ee


cdef struct Frames:  # some frames of neighbouring series
    const char* data
    Py_ssize_t pitch  # bytes from one frame to the next
    const double* offsets
    int count
    const double* first  # each series' y at the lowest and highest x, if these frames lack them
    const double* last
    bint starts, ends  # whether they include the first frame, and the last
    Py_ssize_t ahead  # bytes to what will be read next in the same place, or 0


cdef inline vec load_as(Kind kind, const char* frame, Py_ssize_t series) noexcept nogil:
    if kind == Kind.FLOAT64:
        return load(<const double*>frame + series)
    if kind == Kind.FLOAT32:
        return load_floats(<const float*>frame + series)
    return load_uint16(<const unsigned short*>frame + series)


cdef inline int finish_trend(
    const SharedX* x, Trend sums, double per_count, double per_xx, const LineRows* out,
    Py_ssize_t row,
) noexcept nogil:
    cdef vec count = splat(x.count)
    cdef vec mean = sums.e * splat(per_count)
    cdef vec ue = sums.ue - splat(x.mean) * sums.e
    cdef vec correction = ue * splat(per_xx)
    cdef vec slope = sums.shear + correction
    cdef vec rss = vmax((sums.ee - sums.e * mean) - correction * ue, splat(0))
    cdef vec yy = fmadd(slope * splat(x.xx), slope, rss)
    cdef vec size = fmadd(count * sums.first, sums.first, yy)
    cdef vec rounding = splat(16 * DBL_EPSILON * DBL_EPSILON) * size
    cdef vmask is_level = at_most(vabs(slope) + vabs(mean), splat(0))
    cdef vmask sound = at_most(sums.ee, fmadd(splat(x.most_cancellation), rss, rounding))
    sound = both(sound, above(splat(LARGEST_SAFE) * count, yy + sums.ee))
    sound = both(sound, one_of(above(yy, splat(SMALLEST_SAFE) * count), is_level))
    mean = fmadd(correction, splat(x.anchor - x.mean), mean)
    store(out.y + row, sums.first + fmadd(sums.shear, splat(x.anchor), mean))
    store(out.slope + row, slope)
    store(out.squares + row, either(sound, rss, splat(NAN)))
    return mask_bits(sound)


cdef inline bint add_frames_as(
    Kind kind, SharedX x, Frames frames, int width, Trend* kept, LineRows out, Py_ssize_t row
) noexcept nogil:
    cdef vec span = splat(x.offsets[x.highest])
    cdef double per_count = 1.0 / x.count
    cdef double per_xx = 1 / x.xx
    cdef int size = 8 if kind == Kind.FLOAT64 else 4 if kind == Kind.FLOAT32 else 2
    cdef int sound = (1 << LANES) - 1
    cdef const char* frame
    cdef Trend sums
    cdef vec u, e, last
    cdef int vector, j
    for vector in range(width // LANES):
        if not frames.starts:
            sums = kept[vector]
        else:
            if frames.ends:
                sums.first = load_as(kind, frames.data + x.lowest * frames.pitch, vector * LANES)
                last = load_as(kind, frames.data + x.highest * frames.pitch, vector * LANES)
            else:
                sums.first = load(frames.first + vector * LANES)
                last = load(frames.last + vector * LANES)
            sums.shear = (last - sums.first) / span
            sums.e = sums.ue = sums.ee = splat(0)
        frame = frames.data
        for j in range(frames.count):
            if frames.ahead:
                prefetch_far(frame + frames.ahead + vector * LANES * size)
            u = splat(frames.offsets[j])
            e = fmadd(splat(0) - sums.shear, u, load_as(kind, frame, vector * LANES) - sums.first)
            sums.e = sums.e + e
            sums.ue = fmadd(u, e, sums.ue)
            sums.ee = fmadd(e, e, sums.ee)
            frame += frames.pitch
        if frames.ends:
            sound &= finish_trend(&x, sums, per_count, per_xx, &out, row + vector * LANES)
        else:
            kept[vector] = sums
    return sound != (1 << LANES) - 1


cdef bint add_frames(
    Kind kind, const SharedX* x, const Frames* frames, int width, Trend* kept, const LineRows* out,
    Py_ssize_t row,
) noexcept nogil:
    if kind == Kind.FLOAT64:
        return add_frames_as(Kind.FLOAT64, x[0], frames[0], width, kept, out[0], row)
    if kind == Kind.FLOAT32:
        return add_frames_as(Kind.FLOAT32, x[0], frames[0], width, kept, out[0], row)
    return add_frames_as(Kind.UINT16, x[0], frames[0], width, kept, out[0], row)


cdef inline void convert_frame(
    const Column* y, Py_ssize_t across, int frame, int width, double* out
) noexcept nogil:
    cdef Column values = y[0]
    values.data += frame * y.stride
    values.stride = across
    convert(&values, 0, width, out)


cdef inline void transpose(
    const double* series, Py_ssize_t pitch, int count, int width, const char* next, double* out
) noexcept nogil:
    """Turn series of four values or more into frames, and prefetch as many bytes from `next`."""
    cdef vec four[4]
    cdef int vector, j, start, k
    for vector in range(width // LANES):
        j = 0
        while j < count:
            start = min(j, count - 4)
            for k in range((LANES + 1) // 2):
                prefetch(next + 64 * k)
            next += 32 * LANES
            load_across(series + vector * LANES * pitch + start, pitch, four)
            for k in range(4):
                store(out + (start + k) * width + vector * LANES, four[k])
            j += 4


cdef void gather_frames(
    const Column* y, Py_ssize_t across, int start, int count, int width, double* out
) noexcept nogil:
    cdef const char* data = y.data + start * y.stride
    cdef Column series = y[0]
    cdef double staged[TILE]
    cdef int i
    if count < 4 or max(across, -across) < max(y.stride, -y.stride):
        for i in range(count):
            convert_frame(y, across, start + i, width, out + i * width)
    elif y.kind == Kind.FLOAT64 and y.stride == 8 and across % 8 == 0 and not y.awkward:
        transpose(<const double*>data, across // 8, count, width, data + 2 * width * across, out)
    else:
        if across == count * y.stride:
            convert(y, start, count * width, staged)
        else:
            for i in range(width):
                convert(&series, start, count, staged + i * count)
                series.data += across
        transpose(staged, count, count, width, data + 2 * width * across, out)


cdef bint trends(
    const SharedX* x, const Column* y, Py_ssize_t across, Py_ssize_t count, const LineRows* out
) noexcept nogil:
    cdef bint in_place = across == y.size and not y.awkward and (
        y.kind == Kind.FLOAT64 or y.kind == Kind.FLOAT32 or y.kind == Kind.UINT16
    )
    cdef Kind kind = y.kind if in_place else Kind.FLOAT64
    cdef bint by_frames = max(across, -across) < max(y.stride, -y.stride)
    cdef int chunks = (x.count - 1) // (<int>STREAMS if by_frames else TILE // LANES) + 1
    cdef int depth = (x.count - 1) // chunks + 1
    cdef int widest = min(TILE if in_place else TILE // depth, TILE_VECTORS * LANES)
    cdef Trend kept[TILE_VECTORS]
    cdef double ends[2][TILE_VECTORS * WIDEST]
    cdef double room[TILE + WIDEST]
    cdef double* tile = room + (-<size_t>room // sizeof(double)) % WIDEST  # on a cache line
    cdef Column series = y[0]
    cdef Py_ssize_t row = 0
    cdef bint unfinished = False
    cdef Frames frames
    cdef int width, start
    frames.first, frames.last, frames.ahead = ends[0], ends[1], 0
    while row < count:
        row = min(row, count - LANES)  # the last vector overlaps the one before
        width = <int>min(count - row, <Py_ssize_t>widest) // LANES * LANES
        series.data = y.data + row * across
        if chunks > 1:
            convert_frame(&series, across, x.lowest, width, ends[0])
            convert_frame(&series, across, x.highest, width, ends[1])
        start = 0
        while start < x.count:
            frames.count, frames.offsets = min(depth, x.count - start), x.offsets + start
            frames.starts, frames.ends = start == 0, start + depth >= x.count
            if in_place:
                frames.data, frames.pitch = series.data + start * y.stride, y.stride
                frames.ahead = depth * y.stride
                if frames.ends:  # the next tile's first frames
                    frames.ahead = width * across - start * y.stride
            else:
                gather_frames(&series, across, start, frames.count, width, tile)
                frames.data, frames.pitch = <const char*>tile, width * sizeof(double)
            unfinished |= add_frames(kind, x, &frames, width, kept, out, row)
            start += depth
        row += width
    return unfinished
