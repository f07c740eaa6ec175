#include "overlay/agent_mpi.h"

#include "base/message.h"
#include "cct/activity.h"
#include "cct/made_up_names.h"
#include "overlay/agent.h"

/* A context is balanced if its cost varies among the ranks at most this much more than the total.
 */
#define BALANCED_VARIATION 1.2
#define ROUNDING 1e-9

/* The new metrics of one time metric; both 0 for any other. */
struct shifted_metric {
    uint32_t imbalance, idleness;
};

/* Where a context's time goes if it lies in the progress engine. */
struct shifted_context {
    uint32_t waiting;  /* the outermost frame of the engine at or above it; or 0 */
    uint32_t balanced; /* the nearest balanced context at or above it, outside MPI */
};

struct blame_shift {
    struct mpi_agent *agent;
    struct activities activities;
    ARRAY(struct shifted_metric) metrics;
    ARRAY(struct shifted_context) contexts;
    struct summaries summaries; /* of the threads that call MPI */
    struct profile profile;
};

bool mpi_agent_hold(struct profile *profile, void *argument, struct error *error) {
    struct mpi_agent *agent = argument;
    if (profile->is_sum)
        return fail(error, "--agent mpi compares ranks, and the input has only their sum");
    return held_profiles_add(&agent->held, profile, 0, error);
}

static bool add_metrics(struct blame_shift *shift, struct error *error) {
    struct metrics *metrics = shift->agent->metrics;
    array_extend(&shift->metrics, metrics_count(metrics));
    for (uint32_t id = 0; id < shift->metrics.count; id++) {
        struct metric metric = *metrics_get(metrics, id);
        struct shifted_metric *shifted = &shift->metrics.items[id];
        if (!agent_acts_on(&metric))
            continue;
        metric.description = "imbalance for MPI SPMD executions";
        if (!agent_add_part(metrics, metrics, metric, "imbalance", &shifted->imbalance, error))
            return false;
        metric.description = "idleness for MPI executions";
        if (!agent_add_part(metrics, metrics, metric, "idleness", &shifted->idleness, error))
            return false;
    }
    return true;
}

static bool is_nameless_mpi_frame(const struct blame_shift *shift, uint32_t context) {
    const struct cct *tree = shift->agent->tree;
    const struct scope *scope = cct_scope(tree, context);
    return activity_of(&shift->activities, context) == ACTIVITY_MPI &&
           (scope->kind == SCOPE_INSTRUCTION ||
            procedure_name_is_made_up(cct_name(tree, scope->name)));
}

/* The frame that a context shows to be a progress engine, or 0: itself, or the outermost of the
 * nameless frames that lead to it. */
static uint32_t engine_shown_by(const struct blame_shift *shift, uint32_t context) {
    const struct cct *tree = shift->agent->tree;
    const struct scope *scope = cct_scope(tree, context);
    if (scope->kind != SCOPE_FUNCTION || activity_of(&shift->activities, context) != ACTIVITY_MPI)
        return 0;
    struct code_class class = classify_mpi_internal(cct_name(tree, scope->name));
    if (class.is_progress_engine)
        return context;
    if (!class.polls)
        return 0;
    for (;;) {
        uint32_t caller = cct_frame(tree, cct_parent(tree, context));
        if (!is_nameless_mpi_frame(shift, caller))
            return context;
        context = caller;
    }
}

static void find_waiting_frames(struct blame_shift *shift) {
    const struct cct *tree = shift->agent->tree;
    activities_follow(&shift->activities, tree);
    array_extend(&shift->contexts, cct_size(tree));
    struct shifted_context *contexts = shift->contexts.items;
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t engine = engine_shown_by(shift, context);
        contexts[engine].waiting = engine;
    }
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t outer = contexts[cct_parent(tree, context)].waiting;
        if (outer)
            contexts[context].waiting = outer;
    }
}

/* Open MPI's own threads and OpenMP's workers would make all of the main threads' code look
 * unbalanced, so only threads that call MPI from the program's code are compared. */
static bool calls_mpi(const struct blame_shift *shift, const struct profile *profile) {
    for (size_t i = 0; i < profile->values.count; i++) {
        struct context_activity found =
            shift->activities.of_context.items[profile->values.items[i].context];
        if (found.activity == ACTIVITY_MPI && !found.is_in_helper)
            return true;
    }
    return false;
}

static bool summarize_ranks(struct blame_shift *shift, struct error *error) {
    const struct mpi_agent *agent = shift->agent;
    struct propagation propagation = {0};
    bool done = true;
    for (size_t i = 0; done && i < agent->held.list.count; i++) {
        done = held_profiles_peek(&agent->held, i, &shift->profile, error);
        if (!done || !calls_mpi(shift, &shift->profile))
            continue;
        propagation_run(&propagation, agent->tree, agent->metrics, &shift->profile);
        summaries_count_profile(&shift->summaries, agent->metrics, &agent->held.list.items[i].rest);
        summaries_add_cells(&shift->summaries, &propagation);
    }
    propagation_free(&propagation);
    return done;
}

static double variation(const struct summaries *summaries, uint32_t context, uint32_t metric) {
    return accumulator_statistics(summaries_get(summaries, context, metric, SUMMARY_INCLUSIVE),
                                  summaries_population(summaries, metric).profiles)
        .cfvar;
}

/* As in hpcprof, the first time metric decides for all. A line is passed over for its calls. */
static void find_balanced_contexts(struct blame_shift *shift, uint32_t metric) {
    const struct cct *tree = shift->agent->tree;
    double most = BALANCED_VARIATION * variation(&shift->summaries, CCT_ROOT, metric) + ROUNDING;
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        bool is_balanced = activity_of(&shift->activities, context) != ACTIVITY_MPI &&
                           cct_scope(tree, context)->kind != SCOPE_LINE &&
                           variation(&shift->summaries, context, metric) <= most;
        shift->contexts.items[context].balanced =
            is_balanced ? context : shift->contexts.items[cct_parent(tree, context)].balanced;
    }
}

/* Returns whether the profile has any idleness. */
static bool shift_profile(const struct blame_shift *shift, struct profile *profile) {
    size_t measured = profile->metrics.count;
    for (size_t i = 0; i < measured; i++) {
        struct shifted_metric shifted = shift->metrics.items[profile->metrics.items[i]];
        if (!shifted.idleness)
            continue;
        array_push(&profile->metrics, shifted.imbalance);
        array_push(&profile->metrics, shifted.idleness);
    }
    size_t values = calls_mpi(shift, profile) ? profile->values.count : 0;
    size_t count_before = profile->values.count;
    for (size_t i = 0; i < values; i++) {
        struct value value = profile->values.items[i];
        struct shifted_metric metric = shift->metrics.items[value.metric];
        struct shifted_context context = shift->contexts.items[value.context];
        if (!metric.idleness || !context.waiting)
            continue;
        profile_add_cost(profile, context.balanced, metric.imbalance, value.cost);
        profile_add_cost(profile, context.waiting, metric.idleness, value.cost);
    }
    return profile->values.count > count_before;
}

static bool pass_profiles(struct blame_shift *shift, profile_visitor *visit, void *argument,
                          struct error *error) {
    struct held_profiles *held = &shift->agent->held;
    uint32_t first_time = 0;
    while (first_time < shift->metrics.count && !shift->metrics.items[first_time].idleness)
        first_time++;
    bool has_time = first_time < shift->metrics.count;
    if (has_time)
        find_balanced_contexts(shift, first_time);
    bool has_idleness = false;
    for (size_t i = 0; i < held->list.count; i++) {
        if (!held_profiles_take(held, i, &shift->profile, error))
            return false;
        has_idleness |= shift_profile(shift, &shift->profile);
        if (!visit(&shift->profile, argument, error))
            return false;
    }
    if (!has_time)
        agent_warn_of_no_time();
    else if (!has_idleness)
        message_warning("--agent mpi found no time in a progress function of MPI: the run did not "
                        "wait, or the library has no symbols; hpc-report shows the time in MPI");
    return true;
}

bool mpi_agent_finish(struct mpi_agent *agent, profile_visitor *visit, void *argument,
                      struct error *error) {
    struct blame_shift shift = {.agent = agent};
    summaries_init(&shift.summaries);
    find_waiting_frames(&shift);
    bool done = add_metrics(&shift, error) && summarize_ranks(&shift, error) &&
                pass_profiles(&shift, visit, argument, error);
    activities_free(&shift.activities);
    array_free(&shift.metrics);
    array_free(&shift.contexts);
    summaries_free(&shift.summaries);
    profile_free(&shift.profile);
    held_profiles_free(&agent->held);
    return done;
}
