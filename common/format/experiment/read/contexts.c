#include "format/experiment/read/contexts.h"

#include "cct/made_up_names.h"
#include "cct/placeholder.h"
#include "format/source_copies.h"

/* Any other made-up name stays, as those of structure files do. */
static bool is_unknown_file(const struct cct *tree, const char *name, uint32_t module) {
    if (!text_starts_with(name, UNKNOWN_FILE))
        return strcmp(name, "~unknown-file~") == 0;
    struct buffer suffix = {0};
    add_module_suffix(&suffix, tree, module);
    bool is_usual = strcmp(name + strlen(UNKNOWN_FILE), buffer_text(&suffix)) == 0;
    array_free(&suffix);
    return is_usual;
}

static bool is_unknown_module(const char *name) {
    return strcmp(name, UNKNOWN_MODULE) == 0 || strcmp(name, "~unknown-load-module~") == 0;
}

/* hpcprof lists the vDSO, which hpcrun saves as "HASH.[vdso]", as "[vdso]". The hash survives in
 * the file "[HASH.vdso]", which is also the suffix of its functions. */
#define VDSO_FILE_END ".vdso]"

static bool is_vdso_file(const char *file) {
    return file[0] == '[' && text_ends_with(file, VDSO_FILE_END);
}

static uint32_t add_module(struct names *names, const char *module, const char *file) {
    if (strcmp(module, "[vdso]") != 0 || !is_vdso_file(file))
        return names_add(names, module);
    int hash_length = (int)(strlen(file + 1) - strlen(VDSO_FILE_END));
    char *saved = format_string("%.*s.%s", hash_length, file + 1, module);
    uint32_t name = names_add(names, saved);
    free(saved);
    return name;
}

static void set_module_and_file(struct element_contexts *contexts, uint32_t position) {
    const struct stored_element *element = &contexts->document->elements.items[position];
    struct element_context *own = &contexts->items[position];
    struct names *names = &contexts->tree->scopes->names;
    const char *module = element_name(contexts->document, element, NAME_OF_MODULE)->text;
    const char *file = element_name(contexts->document, element, NAME_OF_FILE)->text;
    if (element->kind != ELEMENT_FRAME) {
        own->module = contexts->items[element->parent].module;
        own->file = contexts->items[element->parent].file;
    } else if (!is_unknown_module(module)) {
        own->module = add_module(names, module, file);
    }
    if (element->names[NAME_OF_FILE])
        own->file = is_unknown_file(contexts->tree, file, own->module)
                        ? 0
                        : names_add(names, source_original_name(file));
}

/* The entry or placeholder that a frame stands for, or 0. */
static uint32_t marker_of(struct scopes *scopes, const char *name, bool is_at_top) {
    int entry = text_find(entry_frame_names, ENTRY_POINTS, name);
    uint32_t marker = entry >= 0     ? scopes_add_entry(scopes, (enum entry_point)entry)
                      : *name == '<' ? scopes_add_for_shown_name(scopes, name)
                                     : scopes_add_for_procedure(scopes, name);
    return is_at_top || scopes_get(scopes, marker)->kind != SCOPE_ENTRY ? marker : 0;
}

/* Code that no structure file describes gets a frame for each address, named
 * "<unknown procedure> ADDRESS [MODULE]", with nothing in it but a statement or calls. */
static bool make_bare_instruction(const struct element_contexts *contexts, uint32_t position,
                                  struct scope *scope) {
    const struct stored_element *elements = contexts->document->elements.items;
    const struct stored_name *name =
        element_name(contexts->document, &elements[position], NAME_OF_PROCEDURE);
    if (!text_starts_with(name->text, UNKNOWN_PROCEDURE " 0x") || name->address ||
        (scope->file && !text_starts_with(cct_name(contexts->tree, scope->file), UNKNOWN_FILE)))
        return false;
    enum role role = ROLE_SAMPLE;
    for (uint32_t i = position + 1; i < elements[position].end; i = elements[i].end) {
        if (elements[i].line || elements[i].kind < ELEMENT_CALL)
            return false;
        if (elements[i].kind == ELEMENT_CALL)
            role = ROLE_CALL;
    }
    *scope = (struct scope){.address = strtoull(name->text + strlen(UNKNOWN_PROCEDURE), NULL, 16),
                            .module = scope->module,
                            .kind = SCOPE_INSTRUCTION,
                            .role = (uint8_t)role};
    return true;
}

static uint32_t frame_scope(const struct element_contexts *contexts, uint32_t position,
                            struct scope scope) {
    const struct stored_element *element = &contexts->document->elements.items[position];
    const struct stored_name *name = element_name(contexts->document, element, NAME_OF_PROCEDURE);
    struct scopes *scopes = contexts->tree->scopes;
    uint32_t marker = marker_of(scopes, name->text, element->parent == 0);
    if (marker)
        return marker;
    if (!make_bare_instruction(contexts, position, &scope)) {
        scope.kind = SCOPE_FUNCTION;
        scope.relation = RELATION_CALLED;
        scope.name = names_add(&scopes->names, name->text);
        scope.address = name->address;
    }
    return scopes_add(scopes, scope);
}

/* An inlined copy shares the entry of a called procedure, and so that one's " [MODULE]". */
static uint32_t inlined_name(const struct element_contexts *contexts, uint32_t position) {
    const struct stored_element *element = &contexts->document->elements.items[position];
    struct bytes name =
        bytes_of_string(element_name(contexts->document, element, NAME_OF_PROCEDURE)->text);
    struct buffer suffix = {0};
    const char *file = element_name(contexts->document, element, NAME_OF_FILE)->text;
    if (is_vdso_file(file))
        buffer_printf(&suffix, " %s", file);
    else
        add_module_suffix(&suffix, contexts->tree, contexts->items[position].module);
    if (name.size > suffix.count && text_ends_with((const char *)name.data, buffer_text(&suffix)))
        name.size -= suffix.count;
    array_free(&suffix);
    return names_add_bytes(&contexts->tree->scopes->names, name);
}

static uint32_t add_child(struct cct *tree, uint32_t parent, struct scope scope) {
    return cct_child(tree, parent, scopes_add(tree->scopes, scope));
}

/* A frame that stands for no function has lines only where they tell something: a number, or the
 * module that a placeholder itself does not have. */
static bool has_line(const struct scope *around, const struct scope *line) {
    if (around->kind == SCOPE_PLACEHOLDER)
        return line->line || (line->module && !scope_is_idle(around));
    return line->line || (around->kind != SCOPE_ENTRY && around->kind != SCOPE_INSTRUCTION);
}

static uint32_t add_statement_or_call(struct cct *tree, uint32_t parent,
                                      const struct stored_element *element, struct scope line) {
    if (!has_line(cct_scope(tree, parent), &line))
        return parent;
    uint32_t context = add_child(tree, parent, line);
    if (element->kind == ELEMENT_STATEMENT)
        return context;
    /* The file has the return address, or none. */
    return add_child(tree, context,
                     (struct scope){.address = element->address ? element->address - 1 : 0,
                                    .module = line.module,
                                    .kind = SCOPE_INSTRUCTION,
                                    .relation = RELATION_ENCLOSED,
                                    .role = ROLE_CALL});
}

static struct scope line_scope(const struct element_context *own, uint32_t line) {
    return (struct scope){.file = own->file,
                          .module = own->module,
                          .line = line,
                          .kind = SCOPE_LINE,
                          .relation = RELATION_ENCLOSED};
}

/* Before version 2.2, only its `s` tells a loop without source from the others. */
static uint32_t name_of_loop(struct cct *tree, const struct stored_element *element) {
    char *name = format_string("loop %u", element->static_id);
    uint32_t id = names_add(&tree->scopes->names, name);
    free(name);
    return id;
}

static uint32_t add_context(const struct element_contexts *contexts, uint32_t position) {
    const struct stored_element *element = &contexts->document->elements.items[position];
    uint32_t parent = contexts->items[element->parent].context;
    struct scope scope = line_scope(&contexts->items[position], element->line);
    switch (element->kind) {
    case ELEMENT_FRAME:
        return cct_child(contexts->tree, parent, frame_scope(contexts, position, scope));
    case ELEMENT_INLINED:
        scope.kind = SCOPE_FUNCTION;
        scope.relation = RELATION_INLINED;
        scope.name = inlined_name(contexts, position);
        break;
    case ELEMENT_GUARD:
        scope.kind = SCOPE_GUARD;
        break;
    case ELEMENT_LOOP:
        scope.kind = SCOPE_LOOP;
        scope.address = element->address;
        if (!scope.address && !scope.line)
            scope.name = name_of_loop(contexts->tree, element);
        break;
    case ELEMENT_INLINE_SITE:
        break;
    default:
        return add_statement_or_call(contexts->tree, parent, element, scope);
    }
    return add_child(contexts->tree, parent, scope);
}

/* Whether hpcprof gives it the exclusive cost of all statements in it, and keeps that cost from the
 * elements around it. Old files have inlined code without a call, which is no frame. */
static bool is_frame(const struct stored_element *elements, uint32_t position) {
    return elements[position].kind == ELEMENT_FRAME ||
           (elements[position].kind == ELEMENT_INLINED &&
            elements[elements[position].parent].kind == ELEMENT_INLINE_SITE);
}

void element_contexts_init(struct element_contexts *contexts, const struct xml_document *document,
                           struct cct *tree) {
    const struct stored_element *elements = document->elements.items;
    *contexts = (struct element_contexts){
        document, tree, allocate(document->elements.count, sizeof *contexts->items)};
    for (uint32_t i = 1; i < document->elements.count; i++) {
        set_module_and_file(contexts, i);
        contexts->items[i].context = add_context(contexts, i);
        contexts->items[i].frame =
            is_frame(elements, i) ? i : contexts->items[elements[i].parent].frame;
    }
}

uint32_t element_contexts_add_pruned(struct element_contexts *contexts, uint32_t element,
                                     enum pruned_part part) {
    struct element_context *own = &contexts->items[element];
    if (!own->pruned[part]) {
        struct scope scope = {.kind = SCOPE_PLACEHOLDER};
        if (part != PRUNED_CALLEES)
            scope = line_scope(own, 0);
        if (part == PRUNED_LOOPS)
            scope.kind = SCOPE_LOOP;
        scope.name = names_add(&contexts->tree->scopes->names, PRUNED_NAME);
        own->pruned[part] = add_child(contexts->tree, own->context, scope);
    }
    return own->pruned[part];
}
