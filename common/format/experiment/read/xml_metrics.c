#include "format/experiment/read/xml_metrics.h"

#include "base/text.h"

#include <ctype.h>

#define NO_STATISTIC (-1)

/* What the name of a column says; see layout.h. */
struct column_name {
    char *metric;
    enum summary_part part;
    int statistic;
    enum figure figure;
    const char *label; /* "[RANK,THREAD]" and perhaps a number, of `label_size` bytes; or NULL */
    size_t label_size;
};

struct metric_naming {
    struct xml_metrics *stored;
    struct xml_document *document;
    struct database *database;
    struct column_name *names; /* by column */
    bool has_groups;
    struct names groups, labels;
    struct id_map by_id, by_order; /* positions of columns, from 1 */
};

static bool cut_suffix(char *text, const char *suffix) {
    if (!text_ends_with(text, suffix))
        return false;
    text[strlen(text) - strlen(suffix)] = '\0';
    return true;
}

/* The length of the "[RANK,THREAD]" that the text starts with, or 0. */
static size_t label_length(const char *text) {
    size_t comma = 1 + strspn(text + 1, DIGITS);
    if (comma == 1 || text[comma] != ',')
        return 0;
    size_t closing = comma + 1 + strspn(text + comma + 1, DIGITS);
    return closing > comma + 1 && text[closing] == ']' ? closing + 1 : 0;
}

static void cut_label(struct column_name *name, const char *whole) {
    char *opening = strrchr(name->metric, '[');
    size_t length =
        opening && opening > name->metric && opening[-1] == '.' ? label_length(opening) : 0;
    if (length == 0 || strspn(opening + length, "." DIGITS) != strlen(opening + length))
        return;
    name->label = whole + (opening - name->metric);
    name->label_size = strlen(opening);
    opening[-1] = '\0';
}

/* From the right, as the names of metrics hold colons too. */
static void cut_statistic(struct column_name *name) {
    char *rest = copy_string(name->metric);
    enum figure figure = FIGURES;
    if (cut_suffix(rest, figure_suffixes[FIGURE_PROFILES]))
        figure = FIGURE_PROFILES;
    else if (cut_suffix(rest, figure_suffixes[FIGURE_SQUARES]))
        figure = FIGURE_SQUARES;
    const char *colon = strrchr(rest, ':');
    for (int which = 0; colon && which < STATISTICS; which++) {
        if (strcmp(colon + 1, xml_statistics[which].name) != 0)
            continue;
        name->statistic = which;
        name->figure = figure == FIGURES ? xml_statistics[which].figure : figure;
        name->metric[colon - rest] = '\0';
    }
    free(rest);
}

static struct column_name split_part(const char *text, bool is_exclusive) {
    struct column_name name = {copy_string(text), .statistic = NO_STATISTIC};
    if (!cut_suffix(name.metric, part_suffixes[SUMMARY_INCLUSIVE]) &&
        (cut_suffix(name.metric, part_suffixes[SUMMARY_EXCLUSIVE]) || is_exclusive))
        name.part = SUMMARY_EXCLUSIVE;
    return name;
}

static struct column_name split_name(const struct document_column *column) {
    struct column_name name = split_part(column->name, column->is_exclusive);
    cut_label(&name, column->name);
    if (!name.label && column->form != FORM_RAW)
        cut_statistic(&name);
    return name;
}

/* The length of the GROUP in "GROUP.METRIC", or 0. hpcprof numbers its groups; a group of any
 * other name is told from a dot within a metric's name only by the files. */
static size_t group_length(const char *metric, bool is_any_name) {
    size_t length = is_any_name ? strcspn(metric, ".") : strspn(metric, DIGITS);
    return metric[length] == '.' && metric[length + 1] ? length : 0;
}

/* "Sum over rank/thread of inclusive 'TEXT'" gives TEXT. */
static char *plain_description(const char *description) {
    const char *opening = strchr(description, '\'');
    if (!opening || !strstr(description, " over rank/thread of ") ||
        !text_ends_with(opening + 1, "'"))
        return copy_string(description);
    return copy_bytes(opening + 1, strlen(opening + 1) - 1);
}

/* The formula with ${NAME} for each $ID and #ORDER; NULL if it cannot be expressed. */
static char *translate_formula(struct metric_naming *naming, const char *formula) {
    struct buffer text = {0};
    bool is_known = true;
    for (const char *at = formula; is_known && *at;) {
        if (*at != '$' && *at != '#') {
            buffer_add(&text, at++, 1);
            continue;
        }
        char *end;
        uint64_t number = strtoull(at + 1, &end, 10);
        uint32_t position = *at == '$' ? id_map_get(&naming->by_id, number)
                                       : id_map_get(&naming->by_order, number + 1);
        const struct column_name *operand = position ? &naming->names[position - 1] : NULL;
        is_known = isdigit((uint8_t)at[1]) && operand && operand->statistic <= STATISTIC_SUM;
        if (is_known)
            formula_add_name(&text, operand->metric);
        at = end;
    }
    struct error unused;
    struct formula parsed;
    is_known = is_known && formula_parse(&parsed, buffer_text(&text), NULL, 0, &unused);
    if (!is_known) {
        array_free(&text);
        return NULL;
    }
    /* Spelled as a measurement's reader spells it, so that the two are one metric. */
    text.count = 0;
    formula_add_text(&text, &parsed, NULL, NULL);
    formula_free(&parsed);
    return buffer_text(&text);
}

/* Before version 2.2 hpcprof lists hpcrun's formula for leaks as a measured metric, and leaves it
 * 0. Returns that formula if this is the metric, and else NULL. */
static char *formula_of_leaks(const struct metrics *metrics, const char *name) {
    static const char leaked[] = "Bytes Leaked";
    if (!text_ends_with(name, leaked))
        return NULL;
    static const char *const operands[] = {"Bytes Allocated", "Bytes Freed"};
    struct buffer formula = {0};
    bool has_operands = true;
    for (size_t i = 0; i < LENGTH(operands); i++) {
        char *operand =
            format_string("%.*s%s", (int)(strlen(name) - strlen(leaked)), name, operands[i]);
        uint32_t id;
        has_operands &= metrics_find(metrics, operand, &id);
        buffer_add_text(&formula, i ? "-" : "");
        formula_add_name(&formula, operand);
        free(operand);
    }
    if (has_operands)
        return buffer_text(&formula);
    array_free(&formula);
    return NULL;
}

/* Gives the column's metric its id. A metric is described by the first of its columns. */
static bool define_metric(struct metric_naming *naming, const struct document_column *column,
                          const struct column_name *name, const char *formula, uint32_t *id,
                          struct error *error) {
    char *group = copy_bytes(name->metric, group_length(name->metric, naming->has_groups));
    char *description = plain_description(column->description);
    /* Return counts have no inclusive column, which would have come first. */
    bool counts_frames = name->part == SUMMARY_EXCLUSIVE;
    struct metric metric = {
        .name = name->metric,
        .description = description,
        .formula = formula,
        .format = column->format,
        .group = group,
        .period = column->period,
        .visibility = (uint8_t)(counts_frames ? METRIC_EXCLUSIVE_ONLY : column->visibility),
        .shows_percent = column->shows_percent,
        .moves_to_function = counts_frames};
    bool done = metrics_add(&naming->database->metrics, &metric, id, error);
    if (done) {
        struct xml_metric stored = {.group = names_add(&naming->groups, group),
                                    .sampling = column->sampling};
        stored.sampling.metric = *id;
        array_push(&naming->stored->list, stored);
    }
    free(description);
    free(group);
    return done;
}

static struct cost_columns *thread_costs_of(struct metric_naming *naming,
                                            const struct column_name *name, uint32_t metric) {
    const char *label = name->label ? name->label : "[0,0]";
    char *key = format_string("%u %.*s", naming->stored->list.items[metric].group,
                              (int)name->label_size, label);
    uint32_t number = names_add(&naming->labels, key);
    free(key);
    array_extend(&naming->stored->threads, number);
    struct column_thread *thread = &naming->stored->threads.items[number - 1];
    thread->rank = (uint32_t)strtoul(label + 1, NULL, 10);
    thread->thread = (uint32_t)strtoul(strchr(label, ',') + 1, NULL, 10);
    for (size_t i = thread->costs.count; i-- > 0;) {
        if (thread->costs.items[i].metric == metric)
            return &thread->costs.items[i];
    }
    array_push(&thread->costs, (struct cost_columns){.metric = metric});
    return &array_last(&thread->costs);
}

static bool assign_column(struct metric_naming *naming, struct document_column *column,
                          const struct column_name *name, uint32_t metric, struct error *error) {
    struct document_column **place;
    bool is_of_thread =
        name->label || (name->statistic == NO_STATISTIC && column->form == FORM_RAW);
    if (is_of_thread) {
        place = &thread_costs_of(naming, name, metric)->parts[name->part];
    } else if (name->statistic <= STATISTIC_SUM && name->figure == FIGURE_SUM) {
        place = &naming->stored->list.items[metric].figures[FIGURE_SUM][name->part];
    } else {
        /* Mean, StdDev and CfVar repeat the sum, and each other's count and squares. */
        place = &naming->stored->list.items[metric].figures[name->figure][name->part];
        if (name->figure == FIGURE_SUM || *place || column->form != FORM_INCREMENTAL)
            return true;
        *place = column;
        column->use = name->figure == FIGURE_PROFILES ? COLUMN_AT_ROOT : COLUMN_SKIPPED;
        return true;
    }
    if (*place)
        return fail(error, "two columns are named '%s'", column->name);
    *place = column;
    column->use = COLUMN_KEPT;
    return true;
}

/* `dropped` lists the metrics whose formulas have been found unusable. */
static bool add_column(struct metric_naming *naming, size_t position, struct names *dropped,
                       struct error *error) {
    struct document_column *column = &naming->document->columns.items[position];
    const struct column_name *name = &naming->names[position];
    const struct metrics *metrics = &naming->database->metrics;
    uint32_t id;
    if (names_find(dropped, name->metric))
        return true;
    if (!metrics_find(metrics, name->metric, &id)) {
        char *formula = *column->formula ? translate_formula(naming, column->formula)
                                         : formula_of_leaks(metrics, name->metric);
        if (*column->formula && !formula) {
            names_add(dropped, name->metric);
            array_push(&naming->database->warnings,
                       format_string("metric '%s' is left out: its formula '%s' cannot be used",
                                     name->metric, column->formula));
            return true;
        }
        bool done = define_metric(naming, column, name, formula, &id, error);
        free(formula);
        if (!done)
            return false;
    }
    return metric_is_derived(metrics_get(metrics, id)) ||
           assign_column(naming, column, name, id, error);
}

/* A metric that the MetricTable lacks was a formula that could not be used. */
static void add_file_column(struct metric_naming *naming, const struct file_column *column) {
    struct xml_metrics *stored = naming->stored;
    const struct metrics *metrics = &naming->database->metrics;
    struct column_name name = split_part(column->name, false);
    uint32_t id;
    if (metrics_find(metrics, name.metric, &id) && !metric_is_derived(metrics_get(metrics, id))) {
        bool is_new = stored->in_files.count == 0 || array_last(&stored->in_files).metric != id;
        if (is_new)
            array_push(&stored->in_files, (struct file_costs){.metric = id});
        array_last(&stored->in_files).parts[name.part] = column;
    }
    free(name.metric);
}

/* An operand may be a metric that was left out, or lead back to the formula itself. */
static bool check_formulas(const struct metrics *metrics, struct error *error) {
    struct derived_metrics derived;
    bool done = derived_metrics_bind(&derived, metrics, error);
    derived_metrics_free(&derived);
    return done;
}

bool xml_metrics_define(struct xml_metrics *stored, struct xml_document *document, bool has_groups,
                        struct database *database, struct error *error) {
    size_t count = document->columns.count;
    struct metric_naming naming = {stored, document, database,
                                   allocate(count + 1, sizeof *naming.names),
                                   .has_groups = has_groups};
    for (uint32_t i = 0; i < count; i++) {
        const struct document_column *column = &document->columns.items[i];
        naming.names[i] = split_name(column);
        *id_map_place(&naming.by_id, column->id) = i + 1;
        if (column->order)
            *id_map_place(&naming.by_order, column->order) = i + 1;
    }
    struct names dropped = {0};
    bool done = true;
    for (size_t i = 0; done && i < count; i++)
        done = add_column(&naming, i, &dropped, error);
    for (size_t i = 0; done && i < document->file_columns.count; i++)
        add_file_column(&naming, &document->file_columns.items[i]);
    for (size_t i = 0; i < count; i++)
        free(naming.names[i].metric);
    free(naming.names);
    names_free(&dropped);
    names_free(&naming.groups);
    names_free(&naming.labels);
    id_map_free(&naming.by_id);
    id_map_free(&naming.by_order);
    return done && check_formulas(&database->metrics, error);
}

bool xml_metrics_want_statistics(const struct xml_metrics *stored) {
    bool has_any = false;
    for (size_t metric = 0; metric < stored->list.count; metric++) {
        for (size_t figure = FIGURE_SQUARES; figure < FIGURES; figure++) {
            for (size_t part = 0; part < SUMMARY_PARTS; part++) {
                struct document_column *column = stored->list.items[metric].figures[figure][part];
                if (column)
                    column->use = COLUMN_KEPT;
                has_any |= column != NULL;
            }
        }
    }
    return has_any;
}

void xml_metrics_free(struct xml_metrics *stored) {
    for (size_t i = 0; i < stored->threads.count; i++)
        array_free(&stored->threads.items[i].costs);
    array_free(&stored->threads);
    array_free(&stored->list);
    array_free(&stored->in_files);
}
