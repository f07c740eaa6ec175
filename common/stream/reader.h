/* Reads streams, in any encoding, into one dataset, and hands out their profiles one at a time.
 * Several streams are merged as they are read. Everything that it gives has been checked: ids are
 * in range, costs are finite, and a profile lists every metric that it has values of. Errors name
 * the file and the place in it. */
#ifndef STREAM_READER_H
#define STREAM_READER_H

#include "base/options.h"
#include "stream/dataset.h"

struct stream_request {
    struct operands paths; /* none, or "-", is standard input */
    struct bytes bytes;    /* if not empty, read in place of any path */
    unsigned needs;        /* stages that must have run */
    unsigned refuses; /* stages that must not have; STAGE_DROP_PROFILES if profiles are needed */
    bool skips_summaries; /* leave them out of the dataset, unless the profiles were dropped */
    bool takes_databases; /* their overlay is not refused, as hpc-overlay did not make it */
    bool warns_if_empty;  /* of a whole run in which nothing has a cost */
    bool warns_if_merged_empty; /* the same, but only of streams that had not been merged */
    bool needs_whole; /* for a final result: no shard may be missing; see stream/shards.h */
    bool takes_parts; /* the user has allowed that all the same, so it is only warned of */
    bool keeps_apart; /* merge nothing: stop at each end record, and clear unmerged trees */
};

enum stream_event {
    STREAM_FAILED,
    STREAM_PROFILE,
    STREAM_END,
};

struct stream_reader;

/* Reads as far as the first header, and sets the stages of the dataset, which must be empty. */
struct stream_reader *stream_reader_open(const struct stream_request *request,
                                         struct dataset *dataset, struct error *error);

/* When this gives a profile, the dataset holds all that it refers to. Summaries come last. */
enum stream_event stream_reader_next(struct stream_reader *reader, struct profile *profile,
                                     struct error *error);

/* Calls `visit`, which may change the profile, until the end. */
typedef bool profile_visitor(struct profile *profile, void *argument, struct error *error);
bool stream_reader_visit(struct stream_reader *reader, profile_visitor *visit, void *argument,
                         struct error *error);

/* With keeps_apart, after an end: if *found, the dataset has been made anew for the next stream. */
bool stream_reader_restart(struct stream_reader *reader, bool *found, struct error *error);

/* The sum of a metric's values, and the number of profiles, that the dataset has seen pass. */
double stream_reader_total(const struct stream_reader *reader, uint32_t metric);
uint64_t stream_reader_profiles(const struct stream_reader *reader);

void stream_reader_close(struct stream_reader *reader);

/* What `warns_if_empty` says. */
void warn_of_no_samples(void);

#endif
