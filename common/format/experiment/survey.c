#include "format/experiment/survey.h"

#include "format/hpctrace/hpctrace.h"

void survey_init(struct survey *survey, const struct experiment_options *options,
                 const struct dataset *dataset) {
    *survey = (struct survey){.dataset = dataset,
                              .trace_start = UINT64_MAX,
                              .own_costs.width = 1,
                              .keeps_profiles = experiment_needs_profiles(options),
                              .spool.directory = options->directory};
}

void survey_follow_tree(struct survey *survey) {
    const struct cct *tree = &survey->dataset->tree;
    for (uint32_t context = (uint32_t)survey->marks.count; context < cct_size(tree); context++) {
        enum scope_kind kind = cct_scope(tree, context)->kind;
        bool is_statement = kind == SCOPE_LINE || kind == SCOPE_INSTRUCTION;
        array_push(&survey->marks, is_statement ? CONTEXT_IS_STATEMENT : 0);
    }
}

static void note_trace(struct survey *survey, const struct profile *profile) {
    for (size_t i = 0; i < profile->trace_links.count; i++)
        survey->marks.items[profile->trace_links.items[i].context] |= CONTEXT_IS_TRACED;
    if (profile->trace_links.count == 0)
        return;
    if (survey->trace_start == UINT64_MAX) /* the first trace has set the unit of all */
        survey->is_in_microseconds = trace_time_is_microseconds(profile, profile->trace_end);
    survey->trace_start = MIN(survey->trace_start, profile->trace_start);
    survey->trace_end = MAX(survey->trace_end, profile->trace_end);
}

static void note_own_costs(struct survey *survey, const struct profile *profile) {
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        if (survey->marks.items[value->context] & CONTEXT_IS_STATEMENT ||
            !metric_is_cost(metrics_get(&survey->dataset->metrics, value->metric)))
            continue;
        value_sums_add(&survey->own_values, value);
    }
    for (size_t i = 0; i < survey->own_values.profile.values.count; i++) {
        const struct value *value = &survey->own_values.profile.values.items[i];
        accumulator_add(accumulator_table_row(&survey->own_costs, value->context, value->metric),
                        value->cost);
    }
    value_sums_clear(&survey->own_values);
}

static bool keep(struct survey *survey, const struct profile *profile, struct error *error) {
    struct kept_profile kept = {
        .profile = {.rank = profile->rank, .thread = profile->thread, .pid = profile->pid}};
    for (enum profile_string which = 0; which < PROFILE_STRINGS; which++)
        profile_set_string(&kept.profile, which, bytes_of_string(profile_string(profile, which)));
    for (size_t i = 0; i < profile->metrics.count; i++)
        array_push(&kept.profile.metrics, profile->metrics.items[i]);
    for (size_t i = 0; i < profile->samplings.count; i++)
        array_push(&kept.profile.samplings, profile->samplings.items[i]);
    array_push(&survey->profiles, kept);
    return spool_store_values(&survey->spool, profile, &array_last(&survey->profiles).values,
                              error);
}

bool survey_add_profile(struct survey *survey, const struct profile *profile, struct error *error) {
    survey_follow_tree(survey);
    if (survey->dataset->stages & STAGE_TRACE_REWRITE)
        note_trace(survey, profile);
    note_own_costs(survey, profile);
    return !survey->keeps_profiles || keep(survey, profile, error);
}

bool survey_load_values(const struct survey *survey, const struct kept_profile *kept,
                        struct profile *into, struct error *error) {
    into->values.count = 0;
    return spool_load_values(&survey->spool, kept->values, into, error);
}

void survey_free(struct survey *survey) {
    for (size_t i = 0; i < survey->profiles.count; i++)
        profile_free(&survey->profiles.items[i].profile);
    array_free(&survey->profiles);
    array_free(&survey->marks);
    accumulator_table_free(&survey->own_costs);
    spool_close(&survey->spool);
    value_sums_free(&survey->own_values);
}
