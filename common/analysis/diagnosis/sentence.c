#include "analysis/diagnosis/sentence.h"

#include "analysis/query.h"
#include "base/text.h"

void sentence_add_place(struct buffer *text, const struct found_cause *found) {
    if (!found->cause.function)
        return;
    buffer_add_text(text,
                    found->has_callees && found->is_region ? " in a parallel region of " : " in ");
    buffer_add_cause(text, found->cause);
    if (found->has_callees && !found->is_region)
        buffer_add_text(text, " and its callees");
    if (found->caller) {
        buffer_add_text(text, " as called by ");
        buffer_add_function(text, found->caller);
    }
}

/* A table has a function's library calls only in its inclusive cost, but the blame has them in its
 * own. */
static bool needs_inclusive_cost(const struct found_cause *found, bool is_blame) {
    return found->has_callees || found->is_region || (found->is_in_library && !is_blame);
}

void sentence_report(const struct inquiry *inquiry, struct findings *findings, const char *rule,
                     const struct found_cause *found, struct question evidence,
                     struct buffer *text) {
    struct buffer name = {0};
    if (found->cause.function) {
        buffer_add_function(&name, found->cause.function);
        evidence.words[ASK_MATCH] = buffer_text(&name);
        if (evidence.kind != QUESTION_TREE &&
            needs_inclusive_cost(found, evidence.words[ASK_BLAME]))
            evidence.words[ASK_SORT] = "inclusive";
    } else if (evidence.kind == QUESTION_IMBALANCE) {
        evidence.words[ASK_BY] = "activity";
    }
    bool has_sets = evidence.words[ASK_BY] && strchr(evidence.words[ASK_BY], ',');
    if (inquiry->thread_count > inquiry->runs.count && evidence.kind != QUESTION_IMBALANCE &&
        evidence.kind != QUESTION_EFFICIENCY && !has_sets)
        evidence.words[ASK_STATS] = "";
    if (evidence.words[ASK_ACTIVITY] && text_starts_with(evidence.words[ASK_ACTIVITY], "MPI") &&
        inquiry->thread_count > inquiry->team_count && !has_sets)
        evidence.words[ASK_ACROSS] = "rank";
    struct finding finding = {rule, .cause = found->cause, found->seconds, .evidence = evidence};
    inquiry_report(inquiry, findings, finding, text);
    array_free(&name);
}

void sentence_add_greatest_part(struct buffer *text, const struct inquiry *inquiry,
                                const struct loss *loss) {
    double total = loss_total(inquiry, loss);
    struct causes parts = causes_find(inquiry, loss, 0.15 * total);
    if (parts.count && parts.items[0].cause.function) {
        buffer_printf(text, "; %.0f%% is", percent_of(parts.items[0].seconds, total));
        sentence_add_place(text, parts.items);
    }
    causes_free(&parts);
}

/* A library call, by its name, with its share of a cause's time of some kinds. */
struct main_call {
    struct buffer name;
    double percent;
};

static struct main_call main_call_of(const struct inquiry *inquiry, const struct loss *loss,
                                     const struct found_cause *found) {
    const struct run *run = inquiry->run;
    double *by_function = allocate(run_function_count(run), sizeof *by_function);
    double total = loss->seconds[CCT_ROOT];
    uint32_t top = 0;
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        if (loss->seconds[context] == 0 || !cause_covers(inquiry, found, context))
            continue;
        uint32_t function = run_function(run, inquiry->kinds[context].entrance);
        total += loss->seconds[context];
        by_function[function] += loss->seconds[context];
        top = by_function[function] > by_function[top] ? function : top;
    }
    struct main_call call = {.percent = percent_of(by_function[top], total)};
    if (!top || !buffer_add_call_name(&call.name, run_function_name(run, top)))
        call.name.count = 0;
    free(by_function);
    return call;
}

void sentence_add_main_call(struct buffer *text, const struct inquiry *inquiry,
                            const struct loss *loss, const struct found_cause *found) {
    struct main_call call = main_call_of(inquiry, loss, found);
    if (call.name.count && call.percent >= 99.5)
        buffer_add_text(text, ", all in ");
    else if (call.name.count)
        buffer_printf(text, ", %.0f%% of it in ", call.percent);
    if (call.name.count)
        buffer_add_function(text, buffer_text(&call.name));
    array_free(&call.name);
}

/* In seconds, as --imbalance shows it for the cause; NaN if it has no row. */
static double greatest_excess(struct metric_costs *costs, const struct found_cause *found,
                              enum across across) {
    struct pattern pattern;
    struct error ignored;
    struct buffer name = {0};
    double excess = NAN;
    buffer_add_function(&name, found->cause.function ? found->cause.function : "compute");
    if (pattern_compile(&pattern, buffer_text(&name), &ignored)) {
        struct query query = {
            {found->cause.function ? VIEW_FUNCTION : VIEW_ACTIVITY, .pattern = &pattern},
            found->cause.function && needs_inclusive_cost(found, false) ? SORT_INCLUSIVE
                                                                        : SORT_EXCLUSIVE,
            .most = 1,
            .has_statistics = true,
            .is_imbalance = true,
            .across = across};
        struct result result;
        if (query_run(&query, costs, &result, &ignored) && result.rows.count)
            excess = result.rows.items[0].excess * metric_seconds(metric_costs_lead(costs));
        result_free(&result);
        pattern_free(&pattern);
    }
    array_free(&name);
    return excess;
}

static double greatest_excess_of_computation(const struct inquiry *inquiry,
                                             const struct found_cause *found, enum across across) {
    struct activity_choice computation = {ACTIVITY_COMPUTE, .mpi_kind = -1};
    bool *contexts = contexts_of_activity(inquiry->run, computation);
    struct cost_request request = {&inquiry->evidence->costs->metric, 1, .contexts = contexts};
    struct metric_costs costs;
    struct error ignored;
    bool done = metric_costs_init(&costs, inquiry->run, &request, &ignored);
    double excess = done ? greatest_excess(&costs, found, across) : NAN;
    metric_costs_free(&costs);
    free(contexts);
    return excess;
}

void sentence_add_excess(struct buffer *text, const struct inquiry *inquiry,
                         const struct found_cause *found, enum across across,
                         struct question *evidence) {
    double excess = greatest_excess(inquiry->evidence->costs, found, across);
    /* Where the others wait within the same function, its inclusive cost is even. */
    if (found->cause.function && excess < 0.9 * found->seconds) {
        double of_computation = greatest_excess_of_computation(inquiry, found, across);
        if (of_computation - excess > found->seconds / 10) {
            excess = of_computation;
            evidence->words[ASK_ACTIVITY] = "compute";
        }
    }
    if (fabs(excess - found->seconds) > found->seconds / 10) {
        buffer_printf(text, "; the greatest excess %s is ",
                      found->cause.function ? "there" : "of computation");
        buffer_add_seconds(text, excess);
    }
}
