"""Find points that are copies of others.

A line through two points that were each recorded four times holds eight exactly, which chance
could never do. So copies must count once as evidence.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

# On a grid coarser than this share of the reach, separate points often coincide.
cdef double COARSE_STEP = 1.0 / 300


cdef bint repeats_mislead(const Scene* scene) noexcept nogil:
    return scene.resolution.step < COARSE_STEP * scene.reach


cdef inline uint64_t mix(uint64_t bits, double value) noexcept nogil:
    cdef uint64_t more
    memcpy(&more, &value, 8)
    bits = (bits ^ more ^ (more >> 32)) * 0x9E3779B97F4A7C15ULL
    return bits ^ (bits >> 29)


cdef int flag_first_copies(
    const double* x, const double* y, int count, int32_t* slots, uint8_t* first
) noexcept nogil:
    """Return how many points are distinct. `slots` is room for four entries a point."""
    cdef uint64_t size = 4 * <uint64_t>count
    cdef int distinct = 0
    cdef uint64_t slot
    cdef int other, i
    memset(slots, 255, size * sizeof(int32_t))
    for i in range(count):
        slot = (mix(mix(0, x[i]), y[i]) >> 32) * size >> 32
        other = slots[slot]
        while other >= 0 and not (x[other] == x[i] and y[other] == y[i]):
            slot = slot + 1 if slot + 1 < size else 0
            other = slots[slot]
        first[i] = other < 0
        distinct += first[i]
        slots[slot] = i
    return distinct
