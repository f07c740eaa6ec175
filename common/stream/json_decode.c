/* Reads the NDJSON encoding, as tools write it and as people edit it: fields in any order, optional
 * ones absent, and context ids with gaps. */
#include "base/id_map.h"
#include "base/text.h"
#include "cct/placeholder.h"
#include "stream/decoder.h"
#include "stream/held_trace.h"
#include "stream/json_record.h"

#include <inttypes.h>
#include <math.h>

struct json_decoder {
    struct decoder base;
    struct json_record record;
    bool is_held; /* the record ended a profile, and has yet to be dealt with */
    struct id_map contexts;
    struct profile *profile;
    bool has_profile;
    bool is_defined; /* the profile said so, and any further definition is the next profile's */
    uint64_t profile_id;
    double factor; /* of the metric that was named last: see decoder_add_metric() */
};

static bool check_fields(const struct json_decoder *state, struct error *error) {
    return !state->record.misfit ||
           fail(error, "\"%s\" is missing or has an impossible value", state->record.misfit);
}

static bool next_record(struct json_decoder *state, const char **type, struct error *error) {
    bool found = state->is_held;
    state->record.line = state->base.place;
    bool done = found || json_record_next(&state->record, state->base.source, &found, error);
    state->base.place = state->record.line;
    state->is_held = false;
    if (!done || !found)
        return done && decoder_fail_cut_short(error);
    json_require(&state->record, 0, "type");
    *type = json_get_text(&state->record, 0, "type");
    return check_fields(state, error);
}

/* The first element of an array that may be absent. */
static uint32_t first_of(struct json_record *record, const char *key) {
    uint32_t array = json_get_container(record, 0, key, JSON_ARRAY);
    return array ? json_first(record, array) : 0;
}

static uint32_t get_u32(struct json_record *record, uint32_t object, const char *key) {
    return (uint32_t)json_get_count(record, object, key, UINT32_MAX);
}

static uint64_t get_u64(struct json_record *record, uint32_t object, const char *key) {
    return json_get_count(record, object, key, UINT64_MAX);
}

static bool begin(struct decoder *decoder, struct error *error) {
    struct json_decoder *state = (struct json_decoder *)decoder;
    struct json_record *record = &state->record;
    const char *type;
    bool has_type = next_record(state, &type, error);
    if (!has_type && !record->misfit)
        return false;
    if (!has_type || strcmp(type, "stream") != 0)
        return fail(error, "this JSON is no profile or trace in any known format; a stream starts "
                           "with a record of type \"stream\"");
    json_require(record, 0, "version");
    json_require(record, 0, "stages");
    for (uint32_t stage = first_of(record, "stages"); stage; stage = json_next(record, stage)) {
        int position = text_find(stage_names, STAGE_FILTERS, json_get_text(record, stage, NULL));
        decoder->stages |= position < 0 ? 0 : 1U << position;
    }
    if (json_get_word(record, 0, "traces", trace_encoding_names, TRACE_ENCODING_HELD, 0))
        decoder->stages |= STAGE_TRACEDB;
    if (!json_get_bool(record, 0, "profiles", true))
        decoder->stages |= STAGE_DROP_PROFILES;
    if (json_get_bool(record, 0, "database", false))
        decoder->stages |= STAGE_DATABASE;
    uint64_t version = get_u64(record, 0, "version");
    return check_fields(state, error) && decoder_set_version(decoder, version, error);
}

static bool get_context(struct json_decoder *state, uint32_t object, const char *key,
                        uint32_t *context, struct error *error) {
    json_require(&state->record, object, key);
    uint64_t id = get_u64(&state->record, object, key);
    *context = id ? id_map_get(&state->contexts, id) : CCT_ROOT;
    return id == 0 || *context || fail(error, "context %" PRIu64 " has not been defined", id);
}

static bool get_metric(struct json_decoder *state, uint32_t object, const char *key,
                       uint32_t *metric, struct error *error) {
    json_require(&state->record, object, key);
    const char *name = json_get_text(&state->record, object, key);
    const struct metrics *metrics = &state->base.dataset->metrics;
    state->factor = 1;
    if (metrics_find(metrics, name, metric) ||
        metrics_find_clock(metrics, name, metric, &state->factor))
        return true;
    char *repaired = text_copy(bytes_of_string(name));
    bool found = metrics_find(metrics, repaired, metric);
    free(repaired);
    return found ||
           (check_fields(state, error) && fail(error, "metric '%s' has not been defined", name));
}

/* NULL if there is none. */
static char *get_path(struct json_record *record) {
    const char *text = json_get_text(record, 0, "path");
    return *text ? text_restore(text) : NULL;
}

static bool read_header_again(struct json_decoder *state, struct error *error) {
    (void)state;
    return decoder_fail_cut_short(error);
}

static bool read_title(struct json_decoder *state, struct error *error) {
    (void)error;
    dataset_offer_title(state->base.dataset,
                        bytes_of_string(json_get_text(&state->record, 0, "title")));
    return true;
}

static bool read_measurement(struct json_decoder *state, struct error *error) {
    struct json_record *record = &state->record;
    json_require(record, 0, "directory");
    struct measurement measurement = {
        .directory = text_restore(json_get_text(record, 0, "directory")),
        .group = copy_string(json_get_text(record, 0, "group")),
        .shard = get_u32(record, 0, "shard"),
        .shard_count = json_member(record, 0, "shards") ? get_u32(record, 0, "shards") : 1,
        .is_database = json_get_bool(record, 0, "database", false),
        .is_block = json_get_bool(record, 0, "block", false),
        .used_files = copy_string(json_get_text(record, 0, "used")),
        .refused_files = copy_string(json_get_text(record, 0, "refused")),
    };
    return decoder_add_measurement(&state->base, &measurement, error);
}

static bool read_metric(struct json_decoder *state, struct error *error) {
    struct json_record *record = &state->record;
    struct metric metric = {
        .name = json_get_text(record, 0, "name"),
        .description = json_get_text(record, 0, "description"),
        .formula = json_get_text(record, 0, "formula"),
        .format = json_get_text(record, 0, "format"),
        .group = json_get_text(record, 0, "group"),
        .period = json_member(record, 0, "period") ? get_u64(record, 0, "period") : 1,
        .unit.quantity =
            json_get_word(record, 0, "measures", quantity_names, QUANTITIES, QUANTITY_COUNT),
        .visibility = (uint8_t)json_get_word(record, 0, "show", visibility_names,
                                             METRIC_VISIBILITIES, METRIC_SHOWN),
        .combination = (uint8_t)json_get_word(record, 0, "combine", combination_names, COMBINATIONS,
                                              COMBINED_SUM),
        .shows_percent = json_get_bool(record, 0, "percent", true),
        .moves_to_function = json_get_bool(record, 0, "moves_to_function", false),
        .is_address = json_get_bool(record, 0, "is_address", false),
    };
    uint32_t id;
    return decoder_add_metric(&state->base, &metric, &id, &state->factor, error);
}

static enum relation usual_relation(enum scope_kind kind, const struct scope *parent) {
    bool is_enclosed = kind == SCOPE_LOOP || kind == SCOPE_LINE || kind == SCOPE_GUARD ||
                       (kind == SCOPE_INSTRUCTION && parent->kind == SCOPE_LINE);
    return is_enclosed ? RELATION_ENCLOSED : RELATION_CALLED;
}

static struct scope get_scope(struct json_decoder *state, uint32_t parent) {
    struct json_record *record = &state->record;
    struct names *names = &state->base.dataset->scopes.names;
    json_require(record, 0, "kind");
    enum scope_kind kind = json_get_word(record, 0, "kind", scope_kind_names, SCOPE_KINDS, 0);
    bool is_instruction = kind == SCOPE_INSTRUCTION; /* whose name is only a label */
    enum relation relation = usual_relation(kind, cct_scope(&state->base.dataset->tree, parent));
    struct scope scope = {
        .kind = (uint8_t)kind,
        .relation =
            (uint8_t)json_get_word(record, 0, "relation", relation_names, RELATIONS, relation),
        .role = (uint8_t)json_get_word(record, 0, "role", role_names, ROLES,
                                       is_instruction ? ROLE_SAMPLE : ROLE_NONE),
        .region = (uint8_t)json_get_word(record, 0, "region", region_kind_names, REGION_KINDS, 0),
        .line = get_u32(record, 0, "line"),
        .address = kind == SCOPE_ENTRY ? json_get_word(record, 0, "name", entry_point_names,
                                                       ENTRY_POINTS, ENTRY_POINTS)
                                       : get_u64(record, 0, "address"),
    };
    scope.name = names_add(names, json_get_text(record, 0, is_instruction ? "unwinding" : "name"));
    scope.file = names_add(names, json_get_text(record, 0, is_instruction ? "symbol" : "file"));
    scope.module = names_add(names, json_get_text(record, 0, "module"));
    scope.group = names_add(
        names, json_get_text(record, 0, scope_is_enclosed_instruction(&scope) ? "mix" : "group"));
    return scope;
}

static bool restarts_numbering(struct json_decoder *state) {
    return !(state->base.stages & STAGE_MERGE) && get_u64(&state->record, 0, "id") == 1;
}

static bool read_context(struct json_decoder *state, struct error *error) {
    json_require(&state->record, 0, "id");
    uint64_t id = get_u64(&state->record, 0, "id");
    if (restarts_numbering(state)) {
        decoder_restart_numbering(&state->base);
        id_map_clear(&state->contexts);
    }
    uint32_t parent;
    uint32_t scope;
    if (!get_context(state, 0, "parent", &parent, error) ||
        !decoder_add_scope(&state->base, get_scope(state, parent), &scope, error))
        return false;
    uint32_t *context = id_map_place(&state->contexts, id);
    if (id == 0 || (*context && state->base.stages & STAGE_MERGE))
        return fail(error, "context %" PRIu64 " is defined twice", id);
    *context = decoder_add_context(&state->base, parent, scope);
    return *context == id || !(state->base.stages & STAGE_TRACE_REWRITE) ||
           fail(error, "the contexts were changed after hpc-trace-rewrite, which fixes their ids");
}

static void get_tuple(struct json_record *record, struct profile *profile) {
    for (uint32_t node = first_of(record, "tuple"); node; node = json_next(record, node)) {
        json_require(record, node, "kind");
        struct identifier identifier = {
            .kind = (uint16_t)json_get_word(record, node, "kind", identifier_kind_names,
                                            IDENTIFIER_KINDS, 0),
            .mode = (uint8_t)json_get_count(record, node, "mode", IDENTIFIER_MODES - 1),
            .physical = get_u64(record, node, "physical"),
            .logical = get_u64(record, node, "logical"),
        };
        array_push(&profile->tuple, identifier);
    }
}

static bool get_metrics(struct json_decoder *state, struct error *error) {
    struct json_record *record = &state->record;
    struct profile *profile = state->profile;
    if (!json_member(record, 0, "metrics")) {
        for (uint32_t id = 0; id < metrics_count(&state->base.dataset->metrics); id++)
            array_push(&profile->metrics, id);
    }
    for (uint32_t node = first_of(record, "metrics"); node; node = json_next(record, node)) {
        uint32_t metric;
        if (!get_metric(state, node, NULL, &metric, error))
            return false;
        array_push(&profile->metrics, metric);
    }
    for (uint32_t node = first_of(record, "sampling"); node; node = json_next(record, node)) {
        struct sampling sampling = {
            .is_multiplexed = json_get_bool(record, node, "multiplexed", false),
            .samples = get_u64(record, node, "samples"),
            .mean_period = json_get_number(record, node, "mean_period"),
        };
        if (!get_metric(state, node, "metric", &sampling.metric, error))
            return false;
        if (!cost_is_valid(sampling.mean_period))
            return fail(error, "a mean period is out of range");
        array_push(&profile->samplings, sampling);
    }
    return true;
}

static bool read_profile(struct json_decoder *state, struct error *error) {
    static const char *const keys[] = {[PROFILE_PROGRAM] = "program",
                                       [PROFILE_HOST] = "host",
                                       [PROFILE_GROUP] = "group",
                                       [PROFILE_FORMAT] = "format",
                                       [PROFILE_RUN] = "run"};
    struct json_record *record = &state->record;
    struct profile *profile = state->profile;
    json_require(record, 0, "id");
    state->has_profile = true;
    state->is_defined = json_get_bool(record, 0, "defined", false);
    state->profile_id = get_u64(record, 0, "id");
    profile->rank = get_u32(record, 0, "rank");
    profile->thread = get_u32(record, 0, "thread");
    profile->has_no_rank = !json_get_bool(record, 0, "ranked", true);
    profile->role = json_get_word(record, 0, "role", thread_role_names, THREAD_ROLES, 0);
    profile->device = get_u32(record, 0, "device");
    profile->span = (struct time_span){get_u64(record, 0, "start"), get_u64(record, 0, "end")};
    profile->is_sum = json_member(record, 0, "sum_of");
    profile->summed_threads = get_u32(record, 0, "sum_of");
    profile->pid = get_u64(record, 0, "pid");
    for (enum profile_string which = 0; which < LENGTH(keys); which++)
        profile_set_string(profile, which, bytes_of_string(json_get_text(record, 0, keys[which])));
    replace_string(&profile->strings[PROFILE_PATH], get_path(record));
    get_tuple(record, profile);
    return get_metrics(state, error);
}

static bool check_owner(struct json_decoder *state, struct error *error) {
    json_require(&state->record, 0, "profile");
    uint64_t id = get_u64(&state->record, 0, "profile");
    return (state->has_profile && id == state->profile_id) ||
           fail(error, "the records of profile %" PRIu64 " must follow it, and stay together", id);
}

static bool read_value(struct json_decoder *state, struct error *error) {
    struct value value;
    if (!check_owner(state, error) || !get_context(state, 0, "context", &value.context, error) ||
        !get_metric(state, 0, "metric", &value.metric, error))
        return false;
    json_require(&state->record, 0, "value");
    if (metrics_get(&state->base.dataset->metrics, value.metric)->is_address)
        value.address = get_u64(&state->record, 0, "value");
    else
        value.cost = json_get_number(&state->record, 0, "value") * state->factor;
    array_push(&state->profile->values, value);
    return true;
}

static double get_or(struct json_record *record, uint32_t object, const char *key, double absent) {
    return json_member(record, object, key) ? json_get_number(record, object, key) : absent;
}

static bool read_spread(struct json_decoder *state, struct error *error) {
    struct json_record *record = &state->record;
    json_require(record, 0, "sum");
    struct stored_spread spread = {
        .is_exclusive = json_get_bool(record, 0, "exclusive", false),
        .sum = json_get_number(record, 0, "sum"),
        .squares = get_or(record, 0, "squares", INFINITY),
        .least = get_or(record, 0, "least", -INFINITY),
        .greatest = get_or(record, 0, "greatest", INFINITY),
    };
    if (!check_owner(state, error) || !get_context(state, 0, "context", &spread.context, error) ||
        !get_metric(state, 0, "metric", &spread.metric, error) ||
        !decoder_check_unconverted(&state->base, spread.metric, state->factor, error))
        return false;
    array_push(&state->profile->spreads, spread);
    return true;
}

static bool read_trace(struct json_decoder *state, struct error *error) {
    struct json_record *record = &state->record;
    if (!check_owner(state, error))
        return false;
    static const char *const units[] = {"ns", "us"};
    struct trace_source *trace = &state->profile->trace;
    replace_string(&trace->path, get_path(record));
    trace->offset = get_u64(record, 0, "offset");
    trace->length = get_u64(record, 0, "length");
    trace->encoding = json_get_word(record, 0, "encoding", trace_encoding_names, TRACE_ENCODINGS,
                                    trace->encoding);
    trace->counts_microseconds = json_get_word(record, 0, "unit", units, LENGTH(units), 0);
    if (trace->held.count == 0) {
        trace->start = get_u64(record, 0, "start");
        trace->end = get_u64(record, 0, "end");
    }
    uint32_t id = first_of(record, "ids");
    uint32_t context = first_of(record, "contexts");
    for (; id && context; id = json_next(record, id), context = json_next(record, context)) {
        struct trace_link link = {.id = get_u32(record, id, NULL)};
        if (!get_context(state, context, NULL, &link.context, error))
            return false;
        array_push(&state->profile->trace_links, link);
    }
    return id == context || fail(error, "\"ids\" and \"contexts\" differ in length");
}

static bool read_events(struct json_decoder *state, struct error *error) {
    struct json_record *record = &state->record;
    struct trace_source *trace = &state->profile->trace;
    json_require(record, 0, "start");
    uint64_t time = get_u64(record, 0, "start");
    bool is_ordered = trace->held.count == 0 || time >= trace->end;
    ARRAY(struct trace_record) events = {0};
    uint32_t step = first_of(record, "steps");
    uint32_t id = first_of(record, "ids");
    for (; step && id; step = json_next(record, step), id = json_next(record, id)) {
        is_ordered &= !__builtin_add_overflow(time, get_u64(record, step, NULL), &time);
        array_push(&events, (struct trace_record){time, get_u32(record, id, NULL)});
    }
    for (size_t done = 0; is_ordered && done < events.count; done += HELD_CHUNK_RECORDS)
        held_trace_append(trace, events.items + done, MIN(events.count - done, HELD_CHUNK_RECORDS));
    array_free(&events);
    if (step != id)
        return fail(error, "\"steps\" and \"ids\" differ in length");
    return check_owner(state, error) &&
           (is_ordered || fail(error, "the events are not in order of time"));
}

static bool read_messages(struct json_decoder *state, struct error *error) {
    struct json_record *record = &state->record;
    json_require(record, 0, "receiver");
    struct sent_messages messages = {get_u32(record, 0, "receiver"), get_u64(record, 0, "count"),
                                     get_u64(record, 0, "bytes")};
    array_push(&state->profile->messages, messages);
    return check_owner(state, error);
}

/* Any figure but the sum may be unknown, as it often is with sums of threads. */
static struct accumulator get_accumulator(struct json_record *record, const char *key) {
    json_require(record, 0, key);
    uint32_t part = json_get_container(record, 0, key, JSON_OBJECT);
    bool is_of_sums = json_member(record, part, "sum_of");
    const char *count_key = is_of_sums ? "sum_of" : "count";
    json_require(record, part, "sum");
    json_require(record, part, count_key);
    struct accumulator accumulator = {get_u32(record, part, count_key),
                                      .sum = json_get_number(record, part, "sum")};
    if (accumulator.count <= 1 && is_of_sums)
        return accumulator.sum != 0 ? accumulator_of(accumulator.sum) : (struct accumulator){0};
    if (accumulator.count <= 1)
        return accumulator;
    if (json_member(record, part, "m2") || is_of_sums)
        accumulator.m2 = get_or(record, part, "m2", INFINITY);
    else
        accumulator_set_squares(&accumulator, get_or(record, part, "squares", INFINITY));
    accumulator.least = get_or(record, part, "least", -INFINITY);
    accumulator.greatest = get_or(record, part, "greatest", INFINITY);
    return accumulator;
}

static struct population get_population(struct json_record *record) {
    struct population population = {.profiles = get_u64(record, 0, "profiles")};
    if (!json_member(record, json_get_container(record, 0, "inclusive", JSON_OBJECT), "sum_of"))
        json_require(record, 0, "profiles");
    else if (population.profiles)
        population.sums = SUMS_COUNTED;
    else
        population = (struct population){.profiles = 1, .sums = SUMS_UNCOUNTED};
    uint32_t sampling = json_get_container(record, 0, "sampling", JSON_OBJECT);
    if (sampling) {
        population.sampled_profiles = get_u64(record, sampling, "profiles");
        population.samples = get_u64(record, sampling, "samples");
        population.period_sum = json_get_number(record, sampling, "period_sum");
        population.is_multiplexed = json_get_bool(record, sampling, "multiplexed", false);
    }
    return population;
}

static bool read_summary(struct json_decoder *state, struct error *error) {
    uint32_t context;
    uint32_t metric;
    if (!state->base.takes_summaries)
        return true;
    if (!get_context(state, 0, "context", &context, error) ||
        !get_metric(state, 0, "metric", &metric, error) ||
        !decoder_check_unconverted(&state->base, metric, state->factor, error))
        return false;
    if (metric_is_derived(metrics_get(&state->base.dataset->metrics, metric)))
        return true; /* it follows from the others */
    struct accumulator parts[SUMMARY_PARTS];
    parts[SUMMARY_INCLUSIVE] = get_accumulator(&state->record, "inclusive");
    parts[SUMMARY_EXCLUSIVE] = get_accumulator(&state->record, "exclusive");
    if (context == CCT_ROOT) {
        struct population population = get_population(&state->record);
        if (!decoder_add_population(&state->base, metric, &population, error))
            return false;
    }
    return decoder_add_summary(&state->base, context, metric, parts, error);
}

/* How a record stands to the profile before it. */
enum sequel {
    SEQUEL_PART,
    SEQUEL_DEFINITION,
    SEQUEL_END,
};

static const struct record_type {
    const char *name;
    bool (*read)(struct json_decoder *, struct error *); /* NULL for the end */
    enum sequel sequel;
} record_types[] = {
    {"value", read_value, SEQUEL_PART},
    {"context", read_context, SEQUEL_DEFINITION},
    {"summary", read_summary, SEQUEL_END},
    {"profile", read_profile, SEQUEL_END},
    {"trace", read_trace, SEQUEL_PART},
    {"metric", read_metric, SEQUEL_DEFINITION},
    {"title", read_title, SEQUEL_DEFINITION},
    {"measurement", read_measurement, SEQUEL_DEFINITION},
    {"stream", read_header_again, SEQUEL_END},
    {"spread", read_spread, SEQUEL_PART},
    {"events", read_events, SEQUEL_PART},
    {"messages", read_messages, SEQUEL_PART},
    {"end", NULL, SEQUEL_END},
};

/* People also write definitions after the profile that needs them. */
static bool ends_profile(struct json_decoder *state, const struct record_type *type) {
    if (type->sequel != SEQUEL_DEFINITION)
        return type->sequel == SEQUEL_END;
    return state->is_defined || (type->read == read_context && restarts_numbering(state) &&
                                 state->profile->values.count + state->profile->spreads.count +
                                         state->profile->trace_links.count >
                                     0);
}

static const struct record_type *find_type(const char *name) {
    for (size_t i = 0; i < LENGTH(record_types); i++) {
        if (strcmp(record_types[i].name, name) == 0)
            return &record_types[i];
    }
    return NULL;
}

static enum stream_event next(struct decoder *decoder, struct profile *profile,
                              struct error *error) {
    struct json_decoder *state = (struct json_decoder *)decoder;
    state->profile = profile;
    state->has_profile = false;
    for (const char *name; next_record(state, &name, error);) {
        const struct record_type *type = find_type(name);
        if (!type)
            continue;
        state->is_held = state->has_profile && ends_profile(state, type);
        if (state->is_held)
            return STREAM_PROFILE;
        if (!type->read)
            return STREAM_END;
        bool done = type->read(state, error);
        if (!check_fields(state, error) || !done)
            break;
    }
    return STREAM_FAILED;
}

static void finish(struct decoder *decoder) {
    struct json_decoder *state = (struct json_decoder *)decoder;
    json_record_free(&state->record);
    id_map_free(&state->contexts);
}

const struct decoding json_decoding = {sizeof(struct json_decoder), "line", begin, next, finish};
