/* Which profiles and which metrics hpc-filter keeps. A zeroed selection keeps all. */
#ifndef FILTER_SELECTION_H
#define FILTER_SELECTION_H

#include "base/string_list.h"
#include "filter/helpers.h"

struct number_span {
    uint64_t first, last;
};

/* Empty stands for every number. */
struct number_set {
    struct number_span *items;
    size_t count, capacity;
};

/* Adds a list such as "0,4-7,64-". */
bool number_set_add(struct number_set *set, const char *list, struct error *error);

struct profile_selection {
    struct number_set ranks, threads;
    struct string_list programs;
    bool skips_idle;
};

/* Fails for a sum of threads if ranks or threads are selected. */
bool profile_selection_check(const struct profile_selection *selection,
                             const struct profile *profile, struct error *error);

/* With skips_idle, the activities must have followed the tree. */
bool profile_is_selected(const struct profile_selection *selection, const struct cct *tree,
                         const struct activities *activities, const struct metrics *metrics,
                         const struct profile *profile);

struct metric_selection {
    struct string_list names;
    ARRAY(uint32_t) kept; /* by metric of the input: its id in the output + 1, or 0 */
};

/* Copies the input's new metrics that are wanted, with the operands of those that are formulas. */
bool metric_selection_follow(struct metric_selection *selection, const struct metrics *input,
                             struct metrics *output, struct error *error);

/* Drops what belongs to the other metrics, and gives the rest the output's ids. */
void metric_selection_apply(const struct metric_selection *selection, struct profile *profile);

/* At the end of the input: every name must have meant something. */
bool metric_selection_check(const struct metric_selection *selection, const struct metrics *input,
                            struct error *error);

#endif
