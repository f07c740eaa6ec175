/* Adds up perf's samples, from a recording or from text: each thread becomes a profile with a
 * trace, and each event a metric. Private to these codecs. Times are in nanoseconds, and 0 if they
 * are unknown. */
#ifndef FORMAT_PERF_SAMPLES_H
#define FORMAT_PERF_SAMPLES_H

#include "format/decoded.h"
#include "stream/held_trace.h"

/* What a stack shows about its thread. */
enum perf_sign {
    PERF_SIGN_MPI = 1 << 0,
    PERF_SIGN_MAIN_THREAD = 1 << 1,
    PERF_SIGN_PROGRAM = 1 << 2, /* code of the executable, or of an OpenMP runtime */
};

unsigned perf_signs_of_file(const char *path);

/* The scopes that stand for no code: entries, in the order of enum entry_point, and placeholders.
 */
enum perf_marker {
    PERF_MARKER_CUT,
    PERF_MARKER_MAIN_THREAD,
    PERF_MARKER_OTHER_THREAD,
    PERF_MARKER_BLOCKED,
    PERF_MARKER_PREEMPTED,
    PERF_MARKER_IN_KERNEL,
    PERF_MARKER_NOT_SAMPLED,
    PERF_MARKER_UNKNOWN,
    PERF_MARKERS,
};

uint32_t perf_marker_scope(struct scopes *scopes, enum perf_marker marker);

/* The scope of a function that has only a symbol. Python's for its functions name the file too. */
uint32_t perf_function_scope(struct scopes *scopes, struct bytes symbol, uint32_t module,
                             enum relation relation);

/* In the order of how well their samples tell where time went. */
enum perf_event_kind {
    PERF_EVENT_SWITCH, /* a sample is taken as the thread leaves the CPU */
    PERF_EVENT_OTHER,
    PERF_EVENT_CYCLES,
    PERF_EVENT_CLOCK,
};

enum perf_event_kind perf_event_kind_of(const char *name);

struct perf_metric {
    uint32_t id;
    enum perf_event_kind kind;
    bool has_periods, is_user_only;
};

/* A stretch of time off the CPU. */
struct perf_absence {
    uint64_t start, end;
    uint32_t context;
};

/* What is known of a thread's time. A sample stands for the time on the CPU before it. */
struct perf_timing {
    struct trace_builder trace;
    struct time_span span;
    uint64_t traced_until;
    uint32_t traced_context;             /* one more than that of the last record */
    ARRAY(struct perf_absence) absences; /* since then; the last has no end while it lasts */
    uint32_t switch_context;             /* where it is about to leave the CPU, or 0 */
    double time_per_count;               /* of the traced event, between its last two samples */
};

struct perf_thread {
    struct profile profile;
    uint32_t number; /* from 1 */
    uint32_t pid, tid;
    uint32_t command;        /* id of the name; the last, since exec changes it */
    unsigned signs;          /* of enum perf_sign */
    uint64_t samples;        /* other than at switches */
    uint64_t time_on_cpu;    /* as its switches tell, or else its samples */
    struct id_map positions; /* from a metric and a context to one more than that of the value */
    struct perf_timing timing;
};

/* Zeroed but for the first three fields, it is ready. It borrows `decoded`. */
struct perf_samples {
    struct decoded *decoded;
    const char *format;
    uint32_t markers[PERF_MARKERS]; /* the numbers that they have as scopes in the tree */

    bool has_pids;
    bool has_switches; /* see perf_samples_expect_switches() */
    uint32_t wall_metric;
    struct perf_metric traced; /* the event whose samples make the traces */
    uint64_t last_time;
    struct names commands;
    struct id_map thread_numbers;
    ARRAY(struct perf_thread *) threads;
    struct id_map parents; /* from the id of a process to that of the one that started it */
};

/* Finds or adds the metric of an event. */
bool perf_samples_add_metric(struct perf_samples *samples, const char *event, bool has_periods,
                             struct perf_metric *metric, struct error *error);

/* Says that all context switches are recorded, and adds the metric of wall time. */
bool perf_samples_expect_switches(struct perf_samples *samples, struct error *error);

/* Finds or adds a thread, which stays where it is. */
struct perf_thread *perf_samples_thread(struct perf_samples *samples, uint32_t pid, uint32_t tid);

void perf_thread_add_cost(struct perf_thread *thread, uint32_t context, uint32_t metric,
                          double cost);

struct perf_count {
    const struct perf_metric *metric;
    uint64_t period, time;
    uint32_t context;
};

void perf_samples_add(struct perf_samples *samples, struct perf_thread *thread,
                      struct perf_count count);

/* Makes the profiles, in order. Threads that have no cost get none. */
void perf_samples_finish(struct perf_samples *samples, struct bytes host);
void perf_samples_free(struct perf_samples *samples);

/* timing.c. The calls for one thread come in order of time. */

/* The thread was there at this time. */
void perf_timing_note(struct perf_samples *samples, struct perf_thread *thread, uint64_t time);
void perf_timing_add_sample(struct perf_samples *samples, struct perf_thread *thread,
                            struct perf_count count);
void perf_timing_switch_out(struct perf_samples *samples, struct perf_thread *thread, uint64_t time,
                            bool is_preempted);
void perf_timing_switch_in(struct perf_samples *samples, struct perf_thread *thread, uint64_t time);

/* Gives the thread's profile its span and trace. */
void perf_timing_finish(struct perf_samples *samples, struct perf_thread *thread);

/* processes.c: gives each thread's profile its role, and the number of its process. */
void perf_number_processes(struct perf_samples *samples);

#endif
