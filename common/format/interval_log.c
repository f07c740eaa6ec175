#include "format/interval_log.h"

#include "base/lines.h"
#include "cct/placeholder.h"
#include "format/interval_order.h"

enum {
    /* Operations of one stream can overlap, as those of a graph do. Each that does goes to a
     * further profile of that stream, up to this many. */
    MOST_STREAM_PARTS = 64
};

void interval_log_init(struct interval_log *log, struct decoded *decoded) {
    *log = (struct interval_log){.decoded = decoded};
    decoded_memory(decoded, 0, NULL);
    decoded_clear_metrics(decoded);
    decoded->is_period = true;
    cct_init(&log->stacks, &decoded->scopes);
}

void interval_log_free(struct interval_log *log) {
    for (size_t i = 0; i < log->processes.count; i++)
        id_map_free(&log->processes.items[i].threads);
    for (size_t i = 0; i < log->threads.count; i++)
        array_free(&log->threads.items[i].intervals);
    cct_free(&log->stacks);
    array_free(&log->processes);
    id_map_free(&log->process_numbers);
    array_free(&log->threads);
    array_free(&log->operations);
}

uint32_t interval_log_process(struct interval_log *log, uint64_t id) {
    bool is_new;
    uint32_t number = id_map_number(&log->process_numbers, id, &is_new);
    if (is_new)
        array_push(&log->processes, (struct logged_process){.id = id});
    return number - 1;
}

struct logged_thread *interval_log_thread(struct interval_log *log, uint32_t process, uint64_t id) {
    uint32_t *number = id_map_place(&log->processes.items[process].threads, id);
    if (!*number) {
        array_push(&log->threads, (struct logged_thread){process, .id = id});
        *number = (uint32_t)log->threads.count;
    }
    return &log->threads.items[*number - 1];
}

uint32_t interval_log_scope(struct interval_log *log, struct bytes name, const char *module,
                            enum region_kind region) {
    struct scopes *scopes = &log->decoded->scopes;
    struct scope scope = {.kind = SCOPE_FUNCTION, .region = (uint8_t)region};
    scope.name = names_add_bytes(&scopes->names, name.size ? name : bytes_of_string("<unnamed>"));
    scope.module = names_add(&scopes->names, module);
    return scopes_add(scopes, scope);
}

uint32_t interval_log_kernel(struct interval_log *log, struct bytes name) {
    take_prefix(&name, "void ");
    return interval_log_scope(log, name, "", REGION_UNSTATED);
}

size_t logged_thread_calls(const struct logged_thread *thread) {
    size_t count = 0;
    for (size_t i = 0; i < thread->intervals.count; i++)
        count += thread->intervals.items[i].correlation != 0;
    return count;
}

struct logged_launch {
    struct interval_thread *thread;
    uint32_t context;
};

struct stream_part {
    struct interval_thread thread;
    uint32_t device;
    uint64_t stream, end;
};

/* Builds one process at a time. */
struct log_replay {
    struct interval_log *log;
    struct intervals intervals;
    const char *format;
    uint32_t sample_metric;
    struct id_map grafts; /* from a context and a stack to the context of that stack below it */
    ARRAY(uint32_t) frames;

    ARRAY(struct logged_launch) launches;
    struct id_map launch_numbers; /* from 1, by correlation */
    ARRAY(struct stream_part) streams;
};

static uint32_t graft(struct log_replay *replay, uint32_t parent, uint32_t stack) {
    const struct cct *stacks = &replay->log->stacks;
    if (stack == CCT_ROOT)
        return parent;
    uint32_t *known = id_map_place(&replay->grafts, id_map_key(parent, stack));
    if (*known)
        return *known;
    for (; stack != CCT_ROOT; stack = cct_parent(stacks, stack))
        array_push(&replay->frames, cct_scope_id(stacks, stack));
    while (replay->frames.count)
        parent =
            cct_child(replay->intervals.tree, parent, replay->frames.items[--replay->frames.count]);
    return *known = parent;
}

/* The part of a stack above the outermost frame that has the call's name, or else `otherwise`. */
static uint32_t callers_in(const struct cct *stacks, uint32_t stack, uint32_t call,
                           uint32_t otherwise) {
    uint32_t name = scopes_get(stacks->scopes, call)->name;
    for (; stack != CCT_ROOT; stack = cct_parent(stacks, stack)) {
        if (cct_scope(stacks, stack)->name == name)
            otherwise = cct_parent(stacks, stack);
    }
    return otherwise;
}

/* A call without a stack of its own has that of a sample which fell into it. */
static uint32_t stack_of_call(const struct cct *stacks, const struct host_intervals *list,
                              size_t position) {
    const struct host_interval *call = &list->items[position];
    uint32_t stack = callers_in(stacks, call->stack, call->scope, call->stack);
    for (size_t i = position + 1;
         !stack && i < list->count && list->items[i].span.start < call->span.end; i++) {
        if (list->items[i].kind == HOST_SAMPLE)
            stack = callers_in(stacks, list->items[i].stack, call->scope, 0);
    }
    return stack;
}

static struct time_span shifted(const struct interval_log *log, struct time_span span) {
    return (struct time_span){span.start + log->shift, span.end + log->shift};
}

static void note_launch(struct log_replay *replay, uint64_t correlation,
                        struct logged_launch site) {
    uint32_t number = id_map_number(&replay->launch_numbers, correlation, NULL);
    array_extend(&replay->launches, number);
    replay->launches.items[number - 1] = site;
}

/* `gap` is the scope for the time between intervals, or 0 if the thread is idle then. */
static void replay_thread(struct log_replay *replay, const struct host_intervals *list,
                          uint32_t gap, struct interval_thread *thread) {
    const struct cct *stacks = &replay->log->stacks;
    uint64_t call_end = 0; /* of the outermost call */
    for (size_t i = 0; i < list->count; i++) {
        const struct host_interval *interval = &list->items[i];
        struct time_span span = shifted(replay->log, interval->span);
        uint32_t context = interval_context_at(thread, span.start);
        if (gap && i && context == CCT_ROOT && thread->now < span.start) {
            interval_add_sample(&replay->intervals, thread,
                                (struct time_span){thread->now, span.start}, CCT_ROOT, gap);
            interval_leave(thread, span.start);
        }
        bool is_in_call = span.start < call_end;
        if (interval->kind == HOST_SAMPLE) {
            if (!is_in_call)
                context =
                    interval_add_sample(&replay->intervals, thread, span,
                                        graft(replay, context, cct_parent(stacks, interval->stack)),
                                        cct_scope_id(stacks, interval->stack));
            interval_add_cost(thread, context, replay->sample_metric, 1);
            continue;
        }
        if (interval->kind == HOST_CALL && !is_in_call) {
            call_end = span.end;
            context = graft(replay, context, stack_of_call(stacks, list, i));
        }
        context = interval_add(&replay->intervals, thread, span, context, interval->scope);
        if (interval->correlation)
            note_launch(replay, interval->correlation, (struct logged_launch){thread, context});
    }
}

/* The operations come in order of stream and start, so a stream's parts are the last ones. */
static struct stream_part *find_free_part(struct log_replay *replay,
                                          const struct logged_operation *logged) {
    size_t first = replay->streams.count;
    while (first && replay->streams.items[first - 1].device == logged->device &&
           replay->streams.items[first - 1].stream == logged->stream)
        first--;
    size_t part = first;
    while (part < replay->streams.count && part + 1 < first + MOST_STREAM_PARTS &&
           replay->streams.items[part].end > logged->operation.span.start)
        part++;
    if (part == replay->streams.count)
        array_push(&replay->streams,
                   (struct stream_part){.device = logged->device, .stream = logged->stream});
    return &replay->streams.items[part];
}

/* `first_thread`, which may be NULL, gets the values of one whose launch was not recorded. */
static void replay_operation(struct log_replay *replay, const struct logged_operation *logged,
                             struct interval_thread *first_thread) {
    struct stream_part *part = find_free_part(replay, logged);
    struct device_operation operation = logged->operation;
    uint32_t launch = id_map_get(&replay->launch_numbers, logged->correlation);
    part->end = operation.span.end;
    operation.span = shifted(replay->log, operation.span);
    operation.launcher = first_thread;
    if (launch) {
        operation.launcher = replay->launches.items[launch - 1].thread;
        operation.call = replay->launches.items[launch - 1].context;
    }
    interval_launch(&replay->intervals, &part->thread, &operation);
}

static struct profile *add_profile(const struct log_replay *replay,
                                   const struct logged_process *process,
                                   struct interval_thread *thread) {
    struct decoded *decoded = replay->log->decoded;
    const struct names *names = &decoded->scopes.names;
    struct profile *profile = decoded_add_profile(decoded);
    profile_set_string(profile, PROFILE_FORMAT, bytes_of_string(replay->format));
    profile_set_string(profile, PROFILE_PROGRAM,
                       bytes_of_string(names_get(names, process->program)));
    profile_set_string(profile, PROFILE_HOST, bytes_of_string(names_get(names, process->host)));
    profile->pid = process->id <= UINT32_MAX ? process->id : 0;
    profile->rank = process->rank;
    profile->has_no_rank = !process->has_rank;
    interval_thread_finish(&replay->intervals, thread, profile);
    return profile;
}

struct thread_place {
    const struct logged_thread *logged;
    size_t merit;
    struct interval_thread thread;
};

/* The main thread is the one that drives the GPU, which a server or a notebook need not start on.
 */
static size_t merit_as_main(const struct logged_process *process,
                            const struct logged_thread *thread) {
    return thread->is_helper
               ? 0
               : (thread->id == process->id ? 2U : 1U) + 2 * logged_thread_calls(thread);
}

static int compare_threads(const void *left, const void *right) {
    const struct thread_place *a = left;
    const struct thread_place *b = right;
    return a->merit != b->merit ? COMPARE(b->merit, a->merit)
                                : COMPARE(a->logged->id, b->logged->id);
}

struct process_place {
    struct logged_process *process;
    size_t first_operation, operation_count;
    bool has_intervals;
};

/* Beside processes that use a GPU, one that does not is a launcher's or a loader's of data. */
static enum thread_role role_of(const struct interval_log *log, const struct process_place *place,
                                const struct logged_thread *thread, size_t position) {
    bool takes_part =
        place->operation_count || place->process->has_rank || log->operations.count == 0;
    return thread->is_helper             ? THREAD_HELPER
           : position == 0 && takes_part ? THREAD_MAIN
                                         : THREAD_INDEPENDENT;
}

static void replay_process(struct log_replay *replay, const struct process_place *place) {
    struct interval_log *log = replay->log;
    const struct logged_process *process = place->process;
    ARRAY(struct thread_place) threads = {0};
    for (size_t i = 0; i < process->threads.entries.count; i++) {
        const struct logged_thread *logged =
            &log->threads.items[process->threads.entries.items[i].id - 1];
        if (logged->intervals.count)
            array_push(&threads,
                       (struct thread_place){logged, .merit = merit_as_main(process, logged)});
    }
    array_sort(&threads, compare_threads);
    bool drives_gpu = place->operation_count && threads.count && threads.items[0].merit;
    uint32_t untraced = drives_gpu ? scopes_add_named(&log->decoded->scopes, SCOPE_PLACEHOLDER,
                                                      bytes_of_string(UNTRACED_CODE))
                                   : 0;
    for (size_t i = 0; i < threads.count; i++)
        replay_thread(replay, &threads.items[i].logged->intervals, i ? 0 : untraced,
                      &threads.items[i].thread);
    for (size_t i = 0; i < place->operation_count; i++)
        replay_operation(replay, &log->operations.items[place->first_operation + i],
                         drives_gpu ? &threads.items[0].thread : NULL);
    for (uint32_t i = 0; i < threads.count; i++) {
        struct profile *profile = add_profile(replay, process, &threads.items[i].thread);
        profile->thread = i;
        profile->role = role_of(log, place, threads.items[i].logged, i);
    }
    for (uint32_t i = 0; i < replay->streams.count; i++) {
        struct stream_part *part = &replay->streams.items[i];
        profile_identify_stream(add_profile(replay, process, &part->thread), i, part->device,
                                part->stream);
    }
    replay->streams.count = replay->launches.count = 0;
    id_map_clear(&replay->launch_numbers);
    array_free(&threads);
}

static int compare_operations(const void *left, const void *right) {
    const struct logged_operation *a = left;
    const struct logged_operation *b = right;
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    if (a->device != b->device)
        return COMPARE(a->device, b->device);
    if (a->stream != b->stream)
        return COMPARE(a->stream, b->stream);
    if (a->operation.span.start != b->operation.span.start)
        return COMPARE(a->operation.span.start, b->operation.span.start);
    if (a->operation.span.end != b->operation.span.end)
        return COMPARE(a->operation.span.end, b->operation.span.end);
    return COMPARE(a->correlation, b->correlation);
}

/* Those that use a GPU come first, and so a launcher's process is not number 0. */
static int compare_processes(const void *left, const void *right) {
    const struct process_place *a = left;
    const struct process_place *b = right;
    int order = COMPARE(b->operation_count > 0, a->operation_count > 0);
    return order ? order : COMPARE(a->process->id, b->process->id);
}

/* Returns the number of those that have any interval, which it puts first. */
static size_t list_processes(struct interval_log *log, struct process_place *places) {
    for (size_t i = log->operations.count; i-- > 0;) {
        struct process_place *place = &places[log->operations.items[i].process];
        place->first_operation = i;
        place->operation_count++;
    }
    for (size_t i = 0; i < log->threads.count; i++)
        places[log->threads.items[i].process].has_intervals |=
            log->threads.items[i].intervals.count > 0;
    size_t count = 0;
    for (size_t i = 0; i < log->processes.count; i++) {
        places[i].process = &log->processes.items[i];
        if (places[i].has_intervals || places[i].operation_count)
            places[count++] = places[i];
    }
    qsort(places, count, sizeof *places, compare_processes);
    return count;
}

static void number_processes(const struct process_place *places, size_t count) {
    bool are_ranks = true;
    for (size_t i = 0; i < count; i++)
        are_ranks &= places[i].process->has_rank;
    for (uint32_t i = 0; !are_ranks && i < count; i++) {
        places[i].process->rank = i;
        places[i].process->has_rank = false;
    }
}

static bool has_samples(const struct interval_log *log) {
    for (size_t i = 0; log->stacks.contexts.count > 1 && i < log->threads.count; i++) {
        const struct host_intervals *list = &log->threads.items[i].intervals;
        for (size_t at = 0; at < list->count; at++) {
            if (list->items[at].kind == HOST_SAMPLE)
                return true;
        }
    }
    return false;
}

bool interval_log_finish(struct interval_log *log, const char *format, struct error *error) {
    struct decoded *decoded = log->decoded;
    struct log_replay replay = {log, .format = format};
    if (!intervals_init(&replay.intervals, &decoded->tree, &decoded->metrics,
                        log->operations.count > 0, error) ||
        (has_samples(log) &&
         !decoded_add_metric(decoded, "samples", METRIC_SHOWN, &replay.sample_metric, error)))
        return false;
    interval_log_order(log);
    array_sort(&log->operations, compare_operations);
    struct process_place *places = allocate(log->processes.count, sizeof *places);
    size_t count = list_processes(log, places);
    number_processes(places, count);
    for (size_t i = 0; i < count; i++)
        replay_process(&replay, &places[i]);
    free(places);
    id_map_free(&replay.grafts);
    array_free(&replay.frames);
    array_free(&replay.launches);
    id_map_free(&replay.launch_numbers);
    array_free(&replay.streams);
    return count > 0 || fail(error, "the trace has no event with a start and an end");
}
