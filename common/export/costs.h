/* What each call stack costs by itself over all profiles, for the formats that have only integers.
 * The struct owns its parts, also after a failure, and must not move. */
#ifndef EXPORT_COSTS_H
#define EXPORT_COSTS_H

#include "analysis/view.h"
#include "export/shown.h"

enum {
    NANOSECOND_EXPONENT = -9
};

/* Rounding errors are carried from each integer to the next, so that the total stays right. */
struct integer_column {
    uint32_t metric;
    bool is_time;
    int exponent; /* an integer counts 10^exponent seconds, or else units of the metric */
    double scale, carry;
};

struct stack_costs {
    const struct run *run;
    const struct metrics *metrics;
    struct view stacks; /* the function tree; cost in no function has a row of its own */
    struct shown_metrics shown;
    struct row_sums sums;                 /* by stack; only exclusive costs */
    ARRAY(struct integer_column) columns; /* of the shown metrics */
    ARRAY(bool) has_cost;                 /* by stack, in any column */
};

struct stack_costs_options {
    bool keeps_lines; /* the stacks also have rows for loops and lines */
    bool wants_all_metrics;
};

/* Borrows the run. `metric` is as the user named it, or NULL. */
bool stack_costs_make(struct stack_costs *costs, const struct run *run, const char *metric,
                      struct stack_costs_options options, struct error *error);

/* To be called once for each stack and column. */
int64_t stack_costs_take(struct stack_costs *costs, uint32_t stack, size_t column);

/* Of a row of the stacks. */
static inline const char *stack_name(const struct place *stack) {
    return stack->function ? stack->name : "<root>";
}

void stack_costs_free(struct stack_costs *costs);

#endif
