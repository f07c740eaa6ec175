#include "cct/activity.h"

#include "cct/frames.h"
#include "cct/made_up_names.h"
#include "cct/placeholder.h"

#include <strings.h>

static struct code_class class_of_module(struct activities *activities, const struct cct *tree,
                                         uint32_t module) {
    array_extend(&activities->of_module, (size_t)module + 1);
    array_extend(&activities->is_module_known, (size_t)module + 1);
    if (!activities->is_module_known.items[module]) {
        activities->of_module.items[module] = classify_module(cct_name(tree, module));
        activities->is_module_known.items[module] = true;
    }
    return activities->of_module.items[module];
}

/* Inlined methods can lose their class, and a method "read" or "wait" is not the C library's. Nor
 * is Linux's shmem_fault a part of OpenSHMEM. */
static bool is_namesake(const struct scope *scope, const char *name, struct code_class by_name,
                        struct code_class by_module) {
    if (by_module.is_system)
        return by_name.activity == ACTIVITY_COMMUNICATION;
    return scope->relation == RELATION_INLINED && by_name.activity >= ACTIVITY_IO && name[0] != '_';
}

static struct code_class class_of_region(enum region_kind region, struct code_class by_name) {
    static const uint8_t activities[REGION_KINDS] = {
        [REGION_MPI] = ACTIVITY_MPI,        [REGION_GPU] = ACTIVITY_GPU,
        [REGION_BARRIER] = ACTIVITY_OPENMP, [REGION_LOCK] = ACTIVITY_OPENMP,
        [REGION_IO] = ACTIVITY_IO,          [REGION_MEMORY] = ACTIVITY_MEMORY,
        [REGION_IDLE] = ACTIVITY_WAITING,
    };
    static const uint8_t syncs[REGION_KINDS] = {
        [REGION_BARRIER] = SYNC_BARRIER, [REGION_LOCK] = SYNC_LOCK};
    return (struct code_class){activities[region], region == REGION_MPI ? by_name.mpi_kind : 0,
                               syncs[region], .is_system = region == REGION_MEASUREMENT,
                               .is_parallel_region = region == REGION_PARALLEL};
}

static struct code_class class_of_scope(struct activities *activities, const struct cct *tree,
                                        const struct scope *scope) {
    if (!scope_is_frame(scope) || scope->kind == SCOPE_VARIABLE)
        return (struct code_class){0};
    const char *name = scope->kind == SCOPE_INSTRUCTION ? "" : cct_name(tree, scope->name);
    struct code_class class = class_of_module(activities, tree, scope->module);
    struct code_class by_name = classify_function(name, scope->module != 0);
    if (is_namesake(scope, name, by_name, class))
        by_name = (struct code_class){0};
    if (by_name.activity && (!class.activity || by_name.activity <= class.activity)) {
        class.activity = by_name.activity;
        class.mpi_kind = by_name.mpi_kind;
        class.sync = by_name.sync;
        class.waits_for_events = by_name.waits_for_events;
    }
    class.is_fortran_runtime &= !*name || procedure_name_is_made_up(name);
    class.is_system |= by_name.is_system;
    class.is_transport |= by_name.is_transport;
    class.is_parallel_region = by_name.is_parallel_region;
    class.starts_threads = by_name.starts_threads;
    if (scope->region != REGION_UNSTATED)
        class = class_of_region(scope->region, by_name);
    /* A thread that loses its CPU stays in what it was doing, such as a barrier. */
    class.is_kernel |= scope->kind == SCOPE_PLACEHOLDER && scope->region == REGION_IDLE;
    class.is_system |= class.is_kernel;
    class.is_library =
        class.activity || class.is_system || class.is_transport || class.runs_helpers;
    if (activities->rules.list.count == 0)
        return class;
    const char *file = scope->kind == SCOPE_INSTRUCTION ? "" : cct_name(tree, scope->file);
    int users = activity_rules_apply(
        &activities->rules, (struct rule_subjects){name, cct_name(tree, scope->module), file});
    if (users >= 0 && (users != class.activity || class.is_transport))
        class = (struct code_class){.activity = (uint8_t)users, .is_library = class.is_library};
    return class;
}

/* Of the activities on a call path, the one with the lowest number here counts. Of two ways to
 * communicate, the outer one is the program's choice. */
static unsigned precedence(unsigned activity) {
    if (activity_communicates(activity))
        return 0;
    if (activity == ACTIVITY_COMPUTE)
        return MOST_ACTIVITIES;
    return activity < BUILT_IN_ACTIVITIES ? 2 * activity : 2 * ACTIVITY_OPENMP + 1;
}

/* The frames of a thread that serves a library look like those of a thread that waits in MPI. */
static void note_helpers(struct context_activity *path, struct code_class class) {
    bool is_in_mpi_call = path->enclosing == ACTIVITY_MPI && !path->is_in_bare_transport;
    if (class.waits_for_events && !is_in_mpi_call && !path->is_in_openmp)
        path->waits_for_events = true;
    path->is_on_new_thread |= class.starts_threads;
    if (class.runs_helpers && path->is_on_new_thread && !path->is_in_program) {
        path->is_in_helper = true;
        path->waits_for_events = true;
    }
}

/* An inlined function belongs where its host does, unless a rule says otherwise. */
static void enter_frame(struct context_activity *path, const struct scope *scope,
                        struct code_class class) {
    path->is_in_parallel_region |= class.is_parallel_region;
    path->is_in_command |= class.is_command;
    /* A barrier may take a mutex to go to sleep. */
    if (class.sync && !(class.is_system && path->sync))
        path->sync = class.sync;
    if (class.activity == ACTIVITY_OPENMP) {
        if (path->is_on_new_thread && !path->is_in_program && !path->sync)
            path->sync = SYNC_BARRIER; /* a worker between regions */
        path->is_in_openmp = true;
        return;
    }
    /* A Fortran WRITE jumps to code that is nameless once stripped, and goes on in more of it. So
     * does MATMUL, but that calls nothing. */
    if (class.is_fortran_runtime && path->is_in_fortran_runtime)
        class.activity = ACTIVITY_IO;
    path->is_in_fortran_runtime = class.is_fortran_runtime;
    if (precedence(class.activity) < precedence(path->enclosing))
        path->enclosing = class.activity;
    if (path->mpi_kind == MPI_KIND_OTHER)
        path->mpi_kind = class.mpi_kind;
    note_helpers(path, class);
    if (class.is_transport && path->enclosing == ACTIVITY_COMPUTE && !path->is_in_helper) {
        path->enclosing = ACTIVITY_MPI;
        path->is_in_bare_transport = true;
    }
    if (!class.is_system && scope->relation != RELATION_INLINED) {
        path->is_in_parallel_region |= path->is_in_openmp;
        path->is_in_openmp = false;
        path->is_in_program = true;
        path->sync = class.sync;
    }
}

static struct context_activity step_down(struct context_activity path, const struct scope *scope,
                                         struct code_class class) {
    if (scope->kind == SCOPE_ENTRY) {
        path.is_in_program = scope->address == ENTRY_MAIN_THREAD;
        path.is_on_new_thread = scope->address == ENTRY_APPLICATION_THREAD;
    } else if (scope_is_frame(scope)) {
        enter_frame(&path, scope, class);
    }
    bool openmp_counts =
        path.is_in_openmp && precedence(ACTIVITY_OPENMP) < precedence(path.enclosing);
    path.activity = openmp_counts ? ACTIVITY_OPENMP : path.enclosing;
    return path;
}

void activities_follow(struct activities *activities, const struct cct *tree) {
    for (size_t id = activities->of_scope.count; id < tree->scopes->list.count; id++) {
        const struct scope *scope = scopes_get(tree->scopes, (uint32_t)id);
        array_push(&activities->of_scope, class_of_scope(activities, tree, scope));
    }
    array_extend(&activities->of_context, 1);
    for (uint32_t id = (uint32_t)activities->of_context.count; id < cct_size(tree); id++) {
        struct context_activity above = activities->of_context.items[cct_parent(tree, id)];
        struct code_class class = activities->of_scope.items[cct_scope_id(tree, id)];
        const struct scope *scope = cct_scope(tree, id);
        above.is_on_gpu |= scope->kind == SCOPE_PLACEHOLDER &&
                           name_is_of_gpu_operation(cct_name(tree, scope->name));
        array_push(&activities->of_context, step_down(above, scope, class));
    }
}

void activities_free(struct activities *activities) {
    activity_rules_free(&activities->rules);
    array_free(&activities->of_context);
    array_free(&activities->of_scope);
    array_free(&activities->of_module);
    array_free(&activities->is_module_known);
}

static const char *const mpi_kind_choices[MPI_KINDS] = {
    "MPI:other",      "MPI:collective", "MPI:point-to-point",
    "MPI:completion", "MPI:I/O",        "MPI:start-up"};

bool activity_choose(const struct activity_rules *rules, const char *name,
                     struct activity_choice *choice, struct error *error) {
    int activity = activity_find(rules, name);
    if (activity >= 0) {
        *choice = (struct activity_choice){(unsigned)activity, -1,
                                           activity_name(rules, (unsigned)activity)};
        return true;
    }
    for (int i = 0; i < MPI_KINDS; i++) {
        if (strcasecmp(name, mpi_kind_choices[i]) == 0 ||
            strcasecmp(name, mpi_kind_names[i]) == 0) {
            *choice = (struct activity_choice){ACTIVITY_MPI, i, mpi_kind_choices[i]};
            return true;
        }
    }
    struct buffer known = {0};
    for (unsigned i = 0; i < activity_count(rules); i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", activity_name(rules, i));
    for (int i = 0; i < MPI_KINDS; i++)
        buffer_printf(&known, ", %s", mpi_kind_choices[i]);
    error_set(error, "no activity '%s'; there are %s", name, buffer_text(&known));
    array_free(&known);
    return false;
}
