/* The Context Tree section of meta.db. */
#include "format/metadb/metadb_parts.h"

enum {
    HEADER_SIZE = 16,
    RECORD_SIZE = 32, /* of an entry point, and of a context before its flexible words */
    WORD = 8,
};

enum lexical_type {
    LEXICAL_FUNCTION,
    LEXICAL_LOOP,
    LEXICAL_LINE,
    LEXICAL_INSTRUCTION,
};

static const uint8_t relation_numbers[RELATIONS] = {
    [RELATION_ENCLOSED] = 0, [RELATION_CALLED] = 1, [RELATION_INLINED] = 2};

/* Kinds that the format lacks, such as placeholders and variables, are functions. */
static const uint8_t lexical_types[SCOPE_KINDS] = {[SCOPE_LOOP] = LEXICAL_LOOP,
                                                   [SCOPE_LINE] = LEXICAL_LINE,
                                                   [SCOPE_INSTRUCTION] = LEXICAL_INSTRUCTION};

unsigned metadb_context_flags(const struct scope *scope) {
    switch (scope->kind) {
    case SCOPE_LOOP:
        return HAS_SOURCE_LINE | (scope->module ? HAS_POINT : 0);
    case SCOPE_LINE:
        return HAS_SOURCE_LINE;
    case SCOPE_INSTRUCTION:
        return HAS_POINT;
    case SCOPE_UNKNOWN:
        return 0;
    default:
        return HAS_FUNCTION;
    }
}

static size_t word_count(unsigned flags) {
    return (flags & HAS_FUNCTION ? 1U : 0) + (flags & HAS_SOURCE_LINE ? 2U : 0) +
           (flags & HAS_POINT ? 2U : 0);
}

static size_t context_size(const struct scope *scope) {
    return RECORD_SIZE + WORD * word_count(metadb_context_flags(scope));
}

/* From the flags on; both kinds of record start alike. */
static void store_context(uint8_t *record, const struct cct *tree, uint32_t node,
                          const struct metadb_pointers *pointers) {
    const struct scope *scope = cct_scope(tree, node);
    unsigned flags = metadb_context_flags(scope);
    record[0x14] = (uint8_t)flags;
    record[0x15] = relation_numbers[scope->relation];
    record[0x16] = lexical_types[scope->kind];
    record[0x17] = (uint8_t)word_count(flags);
    store_le64(record + 0x18, scope->relation == RELATION_ENCLOSED);
    uint8_t *word = record + RECORD_SIZE;
    if (flags & HAS_FUNCTION)
        store_le64(word, pointers->functions[cct_scope_id(tree, node)]);
    if (flags & HAS_SOURCE_LINE) {
        store_le64(word, pointers->files[scope->file]);
        store_le64(word + WORD, scope->line);
        word += 2 * WORD;
    }
    if (flags & HAS_POINT) {
        store_le64(word, pointers->modules[scope->module]);
        store_le64(word + WORD, scope->address);
    }
}

/* Gives a node's children the room at the end of the file. `places` has their size on entry, and
 * afterwards the position of the next one. */
static void place_children(struct buffer *file, size_t record, const struct listing *listing,
                           uint32_t node, uint64_t *places) {
    uint64_t size = places[node];
    places[node] = file->count;
    buffer_claim(file, size);
    store_le64(file->items + record, size);
    store_le64(file->items + record + 0x08, size ? places[node] : 0);
    store_le32(file->items + record + 0x10, listing->ids.items[node]);
}

static void add_entries(struct buffer *file, const struct listing *listing,
                        const struct metadb_pointers *pointers, uint64_t *places) {
    size_t count = 0;
    for (enum entry_point entry = 0; entry < ENTRY_POINTS; entry++)
        count += listing->entries[entry] != 0;
    size_t record = file->count + HEADER_SIZE;
    buffer_add_le64(file, record);
    buffer_add_le16(file, (uint16_t)count);
    buffer_add_u8(file, RECORD_SIZE);
    array_extend(file, record + count * RECORD_SIZE);
    for (enum entry_point entry = 0; entry < ENTRY_POINTS; entry++) {
        if (!listing->entries[entry])
            continue;
        place_children(file, record, listing, listing->entries[entry], places);
        store_le16(file->items + record + 0x14, (uint16_t)entry);
        store_le64(file->items + record + 0x18, pointers->entry_names[entry]);
        record += RECORD_SIZE;
    }
}

void metadb_add_tree(struct buffer *file, const struct listing *listing,
                     const struct metadb_pointers *pointers) {
    const struct cct *tree = &listing->tree;
    uint64_t *places = allocate(cct_size(tree), sizeof *places);
    for (uint32_t node = 1; node < cct_size(tree); node++)
        places[cct_parent(tree, node)] += context_size(cct_scope(tree, node));
    add_entries(file, listing, pointers, places);
    for (uint32_t node = 1; node < cct_size(tree); node++) {
        uint32_t parent = cct_parent(tree, node);
        if (parent == CCT_ROOT)
            continue;
        size_t record = places[parent];
        places[parent] += context_size(cct_scope(tree, node));
        place_children(file, record, listing, node, places);
        store_context(file->items + record, tree, node, pointers);
    }
    free(places);
}
