#include "metric/metric.h"

#include "base/text.h"

#include "metric/formula.h"

#include <fnmatch.h>
#include <strings.h>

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

bool metrics_add_cost(struct metrics *metrics, const char *name, const char *description,
                      enum visibility visibility, uint32_t *id, struct error *error) {
    struct metric metric = {.name = name,
                            .description = description,
                            .period = 1,
                            .visibility = (uint8_t)visibility,
                            .shows_percent = true};
    return metrics_add(metrics, &metric, id, error);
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

static bool is_event(const char *full, const char *name) {
    if (!text_starts_with(full, name))
        return false;
    const char *rest = full + strlen(name);
    bool has_modifiers = *rest == ':';
    if (has_modifiers)
        rest += 1 + strspn(rest + 1, "ukhIGHpPSDWeb");
    return (has_modifiers && !*rest) ||
           (strcmp(rest, " (nsec)") == 0 && metric_is_kernel_clock(full));
}

bool metrics_find_event(const struct metrics *metrics, const char *name, uint32_t *id) {
    if (metrics_find(metrics, name, id))
        return true;
    size_t matches = 0;
    for (uint32_t other = 0; other < metrics_count(metrics); other++) {
        if (is_event(metrics_get(metrics, other)->name, name)) {
            matches++;
            *id = other;
        }
    }
    return matches == 1;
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

enum {
    MOST_LISTED = 8
};

bool metric_name_is_pattern(const char *name) {
    return strpbrk(name, "*?");
}

bool metric_answers_to(const struct metric *metric, const char *name) {
    char *stem = copy_bytes(metric->name, metric_stem_length(metric->name));
    bool answers = strcasecmp(metric->name, name) == 0 || strcasecmp(stem, name) == 0 ||
                   (metric_name_is_pattern(name) && (!fnmatch(name, metric->name, FNM_CASEFOLD) ||
                                                     !fnmatch(name, stem, FNM_CASEFOLD)));
    free(stem);
    return answers;
}

static bool has_cost(const struct metrics *metrics, const double *totals, uint32_t id) {
    const struct metric *metric = metrics_get(metrics, id);
    return metric_adds_up(metric) && (!totals || totals[id] != 0 || metric_is_derived(metric));
}

bool metrics_add_matches(const struct metrics *metrics, const char *pattern, const double *totals,
                         struct metric_ids *ids) {
    uint32_t id;
    if (!metric_name_is_pattern(pattern) || metrics_find(metrics, pattern, &id))
        return false;
    bool has_match = false;
    for (id = 0; id < metrics_count(metrics); id++) {
        if (!has_cost(metrics, totals, id) || !metric_answers_to(metrics_get(metrics, id), pattern))
            continue;
        has_match = true;
        if (!metric_ids_have(ids, id))
            array_push(ids, id);
    }
    return has_match;
}

/* The fewest letters to change, add or drop in `typed` so that it is a part of `name`. */
static size_t distance_to_part(const char *typed, const char *name) {
    size_t length = strlen(typed);
    size_t *distances = allocate(length + 1, sizeof *distances); /* by prefix of `typed` */
    for (size_t i = 0; i <= length; i++)
        distances[i] = i;
    size_t least = length;
    for (; *name; name++) {
        size_t diagonal = 0;
        for (size_t i = 1; i <= length; i++) {
            size_t changed = diagonal + (strncasecmp(typed + i - 1, name, 1) != 0);
            diagonal = distances[i];
            distances[i] = MIN(changed, MIN(distances[i], distances[i - 1]) + 1);
        }
        least = MIN(least, distances[length]);
    }
    free(distances);
    return least;
}

/* Appends the first names, and how many more there are. */
static void add_names(struct buffer *list, const struct metrics *metrics,
                      const struct metric_ids *ids) {
    for (size_t i = 0; i < MIN(ids->count, MOST_LISTED); i++)
        buffer_printf(list, "%s'%s'", i ? ", " : "", metrics_get(metrics, ids->items[i])->name);
    if (ids->count > MOST_LISTED)
        buffer_printf(list, " and %zu more", ids->count - MOST_LISTED);
}

static int compare_distances(const void *left, const void *right, void *argument) {
    const size_t *distances = argument;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return distances[a] != distances[b] ? COMPARE(distances[a], distances[b]) : COMPARE(a, b);
}

/* A GPU's measurement has a hundred metrics, most of them without cost. */
static void add_nearest(struct buffer *list, const struct metrics *metrics, const char *name,
                        const double *totals) {
    struct metric_ids ids = {0};
    size_t *distances = allocate(metrics_count(metrics), sizeof *distances);
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        distances[id] = distance_to_part(name, metrics_get(metrics, id)->name);
        if (has_cost(metrics, totals, id))
            array_push(&ids, id);
    }
    if (ids.count > MOST_LISTED)
        qsort_r(ids.items, ids.count, sizeof *ids.items, compare_distances, distances);
    buffer_add_text(list, ids.count > MOST_LISTED ? "the nearest are "
                          : ids.count             ? "the stream has "
                                                  : "the stream has none with cost");
    add_names(list, metrics, &ids);
    free(distances);
    array_free(&ids);
}

static bool find_only_match(const struct metrics *metrics, const char *name, const double *totals,
                            uint32_t *id, struct error *error) {
    struct metric_ids matches = {0};
    struct buffer list = {0};
    bool is_pattern = metric_name_is_pattern(name);
    for (uint32_t other = 0; other < metrics_count(metrics); other++) {
        if (metric_answers_to(metrics_get(metrics, other), name) &&
            (!is_pattern || has_cost(metrics, totals, other)))
            array_push(&matches, other);
    }
    bool is_found = matches.count == 1;
    if (is_found) {
        *id = matches.items[0];
    } else if (matches.count) {
        add_names(&list, metrics, &matches);
        error_set(error, "metric '%s' could be %s", name, buffer_text(&list));
    } else {
        add_nearest(&list, metrics, name, totals);
        error_set(error, "no metric '%s'%s; %s", name, is_pattern ? " has cost" : "",
                  buffer_text(&list));
    }
    array_free(&matches);
    array_free(&list);
    return is_found;
}

static bool choose_by_name(const struct metrics *metrics, const char *name, const double *totals,
                           uint32_t *id, struct error *error) {
    if (!metrics_find_event(metrics, name, id) &&
        !find_only_match(metrics, name, totals, id, error))
        return false;
    if (metrics_get(metrics, *id)->is_address)
        return fail(error, "metric '%s' holds addresses, which do not add up", name);
    if (!metric_adds_up(metrics_get(metrics, *id)))
        return fail(error, "metric '%s' does not add up; hpc-report --by variable shows it", name);
    return true;
}

static unsigned merit(const struct metric *metric, bool is_nonzero) {
    if (!metric_is_cost(metric))
        return 0;
    bool is_shown = metric->visibility != METRIC_HIDDEN && metric->visibility != METRIC_INVISIBLE;
    return 1 + (is_nonzero ? 8U : 0) + (metric_seconds(metric) != 0 ? 4U : 0) + (is_shown ? 2U : 0);
}

/* GKER and GXCOPY are parts of GPUOP. */
static bool is_part_of(const struct metric *part, const struct metric *whole) {
    return metric_is_gpu_time(metric_name_in_group(whole)) &&
           part->unit.quantity == QUANTITY_OTHER_TIME && strcmp(part->group, whole->group) == 0 &&
           metric_name_in_group(part)[0] == 'G';
}

bool metrics_choose(const struct metrics *metrics, const char *name, const double *totals,
                    uint32_t *id, struct error *error) {
    if (name)
        return choose_by_name(metrics, name, totals, id, error);
    unsigned best = 0;
    for (uint32_t other = 0; other < metrics_count(metrics); other++) {
        const struct metric *metric = metrics_get(metrics, other);
        unsigned score = merit(metric, !totals || totals[other] != 0);
        if (score > best ||
            (score && score == best && is_part_of(metrics_get(metrics, *id), metric))) {
            best = score;
            *id = other;
        }
    }
    return best > 0 || fail(error, "the stream has no measured metric");
}
