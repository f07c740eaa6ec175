#include "metric/choice.h"

#include "base/text.h"

#include <strings.h>

enum {
    MOST_LISTED = 60
};

static const struct {
    const char *unit;
    double seconds;
} time_units[] = {
    {" (sec)", 1},     {" (s)", 1},     {" (msec)", 1e-3}, {" (ms)", 1e-3},
    {" (usec)", 1e-6}, {" (us)", 1e-6}, {" (nsec)", 1e-9}, {" (ns)", 1e-9},
};

double metric_seconds(const struct metric *metric) {
    if (!metric_adds_up(metric))
        return 0;
    for (size_t i = 0; i < LENGTH(time_units); i++) {
        if (text_ends_with(metric->name, time_units[i].unit))
            return time_units[i].seconds;
    }
    /* The kernel's software clocks count nanoseconds, and hpcrun does not say so in their names. */
    bool is_clock = strcasestr(metric->name, "cpu-clock") || strcasestr(metric->name, "task-clock");
    bool has_unit = metric_stem_length(metric->name) < strlen(metric->name);
    return is_clock && !has_unit && !metric_is_derived(metric) ? 1e-9 : 0;
}

bool metric_counts_calls(const struct metric *metric) {
    const char *name = metric_name_in_group(metric);
    return metric_is_cost(metric) &&
           (strcasecmp(name, "CALLS") == 0 || strcmp(name, "RETCNT") == 0);
}

size_t metric_stem_length(const char *name) {
    const char *unit = strrchr(name, '(');
    bool has_unit = unit && unit > name + 1 && unit[-1] == ' ' && text_ends_with(name, ")");
    return has_unit ? (size_t)(unit - 1 - name) : strlen(name);
}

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
