/* The Context Tree section of meta.db. */
#include "format/metadb/write/meta_parts.h"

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

/* From the flags on. */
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

/* The section is written in order, a piece at a time: after the entries come the children of each
 * node, by rising node. */
struct tree_writer {
    const struct db_tree *db_tree;
    uint64_t *starts; /* by node: of its children in the file; and then the end */
    struct buffer piece;
};

static uint64_t *place_children(const struct cct *tree, uint64_t first) {
    uint64_t *starts = allocate(cct_size(tree) + 1, sizeof *starts);
    starts[0] = first;
    for (uint32_t node = 1; node < cct_size(tree); node++) {
        if (cct_parent(tree, node) != CCT_ROOT)
            starts[cct_parent(tree, node) + 1] += context_size(cct_scope(tree, node));
    }
    for (size_t node = 0; node < cct_size(tree); node++)
        starts[node + 1] += starts[node];
    return starts;
}

/* Both kinds of record start alike. */
static uint8_t *add_node(struct tree_writer *writer, uint32_t node, size_t record_size) {
    uint8_t *record = db_add_record(&writer->piece, record_size);
    uint64_t size = writer->starts[node + 1] - writer->starts[node];
    store_le64(record + CONTEXT_CHILDREN_SIZE_AT, size);
    store_le64(record + CONTEXT_CHILDREN_AT, size ? writer->starts[node] : 0);
    store_le32(record + CONTEXT_ID_AT, writer->db_tree->ids.items[node]);
    return record;
}

static void add_entries(struct tree_writer *writer, const struct metadb_pointers *pointers,
                        uint64_t position) {
    const struct db_tree *db_tree = writer->db_tree;
    size_t count = 0;
    for (enum entry_point entry = 0; entry < ENTRY_POINTS; entry++)
        count += db_tree->entries[entry] != 0;
    uint8_t *header = db_add_record(&writer->piece, TREE_HEADER_SIZE);
    store_le64(header + TREE_ENTRIES_AT, position + TREE_HEADER_SIZE);
    store_le16(header + TREE_ENTRY_COUNT_AT, (uint16_t)count);
    header[TREE_ENTRY_SIZE_AT] = CONTEXT_RECORD_SIZE;
    writer->starts =
        place_children(&db_tree->nodes, position + TREE_HEADER_SIZE + count * CONTEXT_RECORD_SIZE);
    for (enum entry_point entry = 0; entry < ENTRY_POINTS; entry++) {
        if (!db_tree->entries[entry])
            continue;
        uint8_t *record = add_node(writer, db_tree->entries[entry], CONTEXT_RECORD_SIZE);
        store_le16(record + ENTRY_POINT_AT, (uint16_t)entry);
        store_le64(record + ENTRY_NAME_AT, pointers->entry_names[entry]);
    }
}

static bool write_piece(struct output *output, struct buffer *piece, uint64_t *position,
                        struct error *error) {
    bool done = output_write_at(output, buffer_bytes(piece), *position, error);
    *position += piece->count;
    piece->count = 0;
    return done;
}

bool metadb_write_tree(struct output *output, const struct db_tree *db_tree,
                       const struct metadb_pointers *pointers, struct db_section *section,
                       struct error *error) {
    enum {
        PIECE_SIZE = 256 << 10
    };
    const struct cct *tree = &db_tree->nodes;
    struct tree_writer writer = {.db_tree = db_tree};
    uint64_t position = section->position;
    add_entries(&writer, pointers, position);
    struct cct_children children = cct_children_list(tree);
    bool done = true;
    for (uint32_t parent = 1; done && parent < cct_size(tree); parent++) {
        for (uint32_t node = children.first[parent]; done && node; node = children.next[node]) {
            uint8_t *record = add_node(&writer, node, context_size(cct_scope(tree, node)));
            store_context(record, tree, node, pointers);
            if (writer.piece.count >= PIECE_SIZE)
                done = write_piece(output, &writer.piece, &position, error);
        }
    }
    done = done && write_piece(output, &writer.piece, &position, error);
    section->size = position - section->position;
    cct_children_free(&children);
    array_free(&writer.piece);
    free(writer.starts);
    return done;
}
