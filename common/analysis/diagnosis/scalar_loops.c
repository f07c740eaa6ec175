#include "analysis/diagnosis/scalar_loops.h"

#include "analysis/row_mix.h"
#include "base/text.h"

static const double LEAST_PERCENT = 5;
static const double LEAST_SECONDS = 0.05; /* less has too few samples to judge by */

/* The innermost loop around an instruction, within the function that was called; or 0. */
static uint32_t loop_around(const struct cct *tree, uint32_t context) {
    while (context != CCT_ROOT && cct_scope(tree, context)->kind != SCOPE_LOOP &&
           cct_scope(tree, context)->relation != RELATION_CALLED)
        context = cct_parent(tree, context);
    return cct_scope(tree, context)->kind == SCOPE_LOOP ? context : 0;
}

static struct cause cause_at(const struct run *run, uint32_t frame, uint32_t place) {
    const struct scope *scope = cct_scope(&run->dataset.tree, place);
    return (struct cause){run_function_name(run, run_function(run, frame)),
                          run_source_file(run, scope), scope->line};
}

/* The loop, if the user wrote it; or else the line of own code that it runs or that leads to it. */
static struct cause cause_of(const struct run *run, const struct slow_loop *slow) {
    const struct cct *tree = &run->dataset.tree;
    uint32_t loop = loop_around(tree, slow->context);
    char *line = format_string(":%u", cct_scope(tree, loop)->line);
    bool is_the_loop = text_ends_with(slow->name, line); /* its last trips may lie outside */
    free(line);
    if (is_the_loop && context_is_own_code(&run->own, loop))
        return cause_at(run, own_code_frame(&run->own, loop), loop);
    if (own_code_site(&run->own, slow->context))
        return cause_at(run, own_code_frame(&run->own, slow->context),
                        own_code_line(&run->own, tree, slow->context));
    return cause_at(run, own_code_at(&run->own, slow->context).frame,
                    cct_parent(tree, slow->context));
}

static void add_finding(const struct evidence *evidence, struct findings *findings,
                        const struct slow_loop *slow, double percent) {
    static const struct {
        const char *rule, *words;
    } kinds[LOOP_COPIES] = {
        [COPY_SCALAR] = {"scalar-copy", "runs its scalar copy"},
        [COPY_ORDERED_SUM] = {"ordered-sum", "adds its sum one by one"},
        [COPY_SET_UP] = {"short-trips", "spends its time on the tests around it"},
    };
    struct finding finding = {kinds[slow->copy].rule, .cause = cause_of(evidence->run, slow),
                              .seconds = percent / 100 * evidence->efficiency->elapsed,
                              .percent = percent, .evidence.kind = QUESTION_TABLE};
    finding.evidence.words[ASK_BY] =
        loop_around(evidence->costs->tree, slow->context) ? "loop" : "function";
    struct buffer text = {0};
    buffer_add_cause(&text, finding.cause);
    buffer_printf(&text, " has vector code but %s: ", kinds[slow->copy].words);
    if (isnan(finding.seconds))
        buffer_printf(&text, "%.0f%% of the time", percent);
    else
        buffer_add_stake(&text, finding.seconds, percent);
    finding.text = buffer_text(&text);
    findings_add(findings, finding);
    array_free(&text);
}

bool find_scalar_loops(const struct evidence *evidence, struct findings *findings,
                       struct error *error) {
    (void)error;
    struct slow_loops loops = slow_loops_find(evidence->costs);
    for (size_t i = 0; i < loops.count; i++) {
        const struct slow_loop *slow = &loops.items[i];
        double percent = percent_of(slow->cost, evidence->totals->total);
        double seconds = slow->cost * metric_seconds(metric_costs_lead(evidence->costs));
        if (percent >= LEAST_PERCENT && (seconds == 0 || seconds >= LEAST_SECONDS))
            add_finding(evidence, findings, slow, percent);
    }
    array_free(&loops);
    return true;
}
