#include "overlay/agent.h"

#include "base/file.h"
#include "base/message.h"
#include "base/text.h"
#include "metric/formula.h"

bool agent_acts_on(const struct metric *metric) {
    static const char *const events[] = {"PAPI_TOT_CYC", "cycles", "CYCLES"};
    bool is_time = quantity_is_clock(metric->unit.quantity);
    for (size_t i = 0; i < LENGTH(events); i++)
        is_time |= text_starts_with(metric_name_in_group(metric), events[i]);
    return is_time && metric_is_cost(metric);
}

/* "work (UNIT)", with the unit as the metric's own name spells it, if that has one. */
static char *name_of_work(const struct metric *metric) {
    const char *name = metric_name_in_group(metric);
    const char *unit = name + metric_stem_length(name);
    if (*unit)
        return format_string("work%s", unit);
    return format_string("work (%s)", *metric->unit.symbol ? metric->unit.symbol : "cyc");
}

bool agent_add_part(struct metrics *output, const struct metrics *input, struct metric metric,
                    const char *part, uint32_t *id, struct error *error) {
    const char *whole = metric_name_in_group(&metric);
    char *name = format_string("%.*s%s", (int)(whole - metric.name), metric.name, part);
    if (metrics_find(output, name, id) || metrics_find(input, name, id))
        replace_string(&name, format_string("%s of %s", name, whole));
    metric.name = name;
    bool done = metrics_add(output, &metric, id, error);
    free(name);
    return done;
}

static bool add_measured(struct agent *agent, const struct metrics *input, uint32_t id,
                         struct error *error) {
    struct metric metric = *metrics_get(input, id);
    struct split_metric *split = &agent->splits.items[id];
    if (!agent_acts_on(&metric)) {
        size_t known = metrics_count(&agent->metrics);
        bool done = metrics_add(&agent->metrics, &metric, &split->work, error);
        split->overhead = split->work;
        return done && (split->work == known ||
                        fail(error, "--agent needs the name of the metric '%s'", metric.name));
    }
    char *work = name_of_work(&metric);
    bool done = agent_add_part(&agent->metrics, input, metric, work, &split->work, error);
    free(work);
    metric.description = "parallel overhead";
    return done &&
           agent_add_part(&agent->metrics, input, metric, "overhead", &split->overhead, error);
}

struct translation {
    const struct agent *agent;
    const struct metrics *input;
};

static void add_operand(struct buffer *text, const struct formula_step *step, void *argument) {
    const struct translation *translation = argument;
    const struct agent *agent = translation->agent;
    uint32_t id;
    if (!metrics_find(translation->input, step->name, &id) ||
        !agent_acts_on(metrics_get(translation->input, id))) {
        formula_add_name(text, step->name);
        return;
    }
    buffer_add_u8(text, '(');
    formula_add_name(text, metrics_get(&agent->metrics, agent->splits.items[id].work)->name);
    buffer_add_u8(text, '+');
    formula_add_name(text, metrics_get(&agent->metrics, agent->splits.items[id].overhead)->name);
    buffer_add_u8(text, ')');
}

/* A formula keeps its value: it gets the sum of the parts in place of a time metric. */
static bool add_derived(struct agent *agent, const struct metrics *input, uint32_t id,
                        struct error *error) {
    struct metric metric = *metrics_get(input, id);
    struct formula formula;
    if (!formula_parse(&formula, metric.formula, NULL, 0, error))
        return false;
    struct buffer text = {0};
    formula_add_text(&text, &formula, add_operand, &(struct translation){agent, input});
    metric.formula = buffer_text(&text);
    struct split_metric *split = &agent->splits.items[id];
    bool done = metrics_add(&agent->metrics, &metric, &split->work, error);
    split->overhead = split->work;
    formula_free(&formula);
    array_free(&text);
    return done;
}

bool agent_follow_metrics(struct agent *agent, const struct metrics *input, struct error *error) {
    uint32_t first_new = (uint32_t)agent->splits.count;
    array_extend(&agent->splits, metrics_count(input));
    for (uint32_t id = first_new; id < metrics_count(input); id++) {
        if (!metric_is_derived(metrics_get(input, id)) && !add_measured(agent, input, id, error))
            return false;
    }
    for (uint32_t id = first_new; id < metrics_count(input); id++) {
        if (metric_is_derived(metrics_get(input, id)) && !add_derived(agent, input, id, error))
            return false;
    }
    return true;
}

/* Since glibc 2.34 the threads library is part of libc. All of a thread lies below start_thread. */
static bool is_in_pthreads(const char *module, const char *function) {
    if (text_starts_with(module, "libpthread"))
        return !text_starts_with(function, "start_thread");
    return text_starts_with(module, "libc.so") && strstr(function, "pthread_");
}

static bool is_in_runtime(enum runtime runtime, const struct cct *tree, const struct scope *scope) {
    bool is_bare = scope->kind == SCOPE_INSTRUCTION && scope->relation == RELATION_CALLED;
    if (runtime == RUNTIME_CILK)
        return text_ends_with(cct_name(tree, scope->file), "lush:parallel-overhead");
    return (scope->kind == SCOPE_FUNCTION || is_bare) &&
           is_in_pthreads(path_base(cct_name(tree, scope->module)), cct_name(tree, scope->name));
}

void agent_split(struct agent *agent, const struct cct *tree, struct profile *profile) {
    array_extend(&agent->is_overhead, 1);
    for (uint32_t context = (uint32_t)agent->is_overhead.count; context < cct_size(tree); context++)
        array_push(&agent->is_overhead,
                   agent->is_overhead.items[cct_parent(tree, context)] ||
                       is_in_runtime(agent->runtime, tree, cct_scope(tree, context)));
    const struct split_metric *splits = agent->splits.items;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value *value = &profile->values.items[i];
        struct split_metric split = splits[value->metric];
        value->metric = agent->is_overhead.items[value->context] ? split.overhead : split.work;
    }
    for (size_t i = 0; i < profile->samplings.count; i++)
        profile->samplings.items[i].metric = splits[profile->samplings.items[i].metric].work;
    for (size_t i = 0, count = profile->metrics.count; i < count; i++) {
        struct split_metric split = splits[profile->metrics.items[i]];
        profile->metrics.items[i] = split.work;
        if (split.overhead != split.work)
            array_push(&profile->metrics, split.overhead);
    }
}

void agent_warn_of_no_time(void) {
    message_warning("--agent has no effect: no metric measures time or cycles");
}

void agent_finish(const struct agent *agent) {
    if (metrics_count(&agent->metrics) == agent->splits.count)
        agent_warn_of_no_time();
}

void agent_free(struct agent *agent) {
    metrics_free(&agent->metrics);
    array_free(&agent->splits);
    array_free(&agent->is_overhead);
}
