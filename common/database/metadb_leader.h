/* The work between the steps of the tasks that write a meta.db database; see
 * database/metadb_plan.h. It follows the tree, the parts and the number of threads, and sees
 * no thread's values or trace. */
#ifndef DATABASE_METADB_LEADER_H
#define DATABASE_METADB_LEADER_H

#include "database/metadb_plan.h"
#include "database/metadb_writer.h"

/* It borrows the options, owns the rest and must not move. */
struct metadb_leader {
    struct metadb_writer writer; /* first, so that a step of the writer finds the leader */
    struct dataset dataset;
    struct db_plan plan;
    bool is_seen; /* every task sees the database's directory */

    struct db_part next_part; /* while outlines are read */
    struct cctdb_sizes sizes;
    struct output profiles, contexts;
    const struct string_list *results;
};

/* The options' directory must be new and empty: the files in it have their names from the start. */
void metadb_leader_init(struct metadb_leader *leader, const struct metadb_options *options);
void metadb_leader_free(struct metadb_leader *leader);

/* Call these in this order. Each takes the outputs of a step, by part. The first two leave `plan`
 * ready for the next step. */

/* `outlines` is one stream, merged from those of the `streams`. Writes the stream `tree`. */
bool metadb_leader_agree(struct metadb_leader *leader, const struct string_list *streams,
                         char *outlines, const char *tree, struct error *error);
bool metadb_leader_settle(struct metadb_leader *leader, const struct string_list *measures,
                          struct error *error);
bool metadb_leader_finish(struct metadb_leader *leader, const struct string_list *results,
                          struct error *error);

#endif
