/* The cost that only the Sum columns have: all of it in most databases, and that of the missing
 * threads in one that has lost some of its *.metric-db files. */
#include "cct/value_sums.h"

#include "format/experiment/read/parts.h"

#include <math.h>

/* What the planned threads have of a metric. */
struct metric_coverage {
    uint32_t threads, stated_threads;
    double total;
};

static double value_at_root(const struct document_column *column) {
    for (size_t i = 0; column && i < column->values.count; i++) {
        if (column->values.items[i].element == 0)
            return column->values.items[i].value;
    }
    return 0;
}

/* 0 if the database does not say, as it does only with statistics. */
static uint32_t stated_threads(const struct xml_metric *metric) {
    double count = fmax(value_at_root(metric->figures[FIGURE_PROFILES][SUMMARY_INCLUSIVE]),
                        value_at_root(metric->figures[FIGURE_PROFILES][SUMMARY_EXCLUSIVE]));
    return count >= 1 && count <= UINT32_MAX ? (uint32_t)count : 0;
}

static struct metric_coverage *find_coverage(const struct xml_reader *reader) {
    struct metric_coverage *coverage = allocate(reader->metrics.list.count + 1, sizeof *coverage);
    for (size_t metric = 0; metric < reader->metrics.list.count; metric++)
        coverage[metric].stated_threads = stated_threads(&reader->metrics.list.items[metric]);
    for (size_t i = 0; i < reader->profiles.count; i++) {
        const struct planned_profile *planned = &reader->profiles.items[i];
        for (size_t j = 0; j < planned->measured.count; j++) {
            coverage[planned->measured.items[j].metric].threads++;
            coverage[planned->measured.items[j].metric].total += planned->measured.items[j].total;
        }
    }
    return coverage;
}

/* Every file has a column for a metric that only some threads measure. So that its mean stays what
 * it was, only as many of them measure it as the database says. */
static void drop_surplus_threads(struct xml_reader *reader, struct metric_coverage *coverage) {
    for (size_t i = reader->profiles.count; i-- > 0;) {
        struct planned_profile *planned = &reader->profiles.items[i];
        size_t kept = 0;
        for (size_t j = 0; j < planned->measured.count; j++) {
            struct measured_total measured = planned->measured.items[j];
            struct metric_coverage *covered = &coverage[measured.metric];
            if (measured.total == 0 && covered->stated_threads &&
                covered->threads > covered->stated_threads)
                covered->threads--;
            else
                planned->measured.items[kept++] = measured;
        }
        planned->measured.count = kept;
    }
}

/* Metrics of one group that lack the same number of threads share a profile. */
static void add_to_sum(struct xml_reader *reader, uint32_t metric, uint32_t threads) {
    struct planned_profile wanted = {.identity.group = reader->metrics.list.items[metric].group,
                                     .is_sum = true,
                                     .summed_threads = threads};
    struct planned_profile *sum = NULL;
    for (size_t i = reader->profiles.count; i-- > 0 && reader->profiles.items[i].is_sum;) {
        struct planned_profile *known = &reader->profiles.items[i];
        if (known->identity.group == wanted.identity.group && known->summed_threads == threads)
            sum = known;
    }
    if (!sum) {
        array_push(&reader->profiles, wanted);
        sum = &array_last(&reader->profiles);
    }
    array_push(&sum->measured, (struct measured_total){.metric = metric});
}

/* Sets *is_short if threads with a cost in this metric, or counted for it, are missing. */
static bool plan_metric(struct xml_reader *reader, struct own_cost_finder *finder, uint32_t metric,
                        struct metric_coverage covered, bool *is_short, struct error *error) {
    struct document_column *const *sums = reader->metrics.list.items[metric].figures[FIGURE_SUM];
    struct cost_columns columns = {metric, {sums[SUMMARY_INCLUSIVE], sums[SUMMARY_EXCLUSIVE]}};
    if (!sums[SUMMARY_INCLUSIVE] && !sums[SUMMARY_EXCLUSIVE])
        return true;
    if (!xml_add_column_costs(reader, finder, &columns, &reader->sums, error))
        return false;
    double total =
        sums[SUMMARY_INCLUSIVE] ? value_at_root(sums[SUMMARY_INCLUSIVE]) : own_costs_total(finder);
    double magnitude = 0;
    for (size_t i = 0; i < finder->found.count; i++)
        magnitude += fabs(finder->found.items[i].cost);
    bool differs = fabs(total - covered.total) > magnitude * xml_tolerance(&reader->document);
    bool has_all = covered.stated_threads && covered.threads >= covered.stated_threads;
    bool has_more = covered.total > total && !reader->document.has_negative_values;
    if (differs && (has_all || has_more))
        return fail(error, "%s: damaged: its total of '%s' is %.6g, but its threads add up to %.6g",
                    reader->database->path, metrics_get(&reader->database->metrics, metric)->name,
                    total, covered.total);
    bool lacks_threads = differs || covered.threads < covered.stated_threads;
    if (lacks_threads || covered.threads == 0)
        add_to_sum(reader, metric,
                   covered.stated_threads ? covered.stated_threads - covered.threads : 0);
    *is_short |= lacks_threads && covered.threads > 0;
    return true;
}

bool xml_plan_sums(struct xml_reader *reader, struct string_list *warnings, struct error *error) {
    size_t threads = reader->profiles.count;
    struct metric_coverage *coverage = find_coverage(reader);
    drop_surplus_threads(reader, coverage);
    struct own_cost_finder finder = {0};
    bool is_short = false;
    bool done = true;
    for (uint32_t metric = 0; done && metric < reader->metrics.list.count; metric++)
        done = plan_metric(reader, &finder, metric, coverage[metric], &is_short, error);
    own_cost_finder_free(&finder);
    free(coverage);
    if (reader->profiles.count == 0)
        array_push(&reader->profiles, (struct planned_profile){.is_sum = true});
    if (is_short)
        array_push(warnings,
                   format_string("only %zu of its threads have their own values; the cost of "
                                 "the others is known only as a sum",
                                 threads));
    return done;
}

/* The Sum columns' values of some metrics, and what the threads with profiles have of them. */
struct remainder {
    bool *is_wanted; /* by metric */
    struct value_sums stored, rest;
    struct summaries of_threads;
};

static void subtract_thread(struct remainder *remainder, const struct xml_reader *reader,
                            const struct profile *thread, struct propagation *propagation) {
    for (size_t i = 0; i < thread->values.count; i++) {
        struct value value = thread->values.items[i];
        value.cost = -value.cost;
        if (remainder->is_wanted[value.metric])
            value_sums_add(&remainder->rest, &value);
    }
    propagation_run(propagation, reader->database->tree, &reader->database->metrics, thread);
    summaries_add_cells(&remainder->of_threads, propagation);
}

static bool subtract_threads(struct remainder *remainder, const struct xml_reader *reader,
                             struct xml_workspace *workspace, struct error *error) {
    struct profile thread = {0};
    struct propagation propagation = {0};
    bool done = true;
    for (size_t i = 0; done && !reader->profiles.items[i].is_sum; i++) {
        profile_clear(&thread);
        done = xml_read_thread(reader, &reader->profiles.items[i], workspace, &thread, error);
        if (done)
            subtract_thread(remainder, reader, &thread, &propagation);
    }
    propagation_free(&propagation);
    profile_free(&thread);
    return done;
}

/* The rest begins with the same pairs of context and metric as the stored values. */
static bool add_rest(const struct remainder *remainder, const struct xml_reader *reader,
                     struct profile *profile, struct error *error) {
    const struct profile *stored = &remainder->stored.profile;
    for (size_t i = 0; i < remainder->rest.profile.values.count; i++) {
        const struct value *rest = &remainder->rest.profile.values.items[i];
        double whole = i < stored->values.count ? stored->values.items[i].cost : 0;
        if (fabs(rest->cost) <= fabs(whole) * xml_tolerance(&reader->document))
            continue;
        if (rest->cost < 0 && !reader->document.has_negative_values)
            return fail(error, "%s: damaged: its threads have more of '%s' than its sums",
                        reader->database->path,
                        metrics_get(&reader->database->metrics, rest->metric)->name);
        array_push(&profile->values, *rest);
    }
    return true;
}

bool xml_read_sum(const struct xml_reader *reader, const struct planned_profile *planned,
                  struct xml_workspace *workspace, struct profile *profile, struct error *error) {
    struct remainder remainder = {.is_wanted =
                                      allocate(reader->metrics.list.count + 1, sizeof(bool))};
    summaries_init(&remainder.of_threads);
    for (size_t i = 0; i < planned->measured.count; i++)
        remainder.is_wanted[planned->measured.items[i].metric] = true;
    for (size_t i = 0; i < reader->sums.values.count; i++) {
        const struct value *value = &reader->sums.values.items[i];
        if (!remainder.is_wanted[value->metric])
            continue;
        value_sums_add(&remainder.stored, value);
        value_sums_add(&remainder.rest, value);
    }
    bool done = subtract_threads(&remainder, reader, workspace, error) &&
                add_rest(&remainder, reader, profile, error);
    for (size_t i = 0; done && planned->summed_threads > 1 && i < planned->measured.count; i++)
        xml_add_spreads(reader, planned->measured.items[i].metric, &remainder.of_threads, profile);
    summaries_free(&remainder.of_threads);
    value_sums_free(&remainder.stored);
    value_sums_free(&remainder.rest);
    free(remainder.is_wanted);
    return done;
}

/* The statistics that experiment.xml stores for each element, as the spreads of a sum. A spread
 * counts only where its sum is the context's, so one that stands for a part of a line is harmless.
 */

/* A column's values by element, with `absent` for the others. The caller frees them. */
static double *spread_out(const struct document_column *column, size_t elements, double absent) {
    double *values = allocate(elements, sizeof *values);
    for (size_t i = 0; i < elements; i++)
        values[i] = absent;
    for (size_t i = 0; column && i < column->values.count; i++)
        values[column->values.items[i].element] = column->values.items[i].value;
    return values;
}

/* The least and the greatest stay those of all threads: joined with the others again, they give
 * what is stored. */
static void add_spread(struct stored_spread spread, const struct summaries *of_threads,
                       struct profile *profile) {
    const struct accumulator *known =
        summaries_get(of_threads, spread.context, spread.metric,
                      spread.is_exclusive ? SUMMARY_EXCLUSIVE : SUMMARY_INCLUSIVE);
    spread.sum -= known->sum;
    spread.squares = fmax(spread.squares - accumulator_squares(known), 0);
    if (stored_spread_is_valid(&spread))
        array_push(&profile->spreads, spread);
}

static void add_part(const struct xml_reader *reader, uint32_t metric, enum summary_part part,
                     const struct summaries *of_threads, struct profile *profile) {
    const struct xml_metric *stored = &reader->metrics.list.items[metric];
    const struct document_column *sums = stored->figures[FIGURE_SUM][part];
    if (!sums || sums->values.count == 0)
        return;
    size_t count = reader->document.elements.count;
    double *squares = spread_out(stored->figures[FIGURE_SQUARES][part], count, INFINITY);
    double *least = spread_out(stored->figures[FIGURE_LEAST][part], count, -INFINITY);
    double *greatest = spread_out(stored->figures[FIGURE_GREATEST][part], count, INFINITY);
    for (size_t i = 0; i < sums->values.count; i++) {
        uint32_t at = sums->values.items[i].element;
        const struct stored_element *element = &reader->document.elements.items[at];
        uint32_t context = reader->contexts.items[at].context;
        if (at && context == reader->contexts.items[element->parent].context)
            continue;
        struct stored_spread spread = {context,
                                       metric,
                                       part == SUMMARY_EXCLUSIVE,
                                       sums->values.items[i].value,
                                       squares[at],
                                       least[at],
                                       greatest[at]};
        add_spread(spread, of_threads, profile);
        if (element->kind == ELEMENT_CALL) { /* which may be all that its line has */
            spread.context = cct_parent(reader->database->tree, context);
            add_spread(spread, of_threads, profile);
        }
    }
    free(squares);
    free(least);
    free(greatest);
}

void xml_add_spreads(const struct xml_reader *reader, uint32_t metric,
                     const struct summaries *of_threads, struct profile *profile) {
    for (enum summary_part part = 0; part < SUMMARY_PARTS; part++)
        add_part(reader, metric, part, of_threads, profile);
}
