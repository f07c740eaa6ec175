#include "clock.h"

#include "whole_file.h"

#include <string.h>

bool clock_is_counter;

struct clock_reading {
    uint64_t ticks, nanoseconds;
};

static struct clock_reading start;

uint64_t clock_nanoseconds(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The tightest of a few tries, in case the thread is preempted between the two clocks. */
static struct clock_reading read_both_clocks(void) {
    struct clock_reading best = {0};
    uint64_t least_gap = UINT64_MAX;
    for (int try = 0; try < 5; try++) {
        uint64_t before = clock_ticks();
        uint64_t nanoseconds = clock_nanoseconds(CLOCK_MONOTONIC);
        uint64_t gap = clock_ticks() - before;
        if (gap < least_gap) {
            least_gap = gap;
            best = (struct clock_reading){before + gap / 2, nanoseconds};
        }
    }
    return best;
}

/* The kernel withdraws a counter that changes its rate or differs between processors. */
static bool counter_is_steady(void) {
    char sources[256];
    file_read_start("/sys/devices/system/clocksource/clocksource0/available_clocksource", sources,
                    sizeof sources);
    return strstr(sources, "tsc ") || strstr(sources, "arch_sys_counter ");
}

void clock_start(bool may_use_counter) {
    clock_is_counter = may_use_counter && counter_is_steady();
    start = read_both_clocks();
}

double clock_nanoseconds_per_tick(void) {
    struct clock_reading now = read_both_clocks();
    if (!clock_is_counter || now.ticks <= start.ticks)
        return 1;
    return (double)(now.nanoseconds - start.nanoseconds) / (double)(now.ticks - start.ticks);
}
