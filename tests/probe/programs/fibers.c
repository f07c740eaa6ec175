/* Two fibers that take turns, for -finstrument-functions. The arguments say where their stacks lie,
 * "heap" or "stack", and whether they are "returning" or "endless". */
#include "common.h"

#include <ucontext.h>

enum {
    FIBERS = 2,
    TURNS = 5,
    STACK_SIZE = 64 * 1024
};

static ucontext_t scheduler, fibers[FIBERS];

CALLED static void work(void) {
    __asm__ volatile("");
}

CALLED static void between(void) {
    __asm__ volatile("");
}

CALLED static void run_fiber(int number) {
    for (int turn = 0; turn < TURNS; turn++) {
        work();
        REQUIRE(swapcontext(&fibers[number], &scheduler) == 0);
    }
}

int main(int argc, char **argv) {
    char own_stacks[FIBERS * STACK_SIZE];
    REQUIRE(argc == 3);
    char *stacks = SCENARIO("heap") ? malloc(sizeof own_stacks) : own_stacks;
    for (volatile int i = 0; i < FIBERS; i++) {
        REQUIRE(getcontext(&fibers[i]) == 0);
        fibers[i].uc_stack =
            (stack_t){.ss_sp = stacks + (size_t)i * STACK_SIZE, .ss_size = STACK_SIZE};
        fibers[i].uc_link = &scheduler;
        makecontext(&fibers[i], (void (*)(void))run_fiber, 1, i);
    }
    for (volatile int i = 0; i < FIBERS * TURNS; i++) {
        REQUIRE(swapcontext(&scheduler, &fibers[i % FIBERS]) == 0);
        between();
    }
    for (volatile int i = 0; strcmp(argv[2], "returning") == 0 && i < FIBERS; i++)
        REQUIRE(swapcontext(&scheduler, &fibers[i]) == 0);
    if (stacks != own_stacks)
        free(stacks);
    return 0;
}
