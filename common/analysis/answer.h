/* The answer to a question, as data for the report, the browser and the page to draw. An answer
 * borrows the run and the question's strings, owns the rest, and must not move. */
#ifndef ANALYSIS_ANSWER_H
#define ANALYSIS_ANSWER_H

#include "analysis/assembly.h"
#include "analysis/diagnosis/overview.h"
#include "analysis/gpu/gpu_summary.h"
#include "analysis/query_table.h"
#include "analysis/question.h"
#include "analysis/timeline/timeline.h"

/* Which of an answer's members there are to draw. Tables need no drawing of their own. */
enum answer_form {
    ANSWER_TABLES,
    ANSWER_OVERVIEW,
    ANSWER_EFFICIENCY,
    ANSWER_SOURCE,
    ANSWER_ASSEMBLY,
    ANSWER_TIMELINE,
};

struct answer_table {
    const char *key; /* in JSON; CSV has only the first table */
    struct table table;
    size_t left_out; /* by -n */
    char *if_empty;  /* a sentence to show in place of no rows, or NULL */
};

struct answer_figure {
    const char *key; /* in JSON */
    double value;
};

struct answer_request {
    struct run *run; /* read as question_add_needs() says; the blame adds a metric to it */
    struct question question;
    unsigned jobs;                           /* 0 for one for each CPU */
    const struct resolver_options *binaries; /* where they are, for a question that reads them */
};

struct answer {
    struct answer_request request;
    struct question_terms terms;
    struct activity_choice activity;
    bool *activity_contexts;   /* NULL without --activity */
    struct metric_costs costs; /* see answer_add_up_costs() */
    struct pattern *pattern;

    enum answer_form form;
    struct string_list sentences; /* to stand above the tables, without full stops */
    ARRAY(struct answer_table) tables;
    ARRAY(struct answer_figure) figures;
    struct query query; /* of the first table, or of the source's lines */
    struct result result;
    struct result detail; /* of a second table, or the costliest lines of the source */
    struct overview overview;
    struct efficiency efficiency;
    struct gpu_summary gpu;
    const char *source_file; /* as the run names it */
    struct buffer source_text;
    struct assembly assembly;
    struct timeline_request timeline; /* its drawer adds the lanes and columns that have room */
};

/* Free the answer also after a failure. */
bool answer_make(struct answer *answer, const struct answer_request *request, struct error *error);
void answer_free(struct answer *answer);

/* The rest is for the functions in the table of questions. */

question_answerer answer_overview, answer_rows, answer_efficiency, answer_source, answer_assembly,
    answer_timeline, answer_gpu, answer_messages;

static inline const char *answer_word(const struct answer *answer, enum question_option option) {
    return answer->request.question.words[option];
}

/* Sets `costs` to those of the question's metrics or of its blame, within its activity. */
bool answer_add_up_costs(struct answer *answer, struct error *error);

/* Appends the table of a query's result, for people or as data. */
void answer_add_rows(struct answer *answer, const struct query *query, const struct result *result);

#endif
