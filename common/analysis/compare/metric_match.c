#include "analysis/compare/metric_match.h"

#include "metric/metric.h"

#include <strings.h>

static bool are_alike(const struct metric *a, const struct metric *b) {
    size_t stem = metric_stem_length(a->name);
    if (metric_seconds(a) == 0 || metric_seconds(b) == 0)
        return strcasecmp(a->name, b->name) == 0 && metric_adds_up(b);
    return stem == metric_stem_length(b->name) && strncasecmp(a->name, b->name, stem) == 0;
}

bool match_metric(const struct run *run, const struct metric *wanted, uint32_t *id) {
    if (metrics_find(&run->dataset.metrics, wanted->name, id))
        return metric_adds_up(run_metric(run, *id));
    for (*id = 0; *id < metrics_count(&run->dataset.metrics); ++*id) {
        if (are_alike(wanted, run_metric(run, *id)))
            return true;
    }
    return false;
}

static bool choose(const struct run *run, const char *label, const char *name, uint32_t *id,
                   struct error *error) {
    return metrics_choose(&run->dataset.metrics, name, run->totals.items, id, error) ||
           fail_in(error, "%s", label);
}

bool match_metrics(const struct run *const runs[SIDES], const char *const labels[SIDES],
                   const struct string_list *names, uint32_t metrics[SIDES], struct error *error) {
    bool is_chosen[SIDES];
    for (size_t side = SIDES; side-- > 0;) {
        const char *name = names->count ? names->items[MIN(side, names->count - 1)] : NULL;
        is_chosen[side] = choose(runs[side], labels[side], name, &metrics[side], error);
    }
    for (size_t side = 0; side < SIDES && names->count < SIDES; side++) {
        uint32_t alike;
        if (is_chosen[side] &&
            match_metric(runs[!side], run_metric(runs[side], metrics[side]), &alike)) {
            metrics[!side] = alike;
            return true;
        }
    }
    if (!is_chosen[SIDE_A] || !is_chosen[SIDE_B])
        return false;
    const struct metric *a = run_metric(runs[SIDE_A], metrics[SIDE_A]);
    const struct metric *b = run_metric(runs[SIDE_B], metrics[SIDE_B]);
    if (names->count < SIDES)
        return fail(error, "%s measures '%s' and %s '%s'; to compare these, give -m for each",
                    labels[SIDE_A], a->name, labels[SIDE_B], b->name);
    return check_metrics_compare(a, b, error);
}

bool match_any_metric(const struct run *run, const char *label, const struct string_list *names,
                      uint32_t *id, struct error *error) {
    for (size_t i = 0; i < names->count; i++) {
        if (choose(run, label, names->items[i], id, error))
            return true;
    }
    return false;
}

bool check_metrics_compare(const struct metric *a, const struct metric *b, struct error *error) {
    return (metric_seconds(a) == 0) == (metric_seconds(b) == 0) ||
           fail(error, "only one of '%s' and '%s' is a time", a->name, b->name);
}
