/* What the XML database needs to know of profiles beyond their summaries, noted as they pass. An
 * index owns its parts. */
#ifndef FORMAT_EXPERIMENT_WRITE_PROFILE_INDEX_H
#define FORMAT_EXPERIMENT_WRITE_PROFILE_INDEX_H

#include "cct/spooled_values.h"
#include "cct/value_sums.h"
#include "format/experiment/write/experiment.h"

/* A profile without its values, which wait in the spool, and without its trace links. */
struct kept_profile {
    struct profile profile;
    struct spooled_values values;
};

enum {
    CONTEXT_IS_TRACED = 1 << 0,
    CONTEXT_IS_STATEMENT = 1 << 1, /* a line or an instruction, whose cost makes a true S */
    CONTEXT_IS_PRUNED = 1 << 2,    /* it stands for what an earlier database had left out */
};

/* A return count says something of one frame alone: it has no inclusive column, and no S. */
static inline bool metric_counts_frames(const struct metric *metric) {
    return metric->moves_to_function && metric->visibility == METRIC_EXCLUSIVE_ONLY;
}

struct profile_index {
    const struct dataset *dataset;
    ARRAY(uint8_t) marks;            /* by context */
    uint64_t trace_start, trace_end; /* the start is UINT64_MAX if there are no traces */
    bool is_in_microseconds;
    bool is_pruned; /* some context is */
    bool has_sum;   /* some profile is a sum of threads */
    /* The cost of contexts other than statements, without what they enclose. */
    struct accumulator_table own_costs;
    bool keeps_profiles; /* if the options need them */
    ARRAY(struct kept_profile) profiles;
    struct spool spool;

    struct value_sums own_values; /* of the profile at hand */
};

void profile_index_init(struct profile_index *index, const struct experiment_options *options,
                        const struct dataset *dataset);
bool profile_index_add_profile(struct profile_index *index, const struct profile *profile,
                               struct error *error);

/* Gives marks to the contexts that are new. */
void profile_index_follow_tree(struct profile_index *index);

/* Replaces the values of `into` by those of a kept profile. Safe from several threads. */
bool profile_index_load_values(const struct profile_index *index, const struct kept_profile *kept,
                               struct profile *into, struct error *error);

void profile_index_free(struct profile_index *index);

#endif
