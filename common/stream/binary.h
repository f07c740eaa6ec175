/* The constants of the binary encoding, which hpc-cct(5) describes; private to common/stream. */
#ifndef STREAM_BINARY_H
#define STREAM_BINARY_H

#include "base/hash.h"
#include "cct/profile.h"

#define BINARY_MAGIC "\x89HPC-CCT"

enum {
    BINARY_START_SIZE = 12, /* the magic and the version */
    BLOCK_HEADER_SIZE = 16, /* type, size and checksum */
    BLOCK_MOST_SIZE = 256 << 20,
    BLOCK_HELD_SIZE = 1 << 20, /* of a held trace, that a writer puts in one */
    BLOCK_ROWS = 8192,         /* how many a writer puts in one */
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
    BLOCK_SPREADS,
    BLOCK_HELD_TRACE,
    BLOCK_MESSAGES,
    BLOCK_PART_TOTALS,
    BLOCK_TYPES,
};

enum metric_bit {
    METRIC_BIT_PERCENT = 1 << 0,
    METRIC_BIT_MOVES = 1 << 1,
    METRIC_BIT_ADDRESS = 1 << 2,
    METRIC_BIT_LEAST = 1 << 3,
    METRIC_BIT_GREATEST = 1 << 4,
};

/* The strings in the first part of a profile's block. */
static const enum profile_string binary_profile_strings[] = {
    PROFILE_PROGRAM, PROFILE_HOST, PROFILE_GROUP, PROFILE_FORMAT, PROFILE_PATH};

/* A block of rows is stored column by column. Each constant is where a column starts, in bytes for
 * each row, so the last of a block is the size of a row. */
enum scope_column {
    SCOPES_ADDRESS = 0,
    SCOPES_NAME = 8,
    SCOPES_FILE = 12,
    SCOPES_MODULE = 16,
    SCOPES_GROUP = 20,
    SCOPES_LINE = 24,
    SCOPES_KIND = 28,
    SCOPES_RELATION = 29,
    SCOPES_ROLE = 30,
    SCOPES_REGION = 31, /* where a row ended before version 3 */
    SCOPES_ROW_SIZE = 32,
};

enum context_column {
    CONTEXTS_DISTANCE = 0, /* from the parent's id */
    CONTEXTS_SCOPE = 4,
    CONTEXTS_ROW_SIZE = 8,
};

enum value_column {
    VALUES_COST = 0,
    VALUES_CONTEXT = 8,
    VALUES_METRIC = 12,
    VALUES_ROW_SIZE = 14,
};

enum spread_column {
    SPREADS_SUM = 0,
    SPREADS_SQUARES = 8,
    SPREADS_LEAST = 16,
    SPREADS_GREATEST = 24,
    SPREADS_CONTEXT = 32,
    SPREADS_METRIC = 36,
    SPREADS_IS_EXCLUSIVE = 38,
    SPREADS_ROW_SIZE = 39,
};

enum message_column {
    MESSAGES_COUNT = 0,
    MESSAGES_BYTES = 8,
    MESSAGES_RECEIVER = 16,
    MESSAGES_ROW_SIZE = 20,
};

enum link_column {
    LINKS_ID_STEP = 0, /* from the row before */
    LINKS_CONTEXT = 4,
    LINKS_ROW_SIZE = 8,
};

enum summary_column {
    SUMMARIES_CONTEXT_STEP = 0, /* from the row before */
    SUMMARIES_INCLUSIVE_COUNT = 4,
    SUMMARIES_EXCLUSIVE_COUNT = 8,
    SUMMARIES_METRIC = 12,
    SUMMARIES_ROW_SIZE = 14,
};

/* The seed makes a block that is lost, repeated or retyped show too. */
static inline uint64_t block_checksum(struct bytes payload, uint32_t position, uint32_t type) {
    return hash_bytes(payload, (uint64_t)position << 32 | type);
}

#endif
