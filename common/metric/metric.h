/* Metric descriptors, matched by name and known by a dense id from 0. A zeroed table is empty; it
 * owns the text of its descriptors. */
#ifndef METRIC_METRIC_H
#define METRIC_METRIC_H

#include "base/names.h"
#include "metric/unit.h"

/* Both databases number metrics in 16 bits. */
enum {
    MOST_METRICS = 65535
};

/* Numbered as in profiles. */
enum visibility {
    METRIC_HIDDEN,
    METRIC_SHOWN,
    METRIC_INCLUSIVE_ONLY,
    METRIC_EXCLUSIVE_ONLY,
    METRIC_INVISIBLE,
    METRIC_VISIBILITIES,
};

extern const char *const visibility_names[METRIC_VISIBILITIES];

/* How several values become one. Some figures of TAU's variables do not add up. */
enum combination {
    COMBINED_SUM,
    COMBINED_LEAST,
    COMBINED_GREATEST,
    COMBINATIONS,
};

extern const char *const combination_names[COMBINATIONS];

/* In a table no string is NULL. */
struct metric {
    const char *name; /* with its group's prefix, as in "2.CPUTIME (sec)" */
    const char *description;
    const char *formula; /* if not empty (metric/formula.h), the metric has no values of its own */
    const char *format;  /* for printf, as the profile gave it; never used as one here */
    const char *group;
    uint64_t period; /* informational: values already include it */
    /* metrics_add() derives this from the name. Where that tells only that it is a time, the
     * caller's `quantity` may say which. */
    struct metric_unit unit;
    uint8_t visibility, combination;
    bool shows_percent;
    bool moves_to_function; /* its cost belongs to the called function, not to the instruction */
    bool is_address;        /* its values are addresses, which are neither scaled nor summed */
};

struct metrics {
    ARRAY(struct metric) list;
    struct names names; /* in their usual spelling; name id - 1 = metric id */
    struct names texts;
};

/* Gives the id of the metric of that name, and adds it if it is new. Strings may be NULL. Fails on
 * an empty name, a bad formula, too many metrics, or a known name that means something else. */
bool metrics_add(struct metrics *metrics, const struct metric *metric, uint32_t *id,
                 struct error *error);

/* The same for a measured cost of which a profile tells no more than this. */
bool metrics_add_cost(struct metrics *metrics, const char *name, const char *description,
                      enum visibility visibility, uint32_t *id, struct error *error);

/* Either spelling of a unit finds the metric: "CPUTIME (s)" is "CPUTIME (sec)". */
bool metrics_find(const struct metrics *metrics, const char *name, uint32_t *id);

/* The same, but a name also finds the one event of perf that has it with modifiers or a unit:
 * "cpu-clock" is "cpu-clock:ppp (nsec)". */
bool metrics_find_event(const struct metrics *metrics, const char *name, uint32_t *id);

/* Finds the metric that is the same clock of a thread in another unit, as "CPUTIME (usec)" of 2019
 * is for "CPUTIME (sec)". Values under `name` times *factor are in the unit of that metric. */
bool metrics_find_clock(const struct metrics *metrics, const char *name, uint32_t *id,
                        double *factor);

void metrics_free(struct metrics *metrics);

static inline size_t metrics_count(const struct metrics *metrics) {
    return metrics->list.count;
}

static inline const struct metric *metrics_get(const struct metrics *metrics, uint32_t id) {
    return &metrics->list.items[id];
}

static inline bool metric_is_derived(const struct metric *metric) {
    return metric->formula[0] != '\0';
}

/* The name without its group's prefix. */
static inline const char *metric_name_in_group(const struct metric *metric) {
    size_t length = strlen(metric->group);
    bool has_prefix =
        length && strncmp(metric->name, metric->group, length) == 0 && metric->name[length] == '.';
    return has_prefix ? metric->name + length + 1 : metric->name;
}

/* Any other metric is not propagated, and is in no summary, database or export. */
static inline bool metric_adds_up(const struct metric *metric) {
    return !metric->is_address && metric->combination == COMBINED_SUM;
}

/* Whether it has measured values that add up. */
static inline bool metric_is_cost(const struct metric *metric) {
    return !metric_is_derived(metric) && metric_adds_up(metric);
}

/* The seconds in one unit of a time that adds up, such as 1e-6 for "CPUTIME (usec)"; otherwise 0.
 */
static inline double metric_seconds(const struct metric *metric) {
    return metric_adds_up(metric) ? metric->unit.seconds : 0;
}

/* Whether it is a thread's own time, by the wall clock or on the CPU. */
static inline bool metric_is_thread_time(const struct metric *metric) {
    return metric_is_cost(metric) && quantity_is_clock(metric->unit.quantity);
}

static inline bool metric_counts_calls(const struct metric *metric) {
    return metric_is_cost(metric) && metric->unit.quantity == QUANTITY_CALLS;
}

/* Which metric a person means. */

/* Whether it has the shell's * or ?. */
bool metric_name_is_pattern(const char *name);

/* Whether a name or a pattern can mean this metric: letter case and the unit may be left out. */
bool metric_answers_to(const struct metric *metric, const char *name);

struct metric_ids {
    uint32_t *items;
    size_t count, capacity;
};

static inline bool metric_ids_have(const struct metric_ids *ids, uint32_t id) {
    for (size_t i = 0; i < ids->count; i++) {
        if (ids->items[i] == id)
            return true;
    }
    return false;
}

/* Appends the metrics that match a pattern and have cost in `totals`, unless they are there. False
 * if none matches, or if it is a plain name. */
bool metrics_add_matches(const struct metrics *metrics, const char *pattern, const double *totals,
                         struct metric_ids *ids);

/* Finds the metric that `name` means; the error lists the nearest ones. A `name` of NULL gives the
 * default: the first time, or else the first cost, preferring those that are shown and, if `totals`
 * (by metric) is not NULL, not zero. Only a name can give a formula, and nothing gives a metric
 * that does not add up. Metrics can appear late in a stream, so the choice is final only at its
 * end. */
bool metrics_choose(const struct metrics *metrics, const char *name, const double *totals,
                    uint32_t *id, struct error *error);

#endif
