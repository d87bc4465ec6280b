/* Vectors of doubles. `total` and `totals` add in one order, so a fit has the same bits in a batch. */
#ifndef FASTFIT_DOUBLES_H
#define FASTFIT_DOUBLES_H
#include <stddef.h>
#include "simd.h"

#if defined(SIMD_AVX512) || defined(SIMD_AVX2)
static inline double total_of_four(__m256d v) {
    __m128d half = _mm_add_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd(v, 1));
    return _mm_cvtsd_f64(_mm_add_sd(half, _mm_unpackhi_pd(half, half)));
}
#endif

#if defined(SIMD_AVX512)
static inline double total(vec v) {
    return total_of_four(_mm256_add_pd(_mm512_castpd512_pd256(v), _mm512_extractf64x4_pd(v, 1)));
}
#define FOLD(a, b, low, high) \
    _mm512_add_pd(_mm512_shuffle_f64x2(a, b, low), _mm512_shuffle_f64x2(a, b, high))
static inline vec totals(const vec *v) {
    vec even = FOLD(FOLD(v[0], v[2], 0x44, 0xEE), FOLD(v[4], v[6], 0x44, 0xEE), 0x88, 0xDD);
    vec odd = FOLD(FOLD(v[1], v[3], 0x44, 0xEE), FOLD(v[5], v[7], 0x44, 0xEE), 0x88, 0xDD);
    return _mm512_add_pd(_mm512_unpacklo_pd(even, odd), _mm512_unpackhi_pd(even, odd));
}
static inline vec load_first(const double *from, int count, vec rest) {
    __m512i lanes = _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm512_mask_loadu_pd(rest, _mm512_cmplt_epi64_mask(lanes, _mm512_set1_epi64(count)), from);
}
static inline void split_pairs(vec low, vec high, vec *x, vec *y) {
    *x = _mm512_permutex2var_pd(low, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), high);
    *y = _mm512_permutex2var_pd(low, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), high);
}
#define load_floats(from) _mm512_cvtps_pd(_mm256_loadu_ps(from))
#define load_uint16(from) _mm512_cvtepi32_pd(_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(from))))
static inline vec load_halves(const double *low, const double *high) {
    return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(low)), _mm256_loadu_pd(high), 1);
}
static inline void load_across(const double *from, ptrdiff_t pitch, vec *out) {
    vec a = load_halves(from, from + 2 * pitch), b = load_halves(from + pitch, from + 3 * pitch);
    vec c = load_halves(from + 4 * pitch, from + 6 * pitch);
    vec d = load_halves(from + 5 * pitch, from + 7 * pitch);
    vec even_low = _mm512_unpacklo_pd(a, b), odd_low = _mm512_unpackhi_pd(a, b);
    vec even_high = _mm512_unpacklo_pd(c, d), odd_high = _mm512_unpackhi_pd(c, d);
    out[0] = _mm512_shuffle_f64x2(even_low, even_high, 0x88);
    out[1] = _mm512_shuffle_f64x2(odd_low, odd_high, 0x88);
    out[2] = _mm512_shuffle_f64x2(even_low, even_high, 0xDD);
    out[3] = _mm512_shuffle_f64x2(odd_low, odd_high, 0xDD);
}
#define load_pairs(from, x, y) split_pairs(load(from), load((from) + 8), x, y)
#define load_float_pairs(from, x, y) split_pairs(load_floats(from), load_floats((from) + 8), x, y)
#define store_chosen(to, v, bits) store(to, _mm512_maskz_compress_pd((vmask)(bits), v))

#elif defined(SIMD_AVX2)
#define total total_of_four
static inline vec totals(const vec *v) {
    vec even = _mm256_add_pd(_mm256_blend_pd(v[0], v[2], 12), _mm256_permute2f128_pd(v[0], v[2], 0x21));
    vec odd = _mm256_add_pd(_mm256_blend_pd(v[1], v[3], 12), _mm256_permute2f128_pd(v[1], v[3], 0x21));
    return _mm256_add_pd(_mm256_unpacklo_pd(even, odd), _mm256_unpackhi_pd(even, odd));
}
static inline vec load_first(const double *from, int count, vec rest) {
    __m256i mask = _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3));
    return _mm256_blendv_pd(rest, _mm256_maskload_pd(from, mask), _mm256_castsi256_pd(mask));
}
static inline vec load_halves(const double *low, const double *high) {
    return _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(low)), _mm_loadu_pd(high), 1);
}
#define load_floats(from) _mm256_cvtps_pd(_mm_loadu_ps(from))
#define load_uint16(from) _mm256_cvtepi32_pd(_mm_cvtepu16_epi32(_mm_loadl_epi64((const __m128i *)(from))))
static inline void load_across(const double *from, ptrdiff_t pitch, vec *out) {
    for (int k = 0; k < 4; k += 2) {
        vec a = load_halves(from + k, from + 2 * pitch + k);
        vec b = load_halves(from + pitch + k, from + 3 * pitch + k);
        out[k] = _mm256_unpacklo_pd(a, b);
        out[k + 1] = _mm256_unpackhi_pd(a, b);
    }
}
static inline void load_pairs(const double *from, vec *x, vec *y) {
    vec even = load_halves(from, from + 4), odd = load_halves(from + 2, from + 6);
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

#elif defined(SIMD_SSE2)
static inline double total(vec v) { return _mm_cvtsd_f64(_mm_add_sd(v, _mm_unpackhi_pd(v, v))); }
#define totals(v) _mm_add_pd(_mm_unpacklo_pd((v)[0], (v)[1]), _mm_unpackhi_pd((v)[0], (v)[1]))
static inline vec load_first(const double *from, int count, vec rest) {
    return count ? _mm_loadl_pd(rest, from) : rest;
}
static inline void store_chosen(double *to, vec v, int bits) {
    _mm_storel_pd(to, v);
    _mm_storeh_pd(to + (bits & 1), v);
}

#elif defined(SIMD_NEON)
#define totals(v) vpaddq_f64((v)[0], (v)[1])
static inline vec load_first(const double *from, int count, vec rest) {
    return count ? vld1q_lane_f64(from, rest, 0) : rest;
}
static inline void store_chosen(double *to, vec v, int bits) {
    vst1q_lane_f64(to, v, 0);
    vst1q_lane_f64(to + (bits & 1), v, 1);
}

#else
#define totals(v) ((v)[0])
#define load_first(from, count, rest) ((count) ? *(from) : (rest))
#define store_chosen(to, v, bits) (*(to) = (v))
#endif

static inline vec first_ones(int count) {
    static const double lanes[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    return where(above(splat(count), load(lanes)), splat(1));
}

#if LANES <= 2 /* Compilers do well enough with narrow vectors. */
#define LOAD_PAIRS(name, type)                                  \
    static inline void name(const type *from, vec *x, vec *y) { \
        double xs[2] = {from[0], from[2 * LANES - 2]};          \
        double ys[2] = {from[1], from[2 * LANES - 1]};          \
        *x = load(xs);                                          \
        *y = load(ys);                                          \
    }
#define LOAD_AS(name, type)                         \
    static inline vec name(const type *from) {      \
        double wide[2] = {(double)from[0], (double)from[LANES - 1]}; \
        return load(wide);                          \
    }
static inline void load_across(const double *from, ptrdiff_t pitch, vec *out) {
    for (int k = 0; k < 4; k++) {
        double lanes[2] = {from[k], from[(LANES - 1) * pitch + k]};
        out[k] = load(lanes);
    }
}
LOAD_AS(load_floats, float)
LOAD_AS(load_uint16, uint16_t)
LOAD_PAIRS(load_pairs, double)
LOAD_PAIRS(load_float_pairs, float)
#endif
#endif
