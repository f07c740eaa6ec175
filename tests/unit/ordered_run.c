/* Items are taken once, in order and one at a time, whatever the threads and slots. */
#include "check.h"

#include "base/memory.h"
#include "base/workers.h"

#include <pthread.h>
#include <sched.h>

enum {
    ITEMS = 300
};

struct trial {
    const struct ordered_work *work;
    struct workers *workers;
    pthread_t caller;
    size_t bad_item; /* it and the next cannot be made */
    size_t taken;
    struct task task; /* that each taking waits for */
};

static bool make(void *shared, void *slot, size_t item, struct error *error) {
    const struct trial *trial = shared;
    if (item % 7 == 0)
        sched_yield();
    *(size_t *)slot = item;
    return item - trial->bad_item > 1 || fail(error, "%zu", item);
}

static void give_way(struct task *task) {
    (void)task;
    sched_yield();
}

static bool take(void *shared, void *slot, size_t item, struct error *error) {
    struct trial *trial = shared;
    (void)error;
    CHECK(item == trial->taken);
    CHECK(trial->work->is_taken_by_maker || pthread_equal(pthread_self(), trial->caller));
    workers_submit(trial->workers, &trial->task);
    workers_wait(trial->workers, &trial->task);
    CHECK(*(size_t *)slot == trial->taken++);
    return true;
}

static void check_run(bool is_taken_by_maker, unsigned jobs, size_t slots, size_t bad_item) {
    struct ordered_work work = {sizeof(size_t), make, take, .is_taken_by_maker = is_taken_by_maker};
    struct trial trial = {&work, workers_create(jobs), pthread_self(), bad_item,
                          .task.run = give_way};
    struct error error;
    CHECK(ordered_run(&work, &trial, 0, trial.workers, slots, &error));
    CHECK(ordered_run(&work, &trial, ITEMS, trial.workers, slots, &error) == (bad_item == ITEMS));
    CHECK(trial.taken == bad_item);
    CHECK(bad_item == ITEMS || strtoul(error.message, NULL, 10) == bad_item);
    workers_destroy(trial.workers);
}

int main(void) {
    const unsigned jobs[] = {1, 2, 3, 24};
    const size_t slots[] = {1, 2, 5, 64};
    const size_t bad_items[] = {0, ITEMS / 2, ITEMS};
    for (size_t j = 0; j < LENGTH(jobs); j++) {
        for (size_t s = 0; s < LENGTH(slots); s++) {
            for (size_t b = 0; b < LENGTH(bad_items); b++) {
                check_run(false, jobs[j], slots[s], bad_items[b]);
                check_run(true, jobs[j], slots[s], bad_items[b]);
            }
        }
    }
    return 0;
}
