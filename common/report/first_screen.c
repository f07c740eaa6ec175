/* The first screen: the report that is given when no question is asked. */
#include "report/report.h"

#include "analysis/hot_path.h"
#include "analysis/own_rows.h"
#include "base/shorten.h"
#include "report/sections.h"

enum {
    WIDTH_IN_PIPE = 100,
    MOST_ON_SCREEN = 100,
    TABLE_OVERHEAD = 2, /* a blank line and the titles */
    FAIR_ROWS = 3,
};

struct first_screen {
    struct printer *printer;
    struct overview *overview;
    size_t lines;           /* printed so far */
    size_t rows[SECTIONS];  /* that each table has to show */
    size_t shown[SECTIONS]; /* and that it has room for */
    size_t cost_width;
    double longest_bar;
    struct buffer line;
};

static void put_line(struct first_screen *screen, enum style style) {
    printer_put_line(screen->printer, style, &screen->line);
    screen->lines++;
}

static void put_figures(struct first_screen *screen) {
    screen->lines += printer_put_wrapped(screen->printer, STYLE_PLAIN, &screen->line);
}

static bool add_other_metrics(struct buffer *line, const struct metric_costs *costs) {
    const struct metrics *metrics = &costs->run->dataset.metrics;
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        const struct metric *metric = metrics_get(metrics, id);
        if (id != costs->metric && run_metric_is_worth_showing(costs->run, id))
            buffer_printf(line, "%s%s",
                          line->count ? ", " : "Other metrics, for -m: ", metric->name);
    }
    return line->count > 0;
}

/* A run that only launches kernels has no other functions to show. */
static bool is_all_on_gpu(const struct overview *overview) {
    return gpu_times_operations(&overview->gpu, overview->costs[SECTION_ACTIVITIES]->metric);
}

/* TAU's top timer is no library, though it is not own code either. With --own-code, the heading has
 * said it. */
static bool shows_only_libraries(const struct overview *overview, const struct run *run) {
    const struct result *functions = &overview->sections[SECTION_FUNCTIONS];
    return !run->has_own_code && !run->is_own_code && !run->is_as_measured &&
           !is_all_on_gpu(overview) && functions->rows.count &&
           (*functions->rows.items[0].place.module || *functions->rows.items[0].place.file);
}

static void print_summary(struct first_screen *screen, struct metric_costs *costs) {
    const struct overview *overview = screen->overview;
    screen->lines += section_print_heading(screen->printer, costs);
    if (shows_only_libraries(overview, costs->run)) {
        buffer_add_text(&screen->line, NO_OWN_CODE);
        put_line(screen, STYLE_FAINT);
    }
    if (add_other_metrics(&screen->line, costs))
        put_line(screen, STYLE_FAINT);
    if (!costs->contexts && overview_add_efficiency(overview, &screen->line))
        put_figures(screen);
    buffer_add_text(&screen->line, "Activity: ");
    if (!is_all_on_gpu(overview) && overview_add_activities(overview, &screen->line))
        put_figures(screen);
    screen->line.count = 0;
    if (row_mix_add_summary(&screen->line, &overview->sections[SECTION_FUNCTIONS].mix))
        put_figures(screen);
    struct string_list sentences = {0};
    gpu_summary_add_sentences(&overview->gpu, true, &sentences);
    for (size_t i = 0; i < sentences.count; i++) {
        buffer_add_text(&screen->line, sentences.items[i]);
        put_figures(screen);
    }
    string_list_free(&sentences);
}

/* The command follows on the same line if there is room. */
static void print_finding(struct first_screen *screen, const struct finding *finding) {
    struct printer *printer = screen->printer;
    char *command = finding_command(finding);
    buffer_printf(&screen->line, "! %s:", finding->text);
    screen->lines += printer_put_full_lines(printer, STYLE_YELLOW, &screen->line);
    size_t width = printer_text_width(printer, buffer_text(&screen->line)) + 1 + strlen(command);
    if (printer->width && width > printer->width) {
        put_line(screen, STYLE_YELLOW);
        buffer_add_u8(&screen->line, ' ');
    } else {
        printer_put(printer, STYLE_YELLOW, buffer_text(&screen->line));
        screen->line.count = 0;
    }
    buffer_printf(&screen->line, " %s", command);
    put_line(screen, STYLE_PLAIN);
    free(command);
}

/* The first path that does not end in waiting, without the insides of MPI or of another library. */
static struct result choose_path(const struct result *paths) {
    struct result path = {0};
    const struct result_row *rows = paths->rows.items;
    size_t start = hot_path_first_busy(paths);
    if (start == paths->rows.count)
        start = 0;
    array_push(&path.rows, rows[start]);
    for (size_t i = start + 1; i < paths->rows.count && rows[i].place.depth > 0; i++)
        array_push(&path.rows, rows[i]);
    unsigned last = array_last(&path.rows).place.activity;
    while (last != ACTIVITY_COMPUTE && path.rows.count > 1 &&
           path.rows.items[path.rows.count - 2].place.activity == last)
        path.rows.count--;
    return path;
}

static void add_path(struct buffer *line, const struct result *path) {
    const size_t longest_name = 24;
    struct buffer name = {0};
    buffer_add_text(line, "Hot path:");
    for (size_t i = 0; i < path->rows.count; i++) {
        const struct place *frame = &path->rows.items[i].place;
        bool skips = i > 0 && frame->depth > path->rows.items[i - 1].place.depth + 1;
        name.count = 0;
        buffer_add_text(&name, frame->name);
        name_shorten(&name, longest_name);
        if (i > 0)
            buffer_add_text(line, skips ? " >>" : " >");
        buffer_printf(line, " %s", buffer_text(&name));
    }
    if (!isnan(array_last(&path->rows).inclusive.percent)) {
        buffer_add_text(line, ", ");
        buffer_add_percent(line, array_last(&path->rows).inclusive.percent);
    }
    array_free(&name);
}

/* Where there is no room for a table. ">>" stands for frames that were left out. */
static void print_path_in_line(struct first_screen *screen) {
    const size_t most_frames = 8;
    struct result path = choose_path(&screen->overview->sections[SECTION_HOT_PATH]);
    for (size_t kept = most_frames; kept > 0; kept--) {
        hot_path_thin(&path, kept);
        screen->line.count = 0;
        add_path(&screen->line, &path);
        size_t width = printer_text_width(screen->printer, buffer_text(&screen->line));
        if (!screen->printer->width || width <= screen->printer->width)
            break;
    }
    put_line(screen, STYLE_PLAIN);
    array_free(&path.rows);
}

static size_t lines_left(const struct first_screen *screen) {
    size_t used = screen->lines + 1; /* and the next prompt */
    return MAX(screen->printer->height, used) - used;
}

static bool has_room_for_all(const struct first_screen *screen, size_t reserved) {
    size_t needed = reserved;
    for (size_t i = 0; i < TABLE_SECTIONS; i++) {
        if (screen->rows[table_sections[i]])
            needed += TABLE_OVERHEAD + MIN(screen->rows[table_sections[i]], FAIR_ROWS);
    }
    return needed <= lines_left(screen);
}

/* Deals the lines out in turn. */
static void share_lines(struct first_screen *screen) {
    size_t left = lines_left(screen);
    for (size_t round = 0; round < MOST_ON_SCREEN; round++) {
        for (size_t i = 0; i < TABLE_SECTIONS; i++) {
            size_t *shown = &screen->shown[table_sections[i]];
            size_t needed = *shown ? 1 : TABLE_OVERHEAD + 1;
            if (*shown < screen->rows[table_sections[i]] && needed <= left) {
                ++*shown;
                left -= needed;
            }
        }
    }
}

/* The tables line up, and the bars of functions, loops and calls are to one scale. */
static void measure_tables(struct first_screen *screen) {
    for (size_t i = 0; i < TABLE_SECTIONS; i++) {
        const struct result *result = &screen->overview->sections[table_sections[i]];
        if (table_sections[i] == SECTION_VARIABLES || table_sections[i] == SECTION_GPU)
            continue;
        for (size_t row = 0; row < screen->shown[table_sections[i]]; row++) {
            printer_add_cost(screen->printer, &screen->line, result->rows.items[row].inclusive.sum);
            screen->cost_width = MAX(screen->cost_width, screen->line.count);
            screen->line.count = 0;
            if (table_sections[i] != SECTION_HOT_PATH)
                screen->longest_bar =
                    fmax(screen->longest_bar, result->rows.items[row].exclusive.percent);
        }
    }
}

static void print_table(struct first_screen *screen, enum section section) {
    struct overview *overview = screen->overview;
    struct printer *printer = screen->printer;
    struct result *result = &overview->sections[section];
    struct metric_costs *costs = overview->costs[section];
    if (section == SECTION_HOT_PATH)
        hot_path_thin(result, screen->shown[section]);
    result->rows.count = screen->shown[section];
    if (costs->metric != NO_METRIC)
        printer_set_scale(printer, metric_seconds(metric_costs_lead(costs)), result->total,
                          metric_costs_are_whole(costs));
    struct table table = overview_table(overview, section);
    table.least_cost_width = screen->cost_width;
    table.least_bar = screen->longest_bar;
    printer_end_line(printer);
    table_print_text(&table, printer);
}

static void print_text(struct first_screen *screen, struct metric_costs *costs,
                       const unsigned *most) {
    const struct overview *overview = screen->overview;
    if (!screen->printer->width && !screen->printer->options.is_wide)
        screen->printer->width = WIDTH_IN_PIPE;
    for (size_t section = 0; section < SECTIONS; section++)
        screen->rows[section] = overview->sections[section].rows.count;
    if (is_all_on_gpu(overview))
        screen->rows[SECTION_FUNCTIONS] = screen->rows[SECTION_LOOPS] = 0;
    if (screen->rows[SECTION_HOT_PATH] == 1) /* it would only repeat the first function */
        screen->rows[SECTION_HOT_PATH] = 0;
    print_summary(screen, costs);
    if (!most && screen->rows[SECTION_HOT_PATH] &&
        !has_room_for_all(screen, 2 * overview->findings.count)) {
        print_path_in_line(screen);
        screen->rows[SECTION_HOT_PATH] = 0;
    }
    for (size_t i = 0; i < overview->findings.count; i++)
        print_finding(screen, &overview->findings.items[i]);
    if (!most)
        share_lines(screen);
    for (size_t section = 0; most && section < SECTIONS; section++)
        screen->shown[section] = MIN(screen->rows[section], *most ? *most : SIZE_MAX);
    measure_tables(screen);
    for (size_t i = 0; i < TABLE_SECTIONS; i++) {
        if (screen->shown[table_sections[i]])
            print_table(screen, table_sections[i]);
    }
}

void report_overview_heading(struct printer *printer, struct overview *overview,
                             struct metric_costs *costs) {
    struct first_screen screen = {printer, overview, .lines = 0};
    print_summary(&screen, costs);
    array_free(&screen.line);
}

void report_overview_table(struct printer *printer, struct overview *overview, enum section section,
                           const size_t shown[SECTIONS]) {
    struct first_screen screen = {printer, overview, .lines = 0};
    memcpy(screen.shown, shown, sizeof screen.shown);
    measure_tables(&screen);
    print_table(&screen, section);
    array_free(&screen.line);
}

static void put_findings(struct json_writer *json, const struct overview *overview) {
    json_begin_array(json, "findings");
    for (size_t i = 0; i < overview->findings.count; i++) {
        const struct finding *finding = &overview->findings.items[i];
        char *command = finding_command(finding);
        json_begin_object(json, NULL);
        json_put_text(json, "rule", finding->rule);
        json_put_text(json, "text", finding->text);
        json_put_number(json, "percent", finding->percent);
        json_put_text(json, "command", command);
        json_put_number(json, "seconds", finding->seconds);
        json_put_text(json, "function", finding->cause.function ? finding->cause.function : "");
        json_put_text(json, "file", finding->cause.file ? finding->cause.file : "");
        json_put_number(json, "line", finding->cause.line ? (double)finding->cause.line : NAN);
        json_end_object(json);
        free(command);
    }
    json_end_array(json);
}

static void print_json(struct printer *printer, struct overview *overview,
                       struct metric_costs *costs) {
    struct json_writer json;
    section_begin_json(&json, printer, costs);
    json_put_efficiency(&json, &overview->efficiency);
    json_put_devices(&json, &overview->gpu);
    json_put_number(&json, "vector_percent",
                    overview->sections[SECTION_FUNCTIONS].mix.vector_percent);
    json_put_number(&json, "vector_bits", overview->sections[SECTION_FUNCTIONS].mix.vector_bits);
    put_findings(&json, overview);
    for (size_t i = 0; i < SECTIONS; i++) {
        struct table table =
            query_data_table(overview->costs[i], &overview->queries[i], &overview->sections[i]);
        own_rows_add_columns(&table, &overview->queries[i], overview->costs[i]);
        table_print_json(&table, printer, &json, section_keys[i]);
    }
    section_end_json(&json);
}

void report_overview(struct printer *printer, struct answer *answer) {
    struct first_screen screen = {printer, &answer->overview, .lines = 0};
    if (printer->options.is_json)
        print_json(printer, &answer->overview, &answer->costs);
    else
        print_text(&screen, &answer->costs,
                   answer_word(answer, ASK_ROWS) ? &answer->terms.rows : NULL);
    array_free(&screen.line);
}
