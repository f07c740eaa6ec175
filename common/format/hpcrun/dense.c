/* The dense layout of .hpcrun, versions 02.00 to 03.10: epochs of nodes with a value for every
 * metric. One version number covers several dialects, so each candidate is tried for fit. */
#include "format/hpcrun/parts.h"

#include "base/number.h"

struct dialect {
    const char *version;
    bool has_sampling;
    unsigned type_size; /* of a node's node_type, which only the data-centric branch wrote */
};

static const struct dialect dialects[] = {
    {"02.00", true, 0}, {"02.00", false, 0}, {"02.00", true, 2}, {"02.00", true, 4},
    {"02.10", true, 4}, {"03.00", true, 0},  {"03.00", true, 4}, {"03.10", true, 4},
};

enum {
    PLAIN_NODE_SIZE = 18,
    LOGICAL_FIELDS_SIZE = 20,
};

/* The bits of a node's type that matter here. Allocation sites and accesses are ordinary calls. */
enum {
    TYPE_VARIABLE = 4,
    TYPE_SEPARATE_ROOT = 16,
};

struct epoch {
    bool is_logical, has_values;
    struct bytes metrics, nodes;
    size_t node_size;
};

/* Reads the load map and finds the rest. False if the dialect does not fit. */
static bool take_epoch(struct hpcrun_reader *reader, const struct dialect *dialect,
                       struct cursor *cursor, struct epoch *epoch) {
    if (!bytes_are(cursor_take(cursor, 8, 1), EPOCH_TAG))
        return false;
    uint64_t flags = cursor_be64(cursor);
    *epoch = (struct epoch){.is_logical = (flags | flags >> 63) & 1, .has_values = true};
    cursor_be64(cursor); /* granularity */
    uint32_t return_offset = cursor_be32(cursor);
    reader->return_offset = MAX(return_offset, 1);
    for (uint32_t pairs = cursor_be32(cursor); pairs > 0 && !cursor->overrun; pairs--) {
        struct bytes name = cursor_be_string(cursor);
        struct bytes value = cursor_be_string(cursor);
        if (bytes_are(name, "is-virtual-metrics") && !bytes_are(value, "0"))
            epoch->has_values = false;
    }
    epoch->metrics = hpcrun_skip_metrics(reader, cursor, dialect->has_sampling);
    if (cursor->overrun || !hpcrun_read_load_map(reader, cursor))
        return false;
    epoch->node_size = dialect->type_size + PLAIN_NODE_SIZE +
                       (epoch->is_logical ? LOGICAL_FIELDS_SIZE : 0) +
                       (epoch->has_values ? 8 * (size_t)load_be32(epoch->metrics.data) : 0);
    epoch->nodes = cursor_take(cursor, cursor_be64(cursor), epoch->node_size);
    return !cursor->overrun;
}

static bool fits(struct hpcrun_reader *reader, const struct dialect *dialect,
                 struct cursor cursor) {
    struct epoch epoch;
    while (cursor_left(&cursor)) {
        if (!take_epoch(reader, dialect, &cursor, &epoch))
            return false;
    }
    return true;
}

/* In metric order, each formula seeing the results of those before it. */
static void apply_node_formulas(const struct hpcrun_reader *reader, const uint8_t *stored,
                                double *numbers) {
    const struct hpcrun_column *columns = reader->columns.items;
    for (size_t i = 0; i < reader->columns.count; i++)
        numbers[i] = hpcrun_number(&columns[i], load_be64(stored + 8 * i));
    for (size_t i = 0; i < reader->columns.count; i++) {
        double result;
        if (columns[i].node_formula.steps.count &&
            formula_evaluate(&columns[i].node_formula, numbers, &result))
            numbers[i] = result;
    }
}

static bool read_values(struct hpcrun_reader *reader, struct hpcrun_node *node,
                        const uint8_t *stored, double *numbers, struct error *error) {
    if (reader->has_node_formulas)
        apply_node_formulas(reader, stored, numbers);
    for (size_t i = 0; i < reader->columns.count; i++) {
        const struct hpcrun_column *column = &reader->columns.items[i];
        uint64_t bits = load_be64(stored + 8 * i);
        struct hpcrun_column computed;
        if (column->node_formula.steps.count && column->format != VALUE_ADDRESS) {
            computed = *column;
            computed.format = VALUE_REAL;
            column = &computed;
            bits = bits_of_double(numbers[i]);
        }
        if (bits && !hpcrun_add_value(reader, node, column, bits, error))
            return false;
    }
    return true;
}

static uint32_t without_sign(uint32_t id) {
    return id >> 31 ? 0U - id : id;
}

static bool read_nodes(struct hpcrun_reader *reader, const struct dialect *dialect,
                       const struct epoch *epoch, struct error *error) {
    double *numbers = allocate(reader->columns.count, sizeof *numbers);
    bool done = true;
    struct hpcrun_node *node = hpcrun_start_tree(reader, epoch->nodes.size / epoch->node_size);
    for (size_t at = 0; done && at < epoch->nodes.size; at += epoch->node_size, node++) {
        const uint8_t *ids = epoch->nodes.data + at + dialect->type_size;
        const uint8_t *place = ids + (epoch->is_logical ? 12 : 8);
        const uint8_t *values = place + (epoch->is_logical ? 26 : 10);
        uint8_t type = dialect->type_size ? ids[-1] : 0;
        *node = (struct hpcrun_node){.id = without_sign(load_be32(ids)),
                                     .parent_id = without_sign(load_be32(ids + 4)),
                                     .module = load_be16(place),
                                     .address = load_be64(place + 2),
                                     .is_unwound = true,
                                     .is_variable = type & TYPE_VARIABLE,
                                     .is_separate = type & TYPE_SEPARATE_ROOT};
        if (epoch->is_logical)
            hpcrun_make_logical(reader, node, load_be32(ids + 8), place + 10);
        done = (!node->is_separate || hpcrun_add_separate_metrics(reader, error)) &&
               hpcrun_link_nodes(reader, 1, error) &&
               (!epoch->has_values || read_values(reader, node, values, numbers, error));
    }
    free(numbers);
    return done;
}

static bool read_epochs(struct hpcrun_reader *reader, const struct dialect *dialect,
                        struct cursor cursor, struct error *error) {
    struct epoch epoch;
    while (cursor_left(&cursor) && take_epoch(reader, dialect, &cursor, &epoch)) {
        /* The header is written with the first epoch, so it knows only that much of the trace. */
        if (cursor_left(&cursor))
            reader->profile->trace.start = reader->profile->trace.end = 0;
        if (!hpcrun_read_metrics(reader, epoch.metrics, dialect->has_sampling, error) ||
            !read_nodes(reader, dialect, &epoch, error))
            return false;
    }
    return true;
}

bool hpcrun_read_dense(struct hpcrun_reader *reader, struct bytes version, struct cursor epochs,
                       struct error *error) {
    bool is_known = false;
    for (size_t i = 0; i < LENGTH(dialects); i++) {
        if (!bytes_are(version, dialects[i].version))
            continue;
        is_known = true;
        if (cursor_left(&epochs) == 0)
            return fail(error, "cut short: there is nothing after its header");
        if (fits(reader, &dialects[i], epochs))
            return read_epochs(reader, &dialects[i], epochs, error);
    }
    return fail(error,
                is_known ? "cut short or damaged: it fits no layout of version %.5s"
                         : "version %.5s is not one of those from 02.00 to 04.00",
                (const char *)version.data);
}

/* The fields that logical unwinding adds to a dense node. */

/* Kinds of association are compatible if their low four bits overlap. That makes 1:1 compatible
 * with both M:1 and 1:M, which are not with each other. Merging must not depend on order, so 1:1
 * joins M:1 alone. */
static const char *association_class(unsigned kind) {
    if (kind & 1)
        return "any:0";
    if (kind & 2)
        return "any:1";
    return kind & 4 ? "1:M" : "none";
}

void hpcrun_make_logical(struct hpcrun_reader *reader, struct hpcrun_node *node,
                         uint32_t association, const uint8_t *logical_ip) {
    /* Some writers stored a stray pointer here, which seldom names a module. */
    uint16_t module = (uint16_t)load_be64(logical_ip);
    bool has_ip = module && module < reader->modules.count;
    if (!has_ip && association == 0)
        return;
    struct buffer *text = &reader->scratch;
    text->count = 0;
    buffer_add_text(text, association_class(association & 0xff));
    buffer_add_text(text, " length ");
    buffer_add_decimal(text, association >> 8);
    if (has_ip) {
        struct bytes path = reader->modules.items[node->module % reader->modules.count].path;
        buffer_add_text(text, " at ");
        buffer_add(text, path.data, node->module < reader->modules.count ? path.size : 0);
        buffer_add_u8(text, '+');
        buffer_add_hex(text, node->address);
        node->module = module;
        node->address = load_be64(logical_ip + 8);
    }
    uint32_t name = names_add_bytes(&reader->decoded->scopes.names, buffer_bytes(text));
    node->unwinding = name & ((1U << UNWINDING_BITS) - 1);
}
