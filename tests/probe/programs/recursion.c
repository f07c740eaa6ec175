/* Recursion whose every call has a call path of its own, for -finstrument-functions. */
#include "common.h"

static void second(int depth);

static void leaf(void) {
}

static void first(int depth) {
    if (depth > 1) {
        first(depth - 1);
        second(depth - 1);
    }
}

static void second(int depth) {
    if (depth > 1) {
        first(depth - 1);
        second(depth - 1);
    } else {
        leaf();
    }
}

/* An interpreter in small: each of its functions calls three of them, picked at random. */
static void interpret(int depth);
static long calls[8];

#define OPERATION(number)                                                                          \
    static void operation##number(int depth) {                                                     \
        calls[number]++;                                                                           \
        interpret(depth);                                                                          \
    }

OPERATION(0)
OPERATION(1)
OPERATION(2)
OPERATION(3)
OPERATION(4)
OPERATION(5)
OPERATION(6)
OPERATION(7)

UNSEEN static void interpret(int depth) {
    static void (*const operations[])(int) = {operation0, operation1, operation2, operation3,
                                              operation4, operation5, operation6, operation7};
    for (int i = 0; depth && i < 3; i++)
        operations[random() % 8](depth - 1);
}

int main(int argc, char **argv) {
    if (SCENARIO("pair")) {
        first((int)strtol(argv[2], NULL, 10));
        return 0;
    }
    interpret(11);
    for (int i = 0; i < 8; i++)
        printf("%ld\n", calls[i]);
    return 0;
}
