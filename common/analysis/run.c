#include "analysis/run.h"

#include "base/file.h"
#include "metric/idle.h"
#include "stream/reader.h"

enum {
    SPOOL_MEMORY_LIMIT = 8 << 20
};

struct reading {
    struct run *run;
    struct idle_test idle;
};

/* Profiles mostly measure what the one before did, and then share its list. */
static void list_metrics(struct run *run, struct run_thread *thread,
                         const struct profile *profile) {
    size_t count = thread->metric_count = profile->metrics.count;
    const struct run_thread *last = run->threads.count ? &array_last(&run->threads) : NULL;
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

static const char *keep_text(struct run *run, const char *text) {
    return names_get(&run->texts, names_add(&run->texts, text));
}

static bool add_profile(struct profile *profile, void *argument, struct error *error) {
    struct reading *reading = argument;
    struct run *run = reading->run;
    const struct metrics *metrics = &run->dataset.metrics;
    struct run_thread thread = {
        .run = keep_text(run, profile_string(profile, PROFILE_RUN)),
        .rank = profile->rank,
        .thread = profile->thread,
        .pid = profile->pid,
        .host = keep_text(run, profile_string(profile, PROFILE_HOST)),
        .program = keep_text(run, profile_string(profile, PROFILE_PROGRAM)),
        .is_idle = profile_is_idle(&reading->idle, &run->dataset.tree, metrics, profile),
    };
    struct accumulator_table *sums = &run->sums[thread.is_idle ? RUN_IDLE : RUN_BUSY];
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        const struct metric *metric = metrics_get(metrics, value->metric);
        double cost = value->cost;
        struct accumulator one = accumulator_of(cost);
        /* A zero is no cost, but it can be the least of a variable's figures. */
        if (!metric->is_address && (cost != 0 || metric->combination != COMBINED_SUM))
            accumulator_join(accumulator_table_row(sums, value->context, value->metric), &one);
    }
    list_metrics(run, &thread, profile);
    if (run->keeps_values && !spool_store_values(&run->spool, profile, &thread.values, error))
        return false;
    array_push(&run->threads, thread);
    return true;
}

/* For a stream without profiles. A context that has all of its inclusive cost keeps its count. */
static void recover_sums(struct run *run) {
    const struct summaries *summaries = &run->dataset.summaries;
    struct accumulator_table own = {.width = 1};
    summaries_infer_own_costs(summaries, &run->dataset.tree, NULL, NULL, &own);
    for (size_t i = 0; i < own.rows.count; i++) {
        struct row_key row = own.rows.items[i];
        const struct accumulator *inclusive =
            summaries_get(summaries, row.key, row.metric, SUMMARY_INCLUSIVE);
        double cost = accumulator_table_at(&own, i)->sum;
        if (summaries_get(summaries, row.key, row.metric, SUMMARY_EXCLUSIVE)->count == 0)
            continue;
        if (cost == inclusive->sum)
            *accumulator_table_row(&run->sums[RUN_BUSY], row.key, row.metric) = *inclusive;
        else if (cost != 0)
            *accumulator_table_row(&run->sums[RUN_BUSY], row.key, row.metric) =
                accumulator_of(cost);
    }
    accumulator_table_free(&own);
}

static void add_up_totals(struct run *run) {
    array_extend(&run->totals, metrics_count(&run->dataset.metrics));
    for (const struct accumulator_table *sums = run->sums; sums < run->sums + RUN_SHARES; sums++) {
        for (size_t i = 0; i < sums->rows.count; i++)
            run->totals.items[sums->rows.items[i].metric] += accumulator_table_at(sums, i)->sum;
    }
}

bool run_read(struct run *run, struct operands paths, enum run_needs needs, struct error *error) {
    *run = (struct run){.sums = {{.width = 1}, {.width = 1}},
                        .spool.memory_limit = SPOOL_MEMORY_LIMIT};
    dataset_init(&run->dataset);
    for (size_t i = 0; i < paths.count; i++) {
        if (strcmp(paths.items[i], "-") != 0 && path_is_directory(paths.items[i]))
            return fail(error, "%s: a directory; hpc-load makes a stream of a measurement",
                        paths.items[i]);
    }
    bool needs_profiles = needs == RUN_NEEDS_THREADS || needs == RUN_NEEDS_VALUES;
    struct stream_request request = {.paths = paths,
                                     .needs = STAGE_MERGE | STAGE_OVERLAY,
                                     .refuses = needs_profiles ? STAGE_DROP_PROFILES : 0,
                                     .skips_summaries = true};
    struct stream_reader *reader = stream_reader_open(&request, &run->dataset, error);
    if (!reader)
        return false;
    run->keeps_values = needs >= RUN_WANTS_VALUES && run_has_profiles(run);
    struct reading reading = {.run = run};
    bool done = stream_reader_visit(reader, add_profile, &reading, error);
    stream_reader_close(reader);
    idle_test_free(&reading.idle);
    if (done && !run_has_profiles(run))
        recover_sums(run);
    add_up_totals(run);
    return done;
}

bool run_thread_measures(const struct run *run, const struct run_thread *thread,
                         const bool *wanted) {
    for (size_t i = 0; i < thread->metric_count; i++) {
        if (wanted[run->metric_lists.items[thread->first_metric + i]])
            return true;
    }
    return false;
}

void run_add_sums(const struct run *run, enum run_share share, const bool *wanted,
                  struct profile *profile) {
    const struct accumulator_table *sums = &run->sums[share];
    for (size_t i = 0; i < sums->rows.count; i++) {
        struct row_key row = sums->rows.items[i];
        if (wanted[row.metric])
            profile_add_cost(profile, row.key, row.metric, accumulator_table_at(sums, i)->sum);
    }
}

bool run_add_values(const struct run *run, const struct run_thread *thread, const bool *wanted,
                    struct profile *profile, struct error *error) {
    size_t kept = profile->values.count;
    if (!spool_load_values(&run->spool, thread->values, profile, error))
        return false;
    struct value *values = profile->values.items;
    for (size_t i = kept; i < profile->values.count; i++) {
        if (wanted[values[i].metric] && values[i].cost != 0)
            values[kept++] = values[i];
    }
    profile->values.count = kept;
    return true;
}
