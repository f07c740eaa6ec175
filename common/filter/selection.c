#include "filter/selection.h"

#include "base/number.h"
#include "metric/formula.h"
#include "metric/metric.h"

static bool parse_span(struct bytes text, struct number_span *span) {
    const uint8_t *dash = memchr(text.data, '-', text.size);
    size_t length = dash ? (size_t)(dash - text.data) : text.size;
    if (!parse_unsigned((struct bytes){text.data, length}, 10, &span->first))
        return false;
    span->last = dash ? UINT64_MAX : span->first;
    if (length + 1 >= text.size)
        return true;
    struct bytes last = {dash + 1, text.size - length - 1};
    return parse_unsigned(last, 10, &span->last) && span->first <= span->last;
}

bool number_set_add(struct number_set *set, const char *list, struct error *error) {
    for (const char *at = list;; at++) {
        at += strspn(at, " ");
        struct bytes text = {(const uint8_t *)at, strcspn(at, ",")};
        struct number_span span;
        if (!parse_span(text, &span))
            return fail(error, "'%s' is not a list of numbers and ranges such as 0,4-7", list);
        array_push(set, span);
        at += text.size;
        if (!*at)
            return true;
    }
}

static bool number_set_has(const struct number_set *set, uint64_t number) {
    for (size_t i = 0; i < set->count; i++) {
        if (set->items[i].first <= number && number <= set->items[i].last)
            return true;
    }
    return set->count == 0;
}

bool profile_selection_check(const struct profile_selection *selection,
                             const struct profile *profile, struct error *error) {
    if (profile->is_sum && (selection->threads.count ||
                            (selection->ranks.count && !profile_is_sum_within_rank(profile))))
        return fail(error,
                    "the input holds only sums over threads, so no rank or thread can be selected");
    return true;
}

bool profile_is_selected(const struct profile_selection *selection, const struct cct *tree,
                         const struct activities *activities, const struct metrics *metrics,
                         const struct profile *profile) {
    const struct string_list *programs = &selection->programs;
    return number_set_has(&selection->ranks, profile->rank) &&
           number_set_has(&selection->threads, profile->thread) &&
           (!programs->count ||
            string_list_has(programs, profile_string(profile, PROFILE_PROGRAM))) &&
           !(selection->skips_idle && profile_is_helper(profile, tree, activities, metrics));
}

/* A name that is some metric's exactly means no other. */
static bool means(const char *name, const struct metrics *metrics, uint32_t id) {
    uint32_t exact;
    return metrics_find_event(metrics, name, &exact)
               ? exact == id
               : metric_answers_to(metrics_get(metrics, id), name);
}

static bool is_wanted(const struct metric_selection *selection, const struct metrics *metrics,
                      uint32_t id) {
    for (size_t i = 0; i < selection->names.count; i++) {
        if (means(selection->names.items[i], metrics, id))
            return true;
    }
    return selection->names.count == 0;
}

/* Marks the operands as kept, and spells the formula in them alone. Metrics before `first_new`
 * have had their fate decided. */
static bool keep_operands(struct metric_selection *selection, const struct metrics *input,
                          const struct metric *metric, uint32_t first_new, struct buffer *text,
                          struct error *error) {
    struct formula formula;
    if (!formula_bind(&formula, metric->formula, input, error))
        return fail_in(error, "metric '%s'", metric->name);
    bool done = true;
    for (size_t i = 0; done && i < formula.steps.count; i++) {
        const struct formula_step *step = &formula.steps.items[i];
        if (step->operation != FORMULA_METRIC || selection->kept.items[step->metric])
            continue;
        selection->kept.items[step->metric] = true;
        if (step->metric < first_new)
            done = fail(error, "'%s' is computed from '%s'; name that with --metric too",
                        metric->name, step->name);
    }
    text->count = 0;
    formula_add_text(text, &formula, NULL, NULL);
    formula_free(&formula);
    return done;
}

bool metric_selection_follow(struct metric_selection *selection, const struct metrics *input,
                             struct metrics *output, struct error *error) {
    uint32_t first_new = (uint32_t)selection->kept.count;
    bool narrows = selection->names.count > 0;
    array_extend(&selection->kept, metrics_count(input));
    uint32_t *kept = selection->kept.items;
    struct buffer formula = {0};
    bool done = true;
    for (uint32_t id = first_new; done && id < metrics_count(input); id++) {
        const struct metric *metric = metrics_get(input, id);
        kept[id] |= is_wanted(selection, input, id);
        if (narrows && kept[id] && metric_is_derived(metric))
            done = keep_operands(selection, input, metric, first_new, &formula, error);
    }
    for (uint32_t id = first_new; done && id < metrics_count(input); id++) {
        struct metric metric = *metrics_get(input, id);
        if (!kept[id])
            continue;
        if (narrows && metric_is_derived(&metric)) {
            done = keep_operands(selection, input, &metric, first_new, &formula, error);
            metric.formula = buffer_text(&formula);
        }
        uint32_t output_id = 0;
        done = done && metrics_add(output, &metric, &output_id, error);
        kept[id] = output_id + 1;
    }
    array_free(&formula);
    return done;
}

/* Gives an item its metric's id in the output. False if the metric is not kept. */
static bool renumber(const struct metric_selection *selection, uint32_t *metric) {
    uint32_t kept = selection->kept.items[*metric];
    *metric = kept - 1;
    return kept != 0;
}

/* Removes the items of an ARRAY whose `metric` is not kept. */
#define KEEP_SELECTED(selection, array)                                                            \
    do {                                                                                           \
        size_t kept = 0;                                                                           \
        for (size_t i = 0; i < (array)->count; i++) {                                              \
            if (renumber(selection, &(array)->items[i].metric))                                    \
                (array)->items[kept++] = (array)->items[i];                                        \
        }                                                                                          \
        (array)->count = kept;                                                                     \
    } while (0)

void metric_selection_apply(const struct metric_selection *selection, struct profile *profile) {
    size_t count = 0;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        if (renumber(selection, &profile->metrics.items[i]))
            profile->metrics.items[count++] = profile->metrics.items[i];
    }
    profile->metrics.count = count;
    KEEP_SELECTED(selection, &profile->samplings);
    KEEP_SELECTED(selection, &profile->values);
    KEEP_SELECTED(selection, &profile->spreads);
}

bool metric_selection_check(const struct metric_selection *selection, const struct metrics *input,
                            struct error *error) {
    for (size_t i = 0; i < selection->names.count; i++) {
        const char *name = selection->names.items[i];
        uint32_t id = 0;
        while (id < metrics_count(input) && !means(name, input, id))
            id++;
        if (id == metrics_count(input) && !metrics_choose(input, name, NULL, &id, error))
            return false;
    }
    return true;
}
