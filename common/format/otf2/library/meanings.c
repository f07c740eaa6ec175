#include "format/otf2/library/meanings.h"

#include "base/text.h"
#include "cct/activity_rules.h"
#include "format/regions.h"
#include "structure/elf/symbols.h"

#include <strings.h>

/* A GPU's locations are in a group of their own since OTF2 3.0. */
static struct definition *process_of(struct definitions *definitions,
                                     const struct definition *location) {
    struct definition *group =
        definition_of(definitions, DEFINED_PROCESS, location->location.process);
    struct definition *creator =
        group ? definition_of(definitions, DEFINED_PROCESS, group->process.creator) : NULL;
    return creator ? creator : group;
}

static bool number_ranks(struct definitions *definitions, struct error *error) {
    struct event_trace *trace = definitions->trace;
    for (uint32_t at = definitions->world.first; at < definitions->world.end; at++) {
        const struct definition *location =
            definition_of(definitions, DEFINED_LOCATION, definitions->members.items[at]);
        struct definition *process = location ? process_of(definitions, location) : NULL;
        if (!process || process->process.rank)
            return fail(error, "damaged: rank %u has no process of its own", trace->rank_count);
        process->process.rank = ++trace->rank_count;
    }
    return true;
}

/* Score-P names a stream "CUDA[0:7]". */
static void identify_stream(struct trace_location *stream, const char *name) {
    const char *numbers = strchr(name, '[');
    char *end = NULL;
    stream->is_stream = true;
    stream->device = numbers ? (uint32_t)strtoul(numbers + 1, &end, 10) : 0;
    stream->stream = end && *end == ':' ? strtoull(end + 1, NULL, 10) : stream->id;
}

/* Until they are sorted, `number` is 0 for the thread that stands for a rank, and else 1. */
static int compare_locations(const void *left, const void *right) {
    const struct trace_location *a = left;
    const struct trace_location *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->is_stream != b->is_stream)
        return COMPARE(a->is_stream, b->is_stream);
    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->id, b->id);
}

static void order_locations(struct event_trace *trace) {
    array_sort(&trace->locations, compare_locations);
    for (size_t i = 0; i < trace->locations.count; i++) {
        struct trace_location *location = &trace->locations.items[i];
        bool follows = i > 0 && location[-1].rank == location->rank &&
                       location[-1].is_stream == location->is_stream;
        location->number = follows ? location[-1].number + 1 : 0;
    }
}

static bool list_locations(struct definitions *definitions, struct error *error) {
    struct event_trace *trace = definitions->trace;
    uint32_t process_count = trace->rank_count;
    for (size_t i = 0; i < definitions->of_kind[DEFINED_LOCATION].list.count; i++) {
        const struct definition *defined = &definitions->of_kind[DEFINED_LOCATION].list.items[i];
        struct definition *process = process_of(definitions, defined);
        if (defined->location.type == OTF2_LOCATION_TYPE_METRIC)
            continue;
        if (!process || defined->location.id == OTF2_UNDEFINED_LOCATION)
            return fail(error, "damaged: a location lies outside every process");
        if (!process->process.rank)
            process->process.rank = ++process_count;
        const struct definition *node =
            definition_of(definitions, DEFINED_NODE, process->process.node);
        struct trace_location location = {.id = defined->location.id,
                                          .stated_events = defined->location.events,
                                          .rank = process->process.rank - 1,
                                          .host = node ? defined_text(definitions, node->name) : "",
                                          .thread.trace.keeps_records = true};
        location.has_no_rank = location.rank >= trace->rank_count;
        location.number =
            location.has_no_rank ||
            definitions->members.items[definitions->world.first + location.rank] != location.id;
        if (defined->location.type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM)
            identify_stream(&location, defined_text(definitions, defined->name));
        if (definitions->is_eztrace) { /* it names the program in place of the host */
            trace->program = location.host;
            location.host = "";
        }
        array_push(&trace->locations, location);
    }
    order_locations(trace);
    return (trace->locations.count > 0 || fail(error, "it defines no thread")) &&
           (trace->locations.count <= MOST_LOCATIONS ||
            fail(error, "it has more than %d locations", MOST_LOCATIONS));
}

static const struct defined_group *group_of(struct definitions *definitions, uint32_t id) {
    const struct definition *group = definition_of(definitions, DEFINED_GROUP, id);
    return group ? &group->group : NULL;
}

/* Collectives count only within one group of several ranks; other communicators get the size 0. */
static void list_communicators(struct definitions *definitions) {
    for (size_t i = 0; i < definitions->of_kind[DEFINED_COMMUNICATOR].list.count; i++) {
        const uint32_t *ids =
            definitions->of_kind[DEFINED_COMMUNICATOR].list.items[i].communicator.groups;
        const struct defined_group *group = group_of(definitions, ids[0]);
        uint32_t size = group ? group->members.end - group->members.first : 0;
        array_push(&definitions->trace->communicator_sizes,
                   size > 1 && ids[1] == OTF2_UNDEFINED_GROUP ? size : 0);
    }
}

bool definitions_describe_run(struct definitions *definitions, struct error *error) {
    definitions->trace->has_own_zeros = definitions->is_eztrace;
    list_communicators(definitions);
    return (definitions->ticks_per_second || fail(error, "damaged: it defines no clock")) &&
           number_ranks(definitions, error) && list_locations(definitions, error);
}

static bool group_has(const struct definitions *definitions, const struct defined_group *group,
                      uint32_t rank) {
    for (uint32_t at = group->members.first; at < group->members.end; at++) {
        if (definitions->members.items[at] == rank)
            return true;
    }
    return false;
}

uint32_t communicator_world_rank(struct definitions *definitions, uint32_t position, uint32_t rank,
                                 uint32_t peer) {
    if (position == NO_POSITION)
        return NO_POSITION;
    struct defined_communicator *communicator =
        &definitions->of_kind[DEFINED_COMMUNICATOR].list.items[position].communicator;
    if (communicator->rank != rank + 1) {
        const struct defined_group *other = group_of(definitions, communicator->groups[1]);
        communicator->rank = rank + 1;
        communicator->peers = other && !group_has(definitions, other, rank)
                                  ? other
                                  : group_of(definitions, communicator->groups[0]);
    }
    const struct defined_group *peers = communicator->peers;
    uint64_t found = NO_POSITION;
    if (peers && peers->type == OTF2_GROUP_TYPE_COMM_SELF)
        found = rank;
    else if (peers && peers->has_world_ranks)
        found = peer;
    else if (peers && peer < peers->members.end - peers->members.first)
        found = definitions->members.items[peers->members.first + peer];
    return found < definitions->trace->rank_count ? (uint32_t)found : NO_POSITION;
}

/* In the words of Score-P's profiles, as far as format/regions.h tells them apart. */
static enum region_kind stated_kind(const struct defined_region *region, const char *name) {
    static const char *const paradigms[UINT8_MAX + 1] = {
        [OTF2_PARADIGM_COMPILER] = "compiler", [OTF2_PARADIGM_OPENMP] = "openmp",
        [OTF2_PARADIGM_MPI] = "mpi",           [OTF2_PARADIGM_CUDA] = "cuda",
        [OTF2_PARADIGM_HIP] = "hip",           [OTF2_PARADIGM_OPENCL] = "opencl",
        [OTF2_PARADIGM_OPENACC] = "openacc",
    };
    static const char *const roles[UINT8_MAX + 1] = {
        [OTF2_REGION_ROLE_ARTIFICIAL] = "artificial",
        [OTF2_REGION_ROLE_BARRIER] = "barrier",
        [OTF2_REGION_ROLE_IMPLICIT_BARRIER] = "implicit barrier",
        [OTF2_REGION_ROLE_TASK_WAIT] = "task wait",
        [OTF2_REGION_ROLE_CRITICAL] = "critical",
        [OTF2_REGION_ROLE_ORDERED] = "ordered",
        [OTF2_REGION_ROLE_PARALLEL] = "parallel",
        [OTF2_REGION_ROLE_LOOP] = "loop",
        [OTF2_REGION_ROLE_TASK] = "task",
    };
    const char *paradigm = paradigms[region->paradigm];
    const char *role = roles[region->role];
    if (!paradigm && (region->role == OTF2_REGION_ROLE_FILE_IO ||
                      region->role == OTF2_REGION_ROLE_FILE_IO_METADATA))
        paradigm = "io";
    return scorep_region_kind(paradigm ? paradigm : "", role ? role : "", name);
}

/* EZTrace calls every region a user's function. */
static enum region_kind eztrace_kind(const char *name) {
    if (!text_starts_with(name, "OpenMP "))
        return REGION_UNSTATED;
    if (text_ends_with(name, "barrier") || text_ends_with(name, "wait"))
        return REGION_BARRIER;
    return text_starts_with(name, "OpenMP Set") ? REGION_LOCK : REGION_PARALLEL;
}

static enum region_use use_of_call(const char *name, bool is_eztrace) {
    struct buffer buffer = {0};
    const char *call = buffer_add_call_name(&buffer, name) ? buffer_text(&buffer) : name;
    enum region_use use = USE_MPI;
    if (strcasecmp(call, "MPI_Init") == 0 || strcasecmp(call, "MPI_Init_thread") == 0)
        use = USE_MPI_INIT;
    else if (strcasecmp(call, "MPI_Finalize") == 0)
        use = USE_MPI_FINALIZE;
    else if (text_starts_with(call, "MPI_Test"))
        use = USE_MPI_TEST;
    else if (is_eztrace && text_starts_with(call, "MPI_Sendrecv"))
        use = USE_MPI_UNRECORDED;
    array_free(&buffer);
    return use;
}

/* In place of a source file, a library's region names the library, such as "MPI". */
void region_interpret(struct definitions *definitions, struct definition *definition) {
    struct defined_region *region = &definition->region;
    struct scopes *scopes = definitions->trace->intervals.tree->scopes;
    bool is_eztrace = definitions->is_eztrace;
    char *name = symbol_demangle(defined_text(definitions, definition->name));
    const char *place = is_eztrace ? "" : defined_text(definitions, region->file);
    enum region_kind kind = is_eztrace ? eztrace_kind(name) : stated_kind(region, name);
    if (kind == REGION_UNSTATED && classify_function(name, false).activity == ACTIVITY_MPI)
        kind = REGION_MPI;
    struct scope scope = {.kind = SCOPE_FUNCTION,
                          .name = names_add(&scopes->names, *name ? name : "<unnamed region>"),
                          .line = region->line,
                          .region = (uint8_t)kind};
    *(region->line || strpbrk(place, "/.") ? &scope.file : &scope.module) =
        names_add(&scopes->names, place);
    region->scope = scopes_add(scopes, scope);
    if (kind == REGION_MPI)
        region->use = (uint8_t)use_of_call(name, is_eztrace);
    if (is_eztrace && (strcmp(name, "Working") == 0 || strcmp(name, "EZTrace finalize") == 0))
        region->use = USE_IGNORED;
    free(name);
}

uint32_t call_path_context(struct definitions *definitions, uint32_t id, uint32_t entry) {
    ARRAY(struct definition *) unknown = {0};
    uint32_t context = entry;
    while (id != OTF2_UNDEFINED_CALLING_CONTEXT) {
        struct definition *path = definition_of(definitions, DEFINED_CALL_PATH, id);
        bool is_circular = unknown.count > definitions->of_kind[DEFINED_CALL_PATH].list.count;
        if (!path || is_circular || (path->call_path.context && path->call_path.entry == entry)) {
            context = path && !is_circular ? path->call_path.context : 0;
            break;
        }
        array_push(&unknown, path);
        id = path->call_path.parent;
    }
    while (context && unknown.count) {
        struct definition *path = unknown.items[--unknown.count];
        const struct defined_region *region = region_of(definitions, path->call_path.region);
        context =
            region ? cct_child(definitions->trace->intervals.tree, context, region->scope) : 0;
        path->call_path.context = context;
        path->call_path.entry = entry;
    }
    array_free(&unknown);
    return context;
}
