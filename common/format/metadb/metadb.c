#include "cct/made_up_names.h"
#include "format/metadb/metadb_parts.h"
#include "structure/source_copy.h"

enum section {
    SECTION_GENERAL,
    SECTION_KINDS,
    SECTION_METRICS,
    SECTION_TREE,
    SECTION_STRINGS,
    SECTION_MODULES,
    SECTION_FILES,
    SECTION_FUNCTIONS,
    SECTIONS,
};

enum {
    TABLE_HEADER_SIZE = 16,
    PATH_SIZE = 16, /* of the record of a module or file */
    FUNCTION_SIZE = 40,
    IS_COPIED = 1,
};

static const char *const entry_names[ENTRY_POINTS] = {"unknown entry", "main thread",
                                                      "application thread"};

/* A module, file or function that a listed context needs. */
struct item {
    uint32_t id;     /* of its name, or for a function its scope */
    uint32_t string; /* in the file's own table */
    uint32_t flags;
};

struct items {
    struct item *items;
    size_t count, capacity;
};

struct building {
    const struct metadb_contents *contents;
    const struct scopes *scopes;
    struct buffer file;
    struct db_section sections[SECTIONS];
    struct items modules, files, functions;
    struct metadb_pointers pointers; /* at first 1 for each that is needed */
    struct names strings;
    uint64_t *string_positions;
    uint32_t entry_strings[ENTRY_POINTS];
};

static void begin_section(struct building *building, enum section section) {
    metadb_align(&building->file);
    building->sections[section].position = building->file.count;
}

static void end_section(struct building *building, enum section section) {
    building->sections[section].size = building->file.count - building->sections[section].position;
}

static void need_path(struct building *building, struct items *items, uint64_t *needed,
                      uint32_t name, const char *unknown) {
    if (needed[name])
        return;
    needed[name] = 1;
    const char *path = name ? names_get(&building->scopes->names, name) : unknown;
    array_push(items, (struct item){name, names_add(&building->strings, path), 0});
}

static void need_scope(struct building *building, uint32_t id, struct buffer *label) {
    const struct scope *scope = scopes_get(building->scopes, id);
    unsigned flags = metadb_context_flags(scope);
    bool is_function = flags & HAS_FUNCTION;
    if (flags & HAS_POINT || (is_function && scope->module))
        need_path(building, &building->modules, building->pointers.modules, scope->module,
                  "<unknown module>");
    if (flags & HAS_SOURCE_LINE || (is_function && scope->file))
        need_path(building, &building->files, building->pointers.files, scope->file, UNKNOWN_FILE);
    if (!is_function)
        return;
    /* The format allows a function without a name, but hpcviewer does not. */
    label->count = 0;
    scope_add_label(label, building->scopes, id);
    array_push(&building->functions,
               (struct item){id, names_add_bytes(&building->strings, buffer_bytes(label)), 0});
}

static void find_needs(struct building *building) {
    const struct cct *tree = &building->contents->listing->tree;
    bool *is_seen = allocate(building->scopes->list.count, sizeof *is_seen);
    struct buffer label = {0};
    for (enum entry_point entry = 0; entry < ENTRY_POINTS; entry++)
        building->entry_strings[entry] = names_add(&building->strings, entry_names[entry]);
    for (uint32_t node = 1; node < cct_size(tree); node++) {
        uint32_t scope = cct_scope_id(tree, node);
        if (cct_parent(tree, node) != CCT_ROOT && !is_seen[scope]) {
            is_seen[scope] = true;
            need_scope(building, scope, &label);
        }
    }
    array_free(&label);
    free(is_seen);
}

static bool copy_sources(struct building *building, struct error *error) {
    const char *directory = building->contents->sources_directory;
    for (size_t i = 0; directory && i < building->files.count; i++) {
        struct item *file = &building->files.items[i];
        char *copied;
        if (!source_copy(directory, names_get(&building->scopes->names, file->id), &copied, error))
            return false;
        if (copied)
            *file = (struct item){file->id, names_add(&building->strings, copied), IS_COPIED};
        free(copied);
    }
    return true;
}

static void add_general(struct building *building) {
    struct buffer *file = &building->file;
    begin_section(building, SECTION_GENERAL);
    size_t header = file->count;
    array_extend(file, header + 2 * sizeof(uint64_t));
    metadb_point_to_string(file, header, building->contents->title);
    metadb_point_to_string(file, header + sizeof(uint64_t), building->contents->description);
    end_section(building, SECTION_GENERAL);
}

static void add_kinds(struct building *building) {
    struct buffer *file = &building->file;
    begin_section(building, SECTION_KINDS);
    size_t table = file->count + TABLE_HEADER_SIZE;
    buffer_add_le64(file, table);
    buffer_add_u8(file, IDENTIFIER_KINDS);
    array_extend(file, table + IDENTIFIER_KINDS * sizeof(uint64_t));
    for (size_t kind = 0; kind < IDENTIFIER_KINDS; kind++)
        metadb_point_to_string(file, table + kind * sizeof(uint64_t), identifier_kind_names[kind]);
    end_section(building, SECTION_KINDS);
}

static bool is_ascii(const char *text) {
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

static void add_some_strings(struct building *building, bool are_ascii) {
    for (uint32_t id = 1; id < names_count(&building->strings); id++) {
        const char *text = names_get(&building->strings, id);
        if (is_ascii(text) == are_ascii)
            building->string_positions[id] = metadb_add_string(&building->file, text);
    }
}

/* Pipit counts characters for bytes, and so loses every string after one that is not ASCII. */
static void add_strings(struct building *building) {
    building->string_positions =
        allocate(names_count(&building->strings), sizeof *building->string_positions);
    begin_section(building, SECTION_STRINGS);
    add_some_strings(building, true);
    add_some_strings(building, false);
    end_section(building, SECTION_STRINGS);
    for (enum entry_point entry = 0; entry < ENTRY_POINTS; entry++)
        building->pointers.entry_names[entry] =
            building->string_positions[building->entry_strings[entry]];
}

static void begin_table(struct building *building, enum section section, size_t count,
                        uint32_t record_size) {
    begin_section(building, section);
    buffer_add_le64(&building->file, building->file.count + TABLE_HEADER_SIZE);
    buffer_add_le32(&building->file, (uint32_t)count);
    buffer_add_le32(&building->file, record_size);
}

static void add_paths(struct building *building, enum section section, const struct items *paths,
                      uint64_t *pointers) {
    begin_table(building, section, paths->count, PATH_SIZE);
    for (size_t i = 0; i < paths->count; i++) {
        pointers[paths->items[i].id] = building->file.count;
        buffer_add_le64(&building->file, paths->items[i].flags);
        buffer_add_le64(&building->file, building->string_positions[paths->items[i].string]);
    }
    end_section(building, section);
}

static void add_functions(struct building *building) {
    struct buffer *file = &building->file;
    begin_table(building, SECTION_FUNCTIONS, building->functions.count, FUNCTION_SIZE);
    for (size_t i = 0; i < building->functions.count; i++) {
        const struct item *function = &building->functions.items[i];
        const struct scope *scope = scopes_get(building->scopes, function->id);
        building->pointers.functions[function->id] = file->count;
        buffer_add_le64(file, building->string_positions[function->string]);
        buffer_add_le64(file, scope->module ? building->pointers.modules[scope->module] : 0);
        buffer_add_le64(file, scope->module ? scope->address : 0);
        buffer_add_le64(file, scope->file ? building->pointers.files[scope->file] : 0);
        buffer_add_le64(file, scope->line);
    }
    end_section(building, SECTION_FUNCTIONS);
}

/* Each section follows those that it points into. */
static void add_sections(struct building *building) {
    struct buffer *file = &building->file;
    array_extend(file, db_header_size(DB_META));
    add_general(building);
    add_kinds(building);
    begin_section(building, SECTION_METRICS);
    metadb_add_metrics(file, building->contents->columns);
    end_section(building, SECTION_METRICS);
    add_strings(building);
    add_paths(building, SECTION_MODULES, &building->modules, building->pointers.modules);
    add_paths(building, SECTION_FILES, &building->files, building->pointers.files);
    add_functions(building);
    begin_section(building, SECTION_TREE);
    metadb_add_tree(file, building->contents->listing, &building->pointers);
    end_section(building, SECTION_TREE);
    buffer_add(file, db_footer(DB_META).data, DB_FOOTER_SIZE);
    db_store_header(file->items, DB_META, building->sections);
}

bool metadb_write(struct output *output, const struct metadb_contents *contents,
                  struct error *error) {
    const struct scopes *scopes = contents->listing->tree.scopes;
    struct building building = {.contents = contents, .scopes = scopes};
    struct metadb_pointers *pointers = &building.pointers;
    pointers->modules = allocate(names_count(&scopes->names), sizeof *pointers->modules);
    pointers->files = allocate(names_count(&scopes->names), sizeof *pointers->files);
    pointers->functions = allocate(scopes->list.count, sizeof *pointers->functions);
    find_needs(&building);
    bool done = copy_sources(&building, error);
    if (done) {
        add_sections(&building);
        done = output_write(output, buffer_bytes(&building.file), error);
    }
    array_free(&building.file);
    array_free(&building.modules);
    array_free(&building.files);
    array_free(&building.functions);
    names_free(&building.strings);
    free(building.string_positions);
    free(pointers->modules);
    free(pointers->files);
    free(pointers->functions);
    return done;
}
