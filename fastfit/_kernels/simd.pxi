# What simd.h gives. To Cython a vector is one number, so that + - * / pass through to C. Declare
# every `vec` variable, and never mix one with a scalar: `splat` the scalar first.
cdef extern from * nogil:
    ctypedef struct vmask:
        pass

    enum: LANES

    vec splat(real value)
    vec load(const real* source)
    void store(real* target, vec value)
    vec fmadd(vec a, vec b, vec c)  # a b + c, fused where the CPU can
    vec vsqrt(vec value)
    vec vabs(vec value)
    vec vmin(vec value, vec bound)  # a NaN value gives the bound
    vec vmax(vec value, vec bound)  # likewise
    real total(vec value)
    vmask at_most(vec a, vec b)  # false for NaN
    vmask above(vec a, vec b)  # likewise
    vmask both(vmask a, vmask b)
    vmask one_of(vmask a, vmask b)
    int mask_bits(vmask mask)  # a bit for each lane, the first lowest
    vec where(vmask mask, vec value)  # zero elsewhere
    vec either(vmask mask, vec chosen, vec otherwise)
