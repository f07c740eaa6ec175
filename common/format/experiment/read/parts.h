/* What the files of the experiment.xml reader share. Opening a database plans its profiles; their
 * costs in *.metric-db files and their traces are read later, on any thread. Errors name the file.
 */
#ifndef FORMAT_EXPERIMENT_READ_PARTS_H
#define FORMAT_EXPERIMENT_READ_PARTS_H

#include "format/experiment/read/own_costs.h"
#include "format/experiment/read/thread_files.h"
#include "format/hpctrace/hpctrace.h"

struct measured_total {
    uint32_t metric;
    double total;
};

/* A thread with a *.metric-db file, with columns, or with only a trace; or the sum of the threads
 * that have neither file nor columns. */
struct planned_profile {
    struct thread_identity identity; /* borrows its strings */
    bool is_sum;
    uint32_t summed_threads;
    uint32_t run; /* from 0 */
    ARRAY(struct measured_total) measured;
    const struct thread_file *costs, *trace; /* may be NULL */
    struct profile values;                   /* has only those of its columns */
};

static inline void planned_profile_free(struct planned_profile *planned) {
    array_free(&planned->measured);
    profile_free(&planned->values);
}

struct xml_reader {
    const struct database *database;
    struct xml_document document;
    struct xml_metrics metrics;
    struct element_contexts contexts;
    struct thread_files files;
    struct profile sums; /* has only values: those of the Sum columns */
    ARRAY(struct planned_profile) profiles;
    ARRAY(struct trace_link) trace_links; /* of all statements, by id */
};

struct xml_workspace {
    struct own_cost_finder finder;
    struct trace_part trace;
    struct id_map trace_ids;
};

/* How far a sum of the XML's values may be off, relative to its size. */
static inline double xml_tolerance(const struct xml_document *document) {
    return document->has_long_values ? 1e-9 : 2e-5;
}

/* threads.c: plans a profile for each *.metric-db file, or else for each thread's columns. */
bool xml_plan_threads(struct xml_reader *reader, struct error *error);

/* Appends the own costs in a pair of columns, and defines the contexts of what was pruned. */
bool xml_add_column_costs(struct xml_reader *reader, struct own_cost_finder *finder,
                          const struct cost_columns *columns, struct profile *profile,
                          struct error *error);

/* Appends the values of a planned thread. */
bool xml_read_thread(const struct xml_reader *reader, const struct planned_profile *planned,
                     struct xml_workspace *workspace, struct profile *profile, struct error *error);

/* sums.c: plans profiles for the cost in the Sum columns that the planned threads lack. */
bool xml_plan_sums(struct xml_reader *reader, struct string_list *warnings, struct error *error);

/* Appends the values and the spreads of such a profile. */
bool xml_read_sum(const struct xml_reader *reader, const struct planned_profile *planned,
                  struct xml_workspace *workspace, struct profile *profile, struct error *error);

/* Appends a metric's stored statistics, less the share of the threads that have
 * profiles of their own. */
void xml_add_spreads(const struct xml_reader *reader, uint32_t metric,
                     const struct summaries *of_threads, struct profile *profile);

/* traces.c: gives each trace to its thread, and plans a profile for any other. */
void xml_plan_traces(struct xml_reader *reader);
bool xml_link_trace(const struct xml_reader *reader, const struct thread_file *trace,
                    struct xml_workspace *workspace, struct profile *profile, struct error *error);

#endif
