#include "stream/decoder.h"

#include "cct/placeholder.h"

#include <inttypes.h>
#include <math.h>

bool decoder_set_version(struct decoder *decoder, uint64_t version, struct error *error) {
    decoder->version = (unsigned)version;
    return (version >= 1 && version <= STREAM_VERSION) ||
           fail(error, "the stream has version %" PRIu64 ", and this release reads 1 to %d",
                version, STREAM_VERSION);
}

bool decoder_add_measurement(struct decoder *decoder, struct measurement *measurement,
                             struct error *error) {
    decoder->is_shard |= measurement->shard_count > 1;
    bool done = dataset_add_measurement(decoder->dataset, measurement, error);
    free(measurement->directory);
    free(measurement->group);
    free(measurement->used_files);
    free(measurement->refused_files);
    return done;
}

bool decoder_add_metric(struct decoder *decoder, const struct metric *metric, uint32_t *id,
                        double *factor, struct error *error) {
    struct metrics *metrics = &decoder->dataset->metrics;
    *factor = 1;
    if (metric_is_cost(metric) && !metrics_find(metrics, metric->name, id) &&
        metrics_find_clock(metrics, metric->name, id, factor))
        return true;
    return metrics_add(metrics, metric, id, error);
}

bool decoder_check_unconverted(const struct decoder *decoder, uint32_t metric, double factor,
                               struct error *error) {
    return factor == 1 ||
           fail(error,
                "it has statistics of '%s' in another unit, which cannot be joined; merge the "
                "runs' profiles, or keep them apart with hpc-read --group",
                metrics_get(&decoder->dataset->metrics, metric)->name);
}

bool decoder_add_scope(struct decoder *decoder, struct scope scope, uint32_t *id,
                       struct error *error) {
    struct scopes *scopes = &decoder->dataset->scopes;
    if (scope.kind == SCOPE_ROOT || scope.kind >= SCOPE_KINDS || scope.relation >= RELATIONS ||
        scope.region >= REGION_KINDS)
        return fail(error, "a context has an impossible kind or relation");
    if (scope.role >= ROLES || (scope.role != ROLE_NONE) != (scope.kind == SCOPE_INSTRUCTION))
        return fail(error, "an instruction needs a role, and nothing else has one");
    if (scope.kind == SCOPE_ENTRY && scope.address >= ENTRY_POINTS)
        return fail(error, "an entry is not one of the three known ones");
    if (scope.kind == SCOPE_ENTRY)
        scope = entry_point_scope(scopes, (enum entry_point)scope.address);
    *id = decoder->has_new_scopes ? scopes_append(scopes, scope) : scopes_add(scopes, scope);
    return true;
}

void decoder_restart_numbering(struct decoder *decoder) {
    if (decoder->keeps_numbering)
        cct_clear(&decoder->dataset->tree);
}

/* Sums of valid costs lie far below these bounds, and sums of such figures are still finite. */
static bool is_possible_sum(double sum) {
    return fabs(sum) < 1e140;
}

static bool is_possible(const struct accumulator *figures) {
    return is_possible_sum(figures->sum) && figures->m2 >= 0 &&
           (figures->m2 < 1e290 || figures->m2 == INFINITY) &&
           figures->least <= figures->greatest &&
           (is_possible_sum(figures->least) || figures->least == -INFINITY) &&
           (is_possible_sum(figures->greatest) || figures->greatest == INFINITY) &&
           (figures->count > 0 || figures->sum == 0) && figures->count <= UINT32_MAX;
}

bool decoder_add_summary(struct decoder *decoder, uint32_t context, uint32_t metric,
                         struct accumulator parts[SUMMARY_PARTS], struct error *error) {
    struct accumulator *row =
        accumulator_table_row(&decoder->dataset->summaries.table, context, metric);
    for (size_t i = 0; i < SUMMARY_PARTS; i++) {
        struct accumulator *part = &parts[i];
        if (part->count == 1)
            *part = accumulator_of(part->sum);
        accumulator_join(&row[i], part);
        if (!is_possible(part) || !is_possible(&row[i]))
            return fail(error, "a summary has impossible figures");
    }
    return true;
}

bool decoder_add_population(struct decoder *decoder, uint32_t metric,
                            const struct population *population, struct error *error) {
    struct summaries *summaries = &decoder->dataset->summaries;
    summaries_join_population(summaries, metric, population);
    struct population joined = summaries_population(summaries, metric);
    if (!is_possible_sum(joined.period_sum) || population->sums >= SUMS_KINDS ||
        MAX(population->profiles, joined.profiles) > UINT32_MAX)
        return fail(error, "a summary has impossible figures");
    return true;
}
