/* *.metric-db: for each profile, a dense matrix of its inclusive and exclusive costs by element.
 * All files have the same columns, whatever their group, as Hatchet reads no others. The struct
 * owns its arrays and borrows the rest. */
#ifndef FORMAT_EXPERIMENT_WRITE_METRIC_DB_H
#define FORMAT_EXPERIMENT_WRITE_METRIC_DB_H

#include "base/output.h"
#include "base/string_list.h"
#include "format/experiment/write/thread_costs.h"

struct metric_db {
    const struct element_map *map;
    struct staging *staging;
    const struct experiment_writing *writing;
    ARRAY(struct column_pair) columns; /* by metric: positions in a row */
    uint32_t width;
    struct string_list file_names; /* by kept profile, and then those of the fillers */
};

void metric_db_init(struct metric_db *db, const struct element_map *map, struct staging *staging,
                    struct experiment_writing *writing);
void metric_db_free(struct metric_db *db);

/* Appends the MetricDBTable, which is empty for a zeroed struct. */
void metric_db_write_table(const struct metric_db *db, struct buffer *out);

bool metric_db_write_files(struct metric_db *db, unsigned jobs, struct error *error);

/* Gives each kept profile a distinct name, from which readers take its rank and thread, and then
 * names the fillers that Hatchet needs (layout.h). */
void metric_db_name_files(struct string_list *names, const struct profile_index *index,
                          struct string_list *warnings);

#endif
