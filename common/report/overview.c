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
    struct inquiry *inquiries[SECTIONS];
    struct inquiry all_metrics; /* for the counters of variables */
    struct question questions[SECTIONS];
    struct findings findings[SECTIONS];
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

static bool ask(struct overview *overview, struct inquiry *inquiry, size_t most,
                struct error *error) {
    *overview = (struct overview){
        .inquiries = {inquiry, inquiry, &overview->all_metrics, inquiry},
        .questions =
            {{.view.kind = VIEW_FUNCTION, .most = most, .needs_own_cost = true},
             {.view.kind = VIEW_LOOP, .most = most, .needs_source = true, .needs_own_cost = true},
             {.view.kind = VIEW_VARIABLE, .most = most},
             {.view.kind = VIEW_PATHS, .is_hot_path = true, .threshold = USUAL_THRESHOLD}},
    };
    overview->all_metrics.metric = NO_METRIC;
    bool lists_variables = has_variables(inquiry->tree->scopes);
    if (lists_variables && !inquiry_init(&overview->all_metrics, inquiry->run, NO_METRIC, error))
        return false;
    for (size_t i = 0; i < SECTIONS; i++) {
        if ((i != VARIABLES || lists_variables) &&
            !findings_make(&overview->findings[i], overview->inquiries[i], &overview->questions[i],
                           error))
            return false;
    }
    return true;
}

/* Lists the other metrics that have something to show, and returns the lines taken. */
static size_t print_other_metrics(struct printer *printer, const struct inquiry *inquiry) {
    const size_t width_in_pipe = 200;
    const struct metrics *metrics = &inquiry->run->dataset.metrics;
    struct buffer line = {0};
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        const struct metric *metric = metrics_get(metrics, id);
        if (id != inquiry->metric && metric->visibility != METRIC_INVISIBLE &&
            metric_adds_up(metric) &&
            (inquiry->run->totals.items[id] != 0 || metric_is_derived(metric)))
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
        rows[i] = MIN(overview->findings[i].list.count, LEAST_ROWS);
        used += rows[i] ? rows[i] + 2 : 0;
    }
    static const enum section turns[] = {HOT_PATH,  FUNCTIONS, HOT_PATH, LOOPS,
                                         VARIABLES, HOT_PATH,  FUNCTIONS};
    for (size_t turn = 0; used < lines && turn < LENGTH(turns) * MOST_ON_SCREEN; turn++) {
        enum section section = turns[turn % LENGTH(turns)];
        if (rows[section] < overview->findings[section].list.count) {
            rows[section]++;
            used++;
        }
    }
}

static void print_section(struct printer *printer, struct overview *overview, enum section section,
                          size_t rows) {
    struct findings *findings = &overview->findings[section];
    if (section == HOT_PATH)
        hot_path_thin(findings, rows);
    findings->list.count = rows;
    struct table table =
        section_text_table(overview->inquiries[section], &overview->questions[section], findings);
    table.least_cost_width = overview->cost_width;
    table.least_bar = overview->longest_bar;
    printer_end_line(printer);
    table_print_text(&table, printer);
}

/* The sections line up, and the bars of functions and loops are to one scale. */
static void measure_sections(const struct printer *printer, struct overview *overview) {
    struct buffer cost = {0};
    for (enum section section = 0; section < SECTIONS; section++) {
        const struct findings *findings = &overview->findings[section];
        for (size_t i = 0; section != VARIABLES && i < MIN(findings->list.count, 10); i++) {
            const struct finding *finding = &findings->list.items[i];
            cost.count = 0;
            printer_add_cost(printer, &cost, finding->inclusive.sum);
            overview->cost_width = MAX(overview->cost_width, cost.count);
            if (section == FUNCTIONS)
                overview->longest_bar = fmax(overview->longest_bar, finding->exclusive.percent);
        }
    }
    array_free(&cost);
}

static void print_text(struct printer *printer, struct overview *overview, const unsigned *most) {
    struct inquiry *inquiry = overview->inquiries[FUNCTIONS];
    size_t used = section_print_heading(printer, inquiry);
    used += print_other_metrics(printer, inquiry) + 1; /* and the next prompt */
    measure_sections(printer, overview);
    size_t rows[SECTIONS];
    share_lines(overview, MAX(printer->height, used) - used, rows);
    for (enum section section = 0; section < SECTIONS; section++) {
        size_t count = overview->findings[section].list.count;
        if (most)
            rows[section] = *most ? MIN(*most, count) : count;
        if (rows[section])
            print_section(printer, overview, section, rows[section]);
    }
}

static void print_json(struct printer *printer, struct overview *overview) {
    static const char *const keys[SECTIONS] = {"functions", "loops", "variables", "hot_path"};
    struct json_writer json;
    section_begin_json(&json, printer, overview->inquiries[FUNCTIONS]);
    for (size_t i = 0; i < SECTIONS; i++) {
        struct table table = section_data_table(overview->inquiries[i], &overview->questions[i],
                                                &overview->findings[i]);
        table_print_json(&table, printer, &json, keys[i]);
    }
    section_end_json(&json);
}

bool report_overview(struct printer *printer, struct inquiry *inquiry, const unsigned *most,
                     struct error *error) {
    struct overview overview;
    size_t usual = printer->options.is_json ? 0 : MOST_ON_SCREEN;
    bool done = ask(&overview, inquiry, most ? *most : usual, error);
    if (done && printer->options.is_json)
        print_json(printer, &overview);
    else if (done)
        print_text(printer, &overview, most);
    for (size_t i = 0; i < SECTIONS; i++)
        findings_free(&overview.findings[i]);
    inquiry_free(&overview.all_metrics);
    return done;
}
