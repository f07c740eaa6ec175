/* What a function's name and module say about the time that is spent in it: the one table of
 * built-in rules, and the rules that users add. cct/activity.h applies them to a tree. */
#ifndef CCT_ACTIVITY_RULES_H
#define CCT_ACTIVITY_RULES_H

#include "base/pattern.h"
#include "base/string_list.h"
#include "cct/scope.h"

/* Users' own activities are numbered from BUILT_IN_ACTIVITIES. */
enum activity {
    ACTIVITY_COMPUTE,
    ACTIVITY_MPI,
    ACTIVITY_GPU,
    ACTIVITY_OPENMP,
    ACTIVITY_IO,
    ACTIVITY_MEMORY,
    ACTIVITY_WAITING,
    BUILT_IN_ACTIVITIES,
    MOST_ACTIVITIES = 64,
};

enum mpi_kind {
    MPI_KIND_OTHER, /* also where no name tells */
    MPI_KIND_COLLECTIVE,
    MPI_KIND_POINT_TO_POINT,
    MPI_KIND_COMPLETION,
    MPI_KIND_IO,
    MPI_KIND_START_UP,
    MPI_KINDS,
};

extern const char *const mpi_kind_names[MPI_KINDS];

/* What the rules say of one function or module. Zeroed, it is the program's own code. */
struct code_class {
    uint8_t activity, mpi_kind;
    bool is_system;          /* the C library, the kernel or the measuring tool */
    bool is_fortran_runtime; /* of a function: only if it has no name */
    bool starts_threads;     /* as start_thread does */
    bool waits_for_events;   /* as poll does */
    bool runs_helpers;       /* a library whose own threads only serve events */
    bool is_progress_engine; /* MPI waits for a message in it */
    bool polls;              /* such an engine calls it, which gives one without a name away */
};

struct user_rule {
    uint8_t activity;
    bool is_by_module;
    struct pattern *pattern;
};

/* Zeroed, it has the built-in rules only. It owns its parts. */
struct activity_rules {
    ARRAY(struct user_rule) list;
    struct string_list own_names; /* of the activities that users added */
};

/* Adds the rules in a file that has lines of "ACTIVITY function|module PATTERN". */
bool activity_rules_read(struct activity_rules *rules, const char *path, struct error *error);
void activity_rules_free(struct activity_rules *rules);

static inline size_t activity_count(const struct activity_rules *rules) {
    return BUILT_IN_ACTIVITIES + rules->own_names.count;
}

const char *activity_name(const struct activity_rules *rules, unsigned activity);

/* Letter case does not matter. Gives -1 for an unknown name. */
int activity_find(const struct activity_rules *rules, const char *name);

/* Useful time is what a thread spends neither communicating nor waiting. */
static inline bool activity_is_useful(unsigned activity) {
    return activity != ACTIVITY_MPI && activity != ACTIVITY_OPENMP && activity != ACTIVITY_WAITING;
}

/* The built-in rules. `module` is a path, and "" if there is none. */
struct code_class classify_module(const char *module);
struct code_class classify_function(const char *name, bool has_module);
struct code_class classify_mpi_internal(const char *name); /* of a function within an MPI call */

/* The activity of the first of the users' rules that applies, or -1. */
int activity_rules_apply(const struct activity_rules *rules, const char *name, const char *module);

/* Appends the name by which a programmer knows a call: "MPI_Send" for "pmpi_send_f08_", and "write"
 * for "__GI___libc_write". False if no rule knows it. */
bool buffer_add_call_name(struct buffer *text, const char *name);

#endif
