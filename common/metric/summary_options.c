#include "metric/summary_options.h"

#include "metric/formula.h"

static bool check(struct flag_set *set, struct error *error) {
    struct summary_options *options = (struct summary_options *)set;
    for (size_t i = 0; i < options->formulas.count; i++) {
        const char *definition = options->formulas.items[i];
        size_t equals = strcspn(definition, "=");
        if (equals == 0 || !definition[equals])
            return fail(error, "--derive takes NAME=FORMULA, not '%s'", definition);
        if (!formula_check(definition + equals + 1, error))
            return fail_in(error, "--derive '%s'", definition);
    }
    return true;
}

void summary_options_init(struct summary_options *options) {
    const struct flag flags[] = {
        {0, "derive", "NAME=FORMULA", FLAG_LIST, &options->formulas,
         "add a metric computed from sums"},
        {0},
    };
    flag_set_init(&options->flags, "hpc-summarize", flags, check);
}
