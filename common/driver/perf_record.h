/* Runs a program under the system's `perf record`, and reads the recording as it is made.
 *
 * The program is our own child, and waits before its exec until perf has attached to it. So it has
 * our input, output and environment, its status is ours to pass on, and it never starts if perf
 * cannot record. A process has one such run at a time. */
#ifndef DRIVER_PERF_RECORD_H
#define DRIVER_PERF_RECORD_H

#include "format/decoded.h"

#include <sys/types.h>

enum {
    /* As for env(1) and timeout(1). */
    EXIT_NOT_RECORDED = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,

    LEAST_STACK_COPY = 64,
    MOST_STACK_COPY = 65528, /* the kernel's limit */
};

struct perf_record_request {
    char *const *program; /* its words, up to a NULL */
    struct string_list events;
    unsigned frequency, stack_size;
};

struct perf_run {
    pid_t program, perf;
    int recording;       /* perf's output */
    struct buffer start; /* what has been read of that */
    int remarks;         /* a file with its messages */
    uint64_t clock_offset;
};

/* Gives EXIT_SUCCESS once the program runs, or else one of the statuses above. From then on the
 * signals that are sent to this process go to the program. */
int perf_run_start(struct perf_run *run, const struct perf_record_request *request,
                   struct error *error);

/* Returns when the program has ended, or SIGTERM has come. */
bool perf_run_read(struct perf_run *run, struct decoded *decoded, struct error *error);

/* Gives the program's exit status. If a signal ended it, the same one ends this process. */
int perf_run_wait(const struct perf_run *run);

#endif
