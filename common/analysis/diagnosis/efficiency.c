#include "analysis/diagnosis/efficiency.h"

#include "analysis/timeline/exact_blame.h"
#include "analysis/timeline/thread_trace.h"

const struct factor_name factor_names[FACTORS] = {
    [FACTOR_ON_CPU] = {"on_cpu", "On the CPU", "", "on CPU"},
    [FACTOR_MPI_BALANCE] = {"mpi_load_balance", "MPI load balance", "MPI", "balance"},
    [FACTOR_MPI_COMMUNICATION] = {"mpi_communication", "MPI communication", "MPI", "communication"},
    [FACTOR_NOT_WAITING] = {"not_waiting", "Not waiting", "", "not waiting"},
    [FACTOR_OPENMP_SERIAL] = {"openmp_serial", "OpenMP serial", "OpenMP", "serial"},
    [FACTOR_OPENMP_REGION] = {"openmp_region", "OpenMP region", "OpenMP", "region"},
    [FACTOR_THREAD_BALANCE] = {"thread_balance", "Thread balance", "", "thread balance"},
};

static bool is_wall_time(const struct run *run, uint32_t metric) {
    return metric != NO_METRIC && run_metric(run, metric)->unit.quantity == QUANTITY_WALL_TIME;
}

static bool measures(const struct run *run, const struct run_thread *thread, uint32_t metric) {
    for (size_t i = 0; i < thread->metric_count; i++) {
        if (run->metric_lists.items[thread->first_metric + i] == metric)
            return true;
    }
    return false;
}

/* The time of another run says nothing about the threads that a screen shows. */
static bool covers_threads_of(const struct run *run, uint32_t time, uint32_t shown) {
    for (size_t i = 0; i < run->threads.count; i++) {
        const struct run_thread *thread = &run->threads.items[i];
        if (thread->role == THREAD_MAIN && measures(run, thread, shown) &&
            !measures(run, thread, time))
            return false;
    }
    return true;
}

static uint32_t choose_time(const struct run *run, uint32_t preferred) {
    const char *group = preferred == NO_METRIC ? "" : run_metric(run, preferred)->group;
    uint32_t chosen = NO_METRIC;
    unsigned best = 0;
    for (uint32_t id = 0; id < metrics_count(&run->dataset.metrics); id++) {
        const struct metric *metric = run_metric(run, id);
        if (!metric_is_thread_time(metric) || run->totals.items[id] <= 0 ||
            !covers_threads_of(run, id, preferred))
            continue;
        unsigned merit = id == preferred ? 2 : 1;
        if (is_wall_time(run, id))
            merit += 2;
        if (strcmp(metric->group, group) == 0)
            merit += 4;
        if (merit > best) {
            best = merit;
            chosen = id;
        }
    }
    return chosen;
}

static double traced_seconds(const struct run_thread *const *threads, size_t count,
                             bool with_gpus) {
    struct time_span all = {0};
    for (size_t i = 0; i < count; i++) {
        if (with_gpus || threads[i]->role != THREAD_GPU_STREAM)
            time_span_widen(&all, thread_span(threads[i]));
    }
    return all.start < all.end ? (double)(all.end - all.start) / 1e9 : NAN;
}

/* The time that is left of a thread's, as one loss after the other is taken away. */
enum level {
    LEVEL_ELAPSED,
    LEVEL_ON_CPU,
    LEVEL_LATEST_RANK, /* the greatest time of a rank outside MPI */
    LEVEL_OUTSIDE_MPI,
    LEVEL_NOT_WAITING,
    LEVEL_PAST_REGIONS, /* useful time, with serial code counted for every thread */
    LEVEL_PAST_SERIAL,
    LEVEL_USEFUL,
    LEVELS,
};

/* A factor is the ratio of this level to the one before. */
static const enum level level_of_factor[FACTORS] = {
    [FACTOR_ON_CPU] = LEVEL_ON_CPU,
    [FACTOR_MPI_BALANCE] = LEVEL_OUTSIDE_MPI,
    [FACTOR_MPI_COMMUNICATION] = LEVEL_LATEST_RANK,
    [FACTOR_NOT_WAITING] = LEVEL_NOT_WAITING,
    [FACTOR_OPENMP_SERIAL] = LEVEL_PAST_SERIAL,
    [FACTOR_OPENMP_REGION] = LEVEL_PAST_REGIONS,
    [FACTOR_THREAD_BALANCE] = LEVEL_USEFUL,
};

/* In seconds. The levels from LEVEL_OUTSIDE_MPI on are sums over the threads. */
struct level_sums {
    double of[LEVELS];
    bool has_openmp, has_plain_threads;
};

static void add_team(struct level_sums *sums, const struct team *team, double unit) {
    const struct thread_time *leader = team->leader_time;
    double threads = (double)team->size;
    double outside_mpi = team_time_outside_mpi(team);
    double available = team->greatest;
    double past_regions = available * threads;
    double past_serial = past_regions;
    if (team->uses_openmp) {
        double serial = team_serial_time(team);
        double waiting = leader->of[ACTIVITY_WAITING] - leader->waiting_in_regions;
        available = fmax(outside_mpi - waiting, serial + team->greatest_of_workers);
        past_regions = team->useful + serial * (threads - 1);
        past_serial = team->useful;
    }
    sums->has_openmp |= team->uses_openmp;
    sums->has_plain_threads |= !team->uses_openmp && team->size > 1;
    sums->of[LEVEL_LATEST_RANK] = fmax(sums->of[LEVEL_LATEST_RANK], outside_mpi * unit);
    sums->of[LEVEL_OUTSIDE_MPI] += outside_mpi * threads * unit;
    sums->of[LEVEL_NOT_WAITING] += available * threads * unit;
    sums->of[LEVEL_PAST_REGIONS] += past_regions * unit;
    sums->of[LEVEL_PAST_SERIAL] += past_serial * unit;
    sums->of[LEVEL_USEFUL] += team->useful * unit;
}

static void set_factors(struct efficiency *result, const struct run *run,
                        const struct teams *teams) {
    struct level_sums sums = {0};
    for (size_t i = 0; i < teams->list.count; i++)
        add_team(&sums, &teams->list.items[i], metric_seconds(run_metric(run, result->metric)));
    double *levels = sums.of;
    for (enum level level = LEVEL_OUTSIDE_MPI; level < LEVELS; level++)
        levels[level] /= (double)result->threads;
    bool is_wall = is_wall_time(run, result->metric);
    levels[LEVEL_ELAPSED] = result->elapsed;
    levels[LEVEL_ON_CPU] = fmax(result->longest, levels[LEVEL_LATEST_RANK]);
    if (is_wall || levels[LEVEL_ON_CPU] > result->elapsed)
        levels[LEVEL_ON_CPU] = result->elapsed;
    if (!teams->are_ranks || levels[LEVEL_LATEST_RANK] > levels[LEVEL_ON_CPU])
        levels[LEVEL_LATEST_RANK] = levels[LEVEL_ON_CPU];
    if (!teams->are_ranks)
        levels[LEVEL_OUTSIDE_MPI] = levels[LEVEL_ON_CPU];
    for (enum level level = LEVEL_OUTSIDE_MPI; level < LEVELS; level++)
        levels[level] = fmin(levels[level], levels[level - 1]);
    const bool applies[FACTORS] = {[FACTOR_ON_CPU] = !is_wall,
                                   [FACTOR_MPI_BALANCE] = teams->are_ranks,
                                   [FACTOR_MPI_COMMUNICATION] = teams->are_ranks,
                                   [FACTOR_NOT_WAITING] = true,
                                   [FACTOR_OPENMP_SERIAL] = sums.has_openmp,
                                   [FACTOR_OPENMP_REGION] = sums.has_openmp,
                                   [FACTOR_THREAD_BALANCE] = sums.has_plain_threads};
    double whole = isnan(result->elapsed) ? levels[LEVEL_ON_CPU] : result->elapsed;
    for (size_t factor = 0; factor < FACTORS; factor++) {
        const double *level = &levels[level_of_factor[factor]];
        result->factors[factor] = applies[factor] ? percent_of(*level, level[-1]) : NAN;
        result->losses[factor] = applies[factor] ? percent_of(level[-1] - *level, whole) : NAN;
    }
    result->parallel_on_cpu = percent_of(levels[LEVEL_USEFUL], levels[LEVEL_ON_CPU]);
}

static void add_threads(struct efficiency *result, const struct run *run,
                        const struct teams *teams) {
    double all_useful = 0;
    for (size_t i = 0; i < teams->members.count; i++) {
        const struct team_member *member = &teams->members.items[i];
        double seconds = metric_seconds(run_metric(run, result->metric));
        double useful = thread_time_useful(member->time) * seconds;
        result->longest = fmax(result->longest, thread_time_total(member->time) * seconds);
        if (member->is_bystander)
            continue;
        all_useful += useful;
        result->threads++;
        if (!result->busiest || useful > result->greatest_useful) {
            result->busiest = member->thread;
            result->greatest_useful = useful;
        }
    }
    result->mean_useful = result->threads ? all_useful / (double)result->threads : NAN;
}

/* A GPU's trace spans only its operations, so it can lengthen the elapsed time but not give one.
 * The host's efficiencies stay those of the host's own time. */
static void count_gpus_in(struct efficiency *efficiency, const struct run_thread *const *threads,
                          size_t count) {
    bool has_gpu = false;
    for (size_t i = 0; i < count; i++)
        has_gpu |= threads[i]->role == THREAD_GPU_STREAM && trace_exists(&threads[i]->trace);
    double traced = has_gpu ? traced_seconds(threads, count, true) : NAN;
    if (traced > efficiency->elapsed) {
        efficiency->elapsed = traced;
        efficiency->is_elapsed_from_traces = true;
    }
}

/* The threads are those of one run. */
static struct efficiency measure(const struct run *run, uint32_t metric,
                                 const struct run_thread *const *threads, size_t count) {
    struct efficiency result = {.metric = metric,
                                .longest = NAN,
                                .greatest_useful = NAN,
                                .parallel_on_cpu = NAN,
                                .turns_loss = NAN,
                                .transfer_loss = NAN};
    struct teams teams;
    teams_list(&teams, run, metric, threads, run->has_sums ? 0 : count);
    add_threads(&result, run, &teams);
    bool are_together =
        teams.is_one_program && !(teams.list.count == 1 && teams.list.items[0].is_in_succession);
    result.is_parallel = result.threads > 1 && are_together;
    result.is_elapsed_from_traces = !is_wall_time(run, metric) || isnan(result.longest);
    result.elapsed = result.longest;
    if (result.is_elapsed_from_traces) {
        /* The first sample stands for time before the first record. */
        double traced = traced_seconds(threads, count, false);
        result.elapsed = result.longest > traced ? result.longest : traced;
    }
    result.load_balance = percent_of(result.mean_useful, result.greatest_useful);
    result.communication = percent_of(result.greatest_useful, result.elapsed);
    result.parallel = percent_of(result.mean_useful, result.elapsed);
    for (size_t factor = 0; factor < FACTORS; factor++)
        result.factors[factor] = result.losses[factor] = NAN;
    if (result.threads && are_together)
        set_factors(&result, run, &teams);
    count_gpus_in(&result, threads, count);
    teams_free(&teams);
    return result;
}

static void update_mean(double *mean, double value, size_t count) {
    *mean += (value - *mean) / (double)count;
}

/* `count` takes in the new run. */
static void add_run(struct efficiency *mean, const struct efficiency *one, size_t count) {
    if (count == 1) {
        *mean = *one;
        return;
    }
    mean->threads += one->threads;
    mean->busiest = NULL;
    update_mean(&mean->elapsed, one->elapsed, count);
    update_mean(&mean->longest, one->longest, count);
    update_mean(&mean->mean_useful, one->mean_useful, count);
    update_mean(&mean->greatest_useful, one->greatest_useful, count);
    update_mean(&mean->load_balance, one->load_balance, count);
    update_mean(&mean->communication, one->communication, count);
    update_mean(&mean->parallel, one->parallel, count);
    update_mean(&mean->parallel_on_cpu, one->parallel_on_cpu, count);
    for (size_t factor = 0; factor < FACTORS; factor++) {
        update_mean(&mean->factors[factor], one->factors[factor], count);
        update_mean(&mean->losses[factor], one->losses[factor], count);
    }
}

static void set_replay(struct efficiency *efficiency, const struct run *run) {
    double *figures = efficiency->replay;
    bool is_known = run_find_replay(run, figures);
    for (size_t i = 0; !is_known && i < REPLAY_FIGURES; i++)
        figures[i] = NAN;
    efficiency->serialisation = 100 * figures[REPLAY_GREATEST_USEFUL] / figures[REPLAY_IDEAL];
    efficiency->transfer = 100 * figures[REPLAY_IDEAL] / figures[REPLAY_ELAPSED];
}

struct efficiency efficiency_of(const struct run *run, uint32_t preferred) {
    uint32_t metric = choose_time(run, preferred);
    struct efficiency result = measure(run, metric, NULL, 0);
    struct thread_sets sets;
    thread_sets_list(&sets, run, NULL, ACROSS_THREADS);
    const struct run_thread *const *threads = sets.threads.items;
    size_t run_count = 0;
    for (size_t first = 0, end = 0; first < sets.threads.count; first = end) {
        bool is_shown = preferred == NO_METRIC || !metric_is_cost(run_metric(run, preferred));
        end = thread_sets_end_of_run(&sets, first);
        for (size_t i = first; i < end; i++)
            is_shown |= measures(run, threads[i], preferred);
        if (!is_shown)
            continue;
        struct efficiency one = measure(run, metric, threads + first, end - first);
        if (one.threads || metric == NO_METRIC || run->has_sums)
            add_run(&result, &one, ++run_count);
    }
    thread_sets_free(&sets);
    set_replay(&result, run);
    return result;
}

bool efficiency_split_communication(struct efficiency *efficiency, const struct run *run,
                                    unsigned jobs, struct error *error) {
    double loss = efficiency->losses[FACTOR_MPI_COMMUNICATION];
    if (isnan(loss) || !efficiency->busiest || !run_has_traces(run))
        return true;
    if (!isnan(efficiency->transfer)) {
        const double *replay = efficiency->replay;
        double turns = replay[REPLAY_IDEAL] - replay[REPLAY_GREATEST_USEFUL];
        double transfer = replay[REPLAY_ELAPSED] - replay[REPLAY_IDEAL];
        efficiency->turns_loss = fmin(percent_of(turns, efficiency->elapsed), loss);
        efficiency->transfer_loss =
            fmin(percent_of(transfer, efficiency->elapsed), loss - efficiency->turns_loss);
        return true;
    }
    struct context_time *kinds = time_kinds_list(run);
    bool done = run_sweep((struct sweep_request){run, kinds, .to = INFINITY, .jobs = jobs}, error);
    double certain = 0;
    double whole = 0;
    for (uint32_t context = 0; context < cct_size(&run->dataset.tree); context++)
        certain += run->sweep->contexts[context].of[BLAME_MPI] * sweep_share_of_ranks(run->sweep);
    for (size_t i = 0; i < run->threads.count; i++) {
        const struct run_thread *thread = &run->threads.items[i];
        whole +=
            thread->role == THREAD_MAIN && trace_exists(&thread->trace) ? efficiency->elapsed : 0;
    }
    double turns = percent_of(certain, whole) - efficiency->losses[FACTOR_MPI_BALANCE];
    if (whole > 0) {
        efficiency->turns_loss = fmin(fmax(turns, 0), loss);
        efficiency->transfer_loss =
            fmin(percent_of(run->sweep->all_in_mpi, whole), loss - efficiency->turns_loss);
    }
    free(kinds);
    return done;
}

void efficiency_add_factors(const struct efficiency *efficiency, struct buffer *line) {
    const char *model = NULL;
    for (size_t factor = 0; factor < FACTORS; factor++) {
        const struct factor_name *name = &factor_names[factor];
        if (!factor_loses(efficiency->factors[factor]))
            continue;
        buffer_add_text(line, model ? " x " : " = ");
        if (*name->model && !(model && strcmp(model, name->model) == 0))
            buffer_printf(line, "%s ", name->model);
        buffer_printf(line, "%s %.0f%%", name->word, efficiency->factors[factor]);
        model = name->model;
    }
}
