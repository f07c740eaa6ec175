/* Compiled twice, with -DTIMES=10 and -DTIMES=20, into one program with two functions named init.
 */
#ifndef TIMES
#define TIMES 10
#endif

static void init(void) {
}

__attribute__((constructor)) static void start(void) {
    for (int i = 0; i < TIMES; i++)
        init();
}
