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
    for (size_t i = 0; i < inputs->files.count; i++)
        inputs->files.items[i].run = name ? name : inputs->files.items[0].run;
}

enum {
    GREATEST_RANK_IN_NAME = 9999999 /* beyond that it is a date */
};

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
    size_t end = strlen(name);
    while (end && !isdigit((unsigned char)name[end - 1]))
        end--;
    size_t start = end;
    while (start && isdigit((unsigned char)name[start - 1]))
        start--;
    return parse_unsigned((struct bytes){(const uint8_t *)name + start, end - start}, 10, number) &&
           *number <= GREATEST_RANK_IN_NAME;
}

static bool repeats_the_last(const struct sibling *siblings, size_t i) {
    return i > 0 && strcmp(siblings[i - 1].input->path, siblings[i].input->path) == 0;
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
    if (strcmp(siblings[0].input->path, siblings[count - 1].input->path) == 0)
        return;
    bool is_named = take_ranks_from_names(siblings, count);
    uint64_t files = 0;
    for (size_t i = 0; i < count; i++) {
        files += !repeats_the_last(siblings, i);
        siblings[i].input->has_siblings = true;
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
    for (size_t i = 0; i < decoded->profile_count; i++)
        has_several |= decoded->profiles.items[i].rank != 0;
    for (size_t i = 0; input->has_siblings && i < decoded->profile_count; i++) {
        struct profile *profile = &decoded->profiles.items[i];
        if (has_several)
            profile_set_string(profile, PROFILE_RUN, bytes_of_string(input->path));
        else
            profile->rank = (uint32_t)input->order.rank;
    }
}
