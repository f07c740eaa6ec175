#include "analysis/timeline/timeline.h"

static void drop_untraced_sets(struct timeline *timeline) {
    struct thread_sets *sets = &timeline->sets;
    size_t kept = 0;
    for (size_t i = 0; i < sets->list.count; i++) {
        struct thread_set set = sets->list.items[i];
        bool is_traced = false;
        for (size_t thread = set.first; thread < set.first + set.count; thread++)
            is_traced |= trace_exists(&sets->threads.items[thread]->trace);
        if (is_traced)
            sets->list.items[kept++] = set;
    }
    sets->list.count = kept;
}

/* An odd set parts a lane into as many as three. */
void timeline_share_lanes(struct timeline *timeline, const bool *is_odd) {
    const struct thread_set *sets = timeline->sets.list.items;
    size_t count = timeline->sets.list.count;
    size_t most = timeline->request.most_lanes ? timeline->request.most_lanes : MAX(count, 1);
    for (size_t set = 0; is_odd && set < count; set++)
        most -= is_odd[set] && most > 2 ? 2 : 0;
    most -= count > most && most > 1 && sets[count - 1].is_device; /* the GPUs start a lane */
    size_t size = (count + most - 1) / most;
    timeline->lanes.count = 0;
    for (size_t set = 0; set < count; set++) {
        struct timeline_lane *open = set ? &array_last(&timeline->lanes) : NULL;
        if (open && set - open->first < size && !(is_odd && (is_odd[set] || is_odd[set - 1])) &&
            sets[set].run_number == sets[open->first].run_number &&
            sets[set].is_device == sets[open->first].is_device)
            open->last = set;
        else
            array_push(&timeline->lanes, (struct timeline_lane){set, set});
    }
}

bool timeline_list_lanes(struct timeline *timeline, const struct run *run,
                         const struct timeline_request *request, struct error *error) {
    *timeline = (struct timeline){.run = run, .request = *request};
    if (!run_require_traces(run, "a timeline", error))
        return false;
    thread_sets_list(&timeline->sets, run, NULL, request->across);
    if (request->across != ACROSS_THREADS)
        thread_sets_part_devices(&timeline->sets);
    drop_untraced_sets(timeline);
    timeline_share_lanes(timeline, NULL);
    return true;
}

void timeline_free(struct timeline *timeline) {
    thread_sets_free(&timeline->sets);
    array_free(&timeline->lanes);
    free(timeline->subjects.items);
    free(timeline->cells);
    free(timeline->subject_of);
    free(timeline->origins);
    *timeline = (struct timeline){0};
}

struct place timeline_place(const struct timeline *timeline, uint32_t subject) {
    if (subject == 0)
        return place_named("");
    if (timeline->request.depth)
        return run_function_place(timeline->run, subject);
    return place_named(activity_name(&timeline->run->activities.rules, (unsigned)subject - 1));
}

char *timeline_lane_name(const struct timeline *timeline, size_t lane) {
    const struct thread_sets *sets = &timeline->sets;
    struct timeline_lane span = timeline->lanes.items[lane];
    const struct run_thread *first = &sets->list.items[span.first].common;
    const struct run_thread *last = &sets->list.items[span.last].common;
    if (span.first == span.last)
        return thread_set_name(sets, span.first);
    struct buffer name = {0};
    if (sets->run_count > 1)
        buffer_printf(&name, "run %u ", sets->list.items[span.first].run_number);
    if (sets->list.items[span.first].is_device)
        buffer_printf(&name, "GPUs of ranks %u-%u", first->rank, last->rank);
    else if (first->rank != last->rank)
        buffer_printf(&name, "%s %u-%u", sets->has_no_ranks ? "processes" : "ranks", first->rank,
                      last->rank);
    else if (first->thread != last->thread)
        buffer_printf(&name, "%s %u threads %u-%u", rank_noun(first->has_no_rank), first->rank,
                      first->thread, last->thread);
    else
        buffer_printf(&name, "%zu processes", span.last - span.first + 1);
    return buffer_text(&name);
}
