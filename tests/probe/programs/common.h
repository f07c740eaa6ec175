/* Shared by the probe's test programs, each of which runs the scenario named by its argument. */
#ifndef TESTS_PROBE_COMMON_H
#define TESTS_PROBE_COMMON_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define UNSEEN __attribute__((no_instrument_function))
#define CALLED __attribute__((noinline))

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), abort()))

#define SCENARIO(name) (argc > 1 && strcmp(argv[1], name) == 0)

UNSEEN static inline void sleep_milliseconds(long milliseconds) {
    struct timespec left = {0, milliseconds * 1000000};
    while (nanosleep(&left, &left) != 0) {
    }
}

UNSEEN static inline pthread_t start_thread(void *(*body)(void *)) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, body, NULL) == 0);
    return thread;
}

#endif
