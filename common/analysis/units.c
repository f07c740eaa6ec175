#include "analysis/units.h"

static int compare_threads(const void *left, const void *right) {
    const struct run_thread *a = *(const struct run_thread *const *)left;
    const struct run_thread *b = *(const struct run_thread *const *)right;
    if (a->run != b->run)
        return strcmp(a->run, b->run);
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a, b);
}

/* A run keeps each text once, so equal texts have equal addresses. */
static void add_thread(struct unit *unit, const struct run_thread *thread) {
    struct run_thread *common = &unit->common;
    unit->count++;
    common->is_idle &= thread->is_idle;
    common->pid = common->pid == thread->pid ? common->pid : 0;
    common->host = common->host == thread->host ? common->host : "";
    common->program = common->program == thread->program ? common->program : "";
}

static bool share_rank(const struct run_thread *a, const struct run_thread *b) {
    return a->run == b->run && a->rank == b->rank;
}

bool units_list(struct units *units, const struct run *run, const bool *wanted,
                enum across across) {
    *units = (struct units){0};
    for (size_t i = 0; i < run->threads.count; i++) {
        if (run_thread_measures(run, &run->threads.items[i], wanted))
            array_push(&units->threads, &run->threads.items[i]);
    }
    array_sort(&units->threads, compare_threads);
    bool has_many =
        units->threads.count && !share_rank(units->threads.items[0], array_last(&units->threads));
    bool joins_ranks = across == ACROSS_RANKS || (across == ACROSS_RANKS_IF_MANY && has_many);
    for (size_t i = 0; i < units->threads.count; i++) {
        const struct run_thread *thread = units->threads.items[i];
        if (!joins_ranks || i == 0 || !share_rank(thread, units->threads.items[i - 1]))
            array_push(&units->list, (struct unit){.first = i, .common = *thread});
        add_thread(&array_last(&units->list), thread);
    }
    return joins_ranks;
}

void units_free(struct units *units) {
    array_free(&units->list);
    array_free(&units->threads);
}

bool units_read(const struct units *units, size_t unit, const struct run *run, const bool *wanted,
                struct profile *profile, struct error *error) {
    const struct run_thread *const *threads = units->threads.items + units->list.items[unit].first;
    profile->values.count = 0;
    for (size_t i = 0; i < units->list.items[unit].count; i++) {
        if (!run_add_values(run, threads[i], wanted, profile, error))
            return false;
    }
    return true;
}
