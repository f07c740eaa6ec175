#include "database/trace_rewriter.h"

#include "base/file.h"
#include "base/names.h"
#include "base/output.h"
#include "base/text.h"
#include "cct/placeholder.h"
#include "cct/profile.h"
#include "format/database_files.h"
#include "format/experiment/statement.h"
#include "format/hpctrace/hpctrace.h"
#include "format/metadb/tracedb.h"
#include "format/metadb/write/tree.h"

#include <inttypes.h>
#include <sys/stat.h>

/* The traces of a database directory. The *.hpctrace files get distinct names, and appear together;
 * they replace the database of an earlier run, whose ids would not fit them. The
 * directory owns its files. */

struct trace_directory {
    char *path; /* absolute */
    struct database_files earlier;
    struct names names;
    ARRAY(uint32_t) uses;   /* by name */
    struct staging staging; /* of the new *.hpctrace files */
};

#define EXTENSION ".hpctrace"

/* Creates the directory. Fails for one with measurements. Free it also after a failure. */
static bool trace_directory_open(struct trace_directory *directory, const char *path,
                                 struct error *error) {
    *directory = (struct trace_directory){0};
    if (!directory_create(path, error))
        return false;
    directory->path = realpath(path, NULL);
    if (!directory->path)
        return fail_errno(error, path);
    directory->staging.directory = directory->path;
    return database_files_list(path, &directory->earlier, error);
}

/* Fails if this input is one of the files to be replaced. */
static bool trace_directory_check_input(const struct trace_directory *directory, const char *input,
                                        struct error *error) {
    char *real = directory->earlier.files.count ? realpath(input, NULL) : NULL;
    if (!real)
        return true;
    char *parent = path_directory(real);
    bool is_inside = strcmp(parent, directory->path) == 0;
    free(parent);
    free(real);
    return !is_inside ||
           fail(error, "%s: this input lies in the output directory %s", input, directory->path);
}

/* Counts a use of the name, and returns how many there have been. */
static uint32_t use_name(struct trace_directory *directory, const char *name) {
    uint32_t id = names_add(&directory->names, name);
    array_extend(&directory->uses, (size_t)id + 1);
    return ++directory->uses.items[id];
}

/* A trace that has no file of its own is named as hpcrun would: PROGRAM-RANK-THREAD-HOST-PID-0. */
static char *usual_name(const struct profile *profile) {
    const char *input = profile->trace.path;
    if (input && profile->trace.length == 0)
        return format_string("%s%s", path_base(input),
                             text_ends_with(input, EXTENSION) ? "" : EXTENSION);
    uint64_t host = 0;
    for (size_t i = 0; i < profile->tuple.count; i++) {
        if (profile->tuple.items[i].kind == IDENTIFIER_NODE)
            host = profile->tuple.items[i].physical;
    }
    return format_string("trace-%06u-%03u-%08" PRIx64 "-%" PRIu64 "-0" EXTENSION, profile->rank,
                         profile->thread, host, profile->pid);
}

/* Chooses the name for the rewritten copy of an input. The caller frees it. hpcviewer finds rank
 * and thread from the end of a name, so a repeated one changes at its start.
 */
static char *trace_directory_name(struct trace_directory *directory,
                                  const struct profile *profile) {
    char *wanted = usual_name(profile);
    char *name = copy_string(wanted);
    uint32_t number = use_name(directory, wanted);
    while (number > 1) {
        replace_string(&name, format_string("%u.%s", number, wanted));
        number = use_name(directory, name) == 1 ? 1 : use_name(directory, wanted);
    }
    free(wanted);
    return name;
}

/* Removes the earlier database, and gives the written files their names. */
static bool trace_directory_commit(struct trace_directory *directory, struct error *error) {
    return database_files_remove(&directory->earlier, NULL, error) &&
           staging_commit(&directory->staging, error);
}

static void trace_directory_free(struct trace_directory *directory) {
    staging_free(&directory->staging);
    array_free(&directory->uses);
    names_free(&directory->names);
    database_files_free(&directory->earlier);
    free(directory->path);
}

enum {
    /* How far reading runs ahead decides where definitions stand in the output, so it must not
     * depend on the number of threads. */
    MOST_AHEAD = 256,
    MOST_AHEAD_BYTES = 4 << 20, /* of the profiles' values and links */

    TRACES_PER_THREAD = 8,  /* in work; the threads of a process have traces of unlike sizes */
    HELD_EXPANSION = 8,     /* about how much larger a held trace is when decoded */
    MOST_BYTES = 64 << 20,  /* of the traces in work, unless it is only one */
    MOST_KEPT = 1024 << 10, /* of a job's buffer, from one trace to the next */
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

/* The tree grows while a job runs, so the job holds all that it needs from it. */
struct job {
    struct task task;
    struct profile profile;
    ARRAY(struct target) targets; /* of each link */
    struct trace_reader reader;
    size_t size, profile_size;
    enum trace_format format;
    enum time_unit unit;
    struct staging *staging;
    char *name;        /* for hpctrace */
    struct bytes line; /* for tracedb */
    bool may_be_idle, is_quiet, is_sound, is_encoded;
    struct error error;
};

/* A profile that has been read, and has no job yet. */
struct waiting_profile {
    struct profile profile;
    size_t trace_size;
};

struct rewriter {
    struct rewrite_request request;
    struct trace_directory directory;
    struct tracedb tracedb;
    struct waiting_profile waiting[MOST_AHEAD]; /* a ring */
    struct job *jobs;                           /* a ring */
    size_t job_count;
    size_t added, started, finished;
    size_t bytes_ahead, bytes_in_work;
    ARRAY(struct target) targets; /* by context; zero until it is needed */
    enum time_unit unit;          /* of the output: for hpctrace, that of the first record */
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

static uint64_t tick_of(const struct job *job) {
    return job->unit == UNIT_MICROSECONDS ? 1000 : 1;
}

static void set_bounds(struct job *job) {
    const struct trace_part *trace = &job->reader.part;
    uint64_t divisor = tick_of(job);
    job->profile.trace.counts_microseconds = divisor > 1;
    job->profile.trace.start = trace->count ? trace->records[0].time / divisor : 0;
    job->profile.trace.end = trace->count ? trace->records[trace->count - 1].time / divisor : 0;
}

static bool fits_unit(const struct job *job) {
    const struct trace_part *trace = &job->reader.part;
    if (job->unit != UNIT_MICROSECONDS || job->reader.was_in_microseconds)
        return true;
    for (size_t i = 0; i < trace->count; i++) {
        if (trace->records[i].time % 1000 != 0)
            return false;
    }
    return true;
}

static bool write_file(struct job *job) {
    struct output *output = staging_open(job->staging, job->name, &job->error);
    if (!output)
        return false;
    job->profile.trace.path = copy_string(output->path);
    struct bytes contents = hpctrace_encode(&job->reader.part, tick_of(job));
    return output_write(output, contents, &job->error) && output_set_aside(output, &job->error);
}

static bool encode(struct job *job) {
    struct trace_part *trace = &job->reader.part;
    job->is_encoded = true;
    if (job->format == TRACE_FORMAT_TRACEDB) {
        if (job->may_be_idle)
            tracedb_join_idle(trace);
        set_bounds(job);
        job->line = tracedb_encode(trace);
        job->profile.trace_links.count = 0;
        array_free(&job->profile.trace.held);
        return true;
    }
    if (!fits_unit(job))
        return fail(&job->error,
                    "%s: its nanoseconds would be cut to the microseconds of the earlier traces; "
                    "put this run first, or write trace.db",
                    job->profile.trace.path ? job->profile.trace.path
                                            : profile_string(&job->profile, PROFILE_PATH));
    trace_source_free(&job->profile.trace);
    set_bounds(job);
    return trace->count == 0 || write_file(job);
}

/* experiment.xml has no statement for the root. */
static bool names_root(const struct job *job) {
    return job->format == TRACE_FORMAT_HPCTRACE && job->profile.trace_links.count &&
           job->profile.trace_links.items[0].context == CCT_ROOT;
}

static uint32_t target_of_link(const void *argument, const struct trace_link *link,
                               bool is_call_trace) {
    const struct job *job = argument;
    struct target target = job->targets.items[link - job->profile.trace_links.items];
    return is_call_trace ? target.frame : target.context;
}

static bool rewrite(struct job *job) {
    struct trace_reader *reader = &job->reader;
    struct trace_cursor cursor = trace_cursor_of(&job->profile);
    cursor.key_of = target_of_link;
    cursor.argument = job;
    cursor.is_quiet = job->is_quiet;
    if (!trace_next(reader, &cursor, 0, &job->error))
        return false;
    if (job->unit == UNIT_UNDECIDED && reader->part.count)
        job->unit = reader->was_in_microseconds ? UNIT_MICROSECONDS : UNIT_NANOSECONDS;
    if (job->format == TRACE_FORMAT_HPCTRACE)
        trace_list_keys(reader, &job->profile);
    /* Only the main thread can add contexts. */
    return reader->unknown_count || names_root(job) || encode(job);
}

static void run_job(struct task *task) {
    struct job *job = (struct job *)task;
    job->is_encoded = false;
    job->is_sound = rewrite(job);
}

/* Moves the records of the context `from` to a scope below the root. */
static void move_records(struct job *job, struct cct *tree, uint32_t from, uint32_t scope) {
    uint32_t to = cct_child(tree, CCT_ROOT, scope);
    for (size_t i = 0; i < job->reader.part.count; i++) {
        if (job->reader.part.records[i].context == from)
            job->reader.part.records[i].context = to;
    }
    struct profile *profile = &job->profile;
    size_t kept = 0;
    for (size_t i = 0; i < profile->trace_links.count; i++) {
        struct trace_link link = profile->trace_links.items[i];
        if (link.context != from && link.context != to)
            profile->trace_links.items[kept++] = link;
    }
    profile->trace_links.count = kept;
    array_push(&profile->trace_links, (struct trace_link){to, to});
}

static void place_stray_records(struct job *job, struct cct *tree) {
    if (names_root(job))
        move_records(job, tree, CCT_ROOT, scopes_add_code(tree->scopes, PLACEHOLDER_IDLE));
    if (job->reader.unknown_count)
        move_records(
            job, tree, TRACE_UNKNOWN,
            scopes_add_named(tree->scopes, SCOPE_PLACEHOLDER, bytes_of_string(TRACE_UNKNOWN_NAME)));
}

static size_t profile_size(const struct profile *profile) {
    return profile->values.count * sizeof(struct value) +
           profile->trace_links.count * sizeof(struct trace_link) + profile->trace.held.count;
}

static void start_job(struct rewriter *rewriter) {
    struct waiting_profile *waiting = &rewriter->waiting[rewriter->started % MOST_AHEAD];
    struct job *job = &rewriter->jobs[rewriter->started++ % rewriter->job_count];
    job->profile = waiting->profile;
    waiting->profile = (struct profile){0};
    job->size = waiting->trace_size;
    job->profile_size = profile_size(&job->profile);
    job->staging = &rewriter->directory.staging;
    job->format = rewriter->request.format;
    job->unit = rewriter->unit;
    job->is_quiet = rewriter->request.is_quiet;
    rewriter->bytes_in_work += job->size;

    array_extend(&rewriter->targets, cct_size(rewriter->request.tree));
    array_reserve(&job->targets, job->profile.trace_links.count);
    job->may_be_idle = false;
    for (size_t i = 0; i < job->profile.trace_links.count; i++) {
        struct target target = find_target(rewriter, job->profile.trace_links.items[i].context);
        job->may_be_idle |= target.context == CCT_ROOT || target.frame == CCT_ROOT;
        job->targets.items[i] = target;
    }

    bool has_trace = trace_exists(&job->profile.trace);
    if (has_trace && job->format == TRACE_FORMAT_HPCTRACE)
        replace_string(&job->name, trace_directory_name(&rewriter->directory, &job->profile));
    job->task.run = run_job;
    if (has_trace)
        workers_submit(rewriter->request.workers, &job->task);
    else
        run_job(&job->task);
}

static bool can_start(const struct rewriter *rewriter) {
    if (rewriter->started == rewriter->added)
        return false;
    size_t in_work = rewriter->started - rewriter->finished;
    size_t size = rewriter->waiting[rewriter->started % MOST_AHEAD].trace_size;
    return !in_work || (in_work < rewriter->job_count && rewriter->unit != UNIT_UNDECIDED &&
                        rewriter->bytes_in_work + size <= MOST_BYTES);
}

static void start_jobs(struct rewriter *rewriter) {
    while (can_start(rewriter))
        start_job(rewriter);
}

static bool hand_on(struct rewriter *rewriter, struct job *job, struct error *error) {
    const struct rewrite_request *request = &rewriter->request;
    if (job->format == TRACE_FORMAT_TRACEDB &&
        !(request->directory
              ? tracedb_add(&rewriter->tracedb, &job->profile, job->line, error)
              : request->take_line(&job->profile, job->line, request->argument, error)))
        return false;
    if (job->size > MOST_KEPT || job->profile_size > MOST_KEPT) {
        trace_reader_free(&job->reader);
        array_free(&job->targets);
    }
    return request->pass_on(&job->profile, request->argument, error);
}

static bool finish_oldest(struct rewriter *rewriter, struct error *error) {
    struct job *job = &rewriter->jobs[rewriter->finished++ % rewriter->job_count];
    workers_wait(rewriter->request.workers, &job->task);
    if (job->is_sound && !job->is_encoded) {
        place_stray_records(job, rewriter->request.tree);
        job->is_sound = encode(job);
    }
    if (!job->is_sound)
        return fail(error, "%s", job->error.message);
    rewriter->unit = job->unit;
    rewriter->bytes_in_work -= job->size;
    rewriter->bytes_ahead -= job->profile_size;
    if (!hand_on(rewriter, job, error))
        return false;
    profile_free(&job->profile);
    start_jobs(rewriter);
    return true;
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

/* Takes the profile's contents. */
static bool add_profile(struct profile *profile, void *argument, struct error *error) {
    struct rewriter *rewriter = argument;
    struct waiting_profile *waiting = &rewriter->waiting[rewriter->added % MOST_AHEAD];
    if (!find_trace_size(rewriter, profile, &waiting->trace_size, error))
        return false;
    rewriter->added++;
    rewriter->bytes_ahead += profile_size(profile);
    waiting->profile = *profile;
    *profile = (struct profile){0};
    start_jobs(rewriter);
    while (rewriter->added - rewriter->finished == MOST_AHEAD ||
           rewriter->bytes_ahead > MOST_AHEAD_BYTES) {
        if (!finish_oldest(rewriter, error))
            return false;
    }
    return true;
}

static bool commit(struct rewriter *rewriter, struct error *error) {
    while (rewriter->finished < rewriter->added) {
        if (!finish_oldest(rewriter, error))
            return false;
    }
    return !rewriter->request.directory || (tracedb_finish(&rewriter->tracedb, error) &&
                                            trace_directory_commit(&rewriter->directory, error) &&
                                            tracedb_commit(&rewriter->tracedb, error));
}

/* Waits for the jobs first, so that no thread is still creating a file. */
static void free_rewriter(struct rewriter *rewriter) {
    for (size_t i = 0; i < rewriter->job_count; i++) {
        struct job *job = &rewriter->jobs[i];
        workers_wait(rewriter->request.workers, &job->task);
        profile_free(&job->profile);
        array_free(&job->targets);
        trace_reader_free(&job->reader);
        free(job->name);
    }
    for (size_t i = 0; i < MOST_AHEAD; i++)
        profile_free(&rewriter->waiting[i].profile);
    tracedb_free(&rewriter->tracedb);
    trace_directory_free(&rewriter->directory);
    array_free(&rewriter->targets);
    free(rewriter->jobs);
    free(rewriter);
}

bool traces_rewrite(struct stream_reader *reader, const struct rewrite_request *request,
                    struct error *error) {
    struct rewriter *rewriter = allocate(1, sizeof *rewriter);
    rewriter->request = *request;
    rewriter->job_count =
        MIN((size_t)workers_jobs(request->workers) * TRACES_PER_THREAD, MOST_AHEAD);
    rewriter->jobs = allocate(rewriter->job_count, sizeof *rewriter->jobs);
    rewriter->unit = request->format == TRACE_FORMAT_TRACEDB ? UNIT_NANOSECONDS : UNIT_UNDECIDED;
    if (request->directory)
        tracedb_init(&rewriter->tracedb, request->directory, request->workers);
    bool done = (!request->directory ||
                 trace_directory_open(&rewriter->directory, request->directory, error)) &&
                stream_reader_visit(reader, add_profile, rewriter, error) &&
                commit(rewriter, error);
    free_rewriter(rewriter);
    return done;
}
