/* From the load map and the nodes of an .hpcrun file to contexts. */
#include "cct/placeholder.h"
#include "format/hpcrun/parts.h"

#include <math.h>

bool hpcrun_read_load_map(struct hpcrun_reader *reader, struct cursor *cursor) {
    reader->modules.count = 0;
    array_push(&reader->modules, (struct hpcrun_module){0});
    for (uint32_t count = cursor_be32(cursor); count > 0; count--) {
        if (cursor_be16(cursor) != reader->modules.count)
            return false;
        array_push(&reader->modules, (struct hpcrun_module){cursor_be_string(cursor), 0});
        cursor_be64(cursor); /* flags */
    }
    reader->first_named_frame = (uint32_t)reader->modules.count;
    for (size_t i = 0; i < reader->frame_names.count; i++)
        array_push(&reader->modules, (struct hpcrun_module){reader->frame_names.items[i], 0});
    return !cursor->overrun;
}

uint32_t hpcrun_module_name(struct names *names, struct bytes path) {
    return names_add_bytes(names, path.size ? path : bytes_of_string("<unknown load module>"));
}

static uint32_t partial_context(struct hpcrun_reader *reader) {
    struct decoded *decoded = reader->decoded;
    if (!reader->partial_context)
        reader->partial_context =
            cct_append(&decoded->tree, CCT_ROOT, scopes_add_entry(&decoded->scopes, ENTRY_PARTIAL));
    return reader->partial_context;
}

/* In 04.00 only the entries, the idle marker and the GPU's runtime stay directly below the root. */
static inline uint32_t parent_for_code(struct hpcrun_reader *reader,
                                       const struct hpcrun_node *node) {
    bool is_adrift =
        reader->is_sparse && !reader->has_top_frames && node->parent_context == CCT_ROOT;
    return is_adrift ? partial_context(reader) : node->parent_context;
}

/* No real address is eight letters. Dense profiles have such codes if hpcrun_write() made them. */
static bool is_code(const struct hpcrun_reader *reader, const struct hpcrun_node *node) {
    bool is_text = true;
    for (unsigned shift = 0; shift < 64; shift += 8)
        is_text &= (uint8_t)(node->address >> shift) - (unsigned)' ' <= '~' - ' ';
    return node->module == 0 && (reader->is_sparse || is_text);
}

static uint32_t add_outside_modules(struct hpcrun_reader *reader, const struct hpcrun_node *node) {
    struct cct *tree = &reader->decoded->tree;
    bool is_top = node->parent_context == CCT_ROOT;
    if (!is_code(reader, node)) {
        if (is_top && node->module == 0 && node->address == DENSE_PARTIAL_ROOT)
            return partial_context(reader);
        struct scope unknown = {.kind = SCOPE_UNKNOWN, .address = node->address};
        return cct_append(tree, parent_for_code(reader, node), scopes_add(tree->scopes, unknown));
    }
    enum entry_point entry = is_top ? entry_point_of_code(node->address) : ENTRY_POINTS;
    if (entry == ENTRY_PARTIAL)
        return partial_context(reader);
    if (entry < ENTRY_POINTS)
        return cct_append(tree, CCT_ROOT, scopes_add_entry(tree->scopes, entry));
    bool has_no_caller =
        node->address == PLACEHOLDER_IDLE || (is_top && node->address == PLACEHOLDER_GPU_RUNTIME);
    uint32_t parent = has_no_caller ? CCT_ROOT : parent_for_code(reader, node);
    return cct_append(tree, parent, scopes_add_code(tree->scopes, node->address));
}

static inline uint32_t module_of(struct hpcrun_reader *reader, const struct hpcrun_node *node) {
    struct hpcrun_module *module = &reader->modules.items[node->module];
    if (!module->name)
        module->name = hpcrun_module_name(&reader->decoded->scopes.names, module->path);
    return module->name;
}

/* The places of a node's address as a call and, after that, as a sample. */
static inline struct hpcrun_recent *recent_at(struct hpcrun_reader *reader, uint64_t address) {
    return &reader->recent[(address * 0x9e3779b97f4a7c15U >> 32) % (RECENT_INSTRUCTIONS / 2) * 2];
}

/* The profiles of a run have mostly the same instructions, which a small cache then holds. */
static ALWAYS_INLINE uint32_t instruction_scope(struct hpcrun_reader *reader,
                                                const struct hpcrun_node *node, bool as_sample) {
    enum role sample = node->is_unwound ? ROLE_SAMPLE : ROLE_GPU_SAMPLE;
    enum role role = as_sample ? sample : ROLE_CALL;
    uint64_t address = node->address - (as_sample ? 0 : MIN(node->address, reader->return_offset));
    uint32_t module = module_of(reader, node);
    uint32_t key = module * ROLES + role;
    struct hpcrun_recent *recent = recent_at(reader, node->address) + as_sample;
    if (recent->address == address && recent->module_and_role == key && !node->unwinding)
        return recent->scope;
    uint32_t scope = scopes_add(&reader->decoded->scopes, (struct scope){.kind = SCOPE_INSTRUCTION,
                                                                         .role = (uint8_t)role,
                                                                         .module = module,
                                                                         .address = address,
                                                                         .name = node->unwinding});
    if (!node->unwinding)
        *recent = (struct hpcrun_recent){address, key, scope};
    return scope;
}

/* Anything but an instruction is the same context as a caller and as a sample. */
static uint32_t add_other(struct hpcrun_reader *reader, const struct hpcrun_node *node) {
    struct cct *tree = &reader->decoded->tree;
    if (node->module >= reader->modules.count)
        decoded_warn(reader->decoded, "some nodes lie in no module of the load map");
    if (node->module == 0 || node->module >= reader->modules.count)
        return add_outside_modules(reader, node);
    struct scope variable = {
        .kind = SCOPE_VARIABLE, .module = module_of(reader, node), .address = node->address};
    return cct_append(tree, node->parent_context, scopes_add(tree->scopes, variable));
}

static ALWAYS_INLINE uint32_t context_of(struct hpcrun_reader *reader, struct hpcrun_node *node,
                                         bool as_sample) {
    if (node->contexts[as_sample] || node->is_root)
        return node->contexts[as_sample];
    if (node->module == 0 || node->module >= reader->modules.count || node->is_variable)
        return node->contexts[0] = node->contexts[1] = add_other(reader, node);
    uint32_t parent = parent_for_code(reader, node);
    return node->contexts[as_sample] = cct_append(&reader->decoded->tree, parent,
                                                  instruction_scope(reader, node, as_sample));
}

struct hpcrun_node *hpcrun_start_tree(struct hpcrun_reader *reader, size_t node_count) {
    reader->earlier_nodes += (uint32_t)reader->nodes.count;
    if (node_count > UINT32_MAX - reader->earlier_nodes)
        reader->small_ids.count = reader->earlier_nodes = 0;
    reader->nodes.count = 0;

    array_reserve(&reader->nodes, node_count);
    id_map_clear(&reader->large_ids);
    reader->least_large_id = MAX(8 * (uint64_t)node_count, 1 << 18);
    return reader->nodes.items;
}

static inline uint32_t *place_of_id(struct hpcrun_reader *reader, uint32_t id) {
    if (id >= reader->least_large_id)
        return id_map_place(&reader->large_ids, id);
    if (id >= reader->small_ids.count)
        array_extend(&reader->small_ids, (size_t)id + 1024);
    return &reader->small_ids.items[id];
}

static inline bool link_node(struct hpcrun_reader *reader, struct hpcrun_node *node,
                             struct error *error) {
    uint32_t parent_id = node->parent_id;
    if (node->module >= FIRST_RANGE_MODULE && node->module <= LAST_RANGE_MODULE &&
        reader->is_sparse)
        return fail(error, "GPU range profiles are not supported; measure without range profiling");
    if (node->module == 0 && node->address - FIRST_NAMED_FRAME < reader->frame_names.count) {
        node->module = reader->first_named_frame + (uint32_t)(node->address - FIRST_NAMED_FRAME);
        node->address = 0;
    }
    if (parent_id) {
        struct hpcrun_node *parent = hpcrun_find_node(reader, parent_id);
        if (!parent)
            return fail(error, "node %u has the parent %u, which does not precede it", node->id,
                        parent_id);
        node->parent_context = context_of(reader, parent, false);
        node->is_separate |= parent->is_separate;
    } else {
        uint64_t root_address = reader->is_sparse ? PLACEHOLDER_CODE(SPARSE_ROOT_CODE) : 0;
        node->is_root = node->module == 0 && node->address == root_address;
    }
    uint32_t *number = place_of_id(reader, node->id);
    if (node->id == 0 || *number > reader->earlier_nodes)
        return fail(error, "the node id %u is zero or repeated", node->id);
    *number = reader->earlier_nodes + (uint32_t)++reader->nodes.count;
    if (node->id % 2 == 1 && reader->profile->trace.path) {
        struct trace_link link = {node->id, context_of(reader, node, true)};
        array_push(&reader->profile->trace_links, link);
    }
    return true;
}

bool hpcrun_link_nodes(struct hpcrun_reader *reader, size_t count, struct error *error) {
    enum {
        AHEAD = 8
    };
    struct hpcrun_node *node = reader->nodes.items + reader->nodes.count;
    for (; count; count--, node++) {
        if (count > AHEAD)
            __builtin_prefetch(recent_at(reader, node[AHEAD].address));
        if (!link_node(reader, node, error))
            return false;
    }
    return true;
}

bool hpcrun_add_value(struct hpcrun_reader *reader, struct hpcrun_node *node,
                      const struct hpcrun_column *column, uint64_t bits, struct error *error) {
    if (column->format != VALUE_ADDRESS) {
        double cost = hpcrun_number(column, bits) * column->period;
        if (!isfinite(cost)) {
            reader->decoded->non_finite_values++;
            return true;
        }
        if (!cost_is_valid(cost))
            return fail(error, "a value of '%s' is out of range",
                        metrics_get(&reader->decoded->metrics, column->metric)->name);
        bits = bits_of_double(cost);
    }
    if (bits == 0 || column->is_derived)
        return true;
    uint32_t context = context_of(reader, node, true);
    uint32_t metric = node->is_separate ? column->separate_metric : column->metric;
    array_push(&reader->profile->values, (struct value){context, metric, {.address = bits}});
    return true;
}
