#include "filter/reshape.h"

#include "base/file.h"
#include "base/text.h"
#include "cct/placeholder.h"
#include "metric/metric.h"

struct reshape_state {
    uint32_t place;     /* in the output, once is_placed */
    uint8_t path_rules; /* those that any frame at or above it matches */
    uint8_t own_rules;  /* those that its activity matches */
    bool is_placed : 1;
    bool is_elided : 1; /* it is, or lies within, an elided frame */
};

static uint8_t bit_of(enum reshape_rule rule) {
    return (uint8_t)(1U << rule);
}

void reshape_init(struct reshape *reshape, const struct cct *input, struct activities *activities) {
    *reshape = (struct reshape){.input = input, .activities = activities};
    cct_init(&reshape->tree, input->scopes);
    array_push(&reshape->states, (struct reshape_state){.is_placed = true});
    array_push(&reshape->frame_rules, 0);
    array_push(&reshape->depths, 0);
    array_push(&reshape->path, CCT_ROOT);
}

/* What follows the prefix, or NULL. "module::f" is a function. */
static const char *after_prefix(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return text_starts_with(text, prefix) && text[length] != ':' ? text + length : NULL;
}

bool reshape_add_pattern(struct reshape *reshape, enum reshape_rule rule, const char *text,
                         struct error *error) {
    struct reshape_pattern pattern = {rule, SUBJECT_FUNCTION, text, .has_matched = false};
    const char *activity = after_prefix(text, "activity:");
    const char *module = after_prefix(text, "module:");
    if (activity) {
        pattern.subject = SUBJECT_ACTIVITY;
        reshape->selects_activities = true;
        if (!activity_choose(&reshape->activities->rules, activity, &pattern.activity, error))
            return false;
    } else {
        pattern.subject = module ? SUBJECT_MODULE : SUBJECT_FUNCTION;
        pattern.compiled = allocate(1, sizeof *pattern.compiled);
        if (!pattern_compile(pattern.compiled, module ? module : text, error)) {
            free(pattern.compiled);
            return false;
        }
    }
    array_push(&reshape->patterns, pattern);
    reshape->has_focus |= rule == RULE_FOCUS;
    return true;
}

/* A module's directory counts only for a pattern that names one: "mpi" is not to match a program
 * that lies in /opt/mpi. */
static bool matches_frame(const struct reshape_pattern *pattern, const struct reshape *reshape,
                          uint32_t frame) {
    const char *module = frames_module(&reshape->frames, reshape->input->scopes, frame);
    if (pattern->subject == SUBJECT_FUNCTION)
        return pattern_matches(pattern->compiled, frames_name(&reshape->frames, frame));
    return pattern->subject == SUBJECT_MODULE && *module &&
           pattern_matches(pattern->compiled,
                           strchr(pattern->text, '/') ? module : path_base(module));
}

static uint8_t rules_of_frame(struct reshape *reshape, uint32_t frame) {
    for (uint32_t next = (uint32_t)reshape->frame_rules.count; next <= frame; next++) {
        uint8_t rules = 0;
        for (size_t i = 0; i < reshape->patterns.count; i++) {
            struct reshape_pattern *pattern = &reshape->patterns.items[i];
            if (matches_frame(pattern, reshape, next)) {
                pattern->has_matched = true;
                rules |= bit_of(pattern->rule);
            }
        }
        array_push(&reshape->frame_rules, rules);
    }
    return reshape->frame_rules.items[frame];
}

static uint8_t rules_of_activity(struct reshape *reshape, uint32_t context) {
    uint8_t rules = 0;
    for (size_t i = 0; reshape->selects_activities && i < reshape->patterns.count; i++) {
        struct reshape_pattern *pattern = &reshape->patterns.items[i];
        if (pattern->subject == SUBJECT_ACTIVITY &&
            activity_is_chosen(reshape->activities, pattern->activity, context)) {
            pattern->has_matched = true;
            rules |= bit_of(pattern->rule);
        }
    }
    return rules;
}

/* An activity is not handed down as a match is: the code of a parallel region lies below frames of
 * the OpenMP runtime, and is computation. */
static void follow_input(struct reshape *reshape) {
    const struct cct *input = reshape->input;
    if (reshape->selects_activities || reshape->own) {
        activities_follow(reshape->activities, input);
        reshape->states.items[CCT_ROOT].own_rules = rules_of_activity(reshape, CCT_ROOT);
    }
    if (reshape->own)
        own_code_follow(reshape->own, input, reshape->activities);
    for (uint32_t context = (uint32_t)reshape->states.count; context < cct_size(input); context++) {
        struct reshape_state above = reshape->states.items[cct_parent(input, context)];
        uint32_t frame =
            reshape->patterns.count ? frames_of_context(&reshape->frames, input, context) : 0;
        uint8_t rules = rules_of_frame(reshape, frame);
        struct reshape_state state = {.path_rules = above.path_rules | rules,
                                      .own_rules = rules_of_activity(reshape, context)};
        if (!scope_is_frame(cct_scope(input, context)))
            state.is_elided = above.is_elided;
        else if (cct_scope(input, context)->kind != SCOPE_ENTRY)
            state.is_elided = ((rules | state.own_rules) & bit_of(RULE_ELIDE)) != 0;
        if (reshape->own)
            state.is_elided |= context_is_charged(reshape->own, context);
        array_push(&reshape->states, state);
    }
}

/* Where the path remembers a context; a spare place unless that is a function. */
static uint32_t *path_entry(struct reshape *reshape, uint32_t scope) {
    struct scopes *scopes = reshape->tree.scopes;
    uint32_t frame = scopes_get(scopes, scope)->kind == SCOPE_FUNCTION
                         ? frames_of_scope(&reshape->frames, scopes, scope)
                         : 0;
    array_extend(&reshape->on_path, (size_t)frame + 1);
    return &reshape->on_path.items[frame];
}

/* Makes the path end at a context. Successive ones are near each other, so few steps are taken. */
static void move_path(struct reshape *reshape, uint32_t end) {
    const struct cct *tree = &reshape->tree;
    for (uint32_t context = (uint32_t)reshape->depths.count; context < cct_size(tree); context++)
        array_push(&reshape->depths, reshape->depths.items[cct_parent(tree, context)] + 1);
    const uint32_t *depths = reshape->depths.items;
    uint32_t shared = end;
    while (depths[shared] >= reshape->path.count || reshape->path.items[depths[shared]] != shared)
        shared = cct_parent(tree, shared);
    for (; reshape->path.count > depths[shared] + 1; reshape->path.count--)
        *path_entry(reshape, cct_scope_id(tree, array_last(&reshape->path))) = 0;
    array_extend(&reshape->path, (size_t)depths[end] + 1);
    for (uint32_t context = end; context != shared; context = cct_parent(tree, context)) {
        reshape->path.items[depths[context]] = context;
        *path_entry(reshape, cct_scope_id(tree, context)) = context;
    }
}

static uint32_t place_below(struct reshape *reshape, uint32_t parent, uint32_t context) {
    struct cct *tree = &reshape->tree;
    uint32_t scope_id = cct_scope_id(reshape->input, context);
    struct scope scope = *scopes_get(tree->scopes, scope_id);
    if (reshape->states.items[context].is_elided)
        return parent;
    if (reshape->folds_recursion && scope.kind == SCOPE_FUNCTION) {
        move_path(reshape, parent);
        if (*path_entry(reshape, scope_id))
            return *path_entry(reshape, scope_id);
    }
    /* What was inlined into an elided frame is now called from where that was. */
    if (scope.relation == RELATION_INLINED && cct_scope(tree, parent)->kind != SCOPE_LINE &&
        reshape->states.items[cct_parent(reshape->input, context)].is_elided) {
        scope.relation = RELATION_CALLED;
        scope_id = scopes_add(tree->scopes, scope);
    }
    return cct_child(tree, parent, scope_id);
}

static uint32_t place(struct reshape *reshape, uint32_t context) {
    struct reshape_state *states = reshape->states.items;
    for (uint32_t at = context; !states[at].is_placed; at = cct_parent(reshape->input, at))
        array_push(&reshape->pending, at);
    while (reshape->pending.count) {
        uint32_t next = reshape->pending.items[--reshape->pending.count];
        states[next].place =
            place_below(reshape, states[cct_parent(reshape->input, next)].place, next);
        states[next].is_placed = true;
    }
    return states[context].place;
}

static uint32_t placeholder(struct reshape *reshape, const char *name) {
    struct cct *tree = &reshape->tree;
    return cct_child(tree, CCT_ROOT,
                     scopes_add_named(tree->scopes, SCOPE_PLACEHOLDER, bytes_of_string(name)));
}

/* The cost of an elided frame becomes a sample at the instruction that called it. */
static uint32_t place_cost(struct reshape *reshape, uint32_t context) {
    struct cct *tree = &reshape->tree;
    uint32_t placed = place(reshape, context);
    if (!reshape->states.items[context].is_elided)
        return placed;
    if (placed == CCT_ROOT)
        return placeholder(reshape, "<elided>");
    struct scope scope = *cct_scope(tree, placed);
    if (scope.role != ROLE_CALL)
        return placed;
    scope.role = ROLE_SAMPLE;
    return cct_child(tree, cct_parent(tree, placed), scopes_add(tree->scopes, scope));
}

static bool is_kept(const struct reshape *reshape, uint32_t context) {
    struct reshape_state state = reshape->states.items[context];
    uint8_t rules = state.path_rules | state.own_rules;
    if (rules & bit_of(RULE_DROP))
        return false;
    return !reshape->has_focus || (rules & bit_of(RULE_FOCUS));
}

/* An elided function's calls are not calls of its caller. */
static bool keeps_value(const struct reshape *reshape, const struct metrics *metrics,
                        const struct value *value) {
    return is_kept(reshape, value->context) &&
           !(reshape->states.items[value->context].is_elided &&
             metric_counts_calls(metrics_get(metrics, value->metric)));
}

/* One whose cost has changed does no harm, since a spread names the sum for which it holds. */
static void move_spreads(const struct reshape *reshape, struct profile *profile) {
    size_t count = 0;
    for (size_t i = 0; i < profile->spreads.count; i++) {
        struct stored_spread spread = profile->spreads.items[i];
        struct reshape_state state = reshape->states.items[spread.context];
        spread.context = state.place;
        if (state.is_placed && !state.is_elided)
            profile->spreads.items[count++] = spread;
    }
    profile->spreads.count = count;
}

void reshape_profile(struct reshape *reshape, const struct metrics *metrics,
                     struct profile *profile) {
    follow_input(reshape);
    size_t count = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value value = profile->values.items[i];
        if (keeps_value(reshape, metrics, &value)) {
            value.context = place_cost(reshape, value.context);
            profile->values.items[count++] = value;
        }
    }
    profile->values.count = count;
    move_spreads(reshape, profile);
    for (size_t i = 0; i < profile->trace_links.count; i++) {
        uint32_t *context = &profile->trace_links.items[i].context;
        const struct cct *input = reshape->input;
        bool is_idle = scope_is_idle(cct_scope(input, cct_frame(input, *context)));
        *context = is_idle || is_kept(reshape, *context) ? place_cost(reshape, *context)
                                                         : placeholder(reshape, FILTERED_OUT);
    }
}
