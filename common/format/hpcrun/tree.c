/* From the load map and the nodes of an .hpcrun file to contexts. */
#include "cct/placeholder.h"
#include "format/hpcrun/parts.h"

bool hpcrun_read_load_map(struct hpcrun_reader *reader, struct cursor *cursor) {
    reader->modules.count = reader->nodes.count = reader->last_id = 0;
    id_map_clear(&reader->node_numbers);
    array_push(&reader->modules, (struct hpcrun_module){0});
    for (uint32_t count = cursor_be32(cursor); count > 0; count--) {
        if (cursor_be16(cursor) != reader->modules.count)
            return false;
        array_push(&reader->modules, (struct hpcrun_module){cursor_be_string(cursor), 0});
        cursor_be64(cursor); /* flags */
    }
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

/* In 04.00 only the entries and the idle marker stay directly below the root. */
static uint32_t parent_for_code(struct hpcrun_reader *reader, const struct hpcrun_node *node) {
    bool is_adrift = reader->is_sparse && node->parent_context == CCT_ROOT;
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
    uint32_t parent = node->address == PLACEHOLDER_IDLE ? CCT_ROOT : parent_for_code(reader, node);
    return cct_append(tree, parent, scopes_add_code(tree->scopes, node->address));
}

static uint32_t add_in_module(struct hpcrun_reader *reader, const struct hpcrun_node *node,
                              bool as_sample) {
    struct cct *tree = &reader->decoded->tree;
    struct hpcrun_module *module = &reader->modules.items[node->module];
    if (!module->name)
        module->name = hpcrun_module_name(&tree->scopes->names, module->path);
    struct scope scope = {.kind = SCOPE_VARIABLE, .module = module->name, .address = node->address};
    if (!node->is_variable) {
        scope.kind = SCOPE_INSTRUCTION;
        scope.name = node->unwinding;
        scope.role = node->is_unwound ? ROLE_SAMPLE : ROLE_GPU_SAMPLE;
    }
    if (!node->is_variable && !as_sample) {
        scope.role = ROLE_CALL;
        scope.address -= MIN(node->address, reader->return_offset);
    }
    return cct_append(tree, parent_for_code(reader, node), scopes_add(tree->scopes, scope));
}

static inline uint32_t context_of(struct hpcrun_reader *reader, size_t position, bool as_sample) {
    struct hpcrun_node *node = &reader->nodes.items[position];
    if (node->contexts[as_sample] || node->is_root)
        return node->contexts[as_sample];
    if (node->module && node->module < reader->modules.count) {
        node->contexts[as_sample] = add_in_module(reader, node, as_sample);
        if (node->is_variable)
            node->contexts[!as_sample] = node->contexts[as_sample];
    } else {
        if (node->module)
            decoded_warn(reader->decoded, "some nodes lie in no module of the load map");
        node->contexts[0] = node->contexts[1] = add_outside_modules(reader, node);
    }
    return node->contexts[as_sample];
}

bool hpcrun_add_node(struct hpcrun_reader *reader, uint32_t id, uint32_t parent_id,
                     struct hpcrun_node node, struct error *error) {
    if (reader->is_sparse && node.module >= FIRST_RANGE_MODULE && node.module <= LAST_RANGE_MODULE)
        return fail(error, "GPU range profiles are not supported; measure without range profiling");
    if (parent_id) {
        size_t parent = parent_id == reader->last_id ? reader->nodes.count
                                                     : id_map_get(&reader->node_numbers, parent_id);
        if (!parent)
            return fail(error, "node %u has the parent %u, which does not precede it", id,
                        parent_id);
        node.parent_context = context_of(reader, parent - 1, false);
        node.is_separate |= reader->nodes.items[parent - 1].is_separate;
    } else {
        uint64_t root_address = reader->is_sparse ? PLACEHOLDER_CODE("^Primary") : 0;
        node.is_root = node.module == 0 && node.address == root_address;
    }
    uint32_t *number = id_map_place(&reader->node_numbers, id);
    if (id == 0 || *number)
        return fail(error, "the node id %u is zero or repeated", id);
    array_push(&reader->nodes, node);
    *number = (uint32_t)reader->nodes.count;
    reader->last_id = id;
    if (id % 2 == 1 && reader->profile->strings[PROFILE_TRACE])
        array_push(&reader->profile->trace_links,
                   (struct trace_link){id, context_of(reader, reader->nodes.count - 1, true)});
    return true;
}

bool hpcrun_add_value(struct hpcrun_reader *reader, size_t node, const struct hpcrun_column *column,
                      uint64_t bits, struct error *error) {
    struct value value = {.metric = column->metric, .address = bits};
    if (column->format != VALUE_ADDRESS) {
        value.cost = hpcrun_number(column, bits) * column->period;
        if (!cost_is_valid(value.cost))
            return fail(error, "a value of '%s' is out of range",
                        metrics_get(&reader->decoded->metrics, column->metric)->name);
    }
    if (value.address == 0 || column->is_derived)
        return true;
    if (reader->nodes.items[node].is_separate)
        value.metric = column->separate_metric;
    value.context = context_of(reader, node, true);
    array_push(&reader->profile->values, value);
    return true;
}
