#include "metric/metric.h"

#include "metric/formula.h"

const char *const visibility_names[METRIC_VISIBILITIES] = {"hidden", "shown", "inclusive",
                                                           "exclusive", "invisible"};

const char *const combination_names[COMBINATIONS] = {"sum", "min", "max"};

static const char *keep(struct metrics *metrics, const char *text) {
    return names_get(&metrics->texts, text ? names_add(&metrics->texts, text) : 0);
}

static bool check_formula(const struct metric *metric, struct error *error) {
    struct formula formula;
    if (!formula_parse(&formula, metric->formula, NULL, 0, error))
        return fail_in(error, "metric '%s'", metric->name);
    formula_free(&formula);
    return true;
}

static struct metric_unit unit_of(const struct metric *metric) {
    struct metric_unit unit =
        metric_unit_of_name(metric_name_in_group(metric), metric_is_derived(metric));
    if (unit.quantity == QUANTITY_OTHER_TIME && quantity_is_time(metric->unit.quantity))
        unit.quantity = metric->unit.quantity;
    return unit;
}

bool metrics_add(struct metrics *metrics, const struct metric *metric, uint32_t *id,
                 struct error *error) {
    struct metric kept = *metric;
    kept.name = keep(metrics, metric->name);
    kept.formula = keep(metrics, metric->formula);
    if (metrics_find(metrics, kept.name, id)) {
        const struct metric *known = metrics_get(metrics, *id);
        if (strcmp(known->formula, kept.formula) != 0 || known->is_address != kept.is_address ||
            known->combination != kept.combination)
            return fail(error, "metric '%s' is already defined differently", kept.name);
        return true;
    }
    if (!*kept.name)
        return fail(error, "a metric has no name");
    if (metrics_count(metrics) == MOST_METRICS)
        return fail(error, "more than %d metrics", MOST_METRICS);
    if (kept.combination != COMBINED_SUM && (kept.is_address || metric_is_derived(&kept)))
        return fail(error, "metric '%s' is an address or a formula, and cannot combine by %s",
                    kept.name, combination_names[kept.combination]);
    if (metric_is_derived(&kept) && !check_formula(&kept, error))
        return false;
    kept.description = keep(metrics, metric->description);
    kept.format = keep(metrics, metric->format);
    kept.group = keep(metrics, metric->group);
    kept.unit = unit_of(&kept);
    char *usual = metric_usual_spelling(kept.name);
    *id = names_add(&metrics->names, usual ? usual : kept.name) - 1;
    free(usual);
    array_push(&metrics->list, kept);
    return true;
}

bool metrics_find(const struct metrics *metrics, const char *name, uint32_t *id) {
    uint32_t found = names_find(&metrics->names, name);
    char *usual = found ? NULL : metric_usual_spelling(name);
    if (usual)
        found = names_find(&metrics->names, usual);
    free(usual);
    if (found)
        *id = found - 1;
    return found != 0;
}

bool metrics_find_clock(const struct metrics *metrics, const char *name, uint32_t *id,
                        double *factor) {
    double seconds = metric_unit_of_name(name, false).seconds;
    size_t stem = metric_stem_length(name);
    for (size_t i = 0; seconds > 0 && metric_time_suffixes[i]; i++) {
        char *other = format_string("%.*s%s", (int)stem, name, metric_time_suffixes[i]);
        bool is_there = metrics_find(metrics, other, id);
        free(other);
        const struct metric *known = is_there ? metrics_get(metrics, *id) : NULL;
        if (known && metric_is_cost(known) && quantity_is_clock(known->unit.quantity)) {
            *factor = seconds / known->unit.seconds;
            return true;
        }
    }
    return false;
}

void metrics_free(struct metrics *metrics) {
    array_free(&metrics->list);
    names_free(&metrics->names);
    names_free(&metrics->texts);
}
