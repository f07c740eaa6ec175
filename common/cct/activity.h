/* The activity of each context of an overlaid tree: MPI, OpenMP, I/O and so on. A zeroed struct is
 * ready and has the built-in rules. It owns its parts and serves one tree, which may grow. */
#ifndef CCT_ACTIVITY_H
#define CCT_ACTIVITY_H

#include "cct/activity_rules.h"
#include "cct/cct.h"

struct context_activity {
    uint8_t activity;
    uint8_t mpi_kind;  /* of the outermost MPI call that has a known name */
    uint8_t sync;      /* an enum sync_kind, of waiting in OpenMP or the C library */
    uint8_t enclosing; /* the activity as it would be without the rule for OpenMP */
    /* The innermost frame outside the C library and the kernel is an OpenMP runtime's. */
    bool is_in_openmp : 1;
    /* It lies at or below a frame that belongs neither to the system nor to OpenMP. */
    bool is_in_program : 1;
    bool is_on_new_thread : 1;      /* its path is whole, and starts at no main thread */
    bool is_in_fortran_runtime : 1; /* its frame is a nameless one there */
    bool waits_for_events : 1;      /* as helper threads do */
    bool is_in_helper : 1;          /* its thread starts in a library that runs only helpers */
    bool is_in_command : 1;         /* at or below a frame of a shell or the like */
    bool is_in_parallel_region : 1; /* in the body of an OpenMP construct, or in what that calls */
    bool is_in_bare_transport : 1;  /* it is MPI only by a transport library: no call is seen */
    bool is_on_gpu : 1;             /* at or below the placeholder of a GPU's operation */
};

struct activities {
    struct activity_rules rules; /* to be filled before the first activities_follow() */
    ARRAY(struct context_activity) of_context;
    ARRAY(struct code_class) of_scope;
    ARRAY(struct code_class) of_module; /* by id of the name */
    ARRAY(bool) is_module_known;
};

/* Takes in the contexts that are new since the last call. */
void activities_follow(struct activities *activities, const struct cct *tree);
void activities_free(struct activities *activities);

static inline unsigned activity_of(const struct activities *activities, uint32_t context) {
    return activities->of_context.items[context].activity;
}

/* An activity, or one kind of MPI call, as a user chose it. */
struct activity_choice {
    unsigned activity;
    int mpi_kind;     /* or -1 for all */
    const char *name; /* as it is spelled in reports; a literal, or borrowed from the rules */
};

/* Takes "MPI", "MPI:collective" and the like. The error lists the known names. */
bool activity_choose(const struct activity_rules *rules, const char *name,
                     struct activity_choice *choice, struct error *error);

static inline bool activity_is_chosen(const struct activities *activities,
                                      struct activity_choice choice, uint32_t context) {
    struct context_activity found = activities->of_context.items[context];
    return found.activity == choice.activity &&
           (choice.mpi_kind < 0 || found.mpi_kind == choice.mpi_kind);
}

#endif
