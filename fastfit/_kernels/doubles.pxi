# Vectors of doubles, for the point kernels.
cdef extern from "doubles.h" nogil:
    ctypedef double real
    ctypedef double vec

    vec load_first(const double* source, int count, vec rest)  # count < LANES, or any if LANES > 2
    vec first_ones(int count)  # 1 in the first lanes, and 0 in the rest
    vec load_floats(const float* source)
    vec load_uint16(const unsigned short* source)
    void load_across(const double* source, Py_ssize_t pitch, vec* out)  # four of each lane's row
    void load_pairs(const double* source, vec* x, vec* y)  # from x y x y ...
    void load_float_pairs(const float* source, vec* x, vec* y)
    void store_chosen(double* target, vec value, int bits)  # packed; may write a whole vector
    vec totals(const vec* vectors)  # the `total` of each of LANES vectors, a lane each

include "simd.pxi"
