/* Reads the binary encoding. Each list maps the stream's numbers to the dataset's ids. */
#include "stream/binary.h"
#include "stream/decoder.h"

/* In a first stream most numbers are the ids themselves, and those take no memory. */
struct id_list {
    size_t unchanged;      /* how many of the first numbers */
    ARRAY(uint32_t) later; /* the ids of the rest */
};

static inline size_t id_list_count(const struct id_list *list) {
    return list->unchanged + list->later.count;
}

static inline uint32_t id_list_get(const struct id_list *list, size_t number) {
    return number < list->unchanged ? (uint32_t)number
                                    : list->later.items[number - list->unchanged];
}

static inline void id_list_add(struct id_list *list, uint32_t id) {
    if (list->later.count == 0 && id == list->unchanged)
        list->unchanged++;
    else
        array_push(&list->later, id);
}

struct binary_decoder {
    struct decoder base;
    struct id_list scopes, contexts;
    ARRAY(uint32_t) names, metrics;
    ARRAY(double) factors;   /* like `metrics`: see decoder_add_metric() */
    bool converts;           /* some factor is not 1 */
    struct profile *profile; /* while its values and links arrive */
    uint64_t values_due, links_due;
};

static bool fail_undefined(struct error *error, const char *what) {
    return fail(error, "a %s is used before it is defined", what);
}

static bool next_block(struct decoder *decoder, uint32_t *type, struct cursor *payload,
                       struct error *error) {
    uint32_t position = (uint32_t)decoder->place++;
    struct bytes bytes;
    if (!source_peek(decoder->source, BLOCK_HEADER_SIZE, &bytes, error))
        return false;
    if (bytes.size < BLOCK_HEADER_SIZE)
        return decoder_fail_cut_short(error);
    size_t size = load_le32(bytes.data + 4);
    if (size > BLOCK_MOST_SIZE)
        return fail(error, "damaged: the block claims more than %d MiB", BLOCK_MOST_SIZE >> 20);
    if (!source_peek(decoder->source, BLOCK_HEADER_SIZE + size, &bytes, error))
        return false;
    if (bytes.size < BLOCK_HEADER_SIZE + size)
        return decoder_fail_cut_short(error);
    struct bytes contents = {bytes.data + BLOCK_HEADER_SIZE, size};
    *type = load_le32(bytes.data);
    *payload = cursor_over(contents);
    source_consume(decoder->source, BLOCK_HEADER_SIZE + size);
    return block_checksum(contents, position, *type) == load_le64(bytes.data + 8) ||
           fail(error, "damaged: the checksum is wrong");
}

static bool begin(struct decoder *decoder, struct error *error) {
    struct binary_decoder *state = (struct binary_decoder *)decoder;
    struct bytes start;
    if (!source_peek(decoder->source, BINARY_START_SIZE, &start, error))
        return false;
    if (bytes_start_with(start, "HPCRUN-"))
        return fail(error, "a measurement, not a stream; hpc-read makes one of it");
    if (memcmp(start.data, BINARY_MAGIC, MIN(start.size, strlen(BINARY_MAGIC))) != 0)
        return fail(error, "not a stream of hpc-filters");
    if (start.size < BINARY_START_SIZE)
        return decoder_fail_cut_short(error);
    if (!decoder_set_version(decoder, load_le32(start.data + strlen(BINARY_MAGIC)), error))
        return false;
    source_consume(decoder->source, BINARY_START_SIZE);
    uint32_t type;
    struct cursor payload;
    if (!next_block(decoder, &type, &payload, error))
        return false;
    decoder->stages = cursor_le32(&payload);
    array_push(&state->names, 0);
    id_list_add(&state->scopes, 0);
    id_list_add(&state->contexts, CCT_ROOT);
    return (type == BLOCK_HEADER && !payload.overrun) || fail(error, "the header is missing");
}

/* Takes the row count and the columns; no rows if they are not all there. */
static const uint8_t *take_rows(struct cursor *payload, size_t row_size, size_t *rows) {
    struct bytes columns = cursor_take(payload, cursor_le32(payload), row_size);
    *rows = columns.size / row_size;
    return columns.data;
}

static bool take_metric(struct binary_decoder *state, struct cursor *payload, uint32_t *metric,
                        struct error *error) {
    uint16_t number = cursor_le16(payload);
    if (number >= state->metrics.count)
        return fail_undefined(error, "metric");
    *metric = state->metrics.items[number];
    return true;
}

static bool read_title(struct binary_decoder *state, struct cursor *payload, struct error *error) {
    (void)error;
    dataset_offer_title(state->base.dataset, cursor_le_string(payload));
    return true;
}

static bool read_measurement(struct binary_decoder *state, struct cursor *payload,
                             struct error *error) {
    struct measurement measurement;
    measurement.directory = cursor_copy_le_string(payload);
    measurement.group = cursor_copy_le_string(payload);
    measurement.shard = cursor_le32(payload);
    measurement.shard_count = cursor_le32(payload);
    measurement.is_database = cursor_left(payload) && cursor_u8(payload);
    measurement.is_block = cursor_left(payload) && cursor_u8(payload);
    measurement.used_files = cursor_left(payload) ? cursor_copy_le_string(payload) : NULL;
    measurement.refused_files = cursor_left(payload) ? cursor_copy_le_string(payload) : NULL;
    return decoder_add_measurement(&state->base, &measurement, error);
}

static bool read_metric(struct binary_decoder *state, struct cursor *payload, struct error *error) {
    char *strings[5];
    for (size_t i = 0; i < LENGTH(strings); i++)
        strings[i] = cursor_copy_le_string(payload);
    struct metric metric = {strings[0], strings[1], strings[2], strings[3], .group = strings[4]};
    metric.period = cursor_le64(payload);
    metric.visibility = cursor_u8(payload);
    uint8_t bits = cursor_u8(payload);
    metric.shows_percent = bits & METRIC_BIT_PERCENT;
    metric.moves_to_function = bits & METRIC_BIT_MOVES;
    metric.is_address = bits & METRIC_BIT_ADDRESS;
    if (bits & (METRIC_BIT_LEAST | METRIC_BIT_GREATEST))
        metric.combination = bits & METRIC_BIT_LEAST ? COMBINED_LEAST : COMBINED_GREATEST;
    if (state->base.version >= 2)
        metric.unit.quantity = cursor_u8(payload);
    uint32_t id;
    double factor;
    bool done = metric.visibility < METRIC_VISIBILITIES && metric.unit.quantity < QUANTITIES
                    ? decoder_add_metric(&state->base, &metric, &id, &factor, error)
                    : fail(error, "a metric has an impossible visibility or quantity");
    if (done) {
        array_push(&state->metrics, id);
        array_push(&state->factors, factor);
        state->converts |= factor != 1;
    }
    for (size_t i = 0; i < LENGTH(strings); i++)
        free(strings[i]);
    return done;
}

static bool read_names(struct binary_decoder *state, struct cursor *payload, struct error *error) {
    (void)error;
    while (cursor_left(payload))
        array_push(&state->names,
                   names_add_bytes(&state->base.dataset->scopes.names, cursor_le_string(payload)));
    return true;
}

static bool read_scopes(struct binary_decoder *state, struct cursor *payload, struct error *error) {
    size_t rows;
    bool has_regions = state->base.version >= 3;
    const uint8_t *columns =
        take_rows(payload, has_regions ? SCOPES_ROW_SIZE : SCOPES_REGION, &rows);
    const uint32_t *names = state->names.items;
    for (size_t i = 0; i < rows; i++) {
        uint32_t name = load_le32(columns + SCOPES_NAME * rows + 4 * i);
        uint32_t file = load_le32(columns + SCOPES_FILE * rows + 4 * i);
        uint32_t module = load_le32(columns + SCOPES_MODULE * rows + 4 * i);
        uint32_t group = load_le32(columns + SCOPES_GROUP * rows + 4 * i);
        if (MAX(MAX(name, file), MAX(module, group)) >= state->names.count)
            return fail_undefined(error, "name");
        struct scope scope = {
            .address = load_le64(columns + SCOPES_ADDRESS * rows + 8 * i),
            .name = names[name],
            .file = names[file],
            .module = names[module],
            .group = names[group],
            .line = load_le32(columns + SCOPES_LINE * rows + 4 * i),
            .kind = columns[SCOPES_KIND * rows + i],
            .relation = columns[SCOPES_RELATION * rows + i],
            .role = columns[SCOPES_ROLE * rows + i],
            .region = has_regions ? columns[SCOPES_REGION * rows + i] : 0,
        };
        uint32_t id;
        if (!decoder_add_scope(&state->base, scope, &id, error))
            return false;
        id_list_add(&state->scopes, id);
    }
    return true;
}

static bool read_contexts(struct binary_decoder *state, struct cursor *payload,
                          struct error *error) {
    size_t rows;
    const uint8_t *columns = take_rows(payload, CONTEXTS_ROW_SIZE, &rows);
    size_t first = cursor_le32(payload);
    if (first == 1 && !(state->base.stages & STAGE_MERGE)) {
        decoder_restart_numbering(&state->base);
        state->profile->spreads.count = 0;
        state->contexts.unchanged = 1;
        state->contexts.later.count = 0;
    }
    if (first != id_list_count(&state->contexts))
        return fail(error, "the contexts are not numbered in order");
    size_t scope_count = id_list_count(&state->scopes);
    for (size_t i = 0; i < rows; i++) {
        uint32_t distance = load_le32(columns + CONTEXTS_DISTANCE * rows + 4 * i);
        uint32_t scope = load_le32(columns + CONTEXTS_SCOPE * rows + 4 * i);
        if (distance == 0 || distance > first + i || scope == 0 || scope >= scope_count)
            return fail_undefined(error, "parent or scope");
        uint32_t parent = id_list_get(&state->contexts, first + i - distance);
        id_list_add(&state->contexts,
                    decoder_add_context(&state->base, parent, id_list_get(&state->scopes, scope)));
    }
    return true;
}

static bool read_profile_lists(struct binary_decoder *state, struct cursor *payload,
                               struct error *error) {
    struct profile *profile = state->profile;
    for (uint32_t count = cursor_le32(payload); count > 0 && !payload->overrun; count--) {
        struct identifier identifier;
        identifier.kind = cursor_le16(payload);
        identifier.mode = cursor_u8(payload);
        identifier.physical = cursor_le64(payload);
        identifier.logical = cursor_le64(payload);
        if (identifier.kind >= IDENTIFIER_KINDS || identifier.mode >= IDENTIFIER_MODES)
            return fail(error, "a profile has an impossible identifier");
        array_push(&profile->tuple, identifier);
    }
    for (uint32_t count = cursor_le32(payload); count > 0 && !payload->overrun; count--) {
        uint32_t metric;
        if (!take_metric(state, payload, &metric, error))
            return false;
        array_push(&profile->metrics, metric);
    }
    for (uint32_t count = cursor_le32(payload); count > 0 && !payload->overrun; count--) {
        struct sampling sampling;
        if (!take_metric(state, payload, &sampling.metric, error))
            return false;
        sampling.is_multiplexed = cursor_u8(payload);
        sampling.samples = cursor_le64(payload);
        sampling.mean_period = double_of_bits(cursor_le64(payload));
        if (!cost_is_valid(sampling.mean_period))
            return fail(error, "a mean period is out of range");
        array_push(&profile->samplings, sampling);
    }
    return true;
}

static bool read_profile(struct binary_decoder *state, struct cursor *payload,
                         struct error *error) {
    struct profile *profile = state->profile;
    state->values_due = cursor_le64(payload);
    state->links_due = cursor_le64(payload);
    profile->rank = cursor_le32(payload);
    profile->thread = cursor_le32(payload);
    profile->pid = cursor_le64(payload);
    profile->trace.start = cursor_le64(payload);
    profile->trace.end = cursor_le64(payload);
    for (size_t i = 0; i < LENGTH(binary_profile_strings); i++)
        profile_set_string(profile, binary_profile_strings[i], cursor_le_string(payload));
    struct bytes path = cursor_le_string(payload);
    replace_string(&profile->trace.path, path.size ? copy_bytes(path.data, path.size) : NULL);
    if (!read_profile_lists(state, payload, error))
        return false;
    if (state->base.version == 1)
        return true;
    profile_set_string(profile, PROFILE_RUN, cursor_le_string(payload));
    profile->is_sum = cursor_u8(payload);
    profile->summed_threads = cursor_le32(payload);
    profile->trace.offset = cursor_le64(payload);
    profile->trace.length = cursor_le64(payload);
    profile->trace.encoding = cursor_u8(payload);
    if (state->base.version >= 3) {
        profile->trace.counts_microseconds = cursor_u8(payload);
        profile->role = cursor_u8(payload);
        profile->has_no_rank = cursor_u8(payload);
        profile->device = cursor_le32(payload);
        profile->span.start = cursor_le64(payload);
        profile->span.end = cursor_le64(payload);
    }
    return (profile->trace.encoding < TRACE_ENCODINGS && profile->role < THREAD_ROLES) ||
           fail(error, "a profile has an impossible role, or its trace an impossible encoding");
}

static bool read_values(struct binary_decoder *state, struct cursor *payload, struct error *error) {
    size_t rows;
    const uint8_t *columns = take_rows(payload, VALUES_ROW_SIZE, &rows);
    if (rows > state->values_due)
        return fail(error, "there are more values than their profile announced");
    struct profile *profile = state->profile;
    array_reserve(&profile->values, profile->values.count + rows);
    struct value *values = profile->values.items + profile->values.count;
    for (size_t i = 0; i < rows; i++) {
        uint32_t context = load_le32(columns + VALUES_CONTEXT * rows + 4 * i);
        uint32_t metric = load_le16(columns + VALUES_METRIC * rows + 2 * i);
        if (context >= id_list_count(&state->contexts) || metric >= state->metrics.count)
            return fail_undefined(error, "context or metric");
        values[i] =
            (struct value){id_list_get(&state->contexts, context), state->metrics.items[metric],
                           .address = load_le64(columns + VALUES_COST * rows + 8 * i)};
    }
    for (size_t i = 0; state->converts && i < rows; i++) {
        double factor = state->factors.items[load_le16(columns + VALUES_METRIC * rows + 2 * i)];
        if (factor != 1) /* the value may be an address otherwise */
            values[i].cost *= factor;
    }
    profile->values.count += rows;
    state->values_due -= rows;
    return true;
}

/* This block and the next two belong to the profile that follows them. */
static bool read_spreads(struct binary_decoder *state, struct cursor *payload,
                         struct error *error) {
    size_t rows;
    const uint8_t *columns = take_rows(payload, SPREADS_ROW_SIZE, &rows);
    for (size_t i = 0; i < rows; i++) {
        uint32_t context = load_le32(columns + SPREADS_CONTEXT * rows + 4 * i);
        uint32_t metric = load_le16(columns + SPREADS_METRIC * rows + 2 * i);
        if (context >= id_list_count(&state->contexts) || metric >= state->metrics.count)
            return fail_undefined(error, "context or metric");
        if (!decoder_check_unconverted(&state->base, state->metrics.items[metric],
                                       state->factors.items[metric], error))
            return false;
        struct stored_spread spread = {
            .context = id_list_get(&state->contexts, context),
            .metric = state->metrics.items[metric],
            .is_exclusive = columns[SPREADS_IS_EXCLUSIVE * rows + i],
            .sum = double_of_bits(load_le64(columns + SPREADS_SUM * rows + 8 * i)),
            .squares = double_of_bits(load_le64(columns + SPREADS_SQUARES * rows + 8 * i)),
            .least = double_of_bits(load_le64(columns + SPREADS_LEAST * rows + 8 * i)),
            .greatest = double_of_bits(load_le64(columns + SPREADS_GREATEST * rows + 8 * i)),
        };
        array_push(&state->profile->spreads, spread);
    }
    return true;
}

static bool read_held_trace(struct binary_decoder *state, struct cursor *payload,
                            struct error *error) {
    (void)error;
    buffer_add(&state->profile->trace.held, payload->at, cursor_left(payload));
    return true;
}

static bool read_messages(struct binary_decoder *state, struct cursor *payload,
                          struct error *error) {
    (void)error;
    size_t rows;
    const uint8_t *columns = take_rows(payload, MESSAGES_ROW_SIZE, &rows);
    for (size_t i = 0; i < rows; i++) {
        struct sent_messages messages = {load_le32(columns + MESSAGES_RECEIVER * rows + 4 * i),
                                         load_le64(columns + MESSAGES_COUNT * rows + 8 * i),
                                         load_le64(columns + MESSAGES_BYTES * rows + 8 * i)};
        array_push(&state->profile->messages, messages);
    }
    return true;
}

static bool read_part_totals(struct binary_decoder *state, struct cursor *payload,
                             struct error *error) {
    struct dataset *dataset = state->base.dataset;
    struct part_totals *totals = &dataset->part_totals;
    totals->column_count += cursor_le64(payload);
    totals->misses_directory |= cursor_u8(payload) != 0;
    for (uint32_t count = cursor_le32(payload); count > 0 && !payload->overrun; count--) {
        uint64_t profile_count = cursor_le64(payload);
        array_push(&totals->parts, (struct outlined_part){profile_count, cursor_le64(payload)});
    }
    struct cursor magnitudes = cursor_over(cursor_take(payload, cursor_le32(payload), 8));
    if (cursor_left(&magnitudes) / 8 > state->metrics.count ||
        cursor_left(payload) > 4 * id_list_count(&state->contexts))
        return fail_undefined(error, "context or metric");
    array_extend(&totals->magnitudes, metrics_count(&dataset->metrics));
    array_extend(&totals->value_counts, cct_size(&dataset->tree));
    for (size_t i = 0; cursor_left(&magnitudes); i++)
        totals->magnitudes.items[state->metrics.items[i]] +=
            double_of_bits(cursor_le64(&magnitudes)) * state->factors.items[i];
    for (size_t i = 0; cursor_left(payload); i++)
        totals->value_counts.items[id_list_get(&state->contexts, i)] += cursor_le32(payload);
    return true;
}

static bool read_trace_links(struct binary_decoder *state, struct cursor *payload,
                             struct error *error) {
    size_t rows;
    const uint8_t *columns = take_rows(payload, LINKS_ROW_SIZE, &rows);
    if (rows > state->links_due)
        return fail(error, "there are more trace ids than their profile announced");
    uint32_t id = 0;
    for (size_t i = 0; i < rows; i++) {
        uint32_t context = load_le32(columns + LINKS_CONTEXT * rows + 4 * i);
        if (context >= id_list_count(&state->contexts))
            return fail_undefined(error, "context");
        id += load_le32(columns + LINKS_ID_STEP * rows + 4 * i);
        array_push(&state->profile->trace_links,
                   (struct trace_link){id, id_list_get(&state->contexts, context)});
    }
    state->links_due -= rows;
    return true;
}

static bool read_population(struct binary_decoder *state, struct cursor *payload,
                            struct error *error) {
    uint32_t metric;
    if (!take_metric(state, payload, &metric, error))
        return false;
    struct population population;
    population.profiles = cursor_le64(payload);
    population.sampled_profiles = cursor_le64(payload);
    population.samples = cursor_le64(payload);
    population.period_sum = double_of_bits(cursor_le64(payload));
    population.is_multiplexed = cursor_u8(payload);
    population.sums = cursor_left(payload) ? cursor_u8(payload) : SUMS_NONE;
    return !state->base.takes_summaries ||
           decoder_add_population(&state->base, metric, &population, error);
}

static struct accumulator take_accumulator(struct cursor *numbers, uint32_t count,
                                           unsigned version) {
    struct accumulator accumulator = {.count = count};
    if (count > 0)
        accumulator.sum = double_of_bits(cursor_le64(numbers));
    if (count > 1) {
        accumulator.m2 = double_of_bits(cursor_le64(numbers));
        if (version == 1) /* it stored the sum of squares here */
            accumulator_set_squares(&accumulator, accumulator.m2);
        accumulator.least = double_of_bits(cursor_le64(numbers));
        accumulator.greatest = double_of_bits(cursor_le64(numbers));
    }
    return accumulator;
}

static bool read_summaries(struct binary_decoder *state, struct cursor *payload,
                           struct error *error) {
    size_t rows;
    const uint8_t *columns = take_rows(payload, SUMMARIES_ROW_SIZE, &rows);
    unsigned version = state->base.version;
    uint32_t context = 0;
    for (size_t i = 0; i < rows && state->base.takes_summaries; i++) {
        context += load_le32(columns + SUMMARIES_CONTEXT_STEP * rows + 4 * i);
        uint32_t metric = load_le16(columns + SUMMARIES_METRIC * rows + 2 * i);
        if (context >= id_list_count(&state->contexts) || metric >= state->metrics.count)
            return fail_undefined(error, "context or metric");
        if (!decoder_check_unconverted(&state->base, state->metrics.items[metric],
                                       state->factors.items[metric], error))
            return false;
        struct accumulator parts[SUMMARY_PARTS];
        parts[SUMMARY_INCLUSIVE] = take_accumulator(
            payload, load_le32(columns + SUMMARIES_INCLUSIVE_COUNT * rows + 4 * i), version);
        parts[SUMMARY_EXCLUSIVE] = take_accumulator(
            payload, load_le32(columns + SUMMARIES_EXCLUSIVE_COUNT * rows + 4 * i), version);
        if (!decoder_add_summary(&state->base, id_list_get(&state->contexts, context),
                                 state->metrics.items[metric], parts, error))
            return false;
    }
    return true;
}

static bool read_block(struct binary_decoder *state, uint32_t type, struct cursor *payload,
                       struct error *error) {
    static bool (*const readers[BLOCK_TYPES])(struct binary_decoder *, struct cursor *,
                                              struct error *) = {
        [BLOCK_TITLE] = read_title,
        [BLOCK_MEASUREMENT] = read_measurement,
        [BLOCK_METRIC] = read_metric,
        [BLOCK_NAMES] = read_names,
        [BLOCK_SCOPES] = read_scopes,
        [BLOCK_CONTEXTS] = read_contexts,
        [BLOCK_PROFILE] = read_profile,
        [BLOCK_VALUES] = read_values,
        [BLOCK_TRACE_LINKS] = read_trace_links,
        [BLOCK_POPULATION] = read_population,
        [BLOCK_SUMMARIES] = read_summaries,
        [BLOCK_SPREADS] = read_spreads,
        [BLOCK_HELD_TRACE] = read_held_trace,
        [BLOCK_MESSAGES] = read_messages,
        [BLOCK_PART_TOTALS] = read_part_totals,
    };
    if (type >= BLOCK_TYPES)
        return true;
    if ((state->values_due || state->links_due) && type != BLOCK_VALUES &&
        type != BLOCK_TRACE_LINKS)
        return fail(error, "a profile has fewer values than it announced");
    bool done = !readers[type] || readers[type](state, payload, error);
    return payload->overrun ? fail(error, "damaged: the block is too short") : done;
}

static enum stream_event next(struct decoder *decoder, struct profile *profile,
                              struct error *error) {
    struct binary_decoder *state = (struct binary_decoder *)decoder;
    state->profile = profile;
    for (bool has_profile = false; !has_profile || state->values_due || state->links_due;) {
        uint32_t type;
        struct cursor payload;
        if (!next_block(decoder, &type, &payload, error) ||
            !read_block(state, type, &payload, error))
            return STREAM_FAILED;
        if (type == BLOCK_END)
            return STREAM_END;
        has_profile |= type == BLOCK_PROFILE;
    }
    return STREAM_PROFILE;
}

static void finish(struct decoder *decoder) {
    struct binary_decoder *state = (struct binary_decoder *)decoder;
    array_free(&state->names);
    array_free(&state->scopes.later);
    array_free(&state->contexts.later);
    array_free(&state->metrics);
    array_free(&state->factors);
}

const struct decoding binary_decoding = {sizeof(struct binary_decoder), "block", begin, next,
                                         finish};
