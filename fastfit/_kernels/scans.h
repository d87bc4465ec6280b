/* Running sums across the lanes of a vector of doubles. No lane depends on a later one. */
#ifndef FASTFIT_SCANS_H
#define FASTFIT_SCANS_H
#include "doubles.h"

#if defined(SIMD_AVX512)
#define SHIFTED(v, lanes) \
    _mm512_castsi512_pd(_mm512_alignr_epi64(_mm512_castpd_si512(v), _mm512_setzero_si512(), 8 - lanes))
static inline vec running_sum(vec v) {
    v = _mm512_add_pd(v, SHIFTED(v, 1));
    v = _mm512_add_pd(v, SHIFTED(v, 2));
    return _mm512_add_pd(v, SHIFTED(v, 4));
}
#define backwards(v) _mm512_permutexvar_pd(_mm512_setr_epi64(7, 6, 5, 4, 3, 2, 1, 0), v)
#define last_lane(v) _mm512_permutexvar_pd(_mm512_set1_epi64(7), v)

#elif defined(SIMD_AVX2)
static inline vec running_sum(vec v) {
    v = _mm256_add_pd(v, _mm256_unpacklo_pd(_mm256_setzero_pd(), v));
    return _mm256_add_pd(v, _mm256_permute_pd(_mm256_permute2f128_pd(v, v, 0x08), 15));
}
#define backwards(v) _mm256_permute4x64_pd(v, 0x1B)
#define last_lane(v) _mm256_permute4x64_pd(v, 0xFF)

#else /* Compilers do well enough with one lane or two. */
static inline vec two_lanes(vec v, int first, int second, int adds) {
    double lanes[2], out[2];
    store(lanes, v);
    out[0] = lanes[first];
    out[1] = adds ? lanes[0] + lanes[second] : lanes[second];
    return load(out);
}
#define running_sum(v) two_lanes(v, 0, LANES - 1, 1)
#define backwards(v) two_lanes(v, LANES - 1, 0, 0)
#define last_lane(v) two_lanes(v, LANES - 1, LANES - 1, 0)
#endif
#endif
