/* The elements of a structure file, through expat. */
#include "base/number.h"
#include "base/text.h"
#include "structure/hpcstruct/hpcstruct_parts.h"

struct attributes {
    const char *name, *file, *line, *addresses, *target, *device, *has_calls, *version;
};

/* What an open element hands down. */
struct open_element {
    uint32_t node, file;
    uint32_t procedure_node; /* 0 outside procedures */
    uint32_t call_site;      /* in the outer A of an inlined call: the node of the calling line */
    bool is_in_module;
};

struct structure_parse {
    struct structure_file *file;
    struct structure_module *module;
    uint32_t procedure;
    bool adds_procedures;
    const struct skim *skim;
    size_t deferred; /* how many of the skim's procedures have been met */
    ARRAY(struct open_element) frames;
    struct ranges ranges;
    struct error *error;
};

static struct attributes gather(const char **pairs) {
    struct attributes given = {"", "", "", "{}", "", "", "", ""};
    for (; pairs[0]; pairs += 2) {
        const char *key = pairs[0];
        const char **place = NULL;
        if (key[1] != '\0')
            place = strcmp(key, "has-calls") == 0 ? &given.has_calls
                    : strcmp(key, "version") == 0 ? &given.version
                                                  : NULL;
        else if (key[0] == 'l')
            place = &given.line;
        else if (key[0] == 'v')
            place = &given.addresses;
        else if (key[0] == 'n')
            place = &given.name;
        else if (key[0] == 'f')
            place = &given.file;
        else if (key[0] == 't')
            place = &given.target;
        else if (key[0] == 'd')
            place = &given.device;
        if (place)
            *place = pairs[1];
    }
    return given;
}

static bool get_ranges(struct structure_parse *parse, struct ranges *ranges,
                       const struct attributes *given, uint32_t node) {
    struct cursor text = cursor_over(bytes_of_string(given->addresses));
    return ranges_parse(ranges, &text, node) ||
           fail(parse->error, "'%.40s' is not a set of addresses", given->addresses);
}

/* Returns the new node, or 0. Old files give a line as FIRST-LAST. */
static uint32_t add_node(struct structure_parse *parse, const struct open_element *frame,
                         enum scope_kind kind, enum relation relation,
                         const struct attributes *given) {
    struct structure_module *module = parse->module;
    struct bytes digits = {(const uint8_t *)given->line, strcspn(given->line, "-")};
    uint32_t line = 0;
    if (digits.size && !parse_u32(digits, &line)) {
        error_set(parse->error, "'%.40s' is not a line number", given->line);
        return 0;
    }
    struct structure_node node = {.parent = frame->node,
                                  .file = frame->file,
                                  .line = line,
                                  .kind = (uint8_t)kind,
                                  .relation = (uint8_t)relation};
    if (relation != RELATION_ENCLOSED)
        node.name = names_add(&module->names, given->name);
    array_push(&module->nodes, node);
    return (uint32_t)module->nodes.count - 1;
}

/* The first address of a P or L is its entry. The ranges stay in parse->ranges. */
static bool set_entry(struct structure_parse *parse, uint32_t node,
                      const struct attributes *given) {
    parse->ranges.count = 0;
    if (!node || !get_ranges(parse, &parse->ranges, given, node))
        return false;
    if (parse->ranges.count)
        parse->module->nodes.items[node].address = parse->ranges.items[0].start;
    return true;
}

static struct structure_procedure *current_procedure(const struct structure_parse *parse) {
    return &parse->module->procedures.items[parse->procedure];
}

static void add_procedure(struct structure_parse *parse, const struct open_element *frame,
                          struct bytes text) {
    parse->procedure = (uint32_t)parse->module->procedures.count;
    array_push(&parse->module->procedures,
               (struct structure_procedure){
                   text, .file = frame->file,
                   .code = text.size ? NULL : allocate(1, sizeof(struct code_ranges))});
}

static bool open_module(struct structure_parse *parse, struct open_element *frame,
                        const struct attributes *given) {
    if (frame->is_in_module)
        return fail(parse->error, "one LM inside another");
    struct structure_module *module = parse->module = allocate(1, sizeof *module);
    module->file = parse->file;
    module->path = names_get(&module->names, names_add(&module->names, given->name));
    module->has_calls = strcmp(given->has_calls, "1") == 0;
    array_push(&module->nodes, (struct structure_node){0});
    array_push(&parse->file->modules, module);
    frame->is_in_module = true;
    return true;
}

static bool open_deferred(struct structure_parse *parse, const struct open_element *frame) {
    const struct skim *skim = parse->skim;
    if (!skim || parse->deferred == skim->procedures.count || frame->procedure_node)
        return fail(parse->error, "unknown element " DEFERRED_ELEMENT);
    const struct deferred_procedure *deferred = &skim->procedures.items[parse->deferred];
    add_procedure(parse, frame, deferred->text);
    for (size_t i = parse->deferred++ ? deferred[-1].claims_end : 0; i < deferred->claims_end;
         i++) {
        struct range claim = skim->claims.items[i];
        claim.id = claim.precedence = parse->procedure;
        array_push(&parse->module->claims, claim);
    }
    return true;
}

static bool open_procedure(struct structure_parse *parse, struct open_element *frame,
                           const struct attributes *given) {
    bool is_outermost = !frame->procedure_node;
    if (parse->adds_procedures && is_outermost)
        add_procedure(parse, frame, (struct bytes){0});
    frame->node = 0;
    uint32_t node = add_node(parse, frame, SCOPE_FUNCTION, RELATION_CALLED, given);
    frame->node = frame->procedure_node = node;
    if (!set_entry(parse, node, given))
        return false;
    if (is_outermost)
        current_procedure(parse)->entry = parse->module->nodes.items[node].address;
    for (size_t i = 0; i < parse->ranges.count; i++) {
        if (parse->ranges.items[i].end - parse->ranges.items[i].start > 1)
            array_push(&current_procedure(parse)->code->extents, parse->ranges.items[i]);
    }
    return true;
}

static bool open_variable(struct structure_parse *parse, const struct open_element *frame,
                          const struct attributes *given) {
    struct open_element alone = {.file = frame->file};
    uint32_t node = add_node(parse, &alone, SCOPE_VARIABLE, RELATION_CALLED, given);
    return set_entry(parse, node, given) &&
           get_ranges(parse, &parse->module->variables, given, node);
}

/* An unnamed A is a calling line, and the A directly inside it the function inlined there. */
static bool open_alien(struct structure_parse *parse, struct open_element *frame,
                       uint32_t call_site, const struct attributes *given) {
    if (call_site)
        frame->node = call_site;
    else if (given->name[0] == '\0')
        return (frame->call_site = add_node(parse, frame, SCOPE_LINE, RELATION_ENCLOSED, given));
    if (!call_site && strcmp(given->name, "<inline>") == 0)
        frame->node = add_node(parse, frame, SCOPE_GUARD, RELATION_ENCLOSED, given);
    else
        frame->node = add_node(parse, frame, SCOPE_FUNCTION, RELATION_INLINED, given);
    return frame->node;
}

static bool open_statement(struct structure_parse *parse, const struct open_element *frame,
                           bool is_call, const struct attributes *given) {
    struct ranges *statements = &current_procedure(parse)->code->statements;
    size_t first = statements->count;
    uint32_t node = add_node(parse, frame, SCOPE_LINE, RELATION_ENCLOSED, given);
    if (!node || !get_ranges(parse, statements, given, node))
        return false;
    parse->module->nodes.items[node].is_call = is_call;
    parse->module->lists_cpu_calls |= is_call && given->device[0] == '\0';
    if (given->target[0] == '\0' || statements->count == first)
        return true;
    struct call_edge call = {statements->items[first].start, .caller = parse->procedure};
    if (!parse_unsigned(bytes_of_string(given->target), 16, &call.target))
        return fail(parse->error, "'%.40s' is not an address", given->target);
    array_push(&parse->module->calls, call);
    return true;
}

static bool open_code(struct structure_parse *parse, struct open_element *frame, char element,
                      uint32_t call_site, const struct attributes *given) {
    if (!frame->procedure_node)
        return fail(parse->error, "%c outside a procedure", element);
    if (element == 'S' || element == 'C')
        return open_statement(parse, frame, element == 'C', given);
    if (given->file[0])
        frame->file = names_add(&parse->module->names, given->file);
    if (element == 'A')
        return open_alien(parse, frame, call_site, given);
    frame->node = add_node(parse, frame, SCOPE_LOOP, RELATION_ENCLOSED, given);
    return set_entry(parse, frame->node, given);
}

static bool open_root(struct structure_parse *parse, const char *element,
                      const struct attributes *given) {
    double version;
    if (strcmp(element, "HPCToolkitStructure") != 0)
        return fail(parse->error, "not a structure file: its root is %s", element);
    if (parse_double(given->version, &version) && (version < 4.55 || version >= 5) &&
        !text_starts_with(given->version, "4.1"))
        return fail(parse->error, "version %s is not one of those from 4.6 on", given->version);
    return true;
}

static bool open_element(struct structure_parse *parse, const char *element, const char **pairs) {
    struct attributes given = gather(pairs);
    if (parse->frames.count == 0) {
        array_push(&parse->frames, (struct open_element){0});
        return open_root(parse, element, &given);
    }
    struct open_element inherited = array_last(&parse->frames);
    uint32_t call_site = inherited.call_site;
    inherited.call_site = 0;
    array_push(&parse->frames, inherited);
    struct open_element *frame = &array_last(&parse->frames);
    int letter = element[1] == '\0' ? element[0] : '?';
    if (letter == 'G')
        return true;
    if (letter == '?' && strcmp(element, "LM") == 0)
        return open_module(parse, frame, &given);
    if (!frame->is_in_module)
        return fail(parse->error, "%s outside a load module", element);
    if (strchr("SCAL", letter))
        return open_code(parse, frame, element[0], call_site, &given);
    if (letter == 'P')
        return open_procedure(parse, frame, &given);
    if (letter == 'V')
        return open_variable(parse, frame, &given);
    if (letter == 'F') {
        frame->file = names_add(&parse->module->names, given.name);
        return true;
    }
    if (strcmp(element, DEFERRED_ELEMENT) == 0)
        return open_deferred(parse, frame);
    return fail(parse->error, "unknown element %s", element);
}

static bool on_open(void *state, const char *element, const char **pairs, struct error *error) {
    struct structure_parse *parse = state;
    parse->error = error;
    return open_element(parse, element, pairs);
}

static bool on_close(void *state, struct error *error) {
    struct structure_parse *parse = state;
    (void)error;
    parse->frames.count--;
    return true;
}

static bool run(struct structure_parse *parse, struct bytes text, const uint8_t *start,
                struct error *error) {
    static const struct xml_handlers handlers = {.open = on_open, .close = on_close};
    bool done = xml_input_parse(&parse->file->input, text, start, &handlers, parse, error);
    array_free(&parse->frames);
    array_free(&parse->ranges);
    return done || fail_in(error, "%s", parse->file->path);
}

bool hpcstruct_parse_file(struct structure_file *file, const struct skim *skim,
                          struct error *error) {
    struct structure_parse parse = {file, .adds_procedures = true, .skim = skim};
    struct bytes text = skim ? buffer_bytes(&skim->outline) : file->text;
    return run(&parse, text, text.data, error);
}

static bool run_on_procedure(struct structure_module *module, uint32_t procedure, struct bytes text,
                             const uint8_t *start, struct error *error) {
    struct structure_parse parse = {module->file, module, .procedure = procedure};
    uint32_t file = current_procedure(&parse)->file;
    array_push(&parse.frames, (struct open_element){.file = file, .is_in_module = true});
    return run(&parse, text, start, error);
}

bool hpcstruct_parse_procedure(struct structure_module *module, uint32_t procedure,
                               struct error *error) {
    struct structure_file *file = module->file;
    struct bytes text = module->procedures.items[procedure].text;
    if (text.size == 0)
        return true;
    module->procedures.items[procedure].text.size = 0;
    module->procedures.items[procedure].code = allocate(1, sizeof(struct code_ranges));
    if (file->is_discarded) {
        struct buffer *copy = &file->procedure_text;
        copy->count = 0;
        if (!file_slice_append(&file->source, (uint64_t)(text.data - file->text.data), text.size,
                               copy, error))
            return false;
        if (run_on_procedure(module, procedure, buffer_bytes(copy), copy->items, error))
            return true;
        /* Only the whole text tells the line of the fault. */
    }
    return run_on_procedure(module, procedure, text, file->text.data, error);
}

static bool on_open_while_peeking(void *name, const char *element, const char **pairs,
                                  struct error *error) {
    (void)error;
    if (strcmp(element, "LM") == 0)
        *(char **)name = copy_string(xml_attribute(pairs, "n"));
    return !*(char **)name;
}

char *hpcstruct_first_module(struct bytes contents) {
    enum {
        PEEK_SIZE = 16 * 1024
    };
    static const struct xml_handlers handlers = {.open = on_open_while_peeking};
    struct xml_input input = {0};
    struct error ignored = {""};
    char *name = NULL;
    contents.size = MIN(contents.size, PEEK_SIZE);
    xml_input_parse(&input, contents, contents.data, &handlers, &name, &ignored);
    xml_input_free(&input);
    return name;
}
