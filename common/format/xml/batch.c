#include "format/xml/batch.h"

#include "base/memory.h"
#include "base/workers.h"

struct job {
    struct task task;
    const struct batch *batch;
    void *slot;
    size_t number;
    bool is_done;
    struct error error;
};

static void run_job(struct task *task) {
    struct job *job = (struct job *)task;
    job->is_done = job->batch->run(job->batch->argument, job->slot, job->number, &job->error);
}

bool batch_run(const struct batch *batch, unsigned threads, struct error *error) {
    if (batch->count == 0)
        return true;
    threads = (unsigned)MIN(threads, batch->count);
    size_t width = MAX(2 * (size_t)threads - 1, 1);
    struct workers *workers = workers_create(threads);
    struct job *jobs = allocate(width, sizeof *jobs);
    for (size_t i = 0; i < width; i++)
        jobs[i] = (struct job){
            .task.run = run_job, .batch = batch, .slot = allocate(1, batch->slot_size)};
    bool done = true;
    for (size_t taken = 0, started = 0; done && taken < batch->count; taken++) {
        for (; started < MIN(batch->count, taken + width); started++) {
            jobs[started % width].number = started;
            workers_submit(workers, &jobs[started % width].task);
        }
        struct job *job = &jobs[taken % width];
        workers_wait(workers, &job->task);
        if (!job->is_done)
            *error = job->error;
        done = job->is_done && batch->take(batch->argument, job->slot, taken, error);
    }
    workers_destroy(workers);
    for (size_t i = 0; i < width; i++) {
        batch->free_slot(jobs[i].slot);
        free(jobs[i].slot);
    }
    free(jobs);
    return done;
}
