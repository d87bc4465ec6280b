"""View the caller's image where it lies, and read its rows as floats on a common scale."""

import numpy as np

cimport numpy as cnp
from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, NAN, fabs, isfinite, rint
from libc.string cimport memchr

from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.conversion cimport mask_of, real_array
from fastfit._core.data.inputs cimport describe
from fastfit._core.data.points cimport kernels, plain_column
from fastfit._kernels.dispatch cimport kernel_table
from fastfit._kernels.point_table cimport BLOCK, PADDED, Kind

cnp.import_array()

pixel_kernels = (<const PixelKernels*>kernel_table("pixels"))[0]

# 268 megapixels: even with its rows padded, a plane is indexed by 32 bits.
MOST_PIXELS = 2**28
# A circle of radius 2, and the border in which no edge is sought.
cdef int SMALLEST_SIDE = 8
# Brightness and two opponent colours, the same for RGB and BGR but for a sign.
cdef double CHANNELS[3][3]
CHANNELS[0][:] = [0.25, 0.5, 0.25]
CHANNELS[1][:] = [0.5, 0, -0.5]
CHANNELS[2][:] = [-0.25, 0.5, -0.25]
# With fewer grey levels than this, an image is a drawing, and a step of one level is meant.
cdef double FEWEST_LEVELS = 16
# Float32 arithmetic is safe for a range between the inverse of this and this.
cdef double FLOAT_RANGE = 1e30
# Masked runs up to this long are dead pixels, and are filled in from their row.
cdef int LONGEST_BRIDGE = 3

cdef enum:
    SAMPLES = 256  # fix the usual range
    EXTREMES = 3  # the range runs between the third from each end, which passes over hot pixels


cdef struct Extremes:
    double lowest[EXTREMES]
    double highest[EXTREMES]  # negated


cdef inline void keep_lowest(double* lowest, double value) noexcept nogil:
    cdef int i
    if value < lowest[EXTREMES - 1]:
        for i in range(EXTREMES):
            lowest[i], value = min(lowest[i], value), max(lowest[i], value)


cdef inline void convert_run(
    const Source* source, int x, int y, int channel, int count, double* out
) noexcept nogil:
    cdef Column row = source.first_row
    row.data += y * source.row_stride + channel * source.mix.channel_stride
    kernels.convert(&row, x, count, out)


cdef int read_run(const Source* source, int x, int y, int count, double* out) noexcept nogil:
    """Give the finite values of a run's unmasked pixels, in every channel, and return how many."""
    cdef double values[PADDED]
    cdef int kept = 0
    cdef int channel, i
    for channel in range(source.mix.channels):
        convert_run(source, x, y, channel, count, values)
        for i in range(count):
            out[kept] = values[i]
            kept += isfinite(values[i]) and (
                source.mask == NULL or source.mask[<Py_ssize_t>y * source.width + x + i] != 0
            )
    return kept


cdef inline void forget(Extremes* ends) noexcept nogil:
    cdef int i
    for i in range(EXTREMES):
        ends.lowest[i] = ends.highest[i] = INFINITY


cdef int note_between(
    Extremes* ends, const double* values, int count, double low, double high
) noexcept nogil:
    """Take in the values that lie strictly between two bounds, and return how many do."""
    cdef int inside = 0
    cdef int i
    for i in range(count):
        if low < values[i] < high:
            keep_lowest(ends.lowest, values[i])
            keep_lowest(ends.highest, -values[i])
            inside += 1
    return inside


cdef inline bint usual_range(const Extremes* ends, double* low, double* high) noexcept nogil:
    cdef int i = EXTREMES - 1 if ends.lowest[EXTREMES - 1] < -ends.highest[EXTREMES - 1] else 0
    low[0], high[0] = ends.lowest[i], -ends.highest[i]
    return low[0] < high[0]


cdef void pass_over_no_data(
    const double* values, int count, const Extremes* ends, double* low, double* high
) noexcept nogil:
    """Leave the least and the greatest value out of the range, unless little else is there."""
    cdef double least = ends.lowest[0]
    cdef double greatest = -ends.highest[0]
    cdef Extremes inner
    forget(&inner)
    if 8 * note_between(&inner, values, count, least, greatest) > count and not usual_range(
        &inner, low, high
    ):  # three values: the no-data value is the far one
        if low[0] - least < greatest - high[0]:
            low[0] = least
        else:
            high[0] = greatest


cdef double level_step(const double* values, int count, double span) noexcept nogil:
    """Return the step between grey levels, if they are whole numbers or 255ths; or else 0."""
    cdef bint integers = True
    cdef bint bytes = True
    cdef int i
    for i in range(count):
        integers = integers and values[i] == rint(values[i])
        bytes = bytes and (integers or fabs(255 * values[i] - rint(255 * values[i])) < 1e-4)
    if integers:
        return span >= FEWEST_LEVELS
    return (bytes and 255 * span >= FEWEST_LEVELS) / 255.0


cdef int find_scale(Source* source) except -1 nogil:
    """Set the scale from a sample or, if that is flat, from every pixel; return 0 if all are."""
    cdef double values[3 * (SAMPLES + BLOCK)]
    cdef double step = 0
    cdef double low, high, half_range
    cdef Extremes ends
    cdef int count = 0
    cdef int i, x, y, block
    for i in range(min(SAMPLES, source.width * source.height // 16)):
        scatter(i, source.width, source.height, &x, &y)
        count += read_run(source, x, y, 1, values + count)
    forget(&ends)
    note_between(&ends, values, count, -INFINITY, INFINITY)
    if usual_range(&ends, &low, &high):
        step = level_step(values, count, high - low)
        pass_over_no_data(values, count, &ends, &low, &high)
    else:
        for y in range(source.height):
            for block in range((source.width + BLOCK - 1) // BLOCK):
                x = block * BLOCK
                count = read_run(source, x, y, min(<int>BLOCK, source.width - x), values)
                note_between(&ends, values, count, -INFINITY, INFINITY)
            check_interrupt()
        low, high = ends.lowest[0], -ends.highest[0]
    half_range = high / 2 - low / 2  # the whole may overflow
    source.mix.low = low + half_range if half_range > DBL_MAX / 4 else low
    source.scale = 0.5 / max(half_range, DBL_MIN)
    source.quantum = step * source.scale
    return low < high


cdef inline bint is_direct(const Source* source) noexcept nogil:
    cdef Kind kind = source.first_row.kind
    if source.first_row.awkward:
        return False
    if kind == Kind.FLOAT32:
        return 1 / FLOAT_RANGE < source.scale < FLOAT_RANGE
    return kind == Kind.UINT8 or kind == Kind.UINT16 or kind == Kind.FLOAT64


cdef bint read_staged(const Source* source, int y, float* out) noexcept nogil:
    """Read a row of a rarer type by way of doubles."""
    cdef double staged[3][PADDED]
    cdef Column row = plain_column(staged[0])
    cdef Mix mix = source.mix
    cdef bint suspect = False
    cdef int block, x, count, channel
    mix.channel_stride = sizeof(staged[0])
    for block in range((source.width + BLOCK - 1) // BLOCK):
        x = block * BLOCK
        count = min(<int>BLOCK, source.width - x)
        for channel in range(mix.channels):
            convert_run(source, x, y, channel, count, staged[channel])
        suspect |= pixel_kernels.mix_row(&row, &mix, count, out + x)
    return suspect


cdef void blank_out(const uint8_t* mask, int width, float* row) noexcept nogil:
    """Make masked pixels NaN, which no edge test passes, but bridge short gaps."""
    cdef const uint8_t* gap = <const uint8_t*>memchr(mask, 0, width)
    cdef int start, stop, x
    cdef float step
    while gap != NULL:
        start = stop = gap - mask
        while stop < width and not mask[stop]:
            stop += 1
        if start > 0 and stop < width and stop - start <= LONGEST_BRIDGE:
            step = (row[stop] - row[start - 1]) / (stop - start + 1)
            for x in range(start, stop):
                row[x] = row[x - 1] + step
        else:
            for x in range(start, stop):
                row[x] = NAN
        gap = <const uint8_t*>memchr(mask + stop, 0, width - stop)


cdef bint read_row(const Source* source, int y, float* out) noexcept nogil:
    """Read the chosen channel, with NaN where masked out; return whether to `check_finite`."""
    cdef Column row = source.first_row
    cdef bint suspect
    if is_direct(source):
        row.data += y * source.row_stride
        suspect = pixel_kernels.mix_row(&row, &source.mix, source.width, out)
    else:
        suspect = read_staged(source, y, out)
    if source.mask != NULL:
        blank_out(source.mask + <Py_ssize_t>y * source.width, source.width, out)
    return suspect


cdef cnp.ndarray checked_pixels(object image):
    cdef cnp.ndarray pixels = real_array(image, "image")
    shape = (<object>pixels).shape
    if not (len(shape) == 2 or len(shape) == 3 and shape[2] in (1, 3, 4)):
        raise ValueError(
            f"image must have shape (height, width) or (height, width, 3 or 4), not {shape}"
        )
    if not (shape[0] and shape[1]):
        raise ValueError(f"image is empty: its shape is {shape}")
    if shape[0] * shape[1] > MOST_PIXELS:
        raise ValueError(
            f"image has {shape[0] * shape[1]:,} pixels, and the limit is {MOST_PIXELS:,}: "
            "reduce it, or pass it in parts"
        )
    return pixels


cdef object combined_mask(object mask, object hidden, tuple shape):
    """Return where to look, from the `mask` argument and a masked array's own; None for all."""
    if mask is not None:
        mask = real_array(mask, "mask")
        if mask.shape != shape:
            raise ValueError(f"mask must have the image's shape {shape}, not {mask.shape}")
        mask = mask.astype(bool, copy=False)
    if hidden is None:
        return mask
    shown = ~(hidden if hidden.ndim == 2 else hidden[..., :3].any(axis=2))
    return shown if mask is None else shown & mask


cdef object occupied(object flags):
    """Return the slice from the first set flag to the last."""
    places = np.flatnonzero(flags)
    return slice(places[0], places[len(places) - 1] + 1) if len(places) else slice(0, 0)


cdef class Image:
    """A checked image, cut down to the box around its mask."""

    def __init__(self, image, mask=None):
        cdef cnp.ndarray pixels = checked_pixels(image)
        cdef Source* source = &self.source
        self.mask = combined_mask(mask, mask_of(image), (<object>pixels).shape[:2])
        self.full_height, self.full_width = pixels.shape[0], pixels.shape[1]
        if self.mask is not None:
            box = occupied(self.mask.any(axis=1)), occupied(self.mask.any(axis=0))
            self.top, self.left = box[0].start, box[1].start
            pixels = pixels[box]
            self.mask = np.ascontiguousarray(self.mask[box])
            source.mask = <const uint8_t*>cnp.PyArray_DATA(self.mask)
        self.pixels = pixels
        describe(pixels, 1, &source.first_row)
        source.row_stride = pixels.strides[0]
        source.height, source.width = pixels.shape[0], pixels.shape[1]
        source.mix.channels = 3 if pixels.ndim == 3 and pixels.shape[2] > 1 else 1
        source.mix.channel_stride = pixels.strides[2] if source.mix.channels > 1 else 0
        if min(source.width, source.height) >= SMALLEST_SIDE:
            with nogil:
                self.channels = source.mix.channels if find_scale(source) else 0
        if self.channels and source.scale == 0.5 / DBL_MIN:  # the true scale would overflow
            self.__init__(image + np.clip(image, -1, 1) * 2.0**600, mask)
            return
        if not self.channels:
            self.check_finite()
        self.choose_channel(0)

    cdef Image halved(self):
        """Return every other row and column, on the same scale."""
        cdef Image half = Image.__new__(Image)
        half.source, half.pixels = self.source, self.pixels
        half.source.width = (self.source.width + 1) // 2
        half.source.height = (self.source.height + 1) // 2
        half.source.first_row.stride *= 2
        half.source.row_stride *= 2
        if self.mask is not None:
            half.mask = np.ascontiguousarray(self.mask[::2, ::2])
            half.source.mask = <const uint8_t*>cnp.PyArray_DATA(half.mask)
        return half

    cdef void choose_channel(self, int channel) noexcept:
        cdef Mix* mix = &self.source.mix
        cdef int i
        for i in range(3):
            mix.weights[i] = self.source.scale * (CHANNELS[channel][i] if mix.channels > 1 else 1)

    cdef bint is_masked(self, double x, double y) noexcept:
        """Return whether the image's pixel nearest a place in the box is masked out."""
        cdef Py_ssize_t column = <int>max(0.0, min(x + self.left + 0.5, self.full_width - 1.0))
        cdef Py_ssize_t row = <int>max(0.0, min(y + self.top + 0.5, self.full_height - 1.0))
        column -= self.left
        row -= self.top
        return self.mask is not None and not (
            0 <= column < self.source.width
            and 0 <= row < self.source.height
            and self.source.mask[row * self.source.width + column]
        )

    cdef int check_finite(self) except -1:
        """Raise an error that names the first pixel that is NaN or infinite, if any is."""
        cdef int rows = max(1, 2**18 // max(self.source.width, 1))  # at a time, to spare memory
        if self.pixels.dtype.kind != "f":
            return 0
        for top in range(0, self.source.height, rows):
            part = self.pixels[top:top + rows]
            good = np.isfinite(part) if part.ndim == 2 else np.isfinite(part[..., :3]).all(axis=2)
            if self.mask is not None:
                good |= ~self.mask[top:top + rows]
            if not good.all():
                y, x = np.argwhere(~good)[0]
                raise ValueError(
                    f"image is NaN or infinite at row {self.top + top + y}, column "
                    f"{self.left + x} ({part[y, x]}); fill such pixels in, or mask them out"
                )
        return 0
