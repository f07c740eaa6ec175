#include "format/cube/anchor.h"

#include "base/id_map.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"
#include "format/regions.h"
#include "format/tau/tau.h"
#include "structure/hpcstruct/xml_input.h"

enum cube_element {
    ELEMENT_OTHER,
    ELEMENT_METRIC,
    ELEMENT_REGION,
    ELEMENT_NODE,
    ELEMENT_HOST,
    ELEMENT_PROCESS,
    ELEMENT_LOCATION,
};

/* The second names are those of Cube 4.0 and 4.1. */
static const char *const element_names[][2] = {
    [ELEMENT_OTHER] = {"", ""},
    [ELEMENT_METRIC] = {"metric", ""},
    [ELEMENT_REGION] = {"region", ""},
    [ELEMENT_NODE] = {"cnode", ""},
    [ELEMENT_HOST] = {"systemtreenode", "node"},
    [ELEMENT_PROCESS] = {"locationgroup", "process"},
    [ELEMENT_LOCATION] = {"location", "thread"},
};

/* The elements that hold a text about the element around them. */
enum cube_field {
    FIELD_NAME,
    FIELD_UNIQUE_NAME,
    FIELD_DESCRIPTION,
    FIELD_UNIT,
    FIELD_VALUE_TYPE,
    FIELD_RANK,
    FIELD_TYPE,
    FIELD_PARADIGM,
    FIELD_ROLE,
    FIELDS,
};

static const char *const field_names[FIELDS] = {"name", "uniq_name", "descr",    "uom", "dtype",
                                                "rank", "type",      "paradigm", "role"};

struct open_cube_element {
    enum cube_element element;
    int field; /* which it is, or -1 */
    uint32_t fields[FIELDS];
    uint32_t id;
    uint32_t position;   /* of a metric or node in its list */
    uint32_t file, line; /* of a region */
    uint32_t creator;    /* of a GPU's group of locations: the name of a process */
};

struct anchor_parser {
    struct cube_anchor *anchor;
    struct cct *tree;
    ARRAY(struct open_cube_element) stack; /* after one that stands for the document */
    struct buffer text;
    struct id_map regions;   /* their scopes, by id */
    struct id_map processes; /* their ranks plus 1, by name */
};

static bool parse_number(const char *text, const char *what, uint32_t *number,
                         struct error *error) {
    uint64_t wide;
    if (!parse_unsigned(bytes_of_string(text), 10, &wide) || wide > INT32_MAX)
        return fail(error, "%s is missing or not a number", what);
    *number = (uint32_t)wide;
    return true;
}

static uint32_t keep_attribute(struct anchor_parser *parser, const char **attributes,
                               const char *name) {
    return names_add(&parser->anchor->texts, xml_attribute(attributes, name));
}

static bool open_node(struct anchor_parser *parser, struct open_cube_element *node,
                      const char **attributes, struct error *error) {
    struct cube_anchor *anchor = parser->anchor;
    uint32_t region;
    if (!parse_number(xml_attribute(attributes, "calleeId"), "calleeId", &region, error))
        return false;
    uint32_t scope = id_map_get(&parser->regions, region);
    if (!scope)
        return fail(error, "region %u has not been defined", region);
    const struct open_cube_element *outer = &array_last(&parser->stack);
    bool is_root = outer->element != ELEMENT_NODE;
    uint32_t caller = is_root ? CCT_ROOT : anchor->nodes.items[outer->position].context;
    node->position = (uint32_t)anchor->nodes.count;
    array_push(&anchor->nodes, (struct cube_node){is_root ? CUBE_NO_PARENT : outer->position,
                                                  cct_child(parser->tree, caller, scope)});
    return true;
}

static bool read_attributes(struct anchor_parser *parser, struct open_cube_element *opened,
                            const char **attributes, struct error *error) {
    struct error unknown_line;
    switch (opened->element) {
    case ELEMENT_METRIC:
        opened->position = (uint32_t)parser->anchor->metrics.count;
        array_push(&parser->anchor->metrics,
                   (struct cube_metric){.kind = keep_attribute(parser, attributes, "type")});
        return parse_number(xml_attribute(attributes, "id"), "id", &opened->id, error);
    case ELEMENT_REGION:
        opened->file = keep_attribute(parser, attributes, "mod");
        parse_number(xml_attribute(attributes, "begin"), "begin", &opened->line, &unknown_line);
        return parse_number(xml_attribute(attributes, "id"), "id", &opened->id, error);
    case ELEMENT_NODE:
        return open_node(parser, opened, attributes, error);
    case ELEMENT_LOCATION:
        return parse_number(xml_attribute(attributes, "Id"), "Id", &opened->id, error);
    default:
        return true;
    }
}

static bool open_element(void *state, const char *name, const char **attributes,
                         struct error *error) {
    struct anchor_parser *parser = state;
    if (parser->stack.count == 1 && strcmp(name, "cube") != 0)
        return fail(error, "it starts with <%s>, and not with <cube>", name);
    struct open_cube_element opened = {.field = text_find(field_names, FIELDS, name)};
    for (enum cube_element element = 0; opened.field < 0 && element < LENGTH(element_names);
         element++) {
        if (text_find(element_names[element], LENGTH(element_names[element]), name) >= 0)
            opened.element = element;
    }
    if (strcmp(xml_attribute(attributes, "key"), "Creating location group") == 0)
        array_last(&parser->stack).creator = keep_attribute(parser, attributes, "value");
    parser->text.count = 0;
    if (!read_attributes(parser, &opened, attributes, error))
        return false;
    array_push(&parser->stack, opened);
    return true;
}

static void close_metric(struct anchor_parser *parser, const struct open_cube_element *closed) {
    struct cube_metric *metric = &parser->anchor->metrics.items[closed->position];
    metric->id = closed->id;
    metric->name = closed->fields[FIELD_UNIQUE_NAME];
    metric->description = closed->fields[FIELD_DESCRIPTION];
    metric->unit = closed->fields[FIELD_UNIT];
    metric->value_type = closed->fields[FIELD_VALUE_TYPE];
}

/* In place of a source file, a library's region names the library, such as "MPI". */
static void close_region(struct anchor_parser *parser, const struct open_cube_element *closed) {
    struct scopes *scopes = parser->tree->scopes;
    const char *place = cube_text(parser->anchor, closed->file);
    const char *name = cube_text(parser->anchor, closed->fields[FIELD_NAME]);
    const char *paradigm = cube_text(parser->anchor, closed->fields[FIELD_PARADIGM]);
    struct scope scope = {.kind = SCOPE_FUNCTION, .line = closed->line};
    if (strcmp(paradigm, "tau") == 0)
        scope = tau_timer_scope(&scopes->names, bytes_of_string(name));
    else
        scope.name = names_add(&scopes->names, name);
    scope.region = (uint8_t)scorep_region_kind(
        paradigm, cube_text(parser->anchor, closed->fields[FIELD_ROLE]), name);
    parser->anchor->has_sampled_regions |= strcmp(paradigm, "sampling") == 0;
    if (closed->line || strpbrk(place, "/."))
        scope.file = names_add(&scopes->names, place);
    else if (*place)
        scope.module = names_add(&scopes->names, place);
    *id_map_place(&parser->regions, closed->id) = scopes_add(scopes, scope);
}

/* Only their names tell the locations that SCOREP_PROFILING_FORMAT makes of several threads. */
static enum cube_location_kind location_kind(const char *type, const char *name) {
    if (strcmp(type, "metric") == 0)
        return CUBE_COUNTERS;
    if (strcmp(type, "gpu") == 0 || text_starts_with(type, "accelerator"))
        return CUBE_GPU_STREAM;
    bool is_sum = text_starts_with(name, "aggregated ") || text_starts_with(name, "cluster ");
    return is_sum ? CUBE_SUM_OF_THREADS : CUBE_THREAD;
}

static bool close_location(struct anchor_parser *parser, const struct open_cube_element *closed,
                           struct error *error) {
    struct cube_anchor *anchor = parser->anchor;
    const struct open_cube_element *process = &array_last(&parser->stack);
    if (process->element != ELEMENT_PROCESS)
        return fail(error, "a location lies outside every process");
    struct cube_location location = {
        .id = closed->id,
        .host = process[-1].fields[FIELD_NAME],
        .kind = location_kind(cube_text(anchor, closed->fields[FIELD_TYPE]),
                              cube_text(anchor, closed->fields[FIELD_NAME])),
    };
    if (!parse_number(cube_text(anchor, process->fields[FIELD_RANK]), "a process's rank",
                      &location.rank, error) ||
        !parse_number(cube_text(anchor, closed->fields[FIELD_RANK]), "a thread's rank",
                      &location.thread, error))
        return false;
    uint32_t creator = process->creator ? id_map_get(&parser->processes, process->creator) : 0;
    if (creator)
        location.rank = creator - 1;
    *id_map_place(&parser->processes, process->fields[FIELD_NAME]) = location.rank + 1;
    array_push(&anchor->locations, location);
    return true;
}

static bool close_element(void *state, struct error *error) {
    struct anchor_parser *parser = state;
    struct open_cube_element closed = array_last(&parser->stack);
    parser->stack.count--;
    if (closed.field >= 0)
        array_last(&parser->stack).fields[closed.field] =
            names_add_bytes(&parser->anchor->texts, bytes_trim(buffer_bytes(&parser->text)));
    else if (closed.element == ELEMENT_METRIC)
        close_metric(parser, &closed);
    else if (closed.element == ELEMENT_REGION)
        close_region(parser, &closed);
    else if (closed.element == ELEMENT_LOCATION)
        return close_location(parser, &closed, error);
    return true;
}

static void add_text(void *state, const char *text, int length) {
    struct anchor_parser *parser = state;
    buffer_add(&parser->text, text, (size_t)length);
}

static int compare_locations(const void *left, const void *right) {
    return COMPARE(((const struct cube_location *)left)->id,
                   ((const struct cube_location *)right)->id);
}

static bool order_locations(struct cube_anchor *anchor, struct error *error) {
    array_sort(&anchor->locations, compare_locations);
    for (size_t i = 0; i < anchor->locations.count; i++) {
        if (anchor->locations.items[i].id != i)
            return fail(error, "the locations are not numbered from 0 without gaps");
    }
    return anchor->locations.count || fail(error, "it defines no thread");
}

bool cube_anchor_parse(struct cube_anchor *anchor, struct bytes text, struct cct *tree,
                       struct error *error) {
    static const struct xml_handlers handlers = {open_element, close_element, add_text};
    struct anchor_parser parser = {.anchor = anchor, .tree = tree};
    struct xml_input input = {0};
    array_extend(&parser.stack, 1);
    array_reserve(&parser.text, 1);
    bool done = xml_input_parse(&input, text, text.data, &handlers, &parser, error) &&
                order_locations(anchor, error);
    xml_input_free(&input);
    array_free(&parser.stack);
    array_free(&parser.text);
    id_map_free(&parser.regions);
    id_map_free(&parser.processes);
    return done;
}

void cube_anchor_free(struct cube_anchor *anchor) {
    names_free(&anchor->texts);
    array_free(&anchor->metrics);
    array_free(&anchor->nodes);
    array_free(&anchor->locations);
}
