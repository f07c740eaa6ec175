/* Everything that a stream defines apart from its profiles, which pass through one at a time. A
 * dataset owns its parts and must not move. */
#ifndef STREAM_DATASET_H
#define STREAM_DATASET_H

#include "base/string_list.h"
#include "metric/summary.h"

enum {
    STREAM_VERSION = 3
};

/* What has been done to a stream. The bits are stored in streams. */
enum stage {
    STAGE_READ = 1 << 0,
    STAGE_MERGE = 1 << 1,
    STAGE_OVERLAY = 1 << 2,
    STAGE_SUMMARIZE = 1 << 3,
    STAGE_TRACE_REWRITE = 1 << 4,
    STAGE_TRACEDB = 1 << 5,       /* the traces went to trace.db, not to *.hpctrace */
    STAGE_DROP_PROFILES = 1 << 6, /* only the tree and its summaries are left */
    STAGE_DATABASE = 1 << 7,      /* it was read from a database, with the overlay in place */

    STAGES_OF_DATABASE = STAGE_READ | STAGE_MERGE | STAGE_OVERLAY | STAGE_DATABASE,
};

/* The names of the first bits: each is a filter without its "hpc-". */
enum {
    STAGE_FILTERS = 5
};
extern const char *const stage_names[STAGE_FILTERS];

/* A directory that profiles were read from, and which share of them. */
struct measurement {
    char *directory; /* absolute, raw bytes */
    char *group;
    uint32_t shard, shard_count; /* 0 of 1 is all */
    bool is_database;
    bool is_block; /* the shard is one of hpc-read --block */
    /* Of an overlaid shard: the binaries and structure files that gave names, and those that were
     * found to be of another build. One path on each line; may be NULL. */
    char *used_files, *refused_files;
};

/* What tells the traces that hpc-trace-rewrite wrote for a stream from those of another. */
struct trace_marks {
    uint64_t last_time;
    uint64_t name_sum; /* of the hashes of the files' names */
};

struct outlined_part {
    uint64_t profile_count;
    uint64_t trace_size; /* of its lines in trace.db */
};

/* What a launcher's tasks tell the leader about their parts of a database. Merging adds them up.
 * Only the binary encoding has them, and they pass only the filters that keep the tree. */
struct part_totals {
    ARRAY(struct outlined_part) parts; /* in the order of their profiles; none in most streams */
    uint64_t column_count;
    bool misses_directory;        /* some task does not see the database's */
    ARRAY(double) magnitudes;     /* by metric */
    ARRAY(uint64_t) value_counts; /* by context */
};

struct dataset {
    unsigned stages;
    char *title; /* the first profile's program; NULL until there is one */
    ARRAY(struct measurement) measurements;
    struct names directories;     /* theirs, to tell a new one at once */
    struct string_list databases; /* those that are databases, for format/source_copies.h */
    struct names used_files, refused_files; /* of all shards, each after its directory */
    struct trace_marks traces;              /* of the profiles so far */
    struct part_totals part_totals;
    struct scopes scopes;
    struct cct tree;
    struct metrics metrics;
    struct summaries summaries;
};

void dataset_init(struct dataset *dataset);
void dataset_free(struct dataset *dataset);

/* The first title that is not empty stays. */
void dataset_offer_title(struct dataset *dataset, struct bytes title);

/* A run is named for its program, and not for what its job script ran besides. */
void dataset_offer_program(struct dataset *dataset, const struct profile *profile);

void trace_marks_add_name(struct trace_marks *marks, const char *path);

/* Notes only the files that a shard used and refused. Fails if an earlier shard disagrees. */
bool dataset_add_files(struct dataset *dataset, const struct measurement *shard,
                       struct error *error);

/* Copies the measurement. Fails for a shard that shares profiles with an earlier one, and
 * as dataset_add_files() does. */
bool dataset_add_measurement(struct dataset *dataset, const struct measurement *measurement,
                             struct error *error);

#endif
