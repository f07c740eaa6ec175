/* Formulas back to text. */
#include "base/number.h"
#include "metric/formula.h"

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
static void add_step(const struct formula_printer *printer, uint32_t index,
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
    add_step(printer, step->left, !function);
    if (forms[step->operation].infix) {
        buffer_add_text(text, forms[step->operation].infix);
        add_step(printer, step->right, !function);
    }
    if (function || is_inside_operator)
        buffer_add_u8(text, ')');
}

void formula_add_text(struct buffer *text, const struct formula *formula,
                      void (*add_operand)(struct buffer *, const struct formula_step *, void *),
                      void *argument) {
    struct formula_printer printer = {text, formula, add_operand ? add_operand : add_braced_name,
                                      argument};
    add_step(&printer, (uint32_t)formula->steps.count - 1, false);
}
