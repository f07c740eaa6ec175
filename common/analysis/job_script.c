#include "analysis/job_script.h"

#include "filter/helpers.h"

#include <math.h>

/* In units of the programs' time. A command that works more is a part of the job's cost, and one
 * that lasts longer waited for something else. */
static const double MOST_WORK = 0.25;
static const double MOST_TIME = 2;

/* In units of the longest program. Only the shell shows how long a series of programs took. */
static const double LEAST_OF_SERIES = 1.25;

/* A parallel program may well be called sort. mpirun has MPI's transports, but calls no MPI. */
static bool is_parallel(struct context_activity path) {
    return path.is_in_parallel_region || path.activity == ACTIVITY_OPENMP ||
           (path.activity == ACTIVITY_MPI && !path.is_in_bare_transport);
}

bool job_script_observe(struct job_script *script, const struct activities *activities,
                        const struct metrics *metrics, const struct profile *profile,
                        size_t thread) {
    uint32_t timer = profile_first_timer(profile, metrics);
    if (profile->role != THREAD_UNSTATED || profile->is_sum || profile->thread != 0 ||
        profile_gpu_stream(profile) || timer == UINT32_MAX)
        return false;
    bool is_new;
    uint64_t rank = process_key(profile_string(profile, PROFILE_RUN), "", 0, profile->rank);
    struct script_process process = {thread, .rank = id_map_number(&script->ranks, rank, &is_new)};
    array_extend(&script->programs, (size_t)process.rank + 1);
    bool is_command = profile->values.count == 0;
    bool is_program = false;
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        struct context_activity path = activities->of_context.items[value->context];
        is_command |= path.is_in_command;
        is_program |= is_parallel(path);
        if (value->metric != timer)
            continue;
        process.time += value->cost;
        if (path.activity == ACTIVITY_WAITING || path.waits_for_events)
            process.waiting += value->cost;
        else if (path.activity == ACTIVITY_IO)
            process.in_io += value->cost;
    }
    if (is_command && !is_program) {
        array_push(&script->processes, process);
        return true;
    }
    struct script_programs *programs = &script->programs.items[process.rank];
    programs->sum += process.time;
    programs->longest = fmax(programs->longest, process.time);
    return false;
}

bool script_process_only_attends(const struct job_script *script,
                                 const struct script_process *process) {
    struct script_programs programs = script->programs.items[process->rank];
    double work = process->time - process->waiting - process->in_io;
    bool spans_series = fmin(process->waiting, programs.sum) > LEAST_OF_SERIES * programs.longest;
    return work < MOST_WORK * programs.sum && process->time < MOST_TIME * programs.sum &&
           !spans_series;
}

void job_script_free(struct job_script *script) {
    id_map_free(&script->ranks);
    array_free(&script->programs);
    array_free(&script->processes);
}
