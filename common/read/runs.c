#include "read/runs.h"

#include "base/file.h"
#include "base/number.h"

#include <ctype.h>

static bool directories_share_a_thread(const struct inputs *inputs) {
    struct id_map owners = {0}; /* from rank and thread to the position + 1 of an input */
    bool is_shared = false;
    for (size_t i = 0; i < inputs->files.count && !is_shared; i++) {
        const struct input *input = &inputs->files.items[i];
        uint32_t *owner = id_map_place(&owners, input->order.rank << 32 ^ input->order.thread);
        if (!*owner)
            *owner = (uint32_t)i + 1;
        is_shared = inputs->files.items[*owner - 1].run != input->run;
    }
    id_map_free(&owners);
    return is_shared;
}

void inputs_name_runs(struct inputs *inputs, const char *name) {
    inputs_number_files(inputs);
    for (size_t i = 0; name && i < inputs->databases.count; i++) {
        inputs->databases.items[i].run = name;
        inputs->databases.items[i].is_run_named = true;
    }
    if (!name && (inputs->directories.count < 2 || directories_share_a_thread(inputs)))
        return;
    for (size_t i = 0; i < inputs->files.count; i++) {
        inputs->files.items[i].run = name ? name : inputs->files.items[0].run;
        inputs->files.items[i].is_run_named = name != NULL;
    }
}

enum {
    GREATEST_RANK_IN_NAME = 9999999, /* beyond that it is a date */
    SLICE_STAMP_DIGITS = 16,         /* from the year to hundredths of a second */
};

/* Without the dot and the time that end the name of a slice. */
static struct bytes without_stamp(const char *path) {
    const char *dot = strrchr(path, '.');
    bool has_stamp = dot && strlen(dot + 1) == SLICE_STAMP_DIGITS &&
                     strspn(dot + 1, "0123456789") == SLICE_STAMP_DIGITS;
    return (struct bytes){(const uint8_t *)path, has_stamp ? (size_t)(dot - path) : strlen(path)};
}

bool paths_are_slices(const char *first, const char *second) {
    size_t stem = without_stamp(first).size;
    return first[stem] && without_stamp(second).size == stem && second[stem] &&
           memcmp(first, second, stem) == 0;
}

struct sibling {
    struct input *input;
};

static int compare_siblings(const void *left, const void *right) {
    const struct input *a = ((const struct sibling *)left)->input;
    const struct input *b = ((const struct sibling *)right)->input;
    int order = strcmp(a->run, b->run);
    return order ? order : strverscmp(a->path, b->path);
}

static bool find_last_number(const char *name, uint64_t *number) {
    size_t end = without_stamp(name).size;
    while (end && !isdigit((unsigned char)name[end - 1]))
        end--;
    size_t start = end;
    while (start && isdigit((unsigned char)name[start - 1]))
        start--;
    return parse_unsigned((struct bytes){(const uint8_t *)name + start, end - start}, 10, number) &&
           *number <= GREATEST_RANK_IN_NAME;
}

static bool are_one_file(const struct sibling *a, const struct sibling *b) {
    return strcmp(a->input->path, b->input->path) == 0 ||
           paths_are_slices(a->input->path, b->input->path);
}

static bool repeats_the_last(const struct sibling *siblings, size_t i) {
    return i > 0 && are_one_file(&siblings[i - 1], &siblings[i]);
}

static bool take_ranks_from_names(const struct sibling *siblings, size_t count) {
    struct id_map seen = {0};
    bool all_differ = true;
    for (size_t i = 0; all_differ && i < count; i++) {
        struct input *input = siblings[i].input;
        all_differ = find_last_number(path_base(input->path), &input->order.rank);
        if (all_differ && !repeats_the_last(siblings, i))
            id_map_number(&seen, input->order.rank, &all_differ);
    }
    id_map_free(&seen);
    return all_differ;
}

static void number_directory(const struct sibling *siblings, size_t count) {
    if (are_one_file(&siblings[0], &siblings[count - 1]))
        return;
    bool is_named = take_ranks_from_names(siblings, count);
    uint64_t files = 0;
    for (size_t i = 0; i < count; i++) {
        files += !repeats_the_last(siblings, i);
        siblings[i].input->has_siblings = true;
        siblings[i].input->has_rank_in_name = is_named;
        if (!is_named)
            siblings[i].input->order.rank = files - 1;
    }
}

void inputs_number_files(struct inputs *inputs) {
    ARRAY(struct sibling) siblings = {0};
    for (size_t i = 0; i < inputs->files.count; i++) {
        struct input *input = &inputs->files.items[i];
        if (!input->format && input->run)
            array_push(&siblings, (struct sibling){input});
    }
    array_sort(&siblings, compare_siblings);
    for (size_t first = 0, end = 0; first < siblings.count; first = end) {
        while (end < siblings.count &&
               siblings.items[end].input->run == siblings.items[first].input->run)
            end++;
        number_directory(siblings.items + first, end - first);
    }
    array_free(&siblings);
}

void input_assign_rank(const struct input *input, struct decoded *decoded) {
    bool has_several = false;
    for (size_t i = 0; i < decoded->profile_count; i++) {
        const struct profile *profile = &decoded->profiles.items[i];
        has_several |= profile->rank != 0 && profile->role != THREAD_LAUNCHER;
    }
    for (size_t i = 0; i < decoded->profile_count; i++) {
        struct profile *profile = &decoded->profiles.items[i];
        profile->has_no_rank = has_several || !input->has_rank_in_name;
        if (input->has_siblings && has_several)
            profile_set_string(profile, PROFILE_RUN, bytes_of_string(input->path));
        else if (input->has_siblings)
            profile->rank = (uint32_t)input->order.rank;
    }
}

static bool fits_period(struct traced_period *period, const struct decoded *decoded,
                        struct time_span span) {
    bool fits = span.start <= period->span.end && period->span.start <= span.end;
    for (size_t i = 0; i < decoded->profile_count; i++) {
        const struct profile *profile = &decoded->profiles.items[i];
        fits &= profile->has_no_rank || !id_map_get(&period->ranks, profile->rank);
    }
    return fits;
}

static struct traced_period *find_period(struct traced_periods *periods, const struct input *input,
                                         const struct decoded *decoded, struct time_span span) {
    const char *run = input->run;
    for (size_t i = 0; i < periods->count; i++) {
        struct traced_period *period = &periods->items[i];
        if (period->directory != input->run)
            continue;
        if (input->is_run_named || fits_period(period, decoded, span))
            return period;
        run = input->path;
    }
    array_push(periods, (struct traced_period){input->run, .run = run});
    return &array_last(periods);
}

void periods_add_file(struct traced_periods *periods, const struct input *input,
                      struct decoded *decoded) {
    struct time_span span = {0};
    for (size_t i = 0; i < decoded->profile_count; i++)
        time_span_widen(&span, decoded->profiles.items[i].span);
    struct traced_period *period = find_period(periods, input, decoded, span);
    time_span_widen(&period->span, span);
    uint32_t first_free = period->next_rank;
    for (size_t i = 0; i < decoded->profile_count; i++) {
        struct profile *profile = &decoded->profiles.items[i];
        if (period->run)
            profile_set_string(profile, PROFILE_RUN, bytes_of_string(period->run));
        if (profile->has_no_rank && first_free) {
            profile->rank += first_free;
            for (size_t at = 0; at < profile->tuple.count; at++) {
                struct identifier *part = &profile->tuple.items[at];
                if (part->kind == IDENTIFIER_RANK)
                    part->physical = part->logical = profile->rank;
            }
        }
        *id_map_place(&period->ranks, profile->rank) = true;
        period->next_rank = MAX(period->next_rank, profile->rank + 1);
    }
}

void periods_free(struct traced_periods *periods) {
    for (size_t i = 0; i < periods->count; i++)
        id_map_free(&periods->items[i].ranks);
    array_free(periods);
}
