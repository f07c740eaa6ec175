/* Collects the whole intervals of a GPU tracer's file, which come in any order, and makes profiles
 * of them with format/intervals.h. Times are nanoseconds. A log borrows the struct that it fills,
 * and owns the rest. */
#ifndef FORMAT_INTERVAL_LOG_H
#define FORMAT_INTERVAL_LOG_H

#include "format/decoded.h"
#include "format/intervals.h"

enum host_interval_kind {
    /* The user opens and closes a range anywhere, so it may straddle the ends of functions. */
    HOST_RANGE,
    HOST_FUNCTION,
    HOST_CALL,   /* of a runtime or the system; a sample within it takes none of its time */
    HOST_SAMPLE, /* its stack has its innermost frame too, and it needs no end */
};

struct host_interval {
    struct time_span span;
    uint64_t correlation; /* which the operations that it launches share; 0 for none */
    uint32_t scope;
    uint32_t stack; /* its callers, as a context of the log's stacks; 0 if they are unknown */
    uint32_t order; /* set by the log */
    uint8_t kind;
};

struct host_intervals {
    struct host_interval *items;
    size_t count, capacity;
};

struct logged_thread {
    uint32_t process; /* its position in the log */
    uint64_t id;
    bool is_helper;
    struct host_intervals intervals;
};

struct logged_operation {
    struct device_operation operation; /* without its launch */
    uint32_t process, device;
    uint64_t stream, correlation;
};

struct logged_process {
    uint64_t id;
    uint32_t program, host; /* ids among the scopes' names, or 0 */
    bool has_rank;
    uint32_t rank;
    struct id_map threads; /* from an id to the position + 1 */
};

struct interval_log {
    struct decoded *decoded;
    struct cct stacks;
    ARRAY(struct logged_process) processes;
    struct id_map process_numbers;
    ARRAY(struct logged_thread) threads;
    ARRAY(struct logged_operation) operations;
    uint64_t shift; /* is added to every time, modulo 2^64 */
};

void interval_log_init(struct interval_log *log, struct decoded *decoded);
void interval_log_free(struct interval_log *log);

/* Each finds or adds one. A process is known by its position; the thread is valid until the next
 * call. */
uint32_t interval_log_process(struct interval_log *log, uint64_t id);
struct logged_thread *interval_log_thread(struct interval_log *log, uint32_t process, uint64_t id);

static inline void logged_thread_add(struct logged_thread *thread, struct host_interval interval) {
    interval.order = (uint32_t)thread->intervals.count;
    array_push(&thread->intervals, interval);
}

/* How often it calls the GPU's runtime. */
size_t logged_thread_calls(const struct logged_thread *thread);

/* The scope of a function or a range, whose `module` may be empty, and that of a kernel. */
uint32_t interval_log_scope(struct interval_log *log, struct bytes name, const char *module,
                            enum region_kind region);
uint32_t interval_log_kernel(struct interval_log *log, struct bytes name);

/* Adds a profile for each thread and stream that has an interval. Unless each such process has a
 * rank, they are numbered in the order of their ids and have none. */
bool interval_log_finish(struct interval_log *log, const char *format, struct error *error);

#endif
