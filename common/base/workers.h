/* Worker threads that run tasks in the order given. The thread that waits for a task counts as one
 * of the jobs and works meanwhile, unless there are many; so one job means no threads. The caller
 * owns the tasks: it makes a struct task the first member of its own struct, and waits for each
 * before reusing it. */
#ifndef BASE_WORKERS_H
#define BASE_WORKERS_H

#include <stdbool.h>

struct task {
    void (*run)(struct task *task);
    struct task *next;
    bool is_pending, is_awaited;
};

struct workers;

/* The number of CPUs that this process may use. */
unsigned workers_default_jobs(void);

struct workers *workers_create(unsigned jobs);
unsigned workers_jobs(const struct workers *workers);
void workers_submit(struct workers *workers, struct task *task);

/* For a task that mostly writes out what the caller has just made. With few jobs the caller runs it
 * at once, while the bytes are in its cache. */
void workers_submit_write(struct workers *workers, struct task *task);
bool workers_are_few(const struct workers *workers);

/* Returns at once for a task that has run or was never submitted. */
void workers_wait(struct workers *workers, struct task *task);

/* Tasks that have not started are dropped; those that have are waited for. */
void workers_destroy(struct workers *workers);

#endif
