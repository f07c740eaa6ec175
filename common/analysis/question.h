/* What can be asked about a run. One table, in question.c, gives each question's name, what it
 * needs, the options that it takes, and the function that answers it. */
#ifndef ANALYSIS_QUESTION_H
#define ANALYSIS_QUESTION_H

#include "analysis/query.h"

enum question_kind {
    QUESTION_OVERVIEW, /* these two have no option of their own */
    QUESTION_TABLE,
    QUESTION_EFFICIENCY,
    QUESTION_TREE,
    QUESTION_HOT_PATH,
    QUESTION_CALLERS,
    QUESTION_IMBALANCE,
    QUESTION_SOURCE,
    QUESTION_ASSEMBLY,
    QUESTION_TIMELINE,
    QUESTION_GPU,
    QUESTION_MESSAGES,
    QUESTION_KINDS,
};

/* The options that shape a question, in the order in which a command has them. */
enum question_option {
    ASK_BLAME,
    ASK_BY,
    ASK_MATCH,
    ASK_ACTIVITY,
    ASK_METRIC,
    ASK_ROWS,
    ASK_TIME,
    ASK_BINS,
    ASK_SORT,
    ASK_STATS,
    ASK_ACROSS,
    ASK_DEPTH,
    ASK_THRESHOLD,
    ASK_LOOPS,
    QUESTION_OPTIONS,
};

/* A question as the user words it, so that a finding can carry one and print it as a command:
 *
 *     (struct question){QUESTION_TABLE, .words = {[ASK_BY] = "call", [ASK_ACTIVITY] = "I/O"}}
 *
 * It borrows its strings. */
struct question {
    enum question_kind kind;
    const char *subject; /* the argument of its own option, if that has one */
    const char
        *words[QUESTION_OPTIONS];      /* each option's argument; "" for a switch; NULL if absent */
    const struct string_list *metrics; /* if there are several, of which words[ASK_METRIC] leads */
    bool is_for_data;                  /* CSV or JSON, which have all rows and figures */
};

/* What a question's words mean. Where one is absent, its field is zero. */
struct question_terms {
    enum view_kind by;
    bool is_split; /* by `split` too, which is ranks or threads */
    enum view_kind split;
    enum sort_order sort;
    enum across across;
    unsigned rows, depth, bins;
    double threshold;
    double from, to; /* seconds; `to` is infinite if it is absent */
};

/* Fails, as bad usage, for a word that means nothing or that the question does not take. */
bool question_interpret(const struct question *question, struct question_terms *terms,
                        struct error *error);

bool question_takes_several_metrics(enum question_kind kind);

/* Whether it asks how the cost of each row is spread over ranks or threads. */
bool question_wants_spread(const struct question *question);

/* Sets what a run must keep for the question, which must be sound, to be answered. */
void question_add_needs(const struct question *question, struct run_request *request);

/* Appends the options of hpc-report that ask it, quoted for a shell. */
void question_add_options(struct buffer *text, const struct question *question);

struct answer;
typedef bool question_answerer(struct answer *answer, struct error *error);

/* The table's function for that kind; analysis/answer.h calls it. */
question_answerer *question_answerer_of(enum question_kind kind);

/* The flags by which a command takes a question. It must not move. */
struct question_flags {
    struct flag list[QUESTION_KINDS + QUESTION_OPTIONS]; /* ends with a zeroed one */
    const char *subjects[QUESTION_KINDS], *words[QUESTION_OPTIONS];
    bool kinds[QUESTION_KINDS], switches[QUESTION_OPTIONS];
    struct string_list metrics;
};

void question_flags_init(struct question_flags *flags);

/* After parsing. Without a question of its own, it is the overview if that takes the options and is
 * possible, and otherwise a table. Fails for bad usage. */
bool question_flags_take(const struct question_flags *flags, bool allows_overview,
                         struct question *question, struct error *error);

#endif
