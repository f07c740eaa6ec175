#include "database/trace_rewriter.h"

#include "cct/placeholder.h"
#include "database/trace_directory.h"
#include "format/experiment/statement.h"
#include "format/hpctrace/hpctrace.h"
#include "format/metadb/write/tree.h"

#include <stdatomic.h>
#include <sys/stat.h>

/* Profiles are read ahead for a round, in which their traces are rewritten side by side. */
enum {
    /* The rounds decide where definitions stand in the output, so they must not depend on the
     * number of threads. */
    MOST_AHEAD = 256,
    MOST_AHEAD_BYTES = 4 << 20, /* of the profiles' values and links */

    SIZES_AT_ONCE = 16,    /* that one thread looks up */
    BATCH_BYTES = 1 << 20, /* of consecutive traces, which one thread reads and writes at once */
    HELD_EXPANSION = 8,    /* about how much larger a held trace is when decoded */
    MOST_BYTES = 64 << 20, /* of the batches in work, unless it is only one */
};

enum time_unit {
    UNIT_UNDECIDED,
    UNIT_MICROSECONDS,
    UNIT_NANOSECONDS,
};

/* What a record that names a context is written as: in an ordinary trace, and in a call trace. */
struct target {
    uint32_t context, frame;
};

struct waiting_profile {
    struct profile profile;
    size_t trace_size; /* in the input */
    size_t line_size;  /* for tracedb */
    char *name;        /* for hpctrace */
    bool may_be_idle;
};

/* Room for a batch. It outlasts the round, since fresh memory costs as much as the work in it. */
struct job {
    struct trace_reader reader;
    struct buffer joined_lines; /* the only line of a batch stays in the reader */
    struct bytes lines;
    size_t next; /* the first profile that is not encoded; the reader has its trace */
};

struct rewriter {
    struct rewrite_request request;
    struct trace_directory directory;
    struct tracedb tracedb;
    ARRAY(struct target) targets; /* by context; zero until it is needed */
    enum time_unit unit;          /* of the output: for hpctrace, that of the first record */

    struct waiting_profile waiting[MOST_AHEAD];
    size_t waiting_count, bytes_ahead;
    ARRAY(size_t) batch_starts; /* in `waiting`, and then one past the last */
    struct job jobs[MOST_AHEAD];
    atomic_size_t used_jobs;
};

static struct target find_target(struct rewriter *rewriter, uint32_t context) {
    const struct cct *tree = rewriter->request.tree;
    struct target *target = &rewriter->targets.items[context];
    if (target->context == CCT_ROOT) {
        uint32_t (*listed)(const struct cct *, uint32_t) =
            rewriter->request.format == TRACE_FORMAT_TRACEDB ? metadb_listed_context
                                                             : xml_statement_context;
        *target = (struct target){listed(tree, context), listed(tree, cct_frame(tree, context))};
    }
    return *target;
}

static uint64_t tick_of(const struct rewriter *rewriter) {
    return rewriter->unit == UNIT_MICROSECONDS ? 1000 : 1;
}

static void set_bounds(struct profile *profile, const struct trace_part *trace, uint64_t tick) {
    profile->trace.counts_microseconds = tick > 1;
    profile->trace.start = trace->count ? trace->records[0].time / tick : 0;
    profile->trace.end = trace->count ? trace->records[trace->count - 1].time / tick : 0;
}

static bool fits_tick(const struct trace_reader *reader, uint64_t tick) {
    for (size_t i = 0; tick > 1 && !reader->was_in_microseconds && i < reader->part.count; i++) {
        if (reader->part.records[i].time % tick != 0)
            return false;
    }
    return true;
}

static bool write_file(struct rewriter *rewriter, struct trace_reader *reader,
                       struct waiting_profile *waiting, struct error *error) {
    struct profile *profile = &waiting->profile;
    uint64_t tick = tick_of(rewriter);
    if (!fits_tick(reader, tick))
        return fail(error,
                    "%s: its nanoseconds would be cut to the microseconds of the earlier traces; "
                    "put this run first, or write trace.db",
                    profile->trace.path ? profile->trace.path
                                        : profile_string(profile, PROFILE_PATH));
    trace_source_free(&profile->trace);
    set_bounds(profile, &reader->part, tick);
    if (reader->part.count == 0)
        return true;
    struct output *output = staging_open(&rewriter->directory.staging, waiting->name, error);
    if (!output)
        return false;
    profile->trace.path = copy_string(output->path);
    return output_write(output, hpctrace_encode(&reader->part, tick), error) &&
           output_set_aside(output, error);
}

static void add_line(struct job *job, struct waiting_profile *waiting) {
    struct trace_part *trace = &job->reader.part;
    size_t start = job->joined_lines.count - trace->count * sizeof *trace->records;
    if (waiting->may_be_idle)
        tracedb_join_idle(trace);
    set_bounds(&waiting->profile, trace, 1);
    waiting->profile.trace_links.count = 0;
    array_free(&waiting->profile.trace.held);
    job->lines = tracedb_encode(trace);
    waiting->line_size = job->lines.size;
    if (job->reader.joined) {
        job->joined_lines.count = start + job->lines.size;
        job->lines = buffer_bytes(&job->joined_lines);
    }
}

static bool encode(struct rewriter *rewriter, struct job *job, struct error *error) {
    struct waiting_profile *waiting = &rewriter->waiting[job->next++];
    if (rewriter->request.format == TRACE_FORMAT_HPCTRACE)
        return write_file(rewriter, &job->reader, waiting, error);
    add_line(job, waiting);
    return true;
}

/* experiment.xml has no statement for the root. */
static bool names_root(const struct rewriter *rewriter, const struct profile *profile) {
    return rewriter->request.format == TRACE_FORMAT_HPCTRACE && profile->trace_links.count &&
           profile->trace_links.items[0].context == CCT_ROOT;
}

static uint32_t target_of_link(const void *targets, const struct trace_link *link,
                               bool is_call_trace) {
    struct target target = ((const struct target *)targets)[link->context];
    return is_call_trace ? target.frame : target.context;
}

/* Goes on up to `end`, or to a trace that needs a context which the tree may not have. */
static bool rewrite(struct rewriter *rewriter, struct job *job, size_t end, struct error *error) {
    struct trace_reader *reader = &job->reader;
    while (job->next < end) {
        struct profile *profile = &rewriter->waiting[job->next].profile;
        struct trace_cursor cursor = trace_cursor_of(profile);
        cursor.key_of = target_of_link;
        cursor.argument = rewriter->targets.items;
        cursor.is_quiet = rewriter->request.is_quiet;
        if (!trace_next(reader, &cursor, 0, error))
            return false;
        if (rewriter->unit == UNIT_UNDECIDED && reader->part.count)
            rewriter->unit = reader->was_in_microseconds ? UNIT_MICROSECONDS : UNIT_NANOSECONDS;
        if (rewriter->request.format == TRACE_FORMAT_HPCTRACE)
            trace_list_keys(reader, profile);
        if (reader->unknown_count || names_root(rewriter, profile))
            return true;
        if (!encode(rewriter, job, error))
            return false;
    }
    return true;
}

static bool make_batch(void *shared, void *slot, size_t batch, struct error *error) {
    struct rewriter *rewriter = shared;
    struct job **own = slot;
    if (!*own)
        *own = &rewriter->jobs[atomic_fetch_add(&rewriter->used_jobs, 1)];
    struct job *job = *own;
    size_t end = rewriter->batch_starts.items[batch + 1];
    job->next = rewriter->batch_starts.items[batch];
    job->joined_lines.count = 0;
    job->reader.joined = end - job->next > 1 ? &job->joined_lines : NULL;
    return rewrite(rewriter, job, end, error);
}

/* Moves the records of the context `from` to the context `to`. */
static void move_records(struct trace_part *trace, struct profile *profile, uint32_t from,
                         uint32_t to) {
    for (size_t i = 0; i < trace->count; i++) {
        if (trace->records[i].context == from)
            trace->records[i].context = to;
    }
    size_t kept = 0;
    for (size_t i = 0; i < profile->trace_links.count; i++) {
        struct trace_link link = profile->trace_links.items[i];
        if (link.context != from && link.context != to)
            profile->trace_links.items[kept++] = link;
    }
    profile->trace_links.count = kept;
    array_push(&profile->trace_links, (struct trace_link){to, to});
}

static void place_stray_records(struct rewriter *rewriter, struct job *job) {
    struct cct *tree = rewriter->request.tree;
    struct profile *profile = &rewriter->waiting[job->next].profile;
    if (names_root(rewriter, profile))
        move_records(&job->reader.part, profile, CCT_ROOT,
                     cct_child(tree, CCT_ROOT, scopes_add_code(tree->scopes, PLACEHOLDER_IDLE)));
    if (job->reader.unknown_count) {
        uint32_t scope =
            scopes_add_named(tree->scopes, SCOPE_PLACEHOLDER, bytes_of_string(TRACE_UNKNOWN_NAME));
        move_records(&job->reader.part, profile, TRACE_UNKNOWN, cct_child(tree, CCT_ROOT, scope));
    }
}

static bool take_batch(void *shared, void *slot, size_t batch, struct error *error) {
    struct rewriter *rewriter = shared;
    const struct rewrite_request *request = &rewriter->request;
    struct job *job = *(struct job **)slot;
    size_t end = rewriter->batch_starts.items[batch + 1];
    while (job->next < end) {
        place_stray_records(rewriter, job);
        if (!encode(rewriter, job, error) || !rewrite(rewriter, job, end, error))
            return false;
    }
    if (request->tracedb && !tracedb_write(request->tracedb, job->lines, error))
        return false;
    struct cursor lines = cursor_over(job->lines);
    for (size_t i = rewriter->batch_starts.items[batch]; i < end; i++) {
        struct profile *profile = &rewriter->waiting[i].profile;
        struct bytes line = cursor_take(&lines, rewriter->waiting[i].line_size, 1);
        if (request->tracedb)
            tracedb_place(request->tracedb, profile, line.size);
        if ((request->take_line && !request->take_line(line, request->argument, error)) ||
            !request->pass_on(profile, request->argument, error))
            return false;
        profile_free(profile);
    }
    return true;
}

static void free_job(struct job *job) {
    trace_reader_free(&job->reader);
    array_free(&job->joined_lines);
}

static void release_job(void *slot) {
    struct job *job = *(struct job **)slot;
    if (job->reader.part.room.capacity + job->reader.links.capacity > BATCH_BYTES)
        free_job(job);
}

static bool find_trace_size(const struct rewriter *rewriter, const struct profile *profile,
                            size_t *size, struct error *error) {
    const char *input = profile->trace.path;
    struct stat status;
    *size = profile->trace.held.count * HELD_EXPANSION;
    if (!input)
        return true;
    if (stat(input, &status) != 0)
        return fail_errno(error, input);
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s: not a regular file", input);
    *size = profile->trace.length ? profile->trace.length : (size_t)status.st_size;
    return trace_directory_check_input(&rewriter->directory, input, error);
}

static bool find_sizes(void *shared, void *slot, size_t item, struct error *error) {
    (void)slot;
    struct rewriter *rewriter = shared;
    size_t end = MIN((item + 1) * SIZES_AT_ONCE, rewriter->waiting_count);
    for (size_t i = item * SIZES_AT_ONCE; i < end; i++) {
        struct waiting_profile *waiting = &rewriter->waiting[i];
        if (!find_trace_size(rewriter, &waiting->profile, &waiting->trace_size, error))
            return false;
    }
    return true;
}

/* Gives the size of the largest. Only the lines of trace.db gain by being joined. */
static size_t plan_batches(struct rewriter *rewriter) {
    size_t most = rewriter->request.format == TRACE_FORMAT_TRACEDB ? BATCH_BYTES : 0;
    size_t size = 0;
    size_t largest = 0;
    rewriter->batch_starts.count = 0;
    for (size_t i = 0; i < rewriter->waiting_count; i++) {
        if (i == 0 || size + rewriter->waiting[i].trace_size > most) {
            array_push(&rewriter->batch_starts, i);
            size = 0;
        }
        size += rewriter->waiting[i].trace_size;
        largest = MAX(largest, size);
    }
    array_push(&rewriter->batch_starts, rewriter->waiting_count);
    return largest;
}

static bool run_round(struct rewriter *rewriter, struct error *error) {
    static const struct ordered_work work = {sizeof(struct job *), make_batch, take_batch,
                                             release_job, .is_taken_by_maker = true};
    static const struct ordered_work sizing = {1, .make = find_sizes};
    struct workers *workers = rewriter->request.workers;
    size_t count = (rewriter->waiting_count + SIZES_AT_ONCE - 1) / SIZES_AT_ONCE;
    if (!ordered_run(&sizing, rewriter, count, workers, count, error))
        return false;
    size_t largest = plan_batches(rewriter);
    size_t slots = MIN(workers_slots(workers), MOST_BYTES / MAX(largest, 1));
    rewriter->waiting_count = rewriter->bytes_ahead = 0;
    atomic_store(&rewriter->used_jobs, 0);
    return ordered_run(&work, rewriter, rewriter->batch_starts.count - 1, workers, slots, error);
}

static size_t profile_size(const struct profile *profile) {
    return profile->values.count * sizeof(struct value) +
           profile->trace_links.count * sizeof(struct trace_link) + profile->trace.held.count;
}

/* Takes the profile's contents. The tree may grow during a round, so all that the traces need of it
 * is noted here. Until a trace has decided the unit, each has a round of its own. */
static bool add_profile(struct profile *profile, void *argument, struct error *error) {
    struct rewriter *rewriter = argument;
    struct waiting_profile *waiting = &rewriter->waiting[rewriter->waiting_count++];
    array_extend(&rewriter->targets, cct_size(rewriter->request.tree));
    waiting->may_be_idle = false;
    for (size_t i = 0; i < profile->trace_links.count; i++) {
        struct target target = find_target(rewriter, profile->trace_links.items[i].context);
        waiting->may_be_idle |= target.context == CCT_ROOT || target.frame == CCT_ROOT;
    }
    if (trace_exists(&profile->trace) && rewriter->request.format == TRACE_FORMAT_HPCTRACE)
        replace_string(&waiting->name, trace_directory_name(&rewriter->directory, profile));
    rewriter->bytes_ahead += profile_size(profile);
    waiting->profile = *profile;
    *profile = (struct profile){0};
    return (rewriter->waiting_count < MOST_AHEAD && rewriter->bytes_ahead <= MOST_AHEAD_BYTES &&
            rewriter->unit != UNIT_UNDECIDED) ||
           run_round(rewriter, error);
}

static bool commit(struct rewriter *rewriter, struct error *error) {
    return !rewriter->request.directory || (tracedb_finish(&rewriter->tracedb, error) &&
                                            trace_directory_commit(&rewriter->directory, error) &&
                                            tracedb_commit(&rewriter->tracedb, error));
}

static void free_rewriter(struct rewriter *rewriter) {
    for (size_t i = 0; i < MOST_AHEAD; i++) {
        profile_free(&rewriter->waiting[i].profile);
        free(rewriter->waiting[i].name);
        free_job(&rewriter->jobs[i]);
    }
    tracedb_free(&rewriter->tracedb);
    trace_directory_free(&rewriter->directory);
    array_free(&rewriter->targets);
    array_free(&rewriter->batch_starts);
    free(rewriter);
}

bool traces_rewrite(struct stream_reader *reader, const struct rewrite_request *request,
                    struct error *error) {
    struct rewriter *rewriter = allocate(1, sizeof *rewriter);
    rewriter->request = *request;
    rewriter->unit = request->format == TRACE_FORMAT_TRACEDB ? UNIT_NANOSECONDS : UNIT_UNDECIDED;
    if (request->directory && request->format == TRACE_FORMAT_TRACEDB) {
        tracedb_init(&rewriter->tracedb, request->directory, request->workers);
        rewriter->request.tracedb = &rewriter->tracedb;
    }
    bool done = (!request->directory ||
                 trace_directory_open(&rewriter->directory, request->directory, error)) &&
                stream_reader_visit(reader, add_profile, rewriter, error) &&
                run_round(rewriter, error) && commit(rewriter, error);
    free_rewriter(rewriter);
    return done;
}
