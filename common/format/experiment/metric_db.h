/* *.metric-db: for each profile, a dense matrix of its inclusive and exclusive costs by element.
 * The profiles of one group have the same columns. The struct owns its parts and borrows the map
 * and the staging. */
#ifndef FORMAT_EXPERIMENT_METRIC_DB_H
#define FORMAT_EXPERIMENT_METRIC_DB_H

#include "base/staging.h"
#include "base/string_list.h"
#include "format/experiment/thread_costs.h"

struct metric_db_group {
    struct column_pair *columns; /* by metric: positions in a row */
    uint32_t width;
};

struct metric_db {
    const struct element_map *map;
    struct staging *staging;
    ARRAY(struct metric_db_group) groups;
    ARRAY(uint32_t) group_of;      /* by kept profile */
    struct string_list file_names; /* by kept profile */
};

void metric_db_init(struct metric_db *db, const struct element_map *map, struct staging *staging);
void metric_db_free(struct metric_db *db);

/* Appends the MetricDBTable, which is empty for a zeroed struct. */
void metric_db_write_table(const struct metric_db *db, struct buffer *out);

bool metric_db_write_files(struct metric_db *db, unsigned jobs, struct error *error);

/* Gives each kept profile a distinct name, GROUP.PROGRAM-RANK-THREAD-HOST-PID-G.metric-db, from
 * which readers take its identity. Where Hatchet could not place the true ranks and threads, it
 * renumbers them or warns. */
void metric_db_name_files(struct string_list *names, const struct survey *survey,
                          const uint32_t *group_of);

#endif
