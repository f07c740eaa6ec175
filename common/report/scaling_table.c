#include "report/scaling_table.h"

#include "base/file.h"
#include "base/text.h"
#include "report/sections.h"

#include <ctype.h>

#define SIZE_AT(member) offsetof(struct study_size, member)
#define FUNCTION_AT(member) offsetof(struct study_function, member)

static const double LEAST_ACTIVITY = 0.5; /* percent, for a column of text */

enum {
    MOST_TEXT_SIZES = 6, /* columns of the functions' table that a narrow terminal keeps */
};

struct study_report {
    struct printer *printer;
    const struct study *study;
    struct names titles;
    double *costs; /* of the functions: by size, then function */
};

/* Frees the text. */
static const char *keep_title(struct study_report *report, char *text) {
    uint32_t id = names_add(&report->titles, text);
    free(text);
    return names_get(&report->titles, id);
}

static size_t activity_offset(size_t activity) {
    return SIZE_AT(activities) + activity * sizeof(double);
}

static void add_number(struct table *table, const char *title, size_t offset, unsigned decimals) {
    table_add(table, title, CELL_NUMBER, offset);
    array_last(&table->columns).decimals = decimals;
}

/* A size is called by its threads, as "8", or by its ranks and threads, as "2x4". */
static const char *size_title(struct study_report *report, const char *prefix, size_t position) {
    const struct study *study = report->study;
    bool has_ranks = false;
    bool has_threads = false;
    for (size_t i = 0; i < study->sizes.count; i++) {
        has_ranks |= study->sizes.items[i].ranks > 1;
        has_threads |= study->sizes.items[i].threads > study->sizes.items[i].ranks;
    }
    const struct study_size *size = &study->sizes.items[position];
    if (has_ranks && has_threads)
        return keep_title(
            report, format_string("%s%.0fx%g", prefix, size->ranks, size->threads / size->ranks));
    return keep_title(report, format_string("%s%.0f", prefix, size->threads));
}

static void add_cost_columns(struct study_report *report, struct table *table, const char *prefix) {
    const struct study *study = report->study;
    for (size_t size = 0; size < study->sizes.count; size++) {
        table_add(table, size_title(report, prefix, size), CELL_COST, 0);
        struct column *column = &array_last(&table->columns);
        column->values = report->costs + size * study->functions.count;
        column->is_optional = size > 0 && size + MOST_TEXT_SIZES / 2 < study->sizes.count;
    }
}

static void print_heading(struct study_report *report) {
    const struct study *study = report->study;
    size_t runs = 0;
    for (size_t i = 0; i < study->sizes.count; i++)
        runs += study->sizes.items[i].group->runs;
    const struct series_group *largest = array_last(&study->sizes).group;
    struct buffer line = {0};
    buffer_add_text(&line, study->kind == SCALING_WEAK ? "Weak scaling" : "Strong scaling");
    if (*largest->totals.program)
        buffer_printf(&line, " of %s", path_base(largest->totals.program));
    buffer_add_text(&line, ": ");
    buffer_add_counted(&line, runs, "run");
    buffer_add_text(&line, " of ");
    buffer_add_counted(&line, study->sizes.count, "size");
    buffer_add_text(&line, ", times in seconds");
    printer_put_line(report->printer, STYLE_BOLD, &line);
    if (*largest->preparation) {
        buffer_printf(&line, "Largest: %s", largest->preparation);
        printer_put_line(report->printer, STYLE_FAINT, &line);
    }
    if (study->untimed) {
        buffer_printf(&line, "Speed-up and efficiency are unknown for %s:", study->untimed->label);
        printer_put_line(report->printer, STYLE_YELLOW, &line);
        buffer_add_text(&line, ELAPSED_TIME_ADVICE);
        printer_put_line(report->printer, STYLE_YELLOW, &line);
    }
    if (study->unfinished) {
        buffer_printf(&line, "No speed-up or efficiency for %s, which lacks much of the work",
                      study->unfinished->label_of_least);
        printer_put_line(report->printer, STYLE_YELLOW, &line);
    }
    array_free(&line);
}

static struct table table_of_sizes(const struct study *study, const char *ranks,
                                   const char *threads) {
    struct table table = TABLE_OF(&study->sizes);
    table_add(&table, ranks, CELL_COUNT, SIZE_AT(ranks));
    table_add(&table, threads, CELL_COUNT, SIZE_AT(threads));
    return table;
}

static void print_sizes(struct study_report *report) {
    const struct study *study = report->study;
    unsigned decimals = array_last(&study->sizes).elapsed < 0.1 ? 6 : 3;
    struct table table = table_of_sizes(study, "Ranks", "Threads");
    table_add(&table, "Runs", CELL_COUNT, SIZE_AT(runs));
    add_number(&table, "Elapsed", SIZE_AT(elapsed), decimals);
    add_number(&table, "Stddev", SIZE_AT(elapsed_stddev), decimals);
    add_number(&table, "Speed-up", SIZE_AT(speedup), 2);
    table_add(&table, "Efficiency", CELL_PERCENT, SIZE_AT(efficiency));
    printer_end_line(report->printer);
    table_print_text(&table, report->printer);
}

static size_t factor_offset(size_t factor) {
    return SIZE_AT(factors) + factor * sizeof(double);
}

/* Only those that lose anything at some size. */
static void print_factors(struct study_report *report) {
    const struct study *study = report->study;
    struct table table = table_of_sizes(study, "Ranks", "Threads");
    size_t of_sizes = table.columns.count;
    for (size_t factor = 0; factor < FACTORS; factor++) {
        bool loses = false;
        for (size_t i = 0; i < study->sizes.count; i++)
            loses |= factor_loses(study->sizes.items[i].factors[factor]);
        if (loses)
            table_add(&table, factor_names[factor].title, CELL_PERCENT, factor_offset(factor));
    }
    if (table.columns.count == of_sizes) {
        table_free(&table);
        return;
    }
    printer_end_line(report->printer);
    table_print_text(&table, report->printer);
}

static void print_activities(struct study_report *report, const char *cost_title) {
    const struct study *study = report->study;
    struct table table = table_of_sizes(study, "Ranks", "Threads");
    table_add(&table, cost_title, CELL_COST, SIZE_AT(cost));
    for (size_t activity = 0; activity < study->series.activity_names.count; activity++) {
        double most = 0;
        for (size_t i = 0; i < study->sizes.count; i++)
            most = fmax(most, study->sizes.items[i].activities[activity]);
        if (most >= LEAST_ACTIVITY)
            table_add(&table, study->series.activity_names.items[activity], CELL_PERCENT,
                      activity_offset(activity));
    }
    printer_end_line(report->printer);
    table_print_text(&table, report->printer);
}

static void print_functions(struct study_report *report, const char *cost_title) {
    const struct study *study = report->study;
    struct buffer line = {0};
    if (study->functions.count)
        buffer_printf(&line, "What loses most: %s at each size; ideally constant", cost_title);
    else if (study->sizes.count > 1)
        buffer_add_text(&line, "No function loses more than sampling explains");
    else
        buffer_add_text(&line, "All runs have one size, so there is no scaling to show");
    printer_end_line(report->printer);
    printer_put_line(report->printer, STYLE_BOLD, &line);
    array_free(&line);
    struct table table = TABLE_OF(&study->functions);
    table.label = LABEL_FUNCTION;
    table.label_title = "Function, exclusive";
    add_cost_columns(report, &table, "");
    table_add(&table, "Loss", CELL_COST_CHANGE, FUNCTION_AT(loss));
    table_add(&table, "", CELL_PERCENT, FUNCTION_AT(percent));
    bool has_imbalance = false;
    for (size_t i = 0; i < study->functions.count; i++)
        has_imbalance |= study->functions.items[i].imbalance > 0;
    if (has_imbalance)
        table_add(&table, "Imbalance", CELL_COST, FUNCTION_AT(imbalance));
    add_number(&table, "Exponent", FUNCTION_AT(exponent), 2);
    table_print_text(&table, report->printer);
    section_print_left_out(report->printer, study->left_out);
}

static void print_text(struct study_report *report) {
    const struct study *study = report->study;
    const struct study_size *largest = &array_last(&study->sizes);
    const struct metric *metric = &largest->group->metric;
    bool is_time = metric_seconds(metric) != 0;
    bool is_weak = study->kind == SCALING_WEAK;
    int length = (int)(is_time ? metric_stem_length(metric->name) : strlen(metric->name));
    const char *cost_title = keep_title(
        report, format_string("%.*s %s", length, metric->name, is_weak ? "per thread" : "summed"));
    printer_set_scale(report->printer, is_time ? 1 : 0, largest->cost,
                      largest->group->is_whole && !is_weak);
    print_heading(report);
    print_sizes(report);
    print_factors(report);
    print_activities(report, cost_title);
    print_functions(report, cost_title);
}

/* "I/O" becomes "io_percent". */
static const char *activity_field(struct study_report *report, const char *name) {
    struct buffer field = {0};
    for (const char *at = name; *at; at++) {
        if (is_word_character(*at) || (uint8_t)*at >= 0x80)
            buffer_add_u8(&field, (uint8_t)tolower((unsigned char)*at));
    }
    buffer_add_text(&field, "_percent");
    return keep_title(report, buffer_text(&field));
}

static struct table sizes_as_data(struct study_report *report) {
    const struct study *study = report->study;
    struct table table = table_of_sizes(study, "ranks", "threads");
    table_add(&table, "runs", CELL_COUNT, SIZE_AT(runs));
    table_add(&table, "elapsed", CELL_NUMBER, SIZE_AT(elapsed));
    table_add(&table, "elapsed_stddev", CELL_NUMBER, SIZE_AT(elapsed_stddev));
    table_add(&table, "speedup", CELL_NUMBER, SIZE_AT(speedup));
    table_add(&table, "speedup_stddev", CELL_NUMBER, SIZE_AT(speedup_stddev));
    table_add(&table, "efficiency", CELL_PERCENT, SIZE_AT(efficiency));
    table_add(&table, "load_balance", CELL_PERCENT, SIZE_AT(load_balance));
    table_add(&table, "communication_efficiency", CELL_PERCENT, SIZE_AT(communication));
    table_add(&table, "cost", CELL_COST, SIZE_AT(cost));
    for (size_t activity = 0; activity < study->series.activity_names.count; activity++)
        table_add(&table, activity_field(report, study->series.activity_names.items[activity]),
                  CELL_PERCENT, activity_offset(activity));
    for (size_t factor = 0; factor < FACTORS; factor++)
        table_add(&table, factor_names[factor].key, CELL_PERCENT, factor_offset(factor));
    return table;
}

static struct table functions_as_data(struct study_report *report) {
    struct table table = TABLE_OF(&report->study->functions);
    table_add_place(&table);
    table_add(&table, "loss", CELL_COST, FUNCTION_AT(loss));
    table_add(&table, "percent", CELL_PERCENT, FUNCTION_AT(percent));
    table_add(&table, "imbalance", CELL_COST, FUNCTION_AT(imbalance));
    table_add(&table, "exponent", CELL_NUMBER, FUNCTION_AT(exponent));
    add_cost_columns(report, &table, "cost_");
    return table;
}

static void print_json(struct study_report *report) {
    const struct study *study = report->study;
    struct json_writer json;
    json_writer_init(&json, &report->printer->output.pending);
    json_begin_object(&json, NULL);
    json_put_text(&json, "scaling", study->kind == SCALING_WEAK ? "weak" : "strong");
    json_put_text(&json, "metric", study->sizes.items[0].group->metric.name);
    struct table table = sizes_as_data(report);
    table_print_json(&table, report->printer, &json, "rows");
    table = functions_as_data(report);
    table_print_json(&table, report->printer, &json, "functions");
    section_end_json(&json);
}

void report_study(struct printer *printer, const struct study *study, bool is_csv_of_functions) {
    size_t count = study->functions.count;
    struct study_report report = {printer, study,
                                  .costs = allocate(study->sizes.count * count, sizeof(double))};
    for (size_t size = 0; size < study->sizes.count; size++) {
        for (size_t function = 0; function < count; function++)
            report.costs[size * count + function] = study_function_cost(study, function, size);
    }
    if (printer->options.is_json) {
        print_json(&report);
    } else if (printer->options.is_csv) {
        struct table table =
            is_csv_of_functions ? functions_as_data(&report) : sizes_as_data(&report);
        table_print_csv(&table, printer);
    } else {
        print_text(&report);
    }
    names_free(&report.titles);
    free(report.costs);
}
