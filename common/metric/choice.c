#include "metric/choice.h"

#include <strings.h>

enum {
    MOST_LISTED = 60
};

bool metric_answers_to(const struct metric *metric, const char *name) {
    size_t length = strlen(name);
    return (length == strlen(metric->name) || length == metric_stem_length(metric->name)) &&
           strncasecmp(metric->name, name, length) == 0;
}

/* Lists the metrics that answer to `name`, or all if none does. */
static bool fail_for_name(const struct metrics *metrics, const char *name, size_t matches,
                          struct error *error) {
    struct buffer list = {0};
    size_t listed = 0;
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        const struct metric *metric = metrics_get(metrics, id);
        if (matches && !metric_answers_to(metric, name))
            continue;
        if (++listed <= MOST_LISTED)
            buffer_printf(&list, "%s'%s'", list.count ? ", " : "", metric->name);
    }
    if (listed > MOST_LISTED)
        buffer_printf(&list, " and %zu more", listed - MOST_LISTED);
    if (matches)
        error_set(error, "metric '%s' could be %s", name, buffer_text(&list));
    else
        error_set(error, "no metric '%s'; the stream has %s", name,
                  listed ? buffer_text(&list) : "none");
    array_free(&list);
    return false;
}

static bool choose_by_name(const struct metrics *metrics, const char *name, uint32_t *id,
                           struct error *error) {
    if (!metrics_find(metrics, name, id)) {
        size_t matches = 0;
        for (uint32_t other = 0; other < metrics_count(metrics); other++) {
            if (metric_answers_to(metrics_get(metrics, other), name)) {
                matches++;
                *id = other;
            }
        }
        if (matches != 1)
            return fail_for_name(metrics, name, matches, error);
    }
    if (metrics_get(metrics, *id)->is_address)
        return fail(error, "metric '%s' holds addresses, which do not add up", name);
    if (!metric_adds_up(metrics_get(metrics, *id)))
        return fail(error, "metric '%s' does not add up; hpc-report --by variable shows it", name);
    return true;
}

static unsigned merit(const struct metric *metric, bool has_cost) {
    if (!metric_is_cost(metric))
        return 0;
    bool is_shown = metric->visibility != METRIC_HIDDEN && metric->visibility != METRIC_INVISIBLE;
    return 1 + (has_cost ? 8U : 0) + (metric_seconds(metric) != 0 ? 4U : 0) + (is_shown ? 2U : 0);
}

bool metrics_choose(const struct metrics *metrics, const char *name, const double *totals,
                    uint32_t *id, struct error *error) {
    if (name)
        return choose_by_name(metrics, name, id, error);
    unsigned best = 0;
    for (uint32_t other = 0; other < metrics_count(metrics); other++) {
        unsigned score = merit(metrics_get(metrics, other), !totals || totals[other] != 0);
        if (score > best) {
            best = score;
            *id = other;
        }
    }
    return best > 0 || fail(error, "the stream has no measured metric");
}
