#include "metric/summary_options.h"

#include "metric/formula.h"

struct string_list derive_formulas;

static const struct flag flags[] = {
    {0, "derive", "NAME=FORMULA", FLAG_LIST, &derive_formulas, "add a metric computed from sums"},
    {0},
};

static bool check(struct error *error) {
    for (size_t i = 0; i < derive_formulas.count; i++) {
        const char *definition = derive_formulas.items[i];
        size_t equals = strcspn(definition, "=");
        if (equals == 0 || !definition[equals])
            return fail(error, "--derive takes NAME=FORMULA, not '%s'", definition);
        if (!formula_check(definition + equals + 1, error))
            return fail_in(error, "--derive '%s'", definition);
    }
    return true;
}

struct flag_set derive_flags = {.owner = "hpc-summarize", .flags = flags, .check = check};
