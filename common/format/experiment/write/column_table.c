/* The text of the MetricTable. hpcviewer knows attributes by their first letters and their order.
 */
#include "format/experiment/write/xml_columns.h"

#include <inttypes.h>
#include <math.h>

struct column_writer {
    const struct xml_columns *columns;
    struct buffer *out;
    struct buffer name, description, formula;
    struct column_pair *ids; /* by metric: the columns being written, for formulas to refer to */
    struct names thread_names;
};

/* A column, apart from its name and description. */
struct xml_column {
    uint32_t metric;
    enum summary_part part;
    uint32_t position; /* within the part's block */
    struct statistic_column role;
    struct population sampling;
    enum column_form form;
};

static const struct metric *metric_of(const struct column_writer *writer, uint32_t id) {
    return metrics_get(&writer->columns->index->dataset->metrics, id);
}

static void add_formula(struct column_writer *writer, const char *type) {
    buffer_add_text(writer->out, "      <MetricFormula");
    markup_add_text(writer->out, "t", type);
    markup_add_text(writer->out, "frm", buffer_text(&writer->formula));
    buffer_add_text(writer->out, "/>\n");
    writer->formula.count = 0;
}

static void add_pattern(struct column_writer *writer, const char *type, const char *pattern,
                        uint32_t id) {
    uint32_t count_id = id + (strchr(pattern, 'B') ? 2 : 1);
    for (const char *at = pattern; *at; at++) {
        if (strchr("ABN", *at))
            buffer_printf(&writer->formula, "$%" PRIu32,
                          *at == 'N' ? count_id : id + (*at == 'B' ? 1 : 0));
        else
            buffer_add(&writer->formula, at, 1);
    }
    add_formula(writer, type);
}

struct operand_columns {
    const struct column_pair *ids;
    enum summary_part part;
};

/* Not hpcprof's #N, for which hpcviewer takes the inclusive value even in an exclusive column. */
static void add_operand(struct buffer *text, const struct formula_step *step, void *argument) {
    const struct operand_columns *operands = argument;
    uint32_t id = operands->ids[step->metric].first[operands->part];
    if (id == NO_COLUMN)
        buffer_add_u8(text, '0');
    else
        buffer_printf(text, "$%" PRIu32, id);
}

static void add_formulas(struct column_writer *writer, const struct xml_column *column,
                         uint32_t id) {
    const struct formula *formula = writer->columns->formulas[column->metric];
    const struct xml_statistic *statistic = &xml_statistics[column->role.statistic];
    if (formula) {
        struct operand_columns operands = {writer->ids, column->part};
        formula_add_text(&writer->formula, formula, add_operand, &operands);
        add_formula(writer, "view");
    } else if (column->role.figure == FIGURE_PROFILES) {
        add_pattern(writer, "combine", "A", id);
        add_pattern(writer, "finalize", "A", id);
    } else {
        add_pattern(writer, "combine", statistic->combine, id);
        if (column->role.figure != FIGURE_SQUARES)
            add_pattern(writer, "finalize", statistic->finalize, id);
    }
}

static void add_sampling(struct buffer *out, const struct population *sampling) {
    markup_add_number(out, "em", sampling->is_multiplexed);
    markup_add_number(out, "es", sampling->samples);
    double period = population_mean_period(sampling);
    markup_add_name(out, "ep");
    buffer_add_double(out, isfinite(period) ? period : 0);
    buffer_add_u8(out, '"');
}

static enum visibility visibility_of(const struct column_writer *writer,
                                     const struct xml_column *column) {
    if (column->role.offset)
        return METRIC_INVISIBLE;
    bool is_alone = writer->ids[column->metric].first[SUMMARY_INCLUSIVE] == NO_COLUMN;
    return is_alone ? METRIC_SHOWN : metric_of(writer, column->metric)->visibility;
}

/* hpcviewer formats a float by Java's rules, and shows no value for "%d" or "%lf". */
static bool is_viewer_format(const char *format) {
    const char *at = strchr(format, '%');
    if (!at)
        return false;
    at += at[1] == '+' ? 2 : 1;
    at += *at == '0' ? 0 : strspn(at, DIGITS);
    if (*at == '.' && strspn(at + 1, DIGITS))
        at += 1 + strspn(at + 1, DIGITS);
    if (!*at || !strchr("eEfgG", *at))
        return false;
    for (at = strchr(at, '%'); at; at = strchr(at + 2, '%')) {
        if (at[1] != '%')
            return false;
    }
    return true;
}

static void add_column(struct column_writer *writer, const struct xml_column *column) {
    const struct metric *metric = metric_of(writer, column->metric);
    const uint32_t *first = writer->ids[column->metric].first;
    struct buffer *out = writer->out;
    uint32_t id = first[column->part] + column->position;
    /* hpcviewer fails on an exclusive column without a partner, so one may be its own. */
    uint32_t partner =
        first[!column->part] == NO_COLUMN ? id : first[!column->part] + column->position;
    bool is_sum = column->role.statistic == STATISTIC_SUM;
    bool is_raw = column->form == FORM_RAW;
    bool leads = is_sum && id <= partner;
    buffer_add_text(out, "    <Metric");
    markup_add_number(out, "i", id);
    markup_add_text(out, "n", buffer_text(&writer->name));
    buffer_printf(out, " o=\"%d\"", leads ? (int)column->metric : -1);
    markup_add_text(out, "v", form_words[column->form]);
    markup_add_text(out, "md", buffer_text(&writer->description));
    add_sampling(out, &column->sampling);
    markup_add_text(out, "t", is_raw ? "nil" : part_words[column->part]);
    if (!is_raw)
        markup_add_number(out, "partner", partner);
    if (is_viewer_format(metric->format))
        markup_add_text(out, "fmt", metric->format);
    markup_add_number(out, "show", visibility_of(writer, column));
    markup_add_number(out, "show-percent", is_sum && metric->shows_percent);
    buffer_add_text(out, ">\n");
    if (column->form == FORM_INCREMENTAL)
        add_formulas(writer, column, id);
    buffer_add_text(out, "      <Info><NV n=\"units\" v=\"events\"/>");
    if (is_raw)
        buffer_printf(out, "<NV n=\"period\" v=\"%" PRIu64 "\"/>", metric->period);
    buffer_add_text(out, "</Info>\n    </Metric>\n");
    writer->name.count = 0;
    writer->description.count = 0;
}

static const char *description_of(const struct metric *metric) {
    return metric->description[0] ? metric->description : metric->name;
}

/* A ratio is no sum, so its columns do not say ":Sum". But hpcprof names those of hpcrun's formulas
 * so, and these are the ones that come with a description. */
static bool is_named_by_statistic(const struct metric *metric, const struct formula *formula) {
    return !formula || formula_is_additive(formula) || metric->description[0];
}

static void add_summary_block(struct column_writer *writer, uint32_t id, enum summary_part part) {
    const struct xml_columns *columns = writer->columns;
    const struct metric *metric = metric_of(writer, id);
    struct xml_column column = {.metric = id, .part = part};
    column.sampling = summaries_population(&columns->index->dataset->summaries, id);
    for (; column.position < columns->widths[id]; column.position++) {
        column.role = columns->block.items[column.position];
        const struct xml_statistic *statistic = &xml_statistics[column.role.statistic];
        if (is_named_by_statistic(metric, columns->formulas[id])) {
            buffer_printf(&writer->name, "%s:%s%s%s", metric->name, statistic->name,
                          figure_suffixes[column.role.figure], part_suffixes[part]);
            buffer_printf(&writer->description, "%s over rank/thread of %s '%s'",
                          statistic->description, part_words[part], description_of(metric));
        } else {
            buffer_printf(&writer->name, "%s%s", metric->name, part_suffixes[part]);
        }
        add_column(writer, &column);
    }
}

static struct population sampling_of(const struct profile *profile, uint32_t metric) {
    for (size_t i = 0; i < profile->samplings.count; i++) {
        const struct sampling *sampling = &profile->samplings.items[i];
        if (sampling->metric == metric)
            return population_of_sampling(sampling);
    }
    return (struct population){0};
}

static void add_thread_metric(struct column_writer *writer, const struct profile *profile,
                              uint32_t id) {
    const struct metric *metric = metric_of(writer, id);
    buffer_printf(&writer->name, "%s.[%" PRIu32 ",%" PRIu32 "]", metric->name, profile->rank,
                  profile->thread);
    uint32_t name = names_add_unique(&writer->thread_names, buffer_bytes(&writer->name));
    writer->name.count = 0;
    struct xml_column column = {.metric = id, .sampling = sampling_of(profile, id)};
    /* Beside raw columns, hpcviewer would give a derived-incr one the total of its neighbour. */
    if (writer->columns->are_threads_raw)
        column.form = xml_columns_are_raw(writer->columns, id) ? FORM_RAW : FORM_FINAL;
    bool is_raw = column.form == FORM_RAW;
    for (; column.part < (is_raw ? 1 : SUMMARY_PARTS); column.part++) {
        if (writer->ids[id].first[column.part] == NO_COLUMN)
            continue;
        buffer_printf(&writer->name, "%s%s", names_get(&writer->thread_names, name),
                      is_raw ? "" : part_suffixes[column.part]);
        buffer_add_text(&writer->description, description_of(metric));
        add_column(writer, &column);
    }
}

static void add_thread(struct column_writer *writer, size_t which) {
    const struct xml_columns *columns = writer->columns;
    size_t start = columns->thread_starts.items[which];
    size_t end = columns->thread_starts.items[which + 1];
    for (size_t i = start; i < end; i++)
        writer->ids[columns->threads.items[i].metric] = columns->threads.items[i].ids;
    for (size_t i = start; i < end; i++)
        add_thread_metric(writer, &columns->index->profiles.items[which].profile,
                          columns->threads.items[i].metric);
}

void xml_columns_write(const struct xml_columns *columns, struct buffer *out) {
    size_t metric_count = metrics_count(&columns->index->dataset->metrics);
    struct column_writer writer = {.columns = columns, .out = out};
    writer.ids = allocate(metric_count + 1, sizeof *writer.ids);
    memcpy(writer.ids, columns->summaries, metric_count * sizeof *writer.ids);
    buffer_add_text(out, "  <MetricTable>\n");
    for (uint32_t id = 0; id < metric_count; id++) {
        for (enum summary_part part = 0; part < SUMMARY_PARTS; part++) {
            if (writer.ids[id].first[part] != NO_COLUMN)
                add_summary_block(&writer, id, part);
        }
    }
    for (size_t i = 0; i + 1 < columns->thread_starts.count; i++)
        add_thread(&writer, i);
    buffer_add_text(out, "  </MetricTable>\n");
    array_free(&writer.name);
    array_free(&writer.description);
    array_free(&writer.formula);
    names_free(&writer.thread_names);
    free(writer.ids);
}
