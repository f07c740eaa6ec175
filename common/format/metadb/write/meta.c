#include "cct/made_up_names.h"
#include "format/metadb/write/meta_parts.h"
#include "format/source_copies.h"

static const char *const entry_names[ENTRY_POINTS] = {"unknown entry", "main thread",
                                                      "application thread"};

/* A module, file or function that a listed context needs. */
struct meta_item {
    uint32_t id;     /* of its name, or for a function its scope */
    uint32_t string; /* in the file's own table */
    uint32_t flags;
};

struct meta_items {
    struct meta_item *items;
    size_t count, capacity;
};

struct meta_writer {
    const struct metadb_contents *contents;
    const struct scopes *scopes;
    struct buffer file;
    struct db_section sections[META_SECTIONS];
    struct meta_items modules, files, functions;
    struct metadb_pointers pointers; /* at first 1 for each that is needed */
    struct names strings;
    uint64_t *string_positions;
    uint32_t entry_strings[ENTRY_POINTS];
};

static void begin_section(struct meta_writer *writer, enum meta_section section) {
    metadb_align(&writer->file);
    writer->sections[section].position = writer->file.count;
}

static void end_section(struct meta_writer *writer, enum meta_section section) {
    writer->sections[section].size = writer->file.count - writer->sections[section].position;
}

static void need_path(struct meta_writer *writer, struct meta_items *items, uint64_t *needed,
                      uint32_t name, const char *unknown) {
    if (needed[name])
        return;
    needed[name] = 1;
    const char *path = name ? names_get(&writer->scopes->names, name) : unknown;
    array_push(items, (struct meta_item){name, names_add(&writer->strings, path), 0});
}

static void need_scope(struct meta_writer *writer, uint32_t id, struct buffer *label) {
    const struct scope *scope = scopes_get(writer->scopes, id);
    unsigned flags = metadb_context_flags(scope);
    bool is_function = flags & CONTEXT_HAS_FUNCTION;
    if (flags & CONTEXT_HAS_POINT || (is_function && scope->module))
        need_path(writer, &writer->modules, writer->pointers.modules, scope->module,
                  "<unknown module>");
    if (flags & CONTEXT_HAS_SOURCE_LINE || (is_function && scope->file))
        need_path(writer, &writer->files, writer->pointers.files, scope->file, UNKNOWN_FILE);
    if (!is_function)
        return;
    /* The format allows a function without a name, but hpcviewer does not. */
    label->count = 0;
    scope_add_label(label, writer->scopes, id);
    array_push(&writer->functions,
               (struct meta_item){id, names_add_bytes(&writer->strings, buffer_bytes(label)), 0});
}

static void find_needs(struct meta_writer *writer) {
    const struct cct *tree = &writer->contents->db_tree->nodes;
    bool *is_seen = allocate(writer->scopes->list.count, sizeof *is_seen);
    struct buffer label = {0};
    for (enum entry_point entry = 0; entry < ENTRY_POINTS; entry++)
        writer->entry_strings[entry] = names_add(&writer->strings, entry_names[entry]);
    for (uint32_t node = 1; node < cct_size(tree); node++) {
        uint32_t scope = cct_scope_id(tree, node);
        if (cct_parent(tree, node) != CCT_ROOT && !is_seen[scope]) {
            is_seen[scope] = true;
            need_scope(writer, scope, &label);
        }
    }
    array_free(&label);
    free(is_seen);
}

static bool copy_sources(struct meta_writer *writer, struct error *error) {
    const char *directory = writer->contents->sources_directory;
    for (size_t i = 0; directory && i < writer->files.count; i++) {
        struct meta_item *file = &writer->files.items[i];
        char *copied;
        if (!source_copy_into(directory, writer->contents->databases,
                              names_get(&writer->scopes->names, file->id), &copied, error))
            return false;
        if (copied)
            *file =
                (struct meta_item){file->id, names_add(&writer->strings, copied), PATH_IS_COPIED};
        free(copied);
    }
    return true;
}

static void add_general(struct meta_writer *writer) {
    struct buffer *file = &writer->file;
    begin_section(writer, META_GENERAL);
    size_t header = file->count;
    array_extend(file, header + GENERAL_SIZE);
    metadb_point_to_string(file, header + GENERAL_TITLE_AT, writer->contents->title);
    metadb_point_to_string(file, header + GENERAL_DESCRIPTION_AT, writer->contents->description);
    end_section(writer, META_GENERAL);
}

static void add_kinds(struct meta_writer *writer) {
    struct buffer *file = &writer->file;
    begin_section(writer, META_KINDS);
    size_t table = file->count + KINDS_HEADER_SIZE;
    uint8_t *header = db_add_record(file, KINDS_HEADER_SIZE);
    store_le64(header + KINDS_NAMES_AT, table);
    header[KINDS_COUNT_AT] = IDENTIFIER_KINDS;
    array_extend(file, table + IDENTIFIER_KINDS * (size_t)DB_WORD);
    for (size_t kind = 0; kind < IDENTIFIER_KINDS; kind++)
        metadb_point_to_string(file, table + kind * DB_WORD, identifier_kind_names[kind]);
    end_section(writer, META_KINDS);
}

static bool is_ascii(const char *text) {
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

static void add_some_strings(struct meta_writer *writer, bool are_ascii) {
    for (uint32_t id = 1; id < names_count(&writer->strings); id++) {
        const char *text = names_get(&writer->strings, id);
        if (is_ascii(text) == are_ascii)
            writer->string_positions[id] = metadb_add_string(&writer->file, text);
    }
}

/* Pipit counts characters for bytes, and so loses every string after one that is not ASCII. */
static void add_strings(struct meta_writer *writer) {
    writer->string_positions =
        allocate(names_count(&writer->strings), sizeof *writer->string_positions);
    begin_section(writer, META_STRINGS);
    add_some_strings(writer, true);
    add_some_strings(writer, false);
    end_section(writer, META_STRINGS);
    for (enum entry_point entry = 0; entry < ENTRY_POINTS; entry++)
        writer->pointers.entry_names[entry] =
            writer->string_positions[writer->entry_strings[entry]];
}

static void begin_table(struct meta_writer *writer, enum meta_section section, size_t count,
                        uint32_t record_size) {
    begin_section(writer, section);
    size_t records = writer->file.count + TABLE_HEADER_SIZE;
    db_store_table(db_add_record(&writer->file, TABLE_HEADER_SIZE), records, count, record_size);
}

static void add_paths(struct meta_writer *writer, enum meta_section section,
                      const struct meta_items *paths, uint64_t *pointers) {
    begin_table(writer, section, paths->count, PATH_RECORD_SIZE);
    for (size_t i = 0; i < paths->count; i++) {
        pointers[paths->items[i].id] = writer->file.count;
        uint8_t *record = db_add_record(&writer->file, PATH_RECORD_SIZE);
        store_le32(record + PATH_FLAGS_AT, paths->items[i].flags);
        store_le64(record + PATH_NAME_AT, writer->string_positions[paths->items[i].string]);
    }
    end_section(writer, section);
}

static void add_functions(struct meta_writer *writer) {
    struct buffer *file = &writer->file;
    begin_table(writer, META_FUNCTIONS, writer->functions.count, FUNCTION_RECORD_SIZE);
    for (size_t i = 0; i < writer->functions.count; i++) {
        const struct meta_item *function = &writer->functions.items[i];
        const struct scope *scope = scopes_get(writer->scopes, function->id);
        writer->pointers.functions[function->id] = file->count;
        uint8_t *record = db_add_record(file, FUNCTION_RECORD_SIZE);
        store_le64(record + FUNCTION_NAME_AT, writer->string_positions[function->string]);
        if (scope->module) {
            store_le64(record + FUNCTION_MODULE_AT, writer->pointers.modules[scope->module]);
            store_le64(record + FUNCTION_OFFSET_AT, scope->address);
        }
        if (scope->file)
            store_le64(record + FUNCTION_FILE_AT, writer->pointers.files[scope->file]);
        store_le32(record + FUNCTION_LINE_AT, scope->line);
    }
    end_section(writer, META_FUNCTIONS);
}

/* Each section follows those that it points into. */
static void add_sections(struct meta_writer *writer) {
    struct buffer *file = &writer->file;
    array_extend(file, db_header_size(DB_META));
    add_general(writer);
    add_kinds(writer);
    begin_section(writer, META_METRICS);
    metadb_add_metrics(file, writer->contents->columns);
    end_section(writer, META_METRICS);
    add_strings(writer);
    add_paths(writer, META_MODULES, &writer->modules, writer->pointers.modules);
    add_paths(writer, META_FILES, &writer->files, writer->pointers.files);
    add_functions(writer);
    begin_section(writer, META_TREE);
}

static bool write_file(struct meta_writer *writer, struct output *output, struct error *error) {
    struct db_section *tree = &writer->sections[META_TREE];
    add_sections(writer);
    if (!metadb_write_tree(output, writer->contents->db_tree, &writer->pointers, tree, error))
        return false;
    db_store_header(writer->file.items, DB_META, writer->sections);
    return output_write_at(output, db_footer(DB_META), tree->position + tree->size, error) &&
           output_write_at(output, buffer_bytes(&writer->file), 0, error);
}

bool metadb_write(struct output *output, const struct metadb_contents *contents,
                  struct error *error) {
    const struct scopes *scopes = contents->db_tree->nodes.scopes;
    struct meta_writer writer = {.contents = contents, .scopes = scopes};
    struct metadb_pointers *pointers = &writer.pointers;
    pointers->modules = allocate(names_count(&scopes->names), sizeof *pointers->modules);
    pointers->files = allocate(names_count(&scopes->names), sizeof *pointers->files);
    pointers->functions = allocate(scopes->list.count, sizeof *pointers->functions);
    find_needs(&writer);
    bool done = copy_sources(&writer, error) && write_file(&writer, output, error);
    array_free(&writer.file);
    array_free(&writer.modules);
    array_free(&writer.files);
    array_free(&writer.functions);
    names_free(&writer.strings);
    free(writer.string_positions);
    free(pointers->modules);
    free(pointers->files);
    free(pointers->functions);
    return done;
}

/* The Performance Metrics section of meta.db. */

/* The function scope is transitive over bit 0 of a context's propagation mask. */
static const uint8_t scope_types[DB_SCOPES] = {
    [DB_LEX_AWARE] = 0, [DB_POINT] = 1, [DB_EXECUTION] = 2, [DB_FUNCTION] = 3};

static void add_instances(struct buffer *file, size_t record, const struct db_metric *metric,
                          size_t scopes) {
    store_le64(file->items + record + METRIC_INSTANCES_AT, file->count);
    store_le16(file->items + record + METRIC_INSTANCE_COUNT_AT, metric->scope_count);
    for (enum db_scope scope = 0; scope < DB_SCOPES; scope++) {
        if (!metric->has[scope])
            continue;
        uint8_t *instance = db_add_record(file, INSTANCE_SIZE);
        store_le64(instance + INSTANCE_SCOPE_AT, scopes + (size_t)scope * PROPAGATION_SIZE);
        store_le16(instance + INSTANCE_ID_AT, metric->ids[scope]);
    }
}

/* `scopes` is where their records start. */
static void add_metric(struct buffer *file, size_t record, const struct db_columns *columns,
                       const struct db_metric *metric, size_t scopes) {
    size_t formulas[PARTIALS];
    for (size_t position = 0; position < columns->partial_count; position++)
        formulas[position] =
            metadb_add_string(file, db_partial_formula(metric, columns->partials[position]));
    metadb_point_to_string(file, record + METRIC_NAME_AT, metric->name);
    metadb_align(file);
    add_instances(file, record, metric, scopes);
    store_le64(file->items + record + METRIC_STATISTICS_AT, file->count);
    store_le16(file->items + record + METRIC_STATISTIC_COUNT_AT,
               (uint16_t)(metric->scope_count * columns->partial_count));
    for (size_t position = 0; position < columns->partial_count; position++) {
        for (enum db_scope scope = 0; scope < DB_SCOPES; scope++) {
            if (!metric->has[scope])
                continue;
            uint8_t *statistic = db_add_record(file, STATISTIC_SIZE);
            store_le64(statistic + STATISTIC_SCOPE_AT, scopes + (size_t)scope * PROPAGATION_SIZE);
            store_le64(statistic + STATISTIC_FORMULA_AT, formulas[position]);
            statistic[STATISTIC_COMBINE_AT] =
                (uint8_t)db_partials[columns->partials[position]].combine;
            store_le16(statistic + STATISTIC_ID_AT, db_statistic_id(metric, scope, position));
        }
    }
}

void metadb_add_metrics(struct buffer *file, const struct db_columns *columns) {
    size_t count = 0;
    for (uint32_t id = 0; id < metrics_count(columns->metrics); id++)
        count += columns->of_metric[id].scope_count > 0;
    size_t scopes = file->count + METRICS_HEADER_SIZE;
    size_t record = scopes + (size_t)DB_SCOPES * PROPAGATION_SIZE;
    uint8_t *header = db_add_record(file, METRICS_HEADER_SIZE);
    db_store_table(header, record, count, METRIC_RECORD_SIZE);
    header[METRICS_INSTANCE_SIZE_AT] = INSTANCE_SIZE;
    header[METRICS_STATISTIC_SIZE_AT] = STATISTIC_SIZE;
    store_le64(header + METRICS_SCOPES_AT, scopes);
    store_le16(header + METRICS_SCOPE_COUNT_AT, DB_SCOPES);
    header[METRICS_SCOPE_SIZE_AT] = PROPAGATION_SIZE;
    array_extend(file, record + count * METRIC_RECORD_SIZE);
    for (enum db_scope scope = 0; scope < DB_SCOPES; scope++) {
        size_t at = scopes + (size_t)scope * PROPAGATION_SIZE;
        metadb_point_to_string(file, at + PROPAGATION_NAME_AT, db_scope_names[scope]);
        file->items[at + PROPAGATION_TYPE_AT] = scope_types[scope];
        file->items[at + PROPAGATION_BIT_AT] = scope == DB_FUNCTION ? 0 : UINT8_MAX;
    }
    for (uint32_t id = 0; id < metrics_count(columns->metrics); id++) {
        if (columns->of_metric[id].scope_count) {
            add_metric(file, record, columns, &columns->of_metric[id], scopes);
            record += METRIC_RECORD_SIZE;
        }
    }
}
