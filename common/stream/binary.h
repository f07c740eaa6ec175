/* The constants of the binary encoding, which hpc-cct(5) describes; private to common/stream. */
#ifndef STREAM_BINARY_H
#define STREAM_BINARY_H

#include "base/hash.h"

#define BINARY_MAGIC "\x89HPC-CCT"

enum {
    BINARY_START_SIZE = 12, /* the magic and the version */
    BLOCK_HEADER_SIZE = 16, /* type, size and checksum */
    BLOCK_MOST_SIZE = 256 << 20,
    BLOCK_ROWS = 8192, /* how many a writer puts in one */
};

enum block_type {
    BLOCK_HEADER = 1,
    BLOCK_END,
    BLOCK_TITLE,
    BLOCK_MEASUREMENT,
    BLOCK_METRIC,
    BLOCK_NAMES,
    BLOCK_SCOPES,
    BLOCK_CONTEXTS,
    BLOCK_PROFILE,
    BLOCK_VALUES,
    BLOCK_TRACE_LINKS,
    BLOCK_POPULATION,
    BLOCK_SUMMARIES,
    BLOCK_TYPES,
};

enum metric_bit {
    METRIC_BIT_PERCENT = 1 << 0,
    METRIC_BIT_MOVES = 1 << 1,
    METRIC_BIT_ADDRESS = 1 << 2,
    METRIC_BIT_LEAST = 1 << 3,
    METRIC_BIT_GREATEST = 1 << 4,
};

/* The seed makes a block that is lost, repeated or retyped show too. */
static inline uint64_t block_checksum(struct bytes payload, uint32_t position, uint32_t type) {
    return hash_bytes(payload, (uint64_t)position << 32 | type);
}

#endif
