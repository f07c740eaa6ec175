/* The contents of SecCallPathProfileData: the elements and their values. */
#ifndef FORMAT_EXPERIMENT_WRITE_BODY_H
#define FORMAT_EXPERIMENT_WRITE_BODY_H

#include "base/output.h"
#include "format/experiment/write/name_tables.h"
#include "format/experiment/write/thread_costs.h"

/* Everything is borrowed. */
struct xml_body {
    const struct element_summaries *costs;
    const struct name_tables *tables;
    const struct xml_columns *columns;
    const struct element_costs *thread_costs;
    struct output *output;
};

bool body_write(struct xml_body body, struct workers *workers, unsigned jobs, struct error *error);

#endif
