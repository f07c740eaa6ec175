/* Formulas. Each part defines a metric, a, b and so on, which later and earlier ones may use. The
 * text that is written for a formula must have the formula's value. */
#include "fuzz.h"

#include "metric/formula.h"

static const double values[26] = {3, 0, -2.5, 1e100};

static void check(const char *text, const struct metrics *metrics) {
    struct formula formula;
    struct formula again;
    struct error error;
    if (!formula_bind(&formula, text, metrics, &error))
        return;
    struct buffer written = {0};
    formula_add_text(&written, &formula, NULL, NULL);
    double result;
    double second;
    if (formula_bind(&again, buffer_text(&written), metrics, &error)) {
        bool is_finite = formula_evaluate(&formula, values, &result);
        CHECK(formula_evaluate(&again, values, &second) == is_finite);
        CHECK(!is_finite || result == second);
        formula_free(&again);
    } else if (!strstr(error.message, "too ")) { /* parentheses can take it past a limit */
        die(&error);
    }
    array_free(&written);
    formula_free(&formula);
}

static void fuzz(struct bytes input) {
    struct metrics metrics = {0};
    struct error error;
    uint32_t id;
    CHECK(metrics_add(&metrics, &(struct metric){.name = "odd } \\ name"}, &id, &error));
    for (char name[] = "a"; input.size && name[0] < 'z'; name[0]++) {
        struct bytes part = take_part(&input);
        char *text = copy_bytes(part.data, part.size);
        formula_check(text, &error);
        check(text, &metrics);
        metrics_add(&metrics, &(struct metric){name, .formula = text}, &id, &error);
        free(text);
    }
    for (id = 0; id < metrics_count(&metrics); id++)
        check(metrics_get(&metrics, id)->formula, &metrics);
    metrics_free(&metrics);
}
