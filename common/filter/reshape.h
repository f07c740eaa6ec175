/* Builds, beside a tree and over the same scopes, the tree that is left after focusing, dropping,
 * eliding and folding. It gets only the contexts that profiles bring values or trace ids to. */
#ifndef FILTER_RESHAPE_H
#define FILTER_RESHAPE_H

#include "cct/activity.h"
#include "cct/frames.h"
#include "cct/own_code.h"
#include "cct/profile.h"
#include "metric/metric.h"

#define FILTERED_OUT "<filtered out>"

enum reshape_rule {
    RULE_FOCUS, /* keep only the paths through a matching frame */
    RULE_DROP,  /* remove the paths through a matching frame */
    RULE_ELIDE, /* remove a matching frame, and give its cost and callees to its caller */
    RULES,
};

enum reshape_subject {
    SUBJECT_FUNCTION,
    SUBJECT_MODULE,   /* "module:REGEX" */
    SUBJECT_ACTIVITY, /* "activity:NAME" */
};

struct reshape_pattern {
    enum reshape_rule rule;
    enum reshape_subject subject;
    const char *text;
    struct pattern *compiled;        /* but for an activity */
    struct activity_choice activity; /* of one */
    bool has_matched;
};

struct reshape_state;

struct reshape {
    struct cct tree;
    bool folds_recursion, has_focus;
    ARRAY(struct reshape_pattern) patterns;
    struct own_code *own; /* if set, libraries below own code are elided; needs the whole input */

    const struct cct *input;
    struct activities *activities;
    bool selects_activities;
    struct frames frames;
    ARRAY(uint8_t) frame_rules;         /* by frame: a bit for each rule that it matches */
    ARRAY(struct reshape_state) states; /* by context of the input */
    ARRAY(uint32_t) pending;
    ARRAY(uint32_t) depths;  /* by context of the output */
    ARRAY(uint32_t) path;    /* by depth: one path down the output */
    ARRAY(uint32_t) on_path; /* by frame: its context on that path, or 0 */
};

/* Borrows the activities, which are those of the input. */
void reshape_init(struct reshape *reshape, const struct cct *input, struct activities *activities);

/* A pattern for the names of functions, or one of the other subjects. The reshape borrows it. */
bool reshape_add_pattern(struct reshape *reshape, enum reshape_rule rule, const char *text,
                         struct error *error);

/* Moves the profile to the new tree. A trace id whose path is removed stays, as "<filtered out>".
 * `metrics` are those that the profile's values refer to. */
void reshape_profile(struct reshape *reshape, const struct metrics *metrics,
                     struct profile *profile);

#endif
