#include "analysis/run_size.h"

#include "analysis/efficiency.h"

static const double LEAST_SHARE = 0.05; /* of the busiest thread's time */
static const double NEARLY_ALL = 0.9;

static double busy_time(const struct thread_time *time) {
    return thread_time_total(time) - time->of[ACTIVITY_WAITING];
}

/* An OpenMP worker has its CPU even if it is given no work. */
static bool takes_part(const struct thread_time *time, double busiest) {
    return time->of[ACTIVITY_OPENMP] > 0 || busy_time(time) >= LEAST_SHARE * busiest;
}

static size_t count_threads(const struct run *run, const struct run_thread *const *threads,
                            size_t count, uint32_t timer) {
    static const struct thread_time no_time = {0};
    const struct thread_time *main_time = &no_time;
    double busiest = 0;
    double longest_other = 0;
    for (size_t i = 0; i < count; i++) {
        const struct thread_time *time = run_thread_time(run, threads[i], timer);
        if (!time || !thread_is_working(threads[i]))
            continue;
        busiest = fmax(busiest, busy_time(time));
        if (threads[i]->thread != 0)
            longest_other = fmax(longest_other, thread_time_total(time));
        else if (thread_time_total(time) > thread_time_total(main_time))
            main_time = time;
    }
    bool main_oversees = longest_other >= LEAST_SHARE * busiest && longest_other > 0 &&
                         main_time->of[ACTIVITY_WAITING] >= NEARLY_ALL * longest_other;
    size_t working = 0;
    for (size_t i = 0; i < count; i++) {
        const struct thread_time *time = run_thread_time(run, threads[i], timer);
        if (!thread_is_working(threads[i]) || (main_oversees && time == main_time))
            continue;
        working += !time || takes_part(time, busiest);
    }
    return MAX(working, 1);
}

struct run_size run_size_of(const struct metric_costs *costs, uint32_t timer) {
    if (costs->run->has_sums)
        return (struct run_size){0};
    struct thread_sets ranks;
    thread_sets_list(&ranks, costs->run, costs->operands, ACROSS_RANKS);
    struct run_size size = {.ranks = ranks.list.count};
    for (size_t i = 0; i < ranks.list.count; i++) {
        const struct thread_set *rank = &ranks.list.items[i];
        size.threads +=
            count_threads(costs->run, ranks.threads.items + rank->first, rank->count, timer);
    }
    thread_sets_free(&ranks);
    return size;
}
