#include "stream/merged_runs.h"

#include "base/file.h"
#include "base/text.h"

void merged_runs_begin_stream(struct merged_runs *runs) {
    id_map_clear(&runs->chosen);
}

static uint64_t thread_key(const struct profile *profile, uint32_t name) {
    const uint32_t numbers[] = {name, profile->rank, profile->thread};
    uint64_t group = hash_bytes(bytes_of_string(profile_string(profile, PROFILE_GROUP)), 0);
    return hash_bytes((struct bytes){(const uint8_t *)numbers, sizeof numbers}, group);
}

/* The name itself, or else the first of "NAME #2", "NAME #3"... that lacks this thread. */
static uint32_t free_name(struct merged_runs *runs, const struct profile *profile, uint32_t name) {
    uint32_t copies = id_map_get(&runs->threads, thread_key(profile, name));
    if (copies == 0)
        return name;
    const char *text = names_get(&runs->names, name);
    uint32_t numbered;
    do {
        copies++;
        char *tried = format_string("%s%s#%u", text, *text ? " " : "", copies);
        numbered = names_add(&runs->names, tried);
        free(tried);
    } while (id_map_get(&runs->threads, thread_key(profile, numbered)));
    *id_map_place(&runs->threads, thread_key(profile, name)) = copies;
    return numbered;
}

void merged_runs_add(struct merged_runs *runs, struct profile *profile) {
    uint32_t given = names_add(&runs->names, profile_string(profile, PROFILE_RUN));
    uint32_t *chosen = id_map_place(&runs->chosen, given);
    if (*chosen == 0)
        *chosen = free_name(runs, profile, given) + 1;
    uint32_t name = *chosen - 1;
    uint32_t *copies = id_map_place(&runs->threads, thread_key(profile, name));
    *copies = MAX(*copies, 1);
    if (name != given)
        profile_set_string(profile, PROFILE_RUN, bytes_of_string(names_get(&runs->names, name)));
}

void merged_runs_free(struct merged_runs *runs) {
    id_map_free(&runs->threads);
    names_free(&runs->names);
    id_map_free(&runs->chosen);
}

void profile_assume_run(struct profile *profile) {
    const char *path = profile_string(profile, PROFILE_PATH);
    if (profile->strings[PROFILE_RUN] || path[0] != '/')
        return;
    char *directory = path_directory(path);
    if (text_starts_with(path_base(directory), "MULTI__"))
        replace_string(&directory, path_directory(directory));
    profile_set_string(profile, PROFILE_RUN, bytes_of_string(directory));
    free(directory);
}
