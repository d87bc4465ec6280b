/* Whether both the CPU and the operating system support AVX2 and FMA. */
#if defined(_M_X64) && !defined(__clang__)
#include <intrin.h>
static int cpu_has_avx2(void) {
    const int fma_osxsave_avx = (1 << 12) | (1 << 27) | (1 << 28);
    int info[4];
    __cpuid(info, 1);
    if ((info[2] & fma_osxsave_avx) != fma_osxsave_avx || (_xgetbv(0) & 6) != 6) return 0;
    __cpuidex(info, 7, 0);
    return (info[1] >> 5) & 1;
}
#elif defined(__x86_64__)
#include <cpuid.h>
static int cpu_has_avx2(void) {
    const unsigned fma_osxsave_avx = bit_FMA | bit_OSXSAVE | bit_AVX;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & fma_osxsave_avx) != fma_osxsave_avx) return 0;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & 6) == 6 && __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2);
}
#else
static int cpu_has_avx2(void) { return 0; }
#endif
