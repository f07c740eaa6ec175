/* The run and each process have a meter of what one of their working threads has been waited for so
 * far. A thread's blame is the difference of two readings, so a change of state costs the same
 * however many threads there are. */
#include "analysis/timeline/blame_sweep.h"

#include "analysis/thread_sets.h"
#include "analysis/timeline/delays.h"
#include "analysis/timeline/exact_blame.h"
#include "analysis/timeline/stances.h"
#include "analysis/timeline/state_changes.h"

#include <math.h>

enum {
    MOST_DELAY_ENTRIES = 1 << 19, /* of the run, and of all processes together */
    LEAST_DELAY_ENTRIES = 32,     /* of one process */
    LEAST_THREAD_VALUES = 64,
};

/* Tells whether some numbers are all equal, as they come and go: then they have no variance. */
struct agreement {
    uint64_t sum, squares;
};

static inline void agreement_add(struct agreement *agreement, uint64_t number, int32_t step) {
    agreement->sum += (uint64_t)step * number;
    agreement->squares += (uint64_t)step * number * number;
}

static inline bool all_agree(struct agreement agreement, int32_t count) {
    return agreement.squares * (uint64_t)count == agreement.sum * agreement.sum;
}

/* What a process adds to the counts of the run. */
struct waiters {
    int32_t for_all, for_some; /* threads */
    int32_t is_silent;         /* it neither works nor is in MPI */
};

struct blame_meter {
    uint64_t time; /* up to which it has counted */
    int32_t threads[STANCES];
    struct agreement functions; /* of the working threads */
    double blame[BLAME_KINDS];  /* nanoseconds for each working thread */

    /* The members of the run are processes, and those of a process are threads. */
    struct delay_ledger ledger;
    int32_t members, most_waiting; /* the latter since they last met */
    uint32_t last_thread;          /* of a process, plus 1 */
    struct waiters waiters;
};

struct swept_thread {
    uint32_t process, state;
    uint32_t earlier;             /* thread of its process, plus 1 */
    uint32_t function;            /* of own code, while it works */
    uint64_t since;               /* when it was last charged */
    double readings[BLAME_KINDS]; /* of the meters at that time */
};

struct pass {
    struct blame_sweep *sweep;
    const struct run_thread *const *list;
    size_t thread_count, most_entries; /* the latter of a process's ledger */
    struct swept_thread *threads;
    struct blame_meter *processes;
    uint64_t from, to;
    struct delay_books books;
    uint32_t (*positions)[BLAME_KINDS]; /* by context; zero outside join_blame() */

    struct blame_meter run;
    struct agreement working_processes;
    double relayed, direct, for_nobody, too_brief, all_in_mpi; /* the sweep's, in nanoseconds */
};

static inline int32_t threads_in_mpi(const struct blame_meter *process) {
    const int32_t *in = process->threads;
    return in[STANCE_UNCOUNTED_MPI] + in[STANCE_COLLECTIVE] + in[STANCE_START_UP] +
           in[STANCE_MESSAGE] + in[STANCE_BRIEF_MPI];
}

/* Here and in advance_process(), products stand for branches, which could not be predicted. */
static inline struct waiters waiters_of(const struct blame_meter *process) {
    const int32_t *in = process->threads;
    int32_t for_all = in[STANCE_COLLECTIVE] + in[STANCE_START_UP];
    bool is_idle = in[STANCE_WORKING] == 0;
    bool is_in_mpi = threads_in_mpi(process) != 0;
    int32_t relayed = in[STANCE_BARRIER] * (is_idle & is_in_mpi & !in[STANCE_BRIEF_MPI]);
    return (struct waiters){for_all + relayed * (for_all != 0),
                            in[STANCE_MESSAGE] + relayed * (for_all == 0),
                            is_idle & !is_in_mpi & (in[STANCE_ABSENT] > 0)};
}

static inline void advance_run(struct pass *pass, uint64_t time) {
    struct blame_meter *run = &pass->run;
    const struct waiters *waiters = &run->waiters;
    const int32_t *in = run->threads;
    int32_t working = in[STANCE_WORKING];
    double passed = (double)(int64_t)(time - run->time);
    run->time = time;
    if (!working) {
        if (!waiters->is_silent && !in[STANCE_BRIEF_MPI])
            pass->all_in_mpi += passed * (in[STANCE_COLLECTIVE] + in[STANCE_MESSAGE]);
        pass->for_nobody += passed * (waiters->for_all + waiters->for_some - in[STANCE_START_UP]);
        return;
    }
    bool is_certain = !waiters->is_silent && (all_agree(pass->working_processes, working) ||
                                              all_agree(run->functions, working));
    int32_t blaming = waiters->for_all + (is_certain ? waiters->for_some : 0);
    int32_t direct =
        in[STANCE_COLLECTIVE] + in[STANCE_START_UP] + (is_certain ? in[STANCE_MESSAGE] : 0);
    double share = passed / working;
    run->blame[BLAME_MPI] += share * blaming;
    run->blame[BLAME_SHARED] += share * (is_certain ? 0 : waiters->for_some);
    pass->direct += passed * direct;
    pass->relayed += passed * (blaming - direct);
}

static inline void advance_process(struct pass *pass, struct blame_meter *process, uint64_t time) {
    const int32_t *in = process->threads;
    double passed = (double)(int64_t)(time - process->time);
    int32_t brief = in[STANCE_BRIEF_MPI] + in[STANCE_BRIEF_WAIT];
    process->time = time;
    if (in[STANCE_WORKING]) {
        double share = passed / in[STANCE_WORKING];
        bool is_certain = all_agree(process->functions, in[STANCE_WORKING]);
        process->blame[BLAME_BARRIER] += share * in[STANCE_BARRIER];
        process->blame[is_certain ? BLAME_LOCK : BLAME_SHARED] += share * in[STANCE_LOCK];
    } else {
        bool is_brief = in[STANCE_BRIEF_MPI] != 0;
        brief += is_brief * (in[STANCE_LOCK] + in[STANCE_BARRIER]);
        pass->for_nobody +=
            passed * (!is_brief * in[STANCE_LOCK] + !threads_in_mpi(process) * in[STANCE_BARRIER]);
    }
    pass->too_brief += passed * brief;
}

static inline void count_waiters(struct pass *pass, struct blame_meter *process) {
    struct waiters now = waiters_of(process);
    pass->run.waiters.for_all += now.for_all - process->waiters.for_all;
    pass->run.waiters.for_some += now.for_some - process->waiters.for_some;
    pass->run.waiters.is_silent += now.is_silent - process->waiters.is_silent;
    process->waiters = now;
}

static inline void count_thread(struct pass *pass, const struct swept_thread *thread,
                                int32_t step) {
    struct blame_meter *process = &pass->processes[thread->process];
    process->threads[stance_of(thread->state)] += step;
    pass->run.threads[stance_of(thread->state)] += step;
    if (stance_of(thread->state) != STANCE_WORKING)
        return;
    agreement_add(&process->functions, thread->function, step);
    agreement_add(&pass->run.functions, thread->function, step);
    agreement_add(&pass->working_processes, thread->process, step);
}

static inline double reading_of(const struct pass *pass, const struct swept_thread *thread,
                                enum blame_kind kind) {
    return pass->run.blame[kind] + pass->processes[thread->process].blame[kind];
}

/* Leaves one value for each context and kind. */
static void join_blame(const struct pass *pass, struct thread_blame *blame) {
    size_t kept = 0;
    for (size_t i = 0; i < blame->count; i++) {
        struct value value = blame->items[i];
        uint32_t *position = &pass->positions[value.context][value.metric]; /* from 1 */
        if (*position) {
            blame->items[*position - 1].cost += value.cost;
        } else {
            blame->items[kept++] = value;
            *position = (uint32_t)kept;
        }
    }
    blame->count = kept;
    for (size_t i = 0; i < kept; i++)
        pass->positions[blame->items[i].context][blame->items[i].metric] = 0;
}

static struct thread_blame *blame_of_thread(const struct pass *pass, size_t position) {
    return &pass->sweep->by_thread[pass->list[position] - pass->sweep->request.run->threads.items];
}

/* A list is joined before it grows, so that memory follows the contexts. */
static void add_to_thread(const struct pass *pass, struct thread_blame *blame, struct value value) {
    if (blame->count == blame->capacity) {
        join_blame(pass, blame);
        array_reserve(blame, MAX(2 * blame->count, LEAST_THREAD_VALUES));
    }
    blame->items[blame->count++] = value;
}

static void add_blame(struct pass *pass, uint32_t position, uint32_t context, enum blame_kind kind,
                      double nanoseconds) {
    struct blame_sweep *sweep = pass->sweep;
    const struct run_thread *owner = pass->list[position];
    struct context_blame *blame = &sweep->contexts[context];
    double seconds = nanoseconds / 1e9;
    blame->of[kind] += seconds;
    if (kind == BLAME_MPI)
        vote_add(&blame->rank, owner->rank, seconds);
    if (sweep->request.keeps_threads)
        add_to_thread(pass, blame_of_thread(pass, position),
                      (struct value){context, kind, {seconds}});
}

/* Ranks are compared by call path. Threads are compared by function, as they start apart. */
static void charge_work(struct pass *pass, uint32_t position) {
    struct swept_thread *thread = &pass->threads[position];
    double worked = (double)(int64_t)(pass->run.time - thread->since);
    if (worked == 0)
        return;
    double blame[BLAME_KINDS];
    for (enum blame_kind kind = 0; kind < BLAME_KINDS; kind++) {
        double now = reading_of(pass, thread, kind);
        blame[kind] = now - thread->readings[kind];
        thread->readings[kind] = now;
    }
    thread->since = pass->run.time;
    struct blame_meter *process = &pass->processes[thread->process];
    uint32_t context = thread->state >> STANCE_BITS;
    uint32_t frame = run_owner_frame(pass->sweep->request.run, context);
    array_push(&pass->run.ledger, (struct delay_entry){thread->process, frame, position, context,
                                                       worked, blame[BLAME_MPI]});
    if (process->members > 1)
        array_push(&process->ledger, (struct delay_entry){position, thread->function, position,
                                                          context, worked, blame[BLAME_BARRIER]});
    if (blame[BLAME_BARRIER] != 0)
        pass->sweep->contexts[context].during_barriers += blame[BLAME_BARRIER] / 1e9;
    for (enum blame_kind kind = BLAME_LOCK; kind < BLAME_KINDS; kind++) {
        if (blame[kind] != 0)
            add_blame(pass, position, context, kind, blame[kind]);
    }
}

/* Charges a thread for its work so far, if any. The meters must have been advanced. */
static inline void charge_thread(struct pass *pass, uint32_t position) {
    if (pass->threads[position].state >> STANCE_BITS)
        charge_work(pass, position);
}

static void settle(struct pass *pass, struct blame_meter *group, enum blame_kind kind) {
    delays_settle(&pass->books, &group->ledger, (size_t)group->members);
    for (size_t i = 0; i < group->ledger.count; i++) {
        const struct delay_entry *entry = &group->ledger.items[i];
        if (entry->blame != 0)
            add_blame(pass, entry->thread, entry->context, kind, entry->blame);
    }
    group->ledger.count = 0;
}

static void settle_process(struct pass *pass, struct blame_meter *process) {
    for (uint32_t at = process->last_thread; at; at = pass->threads[at - 1].earlier)
        charge_thread(pass, at - 1);
    settle(pass, process, BLAME_BARRIER);
}

static void settle_run(struct pass *pass) {
    for (int32_t i = 0; i < pass->run.members; i++)
        advance_process(pass, &pass->processes[i], pass->run.time);
    for (uint32_t i = 0; i < pass->thread_count; i++)
        charge_thread(pass, i);
    settle(pass, &pass->run, BLAME_MPI);
}

/* A group has met when half of it has waited, and half of those have gone on. So many changes lie
 * between two meetings that each may cost a visit to every member. */
static inline bool has_met(struct blame_meter *group, int32_t waiting) {
    group->most_waiting = MAX(group->most_waiting, waiting);
    if (2 * group->most_waiting < group->members || 2 * waiting > group->most_waiting)
        return false;
    group->most_waiting = waiting;
    return true;
}

static inline void apply_change(struct pass *pass, struct state_change change) {
    const struct run *run = pass->sweep->request.run;
    struct swept_thread *thread = &pass->threads[change.thread];
    struct blame_meter *process = &pass->processes[thread->process];
    uint64_t time = MIN(MAX(change.time, pass->from), pass->to);
    advance_run(pass, time);
    advance_process(pass, process, time);
    charge_thread(pass, change.thread);
    count_thread(pass, thread, -1);
    thread->state = change.state;
    if (stance_of(change.state) == STANCE_WORKING) {
        thread->since = time;
        thread->function = run_function(run, run_owner_frame(run, change.state >> STANCE_BITS));
        for (enum blame_kind kind = 0; kind < BLAME_KINDS; kind++)
            thread->readings[kind] = reading_of(pass, thread, kind);
    }
    count_thread(pass, thread, 1);
    count_waiters(pass, process);
    if (has_met(process, process->threads[STANCE_BARRIER]) ||
        process->ledger.count > pass->most_entries)
        settle_process(pass, process);
    if (has_met(&pass->run, threads_in_mpi(&pass->run) - pass->run.threads[STANCE_BRIEF_MPI]) ||
        pass->run.ledger.count > MOST_DELAY_ENTRIES)
        settle_run(pass);
}

/* Stated spans bound the sweep, too: hpc-filter --time leaves the traces whole. */
static void set_window(struct pass *pass) {
    const struct sweep_request *request = &pass->sweep->request;
    struct time_span span = {0};
    bool is_stated = true;
    for (size_t i = 0; i < pass->thread_count; i++) {
        is_stated &= pass->list[i]->span.end != 0;
        if (is_stated || request->from > 0 || isfinite(request->to))
            time_span_widen(&span, thread_span(pass->list[i]));
    }
    if (!is_stated && request->from == 0 && !isfinite(request->to))
        span.start = 0;
    uint64_t room = (is_stated ? span.end : UINT64_MAX) - span.start;
    pass->from = span.start + MIN(nanoseconds_of(request->from), room);
    pass->to = span.start + MIN(nanoseconds_of(request->to), room);
}

static void start_pass(struct pass *pass) {
    struct id_map processes = {0};
    pass->threads = allocate(pass->thread_count, sizeof *pass->threads);
    for (size_t i = 0; i < pass->thread_count; i++) {
        const struct run_thread *thread = pass->list[i];
        uint64_t key = process_key(thread->run, thread->host, thread->pid, thread->rank);
        pass->threads[i].process = id_map_number(&processes, key, NULL) - 1;
    }
    pass->positions = allocate(pass->sweep->context_count, sizeof *pass->positions);
    pass->run.members = (int32_t)processes.entries.count;
    pass->processes = allocate(processes.entries.count, sizeof *pass->processes);
    pass->most_entries =
        MAX(MOST_DELAY_ENTRIES / MAX(processes.entries.count, 1), LEAST_DELAY_ENTRIES);
    id_map_free(&processes);
    for (uint32_t i = 0; i < pass->thread_count; i++) {
        struct blame_meter *process = &pass->processes[pass->threads[i].process];
        pass->threads[i].earlier = process->last_thread;
        process->last_thread = i + 1;
        process->members++;
    }
    set_window(pass);
}

static void end_pass(struct pass *pass) {
    settle_run(pass);
    for (int32_t i = 0; i < pass->run.members; i++) {
        settle(pass, &pass->processes[i], BLAME_BARRIER);
        array_free(&pass->processes[i].ledger);
    }
    for (size_t i = 0; i < pass->thread_count; i++)
        join_blame(pass, blame_of_thread(pass, i));
    struct blame_sweep *sweep = pass->sweep;
    sweep->relayed += pass->relayed / 1e9;
    sweep->direct += pass->direct / 1e9;
    sweep->for_nobody += pass->for_nobody / 1e9;
    sweep->too_brief += pass->too_brief / 1e9;
    sweep->all_in_mpi += pass->all_in_mpi / 1e9;
    free(pass->positions);
    array_free(&pass->run.ledger);
    delay_books_free(&pass->books);
    free(pass->threads);
    free(pass->processes);
}

static bool sweep_one_run(struct blame_sweep *sweep, struct state_log *log,
                          const struct run_thread *const *threads, size_t count,
                          struct error *error) {
    struct pass pass = {sweep, threads, .thread_count = count};
    unsigned jobs = workers_jobs_for(sweep->request.jobs);
    struct state_changes changes;
    start_pass(&pass);
    bool done = state_changes_init(&changes, log, threads, count, jobs, error);
    while (done && !changes.is_at_end) {
        done = state_changes_next(&changes, error);
        for (size_t i = 0; done && i < changes.batch.count; i++)
            apply_change(&pass, changes.batch.items[i]);
    }
    state_changes_free(&changes);
    end_pass(&pass);
    return done;
}

static bool sweep_traces(struct blame_sweep *sweep, struct state_log *log, struct error *error) {
    struct thread_sets sets;
    thread_sets_list(&sets, sweep->request.run, NULL, ACROSS_THREADS);
    ARRAY(const struct run_thread *) traced = {0};
    bool done = true;
    for (size_t i = 0; done && i < sets.threads.count; i++) {
        const struct run_thread *thread = sets.threads.items[i];
        if (thread_can_be_blamed(thread))
            array_push(&traced, thread);
        if (i + 1 < sets.threads.count && sets.threads.items[i + 1]->run == thread->run)
            continue;
        done = sweep_one_run(sweep, log, traced.items, traced.count, error);
        traced.count = 0;
    }
    array_free(&traced);
    thread_sets_free(&sets);
    return done;
}

/* Exact blame leaves to the traces only the waiting among the threads of a process. */
struct state_log *sweep_log_make(const struct sweep_request *request) {
    const struct run *run = request->run;
    bool is_exact = exact_blame_applies(request);
    bool has_workers = false;
    for (size_t i = 0; i < run->threads.count; i++)
        has_workers |= thread_can_be_blamed(&run->threads.items[i]) &&
                       run->threads.items[i].role != THREAD_MAIN;
    if (is_exact && !has_workers)
        return NULL;
    bool *counted = allocate(cct_size(&run->dataset.tree), sizeof *counted);
    for (uint32_t context = 0; context < cct_size(&run->dataset.tree); context++)
        counted[context] = (!request->counted || request->counted[context]) &&
                           !(is_exact && activity_of(&run->activities, context) == ACTIVITY_MPI);
    struct log_request wanted = {run, stances_list_states(run, request->kinds, counted),
                                 .revise_samples = stances_revise};
    free(counted);
    return state_log_create(&wanted);
}

bool run_sweep_now(struct sweep_request request, struct error *error) {
    const struct run *run = request.run;
    struct blame_sweep *sweep = run->sweep;
    size_t count = cct_size(&run->dataset.tree);
    bool is_whole = !request.counted && request.from == 0 && isinf(request.to);
    if (is_whole && sweep->is_whole && sweep->request.keeps_threads >= request.keeps_threads) {
        /* The tree may have gained placeholders. */
        sweep->contexts = reallocate(sweep->contexts, count, sizeof *sweep->contexts);
        while (sweep->context_count < count)
            sweep->contexts[sweep->context_count++] = (struct context_blame){0};
        return true;
    }
    request.keeps_threads |= run->is_explored && run->keeps_values;
    blame_sweep_free(sweep);
    *sweep =
        (struct blame_sweep){request,
                             allocate(count, sizeof *sweep->contexts),
                             count,
                             .is_exact = exact_blame_applies(&request),
                             .by_thread = allocate(run->threads.count, sizeof *sweep->by_thread),
                             .thread_count = run->threads.count};
    struct state_log *log = request.log ? request.log : sweep_log_make(&request);
    bool done = (!log || sweep_traces(sweep, log, error)) &&
                (!sweep->is_exact || exact_blame_add(sweep, error));
    state_log_destroy(log);
    sweep->is_whole = done && is_whole;
    return done;
}

void run_wait_for_sweep(const struct run *run) {
    struct sweep_ahead *ahead = run->sweep_ahead;
    for (size_t i = 0; ahead->workers && i < LENGTH(ahead->tasks); i++)
        workers_wait(ahead->workers, ahead->tasks[i]);
}

bool run_sweep(struct sweep_request request, struct error *error) {
    run_wait_for_sweep(request.run);
    return run_sweep_now(request, error);
}

void blame_sweep_free(struct blame_sweep *sweep) {
    free(sweep->contexts);
    for (size_t i = 0; i < sweep->thread_count; i++)
        array_free(&sweep->by_thread[i]);
    free(sweep->by_thread);
    *sweep = (struct blame_sweep){0};
}
