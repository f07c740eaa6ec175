/* A run: an overlaid stream read to its end, with each context's own cost summed over all profiles.
 * Questions are answered afterwards, when the tree and the metrics are final. Unless it is read as
 * measured, a run is prepared: helper threads are left out, and OpenMP workers are joined to the
 * code that started them. It owns all its parts, and must not move. */
#ifndef ANALYSIS_RUN_H
#define ANALYSIS_RUN_H

#include "analysis/place.h"
#include "base/options.h"
#include "cct/activity.h"
#include "cct/frames.h"
#include "cct/own_code.h"
#include "cct/spooled_values.h"
#include "stream/dataset.h"

/* How a thread spent the time of one wall-clock or CPU metric, in that metric's unit. */
struct thread_time {
    uint32_t metric;
    double of[BUILT_IN_ACTIVITIES]; /* users' own activities count as computation */
    /* The parts of those within OpenMP's parallel regions. */
    double useful_in_regions, mpi_in_regions, waiting_in_regions;
};

static inline double thread_time_total(const struct thread_time *time) {
    double total = 0;
    for (unsigned activity = 0; activity < BUILT_IN_ACTIVITIES; activity++)
        total += time->of[activity];
    return total;
}

/* The seconds between hpcrun's samples by default, which its profiles do not state. */
#define HPCRUN_PERIOD 0.005

/* What is remembered of a profile. Equal strings of a run have equal addresses. */
struct run_thread {
    const char *run; /* a stream can hold several; ranks count within each */
    uint32_t rank, thread;
    uint64_t pid;
    const char *host, *program, *group, *format;
    enum thread_role role; /* helpers are listed only as measured */
    uint64_t gpu_stream;
    bool has_no_rank, is_sum; /* these four as in struct profile */
    uint32_t device;
    struct time_span span;
    uint32_t summed_threads;
    size_t first_metric, metric_count;   /* in the run's metric_lists */
    size_t first_time, time_count;       /* in the run's times */
    struct spooled_values values;        /* if they are kept */
    struct spooled_values blame;         /* likewise, its values of the metrics of blame */
    size_t first_message, message_count; /* in the run's messages */
    struct trace_source trace;
    uint64_t trace_records; /* counted only if its costs are known only as part of a sum */
    struct spooled_values trace_links; /* if traces are kept */
};

enum run_needs {
    RUN_NEEDS_SUMS,     /* any stream will do */
    RUN_NEEDS_PROFILES, /* refuses a stream whose profiles were dropped */
    RUN_WANTS_VALUES,   /* keeps each profile's values, if there are profiles */
    RUN_NEEDS_VALUES,
};

struct preparation_options {
    bool as_measured, own_code;
    const char *rules; /* the path of a user's activity rules, or NULL */
};

#define PREPARATION_FLAGS(options)                                                                 \
    {0,           "as-measured",           NULL,                                                   \
     FLAG_SWITCH, &(options)->as_measured, "keep helper threads, and OpenMP workers apart"},       \
        {0,           "own-code",           NULL,                                                  \
         FLAG_SWITCH, &(options)->own_code, "charge libraries to the own code that calls them"},   \
    {                                                                                              \
        0, "rules", "FILE", FLAG_TEXT, &(options)->rules,                                          \
            "add these rules for activities and own code"                                          \
    }

struct run_request {
    struct operands paths;
    enum run_needs needs;
    bool keeps_traces;    /* for analysis/timeline/thread_trace.h */
    bool is_explored;     /* many questions will be asked, so what they share is worth keeping */
    bool joins_addresses; /* as in struct frames */
    unsigned refuses;     /* this and the next as in struct stream_request */
    bool takes_parts;
    struct preparation_options preparation;
};

struct blame_sweep;
struct sweep_ahead;
struct traced_context;

struct run {
    struct dataset dataset;
    struct activities activities; /* of every context */
    struct own_code own;          /* likewise */
    ARRAY(struct value) sums;     /* own costs; each pair of context and metric is there once */
    struct row_index sum_index;
    struct accumulator_table extremes; /* by context, of the metrics that are not summed */
    ARRAY(double) totals;              /* by metric */
    ARRAY(uint64_t) samples;           /* by metric, of the threads that say; 0 if none does */
    ARRAY(struct run_thread) threads;
    bool has_no_ranks;       /* what stands for them are processes, numbered in no order of MPI's */
    bool has_sums;           /* some cost is known only as the sum of several threads */
    bool has_sums_of_ranks;  /* and some such sum is not of one rank */
    struct summaries stored; /* the statistics that such sums bring along, if values are kept */
    size_t threads_in_sums;  /* that have their trace_records counted */
    uint64_t records_in_sums;
    bool keeps_values, keeps_traces, is_explored;
    struct traced_context *traced; /* by context, if it keeps traces and has some */
    struct blame_sweep *sweep;     /* the last one, which even a const run replaces */
    struct sweep_ahead *sweep_ahead;

    struct frames frames; /* its functions */

    /* What the preparation found and did. */
    bool is_as_measured;
    bool has_own_code; /* more than next to nothing lies in it or below it */
    bool is_own_code;  /* views charge libraries to own code; the tree and the sums stay whole */
    size_t helper_count, joined_count;
    bool has_summed_helpers;     /* which are not counted */
    ARRAY(double) helper_totals; /* by metric */

    ARRAY(uint32_t) metric_lists;
    ARRAY(struct thread_time) times;
    ARRAY(struct sent_messages) messages;
    struct names texts;
    struct spool spool;
};

/* run_reader.c. Free the run also after a failure. */
bool run_read(struct run *run, const struct run_request *request, struct error *error);
void run_free(struct run *run);

/* To be called after contexts were added to the tree. */
void run_follow_tree(struct run *run);

static inline void run_add_to_sum(struct run *run, struct value value) {
    uint32_t *number = row_index_place(&run->sum_index, value.context, value.metric);
    if (*number) {
        run->sums.items[*number - 1].cost += value.cost;
    } else {
        array_push(&run->sums, value);
        *number = (uint32_t)run->sums.count;
    }
}

/* How many of `jobs` threads (0 for one for each CPU) may each build a view of the whole tree. */
unsigned run_jobs_for_tree(const struct run *run, unsigned jobs);

#define NO_OWN_CODE "Found next to no own code, so libraries are shown (--rules can name it)"

/* Appends the line that says what the preparation did; false if it did nothing. */
bool run_add_preparation(const struct run *run, struct buffer *line);

static inline const char *rank_noun(bool has_no_rank) {
    return has_no_rank ? "process" : "rank";
}

static inline bool run_has_profiles(const struct run *run) {
    return !(run->dataset.stages & STAGE_DROP_PROFILES);
}

static inline const struct metric *run_metric(const struct run *run, uint32_t metric) {
    return metrics_get(&run->dataset.metrics, metric);
}

/* The function that a context is a frame of, or 0 for a loop, a line and the like. */
static inline uint32_t run_function(const struct run *run, uint32_t context) {
    return run->frames.of_scope.items[cct_scope_id(&run->dataset.tree, context)];
}

/* With 0, which is no function. */
static inline size_t run_function_count(const struct run *run) {
    return run->frames.list.count;
}

static inline const char *run_function_name(const struct run *run, uint32_t function) {
    return frames_name(&run->frames, function);
}

static inline const struct scope *run_function_scope(const struct run *run, uint32_t function) {
    return scopes_get(&run->dataset.scopes, run->frames.list.items[function].scope);
}

struct place run_function_place(const struct run *run, uint32_t function);

/* As run_function(), but 0 for a library's frame that --own-code hides. */
static inline uint32_t run_shown_function(const struct run *run, uint32_t context) {
    bool is_hidden =
        run->is_own_code && run->has_own_code && context_is_charged(&run->own, context);
    return is_hidden ? 0 : run_function(run, context);
}

/* A scope's source file, or "" for none and for the names that hpcstruct makes up. */
const char *run_source_file(const struct run *run, const struct scope *scope);

static inline bool run_has_source(const struct run *run, const struct scope *scope) {
    return scope->line && *run_source_file(run, scope);
}

/* A metric's own cost times the factor, by context. The caller frees the list. */
double *run_list_costs(const struct run *run, uint32_t metric, double factor);

/* Whether the thread measures a metric for which `wanted`, indexed by metric, is true. */
bool run_thread_measures(const struct run *run, const struct run_thread *thread,
                         const bool *wanted);

/* NULL if the thread has no time of that metric. */
const struct thread_time *run_thread_time(const struct run *run, const struct run_thread *thread,
                                          uint32_t metric);

#endif
