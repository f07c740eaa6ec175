#include "analysis/diagnosis/overview.h"

#include "analysis/gpu/gpu_tables.h"
#include "analysis/own_rows.h"
#include "base/workers.h"
#include "cct/made_up_names.h"

static const double LEAST_LOOP_PERCENT = 0.5; /* of the computation */
static const double LEAST_CALL_PERCENT = 0.1;
static const double LEAST_SHARE_PERCENT = 0.5;

const char *const section_keys[SECTIONS] = {"activities", "mpi_kinds", "functions",
                                            "loops",      "mpi_calls", "gpu",
                                            "variables",  "hot_path",  "own_code"};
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
    if (own->is_done)
        own_rows_name_calls(&overview->sections[own->section], &overview->queries[own->section],
                            overview->costs[own->section]);
    if (!overview->keeps_views && own->section != SECTION_GPU) /* see overview_table() */
        result_drop_view(&overview->sections[own->section]);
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
    struct workers *workers =
        workers_create(run_jobs_for_tree(plan->overview->costs[0]->run, jobs));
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

/* Bytes written all lie in I/O, so only what measures a thread's progress is narrowed. */
static bool should_narrow(const struct overview *overview, const struct metric_costs *costs) {
    const struct metric *metric = metric_costs_lead(costs);
    bool counts_events = metric_is_cost(metric) && metric->unit.quantity == QUANTITY_COUNT;
    bool has_computation = false;
    bool has_others = false;
    const struct result *activities = &overview->sections[SECTION_ACTIVITIES];
    for (size_t i = 0; i < activities->rows.count; i++) {
        has_computation |= activity_is_computation(activities->rows.items[i].place.activity);
        has_others |= !activity_is_computation(activities->rows.items[i].place.activity);
    }
    return (metric_is_thread_time(metric) || counts_events) && !costs->contexts &&
           has_computation && has_others;
}

static bool narrow_to_computation(struct overview *overview, const struct metric_costs *costs,
                                  struct error *error) {
    bool *contexts = allocate(cct_size(costs->tree), sizeof *contexts);
    for (uint32_t context = 0; context < cct_size(costs->tree); context++)
        contexts[context] = activity_is_computation(activity_of(&costs->run->activities, context));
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
    struct query query = {
        .view.is_own_code = overview->is_own_code, .most = most, .needs_own_cost = true};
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

static bool plan_gpu(struct plan *plan, const struct metric_costs *costs,
                     struct overview_request request, struct error *error) {
    struct overview *overview = plan->overview;
    if (!costs->contexts)
        gpu_summary_make(&overview->gpu, costs->run, metric_costs_lead(costs)->group,
                         &overview->efficiency, request.jobs);
    if (!overview->gpu.exists)
        return true;
    struct query query = {{VIEW_CALL, .only_activity = ACTIVITY_GPU}, .most = request.most_rows};
    plan_section(plan, SECTION_GPU, &overview->gpu_costs, query);
    return gpu_work_costs_init(&overview->gpu_costs, &overview->gpu, error);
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
    const double least_percent = 10; /* below that a path has frayed, and is not the hot one */
    struct overview *overview = plan->overview;
    struct query query = {
        .view = {VIEW_PATHS, .is_own_code = overview->is_own_code, .keeps_library_calls = true},
        .is_hot_path = true,
        .threshold = least_percent};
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
                                overview->gpu.exists ? &overview->gpu : NULL,
                                jobs};
    return findings_list(&overview->findings, &evidence, error);
}

/* The activities decide what the other sections are about. Of those, the slowest starts first. */
bool overview_make(struct overview *overview, struct metric_costs *costs,
                   struct overview_request request, struct error *error) {
    *overview = (struct overview){.totals = run_totals_of(costs),
                                  .efficiency = efficiency_of(costs->run, costs->metric),
                                  .keeps_views = request.keeps_views};
    for (size_t section = 0; section < SECTIONS; section++)
        overview->costs[section] = costs;
    struct plan plan = {.overview = overview};
    plan_section(&plan, SECTION_ACTIVITIES, costs, (struct query){.view.kind = VIEW_ACTIVITY});
    if (!fill_planned(&plan, 1, error))
        return false;
    if (!request.lists_all_activities && should_narrow(overview, costs) &&
        !narrow_to_computation(overview, costs, error))
        return false;
    const struct run *run = costs->run;
    overview->is_own_code =
        !request.lists_all_activities && !run->is_as_measured && run->has_own_code;
    if (request.lists_all_activities && run->has_own_code)
        plan_section(&plan, SECTION_OWN_CODE, costs,
                     (struct query){.view.is_own_code = true,
                                    .most = request.most_rows,
                                    .needs_own_cost = true});
    plan_hot_path(&plan, costs);
    plan_code(&plan, costs, request.most_rows);
    plan_mpi(&plan, costs, request.most_rows);
    if (!plan_gpu(&plan, costs, request, error) ||
        !plan_variables(&plan, costs->run, request.most_rows, error) ||
        !fill_planned(&plan, request.jobs, error))
        return false;
    if (overview->gpu.exists)
        gpu_name_callers(&overview->gpu, &overview->sections[SECTION_GPU]);
    return list_findings(overview, costs, request.jobs, error);
}

void overview_free(struct overview *overview) {
    for (size_t section = 0; section < SECTIONS; section++)
        result_free(&overview->sections[section]);
    gpu_summary_free(&overview->gpu);
    findings_free(&overview->findings);
    metric_costs_free(&overview->computation);
    metric_costs_free(&overview->gpu_costs);
    metric_costs_free(&overview->all_metrics);
}

struct table overview_table(const struct overview *overview, enum section section) {
    struct metric_costs *costs = overview->costs[section];
    struct table table =
        query_text_table(costs, &overview->queries[section], &overview->sections[section]);
    if (section == SECTION_GPU && overview->gpu.exists)
        gpu_add_columns(&table, &overview->gpu, &overview->sections[section]);
    if (section == SECTION_FUNCTIONS && overview->is_own_code && own_code_calls_libraries(costs))
        table.label_title = "Own code with its library calls";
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
    /* A host that loses little says nothing about a run that computes on GPUs. */
    const double good_percent = 90;
    has_balance &= !overview->gpu.exists || efficiency->parallel_on_cpu < good_percent;
    if (!has_elapsed && !has_balance)
        return false;
    if (has_elapsed) {
        buffer_add_text(line, overview->totals.runs > 1 ? "Mean elapsed " : "Elapsed ");
        buffer_add_seconds(line, efficiency->elapsed);
    }
    if (has_balance && has_elapsed)
        buffer_printf(line, "; %sparallel efficiency %.0f%%",
                      overview->gpu.exists ? "the host's " : "", efficiency->parallel);
    else if (has_balance)
        buffer_printf(line, "Elapsed time unknown; efficiency while on the CPU %.0f%%",
                      efficiency->parallel_on_cpu);
    if (has_balance)
        efficiency_add_factors(efficiency, line);
    return true;
}

static void add_share(struct buffer *line, const char *lead, const struct result_row *row) {
    double percent = row->exclusive.percent;
    /* That kind of call has MPI_Finalize too, where early ranks may wait for long. */
    bool has_end = strcmp(row->place.name, mpi_kind_names[MPI_KIND_START_UP]) == 0;
    buffer_printf(line, "%s%s%s %.*f%%", lead, row->place.name, has_end ? " and end" : "",
                  percent < 99.95 ? 1 : 0, percent);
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

/* Code without names passes for computation, whatever it does. */
static bool are_activities_unknown(const struct overview *overview) {
    const struct result *activities = &overview->sections[SECTION_ACTIVITIES];
    const struct result *functions = &overview->sections[SECTION_FUNCTIONS];
    return functions->rows.count && name_is_of_module(functions->rows.items[0].place.name) &&
           activities->rows.count && activities->rows.items[0].place.activity == ACTIVITY_COMPUTE &&
           activities->rows.items[0].exclusive.percent > 100 - LEAST_SHARE_PERCENT;
}

bool overview_add_activities(const struct overview *overview, struct buffer *line) {
    if (are_activities_unknown(overview))
        return false;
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
