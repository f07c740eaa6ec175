/* The metric table of .hpcrun files. */
#include "format/hpcrun/parts.h"

enum {
    SAMPLING_SIZE = 20
};

struct descriptor {
    struct bytes name, description, flags, formula, format;
    uint64_t period;
    size_t end;
};

static struct descriptor take_descriptor(struct cursor *cursor, bool has_sampling) {
    struct descriptor descriptor = {0};
    descriptor.name = cursor_be_string(cursor);
    descriptor.description = cursor_be_string(cursor);
    descriptor.flags = cursor_take(cursor, METRIC_FLAGS_SIZE, 1);
    descriptor.period = cursor_be64(cursor);
    descriptor.formula = cursor_be_string(cursor);
    descriptor.format = cursor_be_string(cursor);
    cursor_take(cursor, has_sampling, SAMPLING_SIZE);
    return descriptor;
}

/* Whether the bytes start with the table that the columns were made from, but for the figures of
 * sampling, which differ from thread to thread. */
static bool is_known_table(const struct hpcrun_reader *reader, struct bytes bytes,
                           bool has_sampling) {
    const struct buffer *known = &reader->table;
    if (known->count == 0 || known->count > bytes.size ||
        reader->table_has_sampling != has_sampling || reader->table_is_sparse != reader->is_sparse)
        return false;
    if (memcmp(known->items, bytes.data, known->count) == 0)
        return true;
    size_t start = 0;
    for (size_t i = 0; has_sampling && i < reader->columns.count; i++) {
        size_t end = reader->columns.items[i].end;
        if (memcmp(known->items + start, bytes.data + start, end - SAMPLING_SIZE - start) != 0)
            return false;
        start = end;
    }
    return start == known->count;
}

struct bytes hpcrun_skip_metrics(const struct hpcrun_reader *reader, struct cursor *cursor,
                                 bool has_sampling) {
    const uint8_t *start = cursor->at;
    if (is_known_table(reader, (struct bytes){start, cursor_left(cursor)}, has_sampling))
        return cursor_take(cursor, reader->table.count, 1);
    for (uint32_t count = cursor_be32(cursor); count > 0 && !cursor->overrun; count--)
        take_descriptor(cursor, has_sampling);
    return (struct bytes){start, (size_t)(cursor->at - start)};
}

/* Returns the value format. The oldest profiles pack the same fields into bits. */
static unsigned unpack_flags(const uint8_t *flags, bool is_sparse, struct metric *metric) {
    bool is_old =
        (flags[FLAG_BYTE_KIND] != METRIC_KIND_RAW && flags[FLAG_BYTE_KIND] != METRIC_KIND_FINAL) ||
        load_be64(flags + 8) || flags[FLAG_BYTE_MOVES];
    if (is_old && !is_sparse) {
        uint64_t bits = load_be64(flags);
        metric->visibility = bits >> 28 & 1;
        metric->shows_percent = bits >> 29 & 1;
        return bits >> 8 & 0xf;
    }
    metric->moves_to_function = flags[FLAG_BYTE_MOVES] & 1;
    metric->visibility = flags[FLAG_BYTE_VISIBILITY] < METRIC_VISIBILITIES
                             ? flags[FLAG_BYTE_VISIBILITY]
                             : METRIC_SHOWN;
    metric->shows_percent = flags[FLAG_BYTE_PERCENT];
    return flags[FLAG_BYTE_FORMAT];
}

/* A $ formula that is not plain arithmetic leaves the stored values alone, as it always has. */
static void read_node_formula(struct hpcrun_column *column, const char *text,
                              const char *const *names, size_t count) {
    struct error ignored;
    if (text[strspn(text, "$0123456789.+-*/() ")] == '\0')
        formula_parse(&column->node_formula, text, names, count, &ignored);
}

/* Turns the positions in a # formula into names, which outlast the file's table. */
static bool name_operands(char **text, const char *const *names, size_t count,
                          struct error *error) {
    struct formula formula;
    if (!formula_parse(&formula, *text, names, count, error))
        return false;
    struct buffer named = {0};
    formula_add_text(&named, &formula, NULL, NULL);
    formula_free(&formula);
    replace_string(text, buffer_text(&named));
    return true;
}

static char *text_of(struct bytes bytes) {
    return copy_bytes(bytes.data, bytes.size);
}

static bool add_column(struct hpcrun_reader *reader, const struct descriptor *descriptor,
                       const char *const *names, size_t count, struct error *error) {
    struct metric metric = {.name = names[reader->columns.count], .period = descriptor->period};
    struct hpcrun_column column = {
        .format = unpack_flags(descriptor->flags.data, reader->is_sparse, &metric),
        .period = (double)descriptor->period,
        .end = descriptor->end,
    };
    if (column.format < VALUE_INTEGER || column.format > VALUE_ADDRESS)
        return fail(error, "its values have an unknown format");
    metric.is_address = column.format == VALUE_ADDRESS;
    if (!reader->is_sparse && metric_counts_returns(metric.name)) {
        metric.visibility = METRIC_EXCLUSIVE_ONLY;
        metric.moves_to_function = true;
    }
    char *description = text_of(descriptor->description);
    char *format = text_of(descriptor->format);
    char *formula = text_of(descriptor->formula);
    if (strchr(formula, '$'))
        read_node_formula(&column, formula, names, count);
    else
        column.is_derived = formula[strspn(formula, " ")] != '\0';
    bool done = !column.is_derived || name_operands(&formula, names, count, error);
    metric.description = description;
    metric.format = format;
    metric.formula = column.is_derived ? formula : NULL;
    done = done && metrics_add(&reader->decoded->metrics, &metric, &column.metric, error);
    reader->has_node_formulas |= column.node_formula.steps.count > 0;
    array_push(&reader->columns, column);
    free(description);
    free(format);
    free(formula);
    return done;
}

static bool add_columns(struct hpcrun_reader *reader, struct bytes table, bool has_sampling,
                        struct error *error) {
    struct cursor cursor = cursor_over(table);
    size_t count = cursor_be32(&cursor);
    if (count > MOST_METRICS)
        return fail(error, "more than %d metrics", MOST_METRICS);
    struct descriptor *descriptors = allocate(count, sizeof *descriptors);
    const char **names = allocate(count, sizeof *names);
    struct names unique = {0};
    for (size_t i = 0; i < count; i++) {
        descriptors[i] = take_descriptor(&cursor, has_sampling);
        descriptors[i].end = table.size - cursor_left(&cursor);
        names[i] = names_get(&unique, names_add_unique(&unique, descriptors[i].name));
    }
    bool done = true;
    for (size_t i = 0; done && i < count; i++)
        done = add_column(reader, &descriptors[i], names, count, error) ||
               fail_in(error, "metric '%s'", names[i]);
    names_free(&unique);
    free(names);
    free(descriptors);
    return done;
}

bool hpcrun_add_separate_metrics(struct hpcrun_reader *reader, struct error *error) {
    struct metrics *metrics = &reader->decoded->metrics;
    bool done = true;
    for (size_t i = 0; done && !reader->has_separate_metrics && i < reader->columns.count; i++) {
        struct hpcrun_column *column = &reader->columns.items[i];
        struct metric metric = *metrics_get(metrics, column->metric);
        char *name = format_string(metric_is_cost(&metric) ? "%s by variable" : "%s", metric.name);
        metric.name = name;
        done = metrics_add(metrics, &metric, &column->separate_metric, error);
        free(name);
    }
    reader->has_separate_metrics = true;
    reader->table.count = 0; /* the next file may have the same table and no such root */
    return done;
}

/* An epoch's figures are those of the whole thread so far. */
static void read_samplings(struct hpcrun_reader *reader, struct bytes table) {
    reader->profile->samplings.count = 0;
    for (size_t i = 0; i < reader->columns.count; i++) {
        const struct hpcrun_column *column = &reader->columns.items[i];
        const uint8_t *figures = table.data + column->end - SAMPLING_SIZE;
        double mean_period = double_of_bits(load_be64(figures + 4));
        struct sampling sampling = {.metric = column->metric,
                                    .is_multiplexed = load_be16(figures + 2),
                                    .samples = load_be64(figures + 12),
                                    .mean_period = cost_is_valid(mean_period) ? mean_period : 0};
        if (sampling.samples || sampling.is_multiplexed)
            array_push(&reader->profile->samplings, sampling);
    }
}

bool hpcrun_read_metrics(struct hpcrun_reader *reader, struct bytes table, bool has_sampling,
                         struct error *error) {
    bool is_first = !reader->has_table;
    reader->has_table = true;
    if (!is_known_table(reader, table, has_sampling)) {
        reader->table.count = 0;
        hpcrun_free_columns(reader);
        if (is_first)
            decoded_clear_metrics(reader->decoded);
        if (!add_columns(reader, table, has_sampling, error))
            return false;
        if (is_first)
            buffer_add(&reader->table, table.data, table.size);
        reader->table_has_sampling = has_sampling;
        reader->table_is_sparse = reader->is_sparse;
    }
    if (has_sampling)
        read_samplings(reader, table);
    return true;
}

void hpcrun_free_columns(struct hpcrun_reader *reader) {
    for (size_t i = 0; i < reader->columns.count; i++)
        formula_free(&reader->columns.items[i].node_formula);
    array_free(&reader->columns);
    reader->has_node_formulas = reader->has_separate_metrics = false;
}
