"""Smooth an image at every scale, and measure the noise at each."""

import numpy as np

cimport numpy as cnp
from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int32_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.workers cimport run_tasks
from fastfit._core.image.pixels.source cimport Source, pixel_kernels, read_row, scatter
from fastfit._kernels.pixel_table cimport PACK

cnp.import_array()

# A level narrower than this holds no circle that the one before could not show.
cdef int SMALLEST_LEVEL = 12
# A strip is this many pixels and rows at least. It smooths four rows more than it keeps.
cdef int STRIP_PIXELS = 1 << 17
cdef int STRIP_ROWS = 64
cdef double NANOSECONDS_PER_PIXEL = 0.7
# The noise is estimated from this many pixels, which fixes it to 5%.
cdef int MOST_SAMPLES = 768
# For smoothed white noise, the gradient's standard deviation over the median of |roughness|,
# on the first level and on the others.
cdef float FIRST_NOISE_GAIN = 2.04
cdef float LATER_NOISE_GAIN = 2.7
# Halving leaves 0.42 to 0.5 of white noise. Anything above this is the scene and not its noise.
cdef float NOISE_KEPT = 0.7
# A sharp step of height 1 has this gradient once smoothed.
cdef float STEP_GRADIENT = 0.31
# The least step that counts, as a share of the image's range, and in grey levels: the bands of a
# smooth 8-bit vignette are perfect circles.
cdef float FAINTEST = 0.01
cdef float FEWEST_QUANTA = 2
# An image whose grey levels are finer than this share of its range is deep, and may hold faint
# things beside bright ones. If its noise can be measured, the least step falls to this many times
# the first level's noise, which is 7 sigmas of a pixel's.
cdef float DEEP_QUANTUM = 1.0 / 1024
cdef float LEAST_NOISE = 1e-6
cdef float DEEP_NOISES = 60
# An edge is this many times the noise, which 1% of pure noise reaches.
cdef float NOISES = 3
# The finest level has higher bounds of both kinds. It has the most edges to follow, and a faint
# edge is plainer on the next level.
cdef float FINE_FAINTEST = 0.015
cdef float FINE_NOISES = 0.5
# The top bin starts at 4 times the image's range.
cdef int FIRST_BIN = 4 * (127 + 2) - (SIZE_BINS - 1)


cdef struct Strips:
    const Source* source
    const Plane* finer  # or NULL, to read the source
    Plane* plane
    int rows  # in each
    bint suspect


cdef int smooth_strip(void* context, Py_ssize_t index) except -1 nogil:
    cdef Strips* strips = <Strips*>context
    cdef const Plane* finer = strips.finer
    cdef Plane* plane = strips.plane
    cdef Py_ssize_t stride = plane.stride
    cdef int top = index * strips.rows
    cdef float* ring = <float*>allocate((6 * stride + 3 * PACK) * sizeof(float))
    cdef float* row = ring + 5 * stride + PACK
    cdef const float* window[5]
    cdef bint masked = strips.source.mask != NULL
    cdef int unread = max(top - 2, 0)
    cdef int y, k
    for y in range(top, min(top + strips.rows, plane.height)):
        while unread < min(y + 3, plane.height):
            if finer != NULL:
                pixel_kernels.halve_row(finer.pixels + 2 * unread * finer.stride, plane.width, row)
            elif read_row(strips.source, unread, row):
                strips.suspect = True
            pixel_kernels.smooth_across(row, plane.width, masked, ring + unread % 5 * stride)
            unread += 1
        for k in range(5):
            window[k] = ring + min(max(y + k - 2, 0), plane.height - 1) % 5 * stride
        pixel_kernels.smooth_down(window, plane.width, masked, plane.pixels + y * stride)
    free(ring)
    return 0


cdef inline int size_bin(float size) noexcept nogil:
    cdef int32_t bits
    memcpy(&bits, &size, 4)
    return max(0, min((bits >> 21) - FIRST_BIN, SIZE_BINS - 1))


cdef inline float bin_start(int index) noexcept nogil:
    cdef int32_t bits = (index + FIRST_BIN) << 21
    cdef float size
    memcpy(&size, &bits, 4)
    return size


cdef inline float bend(const float* at) noexcept nogil:
    return ((at - 1)[0] - at[0]) + (at[1] - at[0])


cdef void survey(Level* level) noexcept nogil:
    """Tally a sample of gradients. Take the noise from a filter that ramps and most edges pass."""
    cdef const Plane* plane = &level.plane
    cdef int stride = plane.stride
    cdef int rough[SIZE_BINS]
    cdef int steep[SIZE_BINS]
    cdef const float* at
    cdef float roughness, across, down
    cdef int count = 0
    cdef int seen = 0
    cdef int i, x, y
    memset(rough, 0, sizeof(rough))
    memset(steep, 0, sizeof(steep))
    for i in range(min(MOST_SAMPLES, plane.width * plane.height // 6)):
        scatter(i, plane.width - 2, plane.height - 2, &x, &y)
        at = plane.pixels + (y + 1) * stride + x + 1
        roughness = fabsf(bend(at - stride) - 2 * bend(at) + bend(at + stride))
        if roughness == roughness:  # not masked out
            across, down = at[1] - (at - 1)[0], at[stride] - at[-stride]
            rough[size_bin(roughness)] += 1
            steep[size_bin(sqrtf(across * across + down * down) / 2)] += 1
            count += 1
    level.noise = 0
    for i in range(SIZE_BINS - 1):
        if 2 * (seen + rough[i]) > count:
            level.noise = (FIRST_NOISE_GAIN if level.scale == 1 else LATER_NOISE_GAIN) * (
                bin_start(i) + (bin_start(i + 1) - bin_start(i)) * (0.5 * count - seen) / rough[i]
            )
            break
        seen += rough[i]
    seen = 1  # the gradient asked about is one too
    for i in range(SIZE_BINS - 1, -1, -1):
        seen += steep[i]
        level.exceeding[i] = seen / (count + <float>1)


cdef float share_stronger(const Level* level, float gradient) noexcept nogil:
    """Return the share of the level's pixels whose gradient is about this or more."""
    return level.exceeding[size_bin(gradient)]


cdef float faint_relief(const Source* source, const Level* first) noexcept nogil:
    """Return the factor by which a deep image's noise lowers the least step."""
    if source.quantum > DEEP_QUANTUM or first.noise < LEAST_NOISE:
        return 1
    return min(DEEP_NOISES * first.noise / FAINTEST, 1)


cdef int build(const Source* source, Levels* levels) except -1 nogil:
    """Return whether any pixel may not be finite."""
    cdef Strips strips = Strips(source, NULL, NULL, 0, False)
    cdef Level* level
    cdef float faintest
    cdef int i
    for i in range(levels.count):
        level = &levels.at[i]
        strips.plane = &level.plane
        strips.rows = max(STRIP_ROWS, STRIP_PIXELS // level.plane.width)
        run_tasks(
            smooth_strip, &strips, (level.plane.height + strips.rows - 1) // strips.rows,
            NANOSECONDS_PER_PIXEL * level.plane.width * level.plane.height,
        )
        survey(level)
        if i:
            level.noise = min(level.noise, NOISE_KEPT * levels.at[i - 1].noise)
        faintest = (FAINTEST + FINE_FAINTEST / level.scale) * faint_relief(source, &levels.at[0])
        faintest = max(faintest, FEWEST_QUANTA * source.quantum)
        level.weakest = max(
            (NOISES + FINE_NOISES / level.scale) * level.noise, STEP_GRADIENT * faintest
        )
        strips.finer = strips.plane
    return strips.suspect


cdef class Pyramid:
    """Room for every level of one channel: 5.3 bytes for each pixel of the image.

    A colour is given the pyramid of the brightness, which may be of an image `halvings` larger.
    """

    def __init__(self, Image image, Pyramid brightness=None, int halvings=0):
        cdef int width = image.source.width
        cdef int height = image.source.height
        cdef cnp.npy_intp size = 0
        cdef Level* level
        cdef float* pixels
        cdef int i
        for i in range(MOST_LEVELS):
            if i and min(width, height) < SMALLEST_LEVEL:
                break
            level = &self.levels.at[i]
            level.plane = Plane(NULL, width, height, (width + PACK - 1) // PACK * PACK)
            level.scale = 1 << i
            if brightness is not None:
                level.brightness = brightness.levels.at[i + halvings].plane.pixels
            self.levels.count += 1
            size += <cnp.npy_intp>level.plane.stride * height
            width, height = (width + 1) // 2, (height + 1) // 2
        self.storage = np.empty(size + 2 * PACK, np.float32)  # a vector may read past the last row
        self.brightness = brightness
        pixels = <float*>cnp.PyArray_DATA(self.storage)
        for i in range(self.levels.count):
            self.levels.at[i].plane.pixels = pixels
            pixels += self.levels.at[i].plane.stride * self.levels.at[i].plane.height
        memset(pixels, 0, 2 * PACK * sizeof(float))

    cdef int fill(self, Image image, int channel) except -1:
        cdef int suspect
        image.choose_channel(channel)
        with nogil:
            suspect = build(&image.source, &self.levels)
        return image.check_finite() if suspect and channel == 0 else 0
