/* Shields the library's slow paths and the program from each other. Within a guard no signal
 * handler runs, the thread is not cancelled, and instrumented code that the library itself calls
 * (a replaced malloc, say) is not recorded. errno is put back afterwards. Guards nest. */
#ifndef PROBE_GUARD_H
#define PROBE_GUARD_H

#include "arena.h"

#include <signal.h>
#include <stdbool.h>

struct local {
    struct recorder *recorder; /* NULL before the first call, and whenever the thread is muted */
    bool is_muted;
};

/* The default model would call the dynamic linker, and perhaps malloc, from the hooks. */
extern _Thread_local struct local local __attribute__((tls_model("initial-exec")));

struct guard {
    struct local outside; /* what guard_leave() makes the thread's state */
    sigset_t signals;
    int cancel_state, error;
};

void guard_enter(struct guard *guard);
void guard_leave(const struct guard *guard);

/* A guard that also locks the tables of the whole process for adding, and gives their arena. */
struct arena *guard_lock_tables(struct guard *guard);
void guard_unlock_tables(const struct guard *guard);

/* The lock alone, for a thread that is within a guard already. It saves two system calls. */
void guard_lock_tables_within(void);
void guard_unlock_tables_within(void);

void guard_after_fork(void);

#endif
