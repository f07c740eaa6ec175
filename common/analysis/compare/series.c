/* Reads the runs of a series, and sorts them into groups. series_rows.c adds up their rows. */
#include "analysis/compare/series_rows.h"

#include "analysis/compare/metric_match.h"
#include "analysis/compare/renumbering.h"
#include "analysis/diagnosis/efficiency.h"
#include "analysis/thread_sets.h"

struct series_reader {
    struct series *series;
    const struct series_request *request;
    struct series_run runs[SIDES];
    struct renumbering renumbering;
};

static bool has_any_cost(const struct run *run) {
    for (size_t metric = 0; metric < run->totals.count; metric++) {
        if (run->totals.items[metric] != 0)
            return true;
    }
    return false;
}

static bool load(struct series_reader *reader, size_t input, struct series_run *run,
                 struct error *error) {
    const struct series_request *request = reader->request;
    char *const *path = &request->inputs[input].path;
    struct run_request reading = {.paths = {path, 1},
                                  .needs = RUN_NEEDS_SUMS,
                                  .joins_addresses = true,
                                  .preparation = request->preparation};
    if (request->needs_sizes)
        reading.needs = request->groups_by_size ? RUN_NEEDS_VALUES : RUN_NEEDS_PROFILES;
    run->label = strcmp(*path, "-") == 0 ? "standard input" : *path;
    if (!request->loader->read(request->loader, &run->run, &reading, error))
        return false;
    if (request->needs_cost && !has_any_cost(&run->run))
        return fail(error, "%s has no %s, so there is nothing to compare", run->label,
                    run->run.threads.count ? "samples" : "profiles");
    return true;
}

/* The runs of a study are of one build. */
static void match_functions(struct series_reader *reader, size_t input, struct series_run *run) {
    if (!reader->request->groups_by_size && reader->request->inputs[input].group == SIDE_A)
        renumbering_apply(&reader->renumbering, &run->run);
    run->function_ids = function_match_add(&reader->series->functions, &run->run);
}

static void unload(struct series_run *run) {
    metric_costs_free(&run->costs);
    run_free(&run->run);
    free(run->function_ids);
    *run = (struct series_run){0};
}

/* An exact count, such as that of leaked bytes, may well be 0. No time is. */
static bool check(const struct series_request *request, const struct series_run *run,
                  const struct run_totals *totals, struct error *error) {
    const struct metric *metric = metric_costs_lead(&run->costs);
    if (request->needs_cost && totals->total == 0 && metric_is_thread_time(metric))
        return fail(error, "%s has no samples of '%s', so there is nothing to compare", run->label,
                    metric->name);
    if (request->is_for_scaling && !metric_has_shares(metric))
        return fail(error, "'%s' does not add up, so it has no scaling loss", metric->name);
    if (request->needs_sizes && run->run.has_sums)
        return fail(error, "%s has only sums over its threads, so its size is unknown", run->label);
    if (request->groups_by_size && totals->runs > 1)
        return fail(error, "%s holds %zu runs; give each by itself", run->label, totals->runs);
    return true;
}

/* A scaling study needs rank 0 too. Two sides of a comparison may be cut to the same range. */
static bool check_ranks(const struct series_request *request, const struct series_run *run,
                        uint32_t *first_rank, struct error *error) {
    struct thread_sets ranks;
    thread_sets_list(&ranks, &run->run, NULL, ACROSS_RANKS);
    *first_rank = ranks.list.count ? ranks.list.items[0].common.rank : 0;
    uint32_t start = request->groups_by_size ? 0 : *first_rank;
    uint32_t found = 0;
    while (found < ranks.list.count && ranks.list.items[found].common.rank == start + found)
        found++;
    bool is_whole = found == ranks.list.count || ranks.run_count > 1;
    thread_sets_free(&ranks);
    return is_whole || !request->needs_ranks ||
           fail(error, "%s lacks rank %u, so it is no whole run", run->label, start + found);
}

static size_t group_of_size(const struct series *series, struct run_size size) {
    size_t id = 0;
    while (id < series->groups.count && (series->groups.items[id].size.ranks != size.ranks ||
                                         series->groups.items[id].size.threads != size.threads))
        id++;
    return id;
}

static void start_group(struct series *series, struct series_group *group,
                        const struct series_run *run) {
    const struct metric *metric = metric_costs_lead(&run->costs);
    struct buffer preparation = {0};
    run_add_preparation(&run->run, &preparation);
    group->label = run->label;
    group->preparation = series_keep(series, buffer_text(&preparation));
    group->totals.program = series_keep(series, group->totals.program);
    group->metric = *metric;
    group->metric.name = series_keep(series, metric->name);
    group->metric.formula = series_keep(series, metric->formula);
    group->metric.description = "";
    group->metric.format = "";
    group->metric.group = "";
    group->is_whole = true;
    group->is_exact = true;
    array_free(&preparation);
}

static void add_activities(struct series *series, struct series_group *group, const struct run *run,
                           uint32_t metric) {
    double costs[MOST_ACTIVITIES] = {0};
    for (size_t i = 0; i < run->sums.count; i++) {
        struct value own = run->sums.items[i];
        if (own.metric == metric)
            costs[activity_of(&run->activities, own.context)] += own.cost;
    }
    const struct activity_rules *rules = &run->activities.rules;
    series->activity_names.count = 0;
    for (unsigned activity = 0; activity < activity_count(rules); activity++) {
        double percent = percent_of(costs[activity], run->totals.items[metric]);
        moments_add(&group->activities[activity], percent, group->runs);
        array_push(&series->activity_names, series_keep(series, activity_name(rules, activity)));
    }
}

/* The second series has the groups of the first, with cells and mixes of its own. */
static bool add_by_function(const struct series *series, struct series_request request,
                            struct series_run *run, size_t id, struct error *error) {
    struct series *flat = request.by_function;
    struct series_group group = series->groups.items[id];
    array_extend(&flat->groups, id + 1);
    group.cells = flat->groups.items[id].cells;
    group.mixes = flat->groups.items[id].mixes;
    flat->groups.items[id] = group;
    request.by = VIEW_FUNCTION;
    return series_add_rows(flat, &request, run, id, error);
}

static bool add_run(struct series_reader *reader, size_t input, struct series_run *run,
                    struct error *error) {
    struct series *series = reader->series;
    const struct series_request *request = reader->request;
    if (!metric_costs_init_one(&run->costs, &run->run, run->metric, error))
        return false;
    struct run_totals totals = run_totals_of(&run->costs);
    uint32_t first_rank;
    if (!check(request, run, &totals, error) || !check_ranks(request, run, &first_rank, error))
        return false;
    struct efficiency efficiency = {.metric = NO_METRIC};
    if (request->is_for_scaling)
        efficiency = efficiency_of(&run->run, run->metric);
    struct run_size size = run_size_of(&run->costs, efficiency.metric);
    size_t id =
        request->groups_by_size ? group_of_size(series, size) : request->inputs[input].group;
    array_extend(&series->groups, id + 1);
    struct series_group *group = &series->groups.items[id];
    if (group->runs++ == 0) {
        group->totals = totals;
        group->size = size;
        group->first_rank = first_rank;
        start_group(series, group, run);
    }
    if (size.ranks && group->size.ranks && size.ranks != group->size.ranks)
        return fail(error, "%s is no repeat of %s: their numbers of ranks are %zu and %zu",
                    run->label, group->label, size.ranks, group->size.ranks);
    group->is_whole &= metric_costs_are_whole(&run->costs);
    moments_add(&group->elapsed, efficiency.elapsed, group->runs);
    moments_add(&group->load_balance, efficiency.load_balance, group->runs);
    moments_add(&group->communication, efficiency.communication, group->runs);
    for (size_t factor = 0; factor < FACTORS; factor++)
        moments_add(&group->factors[factor], efficiency.factors[factor], group->runs);
    if (request->groups_by_size) {
        add_activities(series, group, &run->run, run->metric);
        run->busiest = efficiency.busiest;
    }
    function_match_apply(&series->functions, &run->run, run->function_ids,
                         request->by == VIEW_PATHS || request->folds_runtimes);
    return (!request->by_function || add_by_function(series, *request, run, id, error)) &&
           series_add_rows(series, request, run, id, error);
}

/* Runs of a study come in any order, so each takes the first of the named metrics that it has. */
static bool takes_any_metric(const struct series_request *request) {
    return request->groups_by_size && request->metrics->count > 1;
}

static bool choose_named_metric(const struct series_reader *reader, struct series_run *run,
                                struct error *error) {
    if (!match_any_metric(&run->run, run->label, reader->request->metrics, &run->metric, error))
        return false;
    const struct series *series = reader->series;
    return series->groups.count == 0 ||
           check_metrics_compare(&series->groups.items[0].metric,
                                 run_metric(&run->run, run->metric), error);
}

static bool add_first_runs(struct series_reader *reader, struct error *error) {
    const struct series_request *request = reader->request;
    size_t count = MIN(request->input_count, SIDES);
    for (size_t i = 0; i < count; i++) {
        if (!load(reader, i, &reader->runs[i], error))
            return false;
    }
    const struct series_run *last = &reader->runs[count - 1];
    const struct run *const runs[SIDES] = {&reader->runs[0].run, &last->run};
    const char *const labels[SIDES] = {reader->runs[0].label, last->label};
    uint32_t metrics[SIDES] = {0};
    if (!takes_any_metric(request) &&
        !match_metrics(runs, labels, request->metrics, metrics, error))
        return false;
    if (!request->groups_by_size)
        renumbering_find(&reader->renumbering, runs, metrics);
    for (size_t i = 0; i < count; i++)
        match_functions(reader, i, &reader->runs[i]);
    for (size_t i = 0; i < count; i++) {
        reader->runs[i].metric = metrics[i];
        if (takes_any_metric(request) && !choose_named_metric(reader, &reader->runs[i], error))
            return false;
        if (!add_run(reader, i, &reader->runs[i], error))
            return false;
        unload(&reader->runs[i]);
    }
    return true;
}

static bool add_later_run(struct series_reader *reader, size_t input, struct error *error) {
    const struct series_request *request = reader->request;
    struct series_run *run = &reader->runs[0];
    size_t id = request->groups_by_size ? 0 : request->inputs[input].group;
    const struct series_group *model = &reader->series->groups.items[id];
    if (!load(reader, input, run, error))
        return false;
    if (takes_any_metric(request)) {
        if (!choose_named_metric(reader, run, error))
            return false;
    } else if (!match_metric(&run->run, &model->metric, &run->metric)) {
        return fail(error, "%s does not measure '%s', as %s does%s", run->label, model->metric.name,
                    model->label, request->groups_by_size ? "; give -m for each metric" : "");
    }
    match_functions(reader, input, run);
    bool done = add_run(reader, input, run, error);
    unload(run);
    return done;
}

bool series_read(struct series *series, const struct series_request *request, struct error *error) {
    *series = (struct series){0};
    rows_add_place(&series->rows, place_named("<total>"));
    if (request->by_function)
        rows_add_place(&request->by_function->rows, rows_place(&series->rows, 0));
    struct series_reader reader = {.series = series, .request = request};
    bool done = add_first_runs(&reader, error);
    for (size_t input = SIDES; done && input < request->input_count; input++)
        done = add_later_run(&reader, input, error);
    for (size_t i = 0; i < SIDES; i++)
        unload(&reader.runs[i]);
    renumbering_free(&reader.renumbering);
    return done;
}

void series_free(struct series *series) {
    for (size_t i = 0; i < series->groups.count; i++) {
        array_free(&series->groups.items[i].cells);
        array_free(&series->groups.items[i].mixes);
    }
    rows_free(&series->rows);
    array_free(&series->lines);
    array_free(&series->groups);
    array_free(&series->activity_names);
    function_match_free(&series->functions);
    id_map_free(&series->row_ids);
    names_free(&series->names);
}

struct repeated_cost series_cost(const struct series_group *group, uint32_t row,
                                 enum summary_part part, double divisor) {
    if (row >= group->cells.count)
        return (struct repeated_cost){0};
    struct repeated_cost cost = group->cells.items[row].parts[part];
    cost.cost.mean /= divisor;
    cost.cost.m2 /= divisor * divisor;
    cost.sampling_variance /= divisor * divisor;
    cost.work /= divisor;
    cost.on_busiest /= divisor;
    return cost;
}
