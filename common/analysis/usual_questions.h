/* The questions that the browser and the page offer beside their own views. */
#ifndef ANALYSIS_USUAL_QUESTIONS_H
#define ANALYSIS_USUAL_QUESTIONS_H

#include "analysis/question.h"

struct usual_question {
    const char *title;
    struct question question;
};

struct usual_questions {
    struct usual_question *items;
    size_t count, capacity;
};

/* Those that make sense for the run. The caller frees the array. */
struct usual_questions usual_questions_of(const struct run *run);

/* The question for this metric, unless it names one or takes none. It borrows the name. */
struct question question_about(struct question question, const struct metric *metric);

/* Whether they include the blame. */
bool run_may_wait_in_traces(const struct run *run);

#endif
