/* The layout of an experiment.xml database, which its reader and its writer share: the names of
 * its files, the words of its XML, and the bytes of a *.metric-db file. */
#ifndef FORMAT_EXPERIMENT_LAYOUT_H
#define FORMAT_EXPERIMENT_LAYOUT_H

#include "cct/cct.h"
#include "metric/summary.h"

#define EXPERIMENT_FILE "experiment.xml"
#define METRIC_DB_EXTENSION ".metric-db"

/* hpcviewer joins the files of threads into these, and deletes them. */
#define JOINED_TRACES_FILE "experiment.mt"
bool is_joined_metric_db(const char *file_name); /* experiment.mdb or experiment-GROUP.mdb */

#define DIGITS "0123456789"

#define TREE_TAG "SecCallPathProfileData"

enum element_kind {
    ELEMENT_ROOT,        /* TREE_TAG itself */
    ELEMENT_FRAME,       /* PF */
    ELEMENT_INLINE_SITE, /* the unnamed Pr around an inlined callee */
    ELEMENT_INLINED,     /* Pr */
    ELEMENT_GUARD,       /* Pr named GUARD_NAME */
    ELEMENT_LOOP,        /* L */
    ELEMENT_CALL,        /* C */
    ELEMENT_STATEMENT,   /* S */
    ELEMENT_KINDS,
};

extern const char *const element_tags[ELEMENT_KINDS];

#define GUARD_NAME "<inline>"
#define UNKNOWN_MODULE "<unknown load module>"

/* Appends the " [MODULE]" that follows made-up names, and some others; nothing for no module. */
void add_module_suffix(struct buffer *name, const struct cct *tree, uint32_t module);

/* A pruned tree has no element for what was removed: its cost is only in the elements above. In a
 * stream that cost lies on a placeholder, a line or a loop of this name. */
#define PRUNED_NAME "<pruned>"

static inline bool context_is_pruned(const struct cct *tree, uint32_t context) {
    const struct scope *scope = cct_scope(tree, context);
    return scope->name && scope->kind != SCOPE_FUNCTION &&
           strcmp(cct_name(tree, scope->name), PRUNED_NAME) == 0;
}

/* A column is named METRIC[:STATISTIC[FIGURE_SUFFIX]][.[RANK,THREAD]][PART_SUFFIX]. */
extern const char *const part_words[SUMMARY_PARTS];    /* "inclusive" */
extern const char *const part_suffixes[SUMMARY_PARTS]; /* " (I)" */

/* What the M elements of a column hold: accumulators, which hpcviewer finishes by a formula. */
enum figure {
    FIGURE_SUM,
    FIGURE_PROFILES,
    FIGURE_SQUARES,
    FIGURE_LEAST,
    FIGURE_GREATEST,
    FIGURES,
};

extern const char *const figure_suffixes[FIGURES]; /* ":num-src", ":accum2" or "" */

/* The kinds of column that can be asked for. */
enum {
    XML_SUM = 1 << 0,
    XML_STATISTICS = 1 << 1,
    XML_PERCENT_CFVAR = 1 << 2,
    XML_THREADS = 1 << 3,
};

/* In a formula A stands for the statistic's own column, B for its squares and N for its count. */
struct xml_statistic {
    const char *name, *description;
    unsigned selected_by;
    enum figure figure;
    const char *combine, *finalize;
};

enum {
    STATISTIC_SUM = 0,
    STATISTICS = 7,
};

extern const struct xml_statistic xml_statistics[STATISTICS]; /* in the order of their columns */

static inline bool statistic_uses(const struct xml_statistic *statistic, char operand) {
    return strchr(statistic->finalize, operand) != NULL;
}

/* The `v` of a Metric. */
enum column_form {
    FORM_INCREMENTAL, /* every element has its value, as an accumulator */
    FORM_RAW,         /* only statements have values, and the viewer adds them up */
    FORM_FINAL,       /* every element has its finished value */
    FORMS,
};

extern const char *const form_words[FORMS];

/* A *.metric-db file is big-endian: the magic, the u32 numbers of rows and of columns, and the f64
 * values by rows. The element with `i` has row i - 1. */
#define METRIC_DB_MAGIC "HPCPROF-metricdb__00.10b"

enum {
    METRIC_DB_ROWS_OFFSET = 24,
    METRIC_DB_WIDTH_OFFSET = 28,
    METRIC_DB_HEADER_SIZE = 32,
};

/* A thread's file is named [GROUP.]PROGRAM-RANK-THREAD-HOST-PID[-GENERATION].EXTENSION. The parts
 * point into the name. */
struct thread_file_name {
    uint32_t group; /* only a *.metric-db file has one; otherwise 0 */
    uint32_t rank, thread;
    uint64_t pid;
    struct bytes program, host;
    struct bytes stem; /* without group and extension */
};

bool thread_file_name_parse(struct thread_file_name *parsed, const char *name, bool has_group);

/* Hatchet needs a file for every thread of every rank, and all cost in those files. So two more
 * kinds are written, with these in place of HOST: zeros for a thread that did not exist, and the
 * sum of threads that cannot be told apart. Neither is a profile. */
#define HOST_OF_FILLER "no_such_thread"
#define HOST_OF_SUM "sum_of_threads"

#endif
