#include "analysis/timeline/trace_pass.h"

#include <math.h>

static void read_traces(struct task *task) {
    struct trace_pass *pass = (struct trace_pass *)task;
    struct sweep_request *sweep = &pass->sweep;
    if (pass->wants_sweep) {
        pass->kinds = time_kinds_list(pass->run);
        *sweep = (struct sweep_request){pass->run, pass->kinds, .to = INFINITY,
                                        .jobs = pass->layers->request.jobs};
        sweep->log = sweep_log_make(sweep);
    }
    struct trace_listener listener = {sweep->log ? state_log_add : NULL, sweep->log};
    pass->is_filled = timeline_fill(pass->layers, pass->layer_count, listener, &pass->error);
    if (pass->wants_sweep && pass->is_filled)
        workers_submit(pass->run->sweep_ahead->workers, &pass->sweeping);
    else
        state_log_destroy(sweep->log);
}

static void sweep(struct task *task) {
    struct trace_pass *pass = (void *)((char *)task - offsetof(struct trace_pass, sweeping));
    struct error ignored;
    run_sweep_now(pass->sweep, &ignored);
}

void trace_pass_start(struct trace_pass *pass) {
    struct sweep_ahead *ahead = pass->run->sweep_ahead;
    unsigned jobs = run_jobs_for_tree(pass->run, pass->layers->request.jobs);
    pass->reading.run = read_traces;
    pass->sweeping.run = sweep;
    *ahead = (struct sweep_ahead){workers_create(jobs), {&pass->reading, &pass->sweeping}};
    workers_submit(ahead->workers, &pass->reading);
}

void trace_pass_wait_for_layers(struct trace_pass *pass) {
    if (pass->run->sweep_ahead->workers)
        workers_wait(pass->run->sweep_ahead->workers, &pass->reading);
}

void trace_pass_finish(struct trace_pass *pass) {
    struct sweep_ahead *ahead = pass->run->sweep_ahead;
    if (!ahead->workers)
        return;
    run_wait_for_sweep(pass->run);
    workers_destroy(ahead->workers);
    *ahead = (struct sweep_ahead){0};
    free(pass->kinds);
}
