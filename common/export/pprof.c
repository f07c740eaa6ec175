/* pprof's profile.proto: a protocol buffer, compressed with gzip. A location is a line of a
 * function, a function is one of the run's in one file, and a mapping is a module. */
#include "base/file.h"
#include "base/leb128.h"
#include "base/text.h"
#include "export/costs.h"
#include "export/export.h"
#include "metric/metric.h"

#define ZLIB_CONST
#include <zlib.h>

/* The field numbers of each message. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING_TABLE = 6,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,

    VALUE_TYPE_TYPE = 1,
    VALUE_TYPE_UNIT = 2,

    SAMPLE_LOCATION_ID = 1,
    SAMPLE_VALUE = 2,
    SAMPLE_LABEL = 3,

    LABEL_KEY = 1,
    LABEL_STRING = 2,

    MAPPING_ID = 1,
    MAPPING_FILENAME = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_INLINE_FRAMES = 10,

    LOCATION_ID = 1,
    LOCATION_MAPPING_ID = 2,
    LOCATION_LINE = 4,

    LINE_FUNCTION_ID = 1,
    LINE_LINE = 2,

    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILENAME = 4,
    FUNCTION_START_LINE = 5,
};

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
    CHUNK_SIZE = 64 * 1024,
    GZIP_WINDOW = 16 + MAX_WBITS,
    ZLIB_MEMORY_LEVEL = 8,
    /* Every sample has a value of every type, so the size would be stacks times metrics. The
     * metrics beyond these share one more type, in samples that a label tells apart. */
    MOST_SAMPLE_TYPES = 64,
};

struct pprof {
    struct stack_costs costs;
    struct output *output;
    z_stream gzip;
    struct buffer profile; /* the part that has yet to be compressed */
    struct buffer message, inner;
    struct names strings;
    struct id_map functions, mappings, locations;
    size_t type_count;           /* the columns that have a sample type of their own */
    uint32_t *location_of_stack; /* 0 until it is needed */
};

static inline void add_varint(struct buffer *buffer, uint64_t number) {
    uint8_t *end = store_uleb128(buffer_claim(buffer, LEB128_MOST_SIZE), number);
    buffer->count = (size_t)(end - buffer->items);
}

static void add_number(struct buffer *message, unsigned field, uint64_t number) {
    add_varint(message, field << 3 | WIRE_VARINT);
    add_varint(message, number);
}

static void add_bytes(struct buffer *message, unsigned field, struct bytes bytes) {
    add_varint(message, field << 3 | WIRE_BYTES);
    add_varint(message, bytes.size);
    buffer_add(message, bytes.data, bytes.size);
}

/* Empties `part`. */
static void add_part(struct buffer *message, unsigned field, struct buffer *part) {
    add_bytes(message, field, buffer_bytes(part));
    part->count = 0;
}

static void add_string(struct pprof *pprof, unsigned field, const char *text) {
    add_number(&pprof->message, field, names_add(&pprof->strings, text));
}

static bool compress_profile(struct pprof *pprof, int flush, struct error *error) {
    if (flush == Z_NO_FLUSH && pprof->profile.count < CHUNK_SIZE)
        return true;
    struct buffer *pending = &pprof->output->pending;
    pprof->gzip.next_in = pprof->profile.items;
    pprof->gzip.avail_in = (uInt)pprof->profile.count;
    do {
        pprof->gzip.next_out = buffer_claim(pending, CHUNK_SIZE);
        pprof->gzip.avail_out = CHUNK_SIZE;
        deflate(&pprof->gzip, flush);
        pending->count -= pprof->gzip.avail_out;
    } while (pprof->gzip.avail_out == 0);
    pprof->profile.count = 0;
    return output_drain(pprof->output, error);
}

static char *unit_name(const struct integer_column *column, const struct metric *metric) {
    static const char *const times[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    if (column->is_time && column->exponent <= 0)
        return copy_string(times[(column->exponent - NANOSECOND_EXPONENT) / 3]);
    const char *unit = metric->unit.quantity == QUANTITY_BYTES ? "bytes" : "count";
    if (column->exponent == 0)
        return copy_string(unit);
    return format_string("x1e%d %s", column->exponent, column->is_time ? "seconds" : unit);
}

/* A time's name loses its unit, unless it could then be taken for another. */
static uint32_t add_type_name(struct pprof *pprof, const struct integer_column *column) {
    const char *name = metrics_get(pprof->costs.metrics, column->metric)->name;
    char *stem = copy_bytes(name, metric_stem_length(name));
    uint32_t other;
    bool is_free =
        !metrics_find(pprof->costs.metrics, stem, &other) && !names_find(&pprof->strings, stem);
    uint32_t id = names_add(&pprof->strings, column->is_time && is_free ? stem : name);
    free(stem);
    return id;
}

static void add_sample_types(struct pprof *pprof) {
    for (size_t i = 0; i < pprof->type_count; i++) {
        const struct integer_column *column = &pprof->costs.columns.items[i];
        uint32_t name = add_type_name(pprof, column);
        char *unit = unit_name(column, metrics_get(pprof->costs.metrics, column->metric));
        add_number(&pprof->message, VALUE_TYPE_TYPE, name);
        add_string(pprof, VALUE_TYPE_UNIT, unit);
        add_part(&pprof->profile, PROFILE_SAMPLE_TYPE, &pprof->message);
        if (i == 0)
            add_number(&pprof->profile, PROFILE_DEFAULT_SAMPLE_TYPE, name);
        free(unit);
    }
    if (pprof->type_count < pprof->costs.columns.count) {
        add_string(pprof, VALUE_TYPE_TYPE, "other metrics");
        add_string(pprof, VALUE_TYPE_UNIT, "count");
        add_part(&pprof->profile, PROFILE_SAMPLE_TYPE, &pprof->message);
    }
}

/* A mapping says that it has all symbols, so that pprof does not look for them in the binary. */
static uint32_t find_mapping(struct pprof *pprof, const char *module) {
    if (!module[0])
        return 0;
    bool is_new;
    uint32_t id = id_map_number(&pprof->mappings, names_add(&pprof->strings, module), &is_new);
    if (is_new) {
        add_number(&pprof->message, MAPPING_ID, id);
        add_string(pprof, MAPPING_FILENAME, module);
        for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
            add_number(&pprof->message, field, true);
        add_part(&pprof->profile, PROFILE_MAPPING, &pprof->message);
    }
    return id;
}

/* pprof takes the first mapping for the program. */
static void add_program_mapping(struct pprof *pprof, const char *title) {
    const struct run *run = pprof->costs.run;
    for (uint32_t id = 1; title && id < run_function_count(run); id++) {
        if (strcmp(path_base(run_function_place(run, id).module), title) == 0)
            find_mapping(pprof, run_function_place(run, id).module);
    }
}

/* With a system name, pprof would cut all that is in <> or () from the name. */
static uint32_t find_function(struct pprof *pprof, const struct place *place) {
    uint64_t key = id_map_key(place->function, names_add(&pprof->strings, place->file));
    bool is_new;
    uint32_t id = id_map_number(&pprof->functions, key, &is_new);
    if (is_new) {
        struct place definition = run_function_place(pprof->costs.run, place->function);
        add_number(&pprof->message, FUNCTION_ID, id);
        add_string(pprof, FUNCTION_NAME, stack_name(place));
        add_string(pprof, FUNCTION_FILENAME, place->file);
        if (strcmp(definition.file, place->file) == 0)
            add_number(&pprof->message, FUNCTION_START_LINE, definition.line);
        add_part(&pprof->profile, PROFILE_FUNCTION, &pprof->message);
    }
    return id;
}

static uint32_t find_location(struct pprof *pprof, const struct place *place) {
    uint32_t function = find_function(pprof, place);
    bool is_new;
    uint32_t id = id_map_number(&pprof->locations, id_map_key(function, place->line), &is_new);
    if (is_new) {
        uint32_t mapping = find_mapping(pprof, place->module);
        add_number(&pprof->inner, LINE_FUNCTION_ID, function);
        add_number(&pprof->inner, LINE_LINE, place->line);
        add_number(&pprof->message, LOCATION_ID, id);
        add_number(&pprof->message, LOCATION_MAPPING_ID, mapping);
        add_part(&pprof->message, LOCATION_LINE, &pprof->inner);
        add_part(&pprof->profile, PROFILE_LOCATION, &pprof->message);
    }
    return id;
}

/* The row at which the function of this row was called: a line, a loop or a function; or 0. */
static uint32_t calling_row(const struct row *stacks, uint32_t row) {
    while (stacks[row].is_loop || stacks[row].is_line)
        row = stacks[row].parent;
    return stacks[row].parent;
}

static void add_locations(struct pprof *pprof, uint32_t stack) {
    const struct row *stacks = pprof->costs.stacks.rows.items;
    uint32_t *locations = pprof->location_of_stack;
    for (uint32_t row = stack; row && !locations[row]; row = calling_row(stacks, row)) {
        struct place place = view_place(&pprof->costs.stacks, row);
        locations[row] = find_location(pprof, &place);
    }
    for (uint32_t row = stack; row; row = calling_row(stacks, row))
        add_varint(&pprof->inner, locations[row]);
    add_part(&pprof->message, SAMPLE_LOCATION_ID, &pprof->inner);
}

static void add_values(struct pprof *pprof, const int64_t *values) {
    size_t count = MIN(pprof->costs.columns.count, MOST_SAMPLE_TYPES + 1);
    for (size_t i = 0; i < count; i++)
        add_varint(&pprof->inner, (uint64_t)values[i]);
    add_part(&pprof->message, SAMPLE_VALUE, &pprof->inner);
}

static void add_sample(struct pprof *pprof, uint32_t stack) {
    int64_t values[MOST_SAMPLE_TYPES + 1] = {0};
    bool has_value = false;
    for (size_t i = 0; i < pprof->type_count; i++) {
        values[i] = stack_costs_take(&pprof->costs, stack, i);
        has_value |= values[i] != 0;
    }
    if (!has_value)
        return;
    add_locations(pprof, stack);
    add_values(pprof, values);
    add_part(&pprof->profile, PROFILE_SAMPLE, &pprof->message);
}

static void add_label(struct pprof *pprof, const char *key, const char *text) {
    add_number(&pprof->inner, LABEL_KEY, names_add(&pprof->strings, key));
    add_number(&pprof->inner, LABEL_STRING, names_add(&pprof->strings, text));
    add_part(&pprof->message, SAMPLE_LABEL, &pprof->inner);
}

static void add_labelled_sample(struct pprof *pprof, uint32_t stack, size_t column) {
    const struct integer_column *integers = &pprof->costs.columns.items[column];
    const struct metric *metric = metrics_get(pprof->costs.metrics, integers->metric);
    int64_t values[MOST_SAMPLE_TYPES + 1] = {0};
    values[MOST_SAMPLE_TYPES] = stack_costs_take(&pprof->costs, stack, column);
    char *unit = unit_name(integers, metric);
    add_locations(pprof, stack);
    add_values(pprof, values);
    add_label(pprof, "metric", metric->name);
    add_label(pprof, "unit", unit);
    add_part(&pprof->profile, PROFILE_SAMPLE, &pprof->message);
    free(unit);
}

static bool add_labelled_samples(struct pprof *pprof, struct error *error) {
    const struct stack_costs *costs = &pprof->costs;
    size_t *columns = allocate(metrics_count(costs->metrics), sizeof *columns); /* by metric */
    for (size_t i = pprof->type_count; i < costs->columns.count; i++)
        columns[costs->columns.items[i].metric] = i;
    bool done = true;
    for (size_t i = 0; done && i < costs->sums.count; i++) {
        const struct row_cost *sum = &costs->sums.items[i];
        if (columns[sum->metric])
            add_labelled_sample(pprof, sum->row, columns[sum->metric]);
        done = compress_profile(pprof, Z_NO_FLUSH, error);
    }
    free(columns);
    return done;
}

static bool write_profile(struct pprof *pprof, const char *title, struct error *error) {
    size_t stack_count = pprof->costs.stacks.rows.count;
    pprof->location_of_stack = allocate(stack_count, sizeof(uint32_t));
    pprof->type_count = MIN(pprof->costs.columns.count, MOST_SAMPLE_TYPES);
    add_sample_types(pprof);
    add_program_mapping(pprof, title);
    bool done = true;
    for (uint32_t stack = 1; done && stack < stack_count; stack++) {
        if (pprof->costs.has_cost.items[stack])
            add_sample(pprof, stack);
        done = compress_profile(pprof, Z_NO_FLUSH, error);
    }
    done = done && add_labelled_samples(pprof, error);
    for (uint32_t id = 0; done && id < names_count(&pprof->strings); id++) {
        add_bytes(&pprof->profile, PROFILE_STRING_TABLE,
                  bytes_of_string(names_get(&pprof->strings, id)));
        done = compress_profile(pprof, Z_NO_FLUSH, error);
    }
    return done && compress_profile(pprof, Z_FINISH, error);
}

bool export_pprof(const struct run *run, const char *metric, struct output *output,
                  struct error *error) {
    struct pprof pprof = {.output = output};
    if (deflateInit2(&pprof.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, ZLIB_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return fail(error, "out of memory");
    struct stack_costs_options options = {.keeps_lines = true, .wants_all_metrics = !metric};
    bool done = stack_costs_make(&pprof.costs, run, metric, options, error) &&
                write_profile(&pprof, run->dataset.title, error);
    deflateEnd(&pprof.gzip);
    stack_costs_free(&pprof.costs);
    array_free(&pprof.profile);
    array_free(&pprof.message);
    array_free(&pprof.inner);
    names_free(&pprof.strings);
    id_map_free(&pprof.functions);
    id_map_free(&pprof.mappings);
    id_map_free(&pprof.locations);
    free(pprof.location_of_stack);
    return done;
}
