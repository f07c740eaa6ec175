/* Formulas over metrics: numbers, + - * / ^, unary signs, parentheses, min(), max() and sqrt().
 * An operand is ${NAME}, with \ before any } or \ in the name; a bare word; or #N or $N, a position
 * in a table. Streams hold the ${NAME} form, which survives merging. A formula owns its parts. */
#ifndef METRIC_FORMULA_H
#define METRIC_FORMULA_H

#include "metric/metric.h"

enum {
    FORMULA_MOST_STEPS = 256
};

enum formula_operation {
    FORMULA_NUMBER,
    FORMULA_METRIC,
    FORMULA_NEGATE, /* these two take one operand */
    FORMULA_SQRT,
    FORMULA_ADD, /* the rest take two */
    FORMULA_SUBTRACT,
    FORMULA_MULTIPLY,
    FORMULA_DIVIDE,
    FORMULA_POWER,
    FORMULA_MIN,
    FORMULA_MAX,
};

struct formula_step {
    enum formula_operation operation;
    double number;
    char *name;           /* of a FORMULA_METRIC */
    uint32_t metric;      /* its position in the table, or its id after formula_bind() */
    uint32_t left, right; /* the earlier steps that are its operands */
};

/* Operands come before their operation, so the last step is the whole. */
struct formula {
    ARRAY(struct formula_step) steps;
    bool has_positions; /* its text names a metric as #N */
};

/* `names` is the table for #N and $N. After a failure there is nothing to free. */
bool formula_parse(struct formula *formula, const char *text, const char *const *names,
                   size_t name_count, struct error *error);

/* Checks the syntax alone, whatever the operands. */
bool formula_check(const char *text, struct error *error);

/* Parses a formula over the metrics of a table and binds it. Operands that are themselves formulas
 * are replaced by them, so that only measured metrics remain. Fails on unknown names and cycles. */
bool formula_bind(struct formula *formula, const char *text, const struct metrics *metrics,
                  struct error *error);

/* `values` is indexed by each step's `metric`. False if the result is not a finite number. */
bool formula_evaluate(const struct formula *formula, const double *values, double *result);

/* Appends the formula in infix form. `add_operand` spells the metrics; NULL gives ${NAME}. */
void formula_add_text(struct buffer *text, const struct formula *formula,
                      void (*add_operand)(struct buffer *, const struct formula_step *, void *),
                      void *argument);

/* Appends ${NAME}. */
void formula_add_name(struct buffer *text, const char *name);

void formula_free(struct formula *formula);

#endif
