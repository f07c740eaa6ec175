/* Elapsed time in ticks: the processor's own counter where it can be trusted, which costs half as
 * much as clock_gettime, and otherwise nanoseconds. */
#ifndef PROBE_CLOCK_H
#define PROBE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

extern bool clock_is_counter;

void clock_start(bool may_use_counter);
uint64_t clock_nanoseconds(clockid_t clock);

/* Measured against the monotonic clock, from clock_start() until now. */
double clock_nanoseconds_per_tick(void);

static inline uint64_t clock_ticks(void) {
#if defined(__x86_64__)
    if (__builtin_expect(clock_is_counter, true))
        return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    if (__builtin_expect(clock_is_counter, true)) {
        uint64_t ticks;
        __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
        return ticks;
    }
#endif
    return clock_nanoseconds(CLOCK_MONOTONIC);
}

#endif
