/* Prints the nanoseconds that one call of an empty function takes, in elapsed and in CPU time: the
 * best of several rounds. With -DMARK=MACRO the function holds that region. */
#include <stdio.h>
#include <time.h>

#ifdef MARK
#include <hpcprobe.h>
#endif

enum {
    ROUNDS = 10,
    CALLS = 500000
};

__attribute__((noinline)) static void empty(void) {
#ifdef MARK
    MARK("empty");
#endif
    __asm__ volatile("");
}

__attribute__((no_instrument_function)) static double now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(void) {
    double best_elapsed = 1e30, best_cpu = 1e30;
    for (int round = 0; round < ROUNDS; round++) {
        double elapsed = now(CLOCK_MONOTONIC), cpu = now(CLOCK_THREAD_CPUTIME_ID);
        for (int i = 0; i < CALLS; i++)
            empty();
        cpu = now(CLOCK_THREAD_CPUTIME_ID) - cpu;
        elapsed = now(CLOCK_MONOTONIC) - elapsed;
        best_elapsed = elapsed < best_elapsed ? elapsed : best_elapsed;
        best_cpu = cpu < best_cpu ? cpu : best_cpu;
    }
    printf("%8.1f %8.1f\n", best_elapsed / CALLS, best_cpu / CALLS);
    return 0;
}
