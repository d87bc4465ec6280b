/* Vectors of floats. */
#ifndef FASTFIT_FLOATS_H
#define FASTFIT_FLOATS_H
#define SIMD_FLOATS
#include "simd.h"

#ifdef NATIVE
/* Plain loads of pairs beat the gather instruction on most CPUs. */
#define TWO_PAIRS(a, b) \
    _mm_loadh_pi(_mm_castsi128_ps(_mm_loadl_epi64((const __m128i *)(a))), (const __m64 *)(b))
static inline float total_of_four(__m128 v) {
    __m128 half = _mm_add_ps(v, _mm_movehl_ps(v, v));
    return _mm_cvtss_f32(_mm_add_ss(half, _mm_shuffle_ps(half, half, 1)));
}
#endif

#if defined(SIMD_AVX512) || defined(SIMD_AVX2)
static inline __m256 four_pairs(const float *from, const int *at) {
    return _mm256_insertf128_ps(_mm256_castps128_ps256(TWO_PAIRS(from + at[0], from + at[1])),
                                TWO_PAIRS(from + at[4], from + at[5]), 1);
}
#endif

#if defined(SIMD_AVX512)
#define total _mm512_reduce_add_ps
#define vtrunc(v) _mm512_cvtepi32_ps(_mm512_cvttps_epi32(v))
static inline void locate(vec x, vec y, int stride, int *at) {
    __m512i rows = _mm512_mullo_epi32(_mm512_cvttps_epi32(y), _mm512_set1_epi32(stride));
    _mm512_storeu_si512(at, _mm512_add_epi32(rows, _mm512_cvttps_epi32(x)));
}
static inline vec spaced_pairs(const float *from, const int *at) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(four_pairs(from, at)), four_pairs(from, at + 8), 1);
}

#elif defined(SIMD_AVX2)
static inline float total(vec v) {
    return total_of_four(_mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1)));
}
#define vtrunc(v) _mm256_cvtepi32_ps(_mm256_cvttps_epi32(v))
static inline void locate(vec x, vec y, int stride, int *at) {
    __m256i rows = _mm256_mullo_epi32(_mm256_cvttps_epi32(y), _mm256_set1_epi32(stride));
    _mm256_storeu_si256((__m256i *)at, _mm256_add_epi32(rows, _mm256_cvttps_epi32(x)));
}
#define spaced_pairs four_pairs

#elif defined(SIMD_SSE2)
#define total total_of_four
#define vtrunc(v) _mm_cvtepi32_ps(_mm_cvttps_epi32(v))
#define spaced_pairs(from, at) TWO_PAIRS((from) + (at)[0], (from) + (at)[1])

#elif defined(SIMD_NEON)
#define vtrunc vrndq_f32
static inline void gather_pairs(const float *from, const int *at, vec *left, vec *right) {
    vec first = vcombine_f32(vld1_f32(from + at[0]), vld1_f32(from + at[1]));
    vec second = vcombine_f32(vld1_f32(from + at[2]), vld1_f32(from + at[3]));
    *left = vuzp1q_f32(first, second);
    *right = vuzp2q_f32(first, second);
}

#else
#define vtrunc truncf
#define gather_pairs(from, at, left, right) (*(left) = (from)[*(at)], *(right) = (from)[*(at) + 1])
#endif

#ifdef NATIVE
static inline void gather_pairs(const float *from, const int *at, vec *left, vec *right) {
    vec first = spaced_pairs(from, at), second = spaced_pairs(from, at + 2);
    *left = NATIVE(shuffle)(first, second, 0x88);
    *right = NATIVE(shuffle)(first, second, 0xDD);
}
#endif

#if LANES <= 4
static inline void locate(vec x, vec y, int stride, int *at) {
    float columns[LANES], rows[LANES];
    store(columns, x);
    store(rows, y);
    for (int lane = 0; lane < LANES; lane++) at[lane] = (int)rows[lane] * stride + (int)columns[lane];
}
#endif

#ifdef __GNUC__
#define lowest_bit __builtin_ctzll
#else
static inline int lowest_bit(unsigned long long bits) {
    int bit = 0;
    while (!(bits >> bit & 1)) bit++;
    return bit;
}
#endif
#endif
