#include "analysis/thread_sets.h"

static int compare_threads(const void *left, const void *right) {
    const struct run_thread *a = *(const struct run_thread *const *)left;
    const struct run_thread *b = *(const struct run_thread *const *)right;
    if (a->run != b->run) {
        int order = strverscmp(a->run, b->run);
        return order ? order : strcmp(a->run, b->run);
    }
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return COMPARE(a, b);
}

static void add_thread(struct thread_set *set, const struct run_thread *thread) {
    struct run_thread *common = &set->common;
    set->count++;
    if (common->role == THREAD_HELPER)
        common->role = thread->role;
    if (common->pid != thread->pid)
        common->pid = 0;
    if (common->host != thread->host)
        common->host = "";
    if (common->program != thread->program)
        common->program = "";
}

static bool share_rank(const struct run_thread *a, const struct run_thread *b) {
    return a->run == b->run && a->rank == b->rank;
}

static bool is_stream(const struct run_thread *thread) {
    return thread->role == THREAD_GPU_STREAM;
}

static bool share_set(const struct thread_sets *sets, const struct run_thread *a,
                      const struct run_thread *b, bool has_devices) {
    if (has_devices && (is_stream(a) || is_stream(b)))
        return share_rank(a, b) && a->role == b->role && a->device == b->device;
    return sets->are_ranks && share_rank(a, b);
}

static void form_sets(struct thread_sets *sets, bool has_devices) {
    const struct run_thread *const *threads = sets->threads.items;
    for (size_t i = 0; i < sets->threads.count; i++) {
        if (i == 0 || threads[i]->run != threads[i - 1]->run)
            sets->run_count++;
        if (i == 0 || !share_set(sets, threads[i], threads[i - 1], has_devices)) {
            struct thread_set set = {i, 0, *threads[i], sets->run_count,
                                     has_devices && is_stream(threads[i])};
            array_push(&sets->list, set);
        }
        add_thread(&array_last(&sets->list), threads[i]);
    }
}

void thread_sets_list(struct thread_sets *sets, const struct run *run, const bool *wanted,
                      enum across across) {
    *sets = (struct thread_sets){0};
    bool takes_sums = run->has_sums && thread_sets_are_known(run, across);
    for (size_t i = 0; i < run->threads.count; i++) {
        const struct run_thread *thread = &run->threads.items[i];
        if ((!thread->is_sum || takes_sums) &&
            (!wanted || run_thread_measures(run, thread, wanted)))
            array_push(&sets->threads, thread);
    }
    array_sort(&sets->threads, compare_threads);
    const struct run_thread *const *threads = sets->threads.items;
    bool has_many = sets->threads.count && !share_rank(threads[0], array_last(&sets->threads));
    sets->has_no_ranks = run->has_no_ranks;
    sets->are_ranks =
        takes_sums || across == ACROSS_RANKS || (across == ACROSS_RANKS_IF_MANY && has_many);
    form_sets(sets, false);
}

size_t thread_sets_end_of_run(const struct thread_sets *sets, size_t first) {
    size_t end = first;
    while (end < sets->threads.count &&
           sets->threads.items[end]->run == sets->threads.items[first]->run)
        end++;
    return end;
}

static int compare_hosts_first(const void *left, const void *right) {
    const struct run_thread *a = *(const struct run_thread *const *)left;
    const struct run_thread *b = *(const struct run_thread *const *)right;
    if (a->run == b->run && is_stream(a) != is_stream(b))
        return COMPARE(is_stream(a), is_stream(b));
    if (share_rank(a, b) && a->device != b->device)
        return COMPARE(a->device, b->device);
    return compare_threads(left, right);
}

void thread_sets_part_devices(struct thread_sets *sets) {
    array_sort(&sets->threads, compare_hosts_first);
    sets->list.count = sets->run_count = 0;
    form_sets(sets, true);
}

void thread_sets_free(struct thread_sets *sets) {
    array_free(&sets->list);
    array_free(&sets->threads);
}

char *thread_set_name(const struct thread_sets *sets, size_t set) {
    const struct thread_set *named = &sets->list.items[set];
    struct buffer name = {0};
    if (sets->run_count > 1)
        buffer_printf(&name, "run %u ", named->run_number);
    buffer_printf(&name, "%s %u", rank_noun(named->common.has_no_rank), named->common.rank);
    if (named->is_device)
        buffer_printf(&name, " GPU %u", named->common.device);
    else if (!sets->are_ranks)
        buffer_printf(&name, " thread %u", named->common.thread);
    return buffer_text(&name);
}
