# Rows of pixels: convert them to floats, halve them, and smooth them by 1 4 6 4 1.
# Every output may be written up to a whole vector past its end.
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from fastfit._kernels.pixel_table cimport Mix
from fastfit._kernels.point_table cimport Column, Kind
from fastfit._kernels.prefetch cimport prefetch

ctypedef fused Pixel:
    uint8_t
    uint16_t
    float
    double

ctypedef fused Real:
    float
    double

cdef extern from "Python.h":
    const bint LITTLE_ENDS "PY_LITTLE_ENDIAN"

cdef enum:
    WORDS = 256  # pixels unpacked at a time
    RUN = 8  # pixels between prefetches: a cache line holds at least so many
    BYTES_AHEAD = 2048  # a prefetch this far on hides the wait for memory

# Pixels are clipped to this many times the image's usual range, so that squares stay finite.
cdef float HOTTEST = 1e9


cdef inline void mix_pixels(
    const Pixel* row, Py_ssize_t step, Py_ssize_t channel_step, const Mix* mix, Real low, int count,
    float* out,
) noexcept nogil:
    cdef Real first = mix.weights[0]
    cdef Real second = mix.weights[1]
    cdef Real third = mix.weights[2]
    cdef Real one = 1
    cdef Py_ssize_t i
    if mix.channels == 1:
        for i in range(count):
            out[i] = <float>(one + first * (<Real>row[i * step] - low))
        return
    for i in range(count):
        out[i] = <float>(one + (
            first * (<Real>row[i * step] - low)
            + third * (<Real>row[i * step + 2 * channel_step] - low)
            + second * (<Real>row[i * step + channel_step] - low)
        ))


cdef inline void mix_layout(
    const Pixel* row, Py_ssize_t stride, const Mix* mix, Real low, int count, float* out
) noexcept nogil:
    """Name the common steps, for the compiler vectorises only constant ones."""
    cdef Py_ssize_t step = stride // <Py_ssize_t>sizeof(Pixel)
    cdef Py_ssize_t channel_step = mix.channel_stride // <Py_ssize_t>sizeof(Pixel)
    if step == 1:
        mix_pixels(row, 1, channel_step, mix, low, count, out)
    elif step == 3 and channel_step == 1:
        mix_pixels(row, 3, 1, mix, low, count, out)
    elif step == 2:
        mix_pixels(row, 2, channel_step, mix, low, count, out)
    else:
        mix_pixels(row, step, channel_step, mix, low, count, out)


cdef inline void mix_colour_bytes(
    const uint8_t* row, Py_ssize_t step, const Mix* mix, int count, float* out
) noexcept nogil:
    """Read each pixel but the last as one word, which compilers unpack far better than bytes."""
    cdef uint32_t words[WORDS]
    cdef float first = mix.weights[0]
    cdef float second = mix.weights[1]
    cdef float third = mix.weights[2]
    cdef float base = <float>(1 - mix.low * (mix.weights[0] + mix.weights[1] + mix.weights[2]))
    cdef Py_ssize_t done = 0
    cdef Py_ssize_t i, k, length
    while done < count - 1:
        length = min(<Py_ssize_t>WORDS, count - 1 - done)
        for i in range(length // RUN):
            prefetch(<const float*>(row + (done + i * RUN) * step + BYTES_AHEAD))
            for k in range(RUN):
                memcpy(&words[i * RUN + k], row + (done + i * RUN + k) * step, 4)
        for i in range(length // RUN * RUN, length):
            memcpy(&words[i], row + (done + i) * step, 4)
        for i in range(length):
            out[done + i] = base + (
                first * <int32_t>(words[i] & 255)
                + third * <int32_t>(words[i] >> 16 & 255)
                + second * <int32_t>(words[i] >> 8 & 255)
            )
        done += length
    mix_pixels(row + done * step, step, 1, mix, <float>mix.low, 1, out + done)


cdef bint mix_row(const Column* row, const Mix* mix, int count, float* out) noexcept nogil:
    """Convert native uint8, uint16, float32 or float64; return whether any came out not finite."""
    cdef float low = <float>mix.low
    cdef vec faults = splat(0)
    cdef vec value
    cdef int vector, i
    if row.kind == Kind.UINT8 and mix.channel_stride == 1 and 3 <= row.stride <= 8 and LITTLE_ENDS:
        mix_colour_bytes(<const uint8_t*>row.data, row.stride, mix, count, out)
        return False
    if row.kind == Kind.UINT8:
        mix_layout(<const uint8_t*>row.data, row.stride, mix, low, count, out)
        return False
    if row.kind == Kind.UINT16:
        mix_layout(<const uint16_t*>row.data, row.stride, mix, low, count, out)
        return False
    if row.kind == Kind.FLOAT32:
        mix_layout(<const float*>row.data, row.stride, mix, low, count, out)
    else:
        mix_layout(<const double*>row.data, row.stride, mix, mix.low, count, out)
    store(out + count, faults)
    for vector in range(vectors(count)):
        i = vector * LANES
        value = load(out + i)
        faults = faults + (value - value)
        store(out + i, vmin(vmax(value, splat(-HOTTEST)), splat(HOTTEST)))
    return total(faults) != 0


cdef void halve_row(const float* row, int count, float* out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = row[2 * i]


cdef inline vec binomial(vec a, vec b, vec c, vec d, vec e) noexcept nogil:
    return fmadd(splat(0.375), c, fmadd(splat(0.25), b + d, splat(0.0625) * (a + e)))


cdef inline vec binomial_about(const float* at) noexcept nogil:
    return binomial(load(at - 2), load(at - 1), load(at), load(at + 1), load(at + 2))


cdef inline vec known(vec value, vec otherwise) noexcept nogil:
    return either(at_most(value, value), value, otherwise)


cdef inline void smooth(const float** rows, int count, bint masked, float* out) noexcept nogil:
    """A masked pixel is NaN. It counts as the next one inward, so gaps do not spread."""
    cdef const float* far_before = rows[0]
    cdef const float* before = rows[1]
    cdef const float* middle = rows[2]
    cdef const float* after = rows[3]
    cdef const float* far_after = rows[4]
    cdef vec a, b, c, d, e
    cdef int vector, i
    for vector in range(vectors(count)):
        i = vector * LANES
        a, b, c = load(far_before + i), load(before + i), load(middle + i)
        d, e = load(after + i), load(far_after + i)
        if masked:
            b, d = known(b, c), known(d, c)
            a, e = known(a, b), known(e, d)
        store(out + i, binomial(a, b, c, d, e))


cdef void smooth_down(const float** rows, int count, bint masked, float* out) noexcept nogil:
    if masked:
        smooth(rows, count, True, out)
    else:
        smooth(rows, count, False, out)


cdef void smooth_across(float* row, int count, bint masked, float* out) noexcept nogil:
    """The row needs room for two more values before it, and a vector and two after it."""
    cdef const float* shifted[5]
    shifted[:] = [row - 2, row - 1, row, row + 1, row + 2]
    (row - 1)[0] = (row - 2)[0] = row[0]
    store(row + count + 2, splat(row[count - 1]))
    row[count] = row[count + 1] = row[count - 1]
    smooth_down(shifted, count, masked, out)
