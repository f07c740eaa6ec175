#include "format/experiment/write/profile_index.h"

#include <math.h>

void profile_index_init(struct profile_index *index, const struct experiment_options *options,
                        const struct dataset *dataset) {
    *index = (struct profile_index){.dataset = dataset,
                                    .trace_start = UINT64_MAX,
                                    .own_costs.width = 1,
                                    .keeps_profiles = experiment_needs_profiles(options),
                                    .spool.directory = options->directory};
}

void profile_index_follow_tree(struct profile_index *index) {
    const struct cct *tree = &index->dataset->tree;
    for (uint32_t context = (uint32_t)index->marks.count; context < cct_size(tree); context++) {
        enum scope_kind kind = cct_scope(tree, context)->kind;
        bool is_statement = kind == SCOPE_LINE || kind == SCOPE_INSTRUCTION;
        bool is_pruned = context_is_pruned(tree, context);
        index->is_pruned |= is_pruned;
        array_push(&index->marks,
                   (is_statement ? CONTEXT_IS_STATEMENT : 0) | (is_pruned ? CONTEXT_IS_PRUNED : 0));
    }
}

static void note_trace(struct profile_index *index, const struct profile *profile) {
    for (size_t i = 0; i < profile->trace_links.count; i++)
        index->marks.items[profile->trace_links.items[i].context] |= CONTEXT_IS_TRACED;
    if (profile->trace_links.count == 0)
        return;
    if (index->trace_start == UINT64_MAX) /* the first trace has set the unit of all */
        index->is_in_microseconds = trace_tick(&profile->trace, profile->trace.end) > 1;
    index->trace_start = MIN(index->trace_start, profile->trace.start);
    index->trace_end = MAX(index->trace_end, profile->trace.end);
}

static void note_own_costs(struct profile_index *index, const struct profile *profile) {
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        if (index->marks.items[value->context] & CONTEXT_IS_STATEMENT ||
            !metric_is_cost(metrics_get(&index->dataset->metrics, value->metric)))
            continue;
        value_sums_add(&index->own_values, value);
    }
    for (size_t i = 0; i < index->own_values.profile.values.count; i++) {
        const struct value *value = &index->own_values.profile.values.items[i];
        struct accumulator *total =
            accumulator_table_row(&index->own_costs, value->context, value->metric);
        if (profile->is_sum && profile->summed_threads != 1)
            accumulator_join(total, &(struct accumulator){profile_threads(profile), value->cost,
                                                          INFINITY, -INFINITY, INFINITY});
        else
            accumulator_add(total, value->cost);
    }
    value_sums_clear(&index->own_values);
}

static bool keep(struct profile_index *index, const struct profile *profile, struct error *error) {
    struct kept_profile kept = {.profile = {.rank = profile->rank,
                                            .thread = profile->thread,
                                            .is_sum = profile->is_sum,
                                            .pid = profile->pid}};
    for (enum profile_string which = 0; which < PROFILE_STRINGS; which++)
        profile_set_string(&kept.profile, which, bytes_of_string(profile_string(profile, which)));
    for (size_t i = 0; i < profile->metrics.count; i++)
        array_push(&kept.profile.metrics, profile->metrics.items[i]);
    for (size_t i = 0; i < profile->samplings.count; i++)
        array_push(&kept.profile.samplings, profile->samplings.items[i]);
    array_push(&index->profiles, kept);
    return spool_store_values(&index->spool, profile, &array_last(&index->profiles).values, error);
}

bool profile_index_add_profile(struct profile_index *index, const struct profile *profile,
                               struct error *error) {
    profile_index_follow_tree(index);
    if (index->dataset->stages & STAGE_TRACE_REWRITE)
        note_trace(index, profile);
    note_own_costs(index, profile);
    index->has_sum |= profile->is_sum;
    bool is_only_trace = profile->metrics.count == 0 && profile->trace.path;
    return !index->keeps_profiles || is_only_trace || keep(index, profile, error);
}

bool profile_index_load_values(const struct profile_index *index, const struct kept_profile *kept,
                               struct profile *into, struct error *error) {
    into->values.count = 0;
    return spool_load_values(&index->spool, kept->values, into, error);
}

void profile_index_free(struct profile_index *index) {
    for (size_t i = 0; i < index->profiles.count; i++)
        profile_free(&index->profiles.items[i].profile);
    array_free(&index->profiles);
    array_free(&index->marks);
    accumulator_table_free(&index->own_costs);
    spool_close(&index->spool);
    value_sums_free(&index->own_values);
}
