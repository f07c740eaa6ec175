/* A profile: the identity and the sparse values of one thread or GPU stream, and the link to its
 * trace. It owns everything in it. A zeroed profile is empty, and one is reused for many. */
#ifndef CCT_PROFILE_H
#define CCT_PROFILE_H

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/hash.h"
#include "base/number.h"

/* The cost of one context alone, with the period applied. A pair of context and metric may occur
 * more than once; the costs then add up. */
struct value {
    uint32_t context, metric;
    union {
        double cost;
        uint64_t address; /* for a metric with is_address */
    };
};

/* What a database of sums stores on how one context's cost was spread over the threads. It holds
 * only while the profile's cost there is still `sum`, so no filter can make it false. */
struct stored_spread {
    uint32_t context, metric;
    bool is_exclusive;
    double sum;
    /* Over the threads with a cost here. Those not stored are INFINITY, or -INFINITY for `least`.
     */
    double squares, least, greatest;
};

bool stored_spread_is_valid(const struct stored_spread *spread);

/* What a record of the trace means by `id`. */
struct trace_link {
    uint32_t id, context;
};

/* By id, for qsort() and bsearch(). */
static inline int trace_links_compare(const void *left, const void *right) {
    return COMPARE(((const struct trace_link *)left)->id, ((const struct trace_link *)right)->id);
}

/* How a metric was sampled; informational. */
struct sampling {
    uint32_t metric;
    bool is_multiplexed;
    uint64_t samples;
    double mean_period;
};

/* The kinds and modes of identifiers are numbered as in profiles of version 04.00. */
enum identifier_kind {
    IDENTIFIER_SUMMARY,
    IDENTIFIER_NODE,
    IDENTIFIER_RANK,
    IDENTIFIER_THREAD,
    IDENTIFIER_GPU_DEVICE,
    IDENTIFIER_GPU_CONTEXT,
    IDENTIFIER_GPU_STREAM,
    IDENTIFIER_CORE,
    IDENTIFIER_KINDS,
};

enum identifier_mode {
    IDENTIFIER_BOTH_VALID,
    IDENTIFIER_NUMBERED_LOCALLY,  /* the logical id is yet to be assigned within the prefix */
    IDENTIFIER_NUMBERED_GLOBALLY, /* or among all tuples */
    IDENTIFIER_LOGICAL_ONLY,
    IDENTIFIER_MODES,
};

extern const char *const identifier_kind_names[IDENTIFIER_KINDS];

struct identifier {
    uint16_t kind;
    uint8_t mode;
    uint64_t physical, logical;
};

/* Strings are NULL when absent. The path is raw bytes; the others are valid text. */
enum profile_string {
    PROFILE_PROGRAM,
    PROFILE_HOST,
    PROFILE_GROUP,
    PROFILE_FORMAT, /* such as "hpcrun 04.00" */
    PROFILE_RUN,    /* the name of its run; ranks and threads count within that */
    PROFILE_PATH,   /* of the file that it was read from */
    PROFILE_STRINGS,
};

/* The values of this and the next enumeration are stored in streams. */
enum trace_encoding {
    TRACE_ENCODING_HPCTRACE, /* the contents of an .hpctrace file, with its header */
    TRACE_ENCODING_TRACEDB,  /* the records of one line of trace.db */
    TRACE_ENCODING_HELD,     /* by the stream itself: see stream/held_trace.h */
    TRACE_ENCODINGS,
};

enum thread_role {
    THREAD_UNSTATED, /* its reader could not know: see profile_role() */
    THREAD_MAIN,
    THREAD_WORKER,
    THREAD_HELPER,   /* it serves a library or the measuring tool, and does none of the work */
    THREAD_LAUNCHER, /* of a process that only starts the program, such as mpirun or timeout */
    THREAD_GPU_STREAM,
    THREAD_INDEPENDENT, /* it is not known to share work with others, so none is out of balance */
    THREAD_ROLES,
};

extern const char *const trace_encoding_names[TRACE_ENCODINGS];
extern const char *const thread_role_names[THREAD_ROLES];

/* In nanoseconds since 1970, or since any moment that a run's profiles share. `end` is 0 if the
 * times are unknown. */
struct time_span {
    uint64_t start, end;
};

static inline void time_span_widen(struct time_span *span, struct time_span other) {
    if (other.end == 0)
        return;
    span->start = span->end ? MIN(span->start, other.start) : other.start;
    span->end = MAX(span->end, other.end);
}

/* Where a trace's records are; format/trace_cursor.h reads them. Zeroed, there is no trace. */
struct trace_source {
    enum trace_encoding encoding;
    char *path;              /* raw bytes; NULL if the records are held */
    uint64_t offset, length; /* in that file; a length of 0 is all that follows */
    struct buffer held;
    bool counts_microseconds; /* and not nanoseconds: see trace_tick() */
    /* In the trace's own unit. As the profile's header gives them, which can be wrong, until
     * hpc-trace-rewrite has set them from the records; both 0 if there are none. */
    uint64_t start, end;
};

static inline bool trace_exists(const struct trace_source *trace) {
    return trace->path || trace->held.count;
}

/* The nanoseconds in one unit of a trace that reaches this time. hpcrun changed to nanoseconds
 * before it changed its version, so a time that would lie after the year 5138 is in those. */
static inline uint64_t trace_tick(const struct trace_source *trace, uint64_t time) {
    return trace->counts_microseconds && time < UINT64_C(100000000000000000) ? 1000 : 1;
}

/* Its bounds, as far as they are stated and possible. */
struct time_span trace_stated_span(const struct trace_source *trace);

void trace_source_free(struct trace_source *trace); /* and leaves it zeroed */

/* The point-to-point messages that a thread sent to one rank of its run. */
struct sent_messages {
    uint32_t receiver;
    uint64_t count, bytes;
};

struct profile {
    uint32_t rank, thread;
    bool has_no_rank; /* `rank` only tells its process from the run's others */
    enum thread_role role;
    uint32_t device;       /* of a GPU stream, among those of its rank */
    struct time_span span; /* when it began and ended */
    /* It holds the sums of several threads that cannot be told apart, as a database without
     * profiles does. Only `spreads` then tells a spread, and rank and thread mean nothing unless
     * profile_is_sum_within_rank(). */
    bool is_sum;
    uint32_t summed_threads; /* how many, or 0 if that is unknown */
    uint64_t pid;
    char *strings[PROFILE_STRINGS];
    ARRAY(struct identifier) tuple;
    ARRAY(uint32_t) metrics; /* those that it measures, with or without values; each once */
    ARRAY(struct sampling) samplings;
    ARRAY(struct value) values;
    ARRAY(struct stored_spread) spreads; /* only of a sum */
    ARRAY(struct trace_link) trace_links;
    struct trace_source trace;
    ARRAY(struct sent_messages) messages;
};

/* The string, or "" if it is absent. */
static inline const char *profile_string(const struct profile *profile, enum profile_string which) {
    return profile->strings[which] ? profile->strings[which] : "";
}

/* How many threads it stands for. A sum of an unknown number stands for at least one. */
static inline uint32_t profile_threads(const struct profile *profile) {
    return MAX(profile->summed_threads, 1);
}

/* A sum that has a role holds threads of its own rank only. */
static inline void profile_set_sum_within_rank(struct profile *profile) {
    profile->is_sum = true;
    profile->role = THREAD_WORKER;
}

static inline bool profile_is_sum_within_rank(const struct profile *profile) {
    return profile->is_sum && profile->role != THREAD_UNSTATED;
}

/* The role that its reader stated, or else what its identity suggests. Only its costs can show that
 * a thread of unstated role is a helper: see filter/helpers.h. A sum of threads stays unstated. */
enum thread_role profile_role(const struct profile *profile);

/* The part of the profile's tuple that names a GPU stream, or NULL. */
const struct identifier *profile_gpu_stream(const struct profile *profile);

/* Copies the string. An empty one counts as absent. */
void profile_set_string(struct profile *profile, enum profile_string which, struct bytes text);

static inline void profile_add_cost(struct profile *profile, uint32_t context, uint32_t metric,
                                    double cost) {
    array_push(&profile->values, (struct value){context, metric, {cost}});
}

/* Gives a profile that has no tuple the one that its host, rank and thread imply. */
void profile_complete_tuple(struct profile *profile);

/* Replaces each context c, in values, spreads and trace links, by moved[c]. */
void profile_move_contexts(struct profile *profile, const uint32_t *moved);

/* Replaces each metric m by moved[m]. */
void profile_move_metrics(struct profile *profile, const uint32_t *moved);

void profile_clear(struct profile *profile);
void profile_free(struct profile *profile);

/* What tells the processes of a stream apart. */

/* A hash that the threads of one process share. */
static inline uint64_t process_key(const char *run, const char *host, uint64_t pid, uint32_t rank) {
    uint64_t key = hash_bytes(bytes_of_string(run), pid << 32 ^ rank);
    return hash_bytes(bytes_of_string(host), key);
}

#endif
