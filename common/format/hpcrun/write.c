/* The bytes of a profile of version 03.00 or 04.00. */
#include "format/hpcrun/write.h"

#include "base/number.h"
#include "base/text.h"
#include "cct/cct.h"
#include "cct/placeholder.h"
#include "cct/profile.h"
#include "cct/value_sums.h"
#include "format/hpcrun/parts.h"

/* A stream's tree as the nodes of a profile, which know only modules and addresses; private
 * to the hpcrun codec. The struct owns its parts and must not move. */

struct hpcrun_nodes {
    /* A scope has the address as the file stores it, and its module is an id of the load map: the
     * table's names are the load map and nothing else. */
    struct scopes scopes;
    struct cct tree;
    struct names frame_names; /* those beyond the load map */
    bool is_sparse;
};

/* Real modules must still find room in the load map. */
enum {
    MOST_NAMES_AS_MODULES = 60000
};

/* By context of the stream. */
struct node_place {
    uint32_t frame;  /* the called context that it lies in */
    uint32_t caller; /* the node that called that frame */
    bool is_needed;
};

struct node_conversion {
    struct hpcrun_nodes *nodes;
    const struct cct *tree;
    struct node_place *places;
    struct buffer label;
};

/* What a scope without a module has for an address, or 0. Codes are those of version 04.00. */
static uint64_t bare_address(const struct scope *scope, bool is_sparse) {
    switch (scope->kind) {
    case SCOPE_ENTRY:
        return scope->address == ENTRY_PARTIAL && !is_sparse
                   ? DENSE_PARTIAL_ROOT
                   : entry_point_code((enum entry_point)scope->address);
    case SCOPE_PLACEHOLDER:
        return scope->address > DENSE_PARTIAL_ROOT ? scope->address : 0;
    case SCOPE_ROOT:
    case SCOPE_UNKNOWN:
        return scope->address > DENSE_PARTIAL_ROOT ? scope->address : PLACEHOLDER_UNKNOWN;
    default:
        return 0;
    }
}

/* The format has no names but those of modules, so that is where a name without an address goes,
 * as long as there is room. */
static struct scope stored_scope(struct node_conversion *conversion, uint32_t context,
                                 bool as_call) {
    const struct cct *tree = conversion->tree;
    const struct scope *scope = cct_scope(tree, context);
    struct hpcrun_nodes *nodes = conversion->nodes;
    struct names *modules = &nodes->scopes.names;
    struct scope stored = {.kind = SCOPE_INSTRUCTION,
                           .address = bare_address(scope, nodes->is_sparse)};
    if (stored.address)
        return stored;
    if (scope->module &&
        (scope->kind == SCOPE_INSTRUCTION || (scope->kind == SCOPE_FUNCTION && scope->address))) {
        stored.module = names_add(modules, cct_name(tree, scope->module));
        stored.address = scope->address;
    } else {
        conversion->label.count = 0;
        scope_add_label(&conversion->label, tree->scopes, cct_scope_id(tree, context));
        const char *label = buffer_text(&conversion->label);
        stored.module = names_count(modules) < MOST_NAMES_AS_MODULES ? names_add(modules, label)
                                                                     : names_find(modules, label);
        if (!stored.module) {
            stored.address = FIRST_NAMED_FRAME + names_add(&nodes->frame_names, label) - 1;
            return stored;
        }
    }
    stored.role = as_call ? ROLE_CALL : ROLE_SAMPLE;
    stored.address += as_call && !nodes->is_sparse; /* a dense profile has the return address */
    return stored;
}

/* A loop, line or inlined function has no address, so its frame stands for it. */
static uint32_t node_of(struct node_conversion *conversion, uint32_t context, bool as_call) {
    if (context == CCT_ROOT && as_call)
        return CCT_ROOT;
    const struct node_place *place = &conversion->places[context];
    const struct scope *scope = cct_scope(conversion->tree, context);
    bool has_address = scope->kind == SCOPE_INSTRUCTION && !scope_is_symbolic(scope);
    struct scope stored = stored_scope(conversion, has_address ? context : place->frame, as_call);
    struct hpcrun_nodes *nodes = conversion->nodes;
    return cct_child(&nodes->tree, place->caller, scopes_add(&nodes->scopes, stored));
}

/* Makes the nodes that the profile's values need, and moves the values there. */
static void hpcrun_nodes_make(struct hpcrun_nodes *nodes, const struct cct *tree,
                              struct profile *profile, bool is_sparse) {
    *nodes = (struct hpcrun_nodes){.is_sparse = is_sparse};
    scopes_init(&nodes->scopes);
    cct_init(&nodes->tree, &nodes->scopes);
    struct node_place *places = allocate(cct_size(tree), sizeof *places);
    struct node_conversion conversion = {nodes, tree, places, {0}};
    for (size_t i = 0; i < profile->values.count; i++)
        places[profile->values.items[i].context].is_needed = true;
    for (uint32_t context = (uint32_t)cct_size(tree) - 1; context != CCT_ROOT; context--)
        places[cct_parent(tree, context)].is_needed |= places[context].is_needed;
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t parent = cct_parent(tree, context);
        if (!places[context].is_needed)
            continue;
        if (cct_scope(tree, context)->relation == RELATION_CALLED)
            places[context] =
                (struct node_place){context, node_of(&conversion, parent, true), true};
        else
            places[context] = places[parent];
    }
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value *value = &profile->values.items[i];
        value->context = node_of(&conversion, value->context, false);
    }
    array_free(&conversion.label);
    free(places);
}

static void hpcrun_nodes_free(struct hpcrun_nodes *nodes) {
    cct_free(&nodes->tree);
    scopes_free(&nodes->scopes);
    names_free(&nodes->frame_names);
}

enum {
    /* 03.00 has 8 bytes for every metric at every node, so beyond this 04.00 is written. */
    MOST_DENSE_METRICS = 256,
    END_OF_INDEX = 0x656E6421,
};

struct written_column {
    uint32_t position; /* in the file's table, which has no address-valued metrics */
    struct population population;
};

struct hpcrun_writer {
    const struct dataset *dataset;
    struct output *output;
    struct value_sums sums;
    ARRAY(struct written_column) columns; /* by metric */
    uint32_t column_count;
    struct hpcrun_nodes nodes;
};

static bool add_profile(struct profile *profile, void *argument, struct error *error) {
    (void)error;
    struct hpcrun_writer *writer = argument;
    const struct metrics *metrics = &writer->dataset->metrics;
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        if (metric_is_cost(metrics_get(metrics, value->metric)))
            value_sums_add(&writer->sums, value);
    }
    array_extend(&writer->columns, metrics_count(metrics));
    for (size_t i = 0; i < profile->samplings.count; i++) {
        const struct sampling *sampling = &profile->samplings.items[i];
        struct population part = population_of_sampling(sampling);
        population_join(&writer->columns.items[sampling->metric].population, &part);
    }
    return true;
}

static void add_string(struct buffer *bytes, const char *text) {
    buffer_add_be32(bytes, (uint32_t)strlen(text));
    buffer_add_text(bytes, text);
}

static void add_header(struct hpcrun_writer *writer) {
    const char *title = writer->dataset->title ? writer->dataset->title : "";
    const char *const pairs[][2] = {
        {"program-name", title}, {"program-path", title}, {"env-path", ""},
        {"job-id", ""},          {"mpi-rank", "0"},       {"thread-id", "0"},
        {"host-id", "0"},        {"process-id", "0"},     {"trace-min-time", "0"},
        {"trace-max-time", "0"}, {TOP_FRAMES_PAIR, "1"},
    };
    const struct hpcrun_nodes *nodes = &writer->nodes;
    struct buffer *bytes = &writer->output->pending;
    size_t pair_count = LENGTH(pairs) - !nodes->is_sparse;
    buffer_add_text(bytes, nodes->is_sparse ? HPCRUN_MAGIC "04.00b" : HPCRUN_MAGIC "03.00b");
    buffer_add_be32(bytes, (uint32_t)(pair_count + names_count(&nodes->frame_names) - 1));
    for (size_t i = 0; i < pair_count; i++) {
        add_string(bytes, pairs[i][0]);
        add_string(bytes, pairs[i][1]);
    }
    for (uint32_t id = 1; id < names_count(&nodes->frame_names); id++) {
        add_string(bytes, FRAME_NAME_PAIR);
        add_string(bytes, names_get(&nodes->frame_names, id));
    }
}

static void add_epoch_header(struct buffer *bytes) {
    buffer_add_text(bytes, EPOCH_TAG);
    buffer_add_be64(bytes, 0); /* flags */
    buffer_add_be64(bytes, 1); /* granularity */
    buffer_add_be32(bytes, 1); /* return address offset */
    buffer_add_be32(bytes, 0); /* pairs */
}

static void add_operand(struct buffer *text, const struct formula_step *step, void *argument) {
    const struct hpcrun_writer *writer = argument;
    buffer_add_u8(text, '#');
    buffer_add_decimal(text, writer->columns.items[step->metric].position);
}

static bool add_formula(struct hpcrun_writer *writer, const struct metric *metric,
                        struct error *error) {
    struct buffer text = {0};
    if (metric_is_derived(metric)) {
        struct formula formula;
        if (!formula_bind(&formula, metric->formula, &writer->dataset->metrics, error))
            return fail_in(error, "metric '%s'", metric->name);
        formula_add_text(&text, &formula, add_operand, writer);
        formula_free(&formula);
    }
    add_string(&writer->output->pending, buffer_text(&text));
    array_free(&text);
    return true;
}

static bool add_descriptor(struct hpcrun_writer *writer, uint32_t id, struct error *error) {
    const struct metric *metric = metrics_get(&writer->dataset->metrics, id);
    const struct population *population = &writer->columns.items[id].population;
    const uint8_t flags[METRIC_FLAGS_SIZE] = {[FLAG_BYTE_KIND] = METRIC_KIND_RAW,
                                              [FLAG_BYTE_FORMAT] = VALUE_REAL,
                                              [FLAG_BYTE_MOVES] = writer->nodes.is_sparse &&
                                                                  metric->moves_to_function,
                                              [FLAG_BYTE_VISIBILITY] = metric->visibility,
                                              [FLAG_BYTE_PERCENT] = metric->shows_percent};
    struct buffer *bytes = &writer->output->pending;
    add_string(bytes, metric->name);
    add_string(bytes, metric->description);
    buffer_add(bytes, flags, sizeof flags);
    buffer_add_be64(bytes, 1); /* the period is already in the costs */
    if (!add_formula(writer, metric, error))
        return false;
    add_string(bytes, metric->format);
    buffer_add_be16(bytes, 0); /* whether a frequency was asked for */
    buffer_add_be16(bytes, population->is_multiplexed);
    buffer_add_be64(bytes, bits_of_double(population_mean_period(population)));
    buffer_add_be64(bytes, population->samples);
    return true;
}

static bool add_metrics(struct hpcrun_writer *writer, struct error *error) {
    const struct metrics *metrics = &writer->dataset->metrics;
    array_extend(&writer->columns, metrics_count(metrics));
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        if (!metric_adds_up(metrics_get(metrics, id)))
            message_warning("left out '%s': its values do not add up over profiles",
                            metrics_get(metrics, id)->name);
        else
            writer->columns.items[id].position = writer->column_count++;
    }
    buffer_add_be32(&writer->output->pending, writer->column_count);
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        if (metric_adds_up(metrics_get(metrics, id)) && !add_descriptor(writer, id, error))
            return false;
    }
    return true;
}

static bool add_load_map(struct buffer *bytes, const struct names *modules, struct error *error) {
    if (names_count(modules) > FIRST_RANGE_MODULE)
        return fail(error, "an .hpcrun profile holds at most %d modules", FIRST_RANGE_MODULE - 1);
    buffer_add_be32(bytes, (uint32_t)names_count(modules) - 1);
    for (uint32_t id = 1; id < names_count(modules); id++) {
        char *path = text_restore(names_get(modules, id));
        buffer_add_be16(bytes, (uint16_t)id);
        add_string(bytes, path);
        buffer_add_be64(bytes, 0); /* flags */
        free(path);
    }
    return true;
}

/* Even, since no trace names it. */
static uint32_t stored_id(uint32_t node) {
    return 2 * node + 2;
}

/* The values of a node are chained by their position + 1. */
struct value_chains {
    uint32_t *first, *next;
};

static struct value_chains chain_values(const struct hpcrun_writer *writer) {
    const struct profile *profile = &writer->sums.profile;
    struct value_chains chains = {allocate(cct_size(&writer->nodes.tree), sizeof(uint32_t)),
                                  allocate(profile->values.count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < profile->values.count; i++) {
        chains.next[i] = chains.first[profile->values.items[i].context];
        chains.first[profile->values.items[i].context] = i + 1;
    }
    return chains;
}

static void add_dense_values(struct hpcrun_writer *writer, uint32_t node,
                             struct value_chains chains) {
    size_t size = sizeof(double) * writer->column_count;
    uint8_t *costs = memset(buffer_claim(&writer->output->pending, size), 0, size);
    for (uint32_t number = chains.first[node]; number; number = chains.next[number - 1]) {
        const struct value *value = &writer->sums.profile.values.items[number - 1];
        uint8_t *cost = costs + sizeof(double) * writer->columns.items[value->metric].position;
        store_be64(cost, bits_of_double(double_of_bits(load_be64(cost)) + value->cost));
    }
}

static void add_node(struct hpcrun_writer *writer, uint32_t node, bool is_leaf,
                     struct value_chains chains) {
    const struct cct *tree = &writer->nodes.tree;
    struct buffer *bytes = &writer->output->pending;
    bool is_sparse = writer->nodes.is_sparse;
    bool is_root = node == CCT_ROOT;
    buffer_add_be32(bytes,
                    is_leaf && !is_root && !is_sparse ? 0U - stored_id(node) : stored_id(node));
    buffer_add_be32(bytes, is_root ? 0 : stored_id(cct_parent(tree, node)));
    buffer_add_be16(bytes, (uint16_t)cct_scope(tree, node)->module);
    buffer_add_be64(bytes, is_root && is_sparse ? PLACEHOLDER_CODE(SPARSE_ROOT_CODE)
                                                : cct_scope(tree, node)->address);
    if (is_sparse)
        buffer_add_u8(bytes, 1); /* it was unwound */
    else
        add_dense_values(writer, node, chains);
}

/* A sparse profile stays in the buffer, whose length gives the offsets for its footer. */
static bool write_nodes(struct hpcrun_writer *writer, struct value_chains chains,
                        struct error *error) {
    const struct cct *tree = &writer->nodes.tree;
    struct walk_step *steps = cct_preorder(tree, NULL);
    buffer_add_be64(&writer->output->pending, cct_size(tree));
    bool done = true;
    for (uint32_t i = 0; done && i < steps[0].end; i++) {
        bool is_leaf = steps[i].end == i + 1;
        add_node(writer, steps[i].context, is_leaf, chains);
        done = writer->nodes.is_sparse || output_drain(writer->output, error);
    }
    free(steps);
    return done;
}

static bool write_dense(struct hpcrun_writer *writer, struct value_chains chains,
                        struct error *error) {
    add_header(writer);
    add_epoch_header(&writer->output->pending);
    return add_metrics(writer, error) &&
           add_load_map(&writer->output->pending, &writer->nodes.scopes.names, error) &&
           write_nodes(writer, chains, error);
}

static void add_kind_names(struct buffer *bytes) {
    buffer_add_be16(bytes, IDENTIFIER_KINDS);
    for (size_t kind = 0; kind < IDENTIFIER_KINDS; kind++) {
        buffer_add_be16(bytes, (uint16_t)kind);
        add_string(bytes, identifier_kind_names[kind]);
    }
}

static void add_tuple(struct buffer *bytes) {
    struct profile profile = {0};
    profile_complete_tuple(&profile);
    buffer_add_be16(bytes, (uint16_t)profile.tuple.count);
    for (size_t i = 0; i < profile.tuple.count; i++) {
        const struct identifier *identifier = &profile.tuple.items[i];
        buffer_add_be16(bytes, (uint16_t)(identifier->mode << 14 | identifier->kind));
        buffer_add_be64(bytes, identifier->physical);
        buffer_add_be64(bytes, identifier->logical);
    }
    profile_free(&profile);
}

static void add_sparse_values(struct hpcrun_writer *writer, struct value_chains chains) {
    const struct profile *profile = &writer->sums.profile;
    struct buffer *bytes = &writer->output->pending;
    struct buffer index = {0};
    uint32_t indexed = 0;
    uint64_t written = 0;
    add_tuple(bytes);
    buffer_add_be64(bytes, profile->values.count);
    size_t count_offset = bytes->count;
    buffer_add_be32(bytes, 0);
    for (uint32_t node = 0; node < cct_size(&writer->nodes.tree); node++) {
        if (!chains.first[node])
            continue;
        indexed++;
        buffer_add_be32(&index, stored_id(node));
        buffer_add_be64(&index, written);
        for (uint32_t number = chains.first[node]; number; number = chains.next[number - 1]) {
            const struct value *value = &profile->values.items[number - 1];
            buffer_add_be64(bytes, bits_of_double(value->cost));
            buffer_add_be16(bytes, (uint16_t)writer->columns.items[value->metric].position);
            written++;
        }
    }
    store_be32(bytes->items + count_offset, indexed);
    buffer_add(bytes, index.items, index.count);
    buffer_add_be32(bytes, END_OF_INDEX);
    buffer_add_be64(bytes, written);
    array_free(&index);
}

static bool write_sparse(struct hpcrun_writer *writer, struct value_chains chains,
                         struct error *error) {
    struct buffer *bytes = &writer->output->pending;
    size_t starts[SECTIONS + 1] = {0};
    add_header(writer);
    starts[SECTION_LOAD_MAP] = bytes->count;
    if (!add_load_map(bytes, &writer->nodes.scopes.names, error))
        return false;
    starts[SECTION_NODES] = bytes->count;
    if (!write_nodes(writer, chains, error))
        return false;
    starts[SECTION_METRICS] = bytes->count;
    if (!add_metrics(writer, error))
        return false;
    starts[SECTION_KIND_NAMES] = bytes->count;
    add_kind_names(bytes);
    starts[SECTION_VALUES] = bytes->count;
    add_sparse_values(writer, chains);
    starts[SECTIONS] = bytes->count;
    for (size_t i = 0; i < SECTIONS; i++) {
        buffer_add_be64(bytes, starts[i]);
        buffer_add_be64(bytes, starts[i + 1]);
    }
    buffer_add_be64(bytes, starts[SECTIONS]);
    buffer_add_text(bytes, SPARSE_MAGIC);
    return true;
}

bool hpcrun_write(struct stream_reader *reader, const struct dataset *dataset,
                  struct output *output, struct error *error) {
    struct hpcrun_writer writer = {.dataset = dataset, .output = output};
    bool done = stream_reader_visit(reader, add_profile, &writer, error);
    id_map_free(&writer.sums.numbers); /* makes room for the nodes */
    if (done) {
        bool is_sparse = metrics_count(&dataset->metrics) > MOST_DENSE_METRICS;
        hpcrun_nodes_make(&writer.nodes, &dataset->tree, &writer.sums.profile, is_sparse);
        struct value_chains chains = chain_values(&writer);
        done =
            is_sparse ? write_sparse(&writer, chains, error) : write_dense(&writer, chains, error);
        free(chains.first);
        free(chains.next);
        hpcrun_nodes_free(&writer.nodes);
    }
    value_sums_free(&writer.sums);
    array_free(&writer.columns);
    return done;
}
