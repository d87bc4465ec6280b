# To Cython a vector is a float, so that + - * / pass through to C. Declare every `floats`
# variable, and never mix one with a scalar: `spread` the scalar first.
cdef extern from "floats.h" nogil:
    ctypedef float floats
    enum: WIDTH

    floats spread(float value)
    floats fetch(const float* source)
    void put(float* target, floats value)
    floats muladd(floats a, floats b, floats c)  # a b + c, fused where the CPU can
    floats root(floats value)
    floats magnitude(floats value)
    floats whole(floats value)  # rounded toward zero; under 2^31
    floats lesser(floats value, floats bound)  # a NaN value gives the bound
    floats greater(floats value, floats bound)  # likewise
    floats above(floats a, floats b)  # a mask; false for NaN
    floats only(floats mask, floats value)  # zero elsewhere; of two masks, both
    floats either(floats mask, floats chosen, floats other)
    int lane_bits(floats mask)
    int lowest_bit(unsigned long long bits)  # of bits that are not all zero
    void foresee(const float* address)  # a prefetch: any address is safe
    float lane_sum(floats value)
    void locate(floats x, floats y, int stride, int* at)  # whole(y) stride + whole(x)
    void fetch_pairs(const float* source, const int* at, floats* left, floats* right)


cdef inline int vectors(int count) noexcept nogil:
    """Return how many vectors cover this many floats."""
    return (count + WIDTH - 1) // WIDTH
