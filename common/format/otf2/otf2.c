#include "format/otf2/otf2.h"

#include "base/file.h"
#include "base/text.h"
#include "base/workers.h"
#include "format/otf2/clock_alignment.h"
#include "format/otf2/ideal_replay.h"
#include "format/otf2/mpi_matching.h"
#include "format/otf2/otf2_archive.h"
#include "format/otf2/wait_causes.h"
#include "format/otf2/wait_states.h"

#include <inttypes.h>

enum {
    MOST_UNEXPLAINED_PERCENT = 5 /* half of what is worth a finding */
};

static bool recognizes(struct bytes contents) {
    return contents.size > 7 && contents.data[0] == 3 && memcmp(contents.data + 2, "OTF2", 5) == 0;
}

static bool check_anchor(const char *path, struct error *error) {
    struct buffer start = {0};
    bool done = file_read_start(path, 8, &start, error) &&
                (recognizes(buffer_bytes(&start)) ||
                 fail(error, "%s: %s", path,
                      start.count ? "not the anchor file of an OTF2 trace" : "the file is empty"));
    array_free(&start);
    return done && (text_ends_with(path, OTF2_EXTENSION) ||
                    fail(error, "%s: the name of an OTF2 anchor file must end in %s", path,
                         OTF2_EXTENSION));
}

static bool add_waiting_metrics(struct event_trace *trace, struct error *error) {
    bool done = true;
    for (size_t kind = 0; done && kind < WAIT_KINDS; kind++)
        done = metrics_add_cost(trace->metrics, wait_names[kind].waiting, wait_names[kind].title,
                                METRIC_SHOWN, &trace->waiting_metrics[kind], error);
    return done;
}

static bool add_cause_metrics(struct event_trace *trace, struct error *error) {
    bool done = metrics_add_cost(trace->metrics, CRITICAL_PATH_METRIC, "Time on the critical path",
                                 METRIC_SHOWN, &trace->critical_path_metric, error);
    for (size_t kind = 0; done && kind < WAIT_KINDS; kind++)
        done = metrics_add_cost(trace->metrics, wait_names[kind].blame,
                                "Waiting that this code caused", METRIC_HIDDEN,
                                &trace->blame_metrics[kind], error);
    return done;
}

static bool add_replay(struct event_trace *trace, const double *figures, struct error *error) {
    for (size_t figure = 0; figure < REPLAY_FIGURES; figure++) {
        uint32_t metric;
        if (!metrics_add_cost(trace->metrics, replay_metric_names[figure],
                              "A figure of the whole run", METRIC_INVISIBLE, &metric, error))
            return false;
        for (size_t i = 0; i < trace->locations.count; i++) {
            struct trace_location *location = &trace->locations.items[i];
            if (location_is_rank(location))
                interval_add_cost(&location->thread, location_context(location, 0), metric,
                                  figures[figure] / 1e9);
        }
    }
    return true;
}

static void free_operations(struct event_trace *trace) {
    array_free(&trace->operations);
    array_free(&trace->completions);
    array_free(&trace->instances);
}

struct replay_task {
    struct task task;
    struct event_trace *trace;
    bool is_replayed;
    double figures[REPLAY_FIGURES];
    struct value_sums *critical_path; /* by location */
};

static void run_replay(struct task *task) {
    struct replay_task *replay = (struct replay_task *)task;
    replay->is_replayed = replay_ideally(replay->trace, replay->figures);
    free_operations(replay->trace);
    waits_follow_critical_path(replay->trace, replay->critical_path);
}

/* The blame takes as long as the replay and the critical path, which run beside it. */
static bool find_causes(struct event_trace *trace, struct error *error) {
    if (!add_cause_metrics(trace, error))
        return false;
    struct workers *workers = workers_create(2);
    struct replay_task replay = {
        {.run = run_replay},
        .trace = trace,
        .critical_path = allocate(trace->locations.count, sizeof *replay.critical_path)};
    workers_submit(workers, &replay.task);
    waits_charge(trace);
    waits_blame(trace);
    workers_wait(workers, &replay.task);
    workers_destroy(workers);
    for (size_t i = 0; i < trace->locations.count; i++) {
        struct value_sums *path = &replay.critical_path[i];
        for (size_t at = 0; at < path->profile.values.count; at++)
            value_sums_add(&trace->locations.items[i].thread.costs,
                           &path->profile.values.items[at]);
        value_sums_free(path);
    }
    free(replay.critical_path);
    return !replay.is_replayed || add_replay(trace, replay.figures, error);
}

static bool is_matched(const struct event_trace *trace) {
    const struct trace_faults *faults = &trace->faults;
    return 100 * (faults->unmatched_messages + faults->unrecorded_calls) <= trace->message_count &&
           100 * faults->unmatched_collectives <= trace->instances.count;
}

/* Of the ranks' time. */
static double unexplained_percent(const struct event_trace *trace) {
    double whole = 0;
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct trace_location *location = &trace->locations.items[i];
        if (location_is_rank(location))
            whole += (double)(location->thread.now - location->thread.start);
    }
    return 100 * (double)trace->faults.unexplained_time / MAX(whole, 1);
}

/* Causes, the critical path and the replay follow chains of waits, so they need nearly all. */
static bool analyse_mpi(struct event_trace *trace, struct string_list *warnings,
                        struct error *error) {
    mpi_match(trace);
    if (!trace->has_own_zeros)
        waits_find(trace);
    if (clocks_disagree(trace)) {
        clocks_align(trace);
        waits_find(trace);
    }
    double unexplained = unexplained_percent(trace);
    bool is_whole = is_matched(trace) && unexplained <= MOST_UNEXPLAINED_PERCENT;
    if (!add_waiting_metrics(trace, error))
        return false;
    if (is_matched(trace) && !is_whole)
        array_push(
            warnings,
            format_string("%.0f%% of the time is in MPI calls that have no wait state, such as "
                          "MPI_Test; the blame is inferred, and there is no critical path",
                          unexplained));
    bool done = true;
    if (is_whole)
        done = find_causes(trace, error);
    else
        waits_charge(trace);
    free_operations(trace);
    array_free(&trace->waits);
    return done;
}

static void report_faults(const struct event_trace *trace, struct string_list *warnings) {
    const struct trace_faults *faults = &trace->faults;
    const struct {
        uint64_t count;
        const char *one, *several, *outcome;
    } counts[] = {
        {faults->unmatched_messages, "send or receive has no partner",
         "sends or receives have no partner", "waiting there is not counted"},
        {faults->unrecorded_calls, "MPI call lacks the record of its message",
         "MPI calls lack the record of their messages", "waiting there is not counted"},
        {faults->unmatched_collectives, "collective lacks a member", "collectives lack a member",
         "waiting there is not counted"},
        {faults->early_arrivals, "message arrives before it is sent",
         "messages arrive before they are sent", "the clocks differ, and that is no waiting"},
        {faults->open_regions, "region is never left", "regions are never left",
         "such a region ends with its caller or its thread"},
        {faults->stray_leaves, "region is left without being open",
         "regions are left without being open", "that is ignored"},
    };
    if (faults->greatest_shift > CLOCK_TOLERANCE)
        array_push(warnings,
                   format_string("aligned the ranks' clocks, which were up to %.3g s apart",
                                 (double)faults->greatest_shift / 1e9));
    for (size_t i = 0; i < LENGTH(counts); i++) {
        if (counts[i].count)
            array_push(warnings,
                       format_string("%" PRIu64 " %s; %s", counts[i].count,
                                     counts[i].count == 1 ? counts[i].one : counts[i].several,
                                     counts[i].outcome));
    }
}

static bool open_trace(struct database *database, struct error *error) {
    struct event_trace *trace = database->state;
    trace->metrics = &database->metrics;
    if (!check_anchor(database->path, error) ||
        !intervals_init(&trace->intervals, database->tree, trace->metrics, false, error) ||
        !otf2_archive_read(trace, database->path, error))
        return false;
    if (trace->rank_count && !analyse_mpi(trace, &database->warnings, error))
        return fail_in(error, "%s", database->path);
    report_faults(trace, &database->warnings);
    database->title = trace->program ? copy_string(trace->program) : NULL;
    database->profile_count = trace->locations.count;
    return true;
}

/* The records are compressed only here, where several threads share the work. */
static bool read_profile(const struct database *database, size_t index, void *workspace,
                         struct profile *profile, struct error *error) {
    const struct event_trace *trace = database->state;
    struct trace_location *location = &trace->locations.items[index];
    (void)workspace;
    (void)error;
    profile_set_string(profile, PROFILE_FORMAT, bytes_of_string("otf2"));
    profile_set_string(profile, PROFILE_HOST, bytes_of_string(location->host));
    profile->rank = location->rank;
    profile->has_no_rank = location->has_no_rank;
    profile->thread = location->number;
    profile->role = location->number ? THREAD_WORKER : THREAD_MAIN;
    if (location->is_stream)
        profile_identify_stream(profile, location->number, location->device, location->stream);
    for (size_t i = 0; i < location->messages.count; i++)
        array_push(&profile->messages, location->messages.items[i]);
    interval_thread_finish(&trace->intervals, &location->thread, profile);
    database_measure_all(database, profile);
    return true;
}

static void close_trace(struct database *database) {
    struct event_trace *trace = database->state;
    for (size_t i = 0; i < trace->locations.count; i++) {
        interval_thread_free(&trace->locations.items[i].thread);
        array_free(&trace->locations.items[i].messages);
    }
    array_free(&trace->locations);
    array_free(&trace->communicator_sizes);
    free_operations(trace);
    names_free(&trace->texts);
}

const struct input_format otf2_format = {
    .main_name = SCOREP_ANCHOR_NAME,
    .extension = OTF2_EXTENSION,
    .other_main_names = (const char *const[]){NULL},
    .recognizes = recognizes,
    .state_size = sizeof(struct event_trace),
    .open = open_trace,
    .read_profile = read_profile,
    .close = close_trace,
};
