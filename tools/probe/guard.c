#include "guard.h"

#include <errno.h>
#include <pthread.h>

_Thread_local struct local local;

static pthread_mutex_t tables_lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena tables_arena;

void guard_enter(struct guard *guard) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &guard->signals);
    guard->error = errno;
    guard->outside = local;
    local = (struct local){.is_muted = true};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
}

void guard_leave(const struct guard *guard) {
    local = guard->outside;
    errno = guard->error;
    pthread_setcancelstate(guard->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &guard->signals, NULL);
}

void guard_lock_tables_within(void) {
    pthread_mutex_lock(&tables_lock);
}

void guard_unlock_tables_within(void) {
    pthread_mutex_unlock(&tables_lock);
}

struct arena *guard_lock_tables(struct guard *guard) {
    guard_enter(guard);
    guard_lock_tables_within();
    return &tables_arena;
}

void guard_unlock_tables(const struct guard *guard) {
    guard_unlock_tables_within();
    guard_leave(guard);
}

/* The lock's holder may be gone; a table is whole at every step of an addition. */
void guard_after_fork(void) {
    tables_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
