/* The metrics that the columns of experiment.xml stand for, and which column holds what. A zeroed
 * struct is empty; it owns its arrays and borrows the document's columns. */
#ifndef FORMAT_EXPERIMENT_READ_XML_METRICS_H
#define FORMAT_EXPERIMENT_READ_XML_METRICS_H

#include "format/experiment/read/document.h"
#include "format/input_format.h"

/* The columns of one metric's costs. Either may be NULL; a raw column counts as inclusive. */
struct cost_columns {
    uint32_t metric;
    struct document_column *parts[SUMMARY_PARTS];
};

struct xml_metric {
    struct document_column *figures[FIGURES][SUMMARY_PARTS]; /* over all threads; NULL if absent */
    uint32_t group; /* of measurements, counted from 1; 0 if there are no groups */
    struct sampling sampling;
};

/* The columns named METRIC.[RANK,THREAD]. */
struct column_thread {
    uint32_t rank, thread;
    ARRAY(struct cost_columns) costs;
};

/* Where a row of a *.metric-db file has a metric's costs. */
struct file_costs {
    uint32_t metric;
    const struct file_column *parts[SUMMARY_PARTS];
};

struct xml_metrics {
    ARRAY(struct xml_metric) list; /* by metric */
    ARRAY(struct column_thread) threads;
    ARRAY(struct file_costs) in_files;
};

/* Defines the database's metrics, and marks the columns of costs as wanted. `has_groups` says that
 * the *.metric-db files are of several groups. */
bool xml_metrics_define(struct xml_metrics *stored, struct xml_document *document, bool has_groups,
                        struct database *database, struct error *error);

/* Marks the columns of statistics as wanted too. False if there are none. */
bool xml_metrics_want_statistics(const struct xml_metrics *stored);

void xml_metrics_free(struct xml_metrics *stored);

#endif
