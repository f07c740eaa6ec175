#include "analysis/diagnosis/overview.h"

#include "base/workers.h"
#include "cct/made_up_names.h"

static const double LEAST_LOOP_PERCENT = 0.5; /* of the computation */
static const double LEAST_CALL_PERCENT = 0.1;
static const double LEAST_SHARE_PERCENT = 0.5;

const char *const section_keys[SECTIONS] = {"activities", "mpi_kinds", "functions", "loops",
                                            "mpi_calls",  "gpu",       "variables", "hot_path"};
const enum section table_sections[TABLE_SECTIONS] = {SECTION_GPU,       SECTION_FUNCTIONS,
                                                     SECTION_LOOPS,     SECTION_MPI_CALLS,
                                                     SECTION_VARIABLES, SECTION_HOT_PATH};

static bool has_scope_of_kind(const struct run *run, enum scope_kind kind) {
    for (uint32_t id = 0; id < run->dataset.scopes.list.count; id++) {
        if (scopes_get(&run->dataset.scopes, id)->kind == kind)
            return true;
    }
    return false;
}

struct section_task {
    struct task task;
    struct overview *overview;
    enum section section;
    bool is_done;
    struct error error;
};

/* The sections that are yet to be filled. */
struct plan {
    struct overview *overview;
    struct section_task tasks[SECTIONS];
    size_t count;
};

static void fill_section(struct task *task) {
    struct section_task *own = (struct section_task *)task;
    struct overview *overview = own->overview;
    own->is_done = query_run(&overview->queries[own->section], overview->costs[own->section],
                             &overview->sections[own->section], &own->error);
}

static void plan_section(struct plan *plan, enum section section, struct metric_costs *costs,
                         struct query query) {
    plan->overview->costs[section] = costs;
    plan->overview->queries[section] = query;
    plan->tasks[plan->count++] =
        (struct section_task){{.run = fill_section}, plan->overview, .section = section};
}

/* A query only reads its costs, unless it evaluates formulas. */
static bool fill_planned(struct plan *plan, unsigned jobs, struct error *error) {
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->overview->costs[plan->tasks[i].section]->derived.list.count)
            jobs = 1;
    }
    struct workers *workers = workers_create(jobs ? jobs : workers_default_jobs());
    for (size_t i = 0; i < plan->count; i++)
        workers_submit(workers, &plan->tasks[i].task);
    bool done = true;
    for (size_t i = 0; done && i < plan->count; i++) {
        workers_wait(workers, &plan->tasks[i].task);
        done = plan->tasks[i].is_done;
        if (!done)
            *error = plan->tasks[i].error;
    }
    workers_destroy(workers);
    plan->count = 0;
    return done;
}

static bool is_computation(unsigned activity) {
    return activity == ACTIVITY_COMPUTE || activity >= BUILT_IN_ACTIVITIES;
}

/* Bytes written all lie in I/O, so only what measures a thread's progress is narrowed. */
static bool should_narrow(const struct overview *overview, const struct metric_costs *costs) {
    const struct metric *metric = metric_costs_lead(costs);
    bool counts_events = metric_is_cost(metric) && metric->unit.quantity == QUANTITY_COUNT;
    bool has_computation = false;
    bool has_others = false;
    const struct result *activities = &overview->sections[SECTION_ACTIVITIES];
    for (size_t i = 0; i < activities->rows.count; i++) {
        has_computation |= is_computation(activities->rows.items[i].place.activity);
        has_others |= !is_computation(activities->rows.items[i].place.activity);
    }
    return (metric_is_thread_time(metric) || counts_events) && !costs->contexts &&
           has_computation && has_others;
}

static bool narrow_to_computation(struct overview *overview, const struct metric_costs *costs,
                                  struct error *error) {
    bool *contexts = allocate(cct_size(costs->tree), sizeof *contexts);
    for (uint32_t context = 0; context < cct_size(costs->tree); context++)
        contexts[context] = is_computation(activity_of(&costs->run->activities, context));
    struct cost_request request = {costs->metrics.items, costs->metrics.count, contexts, NULL};
    bool done = metric_costs_init(&overview->computation, costs->run, &request, error);
    if (done)
        metric_costs_set_lead(&overview->computation, costs->metric);
    overview->is_of_computation = true;
    free(contexts);
    return done;
}

static void plan_code(struct plan *plan, struct metric_costs *costs, size_t most) {
    struct overview *overview = plan->overview;
    struct query query = {.most = most, .needs_own_cost = true};
    if (overview->is_of_computation) {
        costs = &overview->computation;
        query.whole = overview->totals.total;
    }
    plan_section(plan, SECTION_FUNCTIONS, costs, query);
    query.view.kind = VIEW_LOOP;
    if (most)
        query.threshold =
            LEAST_LOOP_PERCENT * (query.whole != 0 ? metric_costs_total(costs) / query.whole : 1);
    if (has_scope_of_kind(costs->run, SCOPE_LOOP))
        plan_section(plan, SECTION_LOOPS, costs, query);
}

static void plan_mpi(struct plan *plan, struct metric_costs *costs, size_t most) {
    if (!overview_activity(plan->overview, ACTIVITY_MPI))
        return;
    struct query kinds = {.view = {VIEW_ACTIVITY, .splits_mpi = true}};
    struct query calls = {.view = {VIEW_CALL, .only_activity = ACTIVITY_MPI},
                          .most = most,
                          .threshold = most ? LEAST_CALL_PERCENT : 0};
    plan_section(plan, SECTION_MPI_KINDS, costs, kinds);
    plan_section(plan, SECTION_MPI_CALLS, costs, calls);
}

/* For each metric, the time that it gives to GPU operations. The caller frees the list. */
static double *list_gpu_seconds(const struct run *run) {
    double *seconds = allocate(metrics_count(&run->dataset.metrics), sizeof *seconds);
    for (size_t i = 0; i < run->sums.rows.count; i++) {
        struct row_key key = run->sums.rows.items[i];
        const struct metric *metric = run_metric(run, key.metric);
        if (metric->unit.quantity == QUANTITY_OTHER_TIME &&
            activity_of(&run->activities, key.key) == ACTIVITY_GPU)
            seconds[key.metric] +=
                accumulator_table_at(&run->sums, i)->sum * metric_seconds(metric);
    }
    return seconds;
}

/* If one of the times that GPU operations take is the sum of the others, it is the greatest. */
static uint32_t choose_gpu_time(const struct metric_costs *costs, const double *seconds) {
    if (seconds[costs->metric] > 0)
        return costs->metric;
    uint32_t greatest = NO_METRIC;
    for (uint32_t id = 0; id < metrics_count(&costs->run->dataset.metrics); id++) {
        if (seconds[id] > (greatest == NO_METRIC ? 0 : seconds[greatest] * (1 + 1e-9)))
            greatest = id;
    }
    return greatest;
}

static double host_time_in_gpu_calls(const struct run *run, uint32_t metric) {
    double sum = 0;
    for (size_t i = 0; i < run->threads.count; i++) {
        const struct thread_time *time = run_thread_time(run, &run->threads.items[i], metric);
        if (time)
            sum += time->of[ACTIVITY_GPU];
    }
    return sum * metric_seconds(run_metric(run, metric));
}

static const struct query gpu_operations = {.view = {VIEW_CALL, .only_activity = ACTIVITY_GPU}};

/* A row is a placeholder such as "<gpu copyin>", or else a kernel by its name. */
static void raise_gpu_times(struct overview *overview, const struct result *operations,
                            const struct metric *metric) {
    double kernels = 0;
    double copies = 0;
    double waits = 0;
    for (size_t i = 0; i < operations->rows.count; i++) {
        const struct result_row *row = &operations->rows.items[i];
        double seconds = row->exclusive.sum * metric_seconds(metric);
        if (row->place.name[0] != '<' || strstr(row->place.name, "kernel") ||
            procedure_name_is_made_up(row->place.name))
            kernels += seconds;
        else if (strstr(row->place.name, "copy"))
            copies += seconds;
        else if (strstr(row->place.name, "sync>"))
            waits += seconds;
    }
    overview->gpu.kernels = fmax(overview->gpu.kernels, kernels);
    overview->gpu.copies = fmax(overview->gpu.copies, copies);
    if (waits > 0)
        overview->gpu.host = fmax(overview->gpu.host, waits);
}

/* Kernels, copies and waits may each have a metric of their own, with none that sums them. So each
 * figure is the greatest that any metric of the group gives. */
static bool add_up_gpu_times(struct overview *overview, const double *seconds,
                             struct error *error) {
    const struct run *run = overview->gpu_costs.run;
    const char *group = metric_costs_lead(&overview->gpu_costs)->group;
    overview->gpu.host = NAN;
    bool done = true;
    for (uint32_t id = 0; done && id < metrics_count(&run->dataset.metrics); id++) {
        if (seconds[id] <= 0 || strcmp(run_metric(run, id)->group, group) != 0)
            continue;
        struct metric_costs costs;
        struct result operations = {0};
        done = metric_costs_init_one(&costs, run, id, error) &&
               query_run(&gpu_operations, &costs, &operations, error);
        if (done)
            raise_gpu_times(overview, &operations, run_metric(run, id));
        result_free(&operations);
        metric_costs_free(&costs);
    }
    if (overview->efficiency.metric != NO_METRIC)
        overview->gpu.host = host_time_in_gpu_calls(run, overview->efficiency.metric);
    return done;
}

static bool plan_gpu(struct plan *plan, const struct metric_costs *costs, size_t most,
                     struct error *error) {
    struct overview *overview = plan->overview;
    double *seconds = list_gpu_seconds(costs->run);
    uint32_t metric = choose_gpu_time(costs, seconds);
    overview->has_gpu = metric != NO_METRIC && !costs->contexts;
    struct query query = gpu_operations;
    query.most = most;
    if (overview->has_gpu)
        plan_section(plan, SECTION_GPU, &overview->gpu_costs, query);
    bool done = !overview->has_gpu ||
                (metric_costs_init_one(&overview->gpu_costs, costs->run, metric, error) &&
                 add_up_gpu_times(overview, seconds, error));
    free(seconds);
    return done;
}

static bool plan_variables(struct plan *plan, const struct run *run, size_t most,
                           struct error *error) {
    struct overview *overview = plan->overview;
    overview->all_metrics.metric = NO_METRIC;
    overview->costs[SECTION_VARIABLES] = &overview->all_metrics;
    if (!has_scope_of_kind(run, SCOPE_VARIABLE))
        return true;
    struct query query = {.view.kind = VIEW_VARIABLE, .most = most};
    plan_section(plan, SECTION_VARIABLES, &overview->all_metrics, query);
    return metric_costs_init(&overview->all_metrics, run, &(struct cost_request){0}, error);
}

/* In a build or a script, most time is that of parents who wait for their children. */
static void plan_hot_path(struct plan *plan, struct metric_costs *costs) {
    struct overview *overview = plan->overview;
    struct query query = {
        .view.kind = VIEW_PATHS, .is_hot_path = true, .threshold = USUAL_THRESHOLD};
    const struct result_row *waiting = overview_activity(overview, ACTIVITY_WAITING);
    if (overview->is_of_computation && waiting && waiting->exclusive.percent > 50) {
        costs = &overview->computation;
        query.whole = overview->totals.total;
    }
    plan_section(plan, SECTION_HOT_PATH, costs, query);
}

static bool list_findings(struct overview *overview, struct metric_costs *costs, unsigned jobs,
                          struct error *error) {
    struct evidence evidence = {costs->run,
                                costs,
                                &overview->totals,
                                &overview->efficiency,
                                overview->has_gpu ? &overview->gpu : NULL,
                                jobs};
    return findings_list(&overview->findings, &evidence, error);
}

/* The activities decide what the other sections are about. Of those, the slowest starts first. */
bool overview_make(struct overview *overview, struct metric_costs *costs,
                   struct overview_request request, struct error *error) {
    *overview = (struct overview){.totals = run_totals_of(costs),
                                  .efficiency = efficiency_of(costs->run, costs->metric)};
    for (size_t section = 0; section < SECTIONS; section++)
        overview->costs[section] = costs;
    struct plan plan = {.overview = overview};
    plan_section(&plan, SECTION_ACTIVITIES, costs, (struct query){.view.kind = VIEW_ACTIVITY});
    if (!fill_planned(&plan, 1, error))
        return false;
    if (!request.lists_all_activities && should_narrow(overview, costs) &&
        !narrow_to_computation(overview, costs, error))
        return false;
    plan_hot_path(&plan, costs);
    plan_code(&plan, costs, request.most_rows);
    plan_mpi(&plan, costs, request.most_rows);
    return plan_gpu(&plan, costs, request.most_rows, error) &&
           plan_variables(&plan, costs->run, request.most_rows, error) &&
           fill_planned(&plan, request.jobs, error) &&
           list_findings(overview, costs, request.jobs, error);
}

void overview_free(struct overview *overview) {
    for (size_t section = 0; section < SECTIONS; section++)
        result_free(&overview->sections[section]);
    findings_free(&overview->findings);
    metric_costs_free(&overview->computation);
    metric_costs_free(&overview->gpu_costs);
    metric_costs_free(&overview->all_metrics);
}

struct table overview_table(const struct overview *overview, enum section section) {
    struct metric_costs *costs = overview->costs[section];
    struct table table =
        query_text_table(costs, &overview->queries[section], &overview->sections[section]);
    if (section == SECTION_MPI_CALLS)
        table.label_title = "MPI call";
    else if (section == SECTION_GPU)
        table.label_title = "GPU operation, in the GPU's time";
    else if (costs == &overview->computation)
        table.label_title = table_keep(
            &table, format_string("%s, in the computation",
                                  section == SECTION_HOT_PATH ? "Hot path" : table.label_title));
    return table;
}

const struct result_row *overview_activity(const struct overview *overview, unsigned activity) {
    const struct result *activities = &overview->sections[SECTION_ACTIVITIES];
    for (size_t i = 0; i < activities->rows.count; i++) {
        if (activities->rows.items[i].place.activity == activity)
            return &activities->rows.items[i];
    }
    return NULL;
}

bool overview_add_efficiency(const struct overview *overview, struct buffer *line) {
    const struct efficiency *efficiency = &overview->efficiency;
    bool has_elapsed = !isnan(efficiency->elapsed);
    bool has_balance = efficiency->is_parallel && !isnan(efficiency->load_balance);
    if (!has_elapsed && !has_balance)
        return false;
    if (has_elapsed) {
        buffer_add_text(line, overview->totals.runs > 1 ? "Mean elapsed " : "Elapsed ");
        buffer_add_seconds(line, efficiency->elapsed);
    }
    if (has_balance && has_elapsed)
        buffer_printf(line,
                      "; parallel efficiency %.0f%% = load balance %.0f%% x communication %.0f%%",
                      efficiency->parallel, efficiency->load_balance, efficiency->communication);
    else if (has_balance)
        buffer_printf(line,
                      "Load balance %.0f%%; elapsed time is unknown, as only CPU time was measured",
                      efficiency->load_balance);
    return true;
}

static void add_share(struct buffer *line, const char *lead, const struct result_row *row) {
    double percent = row->exclusive.percent;
    buffer_printf(line, "%s%s %.*f%%", lead, row->place.name, percent < 99.95 ? 1 : 0, percent);
}

static void add_mpi_kinds(struct buffer *line, const struct result *kinds) {
    const size_t most = 2;
    size_t start = line->count;
    for (size_t i = 0; i < MIN(kinds->rows.count, most); i++) {
        const struct result_row *row = &kinds->rows.items[i];
        if (row->exclusive.percent >= LEAST_SHARE_PERCENT)
            add_share(line, line->count > start ? ", " : " (", row);
    }
    if (line->count > start)
        buffer_add_u8(line, ')');
}

bool overview_add_activities(const struct overview *overview, struct buffer *line) {
    const struct result *activities = &overview->sections[SECTION_ACTIVITIES];
    size_t start = line->count;
    for (size_t i = 0; i < activities->rows.count; i++) {
        const struct result_row *row = &activities->rows.items[i];
        if (!(row->exclusive.percent >= LEAST_SHARE_PERCENT))
            continue;
        add_share(line, line->count > start ? ", " : "", row);
        if (row->place.activity == ACTIVITY_MPI)
            add_mpi_kinds(line, &overview->sections[SECTION_MPI_KINDS]);
    }
    return line->count > start;
}

bool overview_add_gpu(const struct overview *overview, struct buffer *line) {
    if (!overview->has_gpu)
        return false;
    buffer_add_text(line, "GPU: kernels ");
    buffer_add_seconds(line, overview->gpu.kernels);
    buffer_add_text(line, ", copies ");
    buffer_add_seconds(line, overview->gpu.copies);
    if (isnan(overview->gpu.host)) {
        buffer_add_text(line, "; the host's waiting was not measured (hpcrun -e REALTIME)");
    } else {
        buffer_add_text(line, "; the host spends ");
        buffer_add_seconds(line, overview->gpu.host);
        buffer_add_text(line, " in GPU calls");
    }
    return true;
}
