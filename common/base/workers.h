/* Worker threads that run tasks in the order given. The thread that waits for a task counts as one
 * of the jobs and works meanwhile, unless there are many; so one job means no threads. The caller
 * owns the tasks: it makes a struct task the first member of its own struct, and waits for each
 * before reusing it. */
#ifndef BASE_WORKERS_H
#define BASE_WORKERS_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

struct task {
    void (*run)(struct task *task);
    struct task *next;
    bool is_pending, is_awaited;
};

struct workers;

/* The number of CPUs that this process may use. */
unsigned workers_default_jobs(void);

/* For a caller whose 0 stands for one job for each CPU. */
static inline unsigned workers_jobs_for(unsigned wanted) {
    return wanted ? wanted : workers_default_jobs();
}

struct workers *workers_create(unsigned jobs);
unsigned workers_jobs(const struct workers *workers);
void workers_submit(struct workers *workers, struct task *task);

/* For a task that mostly writes out what the caller has just made. With few jobs the caller runs it
 * at once, while the bytes are in its cache. */
void workers_submit_write(struct workers *workers, struct task *task);
bool workers_are_few(const struct workers *workers);

/* Returns at once for a task that has run or was never submitted. */
void workers_wait(struct workers *workers, struct task *task);

typedef void worker_step(void *shared, size_t item, unsigned worker);

/* Runs items 0 to count - 1 in any order, and waits for them. Each is told the number of its
 * worker. Items with the same number run one after the other, so they can share scratch space. */
void workers_run_each(struct workers *workers, unsigned worker_count, size_t count,
                      worker_step *step, void *shared);

/* Tasks that have not started are dropped; those that have are waited for. */
void workers_destroy(struct workers *workers);

/* Items that are made side by side and taken in order, so that the result does not depend on the
 * number of threads. Only a few exist at a time, each in a slot that is reused. */
typedef bool ordered_step(void *shared, void *slot, size_t item, struct error *error);

struct ordered_work {
    size_t slot_size;              /* a slot starts out zeroed */
    ordered_step *make;            /* on any thread */
    ordered_step *take;            /* on the caller's; may be NULL */
    void (*free_slot)(void *slot); /* may be NULL */
    /* Take an item, still one at a time, on the thread that has it in its cache. That is faster if
     * taking means writing it out, and slower if it means adding it to a table. */
    bool is_taken_by_maker;
};

/* Enough to keep the workers busy with items of like size. */
static inline size_t workers_slots(const struct workers *workers) {
    return workers_jobs(workers) > 1 ? (size_t)workers_jobs(workers) + 2 : 1;
}

/* Runs items 0 to count - 1, as far as the first that fails. Only the thread that created the
 * workers may call it, and not from within a step. Their other tasks go first. */
bool ordered_run(const struct ordered_work *work, void *shared, size_t count,
                 struct workers *workers, size_t slot_count, struct error *error);

/* The same on workers of its own, with enough slots to keep them busy. */
bool ordered_run_jobs(const struct ordered_work *work, void *shared, size_t count, unsigned jobs,
                      struct error *error);

#endif
