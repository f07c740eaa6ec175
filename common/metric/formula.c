#include "metric/formula.h"

#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>

enum {
    MOST_DEPTH = 64
};

/* Recursive descent. Each rule leaves its result as the last step. */
struct formula_parser {
    struct formula *formula;
    const char *at;
    const char *const *names;
    size_t name_count;
    const struct metrics *metrics; /* when binding */
    unsigned depth;
    struct error *error;
};

static bool parse_sum(struct formula_parser *parser);
static bool parse_whole(struct formula_parser *parser, const char *text);

static bool take(struct formula_parser *parser, char wanted) {
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    if (*parser->at != wanted)
        return false;
    parser->at += wanted != '\0';
    return true;
}

static bool expected(struct formula_parser *parser, const char *what) {
    if (!*parser->at)
        return fail(parser->error, "expected %s at the end of the formula", what);
    return fail(parser->error, "expected %s at '%.24s' in the formula", what, parser->at);
}

static uint32_t last_step(const struct formula_parser *parser) {
    return (uint32_t)parser->formula->steps.count - 1;
}

static bool add_step(struct formula_parser *parser, struct formula_step step) {
    array_push(&parser->formula->steps, step);
    return parser->formula->steps.count <= FORMULA_MOST_STEPS ||
           fail(parser->error, "the formula has more than %d parts", FORMULA_MOST_STEPS);
}

/* The right or only operand is the last step. */
static bool add_operation(struct formula_parser *parser, enum formula_operation operation,
                          uint32_t left) {
    return add_step(parser, (struct formula_step){
                                .operation = operation, .left = left, .right = last_step(parser)});
}

static bool add_metric(struct formula_parser *parser, const char *name, uint32_t position) {
    if (parser->metrics) {
        if (!metrics_find_event(parser->metrics, name, &position))
            return fail(parser->error, "the formula names '%s', which is no metric", name);
        const struct metric *metric = metrics_get(parser->metrics, position);
        if (metric_is_derived(metric))
            return parse_whole(parser, metric->formula);
        name = metric->name;
    }
    return add_step(parser, (struct formula_step){.operation = FORMULA_METRIC,
                                                  .name = copy_string(name),
                                                  .metric = position});
}

static bool parse_position(struct formula_parser *parser) {
    struct bytes digits = {(const uint8_t *)parser->at, strspn(parser->at, "0123456789")};
    uint64_t position;
    if (!parse_unsigned(digits, 10, &position) || position >= parser->name_count)
        return expected(parser, "the number of a metric");
    parser->at += digits.size;
    parser->formula->has_positions = true;
    return add_metric(parser, parser->names ? parser->names[position] : "", (uint32_t)position);
}

static bool parse_braced_name(struct formula_parser *parser) {
    struct buffer name = {0};
    for (; *parser->at && *parser->at != '}'; parser->at++) {
        if (parser->at[0] == '\\' && (parser->at[1] == '}' || parser->at[1] == '\\'))
            parser->at++;
        buffer_add(&name, parser->at, 1);
    }
    bool done =
        (take(parser, '}') || expected(parser, "'}'")) && add_metric(parser, buffer_text(&name), 0);
    array_free(&name);
    return done;
}

static bool parse_call(struct formula_parser *parser, const char *function) {
    static const char *const functions[] = {"sqrt", "min", "max"};
    static const enum formula_operation operations[] = {FORMULA_SQRT, FORMULA_MIN, FORMULA_MAX};
    int which = text_find(functions, LENGTH(functions), function);
    if (which < 0)
        return fail(parser->error, "the formula calls '%s', which is no function", function);
    if (!parse_sum(parser))
        return false;
    enum formula_operation operation = operations[which];
    if (operation == FORMULA_SQRT && !add_operation(parser, operation, last_step(parser)))
        return false;
    while (operation != FORMULA_SQRT && take(parser, ',')) {
        uint32_t left = last_step(parser);
        if (!parse_sum(parser) || !add_operation(parser, operation, left))
            return false;
    }
    return take(parser, ')') || expected(parser, "')'");
}

static bool parse_word(struct formula_parser *parser) {
    const char *start = parser->at;
    while (isalnum((unsigned char)*parser->at) || (*parser->at && strchr("_:.", *parser->at)))
        parser->at++;
    char *word = copy_bytes(start, (size_t)(parser->at - start));
    bool done = take(parser, '(') ? parse_call(parser, word) : add_metric(parser, word, 0);
    free(word);
    return done;
}

static bool parse_primary(struct formula_parser *parser) {
    if (take(parser, '('))
        return parse_sum(parser) && (take(parser, ')') || expected(parser, "')'"));
    if (take(parser, '#'))
        return parse_position(parser);
    if (take(parser, '$'))
        return take(parser, '{') ? parse_braced_name(parser) : parse_position(parser);
    if (isalpha((unsigned char)*parser->at) || *parser->at == '_')
        return parse_word(parser);
    char *end;
    double number = strtod(parser->at, &end);
    if (end == parser->at || !isfinite(number))
        return expected(parser, "a number or a metric");
    parser->at = end;
    return add_step(parser, (struct formula_step){.operation = FORMULA_NUMBER, .number = number});
}

/* Signs bind tighter than ^, as in hpcrun's formulas. */
static bool parse_signed(struct formula_parser *parser) {
    bool is_negative = false;
    for (bool minus; (minus = take(parser, '-')) || take(parser, '+');)
        is_negative ^= minus;
    return parse_primary(parser) &&
           (!is_negative || add_operation(parser, FORMULA_NEGATE, last_step(parser)));
}

static bool parse_power(struct formula_parser *parser) {
    if (++parser->depth > MOST_DEPTH)
        return fail(parser->error, "the formula refers to itself or nests too deeply");
    bool done = parse_signed(parser);
    if (done && take(parser, '^')) {
        uint32_t left = last_step(parser);
        done = parse_power(parser) && add_operation(parser, FORMULA_POWER, left);
    }
    parser->depth--;
    return done;
}

/* One level of two left-associative operators, whose operations are `first` and the next. */
static bool parse_chain(struct formula_parser *parser,
                        bool (*parse_operand)(struct formula_parser *), const char signs[2],
                        enum formula_operation first) {
    if (!parse_operand(parser))
        return false;
    for (bool is_first; (is_first = take(parser, signs[0])) || take(parser, signs[1]);) {
        uint32_t left = last_step(parser);
        if (!parse_operand(parser) || !add_operation(parser, is_first ? first : first + 1, left))
            return false;
    }
    return true;
}

static bool parse_product(struct formula_parser *parser) {
    return parse_chain(parser, parse_power, "*/", FORMULA_MULTIPLY);
}

static bool parse_sum(struct formula_parser *parser) {
    return parse_chain(parser, parse_product, "+-", FORMULA_ADD);
}

static bool parse_whole(struct formula_parser *parser, const char *text) {
    const char *resume = parser->at;
    parser->at = text;
    bool done = parse_sum(parser) && (take(parser, '\0') || expected(parser, "an operator"));
    parser->at = resume;
    return done;
}

static bool run(struct formula_parser *parser, const char *text) {
    *parser->formula = (struct formula){0};
    if (parse_whole(parser, text))
        return true;
    formula_free(parser->formula);
    return false;
}

bool formula_parse(struct formula *formula, const char *text, const char *const *names,
                   size_t name_count, struct error *error) {
    struct formula_parser parser = {formula, .names = names, .name_count = name_count,
                                    .error = error};
    return run(&parser, text);
}

bool formula_check(const char *text, struct error *error) {
    struct formula formula;
    bool is_sound = formula_parse(&formula, text, NULL, MOST_METRICS, error);
    formula_free(&formula);
    return is_sound;
}

bool formula_bind(struct formula *formula, const char *text, const struct metrics *metrics,
                  struct error *error) {
    struct formula_parser parser = {formula, .metrics = metrics, .error = error};
    const char **names = allocate(metrics_count(metrics), sizeof *names);
    for (; parser.name_count < metrics_count(metrics); parser.name_count++)
        names[parser.name_count] = metrics_get(metrics, (uint32_t)parser.name_count)->name;
    parser.names = names;
    bool done = run(&parser, text);
    free(names);
    return done;
}

static double apply(enum formula_operation operation, double left, double right) {
    switch (operation) {
    case FORMULA_NEGATE:
        return -left;
    case FORMULA_SQRT:
        return sqrt(left);
    case FORMULA_ADD:
        return left + right;
    case FORMULA_SUBTRACT:
        return left - right;
    case FORMULA_MULTIPLY:
        return left * right;
    case FORMULA_DIVIDE:
        return left / right;
    case FORMULA_POWER:
        return pow(left, right);
    case FORMULA_MIN:
        return MIN(left, right);
    default:
        return MAX(left, right);
    }
}

bool formula_evaluate(const struct formula *formula, const double *values, double *result) {
    double results[FORMULA_MOST_STEPS];
    for (size_t i = 0; i < formula->steps.count; i++) {
        const struct formula_step *step = &formula->steps.items[i];
        if (step->operation == FORMULA_NUMBER)
            results[i] = step->number;
        else if (step->operation == FORMULA_METRIC)
            results[i] = values[step->metric];
        else
            results[i] = apply(step->operation, results[step->left], results[step->right]);
        if (!isfinite(results[i]))
            return false;
        *result = results[i];
    }
    return true;
}

void formula_free(struct formula *formula) {
    for (size_t i = 0; i < formula->steps.count; i++)
        free(formula->steps.items[i].name);
    array_free(&formula->steps);
}

/* Formulas back to text. */

struct formula_printer {
    struct buffer *text;
    const struct formula *formula;
    void (*add_operand)(struct buffer *, const struct formula_step *, void *);
    void *argument;
};

void formula_add_name(struct buffer *text, const char *name) {
    buffer_add_text(text, "${");
    for (const char *at = name; *at; at++) {
        if (*at == '}' || *at == '\\')
            buffer_add_u8(text, '\\');
        buffer_add(text, at, 1);
    }
    buffer_add_u8(text, '}');
}

static void add_braced_name(struct buffer *text, const struct formula_step *step, void *unused) {
    (void)unused;
    formula_add_name(text, step->name);
}

/* Operators within others always get parentheses, so no reader's precedence rules matter. */
static void print_step(const struct formula_printer *printer, uint32_t index,
                       bool is_inside_operator) {
    static const struct {
        const char *function, *prefix, *infix;
    } forms[] = {
        [FORMULA_NEGATE] = {.prefix = "-"},    [FORMULA_SQRT] = {.function = "sqrt"},
        [FORMULA_ADD] = {.infix = "+"},        [FORMULA_SUBTRACT] = {.infix = "-"},
        [FORMULA_MULTIPLY] = {.infix = "*"},   [FORMULA_DIVIDE] = {.infix = "/"},
        [FORMULA_POWER] = {.infix = "^"},      [FORMULA_MIN] = {"min", .infix = ","},
        [FORMULA_MAX] = {"max", .infix = ","},
    };
    const struct formula_step *step = &printer->formula->steps.items[index];
    struct buffer *text = printer->text;
    if (step->operation == FORMULA_NUMBER) {
        buffer_add_double(text, step->number);
        return;
    }
    if (step->operation == FORMULA_METRIC) {
        printer->add_operand(text, step, printer->argument);
        return;
    }
    const char *function = forms[step->operation].function;
    if (function || is_inside_operator)
        buffer_printf(text, "%s(", function ? function : "");
    if (forms[step->operation].prefix)
        buffer_add_text(text, forms[step->operation].prefix);
    print_step(printer, step->left, !function);
    if (forms[step->operation].infix) {
        buffer_add_text(text, forms[step->operation].infix);
        print_step(printer, step->right, !function);
    }
    if (function || is_inside_operator)
        buffer_add_u8(text, ')');
}

void formula_add_text(struct buffer *text, const struct formula *formula,
                      void (*add_operand)(struct buffer *, const struct formula_step *, void *),
                      void *argument) {
    struct formula_printer printer = {text, formula, add_operand ? add_operand : add_braced_name,
                                      argument};
    print_step(&printer, (uint32_t)formula->steps.count - 1, false);
}
