# Test values against bounds, and pack the chosen ones together.
from libc.math cimport fabs
from libc.stdint cimport uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy


cdef struct Bounds:
    vec low, high, inside


cdef inline void test_bounds(void* state, int _index, vec value) noexcept nogil:
    cdef Bounds* bounds = <Bounds*>state
    cdef vmask within = both(at_most(bounds.low, value), at_most(value, bounds.high))
    bounds.inside = where(within, bounds.inside)


cdef bint all_within(const double* values, int count, double low, double high) noexcept nogil:
    cdef Bounds bounds = Bounds(splat(low), splat(high), splat(1))
    walk_values(values, count, low, test_bounds, &bounds)
    return total(bounds.inside) == LANES


cdef void keep_within(
    const double* values, int count, double low, double high, uint8_t* keep
) noexcept nogil:
    """Clear `keep` where a value is out of bounds or NaN."""
    cdef Py_ssize_t i
    for i in range(count):
        keep[i] &= (low <= values[i]) & (values[i] <= high)


cdef void flag(const double* residuals, int count, double threshold, uint8_t* out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = fabs(residuals[i]) <= threshold


cdef int mark(
    const double* residuals, int count, double threshold, bint only_drop, uint8_t* inliers
) noexcept nogil:
    """Update flags that are 0 or 1 already; return how many changed."""
    cdef uint8_t may_join = not only_drop
    cdef uint16_t changed = 0
    cdef uint8_t inside
    cdef Py_ssize_t i
    for i in range(count):
        inside = (fabs(residuals[i]) <= threshold) & (inliers[i] | may_join)
        changed += inside ^ inliers[i]
        inliers[i] = inside
    return changed


cdef int compact(const double* values, const uint8_t* keep, int count, double* out) noexcept nogil:
    """Copy the values whose flag is 1, possibly in place; return how many."""
    cdef Py_ssize_t kept = 0
    cdef Py_ssize_t i = 0
    cdef uint64_t flags
    if LANES > 1:  # every CPU with vectors here is little-endian
        while i + LANES <= count:
            flags = 0
            memcpy(&flags, keep + i, LANES)
            # One product gathers the low bits of the bytes, and another adds them up.
            store_chosen(out + kept, load(values + i), (flags * 0x0102040810204080ULL) >> 56)
            kept += (flags * 0x0101010101010101ULL) >> 56
            i += LANES
    while i < count:
        out[kept] = values[i]
        kept += keep[i]
        i += 1
    return kept


cdef struct Span:
    vec low, high, faults


cdef inline void widen_span(void* state, int _index, vec value) noexcept nogil:
    cdef Span* seen = <Span*>state
    seen.low = vmin(value, seen.low)
    seen.high = vmax(value, seen.high)
    seen.faults = seen.faults + (value - value)  # NaN for NaN and inf


cdef bint span(const double* values, int count, double* low, double* high) noexcept nogil:
    """Widen [low, high] to hold the values, passing over NaN; return whether all are finite."""
    cdef Span seen = Span(splat(low[0]), splat(high[0]), splat(0))
    cdef double lows[LANES]
    cdef double highs[LANES]
    cdef int i
    walk_values(values, count, values[0] if count else 0, widen_span, &seen)
    store(lows, seen.low)
    store(highs, seen.high)
    for i in range(LANES):
        low[0] = min(low[0], lows[i])
        high[0] = max(high[0], highs[i])
    return total(seen.faults) == 0


cdef double largest(const double* values, int count) noexcept nogil:
    """Return the largest magnitude, passing over NaN."""
    cdef double low = 0
    cdef double high = 0
    span(values, count, &low, &high)
    return max(-low, high)
