#include "analysis/answer.h"

#include "analysis/own_rows.h"
#include "analysis/timeline/blame.h"
#include "metric/metric.h"

enum {
    USUAL_ROWS = 20,
    USUAL_CALLER_LEVELS = 3,
    MOST_ON_SCREEN = 100, /* of a section of the overview */
};

bool answer_make(struct answer *answer, const struct answer_request *request, struct error *error) {
    *answer = (struct answer){.request = *request};
    const char *activity = answer_word(answer, ASK_ACTIVITY);
    if (!question_interpret(&request->question, &answer->terms, error) ||
        (activity &&
         !activity_choose(&request->run->activities.rules, activity, &answer->activity, error)))
        return false;
    if (activity)
        answer->activity_contexts = contexts_of_activity(request->run, answer->activity);
    return question_answerer_of(request->question.kind)(answer, error);
}

void answer_free(struct answer *answer) {
    for (size_t i = 0; i < answer->tables.count; i++) {
        table_free(&answer->tables.items[i].table);
        free(answer->tables.items[i].if_empty);
    }
    array_free(&answer->tables);
    array_free(&answer->figures);
    string_list_free(&answer->sentences);
    gpu_summary_free(&answer->gpu);
    result_free(&answer->result);
    result_free(&answer->detail);
    overview_free(&answer->overview);
    array_free(&answer->source_text);
    assembly_free(&answer->assembly);
    metric_costs_free(&answer->costs);
    if (answer->pattern)
        pattern_free(answer->pattern);
    free(answer->pattern);
    free(answer->activity_contexts);
}

/* Text has a column for each kind of blame that says more than the total does. */
static size_t list_blame_metrics(const struct answer *answer, uint32_t *metrics) {
    const double *totals = answer->request.run->totals.items + metrics[0] + 1;
    size_t certain_kinds = 0;
    size_t count = 1;
    for (size_t kind = 0; kind < BLAME_SHARED; kind++)
        certain_kinds += totals[kind] > 0;
    for (uint32_t kind = 0; kind < BLAME_KINDS; kind++) {
        if (answer->request.question.is_for_data ||
            (totals[kind] > 0 && (certain_kinds > 1 || kind >= BLAME_LOCK)))
            metrics[count++] = metrics[0] + 1 + kind;
    }
    return answer->request.question.kind == QUESTION_SOURCE ? 1 : count;
}

/* A GPU's idleness is the answer unless the host's threads keep each other waiting too. */
static bool blames_idle_gpus(struct answer *answer, uint32_t first_metric, bool is_asked_for) {
    const double least_ratio = 0.1;
    const double *totals = answer->request.run->totals.items + first_metric;
    double of_threads = 0;
    for (size_t kind = 0; kind < BLAME_KINDS; kind++)
        of_threads += totals[1 + kind];
    if (totals[BLAME_OF_IDLE_GPUS] == 0 || !activity_is_useful(answer->activity.activity))
        return false;
    bool is_of_gpus = is_asked_for || of_threads < least_ratio * totals[BLAME_OF_IDLE_GPUS];
    string_list_add(&answer->sentences,
                    is_of_gpus
                        ? "Each moment that a GPU is idle goes to what its host runs meanwhile"
                        : "For what keeps the GPUs idle, add --activity GPU");
    return is_of_gpus;
}

/* For activities that wait, --activity says whose waiting is blamed, and for the others on what. */
static bool add_up_blame(struct answer *answer, struct error *error) {
    struct run *run = answer->request.run;
    struct blame_request blame = {
        .from = answer->terms.from, .to = answer->terms.to, .jobs = answer->request.jobs};
    bool asks_for_gpus = answer->activity.activity == ACTIVITY_GPU && run_has_stream_traces(run);
    if (!asks_for_gpus)
        *(activity_is_useful(answer->activity.activity) ? &blame.working : &blame.waiting) =
            answer->activity_contexts;
    uint32_t metrics[1 + BLAME_KINDS];
    if (!run_add_blame(run, &blame, metrics, error))
        return false;
    struct cost_request request = {metrics, .metric_count = list_blame_metrics(answer, metrics)};
    if (blames_idle_gpus(answer, metrics[0], asks_for_gpus)) {
        metrics[0] += BLAME_OF_IDLE_GPUS;
        request.metric_count = 1;
    }
    return metric_costs_init(&answer->costs, run, &request, error);
}

/* Unless a metric is named, variables have a row for each of theirs. */
static bool lists_counters(const struct answer *answer) {
    return answer->terms.by == VIEW_VARIABLE && !answer_word(answer, ASK_METRIC) &&
           !question_wants_spread(&answer->request.question) && !answer->terms.is_split;
}

/* A name gives one metric, and a pattern, where several may stand, all that have cost. */
static bool add_metrics(const struct answer *answer, const char *name, struct metric_ids *chosen,
                        struct error *error) {
    const struct run *run = answer->request.run;
    if (name && question_takes_several_metrics(answer->request.question.kind) &&
        metrics_add_matches(&run->dataset.metrics, name, run->totals.items, chosen))
        return true;
    uint32_t metric;
    if (!metrics_choose(&run->dataset.metrics, name, run->totals.items, &metric, error))
        return false;
    if (metric_ids_have(chosen, metric))
        return fail(error, "the metric '%s' is given twice", name);
    array_push(chosen, metric);
    return true;
}

bool answer_add_up_costs(struct answer *answer, struct error *error) {
    const struct string_list *names = answer->request.question.metrics;
    if (answer_word(answer, ASK_BLAME))
        return add_up_blame(answer, error);
    size_t count = lists_counters(answer) ? 0 : MAX(names ? names->count : 0, 1);
    struct metric_ids metrics = {0};
    bool done = true;
    for (size_t i = 0; done && i < count; i++)
        done = add_metrics(answer, i && names ? names->items[i] : answer_word(answer, ASK_METRIC),
                           &metrics, error);
    struct cost_request request = {metrics.items, metrics.count, answer->activity_contexts,
                                   answer->activity.name};
    done = done && metric_costs_init(&answer->costs, answer->request.run, &request, error);
    array_free(&metrics);
    return done;
}

static char *say_why_empty(const struct query *query, const struct result *result) {
    if (result->below_threshold)
        return format_string(
            "No row reaches %g%% of the total; --threshold 0 shows the %zu below that.",
            query->threshold, result->below_threshold);
    if (query->view.pattern)
        return copy_string("Nothing that matches has any cost.");
    if (query->view.kind == VIEW_LOOP || query->view.kind == VIEW_VARIABLE)
        return format_string("No %s has any cost.",
                             query->view.kind == VIEW_LOOP ? "loop" : "variable");
    return copy_string("Nothing has any cost.");
}

void answer_add_rows(struct answer *answer, const struct query *query,
                     const struct result *result) {
    struct table table = answer->request.question.is_for_data
                             ? query_data_table(&answer->costs, query, result)
                             : query_text_table(&answer->costs, query, result);
    if (answer->request.question.is_for_data)
        own_rows_add_columns(&table, query, &answer->costs);
    if (answer->request.question.is_for_data && answer->costs.metric != NO_METRIC)
        table_add_unit(&table, metric_costs_lead(&answer->costs));
    array_push(&answer->tables, (struct answer_table){"rows", table, result->left_out,
                                                      say_why_empty(query, result)});
}

/* Text has the rows that matter, and data has all, with their statistics. */
static struct query usual_query(const struct answer *answer) {
    const struct question *question = &answer->request.question;
    const struct question_terms *terms = &answer->terms;
    bool is_hot_path = question->kind == QUESTION_HOT_PATH;
    bool has_paths = is_hot_path || question->kind == QUESTION_TREE;
    enum view_kind kind = question->kind == QUESTION_CALLERS ? VIEW_CALLERS
                          : has_paths                        ? VIEW_PATHS
                                                             : terms->by;
    bool is_plain = is_hot_path || view_lists_threads(kind) || lists_counters(answer) ||
                    terms->is_split || question->words[ASK_BLAME];
    bool is_cut =
        is_hot_path || (view_is_tree(kind) && !question->is_for_data && !question->words[ASK_ROWS]);
    return (struct query){
        .view = {kind, answer->pattern, .levels = terms->depth ? terms->depth : USUAL_CALLER_LEVELS,
                 .has_loops = question->words[ASK_LOOPS]},
        .sort = lists_counters(answer) ? SORT_NAME : SORT_EXCLUSIVE,
        .most = question->is_for_data || view_is_tree(kind) ? 0 : USUAL_ROWS,
        .depth = has_paths ? terms->depth : 0,
        .threshold = is_cut ? USUAL_THRESHOLD : 0,
        .is_hot_path = is_hot_path,
        .has_statistics = question_wants_spread(&answer->request.question) ||
                          (question->is_for_data && !is_plain),
        .is_imbalance = question->kind == QUESTION_IMBALANCE,
        .is_by_set = terms->is_split,
        .across = question->kind == QUESTION_IMBALANCE           ? ACROSS_RANKS_IF_MANY
                  : terms->is_split && terms->split == VIEW_RANK ? ACROSS_RANKS
                                                                 : ACROSS_THREADS,
    };
}

static struct query make_query(const struct answer *answer) {
    struct query query = usual_query(answer);
    if (answer_word(answer, ASK_SORT))
        query.sort = answer->terms.sort;
    else if (view_lists_threads(query.view.kind) && answer->pattern)
        query.sort = SORT_INCLUSIVE; /* a rank's time in MPI_Wait lies in what that calls */
    if (answer_word(answer, ASK_ROWS))
        query.most = answer->terms.rows;
    if (answer_word(answer, ASK_THRESHOLD))
        query.threshold = answer->terms.threshold;
    if (answer_word(answer, ASK_ACROSS))
        query.across = answer->terms.across;
    return query;
}

/* For people, a table of activities is followed by one of the kinds of MPI call. */
bool answer_rows(struct answer *answer, struct error *error) {
    const struct question *question = &answer->request.question;
    const char *regex = question->subject ? question->subject : question->words[ASK_MATCH];
    struct pattern pattern;
    if (!answer_add_up_costs(answer, error) || (regex && !pattern_compile(&pattern, regex, error)))
        return false;
    if (regex)
        answer->pattern = memcpy(allocate(1, sizeof pattern), &pattern, sizeof pattern);
    struct query query = answer->query = make_query(answer);
    if (!query_run(&query, &answer->costs, &answer->result, error))
        return false;
    own_rows_name_calls(&answer->result, &query, &answer->costs);
    answer_add_rows(answer, &query, &answer->result);
    if (view_lists_threads(query.view.kind))
        array_push(&answer->figures, (struct answer_figure){"mean", answer->result.set_mean});
    query.view.splits_mpi = query.view.kind == VIEW_ACTIVITY && !question->is_for_data;
    if (query.view.splits_mpi && !query_run(&query, &answer->costs, &answer->detail, error))
        return false;
    if (answer->detail.rows.count)
        answer_add_rows(answer, &query, &answer->detail);
    return true;
}

bool answer_overview(struct answer *answer, struct error *error) {
    bool is_for_data = answer->request.question.is_for_data;
    struct overview_request request = {is_for_data ? 0 : MOST_ON_SCREEN, is_for_data,
                                       .jobs = answer->request.jobs};
    if (answer_word(answer, ASK_ROWS))
        request.most_rows = answer->terms.rows;
    answer->form = ANSWER_OVERVIEW;
    return answer_add_up_costs(answer, error) &&
           overview_make(&answer->overview, &answer->costs, request, error);
}

bool answer_efficiency(struct answer *answer, struct error *error) {
    answer->form = ANSWER_EFFICIENCY;
    if (!answer_add_up_costs(answer, error))
        return false;
    answer->efficiency = efficiency_of(answer->request.run, answer->costs.metric);
    gpu_summary_make(&answer->gpu, answer->request.run, metric_costs_lead(&answer->costs)->group,
                     &answer->efficiency, answer->request.jobs);
    return efficiency_split_communication(&answer->efficiency, answer->request.run,
                                          answer->request.jobs, error);
}

bool answer_assembly(struct answer *answer, struct error *error) {
    struct question *question = &answer->request.question;
    if (!question->words[ASK_METRIC])
        question->words[ASK_METRIC] = assembly_usual_metric(answer->request.run, question->subject);
    answer->form = ANSWER_ASSEMBLY;
    return answer_add_up_costs(answer, error) &&
           assembly_make(&answer->assembly, &answer->costs, answer->request.question.subject,
                         answer->request.binaries, error);
}

bool answer_timeline(struct answer *answer, struct error *error) {
    const struct question_terms *terms = &answer->terms;
    (void)error;
    answer->form = ANSWER_TIMELINE;
    answer->timeline = (struct timeline_request){
        .from = terms->from,
        .to = terms->to,
        .columns = terms->bins,
        .most_lanes = terms->rows,
        .across = answer_word(answer, ASK_ACROSS) ? terms->across : ACROSS_RANKS_IF_MANY,
        .depth = terms->depth,
        .contexts = answer->activity_contexts,
        .jobs = answer->request.jobs};
    return true;
}
