/* longjmp and signal handlers, for -finstrument-functions. */
#include "common.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

enum {
    SIGNALS = 2000
};

static sigjmp_buf landing;
static volatile sig_atomic_t signals, wants_jump;

CALLED static void leaf(void) {
    __asm__ volatile("");
}

CALLED static void jump(void) {
    siglongjmp(landing, 1);
}

CALLED static void middle(void) {
    jump();
}

/* Its stack pointer lies below those of the frames that the jump has left. */
CALLED static void large(void) {
    volatile char space[4096];
    space[0] = 1;
    leaf();
    space[1] = space[0];
}

CALLED static void jump_often(void) {
    for (volatile int i = 0; i < 100; i++) {
        if (!sigsetjmp(landing, 0))
            middle();
        if (i % 2)
            large();
    }
}

/* The jump lands in the second of five activations, which returns with no call in between. */
CALLED static void recurse(int depth) {
    if (depth == 5)
        jump();
    if (depth != 2 || !sigsetjmp(landing, 0))
        recurse(depth + 1);
    if (depth == 1)
        leaf();
}

CALLED static void dispatch(void) {
    static void (*volatile const table[])(void) = {jump, leaf};
    for (volatile int i = 0; i < 10; i++) {
        if (!sigsetjmp(landing, 0))
            table[i % 2]();
    }
}

/* The stack pointer moves within a live frame. */
CALLED static void vary(int count) {
    for (int i = 1; i <= count; i++) {
        volatile char *space = __builtin_alloca((size_t)i * 64);
        space[0] = 0;
        leaf();
    }
}

CALLED static void in_handler(void) {
    signals++;
}

static void handler(int number) {
    (void)number;
    in_handler();
    if (signals == SIGNALS) /* on a slow machine, nothing but the handler would ever run */
        signal(SIGALRM, SIG_IGN);
    if (wants_jump)
        siglongjmp(landing, 1);
}

CALLED static void endure_signals(int flags) {
    static volatile long calls;
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    REQUIRE(sigaction(SIGALRM, &action, NULL) == 0);
    if (!sigsetjmp(landing, 1))
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    do {
        leaf();
        calls++;
    } while (signals < SIGNALS);
    large();
    printf("%ld %d\n", calls + 1, signals);
}

int main(int argc, char **argv) {
    char signal_stack[64 * 1024]; /* above the frames that it interrupts */
    stack_t former;
    wants_jump = argc > 2;
    if (SCENARIO("longjmp")) {
        jump_often();
        recurse(1);
        dispatch();
        vary(10);
    } else if (SCENARIO("signals")) {
        endure_signals(0);
    } else if (SCENARIO("signal-stack")) {
        sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, &former);
        endure_signals(SA_ONSTACK);
        sigaltstack(&former, NULL);
    }
    return 0;
}
