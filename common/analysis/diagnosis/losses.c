#include "analysis/diagnosis/losses.h"

#include "analysis/timeline/thread_trace.h"
#include "base/file.h"
#include "base/shorten.h"
#include "base/text.h"
#include "cct/placeholder.h"

/* The least percentages that are worth a finding. */
static const double IMBALANCE_PERCENT = 10;
static const double MPI_PERCENT = 20;
static const double OPENMP_PERCENT = 15;
static const double IO_PERCENT = 10;
static const double MEMORY_PERCENT = 10;
static const double WAITING_PERCENT = 20;
static const double OFF_CPU_PERCENT = 30;
static const double PARTIAL_PERCENT = 20;

/* A shorter run has too few samples to judge by. */
static const double LEAST_SECONDS = 0.1;
/* Every MPI program takes a moment to start. */
static const double LEAST_START_UP_SECONDS = 2;

/* What the rules look at. */
struct inquiry {
    const struct evidence *given;
    struct findings *findings;
    const struct run *run;
    uint32_t metric;
    double total, seconds_per_unit;
    struct thread_sets ranks; /* empty unless the threads ran side by side, in one run */
    bool has_traces;
    struct result calls; /* into every activity */
};

/* Takes the text over. */
static void add_finding(struct inquiry *evidence, const char *rule, double percent,
                        struct buffer *text, struct question question) {
    double seconds = percent / 100 * evidence->given->efficiency->elapsed;
    findings_add(evidence->findings, (struct finding){rule, buffer_text(text), .seconds = seconds,
                                                      .percent = percent, .evidence = question});
    array_free(text);
}

static struct question calls_into(const char *activity) {
    return (struct question){QUESTION_TABLE,
                             .words = {[ASK_BY] = "call", [ASK_ACTIVITY] = activity}};
}

static struct question blame_or(const struct inquiry *evidence, struct question without_traces) {
    return evidence->has_traces ? (struct question){QUESTION_TABLE, .words[ASK_BLAME] = ""}
                                : without_traces;
}

static const struct thread_time *time_of(const struct inquiry *evidence, size_t position) {
    const struct run_thread *thread = evidence->ranks.threads.items[position];
    return thread_is_working(thread) ? run_thread_time(evidence->run, thread, evidence->metric)
                                     : NULL;
}

static double percent_in(const struct inquiry *evidence, enum activity activity) {
    double sum = 0;
    for (size_t i = 0; i < evidence->run->times.count; i++) {
        if (evidence->run->times.items[i].metric == evidence->metric)
            sum += evidence->run->times.items[i].of[activity];
    }
    return percent_of(sum, evidence->total);
}

static void add_call(struct buffer *text, const struct place *call) {
    const size_t longest_name = 30;
    struct buffer name = {0};
    buffer_add_text(&name, call->name);
    name_shorten(&name, longest_name);
    buffer_add_text(text, buffer_text(&name));
    if (call->line)
        buffer_printf(text, " at %s:%u", path_base(call->file), call->line);
    array_free(&name);
}

/* Waiting for a thread or a process to end is no loss: that one does the work. */
static bool awaits_child(const struct place *call) {
    return call->activity == ACTIVITY_WAITING &&
           (strstr(call->name, "join") || text_starts_with(call->name, "wait") ||
            strcmp(call->name, "sigsuspend") == 0);
}

static bool is_start_up(const struct place *call) {
    return classify_function(call->name, false).mpi_kind == MPI_KIND_START_UP;
}

/* The cost of the calls into an activity that count as a loss, and the costliest of them. */
static double cost_of_calls(const struct inquiry *evidence, enum activity activity,
                            bool counts_start_up, const struct result_row **costliest) {
    double sum = 0;
    *costliest = NULL;
    for (size_t i = 0; i < evidence->calls.rows.count; i++) {
        const struct result_row *row = &evidence->calls.rows.items[i];
        if (row->place.activity != activity || awaits_child(&row->place) ||
            (!counts_start_up && is_start_up(&row->place)))
            continue;
        sum += row->exclusive.sum;
        if (!*costliest)
            *costliest = row;
    }
    return sum;
}

static void add_costliest(struct buffer *text, const struct result_row *call, double all) {
    double percent = percent_of(call->exclusive.sum, all);
    if (percent >= 99.5)
        buffer_add_text(text, ", all in ");
    else
        buffer_printf(text, ", %.0f%% of it in ", percent);
    add_call(text, &call->place);
}

static void find_costly_calls(struct inquiry *evidence) {
    const struct {
        enum activity activity;
        double least_percent;
        const char *rule, *subject;
    } rules[] = {
        {ACTIVITY_IO, IO_PERCENT, "io", "I/O"},
        {ACTIVITY_MEMORY, MEMORY_PERCENT, "memory", "Allocation"},
        {ACTIVITY_WAITING, WAITING_PERCENT, "waiting", "Waiting"},
    };
    for (size_t i = 0; i < LENGTH(rules); i++) {
        const struct result_row *costliest;
        double cost = cost_of_calls(evidence, rules[i].activity, true, &costliest);
        double percent = percent_of(cost, evidence->total);
        if (!costliest || percent < rules[i].least_percent)
            continue;
        struct buffer text = {0};
        buffer_printf(&text, "%s takes %.0f%% of the time", rules[i].subject, percent);
        add_costliest(&text, costliest, cost);
        add_finding(evidence, rules[i].rule, percent, &text,
                    calls_into(activity_name(&evidence->run->activities.rules, rules[i].activity)));
    }
}

/* OpenMP workers make no MPI calls, and would make MPI's share look small. */
static double time_of_mpi_threads(const struct inquiry *evidence) {
    double sum = 0;
    for (size_t i = 0; i < evidence->ranks.threads.count; i++) {
        const struct thread_time *time = time_of(evidence, i);
        const struct run_thread *thread = evidence->ranks.threads.items[i];
        if (time && (time->of[ACTIVITY_MPI] > 0 || thread->role == THREAD_MAIN))
            sum += thread_time_total(time);
    }
    return sum > 0 ? sum : evidence->total;
}

static void find_mpi(struct inquiry *evidence) {
    const struct result_row *costliest;
    double all = cost_of_calls(evidence, ACTIVITY_MPI, true, &costliest);
    double start_up = all - cost_of_calls(evidence, ACTIVITY_MPI, false, &costliest);
    double ranks = (double)MAX(evidence->given->totals->ranks, 1);
    bool counts_start_up = start_up * evidence->seconds_per_unit >= LEAST_START_UP_SECONDS * ranks;
    double cost = cost_of_calls(evidence, ACTIVITY_MPI, counts_start_up, &costliest);
    double callers = time_of_mpi_threads(evidence);
    if (!costliest || percent_of(cost, callers) < MPI_PERCENT)
        return;
    struct buffer text = {0};
    buffer_printf(&text, "MPI takes %.0f%% of %s", percent_of(all, callers),
                  callers < 0.99 * evidence->total ? "its threads' time" : "the time");
    add_costliest(&text, costliest, all);
    add_finding(evidence, "mpi", percent_of(cost, callers), &text,
                blame_or(evidence, calls_into("MPI")));
}

/* What a rank's OpenMP workers lose while its main thread does something else. */
struct idle_causes {
    double serial, mpi;
};

static void add_idle_causes(const struct inquiry *evidence, const struct thread_set *rank,
                            struct idle_causes *causes) {
    const struct thread_time *starter = time_of(evidence, rank->first);
    for (size_t i = 1; starter && i < rank->count; i++) {
        const struct thread_time *worker = time_of(evidence, rank->first + i);
        if (!worker)
            continue;
        double idle = worker->of[ACTIVITY_OPENMP];
        /* Not every tool records a worker's time between regions. */
        double unrecorded = fmax(thread_time_total(starter) - thread_time_total(worker), 0);
        double alone = thread_time_useful(starter) - thread_time_useful(worker) - unrecorded;
        causes->serial += fmin(fmax(alone, 0), idle);
        causes->mpi += fmin(fmax(starter->of[ACTIVITY_MPI] - worker->of[ACTIVITY_MPI], 0), idle);
    }
}

static bool find_openmp(struct inquiry *evidence) {
    double percent = percent_in(evidence, ACTIVITY_OPENMP);
    if (percent < OPENMP_PERCENT)
        return false;
    struct idle_causes causes = {0};
    for (size_t i = 0; i < evidence->ranks.list.count; i++)
        add_idle_causes(evidence, &evidence->ranks.list.items[i], &causes);
    double half = evidence->total * percent / 200;
    struct buffer text = {0};
    buffer_printf(&text, "OpenMP threads wait %.0f%% of the time", percent);
    if (causes.mpi > half)
        buffer_add_text(&text, ", mostly while the main thread is in MPI");
    else if (causes.serial > half)
        buffer_add_text(&text, ", mostly while the main thread works alone");
    add_finding(
        evidence, "openmp", percent, &text,
        blame_or(evidence, (struct question){QUESTION_TREE, .words[ASK_ACTIVITY] = "OpenMP"}));
    return true;
}

/* Useful times, each of a rank or a thread. */
struct work_spread {
    double sum, greatest;
    size_t count;
    const struct run_thread *busiest;
};

static void add_work(struct work_spread *spread, double useful, const struct run_thread *thread) {
    spread->sum += useful;
    spread->count++;
    if (!spread->busiest || useful > spread->greatest) {
        spread->greatest = useful;
        spread->busiest = thread;
    }
}

/* A thread that hands all its work out and waits for it is no idle worker. */
static struct work_spread work_in_rank(const struct inquiry *evidence,
                                       const struct thread_set *rank) {
    struct work_spread spread = {0};
    for (size_t i = rank->first; i < rank->first + rank->count; i++) {
        const struct thread_time *time = time_of(evidence, i);
        if (time && time->of[ACTIVITY_WAITING] < 0.95 * thread_time_total(time))
            add_work(&spread, thread_time_useful(time), evidence->ranks.threads.items[i]);
    }
    return spread;
}

/* A rank is as late as its busiest thread. With one rank, threads are compared. */
static void find_imbalance(struct inquiry *evidence, bool has_idle_openmp) {
    const struct thread_sets *ranks = &evidence->ranks;
    bool has_ranks = ranks->list.count > 1;
    if (ranks->list.count == 0 || (!has_ranks && has_idle_openmp))
        return;
    struct work_spread spread = {0};
    for (size_t i = 0; i < ranks->list.count; i++) {
        struct work_spread threads = work_in_rank(evidence, &ranks->list.items[i]);
        if (has_ranks)
            add_work(&spread, threads.greatest, ranks->threads.items[ranks->list.items[i].first]);
        else
            spread = threads;
    }
    double greatest = spread.greatest * evidence->seconds_per_unit;
    double mean = spread.sum / (double)MAX(spread.count, 1) * evidence->seconds_per_unit;
    double percent =
        percent_of(greatest - mean, fmax(evidence->given->efficiency->elapsed, greatest));
    if (!(percent >= IMBALANCE_PERCENT) || !spread.busiest)
        return;
    struct buffer text = {0};
    buffer_printf(&text, "Load imbalance: %s %u works for ", has_ranks ? "rank" : "thread",
                  has_ranks ? spread.busiest->rank : spread.busiest->thread);
    buffer_add_seconds(&text, greatest);
    buffer_printf(&text, ", %.0f%% above the mean", percent_of(greatest - mean, mean));
    add_finding(evidence, "load-imbalance", percent, &text,
                (struct question){QUESTION_IMBALANCE, .words[ASK_ACTIVITY] = "compute"});
}

/* Communication efficiency is then low, whatever the program does. */
static void find_time_off_cpu(struct inquiry *evidence) {
    const struct efficiency *efficiency = evidence->given->efficiency;
    double percent = 100 - percent_of(efficiency->longest, efficiency->elapsed);
    bool is_one_program = efficiency->is_parallel || efficiency->threads == 1;
    if (!is_one_program || !(percent >= OFF_CPU_PERCENT))
        return;
    struct buffer text = {0};
    buffer_printf(&text,
                  "The busiest thread runs for only %.0f%% of the time (too few cores, or sleep)",
                  100 - percent);
    add_finding(evidence, "off-cpu", percent, &text, (struct question){.kind = QUESTION_TIMELINE});
}

static void find_partial_paths(struct inquiry *evidence, const struct metric_costs *costs) {
    for (size_t i = 0; i < costs->sums.cells.count; i++) {
        const struct cell *cell = &costs->sums.cells.items[i];
        if (cell->metric != evidence->metric || cct_parent(costs->tree, cell->context) != CCT_ROOT)
            continue;
        const struct scope *scope = cct_scope(costs->tree, cell->context);
        double percent = percent_of(cell->inclusive, evidence->total);
        if (scope->kind != SCOPE_ENTRY || scope->address != ENTRY_PARTIAL ||
            percent < PARTIAL_PERCENT)
            continue;
        struct buffer text = {0};
        buffer_printf(&text, "The callers of %.0f%% of the time are unknown", percent);
        add_finding(evidence, "partial-call-paths", percent, &text,
                    (struct question){QUESTION_TREE, .words[ASK_MATCH] = "^partial call"});
    }
}

static bool find_in_thread_time(struct inquiry *evidence, struct metric_costs *costs,
                                struct error *error) {
    const struct run *run = costs->run;
    if (evidence->given->efficiency->is_parallel && evidence->given->totals->runs == 1)
        thread_sets_list(&evidence->ranks, run, costs->operands, ACROSS_RANKS);
    evidence->has_traces = run_has_traces(run);
    bool done = query_run(&(struct query){.view.kind = VIEW_CALL}, costs, &evidence->calls, error);
    if (done) {
        find_mpi(evidence);
        find_imbalance(evidence, find_openmp(evidence));
        find_costly_calls(evidence);
        find_time_off_cpu(evidence);
        find_partial_paths(evidence, costs);
    }
    result_free(&evidence->calls);
    thread_sets_free(&evidence->ranks);
    return done;
}

bool find_losses(const struct evidence *evidence, struct findings *findings, struct error *error) {
    struct metric_costs *costs = evidence->costs;
    const struct metric *metric = metric_costs_lead(costs);
    struct inquiry inquiry = {evidence,
                              findings,
                              costs->run,
                              costs->metric,
                              evidence->totals->total,
                              .seconds_per_unit = metric_seconds(metric)};
    double seconds_each =
        inquiry.total * inquiry.seconds_per_unit / (double)MAX(evidence->totals->threads, 1);
    bool can_judge =
        metric_is_thread_time(metric) && !costs->contexts && seconds_each >= LEAST_SECONDS;
    return !can_judge || find_in_thread_time(&inquiry, costs, error);
}
