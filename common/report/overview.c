/* The report that is given when no question is asked. */
#include "report/report.h"

#include "analysis/hot_path.h"
#include "metric/choice.h"
#include "report/sections.h"

#include <math.h>

enum section {
    FUNCTIONS,
    LOOPS,
    VARIABLES,
    HOT_PATH,
    SECTIONS,
};

enum {
    MOST_ON_SCREEN = 100,
    LEAST_ROWS = 2,
};

struct overview {
    struct metric_costs *costs[SECTIONS];
    struct metric_costs all_metrics; /* for the counters of variables */
    struct query queries[SECTIONS];
    struct result result[SECTIONS];
    size_t cost_width;
    double longest_bar;
};

static bool has_variables(const struct scopes *scopes) {
    for (uint32_t id = 0; id < scopes->list.count; id++) {
        if (scopes_get(scopes, id)->kind == SCOPE_VARIABLE)
            return true;
    }
    return false;
}

static bool ask(struct overview *overview, struct metric_costs *costs, size_t most,
                struct error *error) {
    *overview = (struct overview){
        .costs = {costs, costs, &overview->all_metrics, costs},
        .queries =
            {{.view.kind = VIEW_FUNCTION, .most = most, .needs_own_cost = true},
             {.view.kind = VIEW_LOOP, .most = most, .needs_source = true, .needs_own_cost = true},
             {.view.kind = VIEW_VARIABLE, .most = most},
             {.view.kind = VIEW_PATHS, .is_hot_path = true, .threshold = USUAL_THRESHOLD}},
    };
    overview->all_metrics.metric = NO_METRIC;
    bool lists_variables = has_variables(costs->tree->scopes);
    if (lists_variables &&
        !metric_costs_init(&overview->all_metrics, costs->run, &(struct cost_request){0}, error))
        return false;
    for (size_t i = 0; i < SECTIONS; i++) {
        if ((i != VARIABLES || lists_variables) &&
            !query_run(&overview->queries[i], overview->costs[i], &overview->result[i], error))
            return false;
    }
    return true;
}

/* Lists the other metrics that have something to show, and returns the lines taken. */
static size_t print_other_metrics(struct printer *printer, const struct metric_costs *costs) {
    const size_t width_in_pipe = 200;
    const struct metrics *metrics = &costs->run->dataset.metrics;
    struct buffer line = {0};
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        const struct metric *metric = metrics_get(metrics, id);
        if (id != costs->metric && metric->visibility != METRIC_INVISIBLE &&
            metric_adds_up(metric) &&
            (costs->run->totals.items[id] != 0 || metric_is_derived(metric)))
            buffer_printf(&line, "%s%s",
                          line.count ? ", " : "Other metrics, for -m: ", metric->name);
    }
    size_t lines = line.count > 0;
    if (!printer->options.is_wide)
        printer_cut_end(printer, &line, width_in_pipe);
    if (lines)
        printer_put_line(printer, STYLE_FAINT, &line);
    array_free(&line);
    return lines;
}

/* Deals the screen's lines out in turn. */
static void share_lines(const struct overview *overview, size_t lines, size_t *rows) {
    size_t used = 0;
    for (size_t i = 0; i < SECTIONS; i++) {
        rows[i] = MIN(overview->result[i].rows.count, LEAST_ROWS);
        used += rows[i] ? rows[i] + 2 : 0;
    }
    static const enum section turns[] = {HOT_PATH,  FUNCTIONS, HOT_PATH, LOOPS,
                                         VARIABLES, HOT_PATH,  FUNCTIONS};
    for (size_t turn = 0; used < lines && turn < LENGTH(turns) * MOST_ON_SCREEN; turn++) {
        enum section section = turns[turn % LENGTH(turns)];
        if (rows[section] < overview->result[section].rows.count) {
            rows[section]++;
            used++;
        }
    }
}

static void print_section(struct printer *printer, struct overview *overview, enum section section,
                          size_t rows) {
    struct result *result = &overview->result[section];
    if (section == HOT_PATH)
        hot_path_thin(result, rows);
    result->rows.count = rows;
    struct table table =
        section_text_table(overview->costs[section], &overview->queries[section], result);
    table.least_cost_width = overview->cost_width;
    table.least_bar = overview->longest_bar;
    printer_end_line(printer);
    table_print_text(&table, printer);
}

/* The sections line up, and the bars of functions and loops are to one scale. */
static void measure_sections(const struct printer *printer, struct overview *overview) {
    struct buffer cost = {0};
    for (enum section section = 0; section < SECTIONS; section++) {
        const struct result *result = &overview->result[section];
        for (size_t i = 0; section != VARIABLES && i < MIN(result->rows.count, 10); i++) {
            const struct result_row *row = &result->rows.items[i];
            cost.count = 0;
            printer_add_cost(printer, &cost, row->inclusive.sum);
            overview->cost_width = MAX(overview->cost_width, cost.count);
            if (section == FUNCTIONS)
                overview->longest_bar = fmax(overview->longest_bar, row->exclusive.percent);
        }
    }
    array_free(&cost);
}

static void print_text(struct printer *printer, struct overview *overview, const unsigned *most) {
    struct metric_costs *costs = overview->costs[FUNCTIONS];
    size_t used = section_print_heading(printer, costs);
    used += print_other_metrics(printer, costs) + 1; /* and the next prompt */
    measure_sections(printer, overview);
    size_t rows[SECTIONS];
    share_lines(overview, MAX(printer->height, used) - used, rows);
    for (enum section section = 0; section < SECTIONS; section++) {
        size_t count = overview->result[section].rows.count;
        if (most)
            rows[section] = *most ? MIN(*most, count) : count;
        if (rows[section])
            print_section(printer, overview, section, rows[section]);
    }
}

static void print_json(struct printer *printer, struct overview *overview) {
    static const char *const keys[SECTIONS] = {"functions", "loops", "variables", "hot_path"};
    struct json_writer json;
    section_begin_json(&json, printer, overview->costs[FUNCTIONS]);
    for (size_t i = 0; i < SECTIONS; i++) {
        struct table table =
            section_data_table(overview->costs[i], &overview->queries[i], &overview->result[i]);
        table_print_json(&table, printer, &json, keys[i]);
    }
    section_end_json(&json);
}

bool report_overview(struct printer *printer, struct metric_costs *costs, const unsigned *most,
                     struct error *error) {
    struct overview overview;
    size_t usual = printer->options.is_json ? 0 : MOST_ON_SCREEN;
    bool done = ask(&overview, costs, most ? *most : usual, error);
    if (done && printer->options.is_json)
        print_json(printer, &overview);
    else if (done)
        print_text(printer, &overview, most);
    for (size_t i = 0; i < SECTIONS; i++)
        result_free(&overview.result[i]);
    metric_costs_free(&overview.all_metrics);
    return done;
}
