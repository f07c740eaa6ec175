#include "base/ordered.h"

#include "base/memory.h"

struct making {
    struct task task;
    ordered_step *make;
    void *shared, *slot;
    size_t item;
    bool is_made;
    struct error error;
};

static void run_making(struct task *task) {
    struct making *making = (struct making *)task;
    making->is_made = making->make(making->shared, making->slot, making->item, &making->error);
}

bool ordered_run(const struct ordered_work *work, void *shared, size_t count,
                 struct workers *workers, size_t slot_count, struct error *error) {
    if (count == 0)
        return true;
    slot_count = MAX(MIN(slot_count, count), 1);
    struct making *makings = allocate(slot_count, sizeof *makings);
    for (size_t i = 0; i < slot_count; i++) {
        makings[i] = (struct making){.task.run = run_making, .make = work->make, .item = i};
        makings[i].shared = shared;
        makings[i].slot = allocate(1, work->slot_size);
        workers_submit(workers, &makings[i].task);
    }
    bool done = true;
    for (size_t item = 0; done && item < count; item++) {
        struct making *making = &makings[item % slot_count];
        workers_wait(workers, &making->task);
        if (!making->is_made)
            *error = making->error;
        done = making->is_made && (!work->take || work->take(shared, making->slot, item, error));
        making->item += slot_count;
        if (done && making->item < count)
            workers_submit(workers, &making->task);
    }
    for (size_t i = 0; i < slot_count; i++) {
        workers_wait(workers, &makings[i].task);
        work->free_slot(makings[i].slot);
        free(makings[i].slot);
    }
    free(makings);
    return done;
}

bool ordered_run_jobs(const struct ordered_work *work, void *shared, size_t count, unsigned jobs,
                      struct error *error) {
    struct workers *workers = workers_create(jobs);
    bool done = ordered_run(work, shared, count, workers, jobs > 1 ? 2 * (size_t)jobs : 1, error);
    workers_destroy(workers);
    return done;
}
