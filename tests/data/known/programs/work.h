/* Computes for a time by the wall clock, so that the right answer does not depend on the machine.
 * It is a macro so that the time is the calling function's own. */
#include <time.h>

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

#define COMPUTE_FOR(seconds)                                                                       \
    for (double end = now() + (seconds); now() < end;)                                             \
        for (volatile int step = 0; step < 20000; step++)

#define CALLED __attribute__((noinline))
