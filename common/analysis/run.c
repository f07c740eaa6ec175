#include "analysis/run.h"

#include "analysis/timeline/blame_sweep.h"
#include "base/text.h"
#include "base/workers.h"
#include "cct/made_up_names.h"

void run_follow_tree(struct run *run) {
    activities_follow(&run->activities, &run->dataset.tree);
    own_code_follow(&run->own, &run->dataset.tree, &run->activities);
}

unsigned run_jobs_for_tree(const struct run *run, unsigned jobs) {
    const size_t memory = 128 << 20;
    const size_t bytes_for_a_context = 80;
    size_t room = memory / bytes_for_a_context / cct_size(&run->dataset.tree);
    return (unsigned)MAX(MIN(workers_jobs_for(jobs), room), 1);
}

void run_free(struct run *run) {
    for (size_t i = 0; i < run->threads.count; i++)
        trace_source_free(&run->threads.items[i].trace);
    dataset_free(&run->dataset);
    activities_free(&run->activities);
    own_code_free(&run->own);
    array_free(&run->sums);
    row_index_free(&run->sum_index);
    accumulator_table_free(&run->extremes);
    array_free(&run->totals);
    summaries_free(&run->stored);
    array_free(&run->samples);
    array_free(&run->threads);
    frames_free(&run->frames);
    array_free(&run->helper_totals);
    array_free(&run->metric_lists);
    array_free(&run->times);
    array_free(&run->messages);
    names_free(&run->texts);
    spool_close(&run->spool);
    if (run->sweep)
        blame_sweep_free(run->sweep);
    free(run->sweep);
    free(run->sweep_ahead);
    free(run->traced);
    *run = (struct run){0};
}

static bool add_thread_preparation(const struct run *run, struct buffer *line) {
    bool omits_helpers = !run->is_as_measured && (run->helper_count || run->has_summed_helpers);
    if (!omits_helpers && run->joined_count == 0)
        return false;
    if (run->has_summed_helpers)
        buffer_add_text(line, "Left out the helper threads' cost");
    else if (omits_helpers)
        buffer_printf(line, "Left out %zu helper thread%s", run->helper_count,
                      plural((double)run->helper_count));
    if (run->joined_count)
        buffer_add_text(line, omits_helpers ? " and joined " : "Joined ");
    if (run->joined_count && run->has_sums)
        buffer_add_text(line, "the OpenMP workers");
    else if (run->joined_count)
        buffer_printf(line, "%zu OpenMP worker%s", run->joined_count,
                      plural((double)run->joined_count));
    if (run->joined_count && !omits_helpers)
        buffer_add_text(line, " to the calling code");
    buffer_add_text(line, " (--as-measured undoes this)");
    return true;
}

bool run_add_preparation(const struct run *run, struct buffer *line) {
    bool has_text = add_thread_preparation(run, line);
    if (run->is_own_code)
        buffer_printf(line, "%s%s", has_text ? ". " : "",
                      run->has_own_code ? "Own code has the cost of its library calls"
                                        : NO_OWN_CODE);
    return has_text || run->is_own_code;
}

struct place run_function_place(const struct run *run, uint32_t function) {
    const struct scope *scope = run_function_scope(run, function);
    const char *file = run_source_file(run, scope);
    return (struct place){.name = run_function_name(run, function),
                          .file = file,
                          .module = cct_name(&run->dataset.tree, scope->module),
                          .line = *file ? scope->line : 0,
                          .function = function,
                          .is_inlined = scope->relation == RELATION_INLINED};
}

const char *run_source_file(const struct run *run, const struct scope *scope) {
    const char *file = cct_name(&run->dataset.tree, scope->file);
    return file_name_is_made_up(file) ? "" : file;
}

double *run_list_costs(const struct run *run, uint32_t metric, double factor) {
    double *costs = allocate(cct_size(&run->dataset.tree), sizeof *costs);
    for (size_t i = 0; i < run->sums.count; i++) {
        if (run->sums.items[i].metric == metric)
            costs[run->sums.items[i].context] = run->sums.items[i].cost * factor;
    }
    return costs;
}

bool run_thread_measures(const struct run *run, const struct run_thread *thread,
                         const bool *wanted) {
    for (size_t i = 0; i < thread->metric_count; i++) {
        if (wanted[run->metric_lists.items[thread->first_metric + i]])
            return true;
    }
    return false;
}

const struct thread_time *run_thread_time(const struct run *run, const struct run_thread *thread,
                                          uint32_t metric) {
    for (size_t i = 0; i < thread->time_count; i++) {
        const struct thread_time *time = &run->times.items[thread->first_time + i];
        if (time->metric == metric)
            return time;
    }
    return NULL;
}
