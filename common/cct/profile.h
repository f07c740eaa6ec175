/* A profile: the identity and the sparse values of one thread or GPU stream, and the link to its
 * trace. It owns everything in it. A zeroed profile is empty, and one is reused for many. */
#ifndef CCT_PROFILE_H
#define CCT_PROFILE_H

#include "base/bytes.h"
#include "base/memory.h"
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

/* Strings are NULL when absent. The two paths are raw bytes; the others are valid text. */
enum profile_string {
    PROFILE_PROGRAM,
    PROFILE_HOST,
    PROFILE_GROUP,
    PROFILE_FORMAT, /* such as "hpcrun 04.00" */
    PROFILE_RUN,    /* the name of its run; ranks and threads count within that */
    PROFILE_PATH,   /* of the file that it was read from */
    PROFILE_TRACE,  /* the path of its trace */
    PROFILE_STRINGS,
};

/* The values are stored in streams. */
enum trace_encoding {
    TRACE_ENCODING_HPCTRACE, /* the contents of an .hpctrace file, with its header */
    TRACE_ENCODING_TRACEDB,  /* the records of one line of trace.db */
    TRACE_ENCODINGS,
};

extern const char *const trace_encoding_names[TRACE_ENCODINGS];

/* Where in its file a trace lies. Zeroed, it is the whole of an .hpctrace file. */
struct trace_slice {
    uint64_t offset;
    uint64_t length; /* 0 for all that follows, so an empty trace needs a profile without a path */
    enum trace_encoding encoding;
};

struct profile {
    uint32_t rank, thread;
    /* It holds the sums of several threads that cannot be told apart, as a database without
     * profiles does. Rank and thread then mean nothing, and only `spreads` tells a spread. */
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
    struct trace_slice trace_slice;
    /* In the trace's own unit. As the profile's header gives them, which can be wrong, until
     * hpc-trace-rewrite has set them from the records; both 0 if there are none. */
    uint64_t trace_start, trace_end;
};

/* The string, or "" if it is absent. */
static inline const char *profile_string(const struct profile *profile, enum profile_string which) {
    return profile->strings[which] ? profile->strings[which] : "";
}

/* How many threads it stands for. A sum of an unknown number stands for at least one. */
static inline uint32_t profile_threads(const struct profile *profile) {
    return MAX(profile->summed_threads, 1);
}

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

#endif
