/* A vector and its mask, for the instruction set being compiled. The loops that use them are Cython.
 *
 * doubles.h and floats.h choose the kind of number, and add what only that kind needs. */
#include <math.h>
#include <stdint.h>

#ifdef SIMD_FLOATS
typedef float real;
#define BY_KIND(floats, doubles) floats
#else
typedef double real;
#define BY_KIND(floats, doubles) doubles
#endif

#if defined(__AVX512F__)
#define SIMD_AVX512
#include <immintrin.h>
#define LANES BY_KIND(16, 8)
#define NATIVE(name) BY_KIND(_mm512_##name##_ps, _mm512_##name##_pd)
typedef BY_KIND(__m512, __m512d) vec;
typedef BY_KIND(__mmask16, __mmask8) vmask;
#define COMPARE BY_KIND(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)
#define both(a, b) ((vmask)((a) & (b)))
#define one_of(a, b) ((vmask)((a) | (b)))
#define where(mask, v) NATIVE(maskz_mov)(mask, v)
#define either(mask, a, b) NATIVE(mask_blend)(mask, b, a)
#define mask_bits(mask) ((int)(mask))

#elif defined(__AVX2__)
#define SIMD_AVX2
#include <immintrin.h>
#define LANES BY_KIND(8, 4)
#define NATIVE(name) BY_KIND(_mm256_##name##_ps, _mm256_##name##_pd)
typedef BY_KIND(__m256, __m256d) vec;
#define COMPARE NATIVE(cmp)
#define either(mask, a, b) NATIVE(blendv)(b, a, mask)

#elif defined(__SSE2__) || defined(_M_X64)
#define SIMD_SSE2
#include <emmintrin.h>
#define LANES BY_KIND(4, 2)
#define NATIVE(name) BY_KIND(_mm_##name##_ps, _mm_##name##_pd)
typedef BY_KIND(__m128, __m128d) vec;
#define fmadd(a, b, c) NATIVE(add)(NATIVE(mul)(a, b), c)
#define at_most(a, b) NATIVE(cmple)(a, b)
#define above(a, b) NATIVE(cmpgt)(a, b)
static inline vec either(vec mask, vec a, vec b) {
    return BY_KIND(_mm_or_ps, _mm_or_pd)(BY_KIND(_mm_and_ps, _mm_and_pd)(mask, a),
                                         NATIVE(andnot)(mask, b));
}

#elif defined(__aarch64__)
#define SIMD_NEON
#include <arm_neon.h>
#define LANES BY_KIND(4, 2)
#define NEON(name) BY_KIND(name##_f32, name##_f64)
#define NEON_MASK(name) BY_KIND(name##_u32, name##_u64)
typedef BY_KIND(float32x4_t, float64x2_t) vec;
typedef BY_KIND(uint32x4_t, uint64x2_t) vmask;
#define splat(value) NEON(vdupq_n)(value)
#define load(from) NEON(vld1q)(from)
#define store(to, v) NEON(vst1q)(to, v)
#define vsqrt(v) NEON(vsqrtq)(v)
#define vabs(v) NEON(vabsq)(v)
#define vmin(a, b) NEON(vminnmq)(a, b)
#define vmax(a, b) NEON(vmaxnmq)(a, b)
#define total(v) NEON(vaddvq)(v)
#define fmadd(a, b, c) NEON(vfmaq)(c, a, b)
#define at_most(a, b) NEON(vcleq)(a, b)
#define above(a, b) NEON(vcgtq)(a, b)
#define both(a, b) NEON_MASK(vandq)(a, b)
#define one_of(a, b) NEON_MASK(vorrq)(a, b)
#define either(mask, a, b) NEON(vbslq)(mask, a, b)
#define where(mask, v) either(mask, v, splat(0))
static inline int mask_bits(vmask mask) {
    static const BY_KIND(uint32_t, uint64_t) bits[4] = {1, 2, 4, 8};
    return (int)NEON_MASK(vaddvq)(both(mask, NEON_MASK(vld1q)(bits)));
}

#else /* Any other CPU: one lane. */
#define LANES 1
typedef real vec;
typedef int vmask;
#define splat(value) ((real)(value))
#define load(from) (*(from))
#define store(to, v) (*(to) = (v))
#define vsqrt(v) BY_KIND(sqrtf, sqrt)(v)
#define vabs(v) BY_KIND(fabsf, fabs)(v)
#define vmin(a, b) BY_KIND(fminf, fmin)(a, b)
#define vmax(a, b) BY_KIND(fmaxf, fmax)(a, b)
#define total(v) (v)
#define fmadd(a, b, c) ((a) * (b) + (c))
#define at_most(a, b) ((a) <= (b))
#define above(a, b) ((a) > (b))
#define both(a, b) ((a) & (b))
#define one_of(a, b) ((a) | (b))
#define either(mask, a, b) ((mask) ? (a) : (b))
#define where(mask, v) either(mask, v, splat(0))
#define mask_bits(mask) (mask)
#endif

#ifdef COMPARE
#define fmadd(a, b, c) NATIVE(fmadd)(a, b, c)
#define at_most(a, b) COMPARE(a, b, _CMP_LE_OQ)
#define above(a, b) COMPARE(a, b, _CMP_GT_OQ)
#endif

#if defined(SIMD_AVX2) || defined(SIMD_SSE2) /* A mask's lanes are all ones or all zeros. */
typedef vec vmask;
#define where(mask, v) NATIVE(and)(mask, v)
#define both(a, b) NATIVE(and)(a, b)
#define one_of(a, b) NATIVE(or)(a, b)
#define mask_bits(mask) NATIVE(movemask)(mask)
#endif

#ifdef NATIVE
#define splat(value) NATIVE(set1)(value)
#define load(from) NATIVE(loadu)(from)
#define store(to, v) NATIVE(storeu)(to, v)
#define vsqrt(v) NATIVE(sqrt)(v)
#define vmin(a, b) NATIVE(min)(a, b)
#define vmax(a, b) NATIVE(max)(a, b)
#define vabs(v) NATIVE(andnot)(splat(-0.0), v)
/* MSVC has no built-in operators, so it compiles the kernels as C++. */
#if defined(_MSC_VER) && !defined(__clang__) && defined(__cplusplus)
static inline vec operator+(vec a, vec b) { return NATIVE(add)(a, b); }
static inline vec operator-(vec a, vec b) { return NATIVE(sub)(a, b); }
static inline vec operator*(vec a, vec b) { return NATIVE(mul)(a, b); }
static inline vec operator/(vec a, vec b) { return NATIVE(div)(a, b); }
#endif
#endif
