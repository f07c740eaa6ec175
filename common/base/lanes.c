#include "base/lanes.h"

#include "base/memory.h"

#include <stdatomic.h>

struct lane_loop {
    lane_step *step;
    void *shared;
    size_t count;
    atomic_size_t next;
};

struct lane_task {
    struct task task;
    struct lane_loop *loop;
    unsigned lane;
};

static void run_lane(struct task *task) {
    struct lane_task *lane = (struct lane_task *)task;
    struct lane_loop *loop = lane->loop;
    for (size_t item; (item = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->step(loop->shared, item, lane->lane);
}

void lanes_run(struct workers *workers, unsigned lanes, size_t count, lane_step *step,
               void *shared) {
    struct lane_loop loop = {.step = step, .shared = shared, .count = count};
    size_t used = MIN(lanes, count);
    struct lane_task *tasks = allocate(used, sizeof *tasks);
    for (unsigned i = 0; i < used; i++) {
        tasks[i] = (struct lane_task){.task.run = run_lane, .loop = &loop, .lane = i};
        workers_submit(workers, &tasks[i].task);
    }
    for (size_t i = 0; i < used; i++)
        workers_wait(workers, &tasks[i].task);
    free(tasks);
}
