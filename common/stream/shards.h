/* Shards: the parts of a measurement that hpc-read --shard and --block give. They may flow through
 * any filter, but a result from some of them would pass for that of the whole. */
#ifndef STREAM_SHARDS_H
#define STREAM_SHARDS_H

#include "base/options.h"
#include "stream/dataset.h"

/* --partial, for every tool that sets `needs_whole` in its stream_request. */
struct partial_options {
    struct flag_set flags;
    bool takes_parts;
};

void partial_options_init(struct partial_options *options);

/* Accepts "I/N" with I below N. */
bool shard_parse(const char *text, uint32_t *shard, uint32_t *count);

/* Whether two shards of one measurement may have a profile in common. */
bool shards_meet(const struct measurement *a, const struct measurement *b);

/* Fails if a measurement lacks shards, and names them. With --partial that is only a warning. */
bool shards_check_whole(const struct dataset *dataset, bool takes_parts, struct error *error);

enum {
    SHARDS_NAMED = 20
};

/* Numbers for a message, which shows the first few. A zeroed list is empty. */
struct shard_numbers {
    uint64_t count;
    uint32_t first[SHARDS_NAMED];
};

void shard_numbers_add(struct shard_numbers *numbers, uint32_t number);

/* Appends "1/4 3/4" for the suffix "/4", and "and 5 more" if there are. */
void shard_numbers_add_text(const struct shard_numbers *numbers, const char *suffix,
                            struct buffer *text);

#endif
