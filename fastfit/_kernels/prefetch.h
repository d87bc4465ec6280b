/* Ask early for memory. Any address is safe. */
#ifndef FASTFIT_PREFETCH_H
#define FASTFIT_PREFETCH_H
#ifdef __GNUC__
#define prefetch(address) __builtin_prefetch(address)
#define prefetch_far(address) __builtin_prefetch(address, 0, 2)
#else
#define prefetch(address) ((void)0)
#define prefetch_far prefetch
#endif
#endif
