#include "analysis/usual_questions.h"

#include "analysis/timeline/thread_trace.h"

static bool has_several_threads(const struct run *run) {
    return run->keeps_values && !run->has_sums && run->threads.count > 1;
}

static bool has_thread_times(const struct run *run) {
    return run->times.count > 0 && !run->has_sums;
}

bool run_may_wait_in_traces(const struct run *run) {
    return has_several_threads(run) && run_has_traces(run);
}

static bool has_gpu(const struct run *run) {
    for (uint32_t context = 1; context < cct_size(&run->dataset.tree); context++) {
        if (activity_of(&run->activities, context) == ACTIVITY_GPU)
            return true;
    }
    return false;
}

static bool has_messages(const struct run *run) {
    return run->messages.count > 0;
}

struct usual_questions usual_questions_of(const struct run *run) {
    static const struct {
        bool (*applies)(const struct run *run); /* NULL for always */
        struct usual_question usual;
    } all[] = {
        {has_gpu, {"GPU", {.kind = QUESTION_GPU}}},
        {has_thread_times, {"Efficiency", {.kind = QUESTION_EFFICIENCY}}},
        {run_may_wait_in_traces, {"Who is waited for", {QUESTION_TABLE, .words[ASK_BLAME] = ""}}},
        {run_may_wait_in_traces,
         {"Which ranks are waited for",
          {QUESTION_TABLE, .words = {[ASK_BLAME] = "", [ASK_BY] = "rank"}}}},
        {has_messages, {"Messages", {.kind = QUESTION_MESSAGES}}},
        {has_several_threads, {"Imbalance", {.kind = QUESTION_IMBALANCE}}},
        {NULL, {"Calls of MPI, I/O and the like", {QUESTION_TABLE, .words[ASK_BY] = "call"}}},
        {NULL, {"Modules", {QUESTION_TABLE, .words[ASK_BY] = "module"}}},
    };
    struct usual_questions list = {0};
    for (size_t i = 0; i < LENGTH(all); i++) {
        if (!all[i].applies || all[i].applies(run))
            array_push(&list, all[i].usual);
    }
    return list;
}

struct question question_about(struct question question, const struct metric *metric) {
    struct question with = question;
    struct question_terms terms;
    struct error refusal;
    with.words[ASK_METRIC] = metric->name;
    return !question.words[ASK_METRIC] && question_interpret(&with, &terms, &refusal) ? with
                                                                                      : question;
}
