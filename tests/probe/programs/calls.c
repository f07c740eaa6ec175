/* Known counts, for -finstrument-functions. It does not mention the library. */
#include "common.h"

static void leaf(void) {
}

static int fib(int n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void *worker(void *unused) {
    for (int i = 0; i < 1000; i++)
        leaf();
    REQUIRE(fib(10) == 55);
    return unused;
}

static void nap(int depth) {
    if (depth > 1)
        nap(depth - 1);
    sleep_milliseconds(10);
}

static void odd(int depth);

static void even(int depth) {
    if (depth)
        odd(depth - 1);
    else
        nap(1);
}

static void odd(int depth) {
    even(depth - 1);
}

static void *brief(void *unused) {
    leaf();
    return unused;
}

static void on_small_stack(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 16 * 1024);
    REQUIRE(pthread_create(&thread, &attributes, brief, NULL) == 0);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (SCENARIO("counts")) {
        pthread_t threads[3];
        for (int i = 0; i < 3; i++)
            threads[i] = start_thread(worker);
        REQUIRE(fib(15) == 610);
        for (int i = 0; i < 3; i++)
            pthread_join(threads[i], NULL);
    } else if (SCENARIO("nap")) {
        nap(5);
    } else if (SCENARIO("deep")) {
        even((int)count);
    } else if (SCENARIO("small-stack")) {
        on_small_stack();
    }
    for (long i = 0; SCENARIO("threads") && i < count; i++)
        pthread_join(start_thread(brief), NULL);
    for (long i = 0; SCENARIO("loop") && i < count; i++)
        leaf();
    puts("done");
    return 0;
}
