#include "analysis/timeline/odd_sets.h"

enum {
    STEPS = 100,
    RARE_PART = 4, /* a subject is rare in a step if at most this part of the sets has it */
    LEAST_RARE_STEPS = 2,
    TIMES_THE_USUAL = 4, /* of rare steps, which sampling gives every set now and then */
};

struct odd_set {
    size_t set, rare_steps;
};

/* `argument` has the subjects by set and step. */
static void keep_subjects(const struct timeline *timeline, size_t lane,
                          const struct timeline_cell *cells, void *argument) {
    uint32_t *subjects = argument;
    (void)timeline;
    for (size_t step = 0; step < STEPS; step++)
        subjects[lane * STEPS + step] = cells[step].subject;
}

/* Returns their number in all. A step that a trace does not reach is not rare. */
static size_t count_rare_steps(const uint32_t *subjects, size_t subject_count, struct odd_set *sets,
                               size_t count) {
    size_t *sharers = allocate(subject_count, sizeof *sharers);
    size_t all = 0;
    for (size_t step = 0; step < STEPS; step++) {
        memset(sharers, 0, subject_count * sizeof *sharers);
        for (size_t set = 0; set < count; set++)
            sharers[subjects[set * STEPS + step]]++;
        for (size_t set = 0; set < count; set++) {
            uint32_t subject = subjects[set * STEPS + step];
            bool is_rare = subject && sharers[subject] * RARE_PART <= count;
            sets[set] = (struct odd_set){set, sets[set].rare_steps + is_rare};
            all += is_rare;
        }
    }
    free(sharers);
    return all;
}

static int compare_oddness(const void *left, const void *right) {
    const struct odd_set *a = left;
    const struct odd_set *b = right;
    return a->rare_steps != b->rare_steps ? COMPARE(b->rare_steps, a->rare_steps)
                                          : COMPARE(a->set, b->set);
}

/* The oddest come first, and take up to two thirds of the lanes with what they cut off. */
static void choose_sets(struct timeline *timeline, struct odd_set *sets, size_t all_rare_steps) {
    size_t count = timeline->sets.list.count;
    size_t room = timeline->request.most_lanes / 3;
    bool *is_odd = allocate(count, sizeof *is_odd);
    qsort(sets, count, sizeof *sets, compare_oddness);
    for (size_t i = 0; i < count && sets[i].rare_steps >= LEAST_RARE_STEPS &&
                       sets[i].rare_steps * count >= TIMES_THE_USUAL * all_rare_steps;
         i++) {
        is_odd[sets[i].set] = i < room;
        timeline->hidden_odd_sets += i >= room;
    }
    timeline_share_lanes(timeline, is_odd);
    free(is_odd);
}

bool timeline_single_out(struct timeline *timeline, const struct run *run, struct error *error) {
    size_t count = timeline->sets.list.count;
    if (timeline->lanes.count == count)
        return true;
    struct timeline_request request = timeline->request;
    request.most_lanes = 0;
    request.columns = STEPS;
    request.is_quiet = true;
    struct timeline each;
    uint32_t *subjects = allocate(count * STEPS, sizeof *subjects);
    struct odd_set *sets = allocate(count, sizeof *sets);
    bool done = timeline_list_lanes(&each, run, &request, error) &&
                timeline_scan(&each, run, keep_subjects, subjects, error);
    if (done)
        choose_sets(timeline, sets, count_rare_steps(subjects, each.subjects.count, sets, count));
    timeline_free(&each);
    free(subjects);
    free(sets);
    return done;
}
