#include "format/metadb/taxonomy.h"

#include "base/number.h"
#include "metric/summary.h"

#define MEAN "${sum} / max(${count}, 1)"

/* hpcviewer applies a partial's formula once more to the stored value, and so squares the sum of
 * squares. The probe reveals that: it is the count to any other reader, and 1 to hpcviewer. Where
 * the count is 1 as well, the deviation is 0 anyway. */
#define POWER "(min(max(${probe}, 1), 2) / 2)"
#define SQUARES "${squares} ^ " POWER
#define SCALED_SQUARES "${scaled} ^ " POWER " * ${scale} ^ (4 - 2 * " POWER ")"
#define STDDEV(squares)                                                                            \
    "min(${count} - 1, 1) * sqrt(max(" squares " / max(${count}, 1) - (" MEAN ") ^ 2, 0))"
#define CFVAR(squares) STDDEV(squares) " * (" MEAN ") / max((" MEAN ") ^ 2, 1e-300)"

static const struct statistic_variant {
    const char *name, *formula;
    unsigned statistic;
    const char *scaled_formula; /* if it has another for DB_SCALED_SQUARES */
} variants[] = {
    {"Sum", "${sum}", DB_SUM, NULL},
    {"Mean", MEAN, DB_NORMAL, NULL},
    {"StdDev", STDDEV(SQUARES), DB_NORMAL, STDDEV(SCALED_SQUARES)},
    {"CfVar", CFVAR(SQUARES), DB_NORMAL, CFVAR(SCALED_SQUARES)},
    {"Min", "${min}", DB_EXTREMA, NULL},
    {"Max", "${max}", DB_EXTREMA, NULL},
};

/* A formula over the partials of one metric, or over the sums of several. */
struct column_formula {
    const struct formula *formula;
    bool is_over_partials;
    uint32_t metric;
    double scale;
};

/* All but printable ASCII is escaped: YAML forbids some characters and takes others for line
 * breaks. The text is valid UTF-8. */
static void add_quoted(struct buffer *yaml, const char *text) {
    buffer_add_u8(yaml, '"');
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t code = *at++;
        if (code >= 0xc0) {
            code &= code < 0xe0 ? 0x1f : code < 0xf0 ? 0x0f : 0x07;
            for (; (*at & 0xc0) == 0x80; at++)
                code = code << 6 | (*at & 0x3f);
        }
        if (code == '"' || code == '\\')
            buffer_add_u8(yaml, '\\');
        if (code >= ' ' && code <= '~')
            buffer_add_u8(yaml, (uint8_t)code);
        else
            buffer_printf(yaml, code > UINT16_MAX ? "\\U%08x" : "\\u%04x", code);
    }
    buffer_add_u8(yaml, '"');
}

static void add_field(struct buffer *yaml, const char *lead, const char *text) {
    buffer_add_text(yaml, lead);
    add_quoted(yaml, text);
    buffer_add_u8(yaml, '\n');
}

static void add_anchor(struct buffer *yaml, uint32_t metric, enum db_partial partial,
                       enum db_scope scope) {
    buffer_printf(yaml, "m%u-%s-%s", metric, db_partials[partial].name, db_scope_names[scope]);
}

static void add_inputs(struct buffer *yaml, const struct db_columns *columns, uint32_t metric) {
    static const char *const combine_names[] = {"sum", "min", "max"};
    for (size_t position = 0; position < columns->partial_count; position++) {
        enum db_partial partial = columns->partials[position];
        for (enum db_scope scope = DB_EXECUTION; scope != DB_POINT; scope--) {
            if (!columns->of_metric[metric].has[scope])
                continue;
            buffer_add_text(yaml, "\n  - &");
            add_anchor(yaml, metric, partial, scope);
            add_field(yaml, "\n    metric: ", columns->of_metric[metric].name);
            buffer_printf(yaml, "    scope: %s\n    formula: %s\n    combine: %s",
                          db_scope_names[scope],
                          db_partial_formula(&columns->of_metric[metric], partial),
                          combine_names[db_partials[partial].combine]);
        }
    }
}

static enum db_partial partial_named(const char *name) {
    enum db_partial partial = 0;
    while (strcmp(db_partials[partial].name, name) != 0)
        partial++;
    return partial;
}

/* YAML 1.1 takes 1e-9 for a string, since it has no decimal point. */
static void add_number(struct buffer *yaml, double number) {
    size_t start = yaml->count;
    buffer_add_double(yaml, number);
    const char *text = buffer_text(yaml) + start;
    const char *exponent = strchr(text, 'e');
    if (exponent && !strchr(text, '.')) {
        char *tail = copy_string(exponent);
        yaml->count = start + (size_t)(exponent - text);
        buffer_printf(yaml, ".0%s", tail);
        free(tail);
    }
}

/* The depth is at most FORMULA_MOST_STEPS. */
static void add_step(struct buffer *yaml, const struct column_formula *expression, size_t index,
                     enum db_scope scope) {
    static const char *const operators[] = {
        [FORMULA_NEGATE] = "-",   [FORMULA_SQRT] = "sqrt",  [FORMULA_ADD] = "+",
        [FORMULA_SUBTRACT] = "-", [FORMULA_MULTIPLY] = "*", [FORMULA_DIVIDE] = "/",
        [FORMULA_POWER] = "^",    [FORMULA_MIN] = "min",    [FORMULA_MAX] = "max",
    };
    const struct formula_step *step = &expression->formula->steps.items[index];
    if (step->operation == FORMULA_NUMBER) {
        add_number(yaml, step->number);
    } else if (step->operation == FORMULA_METRIC && expression->is_over_partials &&
               strcmp(step->name, "scale") == 0) {
        add_number(yaml, expression->scale);
    } else if (step->operation == FORMULA_METRIC) {
        buffer_add_u8(yaml, '*');
        if (expression->is_over_partials)
            add_anchor(yaml, expression->metric, partial_named(step->name), scope);
        else
            add_anchor(yaml, step->metric, PARTIAL_SUM, scope);
    } else {
        /* hpcviewer pastes a unary minus into text without parentheses, hence 0 - x. */
        buffer_printf(yaml, "{\"%s\": [%s", operators[step->operation],
                      step->operation == FORMULA_NEGATE ? "0, " : "");
        add_step(yaml, expression, step->left, scope);
        if (step->operation >= FORMULA_ADD) {
            buffer_add_text(yaml, ", ");
            add_step(yaml, expression, step->right, scope);
        }
        buffer_add_text(yaml, "]}");
    }
}

static void add_expression(struct buffer *yaml, const char *lead,
                           const struct column_formula *expression, enum db_scope scope) {
    const struct formula *formula = expression->formula;
    /* hpcviewer needs a map for a formula of its own, and would rename the column of an operand. */
    bool is_bare = !expression->is_over_partials && formula->steps.count == 1;
    buffer_printf(yaml, "%s%s", lead, is_bare ? "{\"+\": [0, " : "");
    add_step(yaml, expression, formula->steps.count - 1, scope);
    buffer_add_text(yaml, is_bare ? "]}\n" : "\n");
}

static void add_variant(struct buffer *yaml, const char *name, bool shows_percent,
                        const struct column_formula *expression, const bool has[DB_SCOPES]) {
    buffer_printf(yaml, "      %s:\n        render: [number%s]\n        formula:\n", name,
                  shows_percent ? ", percent" : "");
    if (has[DB_EXECUTION])
        add_expression(yaml, "          inclusive:\n            standard: ", expression,
                       DB_EXECUTION);
    if (has[DB_FUNCTION]) {
        add_expression(yaml, "          exclusive:\n            custom: ", expression,
                       DB_LEX_AWARE);
        add_expression(yaml, "            standard: ", expression, DB_FUNCTION);
    }
}

/* Readers hand it to their own printf, with one double. */
static bool is_number_format(const char *format) {
    const char *at = strchr(format, '%');
    if (!at)
        return false;
    at += 1 + strspn(at + 1, "#0-+ .123456789");
    return *at && strchr("eEfgG", *at) && (!strchr(at, '%') || !strcmp(strchr(at, '%'), "%%"));
}

static void begin_root(struct buffer *yaml, const struct metric *metric, const char *stored_name) {
    add_field(yaml, "  - name: ", metric->name);
    if (strcmp(stored_name, metric->name) != 0)
        add_field(yaml, "    " TAXONOMY_STORED_NAME ": ", stored_name);
    add_field(yaml, "    description: ", *metric->description ? metric->description : metric->name);
    if (metric->visibility == METRIC_HIDDEN)
        buffer_add_text(yaml, "    visible by default: false\n");
    if (metric_is_derived(metric) && is_number_format(metric->format))
        add_field(yaml, "    format: ", metric->format);
    buffer_add_text(yaml, "    variants:\n");
}

static void add_measured(struct buffer *yaml, const struct db_columns *columns, uint32_t id,
                         const struct formula *variant_formulas) {
    const struct metric *metric = metrics_get(columns->metrics, id);
    begin_root(yaml, metric, columns->of_metric[id].name);
    for (size_t i = 0; i < LENGTH(variants); i++) {
        struct column_formula expression = {&variant_formulas[i], true, id,
                                            columns->of_metric[id].scale};
        if (variants[i].statistic & columns->statistics)
            add_variant(yaml, variants[i].name, variants[i].statistic == DB_SUM, &expression,
                        columns->of_metric[id].has);
    }
}

static void add_derived(struct buffer *yaml, const struct db_columns *columns,
                        const struct derived_metric *derived, struct string_list *warnings) {
    const struct metric *metric = metrics_get(columns->metrics, derived->metric);
    bool has[DB_SCOPES] = {[DB_FUNCTION] = metric->visibility != METRIC_INCLUSIVE_ONLY,
                           [DB_EXECUTION] = metric->visibility != METRIC_EXCLUSIVE_ONLY};
    for (size_t i = 0; i < derived->formula.steps.count; i++) {
        const struct formula_step *step = &derived->formula.steps.items[i];
        for (size_t scope = 0; scope < DB_SCOPES && step->operation == FORMULA_METRIC; scope++)
            has[scope] &= columns->of_metric[step->metric].has[scope];
    }
    if (!has[DB_FUNCTION] && !has[DB_EXECUTION]) {
        array_push(warnings,
                   format_string("metric '%s' is left out: its operands have no scope in common",
                                 metric->name));
        return;
    }
    begin_root(yaml, metric, metric->name);
    add_variant(yaml, "\"\"", metric->shows_percent,
                &(struct column_formula){.formula = &derived->formula}, has);
}

static void add_roots(struct buffer *yaml, const struct db_columns *columns,
                      const struct derived_metrics *derived, const struct formula *formulas,
                      struct string_list *warnings) {
    size_t next_derived = 0;
    for (uint32_t id = 0; id < metrics_count(columns->metrics); id++) {
        const struct metric *metric = metrics_get(columns->metrics, id);
        next_derived += metric_is_derived(metric);
        if (metric->visibility == METRIC_INVISIBLE)
            continue;
        if (metric_is_derived(metric))
            add_derived(yaml, columns, &derived->list.items[next_derived - 1], warnings);
        else if (metric_is_cost(metric) && columns->statistics)
            add_measured(yaml, columns, id, formulas);
    }
}

static void add_document(struct buffer *yaml, const struct db_columns *columns,
                         const struct derived_metrics *derived, const struct formula *formulas,
                         struct string_list *warnings) {
    struct buffer inputs = {0};
    struct buffer roots = {0};
    for (uint32_t id = 0; id < metrics_count(columns->metrics); id++)
        add_inputs(&inputs, columns, id);
    add_roots(&roots, columns, derived, formulas, warnings);
    buffer_printf(yaml, "version: 0\ninputs:%s\nroots:%s%s",
                  inputs.count ? buffer_text(&inputs) : " []", roots.count ? "\n" : " []\n",
                  buffer_text(&roots));
    array_free(&inputs);
    array_free(&roots);
}

bool taxonomy_add(struct buffer *yaml, const struct db_columns *columns,
                  struct string_list *warnings, struct error *error) {
    struct derived_metrics derived;
    struct formula formulas[LENGTH(variants)] = {0};
    bool done = derived_metrics_bind(&derived, columns->metrics, error);
    for (size_t i = 0; done && i < LENGTH(variants); i++) {
        bool is_scaled = variants[i].scaled_formula && columns->statistics & DB_SCALED_SQUARES;
        done = formula_parse(&formulas[i],
                             is_scaled ? variants[i].scaled_formula : variants[i].formula, NULL, 0,
                             error);
    }
    if (done)
        add_document(yaml, columns, &derived, formulas, warnings);
    for (size_t i = 0; i < LENGTH(variants); i++)
        formula_free(&formulas[i]);
    derived_metrics_free(&derived);
    return done;
}
