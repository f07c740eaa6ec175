/* The sparse layout of .hpcrun, version 04.00: sections that a footer lists. */
#include "format/hpcrun/parts.h"

enum {
    FOOTER_SIZE = 112,
    NODE_SIZE = 19,
    IDENTIFIER_SIZE = 18,
    VALUE_SIZE = 10,
    INDEX_ENTRY_SIZE = 12,
    DISCARDED_AT_ONCE = 1 << 20, /* bytes */
};

static bool fail_damaged(struct error *error, const char *part) {
    return fail(error, "damaged in its %s", part);
}

/* So that a large file and its tree are never both in memory whole. */
static inline void discard_up_to(const uint8_t **kept, const uint8_t *end) {
    if (end - *kept < DISCARDED_AT_ONCE)
        return;
    discard_pages(*kept, (size_t)(end - *kept));
    *kept = end;
}

static bool find_sections(struct bytes file, struct cursor sections[SECTIONS],
                          struct error *error) {
    if (file.size < FOOTER_SIZE || memcmp(file.data + file.size - 8, SPARSE_MAGIC, 8) != 0)
        return fail(error, "cut short: it has no footer, as when the run died while writing");
    size_t footer_start = file.size - FOOTER_SIZE;
    const uint8_t *footer = file.data + footer_start;
    if (load_be64(footer + FOOTER_SIZE - 16) != footer_start)
        return fail_damaged(error, "footer");
    for (size_t i = 0; i < SECTIONS; i++) {
        uint64_t start = load_be64(footer + 16 * i);
        uint64_t end = load_be64(footer + 16 * i + 8);
        if (start > end || end > footer_start)
            return fail_damaged(error, "footer");
        sections[i] = cursor_over((struct bytes){file.data + start, end - start});
    }
    return true;
}

static bool read_nodes(struct hpcrun_reader *reader, struct cursor *section, struct error *error) {
    struct bytes nodes = cursor_take(section, cursor_be64(section), NODE_SIZE);
    if (section->overrun)
        return fail_damaged(error, "nodes");
    struct hpcrun_node *node = hpcrun_start_tree(reader, nodes.size / NODE_SIZE);
    const uint8_t *kept = nodes.data;
    for (const uint8_t *at = nodes.data; at < nodes.data + nodes.size; at += NODE_SIZE) {
        discard_up_to(&kept, at);
        *node++ = (struct hpcrun_node){.id = load_be32(at),
                                       .parent_id = load_be32(at + 4),
                                       .module = load_be16(at + 8),
                                       .address = load_be64(at + 10),
                                       .is_unwound = at[18] & 1};
    }
    return hpcrun_link_nodes(reader, nodes.size / NODE_SIZE, error);
}

static bool read_tuple(struct profile *profile, struct cursor *section, struct error *error) {
    struct bytes tuple = cursor_take(section, cursor_be16(section), IDENTIFIER_SIZE);
    for (size_t at = 0; at < tuple.size; at += IDENTIFIER_SIZE) {
        uint16_t word = load_be16(tuple.data + at);
        struct identifier identifier = {word & 0x3fff, (uint8_t)(word >> 14),
                                        load_be64(tuple.data + at + 2),
                                        load_be64(tuple.data + at + 10)};
        if (identifier.kind >= IDENTIFIER_KINDS)
            return fail(error, "its identity has a part of the unknown kind %u", identifier.kind);
        array_push(&profile->tuple, identifier);
    }
    return true;
}

static bool read_values(struct hpcrun_reader *reader, struct cursor *section, struct error *error) {
    uint64_t value_count = cursor_be64(section);
    size_t node_count = cursor_be32(section);
    struct bytes values = cursor_take(section, value_count, VALUE_SIZE);
    struct bytes index = cursor_take(section, node_count + 1, INDEX_ENTRY_SIZE);
    if (section->overrun || load_be64(index.data + 4) != 0 ||
        load_be64(index.data + index.size - 8) != value_count)
        return fail_damaged(error, "values");
    const uint8_t *kept_values = values.data;
    const uint8_t *kept_index = index.data;
    for (size_t i = 0; i < node_count; i++) {
        const uint8_t *entry = index.data + i * INDEX_ENTRY_SIZE;
        struct hpcrun_node *node = hpcrun_find_node(reader, load_be32(entry));
        uint64_t first = load_be64(entry + 4);
        uint64_t end = load_be64(entry + INDEX_ENTRY_SIZE + 4);
        if ((!node && first < end) || first > end || end > value_count)
            return fail_damaged(error, "index of values");
        discard_up_to(&kept_index, entry);
        discard_up_to(&kept_values, values.data + first * VALUE_SIZE);
        for (uint64_t position = first; position < end; position++) {
            const uint8_t *value = values.data + position * VALUE_SIZE;
            uint16_t column = load_be16(value + 8);
            if (column >= reader->columns.count)
                return fail_damaged(error, "values");
            if (!hpcrun_add_value(reader, node, &reader->columns.items[column], load_be64(value),
                                  error))
                return false;
        }
    }
    return true;
}

bool hpcrun_read_sparse(struct hpcrun_reader *reader, struct bytes file, struct error *error) {
    struct cursor sections[SECTIONS];
    if (!find_sections(file, sections, error))
        return false;
    struct bytes metrics = hpcrun_skip_metrics(reader, &sections[SECTION_METRICS], true);
    if (sections[SECTION_METRICS].overrun)
        return fail_damaged(error, "metric table");
    if (!hpcrun_read_load_map(reader, &sections[SECTION_LOAD_MAP]))
        return fail_damaged(error, "load map");
    return hpcrun_read_metrics(reader, metrics, true, error) &&
           read_nodes(reader, &sections[SECTION_NODES], error) &&
           read_tuple(reader->profile, &sections[SECTION_VALUES], error) &&
           read_values(reader, &sections[SECTION_VALUES], error);
}
