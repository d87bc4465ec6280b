# Random numbers and hashes. The generator is SplitMix64, for which any seed is a good one.
from libc.stdint cimport uint64_t
from libc.string cimport memcpy


cdef inline uint64_t next_random(uint64_t* state) noexcept nogil:
    cdef uint64_t bits
    state[0] += 0x9E3779B97F4A7C15ULL
    bits = (state[0] ^ (state[0] >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline Py_ssize_t random_below(uint64_t* state, Py_ssize_t limit) noexcept nogil:
    """Draw from 0 to limit - 1, with a bias under limit / 2^52."""
    cdef double fraction = <Py_ssize_t>(next_random(state) >> 12) * (1.0 / 4503599627370496.0)
    return <Py_ssize_t>(fraction * limit)


cdef inline uint64_t add_to_hash(uint64_t bits, double value) noexcept nogil:
    cdef uint64_t more
    value += 0.0  # so that -0.0 hashes as 0.0
    memcpy(&more, &value, 8)
    bits = (bits ^ more ^ (more >> 32)) * 0x9E3779B97F4A7C15ULL
    return bits ^ (bits >> 29)
