#include "analysis/diagnosis/losses.h"

#include "analysis/diagnosis/lateness.h"
#include "analysis/diagnosis/sentence.h"
#include "analysis/diagnosis/setup.h"
#include "analysis/timeline/thread_trace.h"

struct diagnosis {
    struct inquiry inquiry;
    struct findings *findings;
    struct lateness lateness;
};

/* Waiting that hides in a library call is a flaw of the caller only from twice the usual share. */
static const struct library_rule {
    enum time_kind kind;
    const char *rule, *subject;
    double least;
} library_rules[] = {
    {TIME_IO, "io", "I/O", 1},
    {TIME_MEMORY, "memory", "Allocation", 1},
    {TIME_SLEEP, "waiting", "Sleep", 2},
    {TIME_EVENT, "waiting", "Waiting", 2},
};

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

/* The word for --activity that shows most of a loss. Of MPI, only its I/O is ever asked about. */
static const char *activity_of_loss(const struct inquiry *inquiry, const struct loss *loss) {
    double seconds[MOST_ACTIVITIES] = {0};
    unsigned top = 0;
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        unsigned activity = activity_of(&inquiry->run->activities, context);
        seconds[activity] += loss->seconds[context];
        top = seconds[activity] > seconds[top] ? activity : top;
    }
    return top == ACTIVITY_MPI ? "MPI:I/O" : activity_name(&inquiry->run->activities.rules, top);
}

static void find_library_cost(struct diagnosis *diagnosis, const struct library_rule *rule) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    /* In a build or a script, processes wait for each other's output. */
    if (inquiry->of_kind[rule->kind] == 0 || (rule->kind == TIME_EVENT && !inquiry->team_count))
        return;
    struct loss loss = loss_of_kind(inquiry, rule->kind);
    const char *activity = activity_of_loss(inquiry, &loss);
    take_waiting(diagnosis, rule->kind, &loss);
    drop_doubtful_callers(inquiry, &loss);
    struct causes causes = causes_find(inquiry, &loss, rule->least * inquiry->least);
    for (const struct found_cause *found = causes.items; found < causes.items + causes.count;
         found++) {
        struct buffer text = {0};
        struct question evidence = {found->cause.function ? QUESTION_TREE : QUESTION_TABLE,
                                    .words[ASK_BY] = found->cause.function ? NULL : "call"};
        evidence.words[ASK_ACTIVITY] = activity;
        buffer_add_text(&text, rule->subject);
        sentence_add_place(&text, found);
        buffer_add_text(&text, " takes ");
        inquiry_add_stake(inquiry, &text, found->seconds);
        if (found->rank == NO_RANK) {
            sentence_add_main_call(&text, inquiry, &loss, found);
        } else {
            buffer_printf(&text, " on %s %u, while others wait",
                          rank_noun(inquiry->run->has_no_ranks), found->rank);
            evidence.kind = QUESTION_TABLE;
            evidence.words[ASK_BY] = "function,rank";
        }
        sentence_report(inquiry, diagnosis->findings, rule->rule, found, evidence, &text);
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

static void find_late_ranks(struct diagnosis *diagnosis) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    bool is_blamed = diagnosis->lateness.are_ranks_blamed;
    struct causes causes =
        causes_find(inquiry, &diagnosis->lateness.imbalance.ranks, inquiry->least);
    for (const struct found_cause *found = causes.items; found < causes.items + causes.count;
         found++) {
        struct buffer text = {0};
        bool is_tracer = cct_scope(inquiry->tree, found->frame)->region == REGION_MEASUREMENT;
        buffer_add_text(&text,
                        is_tracer ? "The tracer, and not the program, pauses" : "Load imbalance");
        sentence_add_place(&text, found);
        buffer_add_text(&text, ": ranks wait a mean of ");
        inquiry_add_stake(inquiry, &text, found->seconds);
        if (found->rank != NO_RANK)
            buffer_printf(&text, " for %s %u", rank_noun(inquiry->run->has_no_ranks), found->rank);
        else
            buffer_add_text(&text, is_blamed ? " for each other" : " for the slowest");
        lateness_add_wait_states(inquiry, found, &text);
        if (!found->cause.function)
            sentence_add_greatest_part(&text, inquiry, &diagnosis->lateness.imbalance.ranks);
        struct question evidence = {.kind = QUESTION_IMBALANCE};
        if (is_blamed)
            evidence = blame_of(inquiry, "MPI");
        else
            sentence_add_excess(&text, inquiry, found, ACROSS_RANKS_IF_MANY, &evidence);
        sentence_report(inquiry, diagnosis->findings,
                        is_tracer ? "instrumentation" : "load-imbalance", found, evidence, &text);
    }
    causes_free(&causes);
}

static void find_idle_threads(struct diagnosis *diagnosis, bool is_serial) {
    const struct inquiry *inquiry = &diagnosis->inquiry;
    const struct imbalance *imbalance = &diagnosis->lateness.imbalance;
    bool uses_openmp = inquiry_has_openmp(inquiry);
    struct question usual = {.kind = QUESTION_IMBALANCE};
    usual.words[ASK_ACROSS] = inquiry->team_count > inquiry->runs.count ? "thread" : NULL;
    bool is_traced = !is_serial && diagnosis->lateness.are_threads_blamed;
    bool may_be_lock = is_traced && diagnosis->lateness.may_be_lock;
    if (is_traced)
        usual = blame_of(inquiry, uses_openmp ? "OpenMP" : "waiting");
    const struct loss *loss = is_serial ? &imbalance->serial : &imbalance->threads;
    struct causes causes = causes_find(inquiry, loss, inquiry->least);
    /* The blame took these waits for a barrier's. For a lock's, only its greatest part holds. */
    if (may_be_lock)
        causes.count = MIN(causes.count, 1);
    for (const struct found_cause *found = causes.items; found < causes.items + causes.count;
         found++) {
        struct buffer text = {0};
        struct question evidence = usual;
        buffer_add_text(&text, is_serial     ? "Serial code"
                               : may_be_lock ? "A lock or an imbalance"
                                             : "Load imbalance");
        sentence_add_place(&text, found);
        buffer_add_text(&text, ": threads wait a mean of ");
        inquiry_add_stake(inquiry, &text, found->seconds);
        if (!found->cause.function)
            sentence_add_greatest_part(&text, inquiry, loss);
        if (is_serial && uses_openmp && !found->cause.function)
            evidence = (struct question){.kind = QUESTION_EFFICIENCY};
        else if (!is_traced)
            sentence_add_excess(&text, inquiry, found, ACROSS_THREADS, &evidence);
        sentence_report(inquiry, diagnosis->findings,
                        (is_serial || may_be_lock) && uses_openmp ? "openmp" : "load-imbalance",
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
            /* In CPU time, only the traces know how long the waiting threads sleep. */
            found->seconds = fmax(found->seconds, holders.items[0].seconds);
            found->cause = holders.items[0].cause;
            found->has_callees = holders.items[0].has_callees;
            evidence = blame_of(inquiry, activity);
        }
        buffer_add_text(&text, inquiry->team_count ? "Threads wait a mean of " : "Threads wait ");
        inquiry_add_stake(inquiry, &text, found->seconds);
        buffer_add_text(&text, knows_holder ? " for a lock that is held" : " for a lock");
        sentence_add_place(&text, found);
        sentence_report(inquiry, diagnosis->findings, is_openmp ? "openmp" : "waiting", found,
                        evidence, &text);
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
        const char *name = run_function_name(inquiry->run, run_function(inquiry->run, context));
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
    sentence_add_place(&text, found);
    if (!found->cause.function && inquiry->of_kind[TIME_START_UP] > all.seconds / 100)
        buffer_add_text(&text, " without its start-up and end");
    buffer_add_text(&text, " takes ");
    inquiry_add_stake(inquiry, &text, found->seconds);
    sentence_add_main_call(&text, inquiry, &loss, found);
    bool has_states =
        !is_transfer &&
        lateness_add_wait_states(inquiry, &(struct found_cause){.seconds = unexplained}, &text);
    drop_doubtful_callers(inquiry, &loss);
    if (!found->cause.function)
        sentence_add_greatest_part(&text, inquiry, &loss);
    bool is_open = !has_states && inquiry->team_count;
    if (is_transfer)
        buffer_add_text(&text, "; most is no wait for another rank's work");
    else if (is_open && !run_has_traces(inquiry->run))
        buffer_add_text(&text, "; traces could tell late ranks from slow transfers");
    else if (is_open && inquiry->period > 0)
        buffer_add_text(&text, "; the samples do not show why, but a Score-P trace would");
    sentence_report(inquiry, diagnosis->findings, "mpi", found, evidence, &text);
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
        sentence_add_main_call(&text, inquiry, &loss, &all);
        sentence_report(
            inquiry, diagnosis->findings, "mpi", &all,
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
    struct question evidence = {QUESTION_TREE,
                                .words[ASK_ACTIVITY] = activity_of_loss(inquiry, &loss)};
    struct buffer text = {0};
    buffer_add_text(&text, inquiry_has_openmp(inquiry) || !inquiry->team_count
                               ? "OpenMP's barriers, locks and overhead take "
                               : "Barriers take ");
    inquiry_add_stake(inquiry, &text, all.seconds);
    if (inquiry->team_count)
        buffer_add_text(&text, " that no thread's extra work explains");
    if (all.seconds < 0.9 * loss_total(inquiry, &loss)) {
        buffer_add_text(&text, ", of ");
        buffer_add_seconds(&text, loss_total(inquiry, &loss));
        buffer_add_text(&text, " in all");
    }
    drop_doubtful_callers(inquiry, &loss);
    sentence_add_greatest_part(&text, inquiry, &loss);
    sentence_report(inquiry, diagnosis->findings, "openmp", &all, evidence, &text);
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
