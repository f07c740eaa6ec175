/* What a function's name and module say about the time that is spent in it, and about whose code it
 * is: the one table of built-in rules, and the rules that users add. cct/activity.h and
 * cct/own_code.h apply them to a tree. */
#ifndef CCT_ACTIVITY_RULES_H
#define CCT_ACTIVITY_RULES_H

#include "base/pattern.h"
#include "base/string_list.h"
#include "cct/scope.h"

/* Users' own activities are numbered from BUILT_IN_ACTIVITIES. */
enum activity {
    ACTIVITY_COMPUTE,
    ACTIVITY_MPI,
    ACTIVITY_COMMUNICATION, /* between processes, through another library than MPI */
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

/* What a thread waits for, in an OpenMP runtime or in the C library. */
enum sync_kind {
    SYNC_UNKNOWN, /* no name tells, as where a stripped runtime is entered by a tail call */
    SYNC_BARRIER, /* other threads: at a barrier, at a region's end, for tasks, or for work */
    SYNC_LOCK,    /* a lock, or its turn in a critical, ordered or atomic section */
};

/* Whose code it is. */
enum code_origin {
    ORIGIN_UNKNOWN = 1,
    ORIGIN_OWN,
    ORIGIN_INSTALLED, /* by a package manager: a library's, unless the program came that way too */
    ORIGIN_LIBRARY,
};

/* What the rules say of one function or module. Zeroed, it is plain computation. */
struct code_class {
    uint8_t activity, mpi_kind;
    uint8_t sync, origin;
    bool is_library : 1;   /* a built-in rule or its reader gives it an activity, or is_system */
    bool is_transport : 1; /* it carries MPI's messages, or those of whoever calls it */
    bool is_parallel_region : 1; /* the body of an OpenMP construct */
    bool is_system : 1;          /* the C library, the kernel or the measuring tool */
    bool is_kernel : 1;          /* or the time for which it took the CPU away */
    bool is_interpreter : 1;     /* of Python */
    bool is_fortran_runtime : 1; /* of a function: only if it has no name */
    bool starts_threads : 1;     /* as start_thread does */
    bool waits_for_events : 1;   /* as poll does */
    bool runs_helpers : 1;       /* a library whose own threads only serve events */
    bool is_command : 1;         /* the executable of a shell or the like: see cct/commands.h */
    bool is_progress_engine : 1; /* MPI waits for a message in it */
    bool polls : 1;              /* such an engine calls it, which gives one without a name away */
};

struct user_rule {
    uint8_t activity;
    uint8_t origin; /* if it is a rule for own code, and not for an activity; or 0 */
    enum user_subject {
        USER_FUNCTION,
        USER_MODULE,
        USER_FILE
    } subject;
    struct pattern *pattern;
};

/* Zeroed, it has the built-in rules only. It owns its parts. */
struct activity_rules {
    ARRAY(struct user_rule) list;
    struct string_list own_names; /* of the activities that users added */
};

/* Adds the rules in a file that has lines of "ACTIVITY function|module|file PATTERN". In place of
 * an activity, "own-code" and "library-code" say whose code it is. */
bool activity_rules_read(struct activity_rules *rules, const char *path, struct error *error);
void activity_rules_free(struct activity_rules *rules);

static inline size_t activity_count(const struct activity_rules *rules) {
    return BUILT_IN_ACTIVITIES + rules->own_names.count;
}

const char *activity_name(const struct activity_rules *rules, unsigned activity);

/* Letter case does not matter. Gives -1 for an unknown name. */
int activity_find(const struct activity_rules *rules, const char *name);

static inline bool activity_communicates(unsigned activity) {
    return activity == ACTIVITY_MPI || activity == ACTIVITY_COMMUNICATION;
}

/* Users' own activities are kinds of computation. */
static inline bool activity_is_computation(unsigned activity) {
    return activity == ACTIVITY_COMPUTE || activity >= BUILT_IN_ACTIVITIES;
}

/* Useful time is what a thread spends neither communicating nor waiting. */
static inline bool activity_is_useful(unsigned activity) {
    return !activity_communicates(activity) && activity != ACTIVITY_OPENMP &&
           activity != ACTIVITY_WAITING;
}

/* The built-in rules. `module` is a path, and "" if there is none. */
struct code_class classify_module(const char *module);
struct code_class classify_function(const char *name, bool has_module);
struct code_class classify_mpi_internal(const char *name); /* of a function within an MPI call */
enum code_origin classify_module_origin(const char *module);
enum code_origin classify_file_origin(const char *file);
bool name_is_of_library(const char *name, bool has_source); /* which rules out most names */

/* Each is "" if it is unknown. */
struct rule_subjects {
    const char *function, *module, *file;
};

/* What the first of the users' rules that applies says: an activity or -1, and an origin. */
int activity_rules_apply(const struct activity_rules *rules, struct rule_subjects subjects);
enum code_origin activity_rules_origin(const struct activity_rules *rules,
                                       struct rule_subjects subjects);

/* Appends the name by which a programmer knows a call: "MPI_Send" for "pmpi_send_f08_", and "write"
 * for "__GI___libc_write". False if no rule knows it. */
bool buffer_add_call_name(struct buffer *text, const char *name);

/* The same for any library's function: "pow" for "__ieee754_pow_fma", and "std::sort" for
 * "void std::sort<int*>(int*, int*)". */
void buffer_add_library_call(struct buffer *text, const char *name);

#endif
