/* What can be asked of a run. run_read.c fills it. */
#include "analysis/run.h"

#include "cct/made_up_names.h"

void run_free(struct run *run) {
    for (size_t i = 0; i < run->threads.count; i++)
        trace_source_free(&run->threads.items[i].trace);
    dataset_free(&run->dataset);
    activities_free(&run->activities);
    accumulator_table_free(&run->sums);
    array_free(&run->totals);
    summaries_free(&run->stored);
    array_free(&run->samples);
    array_free(&run->threads);
    frames_free(&run->frames);
    array_free(&run->functions);
    array_free(&run->helper_totals);
    array_free(&run->metric_lists);
    array_free(&run->times);
    array_free(&run->messages);
    names_free(&run->texts);
    spool_close(&run->spool);
    *run = (struct run){0};
}

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

bool run_add_preparation(const struct run *run, struct buffer *line) {
    bool omits_helpers = !run->is_as_measured && (run->helper_count || run->has_summed_helpers);
    if (!omits_helpers && run->joined_count == 0)
        return false;
    if (run->has_summed_helpers)
        buffer_add_text(line, "Left out the helper threads' cost");
    else if (omits_helpers)
        buffer_printf(line, "Left out %zu helper thread%s", run->helper_count,
                      plural(run->helper_count));
    if (run->joined_count)
        buffer_add_text(line, omits_helpers ? " and joined " : "Joined ");
    if (run->joined_count && run->has_sums)
        buffer_add_text(line, "the OpenMP workers");
    else if (run->joined_count)
        buffer_printf(line, "%zu OpenMP worker%s", run->joined_count, plural(run->joined_count));
    if (run->joined_count && !omits_helpers)
        buffer_add_text(line, " to the calling code");
    buffer_add_text(line, "; --as-measured does not");
    return true;
}

const char *run_source_file(const struct run *run, const struct scope *scope) {
    const char *file = cct_name(&run->dataset.tree, scope->file);
    return file_name_is_made_up(file) ? "" : file;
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
