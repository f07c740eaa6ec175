#include "analysis/compare/series_rows.h"

#include "analysis/compare/lasting_names.h"
#include "analysis/compare/metric_noise.h"
#include "analysis/tally.h"
#include "base/file.h"

#include <math.h>

struct observation {
    double cost, sampling_variance, work, on_busiest;
};

struct sampled_metric {
    uint32_t metric;
    double period;
};

struct row_adder {
    struct series *series;
    const struct series_request *request;
    struct series_run *run;
    size_t group;
    struct view view;
    struct row_sums sums, work_sums;
    struct tally busiest;
    ARRAY(struct sampled_metric) sampled; /* among those that the lead is measured by */
};

/* The program is the same module under any name. What lies in no module has a function's row. */
static uint64_t module_key(struct row_adder *adder, const struct place *place) {
    const char *program =
        adder->run->run.threads.count ? adder->run->run.threads.items->program : "";
    if (!*place->module)
        return place->function;
    if (strcmp(path_base(place->module), path_base(program)) == 0)
        return id_map_key(1, 0);
    return id_map_key(1,
                      names_add_bytes(&adder->series->names, lasting_module_name(place->module)));
}

/* Without a line, a loop is known by its address, and a line by its function. */
static uint64_t line_key(struct row_adder *adder, const struct place *place) {
    uint64_t kind = (uint64_t)adder->group << 63 | (uint64_t)(place->line == 0) << 62;
    if (place->line == 0)
        return kind | id_map_key(place->function, (uint32_t)place->address);
    return kind | id_map_key(names_add(&adder->series->names, place->file), place->line);
}

static uint64_t key_of(struct row_adder *adder, const struct place *place) {
    enum view_kind kind = adder->request->by;
    if (view_has_lines(kind))
        return line_key(adder, place);
    if (kind == VIEW_MODULE)
        return module_key(adder, place);
    if (place->function == 0) /* such as an activity */
        return id_map_key(UINT32_MAX, names_add(&adder->series->names, place->name));
    return id_map_key(place->parent, place->function);
}

/* Where a row is in the second group, B, matters more than where it was. */
static uint32_t find_row(struct row_adder *adder, struct place place, uint32_t parent) {
    struct series *series = adder->series;
    struct place function = run_function_place(&adder->run->run, place.function);
    place.function = adder->run->function_ids[place.function];
    place.parent = parent;
    bool is_new;
    uint32_t row = id_map_number(&series->row_ids, key_of(adder, &place), &is_new);
    if (!is_new && (adder->group != 1 || series->groups.items[1].runs > 1))
        return row;
    array_extend(&series->lines, row + 1);
    series->lines.items[row].function = strcmp(function.file, place.file) ? 0 : function.line;
    place.name = series_keep(series, place.name);
    place.file = series_keep(series, place.file);
    place.module = series_keep(series, place.module);
    rows_set_place(&series->rows, row, place);
    return row;
}

/* Gives each loop the number of loops around it in its function, as its depth. */
static void nest_loops(struct row_adder *adder) {
    const struct metric_costs *costs = &adder->run->costs;
    const struct view_context *contexts = adder->view.contexts;
    struct row *rows = adder->view.rows.items;
    for (size_t i = 1; i < costs->visits.count; i++) {
        uint32_t context = costs->visits.items[i].context;
        uint32_t row = contexts[context].owner;
        uint32_t outer = contexts[cct_parent(costs->tree, context)].owner;
        if (row && !rows[row].depth && outer && outer < row)
            rows[row].depth = rows[outer].depth + 1;
    }
}

/* Which of a runtime's inner functions a thread spins in says nothing, and changes from run to run.
 * So MPI's cost goes to the outermost call, and OpenMP's to a row of its own, which has no
 * function.
 */
static void fold_runtimes(struct row_adder *adder) {
    const struct metric_costs *costs = &adder->run->costs;
    const struct activities *activities = &costs->run->activities;
    struct view_context *contexts = adder->view.contexts;
    uint32_t openmp = (uint32_t)adder->view.rows.count;
    rows_add_place(&adder->view.rows, place_named("<OpenMP runtime>"));
    for (size_t i = 1; i < costs->visits.count; i++) {
        uint32_t context = costs->visits.items[i].context;
        uint32_t parent = cct_parent(costs->tree, context);
        unsigned activity = activity_of(activities, context);
        if (activity == ACTIVITY_OPENMP)
            contexts[context].owner = openmp;
        else if (activity == ACTIVITY_MPI && activity_of(activities, parent) == ACTIVITY_MPI)
            contexts[context].owner = contexts[parent].owner;
    }
}

/* Work is what a thread does at its own pace. How long it waits for another thread, or for a disk,
 * may vary a hundredfold with the load of the machine. */
static bool tally_work(struct row_adder *adder, struct error *error) {
    const struct run *run = &adder->run->run;
    bool counts_sleep = run_metric(run, adder->run->metric)->unit.quantity == QUANTITY_WALL_TIME;
    bool *is_work = allocate(cct_size(&run->dataset.tree), sizeof *is_work);
    for (uint32_t context = 0; context < cct_size(&run->dataset.tree); context++) {
        unsigned activity = activity_of(&run->activities, context);
        is_work[context] =
            activity_is_useful(activity) && !(counts_sleep && activity == ACTIVITY_IO);
    }
    struct cost_request request = {
        .metrics = &adder->run->metric, .metric_count = 1, .contexts = is_work};
    struct metric_costs work;
    bool done = metric_costs_init(&work, run, &request, error);
    if (done)
        adder->work_sums = tally_sums(&work, &adder->view);
    metric_costs_free(&work);
    free(is_work);
    return done;
}

static bool tally_busiest(struct row_adder *adder, struct error *error) {
    if (!adder->run->busiest)
        return true;
    struct thread_sets alone = {0};
    array_push(&alone.threads, adder->run->busiest);
    array_push(&alone.list, (struct thread_set){.count = 1});
    struct tally_plan plan = tally_plan_make(&adder->run->costs, &adder->view);
    bool done = tally_thread_set(&adder->busiest, &plan, &alone, 0, error);
    tally_plan_free(&plan);
    thread_sets_free(&alone);
    return done;
}

static void study_noise(struct row_adder *adder) {
    const struct run *run = &adder->run->run;
    struct series_group *group = &adder->series->groups.items[adder->group];
    enum machine_load load = LOAD_QUIET;
    for (uint32_t id = 0; id < metrics_count(&run->dataset.metrics); id++) {
        if (!adder->run->costs.operands[id])
            continue;
        struct metric_noise noise = metric_noise_of(run, id);
        if (noise.period > 0)
            array_push(&adder->sampled, (struct sampled_metric){id, noise.period});
        group->is_exact &= noise.is_exact;
        group->is_stretched |= noise.is_stretched;
        load = MAX(load, noise.load);
    }
    group->loads[load]++;
}

/* Where a formula has no value, it counts as 0. */
static double value_in(struct row_adder *adder, const struct row_sums *table, uint32_t row,
                       enum summary_part part) {
    double value = metric_costs_value(&adder->run->costs, table, row, adder->run->metric, part);
    double seconds = metric_seconds(metric_costs_lead(&adder->run->costs));
    if (isnan(value))
        return 0;
    return seconds != 0 ? value / round(1 / seconds) : value;
}

/* A count of n samples has a deviation of sqrt(n). Moving each operand by its deviation shows what
 * that does to a formula as well. */
static double sampling_variance(struct row_adder *adder, uint32_t row, enum summary_part part,
                                double value) {
    double variance = 0;
    for (size_t i = 0; i < adder->sampled.count; i++) {
        struct sampled_metric operand = adder->sampled.items[i];
        double *parts = row_sums_find(&adder->sums, row, operand.metric);
        if (!parts)
            continue;
        double sum = parts[part];
        parts[part] += sqrt(fabs(sum) * operand.period);
        double shift = value_in(adder, &adder->sums, row, part) - value;
        parts[part] = sum;
        variance += shift * shift;
    }
    return variance;
}

static void observe(struct row_adder *adder, uint32_t row, struct observation *parts) {
    for (enum summary_part part = 0; part < SUMMARY_PARTS; part++) {
        double cost = value_in(adder, &adder->sums, row, part);
        parts[part].cost += cost;
        parts[part].sampling_variance += sampling_variance(adder, row, part, cost);
        parts[part].work += value_in(adder, &adder->work_sums, row, part);
        parts[part].on_busiest += value_in(adder, &adder->busiest.sums, row, part);
    }
}

static void add_observation(struct repeated_cost *cost, struct observation seen, double all_work,
                            size_t runs) {
    moments_add(&cost->cost, seen.cost, runs);
    moments_add(&cost->share, all_work > 0 ? seen.cost / all_work : 0, runs);
    cost->sampling_variance += (seen.sampling_variance - cost->sampling_variance) / (double)runs;
    cost->work += (seen.work - cost->work) / (double)runs;
    cost->on_busiest += (seen.on_busiest - cost->on_busiest) / (double)runs;
}

/* `rows` gives the series' row for each of the view. */
static void add_bodies(struct row_adder *adder, const uint32_t *rows) {
    const struct metric_costs *costs = &adder->run->costs;
    for (size_t i = 1; i < costs->visits.count; i++) {
        uint32_t context = costs->visits.items[i].context;
        uint32_t row = adder->view.contexts[context].owner;
        const struct scope *scope = cct_scope(costs->tree, context);
        if (!row || scope->kind != SCOPE_LINE || !scope->line ||
            strcmp(cct_name(costs->tree, scope->file), view_place(&adder->view, row).file) != 0)
            continue;
        struct row_lines *lines = &adder->series->lines.items[rows[row]];
        lines->first = lines->first ? MIN(lines->first, scope->line) : scope->line;
        lines->last = MAX(lines->last, scope->line);
    }
}

static void add_mixes(struct row_adder *adder, const uint32_t *rows) {
    struct series_group *group = &adder->series->groups.items[adder->group];
    struct row_mix *mixes = row_mixes_find(&adder->run->costs, &adder->view, &adder->sums, NULL,
                                           adder->view.rows.count);
    while (group->mixes.count < adder->series->rows.count)
        array_push(&group->mixes, unknown_mix);
    for (uint32_t i = 0; i < adder->view.rows.count; i++) {
        if (mixes[i].cost > group->mixes.items[rows[i]].cost)
            group->mixes.items[rows[i]] = mixes[i];
    }
    free(mixes);
}

static void add_rows(struct row_adder *adder) {
    struct series *series = adder->series;
    struct series_group *group = &series->groups.items[adder->group];
    const struct view *view = &adder->view;
    uint32_t *rows = allocate(view->rows.count, sizeof *rows);
    for (uint32_t i = 1; i < view->rows.count; i++)
        rows[i] = find_row(adder, view_place(view, i), rows[view->rows.items[i].parent]);
    if (adder->request->by == VIEW_LOOP)
        add_bodies(adder, rows);
    if (view_has_mixes(adder->request->by) && !adder->request->groups_by_size &&
        costs_have_mixes(&adder->run->costs))
        add_mixes(adder, rows);
    struct observation(*seen)[SUMMARY_PARTS] = allocate(series->rows.count, sizeof *seen);
    for (uint32_t i = 0; i < view->rows.count; i++)
        observe(adder, i, seen[rows[i]]);
    double all_work = seen[0][SUMMARY_INCLUSIVE].work;
    if (group->runs == 1 || all_work < group->least_work) {
        group->least_work = all_work;
        group->label_of_least = adder->run->label;
    }
    array_extend(&group->cells, series->rows.count);
    for (size_t row = 0; row < series->rows.count; row++) {
        for (size_t part = 0; part < SUMMARY_PARTS; part++)
            add_observation(&group->cells.items[row].parts[part], seen[row][part], all_work,
                            group->runs);
    }
    free(seen);
    free(rows);
}

bool series_add_rows(struct series *series, const struct series_request *request,
                     struct series_run *run, size_t group, struct error *error) {
    struct row_adder adder = {.series = series, .request = request, .run = run, .group = group};
    view_build(&adder.view, &run->run, &run->costs.visits,
               &(struct view_request){.kind = request->by});
    if (request->by == VIEW_LOOP)
        nest_loops(&adder);
    if (request->folds_runtimes)
        fold_runtimes(&adder);
    adder.sums = tally_sums(&run->costs, &adder.view);
    study_noise(&adder);
    bool done = (!request->needs_work || tally_work(&adder, error)) && tally_busiest(&adder, error);
    if (done)
        add_rows(&adder);
    row_sums_free(&adder.sums);
    row_sums_free(&adder.work_sums);
    tally_free(&adder.busiest);
    array_free(&adder.sampled);
    view_free(&adder.view);
    return done;
}
