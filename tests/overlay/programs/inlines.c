/* Calls inlined two deep, from this file and from a header, for comparison with addr2line. */
#include <stdio.h>
#include <stdlib.h>

long table[64];

static inline long square(long number) {
    return number * number + table[number & 63];
}

static inline long sum_of_squares(long count) {
    long sum = 0;
    for (long i = 0; i < count; i++)
        sum += square(i);
    return sum;
}

__attribute__((noinline)) long work(long count) {
    if (count < 0)
        abort();
    return sum_of_squares(count) - sum_of_squares(count / 3);
}

int main(int argc, char **argv) {
    (void)argv;
    return putchar((int)work(argc));
}
