/* Writes the database of the legacy hpcprof: experiment.xml 2.2, *.metric-db and copied sources.
 * It borrows the options and the dataset, which must be summarized by the end. */
#ifndef FORMAT_EXPERIMENT_WRITE_EXPERIMENT_H
#define FORMAT_EXPERIMENT_WRITE_EXPERIMENT_H

#include "base/options.h"
#include "base/workers.h"
#include "format/experiment/layout.h"
#include "stream/dataset.h"

struct experiment_options {
    struct flag_set flags;           /* those that hpc-prof takes too */
    struct string_list column_lists; /* as given */
    const char *directory;           /* NULL: only the XML, on standard output */
    const char *title;               /* NULL: the dataset's */
    unsigned columns;                /* with any statistic, also XML_SUM */
    double prune_percent;            /* 0 keeps all */
    bool writes_metric_db, skips_sources;
    unsigned jobs;
};

void experiment_options_init(struct experiment_options *options);

static inline bool experiment_needs_profiles(const struct experiment_options *options) {
    return options->writes_metric_db || options->columns & XML_THREADS;
}

struct experiment;

/* Creates the directory. */
struct experiment *experiment_open(const struct experiment_options *options,
                                   const struct dataset *dataset, struct error *error);

bool experiment_add_profile(struct experiment *experiment, const struct profile *profile,
                            struct error *error);

/* What the caller lends to the writing, and what it learns from it. */
struct experiment_writing {
    struct workers *workers; /* as many as the options' jobs */
    void (*show_progress)(size_t done, size_t total, const char *what);
    struct string_list warnings; /* for the caller to show and free */
};

/* Writes everything, experiment.xml last. A database that was there is replaced. */
bool experiment_write(struct experiment *experiment, struct experiment_writing *writing,
                      struct error *error);

void experiment_free(struct experiment *experiment);

#endif
