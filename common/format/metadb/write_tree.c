/* The Context Tree section of meta.db. */
#include "format/metadb/write_meta_parts.h"

unsigned metadb_context_flags(const struct scope *scope) {
    switch (scope->kind) {
    case SCOPE_LOOP:
        return CONTEXT_HAS_SOURCE_LINE | (scope->module && scope->address ? CONTEXT_HAS_POINT : 0);
    case SCOPE_LINE:
        return CONTEXT_HAS_SOURCE_LINE;
    case SCOPE_INSTRUCTION:
        return CONTEXT_HAS_POINT;
    case SCOPE_UNKNOWN:
        return 0;
    default:
        return CONTEXT_HAS_FUNCTION;
    }
}

/* The position of a relation or kind in its list of layout.h. Kinds that the format lacks, such as
 * placeholders and variables, are functions, which come first. */
static uint8_t number_in(const uint8_t *list, size_t length, uint8_t wanted) {
    const uint8_t *found = memchr(list, wanted, length);
    return found ? (uint8_t)(found - list) : 0;
}

static size_t context_size(const struct scope *scope) {
    return CONTEXT_RECORD_SIZE + DB_WORD * context_word_count(metadb_context_flags(scope));
}

/* From the flags on; both kinds of record start alike. */
static void store_context(uint8_t *record, const struct cct *tree, uint32_t node,
                          const struct metadb_pointers *pointers) {
    const struct scope *scope = cct_scope(tree, node);
    unsigned flags = metadb_context_flags(scope);
    record[CONTEXT_FLAGS_AT] = (uint8_t)flags;
    record[CONTEXT_RELATION_AT] = number_in(db_relations, LENGTH(db_relations), scope->relation);
    record[CONTEXT_LEXICAL_TYPE_AT] =
        number_in(db_lexical_types, LENGTH(db_lexical_types), scope->kind);
    record[CONTEXT_WORD_COUNT_AT] = (uint8_t)context_word_count(flags);
    store_le64(record + CONTEXT_PROPAGATION_AT, scope->relation == RELATION_ENCLOSED);
    uint8_t *word = record + CONTEXT_RECORD_SIZE;
    if (flags & CONTEXT_HAS_FUNCTION)
        store_le64(word, pointers->functions[cct_scope_id(tree, node)]);
    if (flags & CONTEXT_HAS_SOURCE_LINE) {
        store_le64(word, pointers->files[scope->file]);
        store_le64(word + DB_WORD, scope->line);
        word += DB_WORD * context_word_count(CONTEXT_HAS_SOURCE_LINE);
    }
    if (flags & CONTEXT_HAS_POINT) {
        store_le64(word, pointers->modules[scope->module]);
        store_le64(word + DB_WORD, scope->address);
    }
}

/* Gives a node's children the room at the end of the file. `places` has their size on entry, and
 * afterwards the position of the next one. */
static void place_children(struct buffer *file, size_t record, const struct db_tree *db_tree,
                           uint32_t node, uint64_t *places) {
    uint64_t size = places[node];
    places[node] = file->count;
    buffer_claim(file, size);
    store_le64(file->items + record + CONTEXT_CHILDREN_SIZE_AT, size);
    store_le64(file->items + record + CONTEXT_CHILDREN_AT, size ? places[node] : 0);
    store_le32(file->items + record + CONTEXT_ID_AT, db_tree->ids.items[node]);
}

static void add_entries(struct buffer *file, const struct db_tree *db_tree,
                        const struct metadb_pointers *pointers, uint64_t *places) {
    size_t count = 0;
    for (enum entry_point entry = 0; entry < ENTRY_POINTS; entry++)
        count += db_tree->entries[entry] != 0;
    size_t record = file->count + TREE_HEADER_SIZE;
    uint8_t *header = db_add_record(file, TREE_HEADER_SIZE);
    store_le64(header + TREE_ENTRIES_AT, record);
    store_le16(header + TREE_ENTRY_COUNT_AT, (uint16_t)count);
    header[TREE_ENTRY_SIZE_AT] = CONTEXT_RECORD_SIZE;
    array_extend(file, record + count * CONTEXT_RECORD_SIZE);
    for (enum entry_point entry = 0; entry < ENTRY_POINTS; entry++) {
        if (!db_tree->entries[entry])
            continue;
        place_children(file, record, db_tree, db_tree->entries[entry], places);
        store_le16(file->items + record + ENTRY_POINT_AT, (uint16_t)entry);
        store_le64(file->items + record + ENTRY_NAME_AT, pointers->entry_names[entry]);
        record += CONTEXT_RECORD_SIZE;
    }
}

void metadb_add_tree(struct buffer *file, const struct db_tree *db_tree,
                     const struct metadb_pointers *pointers) {
    const struct cct *tree = &db_tree->nodes;
    uint64_t *places = allocate(cct_size(tree), sizeof *places);
    for (uint32_t node = 1; node < cct_size(tree); node++)
        places[cct_parent(tree, node)] += context_size(cct_scope(tree, node));
    add_entries(file, db_tree, pointers, places);
    for (uint32_t node = 1; node < cct_size(tree); node++) {
        uint32_t parent = cct_parent(tree, node);
        if (parent == CCT_ROOT)
            continue;
        size_t record = places[parent];
        places[parent] += context_size(cct_scope(tree, node));
        place_children(file, record, db_tree, node, places);
        store_context(file->items + record, tree, node, pointers);
    }
    free(places);
}
