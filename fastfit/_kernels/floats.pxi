# Vectors of floats, for the pixel kernels.
cdef extern from "floats.h" nogil:
    ctypedef float real
    ctypedef float vec

    vec vtrunc(vec value)  # under 2^31
    int lowest_bit(unsigned long long bits)  # of bits that are not all zero
    void locate(vec x, vec y, int stride, int* at)  # trunc(y) stride + trunc(x)
    void gather_pairs(const float* source, const int* at, vec* left, vec* right)

include "simd.pxi"


cdef inline int vectors(int count) noexcept nogil:
    """Return how many vectors cover this many floats."""
    return (count + LANES - 1) // LANES
