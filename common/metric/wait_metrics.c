#include "metric/wait_metrics.h"

#define NAMES(title, waiting, delay)                                                               \
    {                                                                                              \
        title, "mpi_" waiting " (sec)", "blame_" waiting " (sec)", "delay_" delay " (sec)",        \
            "delay_" delay "_longterm (sec)"                                                       \
    }

const struct wait_names wait_names[WAIT_KINDS] = {
    [WAIT_LATE_SENDER] = NAMES("late sender", "latesender", "latesender"),
    [WAIT_LATE_RECEIVER] = NAMES("late receiver", "latereceiver", "latereceiver"),
    [WAIT_AT_BARRIER] = NAMES("wait at barrier", "barrier_wait", "barrier"),
    [WAIT_AT_ALL_TO_ALL] = NAMES("wait at N x N", "wait_nxn", "n2n"),
    [WAIT_LATE_BROADCAST] = NAMES("late broadcast", "latebroadcast", "12n"),
    [WAIT_EARLY_REDUCE] = NAMES("early reduce", "earlyreduce", "n21"),
    [WAIT_AT_FINALIZE] = {"wait at the end", "mpi_finalize_wait (sec)",
                          .blame = "blame_finalize_wait (sec)"},
};

bool metric_is_about_waiting(const struct metric *metric) {
    const char *name = metric_name_in_group(metric);
    for (const struct wait_names *of = wait_names; of < wait_names + WAIT_KINDS; of++) {
        const char *const names[] = {of->waiting, of->blame, of->delay, of->long_term_delay};
        for (size_t i = 0; i < LENGTH(names); i++) {
            if (names[i] && strcmp(names[i], name) == 0)
                return true;
        }
    }
    return strcmp(metric->description, BLAME_DESCRIPTION) == 0;
}

const char *const replay_metric_names[REPLAY_FIGURES] = {
    "replay_elapsed (sec)", "replay_ideal (sec)", "replay_greatest_useful (sec)",
    "replay_mean_useful (sec)"};
