/* What the three ways to take part in a meta.db database share: writing all of it (metadb.c),
 * leading tasks (metadb_leader.c) and being one (metadb_task.c). Each uses the parts that it needs.
 * The writer borrows the dataset and the options, owns the rest, and must not move. */
#ifndef DATABASE_METADB_WRITER_H
#define DATABASE_METADB_WRITER_H

#include "base/output.h"
#include "database/metadb_options.h"
#include "database/metadb_values.h"
#include "database/trace_rewriter.h"
#include "format/metadb/tracedb.h"

struct metadb_writer {
    const struct metadb_options *options;
    struct dataset *dataset;
    struct workers *workers;
    struct staging staging;

    struct db_tree db_tree;
    struct db_tuples tuples;
    struct db_values values;
    bool has_sum;

    struct db_columns columns;
    struct buffer taxonomy;
    struct transposer transposer;

    struct profiledb profiledb;
    struct cctdb cctdb;
    struct tracedb tracedb;
};

void metadb_writer_init(struct metadb_writer *writer, struct dataset *dataset,
                        const struct metadb_options *options);
void metadb_writer_free(struct metadb_writer *writer);

/* Reads the rest of the stream and finishes the tree. Of `visitors` set `pass_on` and `argument`.
 * The traces are read if it has `tracedb` or `take_line` too, and the options ask for them. */
bool metadb_writer_read(struct metadb_writer *writer, struct stream_reader *reader,
                        struct rewrite_request visitors, struct error *error);

/* For `pass_on`: the first takes who the profile is, and the second what it measured. */
bool metadb_writer_add_thread(struct metadb_writer *writer, const struct profile *profile,
                              struct error *error);
bool metadb_writer_add_values(struct metadb_writer *writer, struct profile *profile,
                              struct error *error);

/* Once all threads and their totals are known. */
bool metadb_writer_choose_columns(struct metadb_writer *writer, struct error *error);

/* Opens the transposer for these ranges. */
struct db_encoder metadb_writer_encoder(struct metadb_writer *writer, const uint32_t *range_starts,
                                        size_t range_count, void *argument);

/* Brings `profiledb` and `cctdb` as far as their finish. */
typedef bool metadb_values_step(struct metadb_writer *writer, struct error *error);

/* Completes all files. The caller commits `tracedb`, the outputs of the step, and `staging`. */
bool metadb_writer_write(struct metadb_writer *writer, metadb_values_step *write_values,
                         struct error *error);

#endif
