/* The contents of SecCallPathProfileData: the elements and their values. */
#ifndef FORMAT_EXPERIMENT_BODY_H
#define FORMAT_EXPERIMENT_BODY_H

#include "base/output.h"
#include "format/experiment/tables.h"
#include "format/experiment/thread_costs.h"

/* Everything is borrowed. */
struct body {
    const struct costs *costs;
    const struct tables *tables;
    const struct columns *columns;
    const struct element_costs *thread_costs;
    struct output *output;
};

bool body_write(struct body body, unsigned jobs, struct error *error);

#endif
