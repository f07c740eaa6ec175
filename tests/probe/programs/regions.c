/* Regions, events and aggregates, marked by hand. */
#include "common.h"

#include <errno.h>
#include <hpcprobe.h>
#include <setjmp.h>
#include <unistd.h>

static double vector[100], matrix[4];
static jmp_buf landing;

static int early_return(int value) {
    HPCPROBE_SCOPE("scope");
    if (value)
        return 1;
    HPCPROBE_SCOPE("inner");
    return 0;
}

/* A region may outlast the function that begins it. */
CALLED static void start_timer(const char *name) {
    HPCPROBE_BEGIN(name);
    __asm__ volatile("");
}

CALLED static void jump(void) {
    HPCPROBE_SCOPE("jump");
    longjmp(landing, 1);
}

static void mark_regions(void) {
    errno = EDOM;
    HPCPROBE_BEGIN("outer");
    REQUIRE(errno == EDOM);
    for (int i = 0; i < 4; i++)
        early_return(i);
    char name[] = "step 0";
    for (; name[5] < '2'; name[5]++) {
        start_timer(name);
        early_return(1);
        HPCPROBE_END(name);
    }
    for (volatile int i = 0; i < 3; i++) {
        if (!setjmp(landing))
            jump();
    }
    HPCPROBE_END("never begun");
    HPCPROBE_BEGIN("never ended");
    HPCPROBE_END("outer");
    HPCPROBE_SCOPE("a => \"b\"\n");
}

static void count_only(void) {
    HPCPROBE_SCOPE("timed");
    for (int i = 0; i < 2; i++) {
        HPCPROBE_SCOPE_COUNT("counted");
        sleep_milliseconds(10);
        HPCPROBE_SCOPE("nap");
        sleep_milliseconds(5);
    }
}

static void *raise_counters(void *unused) {
    HPCPROBE_SCOPE("worker");
    for (int i = 0; i < 10000; i++)
        REQUIRE(hpcprobe_aggregate_count(vector, HPCPROBE_GLOBAL_PTR_READ, 1) == 0);
    REQUIRE(hpcprobe_aggregate_count(vector, hpcprobe_event("late \"one\""), 2) == 0);
    return unused;
}

static void count_events(const char *first_event) {
    REQUIRE(hpcprobe_aggregate(vector, "Distributed Vector", "double", "x\\y", 100, 1, 8) == 0);
    REQUIRE(hpcprobe_aggregate(matrix, "Matrix", "double", "m", 4, 2, 8) == 0);
    REQUIRE(hpcprobe_event(first_event) == HPCPROBE_STANDARD_EVENTS);
    REQUIRE(hpcprobe_event("mutex_unlock") == HPCPROBE_MUTEX_UNLOCK);
    REQUIRE(hpcprobe_aggregate_count(matrix, HPCPROBE_STANDARD_EVENTS, 7) == 0);
    REQUIRE(hpcprobe_aggregate_count(matrix, HPCPROBE_STANDARD_EVENTS + 1, 1) == -1);
    REQUIRE(hpcprobe_aggregate_forget(matrix) == 0);
    REQUIRE(hpcprobe_aggregate_count(matrix, HPCPROBE_STANDARD_EVENTS, 1) == -1);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        threads[i] = start_thread(raise_counters);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void *brief(void *unused) {
    HPCPROBE_SCOPE("brief");
    return unused;
}

static void mark_many(void) {
    for (int i = 0; i < 50000; i++) {
        char name[16];
        snprintf(name, sizeof name, "r%d", i);
        HPCPROBE_SCOPE(name);
    }
}

int main(int argc, char **argv) {
    if (SCENARIO("regions")) {
        mark_regions();
    } else if (SCENARIO("count-only")) {
        count_only();
    } else if (SCENARIO("aggregates")) {
        count_events(argc > 2 ? argv[2] : "flush");
    } else if (SCENARIO("ids")) {
        pthread_join(start_thread(brief), NULL);
        REQUIRE(hpcprobe_set_node(-1) == -1);
        REQUIRE(hpcprobe_set_node(7) == 0 && hpcprobe_set_context(2) == 0);
    } else if (SCENARIO("many")) {
        mark_many();
    } else if (SCENARIO("write")) {
        HPCPROBE_BEGIN("open");
        _exit(hpcprobe_write() == 0 ? 0 : 4);
    }
    return 0;
}
