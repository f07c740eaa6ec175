/* Reads and prepares a run. Most profiles are added up as they arrive. Those of OpenMP workers wait
 * in the spool until the other threads of their process have been seen, and those of a job script
 * until the program has. */
#include "analysis/run.h"

#include "analysis/gpu/gpu_costs.h"
#include "analysis/job_script.h"
#include "analysis/timeline/blame_sweep.h"
#include "analysis/timeline/thread_trace.h"
#include "base/text.h"
#include "filter/helpers.h"
#include "filter/openmp_join.h"
#include "format/input_format.h"
#include "format/trace_cursor.h"
#include "stream/reader.h"

struct waiting_worker {
    size_t thread;
    uint32_t process;
};

struct run_reader {
    struct run *run;
    struct openmp_join join;
    struct job_script script;
    ARRAY(struct waiting_worker) workers;
    ARRAY(struct thread_time *) time_of_metric; /* of the thread that is being added, or NULL */
};

/* Profiles mostly measure what the one before did, and then share its list. */
static void list_metrics(struct run *run, struct run_thread *thread,
                         const struct profile *profile) {
    size_t count = profile->metrics.count;
    const struct run_thread *last = run->threads.count ? &array_last(&run->threads) : NULL;
    thread->metric_count = count;
    if (count && last && last->metric_count == count &&
        memcmp(run->metric_lists.items + last->first_metric, profile->metrics.items,
               count * sizeof(uint32_t)) == 0) {
        thread->first_metric = last->first_metric;
        return;
    }
    thread->first_metric = run->metric_lists.count;
    for (size_t i = 0; i < count; i++)
        array_push(&run->metric_lists, profile->metrics.items[i]);
}

static const char *keep_text(struct run *run, const struct profile *profile,
                             enum profile_string which) {
    return names_get(&run->texts, names_add(&run->texts, profile_string(profile, which)));
}

/* Takes over the profile's trace. */
static struct run_thread *add_thread(struct run *run, struct profile *profile) {
    const struct identifier *stream = profile_gpu_stream(profile);
    struct run_thread thread = {
        .run = keep_text(run, profile, PROFILE_RUN),
        .rank = profile->rank,
        .thread = profile->thread,
        .pid = profile->pid,
        .host = keep_text(run, profile, PROFILE_HOST),
        .program = keep_text(run, profile, PROFILE_PROGRAM),
        .group = keep_text(run, profile, PROFILE_GROUP),
        .format = keep_text(run, profile, PROFILE_FORMAT),
        .role = profile_role(profile),
        .has_no_rank = profile->has_no_rank,
        .device = profile->device,
        .span = profile->span,
        .gpu_stream = stream ? stream->logical : 0,
        .is_sum = profile->is_sum,
        .summed_threads = profile->summed_threads,
        .first_message = run->messages.count,
        .message_count = profile->messages.count,
        .trace = profile->trace,
    };
    profile->trace = (struct trace_source){0};
    for (size_t i = 0; i < profile->messages.count; i++)
        array_push(&run->messages, profile->messages.items[i]);
    /* hpcrun lists every metric for a stream, and gives the values to the launching thread. */
    if (thread.role == THREAD_GPU_STREAM && profile->values.count == 0)
        profile->metrics.count = 0;
    list_metrics(run, &thread, profile);
    run->has_no_ranks = thread.has_no_rank && (run->has_no_ranks || run->threads.count == 0);
    array_push(&run->threads, thread);
    array_extend(&run->samples, metrics_count(&run->dataset.metrics));
    for (size_t i = 0; i < profile->samplings.count; i++)
        run->samples.items[profile->samplings.items[i].metric] +=
            profile->samplings.items[i].samples;
    run->has_sums |= profile->is_sum;
    run->has_sums_of_ranks |= profile->is_sum && !profile_is_sum_within_rank(profile);
    return &array_last(&run->threads);
}

static bool metric_is_kernel_time(const struct metric *metric) {
    return metric->unit.quantity == QUANTITY_OTHER_TIME &&
           text_starts_with(metric_name_in_group(metric), "GKER (");
}

/* The time of a thread's kernels is kept too, so that devices can be compared without traces. */
static void start_times(struct run *run, struct run_thread *thread) {
    thread->first_time = run->times.count;
    for (size_t i = 0; i < thread->metric_count; i++) {
        uint32_t metric = run->metric_lists.items[thread->first_metric + i];
        if (metric_is_thread_time(run_metric(run, metric)) ||
            metric_is_kernel_time(run_metric(run, metric)))
            array_push(&run->times, (struct thread_time){.metric = metric});
    }
    thread->time_count = run->times.count - thread->first_time;
}

static void add_to_time(const struct run *run, struct thread_time *time, struct value value) {
    unsigned activity = activity_of(&run->activities, value.context);
    time->of[activity < BUILT_IN_ACTIVITIES ? activity : ACTIVITY_COMPUTE] += value.cost;
    if (!run->activities.of_context.items[value.context].is_in_parallel_region)
        return;
    if (activity_is_useful(activity))
        time->useful_in_regions += value.cost;
    else if (activity_communicates(activity))
        time->mpi_in_regions += value.cost;
    else if (activity == ACTIVITY_WAITING)
        time->waiting_in_regions += value.cost;
}

static void add_to_sum(struct run *run, const struct metric *metric, struct value value) {
    if (metric->combination != COMBINED_SUM) {
        struct accumulator one = accumulator_of(value.cost);
        accumulator_join(accumulator_table_row(&run->extremes, value.context, value.metric), &one);
    } else if (!metric_adds_up(metric) || value.cost == 0) {
        return;
    }
    run_add_to_sum(run, value);
}

static void add_to_sums_and_times(struct run_reader *reader, struct run_thread *thread,
                                  const struct profile *profile) {
    struct run *run = reader->run;
    array_extend(&reader->time_of_metric, metrics_count(&run->dataset.metrics));
    struct thread_time **time_of_metric = reader->time_of_metric.items;
    start_times(run, thread);
    for (size_t i = thread->first_time; i < run->times.count; i++)
        time_of_metric[run->times.items[i].metric] = &run->times.items[i];
    const struct value *values = profile->values.items;
    for (size_t i = 0, count = profile->values.count; i < count; i++) {
        struct value value = values[i];
        add_to_sum(run, run_metric(run, value.metric), value);
        if (time_of_metric[value.metric])
            add_to_time(run, time_of_metric[value.metric], value);
    }
    for (size_t i = thread->first_time; i < run->times.count; i++)
        time_of_metric[run->times.items[i].metric] = NULL;
}

static bool store_links(struct run *run, struct run_thread *thread, const struct profile *profile,
                        struct error *error) {
    return !run->keeps_traces ||
           spool_store_links(&run->spool, profile, &thread->trace_links, error);
}

static bool add_values(struct run_reader *reader, struct run_thread *thread,
                       const struct profile *profile, struct error *error) {
    struct run *run = reader->run;
    add_to_sums_and_times(reader, thread, profile);
    if (run->keeps_values && !spool_store_values(&run->spool, profile, &thread->values, error))
        return false;
    return store_links(run, thread, profile, error);
}

static bool put_off(struct run *run, struct run_thread *thread, const struct profile *profile,
                    struct error *error) {
    return spool_store_values(&run->spool, profile, &thread->values, error) &&
           store_links(run, thread, profile, error);
}

static bool take_up(struct run *run, const struct run_thread *thread, struct profile *profile,
                    struct error *error) {
    profile->values.count = 0;
    return spool_load_values(&run->spool, thread->values, profile, error) &&
           spool_load_links(&run->spool, thread->trace_links, profile, error);
}

static void count_helper(struct run *run, const struct profile *profile) {
    run->helper_count++;
    array_extend(&run->helper_totals, metrics_count(&run->dataset.metrics));
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        if (metric_adds_up(run_metric(run, value->metric)))
            run->helper_totals.items[value->metric] += value->cost;
    }
}

static void keep_stored_statistics(struct run *run, const struct profile *sum) {
    struct propagation propagation = {0};
    propagation_run(&propagation, &run->dataset.tree, &run->dataset.metrics, sum);
    summaries_count_profile(&run->stored, &run->dataset.metrics, sum);
    summaries_add_sums(&run->stored, &propagation, sum);
    propagation_free(&propagation);
}

static void separate_helpers(struct run *run, struct profile *sum) {
    array_extend(&run->helper_totals, metrics_count(&run->dataset.metrics));
    for (size_t i = 0; i < sum->values.count; i++) {
        const struct value *value = &sum->values.items[i];
        if (value_is_of_helper(value, &run->activities) &&
            metric_adds_up(run_metric(run, value->metric))) {
            run->helper_totals.items[value->metric] += value->cost;
            run->has_summed_helpers = true;
        }
    }
    if (!run->is_as_measured)
        sum_remove_helpers(sum, &run->activities);
}

/* Until 2021 hpcrun told a GPU's stream from a thread only by its number. */
static bool is_early_stream(const struct profile *profile, const struct metrics *metrics) {
    if (profile->role != THREAD_UNSTATED || profile->thread < FIRST_GPU_THREAD ||
        profile->values.count || !trace_exists(&profile->trace))
        return false;
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        if (metric_is_kernel_time(metrics_get(metrics, id)))
            return true;
    }
    return false;
}

static bool add_profile(struct profile *profile, void *argument, struct error *error) {
    struct run_reader *reader = argument;
    struct run *run = reader->run;
    const struct cct *tree = &run->dataset.tree;
    const struct metrics *metrics = &run->dataset.metrics;
    activities_follow(&run->activities, tree);
    run->spool.memory_limit = spool_room_beside(cct_size(tree));
    if (is_early_stream(profile, metrics))
        profile->role = THREAD_GPU_STREAM;
    if (profile->is_sum && run->keeps_values && run_has_profiles(run))
        keep_stored_statistics(run, profile);
    if (profile->is_sum)
        separate_helpers(run, profile);
    bool is_helper = profile_is_helper(profile, tree, &run->activities, metrics);
    if (is_helper)
        count_helper(run, profile);
    if (is_helper && !run->is_as_measured)
        return true;
    struct run_thread *thread = add_thread(run, profile);
    if (is_helper)
        thread->role = THREAD_HELPER;
    size_t position = run->threads.count - 1;
    if (job_script_observe(&reader->script, &run->activities, metrics, profile, position))
        return put_off(run, thread, profile, error);
    if (run->is_as_measured ||
        !openmp_join_observe(&reader->join, tree, &run->activities, metrics, profile))
        return add_values(reader, thread, profile, error);
    struct waiting_worker worker = {position, openmp_join_process(&reader->join, profile)};
    array_push(&reader->workers, worker);
    return put_off(run, thread, profile, error);
}

static bool add_worker(struct run_reader *reader, struct waiting_worker worker,
                       struct profile *profile, struct error *error) {
    struct run *run = reader->run;
    struct run_thread *thread = &run->threads.items[worker.thread];
    if (!take_up(run, thread, profile, error))
        return false;
    if (openmp_join_apply(&reader->join, &run->dataset.tree, &run->dataset.metrics, worker.process,
                          profile))
        run->joined_count++;
    activities_follow(&run->activities, &run->dataset.tree);
    return add_values(reader, thread, profile, error);
}

static bool add_workers(struct run_reader *reader, struct error *error) {
    struct profile profile = {0};
    bool done = true;
    for (size_t i = 0; done && i < reader->workers.count; i++)
        done = add_worker(reader, reader->workers.items[i], &profile, error);
    profile_free(&profile);
    return done;
}

/* This moves threads, so it comes when nothing holds their positions. */
static void remove_helpers(struct run *run) {
    size_t kept = 0;
    for (size_t i = 0; i < run->threads.count; i++) {
        if (run->threads.items[i].role == THREAD_HELPER)
            trace_source_free(&run->threads.items[i].trace);
        else
            run->threads.items[kept++] = run->threads.items[i];
    }
    run->threads.count = kept;
}

static bool add_script_processes(struct run_reader *reader, struct error *error) {
    struct run *run = reader->run;
    struct profile profile = {0};
    bool done = true;
    for (size_t i = 0; done && i < reader->script.processes.count; i++) {
        const struct script_process *process = &reader->script.processes.items[i];
        struct run_thread *thread = &run->threads.items[process->thread];
        bool is_helper = !run->has_sums && script_process_only_attends(&reader->script, process);
        done = take_up(run, thread, &profile, error);
        if (is_helper) {
            count_helper(run, &profile);
            thread->role = THREAD_HELPER;
        }
        if (!is_helper || run->is_as_measured)
            done = done && add_values(reader, thread, &profile, error);
    }
    profile_free(&profile);
    if (!run->is_as_measured)
        remove_helpers(run);
    return done;
}

/* A stream without profiles has summaries, from which one profile of sums follows. */
static bool add_summaries(struct run_reader *reader, struct error *error) {
    const struct dataset *dataset = &reader->run->dataset;
    const struct summaries *summaries = &dataset->summaries;
    struct accumulator_table own = {.width = 1};
    struct profile profile = {.is_sum = true};
    summaries_infer_own_costs(summaries, &dataset->tree, NULL, NULL, &own);
    for (uint32_t metric = 0; metric < metrics_count(&dataset->metrics); metric++)
        array_push(&profile.metrics, metric);
    for (size_t i = 0; i < own.rows.count; i++) {
        struct row_key row = own.rows.items[i];
        if (summaries_get(summaries, row.key, row.metric, SUMMARY_EXCLUSIVE)->count)
            profile_add_cost(&profile, row.key, row.metric, accumulator_table_at(&own, i)->sum);
    }
    accumulator_table_free(&own);
    bool done = add_profile(&profile, reader, error);
    profile_free(&profile);
    return done;
}

/* A database may have kept the values of some threads beside the sum of the others. */
static bool add_threads_to_stored(struct run *run, struct error *error) {
    struct profile profile = {0};
    struct propagation propagation = {0};
    bool done = true;
    for (size_t i = 0; done && i < run->threads.count; i++) {
        const struct run_thread *thread = &run->threads.items[i];
        if (thread->is_sum)
            continue;
        profile_clear(&profile);
        for (size_t at = 0; at < thread->metric_count; at++)
            array_push(&profile.metrics, run->metric_lists.items[thread->first_metric + at]);
        done = spool_load_values(&run->spool, thread->values, &profile, error);
        propagation_run(&propagation, &run->dataset.tree, &run->dataset.metrics, &profile);
        summaries_count_profile(&run->stored, &run->dataset.metrics, &profile);
        summaries_add_cells(&run->stored, &propagation);
    }
    propagation_free(&propagation);
    profile_free(&profile);
    return done;
}

/* A trace that cannot be read is reported by whoever needs it. */
static void count_records_in_sums(struct run *run) {
    struct trace_reader reader = {0};
    struct error ignored;
    for (size_t i = 0; i < run->threads.count; i++) {
        struct run_thread *thread = &run->threads.items[i];
        struct trace_cursor cursor = {&thread->trace, .is_quiet = true};
        if (thread->metric_count || thread->role == THREAD_GPU_STREAM ||
            !trace_exists(&thread->trace) || !trace_next(&reader, &cursor, 1, &ignored))
            continue;
        thread->trace_records = reader.part.total;
        run->records_in_sums += reader.part.total;
        run->threads_in_sums++;
    }
    trace_reader_free(&reader);
}

static void add_up_totals(struct run *run) {
    array_extend(&run->samples, metrics_count(&run->dataset.metrics));
    array_extend(&run->totals, metrics_count(&run->dataset.metrics));
    array_extend(&run->helper_totals, metrics_count(&run->dataset.metrics));
    for (size_t i = 0; i < run->sums.count; i++) {
        uint32_t metric = run->sums.items[i].metric;
        run->totals.items[metric] += run->sums.items[i].cost;
    }
}

/* By any metric: a run may time its kernels, which are a library's, beside its own host code. */
static bool has_own_code(const struct run *run) {
    const double least_share = 0.02;
    double *reached = allocate(run->totals.count, sizeof *reached);
    bool is_found = false;
    for (size_t i = 0; !is_found && i < run->sums.count; i++) {
        struct value own = run->sums.items[i];
        if (own_code_site(&run->own, own.context))
            reached[own.metric] += own.cost;
        is_found = fabs(reached[own.metric]) > least_share * fabs(run->totals.items[own.metric]);
    }
    free(reached);
    return is_found;
}

static struct stream_reader *open_streams(struct run *run, const struct run_request *request,
                                          struct error *error) {
    struct stream_request streams = {.paths = request->paths,
                                     .needs = STAGE_MERGE | STAGE_OVERLAY,
                                     .refuses = request->refuses,
                                     .skips_summaries = true,
                                     .needs_whole = true,
                                     .takes_parts = request->takes_parts,
                                     .warns_if_empty = true};
    if (request->needs == RUN_NEEDS_PROFILES || request->needs == RUN_NEEDS_VALUES)
        streams.refuses |= STAGE_DROP_PROFILES;
    return stream_reader_open(&streams, &run->dataset, error);
}

bool run_read(struct run *run, const struct run_request *request, struct error *error) {
    *run = (struct run){.extremes.width = 1,
                        .keeps_traces = request->keeps_traces,
                        .frames.joins_addresses = request->joins_addresses,
                        .is_explored = request->is_explored,
                        .sweep = allocate(1, sizeof *run->sweep),
                        .sweep_ahead = allocate(1, sizeof *run->sweep_ahead),
                        .is_as_measured = request->preparation.as_measured,
                        .is_own_code = request->preparation.own_code};
    dataset_init(&run->dataset);
    summaries_init(&run->stored);
    const char *rules = request->preparation.rules;
    if (rules && !activity_rules_read(&run->activities.rules, rules, error))
        return false;
    struct stream_reader *streams = open_streams(run, request, error);
    if (!streams)
        return false;
    run->keeps_values = request->needs >= RUN_WANTS_VALUES;
    struct run_reader reader = {.run = run};
    bool done = stream_reader_visit(streams, add_profile, &reader, error);
    stream_reader_close(streams);
    if (done && !run_has_profiles(run))
        done = add_summaries(&reader, error);
    if (done && run->has_sums && run->keeps_values)
        done = add_threads_to_stored(run, error);
    done = done && add_workers(&reader, error) && add_script_processes(&reader, error);
    job_script_free(&reader.script);
    openmp_join_free(&reader.join);
    array_free(&reader.workers);
    array_free(&reader.time_of_metric);
    if (!done || !run_add_gpu_time(run, error))
        return false;
    if (run->has_sums && run->keeps_traces)
        count_records_in_sums(run);
    add_up_totals(run);
    if (run->keeps_traces && run_has_traces(run))
        run_list_traced_contexts(run);
    run_follow_tree(run);
    run->has_own_code = has_own_code(run);
    frames_follow(&run->frames, &run->dataset.scopes);
    frames_close(&run->frames);
    return true;
}
