/* Writes the binary encoding. Names and scopes are numbered in the order in which contexts first
 * use them, so the bytes depend only on what the stream says. */
#include "stream/binary.h"
#include "stream/encoder.h"

/* From the dataset's ids to the stream's. */
struct numbering {
    ARRAY(uint32_t) numbers;
    ARRAY(uint32_t) unsent;
    uint32_t last;
};

struct binary_encoder {
    struct encoder base;
    uint32_t blocks;
    size_t block_start;
    struct numbering names, scopes;
};

static struct binary_encoder *state_of(struct encoder *encoder) {
    return (struct binary_encoder *)encoder;
}

static struct buffer *begin_block(struct encoder *encoder, enum block_type type) {
    struct buffer *out = &encoder->sink->bytes;
    state_of(encoder)->block_start = out->count;
    store_le32(buffer_claim(out, BLOCK_HEADER_SIZE), type);
    return out;
}

static void end_block(struct encoder *encoder) {
    struct binary_encoder *state = state_of(encoder);
    struct sink *sink = encoder->sink;
    uint8_t *header = sink->bytes.items + state->block_start;
    struct bytes payload = {header + BLOCK_HEADER_SIZE,
                            sink->bytes.count - state->block_start - BLOCK_HEADER_SIZE};
    if (payload.size > BLOCK_MOST_SIZE) {
        error_set(&sink->error, "a record is longer than %d MiB", BLOCK_MOST_SIZE >> 20);
        sink->has_failed = true;
    }
    store_le32(header + 4, (uint32_t)payload.size);
    store_le64(header + 8, block_checksum(payload, state->blocks++, load_le32(header)));
    sink_drain(sink);
}

/* Starts a block of columns, and returns the first. */
static uint8_t *begin_rows(struct encoder *encoder, enum block_type type, size_t rows,
                           size_t row_size) {
    struct buffer *out = begin_block(encoder, type);
    buffer_add_le32(out, (uint32_t)rows);
    return buffer_claim(out, rows * row_size);
}

static void begin(struct encoder *encoder) {
    buffer_add_text(&encoder->sink->bytes, BINARY_MAGIC);
    buffer_add_le32(&encoder->sink->bytes, STREAM_VERSION);
    buffer_add_le32(begin_block(encoder, BLOCK_HEADER), encoder->stages);
    end_block(encoder);
}

static void write_title(struct encoder *encoder, const char *title) {
    buffer_add_le_string(begin_block(encoder, BLOCK_TITLE), title);
    end_block(encoder);
}

static void write_measurement(struct encoder *encoder, const struct measurement *measurement) {
    struct buffer *out = begin_block(encoder, BLOCK_MEASUREMENT);
    buffer_add_le_string(out, measurement->directory);
    buffer_add_le_string(out, measurement->group);
    buffer_add_le32(out, measurement->shard);
    buffer_add_le32(out, measurement->shard_count);
    buffer_add_u8(out, measurement->is_database);
    buffer_add_u8(out, measurement->is_block);
    buffer_add_le_string(out, measurement->used_files);
    buffer_add_le_string(out, measurement->refused_files);
    end_block(encoder);
}

static void write_metric(struct encoder *encoder, const struct metric *metric) {
    struct buffer *out = begin_block(encoder, BLOCK_METRIC);
    const char *strings[] = {metric->name, metric->description, metric->formula, metric->format,
                             metric->group};
    for (size_t i = 0; i < LENGTH(strings); i++)
        buffer_add_le_string(out, strings[i]);
    buffer_add_le64(out, metric->period);
    buffer_add_u8(out, metric->visibility);
    buffer_add_u8(out, (uint8_t)(metric->shows_percent * METRIC_BIT_PERCENT |
                                 metric->moves_to_function * METRIC_BIT_MOVES |
                                 metric->is_address * METRIC_BIT_ADDRESS |
                                 (metric->combination == COMBINED_LEAST) * METRIC_BIT_LEAST |
                                 (metric->combination == COMBINED_GREATEST) * METRIC_BIT_GREATEST));
    buffer_add_u8(out, (uint8_t)metric->unit.quantity);
    end_block(encoder);
}

static inline void assign_number(struct numbering *numbering, uint32_t id) {
    if (id && !numbering->numbers.items[id]) {
        numbering->numbers.items[id] = ++numbering->last;
        array_push(&numbering->unsent, id);
    }
}

static void write_unsent_names(struct encoder *encoder) {
    struct numbering *names = &state_of(encoder)->names;
    for (size_t next = 0; next < names->unsent.count;) {
        struct buffer *out = begin_block(encoder, BLOCK_NAMES);
        for (size_t start = out->count; next < names->unsent.count && out->count - start < 65536;)
            buffer_add_le_string(out, cct_name(encoder->tree, names->unsent.items[next++]));
        end_block(encoder);
    }
    names->unsent.count = 0;
}

static void write_unsent_scopes(struct encoder *encoder) {
    struct binary_encoder *state = state_of(encoder);
    size_t rows = state->scopes.unsent.count;
    for (size_t i = 0; i < rows; i++) {
        const struct scope *scope =
            scopes_get(encoder->tree->scopes, state->scopes.unsent.items[i]);
        assign_number(&state->names, scope->name);
        assign_number(&state->names, scope->file);
        assign_number(&state->names, scope->module);
        assign_number(&state->names, scope->group);
    }
    write_unsent_names(encoder);
    const uint32_t *names = state->names.numbers.items;
    uint8_t *columns = begin_rows(encoder, BLOCK_SCOPES, rows, SCOPES_ROW_SIZE);
    for (size_t i = 0; i < rows; i++) {
        const struct scope *scope =
            scopes_get(encoder->tree->scopes, state->scopes.unsent.items[i]);
        store_le64(columns + SCOPES_ADDRESS * rows + 8 * i, scope->address);
        store_le32(columns + SCOPES_NAME * rows + 4 * i, names[scope->name]);
        store_le32(columns + SCOPES_FILE * rows + 4 * i, names[scope->file]);
        store_le32(columns + SCOPES_MODULE * rows + 4 * i, names[scope->module]);
        store_le32(columns + SCOPES_GROUP * rows + 4 * i, names[scope->group]);
        store_le32(columns + SCOPES_LINE * rows + 4 * i, scope->line);
        columns[SCOPES_KIND * rows + i] = scope->kind;
        columns[SCOPES_RELATION * rows + i] = scope->relation;
        columns[SCOPES_ROLE * rows + i] = scope->role;
        columns[SCOPES_REGION * rows + i] = scope->region;
    }
    end_block(encoder);
    state->scopes.unsent.count = 0;
}

static void write_contexts(struct encoder *encoder, uint32_t first) {
    struct binary_encoder *state = state_of(encoder);
    const struct cct *tree = encoder->tree;
    array_extend(&state->scopes.numbers, tree->scopes->list.count);
    array_extend(&state->names.numbers, names_count(&tree->scopes->names));
    while (first < cct_size(tree)) {
        size_t rows = MIN(cct_size(tree) - first, BLOCK_ROWS);
        const struct context *contexts = tree->contexts.items + first;
        for (size_t i = 0; i < rows; i++)
            assign_number(&state->scopes, contexts[i].scope);
        if (state->scopes.unsent.count)
            write_unsent_scopes(encoder);
        const uint32_t *scopes = state->scopes.numbers.items;
        uint8_t *columns = begin_rows(encoder, BLOCK_CONTEXTS, rows, CONTEXTS_ROW_SIZE);
        for (size_t i = 0; i < rows; i++) {
            store_le32(columns + CONTEXTS_DISTANCE * rows + 4 * i,
                       first + (uint32_t)i - contexts[i].parent);
            store_le32(columns + CONTEXTS_SCOPE * rows + 4 * i, scopes[contexts[i].scope]);
        }
        buffer_add_le32(&encoder->sink->bytes, first);
        end_block(encoder);
        first += (uint32_t)rows;
    }
}

static void write_values(struct encoder *encoder, const struct value *values, size_t rows) {
    uint8_t *columns = begin_rows(encoder, BLOCK_VALUES, rows, VALUES_ROW_SIZE);
    for (size_t i = 0; i < rows; i++) {
        store_le64(columns + VALUES_COST * rows + 8 * i, values[i].address);
        store_le32(columns + VALUES_CONTEXT * rows + 4 * i, values[i].context);
        store_le16(columns + VALUES_METRIC * rows + 2 * i, (uint16_t)values[i].metric);
    }
    end_block(encoder);
}

static void write_spreads(struct encoder *encoder, const struct stored_spread *spreads,
                          size_t rows) {
    uint8_t *columns = begin_rows(encoder, BLOCK_SPREADS, rows, SPREADS_ROW_SIZE);
    for (size_t i = 0; i < rows; i++) {
        store_le64(columns + SPREADS_SUM * rows + 8 * i, bits_of_double(spreads[i].sum));
        store_le64(columns + SPREADS_SQUARES * rows + 8 * i, bits_of_double(spreads[i].squares));
        store_le64(columns + SPREADS_LEAST * rows + 8 * i, bits_of_double(spreads[i].least));
        store_le64(columns + SPREADS_GREATEST * rows + 8 * i, bits_of_double(spreads[i].greatest));
        store_le32(columns + SPREADS_CONTEXT * rows + 4 * i, spreads[i].context);
        store_le16(columns + SPREADS_METRIC * rows + 2 * i, (uint16_t)spreads[i].metric);
        columns[SPREADS_IS_EXCLUSIVE * rows + i] = spreads[i].is_exclusive;
    }
    end_block(encoder);
}

static void write_trace_links(struct encoder *encoder, const struct trace_link *links,
                              size_t rows) {
    uint8_t *columns = begin_rows(encoder, BLOCK_TRACE_LINKS, rows, LINKS_ROW_SIZE);
    for (size_t i = 0; i < rows; i++) {
        store_le32(columns + LINKS_ID_STEP * rows + 4 * i, links[i].id - (i ? links[i - 1].id : 0));
        store_le32(columns + LINKS_CONTEXT * rows + 4 * i, links[i].context);
    }
    end_block(encoder);
}

static void write_messages(struct encoder *encoder, const struct sent_messages *messages,
                           size_t rows) {
    uint8_t *columns = begin_rows(encoder, BLOCK_MESSAGES, rows, MESSAGES_ROW_SIZE);
    for (size_t i = 0; i < rows; i++) {
        store_le64(columns + MESSAGES_COUNT * rows + 8 * i, messages[i].count);
        store_le64(columns + MESSAGES_BYTES * rows + 8 * i, messages[i].bytes);
        store_le32(columns + MESSAGES_RECEIVER * rows + 4 * i, messages[i].receiver);
    }
    end_block(encoder);
}

/* The blocks that belong to the profile which follows them. */
static void write_leading_blocks(struct encoder *encoder, const struct profile *profile) {
    size_t spreads = profile->spreads.count;
    for (size_t done = 0; done < spreads; done += BLOCK_ROWS)
        write_spreads(encoder, profile->spreads.items + done, MIN(spreads - done, BLOCK_ROWS));
    size_t messages = profile->messages.count;
    for (size_t done = 0; done < messages; done += BLOCK_ROWS)
        write_messages(encoder, profile->messages.items + done, MIN(messages - done, BLOCK_ROWS));
    const struct buffer *held = &profile->trace.held;
    for (size_t done = 0; done < held->count; done += BLOCK_HELD_SIZE) {
        buffer_add(begin_block(encoder, BLOCK_HELD_TRACE), held->items + done,
                   MIN(held->count - done, BLOCK_HELD_SIZE));
        end_block(encoder);
    }
}

static void add_profile_lists(struct buffer *out, const struct profile *profile) {
    buffer_add_le32(out, (uint32_t)profile->tuple.count);
    for (size_t i = 0; i < profile->tuple.count; i++) {
        const struct identifier *identifier = &profile->tuple.items[i];
        buffer_add_le16(out, identifier->kind);
        buffer_add_u8(out, identifier->mode);
        buffer_add_le64(out, identifier->physical);
        buffer_add_le64(out, identifier->logical);
    }
    buffer_add_le32(out, (uint32_t)profile->metrics.count);
    for (size_t i = 0; i < profile->metrics.count; i++)
        buffer_add_le16(out, (uint16_t)profile->metrics.items[i]);
    buffer_add_le32(out, (uint32_t)profile->samplings.count);
    for (size_t i = 0; i < profile->samplings.count; i++) {
        const struct sampling *sampling = &profile->samplings.items[i];
        buffer_add_le16(out, (uint16_t)sampling->metric);
        buffer_add_u8(out, sampling->is_multiplexed);
        buffer_add_le64(out, sampling->samples);
        buffer_add_le64(out, bits_of_double(sampling->mean_period));
    }
}

static void write_profile(struct encoder *encoder, const struct profile *profile) {
    write_leading_blocks(encoder, profile);
    struct buffer *out = begin_block(encoder, BLOCK_PROFILE);
    size_t values = profile->values.count;
    size_t links = profile->trace_links.count;
    buffer_add_le64(out, values);
    buffer_add_le64(out, links);
    buffer_add_le32(out, profile->rank);
    buffer_add_le32(out, profile->thread);
    buffer_add_le64(out, profile->pid);
    buffer_add_le64(out, profile->trace.start);
    buffer_add_le64(out, profile->trace.end);
    for (size_t i = 0; i < LENGTH(binary_profile_strings); i++)
        buffer_add_le_string(out, profile_string(profile, binary_profile_strings[i]));
    buffer_add_le_string(out, profile->trace.path ? profile->trace.path : "");
    add_profile_lists(out, profile);
    buffer_add_le_string(out, profile_string(profile, PROFILE_RUN));
    buffer_add_u8(out, profile->is_sum);
    buffer_add_le32(out, profile->summed_threads);
    buffer_add_le64(out, profile->trace.offset);
    buffer_add_le64(out, profile->trace.length);
    buffer_add_u8(out, (uint8_t)profile->trace.encoding);
    buffer_add_u8(out, profile->trace.counts_microseconds);
    buffer_add_u8(out, (uint8_t)profile->role);
    buffer_add_u8(out, profile->has_no_rank);
    buffer_add_le32(out, profile->device);
    buffer_add_le64(out, profile->span.start);
    buffer_add_le64(out, profile->span.end);
    end_block(encoder);
    for (size_t done = 0; done < values; done += BLOCK_ROWS)
        write_values(encoder, profile->values.items + done, MIN(values - done, BLOCK_ROWS));
    for (size_t done = 0; done < links; done += BLOCK_ROWS)
        write_trace_links(encoder, profile->trace_links.items + done,
                          MIN(links - done, BLOCK_ROWS));
}

static void write_part_totals(struct encoder *encoder, const struct part_totals *totals) {
    struct buffer *out = begin_block(encoder, BLOCK_PART_TOTALS);
    buffer_add_le64(out, totals->column_count);
    buffer_add_u8(out, totals->misses_directory);
    buffer_add_le32(out, (uint32_t)totals->parts.count);
    for (size_t i = 0; i < totals->parts.count; i++) {
        buffer_add_le64(out, totals->parts.items[i].profile_count);
        buffer_add_le64(out, totals->parts.items[i].trace_size);
    }
    buffer_add_le32(out, (uint32_t)totals->magnitudes.count);
    for (size_t i = 0; i < totals->magnitudes.count; i++)
        buffer_add_le64(out, bits_of_double(totals->magnitudes.items[i]));
    for (size_t i = 0; i < totals->value_counts.count; i++)
        buffer_add_le32(out, (uint32_t)MIN(totals->value_counts.items[i], UINT32_MAX));
    end_block(encoder);
}

static void write_population(struct encoder *encoder, uint32_t metric,
                             const struct population *population) {
    struct buffer *out = begin_block(encoder, BLOCK_POPULATION);
    buffer_add_le16(out, (uint16_t)metric);
    buffer_add_le64(out, population->profiles);
    buffer_add_le64(out, population->sampled_profiles);
    buffer_add_le64(out, population->samples);
    buffer_add_le64(out, bits_of_double(population->period_sum));
    buffer_add_u8(out, population->is_multiplexed);
    buffer_add_u8(out, (uint8_t)population->sums);
    end_block(encoder);
}

/* Most accumulators of a large tree hold one value or none, and their sum says it all. */
static void add_accumulator(struct buffer *numbers, const struct accumulator *accumulator) {
    if (accumulator->count > 0)
        buffer_add_le64(numbers, bits_of_double(accumulator->sum));
    if (accumulator->count > 1) {
        buffer_add_le64(numbers, bits_of_double(accumulator->m2));
        buffer_add_le64(numbers, bits_of_double(accumulator->least));
        buffer_add_le64(numbers, bits_of_double(accumulator->greatest));
    }
}

static void write_summary_rows(struct encoder *encoder, const uint32_t *order, size_t rows) {
    const struct accumulator_table *table = &encoder->dataset->summaries.table;
    uint8_t *columns = begin_rows(encoder, BLOCK_SUMMARIES, rows, SUMMARIES_ROW_SIZE);
    for (size_t i = 0; i < rows; i++) {
        const struct accumulator *row = accumulator_table_at(table, order[i]);
        uint32_t previous = i ? table->rows.items[order[i - 1]].key : 0;
        store_le32(columns + SUMMARIES_CONTEXT_STEP * rows + 4 * i,
                   table->rows.items[order[i]].key - previous);
        store_le32(columns + SUMMARIES_INCLUSIVE_COUNT * rows + 4 * i,
                   (uint32_t)row[SUMMARY_INCLUSIVE].count);
        store_le32(columns + SUMMARIES_EXCLUSIVE_COUNT * rows + 4 * i,
                   (uint32_t)row[SUMMARY_EXCLUSIVE].count);
        store_le16(columns + SUMMARIES_METRIC * rows + 2 * i,
                   (uint16_t)table->rows.items[order[i]].metric);
    }
    for (size_t i = 0; i < rows; i++) {
        const struct accumulator *row = accumulator_table_at(table, order[i]);
        add_accumulator(&encoder->sink->bytes, &row[SUMMARY_INCLUSIVE]);
        add_accumulator(&encoder->sink->bytes, &row[SUMMARY_EXCLUSIVE]);
    }
    end_block(encoder);
}

static bool write_summaries(struct encoder *encoder, const uint32_t *order, struct error *error) {
    const struct summaries *summaries = &encoder->dataset->summaries;
    for (uint32_t metric = 0; metric < summaries->populations.count; metric++) {
        if (summaries->populations.items[metric].profiles)
            write_population(encoder, metric, &summaries->populations.items[metric]);
    }
    size_t rows = summaries->table.rows.count;
    for (size_t done = 0; done < rows; done += BLOCK_ROWS)
        write_summary_rows(encoder, order + done, MIN(rows - done, BLOCK_ROWS));
    return sink_check(encoder->sink, error);
}

static void end(struct encoder *encoder) {
    if (encoder->dataset->part_totals.parts.count && encoder->tree == &encoder->dataset->tree)
        write_part_totals(encoder, &encoder->dataset->part_totals);
    begin_block(encoder, BLOCK_END);
    end_block(encoder);
}

static void finish(struct encoder *encoder) {
    struct binary_encoder *state = state_of(encoder);
    array_free(&state->names.numbers);
    array_free(&state->names.unsent);
    array_free(&state->scopes.numbers);
    array_free(&state->scopes.unsent);
}

const struct encoding binary_encoding = {
    .state_size = sizeof(struct binary_encoder),
    .begin = begin,
    .title = write_title,
    .measurement = write_measurement,
    .metric = write_metric,
    .contexts = write_contexts,
    .profile = write_profile,
    .summaries = write_summaries,
    .end = end,
    .finish = finish,
};
