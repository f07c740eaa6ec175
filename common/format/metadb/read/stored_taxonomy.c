/* Reads metrics/default.yaml. A column whose formula is one stored sum describes that metric, and
 * one that computes with stored sums is a formula metric. */
#include "base/text.h"
#include "format/metadb/read/parts.h"
#include "format/metadb/taxonomy.h"
#include "metric/formula.h"

#include <yaml.h>

/* Aliases can make a small document endless. */
enum {
    MOST_MERGES = 8,
    MOST_DEPTH = FORMULA_MOST_STEPS,
    MOST_FORMULA_NODES = 8 * FORMULA_MOST_STEPS,
};

struct taxonomy_reading {
    yaml_document_t document;
    const struct metrics *stored;
    struct metric *described; /* a copy of each stored metric, with strings of the document */
    ARRAY(uint32_t) order;    /* of the stored metrics */
    ARRAY(const yaml_node_t *) columns; /* the roots and all below them */
    size_t formula_nodes;
};

static yaml_node_t *node_of(struct taxonomy_reading *reading, int index) {
    return yaml_document_get_node(&reading->document, index);
}

static bool is_type(const yaml_node_t *node, yaml_node_type_t type) {
    return node && node->type == type;
}

static const char *text_or(const yaml_node_t *node, const char *absent) {
    return is_type(node, YAML_SCALAR_NODE) ? (const char *)node->data.scalar.value : absent;
}

static size_t item_count(const yaml_node_t *node) {
    if (is_type(node, YAML_MAPPING_NODE))
        return (size_t)(node->data.mapping.pairs.top - node->data.mapping.pairs.start);
    if (is_type(node, YAML_SEQUENCE_NODE))
        return (size_t)(node->data.sequence.items.top - node->data.sequence.items.start);
    return 0;
}

/* Of a sequence, or the values of a mapping. */
static yaml_node_t *item(struct taxonomy_reading *reading, const yaml_node_t *node, size_t index) {
    if (index >= item_count(node))
        return NULL;
    return node_of(reading, node->type == YAML_MAPPING_NODE
                                ? node->data.mapping.pairs.start[index].value
                                : node->data.sequence.items.start[index]);
}

static const char *key_of(struct taxonomy_reading *reading, const yaml_node_t *mapping,
                          size_t index) {
    if (index >= item_count(mapping))
        return "";
    return text_or(node_of(reading, mapping->data.mapping.pairs.start[index].key), "");
}

/* Follows the merge key, "<<". */
static yaml_node_t *member(struct taxonomy_reading *reading, const yaml_node_t *node,
                           const char *key) {
    for (int merges = 0; merges < MOST_MERGES && is_type(node, YAML_MAPPING_NODE); merges++) {
        const yaml_node_t *merged = NULL;
        for (size_t i = 0; i < item_count(node); i++) {
            if (strcmp(key_of(reading, node, i), key) == 0)
                return item(reading, node, i);
            if (strcmp(key_of(reading, node, i), "<<") == 0)
                merged = item(reading, node, i);
        }
        node = merged;
    }
    return NULL;
}

static const char *member_text(struct taxonomy_reading *reading, const yaml_node_t *node,
                               const char *key, const char *absent) {
    return text_or(member(reading, node, key), absent);
}

static void list_columns(struct taxonomy_reading *reading, const yaml_node_t *roots) {
    const yaml_node_t *first = reading->document.nodes.start;
    bool *is_seen = allocate((size_t)(reading->document.nodes.top - first), sizeof *is_seen);
    ARRAY(const yaml_node_t *) pending = {0};
    array_push(&pending, roots);
    while (pending.count) {
        const yaml_node_t *node = pending.items[--pending.count];
        if (!node || is_seen[node - first])
            continue;
        is_seen[node - first] = true;
        if (node->type == YAML_MAPPING_NODE) {
            array_push(&reading->columns, node);
            array_push(&pending, member(reading, node, "children"));
        }
        for (size_t i = item_count(node); node->type == YAML_SEQUENCE_NODE && i-- > 0;)
            array_push(&pending, item(reading, node, i));
    }
    array_free(&pending);
    free(is_seen);
}

static const yaml_node_t *first_variant(struct taxonomy_reading *reading,
                                        const yaml_node_t *column) {
    return item(reading, member(reading, column, "variants"), 0);
}

/* `part` is "inclusive" or "exclusive". NULL also for a heading, whose formula is a word. */
static const yaml_node_t *formula_of(struct taxonomy_reading *reading, const yaml_node_t *column,
                                     const char *part) {
    const yaml_node_t *formula =
        member(reading, member(reading, first_variant(reading, column), "formula"), part);
    const yaml_node_t *standard = member(reading, formula, "standard");
    const yaml_node_t *custom = member(reading, formula, "custom");
    if (standard)
        return standard;
    return custom ? custom : formula;
}

static const yaml_node_t *any_formula_of(struct taxonomy_reading *reading,
                                         const yaml_node_t *column) {
    const yaml_node_t *inclusive = formula_of(reading, column, "inclusive");
    return inclusive ? inclusive : formula_of(reading, column, "exclusive");
}

static bool find_stored_sum(struct taxonomy_reading *reading, const yaml_node_t *input,
                            uint32_t *metric) {
    const char *sum = db_partials[PARTIAL_SUM].formula;
    return strcmp(member_text(reading, input, "formula", sum), sum) == 0 &&
           strcmp(member_text(reading, input, "combine", "sum"), "sum") == 0 &&
           metrics_find(reading->stored, member_text(reading, input, "metric", ""), metric);
}

/* A database written without sums has only statistics, and those go by the column's name. */
static bool find_described(struct taxonomy_reading *reading, const yaml_node_t *column,
                           uint32_t *metric) {
    const yaml_node_t *formula = any_formula_of(reading, column);
    const char *name = member_text(reading, column, "name", "");
    name = member_text(reading, column, TAXONOMY_STORED_NAME, name);
    return formula && (find_stored_sum(reading, formula, metric) ||
                       metrics_find(reading->stored, name, metric));
}

static bool is_hidden(struct taxonomy_reading *reading, const yaml_node_t *column) {
    return strcmp(member_text(reading, column, "visible by default", ""), "false") == 0;
}

/* A stored metric that no column shows serves only as an operand. */
static void describe_stored(struct taxonomy_reading *reading) {
    size_t count = metrics_count(reading->stored);
    bool *is_listed = allocate(count, sizeof *is_listed);
    reading->described = allocate(count, sizeof *reading->described);
    for (uint32_t id = 0; id < count; id++)
        reading->described[id] = *metrics_get(reading->stored, id);
    for (size_t i = 0; i < reading->columns.count; i++) {
        const yaml_node_t *column = reading->columns.items[i];
        uint32_t id;
        if (!find_described(reading, column, &id) || is_listed[id])
            continue;
        struct metric *metric = &reading->described[id];
        is_listed[id] = true;
        array_push(&reading->order, id);
        if (member(reading, column, TAXONOMY_STORED_NAME))
            metric->name = member_text(reading, column, "name", "");
        metric->description = member_text(reading, column, "description", "");
        if (metric->visibility == METRIC_SHOWN && is_hidden(reading, column))
            metric->visibility = METRIC_HIDDEN;
    }
    bool lists_any = reading->order.count > 0;
    for (uint32_t id = 0; id < count; id++) {
        if (is_listed[id])
            continue;
        array_push(&reading->order, id);
        if (lists_any && reading->described[id].visibility == METRIC_SHOWN)
            reading->described[id].visibility = METRIC_INVISIBLE;
    }
    free(is_listed);
}

/* How the operands of a function or operator are joined; NULL if formulas have no such thing. */
static const char *separator_of(const char *function) {
    static const char *const functions[] = {"+",    "-",   "*",   "/",   "^",   "sum",
                                            "prod", "pow", "min", "max", "sqrt"};
    static const char *const separators[] = {"+", "-", "*", "/", "^", "+", "*", "^", ",", ",", ","};
    int found = text_find(functions, LENGTH(functions), function);
    return found < 0 ? NULL : separators[found];
}

/* A formula is a number or operator, an input, a sequence in infix order, or a function: a mapping
 * from its name to its operands. */
static bool add_formula(struct taxonomy_reading *reading, const yaml_node_t *node, unsigned depth,
                        struct buffer *text) {
    uint32_t metric;
    if (!node || depth > MOST_DEPTH || reading->formula_nodes++ > MOST_FORMULA_NODES)
        return false;
    if (node->type == YAML_SCALAR_NODE) {
        const char *token = text_or(node, "");
        buffer_add_text(text, token);
        return strlen(token) < MOST_DEPTH && strspn(token, "0123456789.eE+-*/^ ") == strlen(token);
    }
    if (find_stored_sum(reading, node, &metric)) {
        formula_add_name(text, reading->described[metric].name);
        return true;
    }
    const char *separator = " ";
    const char *lead = "";
    if (node->type == YAML_MAPPING_NODE) {
        const char *function = item_count(node) == 1 ? key_of(reading, node, 0) : "";
        separator = separator_of(function);
        node = item(reading, node, 0);
        if (!separator || !is_type(node, YAML_SEQUENCE_NODE))
            return false;
        if (*separator == ',' || (*separator == '-' && item_count(node) == 1))
            lead = function;
    }
    buffer_printf(text, "(%s(", lead);
    for (size_t i = 0; i < item_count(node); i++) {
        buffer_add_text(text, i ? separator : "");
        if (!add_formula(reading, item(reading, node, i), depth + 1, text))
            return false;
    }
    buffer_add_text(text, "))");
    return true;
}

/* In the spelling of streams, or NULL. The caller frees it. */
static char *formula_text(struct taxonomy_reading *reading, const yaml_node_t *node,
                          const struct metrics *metrics) {
    struct buffer text = {0};
    struct formula formula;
    struct error ignored;
    reading->formula_nodes = 0;
    if (!add_formula(reading, node, 0, &text) ||
        !formula_bind(&formula, buffer_text(&text), metrics, &ignored)) {
        array_free(&text);
        return NULL;
    }
    text.count = 0;
    formula_add_text(&text, &formula, NULL, NULL);
    formula_free(&formula);
    return buffer_text(&text);
}

static enum visibility visibility_of_formula(struct taxonomy_reading *reading,
                                             const yaml_node_t *column) {
    if (!formula_of(reading, column, "inclusive"))
        return METRIC_EXCLUSIVE_ONLY;
    if (!formula_of(reading, column, "exclusive"))
        return METRIC_INCLUSIVE_ONLY;
    return is_hidden(reading, column) ? METRIC_HIDDEN : METRIC_SHOWN;
}

static bool renders_percent(struct taxonomy_reading *reading, const yaml_node_t *column) {
    const yaml_node_t *render = member(reading, first_variant(reading, column), "render");
    for (size_t i = 0; i < item_count(render); i++) {
        if (strcmp(text_or(item(reading, render, i), ""), "percent") == 0)
            return true;
    }
    return false;
}

static void define_formula(struct taxonomy_reading *reading, const yaml_node_t *column,
                           struct database *database) {
    const yaml_node_t *node = any_formula_of(reading, column);
    uint32_t id;
    if (!node || find_described(reading, column, &id))
        return;
    char *formula = formula_text(reading, node, &database->metrics);
    struct metric metric = {
        .name = member_text(reading, column, "name", ""),
        .description = member_text(reading, column, "description", ""),
        .formula = formula,
        .format = member_text(reading, column, "format", ""),
        .period = 1,
        .visibility = (uint8_t)visibility_of_formula(reading, column),
        .shows_percent = renders_percent(reading, column),
    };
    struct error cause = {"its formula is more than arithmetic on stored sums"};
    if (!formula || !metrics_add(&database->metrics, &metric, &id, &cause))
        array_push(&database->warnings, format_string("'%s' of " TAXONOMY_FILE " is left out: %s",
                                                      metric.name, cause.message));
    free(formula);
}

static bool define_stored(struct taxonomy_reading *reading, uint32_t *ids, struct metrics *metrics,
                          struct error *error) {
    for (size_t i = 0; i < reading->order.count; i++) {
        uint32_t stored = reading->order.items[i];
        if (!metrics_add(metrics, &reading->described[stored], &ids[stored], error))
            return false;
        if (ids[stored] != i)
            return fail(error, "two metrics are named '%s'", reading->described[stored].name);
    }
    return true;
}

static bool define_metrics(struct taxonomy_reading *reading, uint32_t *ids,
                           struct database *database, struct error *error) {
    const yaml_node_t *roots =
        member(reading, yaml_document_get_root_node(&reading->document), "roots");
    if (!roots)
        string_list_add(&database->warnings, TAXONOMY_FILE
                        " is missing or has no columns, so any metrics that are formulas are lost");
    list_columns(reading, roots);
    describe_stored(reading);
    if (!define_stored(reading, ids, &database->metrics, error))
        return false;
    for (size_t i = 0; i < reading->columns.count; i++)
        define_formula(reading, reading->columns.items[i], database);
    return true;
}

bool taxonomy_read(struct bytes text, const struct metrics *stored, uint32_t *ids,
                   struct database *database, struct error *error) {
    struct taxonomy_reading reading = {.stored = stored};
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return fail(error, "out of memory");
    yaml_parser_set_input_string(&parser, text.size ? text.data : (const uint8_t *)"", text.size);
    bool done = yaml_parser_load(&parser, &reading.document);
    if (done) {
        done = define_metrics(&reading, ids, database, error);
        yaml_document_delete(&reading.document);
    } else {
        error_set(error, "line %zu: damaged: %s", parser.problem_mark.line + 1,
                  parser.problem ? parser.problem : "not YAML");
    }
    yaml_parser_delete(&parser);
    free(reading.described);
    array_free(&reading.order);
    array_free(&reading.columns);
    return done;
}
