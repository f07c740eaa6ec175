/* A library whose function is named by -DWORK=NAME. All builds have the same layout. */
#ifndef WORK
#define WORK work
#endif

void run(void);

static void WORK(void) {
}

void run(void) {
    WORK();
}
