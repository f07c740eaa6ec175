/* Reads the tree of meta.db, with its functions, files and modules. Siblings that look alike, such
 * as two calls from one line to one function, become one context. */
#include "cct/placeholder.h"
#include "format/metadb/read/parts.h"

/* A table of modules or files, and the id of each one's name. */
struct path_table {
    struct db_table table;
    ARRAY(uint32_t) names;
};

/* The children of one context that have yet to be read. */
struct pending_children {
    struct cursor records;
    uint32_t parent_id, parent; /* in the database and in the stream */
};

struct tree_reading {
    const struct db_input *meta;
    struct stored_tree *stored;
    struct cct *tree;
    struct path_table modules, files;
    struct db_table function_table;
    ARRAY(struct scope) functions;
    ARRAY(struct pending_children) stack;
    bool is_damaged;
};

/* The index of the record that a pointer points to; sets `is_damaged` if there is none. */
static bool find_record(struct tree_reading *reading, const struct db_table *table,
                        const uint8_t *field, size_t *index) {
    uint64_t offset = load_le64(field) - table->extent.position;
    *index = offset / table->record_size;
    bool is_sound = *index < table->count && offset % table->record_size == 0;
    reading->is_damaged |= !is_sound;
    return is_sound;
}

static uint32_t path_name(struct tree_reading *reading, const struct path_table *paths,
                          const uint8_t *field) {
    size_t index;
    if (load_le64(field) == 0 || !find_record(reading, &paths->table, field, &index))
        return 0;
    return paths->names.items[index];
}

static const char *common_string(struct tree_reading *reading, const uint8_t *field) {
    const char *text = db_extent_string(reading->meta->sections[META_STRINGS], field);
    reading->is_damaged |= !text;
    return text ? text : "";
}

static bool read_paths(struct tree_reading *reading, enum meta_section section,
                       struct path_table *paths) {
    if (!db_section_table(reading->meta->sections[section], PATH_RECORD_SIZE, &paths->table))
        return false;
    for (size_t i = 0; i < paths->table.count; i++) {
        const uint8_t *record = db_table_record(&paths->table, i);
        const char *path = common_string(reading, record + PATH_NAME_AT);
        if (section == META_FILES && load_le32(record + PATH_FLAGS_AT) & PATH_IS_COPIED)
            path = source_original_name(path);
        array_push(&paths->names, names_add(&reading->tree->scopes->names, path));
    }
    return !reading->is_damaged;
}

static struct scope read_function(struct tree_reading *reading, const uint8_t *record) {
    struct scopes *scopes = reading->tree->scopes;
    const char *name = load_le64(record + FUNCTION_NAME_AT)
                           ? common_string(reading, record + FUNCTION_NAME_AT)
                           : "";
    struct scope scope = {
        .kind = SCOPE_FUNCTION,
        .name = names_add(&scopes->names, name),
        .module = path_name(reading, &reading->modules, record + FUNCTION_MODULE_AT),
        .address = load_le64(record + FUNCTION_OFFSET_AT),
        .file = path_name(reading, &reading->files, record + FUNCTION_FILE_AT),
        .line = load_le32(record + FUNCTION_LINE_AT),
    };
    uint32_t placeholder = scope.module || scope.file ? 0 : scopes_add_for_shown_name(scopes, name);
    return placeholder ? *scopes_get(scopes, placeholder) : scope;
}

static bool read_functions(struct tree_reading *reading) {
    struct db_table *table = &reading->function_table;
    if (!db_section_table(reading->meta->sections[META_FUNCTIONS], FUNCTION_RECORD_SIZE, table))
        return false;
    for (size_t i = 0; i < table->count; i++)
        array_push(&reading->functions, read_function(reading, db_table_record(table, i)));
    return !reading->is_damaged;
}

/* A kind that a later version adds is taken for the known one that has the same fields. */
static uint8_t kind_of(const uint8_t *record) {
    unsigned flags = record[CONTEXT_FLAGS_AT];
    if (record[CONTEXT_LEXICAL_TYPE_AT] < LENGTH(db_lexical_types))
        return db_lexical_types[record[CONTEXT_LEXICAL_TYPE_AT]];
    if (flags & CONTEXT_HAS_FUNCTION)
        return SCOPE_FUNCTION;
    if (flags & CONTEXT_HAS_SOURCE_LINE)
        return SCOPE_LINE;
    return flags & CONTEXT_HAS_POINT ? SCOPE_INSTRUCTION : SCOPE_FUNCTION;
}

/* Of a relation that a later version adds, the propagation tells whether cost passes up. */
static uint8_t relation_of(const uint8_t *record) {
    if (record[CONTEXT_RELATION_AT] < LENGTH(db_relations))
        return db_relations[record[CONTEXT_RELATION_AT]];
    return record[CONTEXT_PROPAGATION_AT] & 1 ? RELATION_ENCLOSED : RELATION_CALLED;
}

/* What the words after a context's record say. A function's own record has the last word. */
static struct scope read_place(struct tree_reading *reading, const uint8_t *record) {
    unsigned flags = record[CONTEXT_FLAGS_AT];
    const uint8_t *words = record + CONTEXT_RECORD_SIZE;
    struct scope scope = {.kind = kind_of(record)};
    size_t function;
    if (scope.kind == SCOPE_FUNCTION && !(flags & CONTEXT_HAS_FUNCTION))
        return (struct scope){.kind = SCOPE_UNKNOWN};
    if (scope.kind == SCOPE_FUNCTION &&
        find_record(reading, &reading->function_table, words, &function))
        return reading->functions.items[function];
    words += DB_WORD * context_word_count(flags & CONTEXT_HAS_FUNCTION);
    if (flags & CONTEXT_HAS_SOURCE_LINE) {
        scope.file = path_name(reading, &reading->files, words);
        scope.line = load_le32(words + DB_WORD);
        words += DB_WORD * context_word_count(CONTEXT_HAS_SOURCE_LINE);
    }
    if (flags & CONTEXT_HAS_POINT) {
        scope.module = path_name(reading, &reading->modules, words);
        scope.address = load_le64(words + DB_WORD);
    }
    return scope;
}

static uint32_t read_scope(struct tree_reading *reading, const uint8_t *record, uint32_t parent) {
    struct scope scope = read_place(reading, record);
    scope.relation = relation_of(record);
    if (scope.kind == SCOPE_INSTRUCTION)
        scope.role = load_le64(record + CONTEXT_CHILDREN_SIZE_AT) ? ROLE_CALL : ROLE_SAMPLE;
    /* Lines and inlined functions lie in the module of the code around them. */
    if (!scope.module && scope.relation != RELATION_CALLED)
        scope.module = cct_scope(reading->tree, parent)->module;
    return scopes_add(reading->tree->scopes, scope);
}

/* Notes what a record's id means, and queues its children to go below `parent_of_children`. As no
 * id may occur twice, children that point back at their ancestors cannot make a loop. */
static bool add_record(struct tree_reading *reading, const uint8_t *record,
                       struct stored_context meaning, uint32_t parent_of_children) {
    struct stored_tree *stored = reading->stored;
    uint32_t id = load_le32(record + CONTEXT_ID_AT);
    uint64_t size = load_le64(record + CONTEXT_CHILDREN_SIZE_AT);
    const uint8_t *children = db_extent_at(reading->meta->sections[META_TREE],
                                           load_le64(record + CONTEXT_CHILDREN_AT), size, 1);
    if (!children || id > stored->id_limit)
        return false;
    array_extend(&stored->contexts, (size_t)id + 1);
    if (stored->contexts.items[id].context != CCT_ROOT)
        return false;
    meaning.depth = (stored->contexts.items[meaning.parent].depth + 1U) & INT32_MAX;
    stored->contexts.items[id] = meaning;
    stored->listed_count++;
    if (size)
        array_push(&reading->stack,
                   (struct pending_children){cursor_over((struct bytes){children, size}), id,
                                             parent_of_children});
    return true;
}

static bool read_context(struct tree_reading *reading) {
    struct pending_children *siblings = &array_last(&reading->stack);
    const uint8_t *record = cursor_take(&siblings->records, 1, CONTEXT_RECORD_SIZE).data;
    if (siblings->records.overrun)
        return false;
    cursor_take(&siblings->records, record[CONTEXT_WORD_COUNT_AT], DB_WORD);
    if (siblings->records.overrun ||
        record[CONTEXT_WORD_COUNT_AT] < context_word_count(record[CONTEXT_FLAGS_AT]))
        return false;
    uint32_t scope = read_scope(reading, record, siblings->parent);
    bool is_at_top = scope_is_gpu_runtime(scopes_get(reading->tree->scopes, scope)) &&
                     cct_scope(reading->tree, siblings->parent)->kind == SCOPE_ENTRY &&
                     cct_scope(reading->tree, siblings->parent)->address == ENTRY_PARTIAL;
    struct stored_context meaning = {
        .context = cct_child(reading->tree, is_at_top ? CCT_ROOT : siblings->parent, scope),
        .parent = siblings->parent_id,
        .is_enclosed = relation_of(record) == RELATION_ENCLOSED,
    };
    if (cursor_left(&siblings->records) == 0)
        reading->stack.count--;
    return !reading->is_damaged && add_record(reading, record, meaning, meaning.context);
}

/* An entry point that a later version adds is a placeholder of its stored name. */
static uint32_t read_entry_scope(struct tree_reading *reading, const uint8_t *record) {
    struct scopes *scopes = reading->tree->scopes;
    enum entry_point entry = load_le16(record + ENTRY_POINT_AT);
    if (entry < ENTRY_POINTS)
        return scopes_add_entry(scopes, entry);
    const char *name = common_string(reading, record + ENTRY_NAME_AT);
    uint32_t known = scopes_add_for_shown_name(scopes, name);
    return known ? known : scopes_add_named(scopes, SCOPE_PLACEHOLDER, bytes_of_string(name));
}

/* Call paths from profilers that know no entry points, such as TAU and perf, all lie below the
 * unknown entry. They are not partial for that, so they return to the root. */
static bool read_entry(struct tree_reading *reading, const uint8_t *record, bool is_only_entry) {
    struct cct *tree = reading->tree;
    enum entry_point entry = load_le16(record + ENTRY_POINT_AT);
    uint32_t context = cct_child(tree, CCT_ROOT, read_entry_scope(reading, record));
    bool done = !reading->is_damaged &&
                add_record(reading, record, (struct stored_context){.context = context},
                           entry == ENTRY_PARTIAL && is_only_entry ? CCT_ROOT : context);
    while (done && reading->stack.count)
        done = read_context(reading);
    return done;
}

static bool read_entries(struct tree_reading *reading) {
    struct db_extent section = reading->meta->sections[META_TREE];
    const uint8_t *header = db_section_header(section, TREE_ENTRY_SIZE_AT + 1);
    if (!header)
        return false;
    size_t count = load_le16(header + TREE_ENTRY_COUNT_AT);
    size_t size = header[TREE_ENTRY_SIZE_AT];
    const uint8_t *records =
        db_extent_at(section, load_le64(header + TREE_ENTRIES_AT), count, size);
    bool done = records && size >= CONTEXT_RECORD_SIZE;
    for (size_t i = 0; done && i < count; i++)
        done = read_entry(reading, records + i * size, count == 1);
    return done;
}

bool stored_tree_read(struct stored_tree *stored, const struct db_input *meta, struct cct *tree,
                      struct error *error) {
    struct tree_reading reading = {.meta = meta, .stored = stored, .tree = tree};
    uint32_t idle = cct_child(tree, CCT_ROOT, scopes_add_code(tree->scopes, PLACEHOLDER_IDLE));
    array_push(&stored->contexts, (struct stored_context){.context = idle, .depth = 1});
    bool done = (read_paths(&reading, META_MODULES, &reading.modules) ||
                 db_fail_damaged(error, "the modules")) &&
                (read_paths(&reading, META_FILES, &reading.files) ||
                 db_fail_damaged(error, "the source files")) &&
                (read_functions(&reading) || db_fail_damaged(error, "the functions")) &&
                (read_entries(&reading) || db_fail_damaged(error, "the tree"));
    array_free(&reading.modules.names);
    array_free(&reading.files.names);
    array_free(&reading.functions);
    array_free(&reading.stack);
    return done;
}
