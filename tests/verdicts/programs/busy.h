/* A fixed amount of work for the judge's programs, which takes longer if a core is shared. */
#ifndef BUSY_H
#define BUSY_H

#define CALLED __attribute__((noinline))

static volatile double busy_seed = 1;

/* About that many milliseconds of dependent arithmetic, within the function that asks for it. */
#define BUSY(milliseconds)                                                                         \
    do {                                                                                           \
        double busy_value = busy_seed;                                                             \
        __asm__ volatile("" : "+m"(busy_value));                                                   \
        for (long busy_left = (long)((milliseconds)*500000.0); busy_left > 0; busy_left--)         \
            busy_value = busy_value * 0.999999 + 1e-6;                                             \
        __asm__ volatile("" : : "m"(busy_value));                                                  \
    } while (0)

#endif
