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
};

const char *const replay_metric_names[REPLAY_FIGURES] = {
    "replay_elapsed (sec)", "replay_ideal (sec)", "replay_greatest_useful (sec)",
    "replay_mean_useful (sec)"};
