/* The fields of a sample, and those that say when and in which thread any other record was written.
 * Which of them are there is up to its event. Private to the codec. */
#ifndef FORMAT_PERF_DATA_SAMPLE_FIELDS_H
#define FORMAT_PERF_DATA_SAMPLE_FIELDS_H

#include "format/perf/data/recording_header.h"

enum perf_sample_field {
    PERF_HAS_IP = 1 << 0,
    PERF_HAS_TID = 1 << 1,
    PERF_HAS_TIME = 1 << 2,
    PERF_HAS_ADDR = 1 << 3,
    PERF_HAS_READ = 1 << 4,
    PERF_HAS_CALLCHAIN = 1 << 5,
    PERF_HAS_ID = 1 << 6,
    PERF_HAS_CPU = 1 << 7,
    PERF_HAS_PERIOD = 1 << 8,
    PERF_HAS_STREAM_ID = 1 << 9,
    PERF_HAS_RAW = 1 << 10,
    PERF_HAS_BRANCH_STACK = 1 << 11,
    PERF_HAS_REGS_USER = 1 << 12,
    PERF_HAS_STACK_USER = 1 << 13,
    PERF_HAS_IDENTIFIER = 1 << 16,
};

enum {
    PERF_BRANCH_SIZE = 24, /* from, to and flags */
    PERF_REGS_ABI_64 = 2,
};

struct perf_stamp {
    struct perf_event *event; /* NULL if the record is of none that is known */
    uint32_t pid, tid;
    uint64_t time; /* 0 if it has none */
};

/* It points into the record. */
struct perf_sample {
    struct perf_stamp stamp;
    unsigned cpumode;
    uint64_t ip, period;
    struct bytes counters; /* of its group, each `counter_size` bytes from its value on */
    size_t counter_size, counter_id_offset;
    struct bytes callchain;
    bool has_called_branches;
    struct bytes branches; /* the calls that the LBR holds, from the innermost */
    uint64_t abi;
    struct bytes registers, stack;
};

/* Of one of the kernel's records. */
struct perf_stamp perf_read_stamp(struct perf_header *header, const struct perf_record *record);

/* False if the record is too short for its fields, or is of no known event. */
bool perf_read_sample(struct perf_header *header, const struct perf_record *record,
                      struct perf_sample *sample);

#endif
