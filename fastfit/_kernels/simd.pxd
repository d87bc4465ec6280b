# To Cython a vector is a double, so that + - * / pass through to C. Declare every `vec` variable,
# and never mix one with a scalar: `splat` the scalar first.
cdef extern from "simd.h" nogil:
    ctypedef double vec
    enum: LANES

    vec splat(double value)
    vec load(const double* source)
    vec load_first(const double* source, int count, vec rest)  # count < LANES, or any on AVX2
    void load_pairs(const double* source, vec* x, vec* y)  # from x y x y ...
    void load_float_pairs(const float* source, vec* x, vec* y)
    void prefetch(const void* address)  # any address is safe
    void prefetch_far(const void* address)  # to the second-level cache, which queues more
    void store(double* target, vec value)
    void store_chosen(double* target, vec value, int bits)
    vec fmadd(vec a, vec b, vec c)  # a b + c, fused where the CPU can
    vec vsqrt(vec value)
    vec vabs(vec value)
    vec vmin(vec value, vec bound)  # a NaN value gives the bound
    vec vmax(vec value, vec bound)  # likewise
    vec at_most(vec a, vec b)  # a mask; false for NaN
    vec where(vec mask, vec value)  # zero elsewhere
    double total(vec value)
    vec totals(vec a, vec b, vec c, vec d)  # the `total` of each of the first LANES, a lane each
