#include "analysis/diagnosis/losses.h"

#include "analysis/diagnosis/lateness.h"
#include "analysis/diagnosis/setup.h"
#include "analysis/query.h"
#include "analysis/timeline/thread_trace.h"
#include "base/text.h"

struct diagnosis {
    struct inquiry inquiry;
    struct findings *findings;
    struct lateness lateness;
};

/* Waiting that hides in a library call is a flaw of the caller only from twice the usual share. */
static const struct library_rule {
    enum time_kind kind;
    enum activity activity;
    const char *rule, *subject;
    double least;
} library_rules[] = {
    {TIME_IO, ACTIVITY_IO, "io", "I/O", 1},
    {TIME_MEMORY, ACTIVITY_MEMORY, "memory", "Allocation", 1},
    {TIME_SLEEP, ACTIVITY_WAITING, "waiting", "Sleep", 2},
    {TIME_EVENT, ACTIVITY_WAITING, "waiting", "Waiting", 2},
};

static void add_place(struct buffer *text, const struct found_cause *found) {
    if (!found->cause.function)
        return;
    buffer_add_text(text,
                    found->has_callees && found->is_region ? " in a parallel region of " : " in ");
    buffer_add_cause(text, found->cause);
    if (found->has_callees && !found->is_region)
        buffer_add_text(text, " and its callees");
    if (found->caller) {
        buffer_add_text(text, " as called by ");
        buffer_add_function(text, found->caller);
    }
}

/* A table has a function's library calls only in its inclusive cost, but the blame has them in its
 * own. */
static bool needs_inclusive_cost(const struct found_cause *found, bool is_blame) {
    return found->has_callees || found->is_region || (found->is_in_library && !is_blame);
}

/* Narrows the question to the cause, and has it show the mean that the finding speaks of. */
static void report(struct diagnosis *diagnosis, const char *rule, const struct found_cause *found,
                   struct question evidence, struct buffer *text) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    struct buffer name = {0};
    if (found->cause.function) {
        buffer_add_function(&name, found->cause.function);
        evidence.words[ASK_MATCH] = buffer_text(&name);
        if (evidence.kind != QUESTION_TREE &&
            needs_inclusive_cost(found, evidence.words[ASK_BLAME]))
            evidence.words[ASK_SORT] = "inclusive";
    } else if (evidence.kind == QUESTION_IMBALANCE) {
        evidence.words[ASK_BY] = "activity";
    }
    bool has_sets = evidence.words[ASK_BY] && strchr(evidence.words[ASK_BY], ',');
    if (inquiry->thread_count > inquiry->runs.count && evidence.kind != QUESTION_IMBALANCE &&
        !has_sets)
        evidence.words[ASK_STATS] = "";
    if (evidence.words[ASK_ACTIVITY] && text_starts_with(evidence.words[ASK_ACTIVITY], "MPI") &&
        inquiry->thread_count > inquiry->team_count && !has_sets)
        evidence.words[ASK_ACROSS] = "rank";
    struct finding finding = {rule, .cause = found->cause, found->seconds, .evidence = evidence};
    inquiry_report(&diagnosis->inquiry, diagnosis->findings, finding, text);
    array_free(&name);
}

static struct loss loss_of_kind(const struct inquiry *inquiry, enum time_kind kind) {
    struct loss loss = loss_make(inquiry);
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++)
        loss.seconds[context] =
            inquiry->kinds[context].kind == kind ? inquiry->typical[context] : 0;
    return loss;
}

/* Frame pointers skip the caller of a library function that has none. Where they have cut many of
 * a loss's paths, the callers on the others are not to be trusted either. */
static void drop_doubtful_callers(const struct inquiry *inquiry, struct loss *loss) {
    double total = loss_total(inquiry, loss);
    double cut = 0;
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        if (inquiry->kinds[context].is_cut && !own_code_site(&inquiry->run->own, context))
            cut += loss->seconds[context];
    }
    if (cut < total / 3)
        return;
    memset(loss->seconds, 0, cct_size(inquiry->tree) * sizeof *loss->seconds);
    loss->seconds[CCT_ROOT] = total;
}

/* A library call, by its name, with its share of a cause's time of some kinds. */
struct main_call {
    struct buffer name;
    double percent;
};

static struct main_call main_call_of(const struct inquiry *inquiry, const struct loss *loss,
                                     const struct found_cause *found) {
    const struct run *run = inquiry->run;
    double *by_function = allocate(run->functions.count, sizeof *by_function);
    double total = loss->seconds[CCT_ROOT];
    uint32_t top = 0;
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        if (loss->seconds[context] == 0 || !cause_covers(inquiry, found, context))
            continue;
        uint32_t function = run_function(run, inquiry->kinds[context].entrance);
        total += loss->seconds[context];
        by_function[function] += loss->seconds[context];
        top = by_function[function] > by_function[top] ? function : top;
    }
    struct main_call call = {.percent = percent_of(by_function[top], total)};
    if (!top || !buffer_add_call_name(&call.name, run->functions.items[top].name))
        call.name.count = 0;
    free(by_function);
    return call;
}

/* Appends ", 64% of it in MPI_Send", if a rule knows the call. */
static void add_main_call(struct buffer *text, const struct inquiry *inquiry,
                          const struct loss *loss, const struct found_cause *found) {
    struct main_call call = main_call_of(inquiry, loss, found);
    if (call.name.count && call.percent >= 99.5)
        buffer_add_text(text, ", all in ");
    else if (call.name.count)
        buffer_printf(text, ", %.0f%% of it in ", call.percent);
    if (call.name.count)
        buffer_add_function(text, buffer_text(&call.name));
    array_free(&call.name);
}

/* One rank's I/O and the others' waiting for it are one loss: they add up to that rank's time. */
static void take_waiting(struct diagnosis *diagnosis, enum time_kind kind, struct loss *loss) {
    struct imbalance *imbalance = &diagnosis->lateness.imbalance;
    for (uint32_t context = 1; context < cct_size(diagnosis->inquiry.tree); context++) {
        if (diagnosis->inquiry.kinds[context].kind != kind)
            continue;
        loss->seconds[context] +=
            imbalance->ranks.seconds[context] + imbalance->threads.seconds[context];
        loss->ranks[context] = imbalance->ranks.ranks[context];
        loss->ranks[context].margin *= 2; /* with two ranks, the waiting is half of the loss */
    }
}

static void forget_waiting(struct diagnosis *diagnosis, const struct found_cause *found,
                           enum time_kind kind) {
    struct imbalance *imbalance = &diagnosis->lateness.imbalance;
    for (uint32_t context = 1; context < cct_size(diagnosis->inquiry.tree); context++) {
        if (diagnosis->inquiry.kinds[context].kind == kind &&
            cause_covers(&diagnosis->inquiry, found, context))
            imbalance->ranks.seconds[context] = imbalance->threads.seconds[context] =
                imbalance->serial.seconds[context] = 0;
    }
}

static const char *activity_of_loss(const struct inquiry *inquiry, const struct loss *loss,
                                    const struct library_rule *rule) {
    double in_mpi = 0;
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++)
        in_mpi += activity_of(&inquiry->run->activities, context) == ACTIVITY_MPI
                      ? loss->seconds[context]
                      : 0;
    return in_mpi > loss_total(inquiry, loss) / 2
               ? "MPI:I/O"
               : activity_name(&inquiry->run->activities.rules, rule->activity);
}

static void find_library_cost(struct diagnosis *diagnosis, const struct library_rule *rule) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    /* In a build or a script, processes wait for each other's output. */
    if (inquiry->of_kind[rule->kind] == 0 || (rule->kind == TIME_EVENT && !inquiry->team_count))
        return;
    struct loss loss = loss_of_kind(inquiry, rule->kind);
    take_waiting(diagnosis, rule->kind, &loss);
    drop_doubtful_callers(inquiry, &loss);
    struct causes causes = causes_find(inquiry, &loss, rule->least * inquiry->least);
    for (const struct found_cause *found = causes.items; found < causes.items + causes.count;
         found++) {
        struct buffer text = {0};
        struct question evidence = {found->cause.function ? QUESTION_TREE : QUESTION_TABLE,
                                    .words[ASK_BY] = found->cause.function ? NULL : "call"};
        evidence.words[ASK_ACTIVITY] = activity_of_loss(inquiry, &loss, rule);
        buffer_add_text(&text, rule->subject);
        add_place(&text, found);
        buffer_add_text(&text, " takes ");
        inquiry_add_stake(inquiry, &text, found->seconds);
        if (found->rank == NO_RANK) {
            add_main_call(&text, inquiry, &loss, found);
        } else {
            buffer_printf(&text, " on rank %u, while others wait", found->rank);
            evidence.kind = QUESTION_TABLE;
            evidence.words[ASK_BY] = "function,rank";
        }
        report(diagnosis, rule->rule, found, evidence, &text);
        forget_waiting(diagnosis, found, rule->kind);
    }
    causes_free(&causes);
    loss_free(&loss);
}

/* Where there are only ranks, all waiting is theirs, and the run's sweep serves again. */
static struct question blame_of(const struct inquiry *inquiry, const char *activity) {
    bool has_threads = inquiry->thread_count > inquiry->team_count;
    return (struct question){
        QUESTION_TABLE,
        .words = {[ASK_BLAME] = "", [ASK_ACTIVITY] = has_threads ? activity : NULL}};
}

/* --imbalance shows a function's excess. That is more than the waiting if others make up for some
 * of it, or if it is spread over a rank's threads. */
static void add_excess(struct buffer *text, const struct inquiry *inquiry,
                       const struct found_cause *found, enum across across) {
    struct pattern pattern;
    struct error ignored;
    struct buffer name = {0};
    if (found->cause.function)
        buffer_add_function(&name, found->cause.function);
    if (name.count && pattern_compile(&pattern, buffer_text(&name), &ignored)) {
        struct metric_costs *costs = inquiry->evidence->costs;
        struct query query = {{.pattern = &pattern},
                              needs_inclusive_cost(found, false) ? SORT_INCLUSIVE : SORT_EXCLUSIVE,
                              .most = 1,
                              .has_statistics = true,
                              .is_imbalance = true,
                              .across = across};
        struct result result;
        if (query_run(&query, costs, &result, &ignored) && result.rows.count) {
            double excess = result.rows.items[0].excess * metric_seconds(metric_costs_lead(costs));
            if (fabs(excess - found->seconds) > found->seconds / 10) {
                buffer_add_text(text, "; the greatest excess there is ");
                buffer_add_seconds(text, excess);
            }
        }
        result_free(&result);
        pattern_free(&pattern);
    }
    array_free(&name);
}

static void find_late_ranks(struct diagnosis *diagnosis) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    bool is_blamed = diagnosis->lateness.are_ranks_blamed;
    struct causes causes =
        causes_find(inquiry, &diagnosis->lateness.imbalance.ranks, inquiry->least);
    for (const struct found_cause *found = causes.items; found < causes.items + causes.count;
         found++) {
        struct buffer text = {0};
        buffer_add_text(&text, "Load imbalance");
        add_place(&text, found);
        buffer_add_text(&text, ": ranks wait a mean of ");
        inquiry_add_stake(inquiry, &text, found->seconds);
        if (found->rank != NO_RANK)
            buffer_printf(&text, " for rank %u", found->rank);
        else
            buffer_add_text(&text, is_blamed ? " for each other" : " for the slowest");
        lateness_add_wait_states(inquiry, found, &text);
        if (!is_blamed)
            add_excess(&text, inquiry, found, ACROSS_RANKS_IF_MANY);
        report(diagnosis, "load-imbalance", found,
               is_blamed ? blame_of(inquiry, "MPI") : (struct question){.kind = QUESTION_IMBALANCE},
               &text);
    }
    causes_free(&causes);
}

/* A stripped runtime that is entered by a tail call does not say what a thread waits for. */
static bool are_waits_nameless(const struct inquiry *inquiry) {
    double nameless = 0;
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        struct context_activity found = inquiry->run->activities.of_context.items[context];
        if (found.activity == ACTIVITY_OPENMP && !found.sync &&
            (found.is_in_parallel_region || inquiry->kinds[context].is_cut))
            nameless += inquiry->typical[context];
    }
    return nameless > inquiry->of_kind[TIME_BARRIER] / 2;
}

static void find_idle_threads(struct diagnosis *diagnosis, bool is_serial) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    const struct imbalance *imbalance = &diagnosis->lateness.imbalance;
    bool uses_openmp = inquiry_has_openmp(inquiry);
    struct question evidence = {.kind = QUESTION_IMBALANCE};
    evidence.words[ASK_ACROSS] = inquiry->team_count > inquiry->runs.count ? "thread" : NULL;
    bool is_traced = !is_serial && diagnosis->lateness.are_threads_blamed;
    bool may_be_lock = is_traced && are_waits_nameless(inquiry);
    if (is_traced)
        evidence = blame_of(inquiry, uses_openmp ? "OpenMP" : "waiting");
    struct causes causes =
        causes_find(inquiry, is_serial ? &imbalance->serial : &imbalance->threads, inquiry->least);
    for (const struct found_cause *found = causes.items; found < causes.items + causes.count;
         found++) {
        struct buffer text = {0};
        buffer_add_text(&text, is_serial     ? "Serial code"
                               : may_be_lock ? "A lock or an imbalance"
                                             : "Load imbalance");
        add_place(&text, found);
        buffer_add_text(&text, ": threads wait a mean of ");
        inquiry_add_stake(inquiry, &text, found->seconds);
        if (!is_traced && !is_serial)
            add_excess(&text, inquiry, found, ACROSS_THREADS);
        report(diagnosis, (is_serial || may_be_lock) && uses_openmp ? "openmp" : "load-imbalance",
               found, evidence, &text);
    }
    causes_free(&causes);
}

/* To hand a lock on is a cost of contention too. But that is often a tail call, which hides the
 * function that held the lock, so only the calls that take it say where it is. */
static struct loss loss_at_locks(const struct inquiry *inquiry, bool *is_openmp) {
    struct loss loss = loss_of_kind(inquiry, TIME_LOCK);
    double taking = 0;
    double in_openmp = 0;
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        if (loss.seconds[context] > 0 &&
            strstr(inquiry_name(inquiry, inquiry->kinds[context].entrance), "unlock"))
            loss.seconds[context] = 0;
        taking += loss.seconds[context];
        if (activity_of(&inquiry->run->activities, context) == ACTIVITY_OPENMP)
            in_openmp += loss.seconds[context];
    }
    for (uint32_t context = 1; taking > 0 && context < cct_size(inquiry->tree); context++)
        loss.seconds[context] *= inquiry->of_kind[TIME_LOCK] / taking;
    *is_openmp = in_openmp > taking / 2;
    return loss;
}

static void find_contention(struct diagnosis *diagnosis) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    bool is_openmp;
    struct loss loss = loss_at_locks(inquiry, &is_openmp);
    drop_doubtful_callers(inquiry, &loss);
    /* A thread on its own has no rival. It is a library that takes these locks, for safety. */
    if (inquiry->team_count && inquiry->thread_count == inquiry->team_count)
        loss.seconds[CCT_ROOT] = 0;
    const char *activity = is_openmp ? "OpenMP" : "waiting";
    struct causes causes = causes_find(inquiry, &loss, inquiry->least);
    struct causes holders = causes_find(inquiry, &diagnosis->lateness.holders, inquiry->least / 2);
    bool knows_holder = causes.count == 1 && holders.count && holders.items[0].cause.function &&
                        holders.items[0].seconds >= 0.6 * causes.items[0].seconds;
    for (struct found_cause *found = causes.items; found < causes.items + causes.count; found++) {
        struct buffer text = {0};
        struct question evidence = {QUESTION_TREE, .words[ASK_ACTIVITY] = activity};
        if (knows_holder) {
            found->cause = holders.items[0].cause;
            found->has_callees = holders.items[0].has_callees;
            evidence = blame_of(inquiry, activity);
        }
        buffer_add_text(&text, inquiry->team_count ? "Threads wait a mean of " : "Threads wait ");
        inquiry_add_stake(inquiry, &text, found->seconds);
        buffer_add_text(&text, knows_holder ? " for a lock that is held" : " for a lock");
        add_place(&text, found);
        report(diagnosis, is_openmp ? "openmp" : "waiting", found, evidence, &text);
    }
    causes_free(&causes);
    causes_free(&holders);
    loss_free(&loss);
}

/* The time in MPI that is certainly no waiting for another rank's work: it copies data, or its
 * calls are brief, or traces show that no rank works, or the others have not that much work to wait
 * for. */
static double proven_transfer(const struct diagnosis *diagnosis, const struct loss *loss) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    double others = (double)inquiry->team_count / (double)inquiry->runs.count - 1;
    double in_mpi = inquiry_time_in_mpi(inquiry);
    double outside =
        inquiry->evidence->efficiency->longest - in_mpi - inquiry->of_kind[TIME_START_UP];
    bool *copies = allocate(cct_size(inquiry->tree), sizeof *copies);
    double copying = 0;
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        const char *name = inquiry->run->functions.items[run_function(inquiry->run, context)].name;
        copies[context] =
            copies[cct_parent(inquiry->tree, context)] || inquiry->kinds[context].is_brief ||
            (time_is_mpi(inquiry->kinds[context].kind) &&
             (strstr(name, "memcpy") || strstr(name, "memmove") || strstr(name, "process_vm_")));
        copying += copies[context] ? loss->seconds[context] : 0;
    }
    free(copies);
    bool is_clear = inquiry->period == 0 || diagnosis->lateness.all_in_mpi >= 0.75 * in_mpi;
    return fmax(fmax(is_clear ? diagnosis->lateness.all_in_mpi : 0, copying),
                in_mpi - others * outside);
}

static struct loss loss_of_activity(const struct inquiry *inquiry, enum activity activity) {
    struct loss loss = loss_make(inquiry);
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        if (activity_of(&inquiry->run->activities, context) == activity &&
            time_is_mpi(inquiry->kinds[context].kind) &&
            inquiry->kinds[context].kind != TIME_START_UP)
            loss.seconds[context] = inquiry->typical[context];
    }
    return loss;
}

/* Where threads wait is no cause, but it is the best place to start. */
static void add_main_place(struct buffer *text, const struct inquiry *inquiry, struct loss *loss) {
    double half = loss_total(inquiry, loss) / 2;
    drop_doubtful_callers(inquiry, loss);
    struct causes places = causes_find(inquiry, loss, half);
    if (places.count && places.items[0].cause.function && places.items[0].seconds >= half) {
        buffer_add_text(text, ", most");
        add_place(text, places.items);
    }
    causes_free(&places);
}

static void find_mpi_time(struct diagnosis *diagnosis, double unexplained) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    if (unexplained < 2 * inquiry->least)
        return;
    struct loss loss = loss_of_activity(inquiry, ACTIVITY_MPI);
    bool is_mpi = loss_total(inquiry, &loss) >= inquiry_time_in_mpi(inquiry) / 2;
    if (!is_mpi) {
        loss_free(&loss);
        loss = loss_of_activity(inquiry, ACTIVITY_COMMUNICATION);
    }
    struct found_cause all = {.seconds = loss_total(inquiry, &loss)};
    bool is_transfer = inquiry->team_count && proven_transfer(diagnosis, &loss) >= all.seconds / 2;
    struct causes causes = {0};
    if (is_transfer) {
        drop_doubtful_callers(inquiry, &loss);
        causes = causes_find(inquiry, &loss, inquiry->least);
    }
    const struct found_cause *found = causes.count ? causes.items : &all;
    struct question evidence = {found->cause.function ? QUESTION_TREE : QUESTION_TABLE,
                                .words = {[ASK_BY] = found->cause.function ? NULL : "call",
                                          [ASK_ACTIVITY] = is_mpi ? "MPI" : "communication"}};
    struct buffer text = {0};
    buffer_add_text(&text, is_mpi ? "MPI" : "Communication");
    add_place(&text, found);
    if (!found->cause.function && inquiry->of_kind[TIME_START_UP] > all.seconds / 100)
        buffer_add_text(&text, " without its start-up");
    buffer_add_text(&text, " takes ");
    inquiry_add_stake(inquiry, &text, found->seconds);
    add_main_call(&text, inquiry, &loss, found);
    if (!is_transfer)
        add_main_place(&text, inquiry, &loss);
    if (is_transfer)
        buffer_add_text(&text, ", mostly with no rank late");
    else if (lateness_add_wait_states(inquiry, &(struct found_cause){.seconds = unexplained},
                                      &text))
        buffer_add_text(&text, ", for no one function");
    else if (!run_has_traces(inquiry->run))
        buffer_add_text(&text, "; traces could tell late ranks from slow transfers");
    else if (inquiry->period > 0)
        buffer_add_text(&text, "; the samples do not show why, but a Score-P trace would");
    report(diagnosis, "mpi", found, evidence, &text);
    causes_free(&causes);
    loss_free(&loss);
}

static void find_start_up(struct diagnosis *diagnosis) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    double ranks = inquiry->team_count ? 1 : (double)MAX(inquiry->evidence->totals->threads, 1);
    struct loss loss = loss_of_kind(inquiry, TIME_START_UP);
    struct found_cause all = {.seconds = inquiry->of_kind[TIME_START_UP]};
    if (all.seconds - diagnosis->lateness.imbalance.waiting >=
        fmax(2 * inquiry->least, START_UP_SECONDS * ranks)) {
        struct buffer text = {0};
        buffer_add_text(&text, "To start and end MPI takes ");
        inquiry_add_stake(inquiry, &text, all.seconds);
        add_main_call(&text, inquiry, &loss, &all);
        report(diagnosis, "mpi", &all,
               (struct question){QUESTION_TABLE,
                                 .words = {[ASK_BY] = "call", [ASK_ACTIVITY] = "MPI:start-up"}},
               &text);
    }
    loss_free(&loss);
}

static void find_openmp_time(struct diagnosis *diagnosis, double unexplained) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    if (unexplained < 2 * inquiry->least)
        return;
    struct found_cause all = {.seconds = unexplained};
    struct loss loss = loss_of_kind(inquiry, TIME_BARRIER);
    struct buffer text = {0};
    buffer_add_text(&text, "OpenMP's barriers, locks and overhead take ");
    inquiry_add_stake(inquiry, &text, all.seconds);
    if (inquiry->team_count)
        buffer_add_text(&text, " that no thread's extra work explains");
    add_main_place(&text, inquiry, &loss);
    report(diagnosis, "openmp", &all,
           (struct question){QUESTION_TREE, .words[ASK_ACTIVITY] = "OpenMP"}, &text);
    loss_free(&loss);
}

static bool diagnose(struct diagnosis *diagnosis, struct error *error) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    struct lateness *lateness = &diagnosis->lateness;
    find_flaws_of_measurement(inquiry, diagnosis->findings);
    if (!lateness_find(lateness, inquiry, error))
        return false;
    bool lacks_cores =
        find_lack_of_cores(inquiry, lateness_left_in_mpi(lateness, inquiry), diagnosis->findings);
    if (!lacks_cores)
        lateness_consult_traces(lateness, inquiry);
    double in_mpi = lateness_left_in_mpi(lateness, inquiry);
    double idle = lateness_left_idle(lateness, inquiry);
    for (size_t i = 0; i < LENGTH(library_rules); i++)
        find_library_cost(diagnosis, &library_rules[i]);
    find_late_ranks(diagnosis);
    find_idle_threads(diagnosis, true);
    find_idle_threads(diagnosis, false);
    if (lacks_cores)
        return true;
    find_time_off_cpu(
        inquiry,
        lateness->are_threads_blamed ? loss_total(inquiry, &lateness->imbalance.threads) : 0,
        diagnosis->findings);
    find_contention(diagnosis);
    find_mpi_time(diagnosis, in_mpi);
    find_start_up(diagnosis);
    find_openmp_time(diagnosis, idle);
    return true;
}

bool find_losses(const struct evidence *evidence, struct findings *findings, struct error *error) {
    if (!inquiry_is_possible(evidence))
        return true;
    struct diagnosis diagnosis = {.findings = findings};
    bool done = inquiry_init(&diagnosis.inquiry, evidence, error) && diagnose(&diagnosis, error);
    lateness_free(&diagnosis.lateness);
    inquiry_free(&diagnosis.inquiry);
    return done;
}
