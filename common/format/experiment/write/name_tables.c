#include "format/experiment/write/name_tables.h"

#include "cct/made_up_names.h"
#include "cct/placeholder.h"
#include "format/experiment/statement.h"
#include "format/experiment/write/markup.h"
#include "format/source_copies.h"

/* The `f` of a procedure, which tells hpcviewer how to show it. */
enum procedure_feature {
    FEATURE_NONE,
    FEATURE_PLACEHOLDER,
    FEATURE_TRACES_ONLY = 3,
    FEATURE_TOP_DOWN_ONLY,
};

const struct scope *element_source(const struct cct *tree, const struct element *element) {
    return cct_scope(tree, xml_statement_context(tree, element->place));
}

static uint32_t intern(struct name_tables *tables, struct name_table *table, uint64_t key,
                       struct name_entry entry) {
    uint32_t *id = id_map_place(&table->ids, key);
    if (!*id) {
        *id = ++tables->last_id;
        entry.id = *id;
        array_push(&table->entries, entry);
    }
    return *id;
}

static uint32_t intern_file(struct name_tables *tables, uint32_t module, uint32_t name) {
    return intern(tables, &tables->files, id_map_key(module, name),
                  (struct name_entry){.name = name, .module = module});
}

static bool is_named_procedure(enum element_kind kind) {
    return kind == ELEMENT_FRAME || kind == ELEMENT_INLINED;
}

/* Inlined copies of a function are one procedure, though each guesses its own first line. So are
 * the call and the sample at one address without structure. */
static uint32_t procedure_of(struct scopes *procedures, const struct element *element,
                             struct scope scope) {
    scope.relation = element->kind == ELEMENT_FRAME ? RELATION_CALLED : RELATION_INLINED;
    scope.role = ROLE_NONE;
    if (scope.relation == RELATION_INLINED)
        scope.line = 0;
    return scopes_add(procedures, scope);
}

/* A placeholder has the module and file of the line in it, if it has one. */
static const struct scope *procedure_source(const struct name_tables *tables, uint32_t position) {
    const struct element *element = &tables->elements->items[position];
    const struct scope *scope = cct_scope(tables->tree, element->place);
    bool has_child = position + 1 < tables->elements->count && element[1].parent == position;
    return scope->kind == SCOPE_PLACEHOLDER && has_child ? element_source(tables->tree, &element[1])
                                                         : scope;
}

/* hpcviewer packs the `s` of a call and of its callee into 32 bits, so procedures get small ids. */
static void number_procedures(struct name_tables *tables) {
    struct scopes procedures;
    scopes_init(&procedures);
    struct static_ids(*known)[2] = allocate(tables->tree->scopes->list.count, sizeof *known);
    for (uint32_t i = 1; i < tables->elements->count; i++) {
        const struct element *element = &tables->elements->items[i];
        if (!is_named_procedure(element->kind))
            continue;
        const struct scope *scope = cct_scope(tables->tree, element->place);
        struct static_ids *ids =
            &known[cct_scope_id(tables->tree, element->place)][element->kind == ELEMENT_FRAME];
        if (!ids->scope) {
            const struct scope *source = procedure_source(tables, i);
            ids->module = intern(tables, &tables->modules, source->module,
                                 (struct name_entry){.name = source->module});
            ids->file = intern_file(tables, source->module, source->file);
            ids->scope =
                intern(tables, &tables->procedures, procedure_of(&procedures, element, *scope),
                       (struct name_entry){.element = i});
        }
        tables->ids[i] = *ids;
    }
    free(known);
    scopes_free(&procedures);
}

/* The ids of what lies within a procedure follow from those of the element around it. */
static struct static_ids number_inner(struct name_tables *tables, uint32_t position,
                                      const struct element *procedure) {
    const struct element *element = &tables->elements->items[position];
    const struct scope *source = element_source(tables->tree, element);
    const struct scope *outer = element_source(tables->tree, procedure);
    struct static_ids ids = {.scope = ++tables->last_id,
                             .module = tables->ids[element->parent].module};
    bool is_line = element->kind == ELEMENT_STATEMENT || element->kind == ELEMENT_CALL;
    uint32_t file = source->file ? source->file : outer->file;
    ids.file = intern_file(tables, outer->module, file);
    if (is_line && ids.file == tables->ids[element->parent].file)
        ids.file = 0;
    if (element->kind == ELEMENT_INLINE_SITE || element->kind == ELEMENT_GUARD)
        array_push(&tables->procedures.entries,
                   (struct name_entry){.id = ids.scope, .element = position});
    return ids;
}

static void number_the_rest(struct name_tables *tables) {
    const struct element *elements = tables->elements->items;
    struct id_map firsts[ELEMENT_KINDS] = {0};
    uint32_t *procedures = allocate(tables->elements->count, sizeof *procedures);
    for (uint32_t i = 1; i < tables->elements->count; i++) {
        const struct element *element = &elements[i];
        bool is_procedure = is_named_procedure(element->kind) || element->kind == ELEMENT_GUARD;
        procedures[i] = is_procedure ? i : procedures[element->parent];
        if (is_named_procedure(element->kind))
            continue;
        uint32_t *first = id_map_place(&firsts[element->kind],
                                       id_map_key(tables->ids[element->parent].scope,
                                                  cct_scope_id(tables->tree, element->place)));
        if (!*first) {
            *first = i;
            tables->ids[i] = number_inner(tables, i, &elements[procedures[element->parent]]);
        }
        tables->ids[i] = tables->ids[*first];
    }
    for (size_t kind = 0; kind < ELEMENT_KINDS; kind++)
        id_map_free(&firsts[kind]);
    free(procedures);
}

void name_tables_init(struct name_tables *tables, const struct cct *tree,
                      const struct elements *elements) {
    /* hpcviewer keeps the ids 0 and 1 for its roots. */
    *tables = (struct name_tables){.tree = tree, .elements = elements, .last_id = 1};
    tables->ids = allocate(elements->count, sizeof *tables->ids);
    number_procedures(tables);
    number_the_rest(tables);
}

void name_tables_free(struct name_tables *tables) {
    struct name_table *all[] = {&tables->modules, &tables->files, &tables->procedures};
    for (size_t i = 0; i < LENGTH(all); i++) {
        array_free(&all[i]->entries);
        id_map_free(&all[i]->ids);
    }
    free(tables->ids);
}

static void start_entry(struct buffer *out, const char *tag, uint32_t id, const char *name) {
    buffer_add_text(out, "    <");
    buffer_add_text(out, tag);
    markup_add_number(out, "i", id);
    markup_add_text(out, "n", name);
}

static void write_modules(const struct name_tables *tables, struct buffer *out) {
    buffer_add_text(out, "  <LoadModuleTable>\n");
    for (size_t i = 0; i < tables->modules.entries.count; i++) {
        const struct name_entry *entry = &tables->modules.entries.items[i];
        start_entry(out, "LoadModule", entry->id,
                    entry->name ? cct_name(tables->tree, entry->name) : UNKNOWN_MODULE);
        buffer_add_text(out, "/>\n");
    }
    buffer_add_text(out, "  </LoadModuleTable>\n");
}

static bool write_files(const struct name_tables *tables, const char *directory,
                        const struct string_list *databases, struct buffer *out,
                        struct error *error) {
    struct buffer name = {0};
    bool done = true;
    buffer_add_text(out, "  <FileTable>\n");
    for (size_t i = 0; done && i < tables->files.entries.count; i++) {
        const struct name_entry *entry = &tables->files.entries.items[i];
        const char *path = cct_name(tables->tree, entry->name);
        char *copied = NULL;
        name.count = 0;
        if (entry->name) {
            done = !directory || source_copy_into(directory, databases, path, &copied, error);
            buffer_printf(&name, "%s%s", copied ? "./" : "", copied ? copied : path);
        } else {
            buffer_add_text(&name, UNKNOWN_FILE);
            add_module_suffix(&name, tables->tree, entry->module);
        }
        start_entry(out, "File", entry->id, buffer_text(&name));
        buffer_add_text(out, "/>\n");
        free(copied);
    }
    buffer_add_text(out, "  </FileTable>\n");
    array_free(&name);
    return done;
}

static void add_procedure_name(struct buffer *name, const struct cct *tree,
                               const struct scope *scope) {
    if (scope->kind == SCOPE_ENTRY && scope->address < ENTRY_POINTS) {
        buffer_add_text(name, entry_frame_names[scope->address]);
    } else if (is_procedure_kind(scope->kind) && scope->name) {
        buffer_add_text(name, cct_name(tree, scope->name));
    } else {
        buffer_add_text(name,
                        scope->kind == SCOPE_VARIABLE ? "<unknown variable>" : UNKNOWN_PROCEDURE);
        if (scope->address) {
            buffer_add_u8(name, ' ');
            buffer_add_hex(name, scope->address);
        }
        add_module_suffix(name, tree, scope->module);
    }
}

static enum procedure_feature feature_of(const struct scope *scope) {
    if (scope->kind == SCOPE_ENTRY)
        return FEATURE_TOP_DOWN_ONLY;
    if (scope->kind != SCOPE_PLACEHOLDER)
        return FEATURE_NONE;
    bool is_for_traces = scope_is_idle(scope) || scope->address == PLACEHOLDER_CODE("GPUTrace");
    return is_for_traces ? FEATURE_TRACES_ONLY : FEATURE_PLACEHOLDER;
}

static void write_procedures(const struct name_tables *tables, struct buffer *out) {
    struct buffer name = {0};
    buffer_add_text(out, "  <ProcedureTable>\n");
    for (size_t i = 0; i < tables->procedures.entries.count; i++) {
        const struct name_entry *entry = &tables->procedures.entries.items[i];
        const struct element *element = &tables->elements->items[entry->element];
        const struct scope *scope = cct_scope(tables->tree, element->place);
        name.count = 0;
        if (is_named_procedure(element->kind))
            add_procedure_name(&name, tables->tree, scope);
        else if (element->kind == ELEMENT_GUARD)
            buffer_add_text(&name, GUARD_NAME);
        start_entry(out, "Procedure", entry->id, buffer_text(&name));
        if (feature_of(scope) != FEATURE_NONE)
            markup_add_number(out, "f", feature_of(scope));
        markup_add_address(out, scope->kind == SCOPE_FUNCTION ? scope->address : 0);
        buffer_add_text(out, "/>\n");
    }
    buffer_add_text(out, "  </ProcedureTable>\n");
    array_free(&name);
}

bool name_tables_write(const struct name_tables *tables, const char *directory,
                       const struct string_list *databases, struct buffer *out,
                       struct error *error) {
    write_modules(tables, out);
    if (!write_files(tables, directory, databases, out, error))
        return false;
    write_procedures(tables, out);
    return true;
}
