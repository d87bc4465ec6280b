# The slopes of all pairs of points, and the values of given ranks among many.
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t, uint8_t, uint64_t

from fastfit._kernels.series_table cimport PairCounts

cdef enum:
    FEW_VECTORS = 4  # up to here, comparing every value with every other beats partitioning

cdef uint8_t BITS_SET[256]
BITS_SET[:] = [mask.bit_count() for mask in bytes(range(256))]


cdef inline vec padded_load(const double* values, Py_ssize_t left) noexcept nogil:
    """Spare lanes are NaN, which every comparison leaves out."""
    return load(values) if left >= LANES else load_first(values, <int>left, splat(NAN))


cdef PairCounts pair_slopes(
    const double* x, const double* y, int count, double* out
) noexcept nogil:
    """Write the slope of each pair whose x differ. x is NaN for a vector past its end."""
    cdef PairCounts pairs = PairCounts(0, 0, 0)
    cdef vec run, slope
    cdef int i, j, sloped
    for i in range(count - 1):
        j = i + 1
        while j < count:
            run = load(x + j) - splat(x[i])
            slope = (load(y + j) - splat(y[i])) / run
            sloped = mask_bits(above(vabs(run), splat(0)))
            store_chosen(out + pairs.sloped, slope, sloped)
            pairs.sloped += BITS_SET[sloped]
            pairs.rising += BITS_SET[sloped & mask_bits(above(slope, splat(0)))]
            pairs.falling += BITS_SET[sloped & mask_bits(above(splat(0), slope))]
            j += LANES
    return pairs


cdef inline void rank_few(
    const double* values, int count, int64_t first, const int64_t* ranks, int wanted, double* out
) noexcept nogil:
    """The value of rank r is the largest that has no more than r below it."""
    cdef vec own[FEW_VECTORS]
    cdef vec below[FEW_VECTORS]
    cdef double lanes[LANES]
    cdef vec best
    cdef int i, k
    for k in range(FEW_VECTORS):
        own[k] = padded_load(values + min(k * LANES, count), max(count - k * LANES, 0))
        below[k] = splat(first)
    for i in range(count):
        for k in range(FEW_VECTORS):
            below[k] = below[k] + where(above(own[k], splat(values[i])), splat(1))
    for i in range(wanted):
        best = splat(-INFINITY)
        for k in range(FEW_VECTORS):
            best = either(at_most(below[k], splat(ranks[i])), vmax(own[k], best), best)
        store(lanes, best)
        for k in range(1, LANES):
            lanes[0] = max(lanes[0], lanes[k])
        out[i] = lanes[0]


cdef inline double choose_pivot(const double* values, Py_ssize_t count) noexcept nogil:
    """Return the median of three values, at places that follow no pattern of the data's."""
    cdef uint64_t bits = count * 0x9E3779B97F4A7C15ULL
    cdef double a = values[(bits >> 48) * count >> 16]
    cdef double b = values[(bits >> 32 & 0xFFFF) * count >> 16]
    cdef double c = values[(bits >> 16 & 0xFFFF) * count >> 16]
    return max(min(a, b), min(max(a, b), c))


cdef void select_from(
    double* values, Py_ssize_t count, double* spare, int64_t first, const int64_t* ranks,
    int wanted, double* out,
) noexcept nogil:
    """Quickselect, among values whose lowest has the rank `first`. Ties leave with the pivot."""
    cdef Py_ssize_t less, more, i
    cdef int low, high, before, after
    cdef double pivot
    cdef vec value
    while wanted and count > FEW_VECTORS * LANES:
        pivot = choose_pivot(values, count)
        less = more = i = 0
        while i < count:
            value = padded_load(values + i, count - i)
            low = mask_bits(above(splat(pivot), value))
            high = mask_bits(above(value, splat(pivot)))
            store_chosen(values + less, value, low)
            store_chosen(spare + more, value, high)
            less += BITS_SET[low]
            more += BITS_SET[high]
            i += LANES
        before = after = 0
        for i in range(wanted):
            before += ranks[i] < first + less
            after += ranks[i] < first + count - more
            out[i] = pivot
        if after == wanted:
            count, wanted = less, before
            continue
        select_from(values, less, spare + more, first, ranks, before, out)
        values, spare, first, count = spare, values, first + count - more, more
        ranks, wanted, out = ranks + after, wanted - after, out + after
    if wanted:
        rank_few(values, <int>count, first, ranks, wanted, out)


cdef void order_statistics(
    double* values, Py_ssize_t count, double* spare, const int64_t* ranks, int wanted, double* out
) noexcept nogil:
    """Give the values of these ranks, which rise from 0. Both arrays are destroyed."""
    select_from(values, count, spare, 0, ranks, wanted, out)
