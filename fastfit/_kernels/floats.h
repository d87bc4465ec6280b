/* A vector of floats for the instruction set being compiled. The loops that use it are Cython.
 *
 * A mask is a vector whose lanes are all ones or all zeros. */
#ifndef FASTFIT_FLOATS_H
#define FASTFIT_FLOATS_H
#include <math.h>

#if defined(__AVX2__)
#include <immintrin.h>
#define WIDTH 8
#define FLOATS(name) _mm256_##name##_ps
typedef __m256 floats;
#define muladd _mm256_fmadd_ps
#define above(a, b) _mm256_cmp_ps(a, b, _CMP_GT_OQ)
#define either(mask, a, b) _mm256_blendv_ps(b, a, mask)
#define whole(v) _mm256_cvtepi32_ps(_mm256_cvttps_epi32(v))
static inline float lane_sum(floats v) {
    __m128 half = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
    half = _mm_add_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_add_ss(half, _mm_movehdup_ps(half)));
}
/* Plain loads of pairs beat the gather instruction on most CPUs. */
static inline floats four_pairs(const float *from, const int *at) {
#define TWO_PAIRS(a, b) \
    _mm_loadh_pi(_mm_castsi128_ps(_mm_loadl_epi64((const __m128i *)(a))), (const __m64 *)(b))
    return _mm256_insertf128_ps(_mm256_castps128_ps256(TWO_PAIRS(from + at[0], from + at[1])),
                                TWO_PAIRS(from + at[4], from + at[5]), 1);
}
static inline void locate(floats x, floats y, int stride, int *at) {
    __m256i rows = _mm256_mullo_epi32(_mm256_cvttps_epi32(y), _mm256_set1_epi32(stride));
    _mm256_storeu_si256((__m256i *)at, _mm256_add_epi32(rows, _mm256_cvttps_epi32(x)));
}
static inline void fetch_pairs(const float *from, const int *at, floats *left, floats *right) {
    floats first = four_pairs(from, at), second = four_pairs(from, at + 2);
    *left = _mm256_shuffle_ps(first, second, 0x88);
    *right = _mm256_shuffle_ps(first, second, 0xDD);
}

#elif defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#define WIDTH 4
#define FLOATS(name) _mm_##name##_ps
typedef __m128 floats;
#define muladd(a, b, c) _mm_add_ps(_mm_mul_ps(a, b), c)
#define above _mm_cmpgt_ps
#define whole(v) _mm_cvtepi32_ps(_mm_cvttps_epi32(v))
static inline floats either(floats mask, floats a, floats b) {
    return _mm_or_ps(_mm_and_ps(mask, a), _mm_andnot_ps(mask, b));
}
static inline float lane_sum(floats v) {
    floats half = _mm_add_ps(v, _mm_movehl_ps(v, v));
    return _mm_cvtss_f32(_mm_add_ss(half, _mm_shuffle_ps(half, half, 1)));
}
static inline void fetch_pairs(const float *from, const int *at, floats *left, floats *right) {
#define TWO_PAIRS(a, b) \
    _mm_loadh_pi(_mm_castsi128_ps(_mm_loadl_epi64((const __m128i *)(a))), (const __m64 *)(b))
    floats first = TWO_PAIRS(from + at[0], from + at[1]);
    floats second = TWO_PAIRS(from + at[2], from + at[3]);
    *left = _mm_shuffle_ps(first, second, 0x88);
    *right = _mm_shuffle_ps(first, second, 0xDD);
}

#elif defined(__aarch64__)
#include <arm_neon.h>
#define WIDTH 4
typedef float32x4_t floats;
#define spread vdupq_n_f32
#define fetch vld1q_f32
#define put vst1q_f32
#define root vsqrtq_f32
#define magnitude vabsq_f32
#define lesser vminnmq_f32
#define greater vmaxnmq_f32
#define whole vrndq_f32
#define lane_sum vaddvq_f32
#define muladd(a, b, c) vfmaq_f32(c, a, b)
#define above(a, b) vreinterpretq_f32_u32(vcgtq_f32(a, b))
#define either(mask, a, b) vbslq_f32(vreinterpretq_u32_f32(mask), a, b)
#define only(mask, v) either(mask, v, vdupq_n_f32(0))
static inline int lane_bits(floats mask) {
    static const uint32_t bits[4] = {1, 2, 4, 8};
    return (int)vaddvq_u32(vandq_u32(vreinterpretq_u32_f32(mask), vld1q_u32(bits)));
}
static inline void fetch_pairs(const float *from, const int *at, floats *left, floats *right) {
    floats first = vcombine_f32(vld1_f32(from + at[0]), vld1_f32(from + at[1]));
    floats second = vcombine_f32(vld1_f32(from + at[2]), vld1_f32(from + at[3]));
    *left = vuzp1q_f32(first, second);
    *right = vuzp2q_f32(first, second);
}

#else /* Any other CPU: one lane, and a mask is 1 or 0. */
#define WIDTH 1
typedef float floats;
#define spread(value) ((float)(value))
#define fetch(from) (*(from))
#define put(to, v) (*(to) = (v))
#define root sqrtf
#define magnitude fabsf
#define lesser fminf
#define greater fmaxf
#define whole truncf
#define lane_sum(v) (v)
#define muladd(a, b, c) ((a) * (b) + (c))
#define above(a, b) ((float)((a) > (b)))
#define either(mask, a, b) ((mask) ? (a) : (b))
#define only(mask, v) ((mask) ? (v) : 0.0f)
#define lane_bits(mask) ((int)(mask))
#define fetch_pairs(from, at, left, right) (*(left) = (from)[*(at)], *(right) = (from)[*(at) + 1])
#endif

#ifdef FLOATS
#define spread FLOATS(set1)
#define fetch FLOATS(loadu)
#define put FLOATS(storeu)
#define root FLOATS(sqrt)
#define lesser FLOATS(min)
#define greater FLOATS(max)
#define lane_bits FLOATS(movemask)
#if defined(__AVX2__)
#define only _mm256_and_ps
#else
#define only _mm_and_ps
#endif
#define magnitude(v) FLOATS(andnot)(spread(-0.0f), v)
#if defined(_MSC_VER) && !defined(__clang__) /* No built-in operators there: compiled as C++. */
static inline floats operator+(floats a, floats b) { return FLOATS(add)(a, b); }
static inline floats operator-(floats a, floats b) { return FLOATS(sub)(a, b); }
static inline floats operator*(floats a, floats b) { return FLOATS(mul)(a, b); }
static inline floats operator/(floats a, floats b) { return FLOATS(div)(a, b); }
#endif
#endif

#ifndef __AVX2__
static inline void locate(floats x, floats y, int stride, int *at) {
    float columns[WIDTH], rows[WIDTH];
    put(columns, x);
    put(rows, y);
    for (int lane = 0; lane < WIDTH; lane++) at[lane] = (int)rows[lane] * stride + (int)columns[lane];
}
#endif

#ifdef __GNUC__
#define lowest_bit __builtin_ctzll
#define foresee __builtin_prefetch
#else
#define foresee(address) ((void)0)
static inline int lowest_bit(unsigned long long bits) {
    int bit = 0;
    while (!(bits >> bit & 1)) bit++;
    return bit;
}
#endif
#endif
