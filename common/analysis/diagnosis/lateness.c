#include "analysis/diagnosis/lateness.h"

#include "analysis/timeline/exact_blame.h"
#include "analysis/timeline/thread_trace.h"
#include "base/message.h"

/* Samples can keep step with a program for less than this, and then show what is not there. */
static const double LEAST_SAMPLED_SECONDS = 0.1;

double lateness_left_in_mpi(const struct lateness *lateness, const struct inquiry *inquiry) {
    return inquiry_time_in_mpi(inquiry) - loss_total(inquiry, &lateness->imbalance.ranks);
}

double lateness_left_idle(const struct lateness *lateness, const struct inquiry *inquiry) {
    double loss = inquiry->evidence->efficiency->losses[FACTOR_OPENMP_REGION];
    if (!inquiry->team_count)
        return inquiry->of_kind[TIME_BARRIER];
    double idle = isnan(loss) ? inquiry->of_kind[TIME_BARRIER]
                              : loss / 100 * inquiry->whole - inquiry->of_kind[TIME_LOCK];
    return fmin(idle, inquiry->of_kind[TIME_BARRIER]) -
           loss_total(inquiry, &lateness->imbalance.threads) - lateness->doubtful;
}

/* Takes the blamed loss in place of the known one if it has at least so much, and frees the other.
 */
static bool prefer(const struct inquiry *inquiry, struct loss *known, struct loss blamed,
                   double least) {
    bool is_better = loss_total(inquiry, &blamed) >= least;
    loss_free(is_better ? known : &blamed);
    if (is_better)
        *known = blamed;
    return is_better;
}

/* What traces must explain: clearly more than the profiles do, and a good part of the waiting. */
static double least_of_traces(const struct inquiry *inquiry, const struct loss *known,
                              double waiting) {
    double more = fmax(inquiry->least, inquiry->period > 0 ? LEAST_SAMPLED_SECONDS : 0);
    return fmax(loss_total(inquiry, known) + more, waiting / 3);
}

/* Exact blame can fall on MPI itself, which is no lateness of the program's. */
static struct loss loss_of_blame(const struct inquiry *inquiry, const struct blame_sweep *sweep,
                                 enum blame_kind kind) {
    struct loss loss = loss_make(inquiry);
    double waiters = kind == BLAME_MPI ? (double)inquiry->team_count / sweep_share_of_ranks(sweep)
                                       : (double)inquiry->thread_count;
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        const struct context_blame *blame = &sweep->contexts[context];
        if (time_is_mpi(inquiry->kinds[context].kind))
            continue;
        loss.seconds[context] = blame->of[kind] / waiters;
        if (kind == BLAME_MPI)
            loss.ranks[context] = (struct vote){blame->rank.leader, blame->rank.margin / waiters};
    }
    return loss;
}

/* A trace whose messages were matched has brought its own blame, and Scalasca its delays. */
static bool take_exact_blame(struct lateness *lateness, const struct inquiry *inquiry,
                             struct error *error) {
    struct blame_sweep sweep = {{.run = inquiry->run, inquiry->kinds},
                                .contexts =
                                    allocate(cct_size(inquiry->tree), sizeof *sweep.contexts)};
    struct loss *known = &lateness->imbalance.ranks;
    bool done = exact_blame_add(&sweep, error);
    lateness->is_exact = true;
    lateness->all_in_mpi = sweep.all_in_mpi / (double)inquiry->team_count;
    lateness->are_ranks_blamed = prefer(inquiry, known, loss_of_blame(inquiry, &sweep, BLAME_MPI),
                                        0.8 * loss_total(inquiry, known));
    blame_sweep_free(&sweep);
    return done;
}

bool lateness_find(struct lateness *lateness, const struct inquiry *inquiry, struct error *error) {
    *lateness = (struct lateness){.holders = loss_make(inquiry)};
    return imbalance_find(&lateness->imbalance, inquiry, error) &&
           (!inquiry->team_count || !run_has_exact_blame(inquiry->run) ||
            take_exact_blame(lateness, inquiry, error));
}

/* Samples that beat against short steps feign turns, but then feign transfers as well. */
static void take_late_ranks(struct lateness *lateness, const struct inquiry *inquiry,
                            const struct blame_sweep *sweep) {
    struct loss *known = &lateness->imbalance.ranks;
    struct loss late = loss_of_blame(inquiry, sweep, BLAME_MPI);
    lateness->all_in_mpi = sweep->all_in_mpi / (double)inquiry->team_count;
    double least = least_of_traces(inquiry, known, inquiry_time_in_mpi(inquiry));
    if (inquiry->period > 0)
        least = fmax(least, 2 * lateness->all_in_mpi);
    lateness->are_ranks_blamed = prefer(inquiry, known, late, least);
}

/* In CPU time, threads that sleep at barriers show only in the traces. */
static double time_asleep(const struct inquiry *inquiry) {
    const double *losses = inquiry->evidence->efficiency->losses;
    if (!inquiry_has_openmp(inquiry) || isnan(losses[FACTOR_ON_CPU]))
        return 0;
    return (losses[FACTOR_ON_CPU] + losses[FACTOR_NOT_WAITING]) / 100 * inquiry->whole;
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

/* A barrier waits for what made a thread late, but a lock for what runs meanwhile. Where it may be
 * either, only the functions that are to blame in both ways remain. */
static void drop_barrier_only(const struct inquiry *inquiry, const struct blame_sweep *sweep,
                              struct loss *late) {
    const struct run *run = inquiry->run;
    ARRAY(double) support = {0}; /* by function */
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        const struct context_blame *blame = &sweep->contexts[context];
        uint32_t function = run_function(run, run_owner_frame(run, context));
        array_extend(&support, (size_t)function + 1);
        support.items[function] += blame->during_barriers - blame->of[BLAME_BARRIER] / 2;
    }
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        if (support.items[run_function(run, run_owner_frame(run, context))] < 0)
            late->seconds[context] = 0;
    }
    array_free(&support);
}

/* The profiles tell all about serial code, so only parallel regions count. A path that is cut does
 * not say whether it is in one. */
static void take_late_threads(struct lateness *lateness, const struct inquiry *inquiry,
                              const struct blame_sweep *sweep) {
    struct loss *known = &lateness->imbalance.threads;
    struct loss late = loss_of_blame(inquiry, sweep, BLAME_BARRIER);
    bool uses_openmp = inquiry_has_openmp(inquiry);
    bool has_serial_code = loss_total(inquiry, &lateness->imbalance.serial) >= inquiry->least;
    for (uint32_t context = 1; uses_openmp && context < cct_size(inquiry->tree); context++) {
        bool is_serial = !inquiry->kinds[context].is_cut || has_serial_code;
        if (!inquiry->run->activities.of_context.items[context].is_in_parallel_region && is_serial)
            late.seconds[context] = 0;
    }
    double blamed = loss_total(inquiry, &late);
    lateness->may_be_lock = are_waits_nameless(inquiry);
    if (lateness->may_be_lock)
        drop_barrier_only(inquiry, sweep, &late);
    double least = least_of_traces(inquiry, known, lateness_left_idle(lateness, inquiry));
    lateness->are_threads_blamed = prefer(inquiry, known, late, least);
    if (lateness->are_threads_blamed)
        lateness->doubtful = blamed - loss_total(inquiry, known);
}

/* The traces are read only for waiting that is still unexplained. Traces that are gone or broken
 * must not cost the user the first screen. */
void lateness_consult_traces(struct lateness *lateness, const struct inquiry *inquiry) {
    double left = fmax(lateness_left_idle(lateness, inquiry) + time_asleep(inquiry),
                       inquiry->of_kind[TIME_LOCK]);
    if (!lateness->is_exact)
        left = fmax(left, lateness_left_in_mpi(lateness, inquiry));
    if (!inquiry->team_count || left < inquiry->least || !run_has_traces(inquiry->run))
        return;
    struct sweep_request request = {inquiry->run, inquiry->kinds, .to = INFINITY,
                                    .jobs = inquiry->evidence->jobs};
    struct error reason;
    if (!run_sweep(request, &reason)) {
        message_warning("%s; the findings do without traces", reason.message);
        return;
    }
    const struct blame_sweep *sweep = inquiry->run->sweep;
    if (!lateness->is_exact)
        take_late_ranks(lateness, inquiry, sweep);
    take_late_threads(lateness, inquiry, sweep);
    prefer(inquiry, &lateness->holders, loss_of_blame(inquiry, sweep, BLAME_LOCK), 0);
}

void lateness_free(struct lateness *lateness) {
    imbalance_free(&lateness->imbalance);
    loss_free(&lateness->holders);
}

static double covered_seconds(const struct inquiry *inquiry, const struct found_cause *cause,
                              const char *name) {
    uint32_t metric;
    if (!name || !metrics_find(&inquiry->run->dataset.metrics, name, &metric))
        return 0;
    double *seconds =
        run_list_costs(inquiry->run, metric, metric_seconds(run_metric(inquiry->run, metric)));
    double sum = 0;
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++)
        sum += seconds[context] > 0 && cause_covers(inquiry, cause, context) ? seconds[context] : 0;
    free(seconds);
    return sum;
}

/* Without Scalasca's delays, only the waiting of the whole run is known. */
bool lateness_add_wait_states(const struct inquiry *inquiry, const struct found_cause *cause,
                              struct buffer *text) {
    const double most = 0.8;
    bool has_blame = run_has_exact_blame(inquiry->run);
    double seconds[WAIT_KINDS];
    double total = 0;
    for (size_t kind = 0; kind < WAIT_KINDS; kind++) {
        const struct wait_names *names = &wait_names[kind];
        total += seconds[kind] =
            has_blame && cause->frame
                ? covered_seconds(inquiry, cause, names->blame) +
                      covered_seconds(inquiry, cause, names->delay) +
                      covered_seconds(inquiry, cause, names->long_term_delay)
                : covered_seconds(inquiry, &(struct found_cause){0}, names->waiting);
    }
    if (total < cause->seconds * (double)inquiry->team_count / 2 || total == 0)
        return false;
    for (double named = 0; named < most * total;) {
        size_t top = 0;
        for (size_t kind = 1; kind < WAIT_KINDS; kind++)
            top = seconds[kind] > seconds[top] ? kind : top;
        buffer_printf(text, "%s%s", named > 0 ? ", " : " (", wait_names[top].title);
        named += seconds[top];
        seconds[top] = 0;
    }
    buffer_add_u8(text, ')');
    return true;
}
