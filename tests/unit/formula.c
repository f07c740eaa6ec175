/* The grammar of formulas, and that printing one keeps its meaning. */
#include "check.h"

#include "metric/formula.h"

#include <math.h>

static struct metrics metrics;

static double evaluate(const char *text, bool reprints) {
    static const double values[] = {6, 4};
    struct formula formula;
    struct error error;
    double result;
    if (!formula_bind(&formula, text, &metrics, &error))
        return NAN;
    if (!formula_evaluate(&formula, values, &result))
        result = NAN;
    if (reprints && !isnan(result)) {
        struct buffer printed = {0};
        formula_add_text(&printed, &formula, NULL, NULL);
        CHECK(evaluate(buffer_text(&printed), false) == result);
        array_free(&printed);
    }
    formula_free(&formula);
    return result;
}

static void add(const char *name, const char *formula) {
    struct error error;
    uint32_t id;
    CHECK(metrics_add(&metrics, &(struct metric){.name = name, .formula = formula}, &id, &error));
}

int main(void) {
    add("GKER:COUNT", NULL);
    add("odd } \\ name", NULL);
    add("twice", "2 * GKER:COUNT");
    add("circle", "circle + 1");
    CHECK(evaluate("#0 - $1 - 1", true) == 1);
    CHECK(evaluate("#0 - (#1 - 1)", true) == 3);
    CHECK(evaluate("1 + 2 * #1 / 8", true) == 2);
    CHECK(evaluate("2 ^ 3 ^ 2", true) == 512);
    CHECK(evaluate("-2 ^ 2", true) == 4);
    CHECK(evaluate("min(100, max(0, 100 * #1 / #0), 50) + sqrt(#1)", true) == 52);
    CHECK(evaluate("twice / ${odd \\} \\\\ name}", true) == 3);
    const char *faults[] = {"", "1 +", "(1", "1 2", "#9", "absent", "log(2)", "1 / 0", "circle"};
    for (size_t i = 0; i < LENGTH(faults); i++)
        CHECK(isnan(evaluate(faults[i], false)));
    metrics_free(&metrics);
    return 0;
}
