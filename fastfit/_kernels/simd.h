/* A vector of doubles for the instruction set being compiled. The loops that use it are Cython.
 *
 * A mask is a vector whose lanes are all ones or all zeros. `store_chosen` packs the lanes named
 * by `bits` to the front and may write a whole vector. */
#ifndef FASTFIT_SIMD_H
#define FASTFIT_SIMD_H
#include <math.h>
#include <stdint.h>

#if defined(__AVX2__)
#include <immintrin.h>
#define LANES 4
#define NATIVE(name) _mm256_##name##_pd
typedef __m256d vec;
#define fmadd _mm256_fmadd_pd
#define at_most(a, b) _mm256_cmp_pd(a, b, _CMP_LE_OQ)
static inline double total(vec v) {
    __m128d half = _mm_add_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd(v, 1));
    return _mm_cvtsd_f64(_mm_add_sd(half, _mm_unpackhi_pd(half, half)));
}
static inline vec totals(vec a, vec b, vec c, vec d) {
    vec ac = _mm256_add_pd(_mm256_blend_pd(a, c, 12), _mm256_permute2f128_pd(a, c, 0x21));
    vec bd = _mm256_add_pd(_mm256_blend_pd(b, d, 12), _mm256_permute2f128_pd(b, d, 0x21));
    return _mm256_add_pd(_mm256_unpacklo_pd(ac, bd), _mm256_unpackhi_pd(ac, bd));
}
static inline vec load_first(const double *from, int count, vec rest) {
    __m256i mask = _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3));
    return _mm256_blendv_pd(rest, _mm256_maskload_pd(from, mask), _mm256_castsi256_pd(mask));
}
static inline void load_pairs(const double *from, vec *x, vec *y) {
    vec even = _mm256_loadu2_m128d(from + 4, from), odd = _mm256_loadu2_m128d(from + 6, from + 2);
    *x = _mm256_unpacklo_pd(even, odd);
    *y = _mm256_unpackhi_pd(even, odd);
}
static inline void load_float_pairs(const float *from, vec *x, vec *y) {
    __m128 low = _mm_loadu_ps(from), high = _mm_loadu_ps(from + 4);
    *x = _mm256_cvtps_pd(_mm_shuffle_ps(low, high, 0x88));
    *y = _mm256_cvtps_pd(_mm_shuffle_ps(low, high, 0xDD));
}
static inline void store_chosen(double *to, vec v, int bits) {
#define LANE(k) (2 * k + ((int64_t)(2 * k + 1) << 32))
#define ORDER(a, b, c, d) {LANE(a), LANE(b), LANE(c), LANE(d)}
    static const int64_t order[16][4] = {
        ORDER(0, 0, 0, 0), ORDER(0, 0, 0, 0), ORDER(1, 0, 0, 0), ORDER(0, 1, 0, 0),
        ORDER(2, 0, 0, 0), ORDER(0, 2, 0, 0), ORDER(1, 2, 0, 0), ORDER(0, 1, 2, 0),
        ORDER(3, 0, 0, 0), ORDER(0, 3, 0, 0), ORDER(1, 3, 0, 0), ORDER(0, 1, 3, 0),
        ORDER(2, 3, 0, 0), ORDER(0, 2, 3, 0), ORDER(1, 2, 3, 0), ORDER(0, 1, 2, 3)};
    __m256i lanes = _mm256_loadu_si256((const __m256i *)order[bits]);
    _mm256_storeu_ps((float *)to, _mm256_permutevar8x32_ps(_mm256_castpd_ps(v), lanes));
}

#elif defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#define LANES 2
#define NATIVE(name) _mm_##name##_pd
typedef __m128d vec;
#define fmadd(a, b, c) _mm_add_pd(_mm_mul_pd(a, b), c)
#define at_most _mm_cmple_pd
#define totals(a, b, c, d) _mm_add_pd(_mm_unpacklo_pd(a, b), _mm_unpackhi_pd(a, b))
static inline double total(vec v) { return _mm_cvtsd_f64(_mm_add_sd(v, _mm_unpackhi_pd(v, v))); }
static inline vec load_first(const double *from, int count, vec rest) {
    return count ? _mm_loadl_pd(rest, from) : rest;
}
static inline void store_chosen(double *to, vec v, int bits) {
    _mm_storel_pd(to, v);
    _mm_storeh_pd(to + (bits & 1), v);
}

#elif defined(__aarch64__)
#include <arm_neon.h>
#define LANES 2
typedef float64x2_t vec;
#define splat vdupq_n_f64
#define load vld1q_f64
#define store vst1q_f64
#define vsqrt vsqrtq_f64
#define vabs vabsq_f64
#define vmin vminnmq_f64
#define vmax vmaxnmq_f64
#define total vaddvq_f64
#define totals(a, b, c, d) vpaddq_f64(a, b)
#define fmadd(a, b, c) vfmaq_f64(c, a, b)
#define at_most(a, b) vreinterpretq_f64_u64(vcleq_f64(a, b))
static inline vec where(vec mask, vec v) {
    return vreinterpretq_f64_u64(vandq_u64(vreinterpretq_u64_f64(mask), vreinterpretq_u64_f64(v)));
}
static inline vec load_first(const double *from, int count, vec rest) {
    return count ? vld1q_lane_f64(from, rest, 0) : rest;
}
static inline void store_chosen(double *to, vec v, int bits) {
    vst1q_lane_f64(to, v, 0);
    vst1q_lane_f64(to + (bits & 1), v, 1);
}

#else /* Any other CPU: one lane, and a mask is 1 or 0. */
#define LANES 1
typedef double vec;
#define splat(value) ((double)(value))
#define load(from) (*(from))
#define store(to, v) (*(to) = (v))
#define vsqrt sqrt
#define vabs fabs
#define vmin fmin
#define vmax fmax
#define total(v) (v)
#define totals(a, b, c, d) (a)
#define fmadd(a, b, c) ((a) * (b) + (c))
#define at_most(a, b) ((double)((a) <= (b)))
#define where(mask, v) ((mask) ? (v) : 0.0)
#define load_first(from, count, rest) ((count) ? *(from) : (rest))
#define store_chosen(to, v, bits) (*(to) = (v))
#endif

#ifndef __AVX2__ /* Compilers do well enough with narrow vectors. */
#define LOAD_PAIRS(name, type)                                  \
    static inline void name(const type *from, vec *x, vec *y) { \
        double xs[2] = {from[0], from[2 * LANES - 2]};          \
        double ys[2] = {from[1], from[2 * LANES - 1]};          \
        *x = load(xs);                                          \
        *y = load(ys);                                          \
    }
#endif

#ifdef __GNUC__
#define prefetch(address) __builtin_prefetch(address)
#define prefetch_far(address) __builtin_prefetch(address, 0, 2)
#else
#define prefetch(address) ((void)0)
#define prefetch_far prefetch
#endif

#ifdef NATIVE
#define splat NATIVE(set1)
#define load NATIVE(loadu)
#define store NATIVE(storeu)
#define vsqrt NATIVE(sqrt)
#define vmin NATIVE(min)
#define vmax NATIVE(max)
#if defined(__AVX2__)
#define where _mm256_and_pd
#else
#define where _mm_and_pd
#endif
#define vabs(v) NATIVE(andnot)(splat(-0.0), v)
/* MSVC has no built-in operators, so it compiles the kernels as C++. */
#if defined(_MSC_VER) && !defined(__clang__) && defined(__cplusplus)
static inline vec operator+(vec a, vec b) { return NATIVE(add)(a, b); }
static inline vec operator-(vec a, vec b) { return NATIVE(sub)(a, b); }
static inline vec operator*(vec a, vec b) { return NATIVE(mul)(a, b); }
static inline vec operator/(vec a, vec b) { return NATIVE(div)(a, b); }
#endif
#endif

#ifdef LOAD_PAIRS
LOAD_PAIRS(load_pairs, double)
LOAD_PAIRS(load_float_pairs, float)
#endif
#endif
