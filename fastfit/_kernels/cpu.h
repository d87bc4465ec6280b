/* Which instruction sets both the CPU and the operating system support. */
#if defined(_M_X64) || defined(__x86_64__)
#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define ask_cpu(leaf, info) __cpuidex((int *)(info), leaf, 0)
#define saved_registers() ((unsigned)_xgetbv(0))
#else
#include <cpuid.h>
#define ask_cpu(leaf, info) __cpuid_count(leaf, 0, info[0], info[1], info[2], info[3])
static unsigned saved_registers(void) {
    unsigned low, high;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#endif

static int cpu_has(int leaf, int word, unsigned bits) {
    unsigned info[4];
    ask_cpu(0, info);
    if (info[0] < (unsigned)leaf) return 0;
    ask_cpu(leaf, info);
    return (info[word] & bits) == bits;
}
static int cpu_has_avx2(void) {
    const unsigned fma_osxsave_avx = 1u << 12 | 1u << 27 | 1u << 28;
    return cpu_has(1, 2, fma_osxsave_avx) && (saved_registers() & 6) == 6 && cpu_has(7, 1, 1u << 5);
}
static int cpu_has_avx512(void) {
    const unsigned f_dq_cd_bw_vl = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;
    return cpu_has_avx2() && (saved_registers() & 0xE0) == 0xE0 && cpu_has(7, 1, f_dq_cd_bw_vl);
}
static int cpu_has_vbmi2(void) { return cpu_has(7, 2, 1u << 6); }

#else
static int cpu_has_avx2(void) { return 0; }
static int cpu_has_avx512(void) { return 0; }
static int cpu_has_vbmi2(void) { return 0; }
#endif
