#include "analysis/stored_statistics.h"

size_t stored_statistics_init(struct stored_statistics *stored, const struct metric_costs *costs,
                              const struct view *view) {
    const struct run *run = costs->run;
    *stored = (struct stored_statistics){&run->stored, costs->metric,
                                         summaries_population(&run->stored, costs->metric), NULL};
    if (stored->population.sums != SUMS_COUNTED)
        return 0;
    stored->contexts = allocate(view->rows.count, sizeof *stored->contexts);
    for (size_t i = costs->visits.count; i-- > 1;) {
        uint32_t context = costs->visits.items[i].context;
        stored->contexts[view->contexts[context].opens] = context;
    }
    return stored->population.profiles;
}

void stored_statistics_free(struct stored_statistics *stored) {
    free(stored->contexts);
    stored->contexts = NULL;
}

/* A context that has all of the row's cost has its spread too. Where its two costs are equal,
 * either may be the one whose statistics are stored. */
struct statistics stored_statistics_of(const struct stored_statistics *stored, uint32_t row,
                                       double sum) {
    const double rounding = 1e-9;
    if (sum == 0)
        return (struct statistics){0};
    struct statistics known = {sum, sum / (double)stored->population.profiles, NAN, NAN, NAN, NAN};
    for (enum summary_part part = 0; stored->contexts[row] && part < SUMMARY_PARTS; part++) {
        const struct accumulator *found =
            summaries_get(stored->summaries, stored->contexts[row], stored->metric, part);
        bool has_spread = isfinite(found->m2) || isfinite(found->greatest);
        if (has_spread && fabs(found->sum - sum) <= rounding * fabs(sum))
            known = population_statistics(&stored->population, found);
    }
    return known;
}
