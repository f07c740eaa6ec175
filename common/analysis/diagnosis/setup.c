#include "analysis/diagnosis/setup.h"

#include "analysis/timeline/thread_trace.h"
#include "base/file.h"
#include "base/text.h"
#include "cct/off_cpu.h"

/* Timing a call takes about a tenth of this. */
static const double SHORT_CALL_SECONDS = 1e-6;
static const double LEAST_CUT_SHARE = 0.2;
static const double LEAST_CYCLES = 3e8; /* a tenth of a second */
static const double LEAST_OFF_CPU_SHARE = 0.3;
static const double SLEEP_OF_MPI_INIT = 0.3; /* seconds, in Open MPI on one host */

struct function_calls {
    double calls, seconds, typical;
};

static struct function_calls *list_calls(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    struct function_calls *list = allocate(run_function_count(run), sizeof *list);
    for (size_t i = 0; i < run->sums.count; i++) {
        struct value own = run->sums.items[i];
        struct function_calls *function =
            &list[run_function(run, own_code_at(&run->own, own.context).frame)];
        if (activity_of(&run->activities, own.context) != ACTIVITY_COMPUTE)
            continue;
        if (own.metric == inquiry->evidence->costs->calls)
            function->calls += own.cost;
        if (own.metric == inquiry->metric) {
            function->seconds += own.cost * inquiry->unit;
            function->typical += inquiry->typical[own.context];
        }
    }
    return list;
}

static void add_count(struct buffer *text, double count) {
    bool is_huge = count >= 1e9;
    if (count >= 1e6)
        buffer_printf(text, "%.3g %s", count / (is_huge ? 1e9 : 1e6),
                      is_huge ? "billion" : "million");
    else
        buffer_printf(text, "%.0f", count);
}

static void find_short_calls(const struct inquiry *inquiry, struct findings *findings) {
    const struct run *run = inquiry->run;
    struct function_calls *list = list_calls(inquiry);
    struct finding finding = {"instrumentation", .is_about_setup = true};
    uint32_t worst = 0;
    size_t count = 0;
    for (uint32_t function = 1; function < run_function_count(run); function++) {
        if (!(list[function].seconds < SHORT_CALL_SECONDS * list[function].calls))
            continue;
        finding.seconds += list[function].typical;
        count += list[function].typical >= inquiry->least / 100;
        worst = !worst || list[function].calls > list[worst].calls ? function : worst;
    }
    if (finding.seconds >= inquiry->least) {
        struct place place = run_function_place(run, worst);
        struct buffer text = {0};
        finding.cause = (struct cause){place.name, place.file, place.line};
        finding.evidence = (struct question){QUESTION_TABLE, .words[ASK_BY] = "function"};
        finding.evidence.words[ASK_STATS] = inquiry->thread_count > 1 ? "" : NULL;
        buffer_add_text(&text, "Filter ");
        buffer_add_cause(&text, finding.cause);
        buffer_add_text(&text, " from the instrumentation: it has ");
        add_count(&text, list[worst].calls);
        buffer_printf(&text, " calls of %.0f ns, and %s ",
                      1e9 * list[worst].seconds / list[worst].calls,
                      count > 1 ? "calls under 1 us take" : "they take");
        if (inquiry->thread_count > 1)
            buffer_add_text(&text, "a mean of ");
        inquiry_add_stake(inquiry, &text, finding.seconds);
        inquiry_report(inquiry, findings, finding, &text);
    }
    free(list);
}

/* It costs the program nothing, so it comes after the findings that do. */
static void report_gap(struct findings *findings, const char *rule, double percent, char *text,
                       struct question evidence) {
    findings_add(findings, (struct finding){rule, text, .seconds = NAN, percent, evidence,
                                            .is_remark = true});
    free(text);
}

/* `shares` has the part of the total that each context costs by itself. */
static void find_cut_paths(const struct run *run, const struct context_time *kinds,
                           const double *shares, struct findings *findings) {
    double cut = 0;
    for (uint32_t context = 1; context < cct_size(&run->dataset.tree); context++)
        cut += kinds[context].is_cut ? shares[context] : 0;
    if (cut >= LEAST_CUT_SHARE)
        report_gap(
            findings, "partial-call-paths", 100 * cut,
            format_string("The callers of %.0f%% of the time are unknown; perf needs "
                          "--call-graph dwarf or hpc-record, and for large frames more stack",
                          100 * cut),
            (struct question){QUESTION_TREE, .words[ASK_MATCH] = "^partial call"});
}

static void find_bare_python(const struct run *run, const double *shares,
                             struct findings *findings) {
    const struct cct *tree = &run->dataset.tree;
    bool *is_interpreted = allocate(cct_size(tree), sizeof *is_interpreted);
    bool has_script = false;
    double interpreted = 0;
    for (uint32_t context = 1; context < cct_size(tree) && !has_script; context++) {
        struct place frame = run_function_place(run, run_function(run, context));
        has_script = text_ends_with(frame.file, ".py") || text_starts_with(frame.name, "py::");
        is_interpreted[context] =
            is_interpreted[cct_parent(tree, context)] ||
            run->activities.of_scope.items[cct_scope_id(tree, context)].is_interpreter;
        interpreted += is_interpreted[context] ? shares[context] : 0;
    }
    free(is_interpreted);
    if (!has_script && interpreted > 0.5)
        report_gap(findings, "python-frames", 100 * interpreted,
                   format_string("Python runs %.0f%% of the time, and its functions are unknown; "
                                 "use hpcrun -a python, or with perf python -X perf (3.12 on)",
                                 100 * interpreted),
                   (struct question){QUESTION_TABLE,
                                     .words = {[ASK_BY] = "module", [ASK_SORT] = "inclusive"}});
}

static void find_gaps(const struct run *run, const struct context_time *kinds, uint32_t metric,
                      struct findings *findings) {
    double *shares = run_list_costs(run, metric, 1 / run->totals.items[metric]);
    find_cut_paths(run, kinds, shares, findings);
    find_bare_python(run, shares, findings);
    free(shares);
}

void find_flaws_of_measurement(const struct inquiry *inquiry, struct findings *findings) {
    if (inquiry->evidence->costs->calls != NO_METRIC)
        find_short_calls(inquiry, findings);
    find_gaps(inquiry->run, inquiry->kinds, inquiry->evidence->costs->metric, findings);
}

static bool counts_cycles(const struct metric *metric) {
    const char *name = metric_name_in_group(metric);
    return text_starts_with(name, "cycles") || text_starts_with(name, "cpu-cycles");
}

bool find_gaps_in_cycles(const struct evidence *evidence, struct findings *findings,
                         struct error *error) {
    const struct metric *metric = metric_costs_lead(evidence->costs);
    (void)error;
    if (!metric_is_cost(metric) || !counts_cycles(metric) || evidence->costs->contexts ||
        evidence->totals->total < LEAST_CYCLES)
        return true;
    struct context_time *kinds = time_kinds_list(evidence->run);
    find_gaps(evidence->run, kinds, evidence->costs->metric, findings);
    free(kinds);
    return true;
}

/* What a run shows of its cores, in seconds of a typical thread. */
struct core_signs {
    double preempted;
    double in_mpi, yielding; /* the second is Open MPI's, and a part of the first */
};

/* Its progress loop ends in a tail call, so the caller can be in any of its libraries. */
static bool is_called_by_open_mpi(const struct inquiry *inquiry, uint32_t context) {
    const struct run *run = inquiry->run;
    uint32_t caller = own_code_at(&run->own, cct_parent(inquiry->tree, context)).frame;
    struct place place = run_function_place(run, run_function(run, caller));
    const char *module = path_base(place.module);
    return text_starts_with(place.name, "ompi_") || text_starts_with(place.name, "opal_") ||
           text_starts_with(module, "libopen-pal") || text_starts_with(module, "mca_");
}

static struct core_signs signs_of(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    struct core_signs signs = {0};
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        const char *name = run_function_name(run, run_function(run, context));
        bool is_in_mpi = time_is_mpi(inquiry->kinds[context].kind) &&
                         inquiry->kinds[context].kind != TIME_START_UP;
        signs.in_mpi += is_in_mpi ? inquiry->typical[context] : 0;
        /* A thread that hands a lock on often loses its core to the one that it wakes. */
        if (strcmp(name, PREEMPTED_NAME) == 0 && inquiry->kinds[context].kind != TIME_LOCK)
            signs.preempted += inquiry->inclusive[context];
        if (is_in_mpi && text_ends_with(name, "sched_yield") &&
            is_called_by_open_mpi(inquiry, context))
            signs.yielding += inquiry->inclusive[context];
    }
    return signs;
}

/* The least time for which a thread with much of the work is off the CPU, within its own life. */
static double least_off_cpu(const struct inquiry *inquiry, const struct teams *teams) {
    const struct team *team = teams->list.items;
    double least = INFINITY;
    for (size_t i = team->first; i < team->first + team->count; i++) {
        const struct team_member *member = &teams->members.items[i];
        if (thread_time_useful(member->time) < team->greatest / 2)
            continue;
        struct time_span life = thread_span(member->thread);
        least = fmin(least, (double)(life.end - life.start) / 1e9 -
                                thread_time_total(member->time) * inquiry->unit);
    }
    return least;
}

/* In CPU time: for how long even the busiest thread is off the CPU, within its own life. */
static double time_off_cpu(const struct inquiry *inquiry) {
    const struct efficiency *efficiency = inquiry->evidence->efficiency;
    if (!efficiency->is_elapsed_from_traces || !efficiency->busiest || !inquiry->team_count)
        return 0;
    struct time_span life = thread_span(efficiency->busiest);
    return fmax((double)(life.end - life.start) / 1e9 - efficiency->longest, 0);
}

static void report_cores(const struct inquiry *inquiry, struct findings *findings,
                         struct finding finding, struct buffer *text) {
    finding.is_about_setup = strcmp(finding.rule, "too-few-cores") == 0;
    inquiry_add_stake(inquiry, text, finding.seconds);
    inquiry_report(inquiry, findings, finding, text);
}

bool find_lack_of_cores(const struct inquiry *inquiry, double waiting, struct findings *findings) {
    struct core_signs signs = signs_of(inquiry);
    struct buffer text = {0};
    double off_cpu = time_off_cpu(inquiry);
    struct finding finding = {"too-few-cores", .seconds = signs.preempted};
    finding.evidence = (struct question){QUESTION_TABLE, .words[ASK_MATCH] = PREEMPTED_NAME};
    finding.evidence.words[ASK_STATS] = inquiry->thread_count > 1 ? "" : NULL;
    if (signs.preempted >= 2 * inquiry->least) {
        buffer_add_text(&text, "Too few cores, or a bad binding: threads wait for a core for ");
        report_cores(inquiry, findings, finding, &text);
        return true;
    }
    if (signs.yielding > signs.in_mpi / 2 && fmax(waiting, off_cpu) >= 2 * inquiry->least) {
        buffer_printf(
            &text,
            "Too few cores, it seems: Open MPI yields the CPU in %.0f%% of its time, and ranks %s ",
            percent_of(signs.yielding, signs.in_mpi),
            off_cpu > waiting ? "are off it for" : "wait");
        finding.seconds = fmax(waiting, off_cpu);
        finding.evidence.words[ASK_STATS] = NULL;
        finding.evidence.words[ASK_MATCH] = "sched_yield";
        finding.evidence.words[ASK_ACTIVITY] = "MPI";
        finding.evidence.words[ASK_SORT] = "inclusive";
        if (off_cpu > waiting)
            finding.evidence = (struct question){.kind = QUESTION_EFFICIENCY};
        report_cores(inquiry, findings, finding, &text);
        return true;
    }
    return false;
}

void find_time_off_cpu(const struct inquiry *inquiry, double explained, struct findings *findings) {
    double off_cpu = time_off_cpu(inquiry);
    /* A main thread that waits for its workers to end loses nothing. */
    if (off_cpu > 0 && inquiry->team_count == 1)
        off_cpu = fmin(off_cpu, least_off_cpu(inquiry, inquiry->runs.items));
    double start_up = inquiry->team_count > 1 ? SLEEP_OF_MPI_INIT : 0;
    if (off_cpu - explained - start_up < LEAST_OFF_CPU_SHARE * inquiry->whole)
        return;
    off_cpu = inquiry->whole - inquiry->evidence->efficiency->longest;
    struct buffer text = {0};
    buffer_add_text(&text, "Sleep, locks or too few cores (wall time would tell which) keep even "
                           "the busiest thread off the CPU for ");
    report_cores(
        inquiry, findings,
        (struct finding){"off-cpu", .seconds = off_cpu, .evidence = {.kind = QUESTION_EFFICIENCY}},
        &text);
}
