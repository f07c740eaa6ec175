#include "stream/runs.h"

#include "base/file.h"
#include "base/text.h"

void merged_runs_begin_stream(struct merged_runs *runs) {
    runs->copies.count = 0;
}

static uint64_t thread_key(const struct profile *profile, uint32_t name) {
    const uint32_t numbers[] = {name, profile->rank, profile->thread};
    uint64_t group = hash_bytes(bytes_of_string(profile_string(profile, PROFILE_GROUP)), 0);
    return hash_bytes((struct bytes){(const uint8_t *)numbers, sizeof numbers}, group);
}

void merged_runs_add(struct merged_runs *runs, struct profile *profile, bool has_only_some_files) {
    if (has_only_some_files)
        return;
    const char *text = profile_string(profile, PROFILE_RUN);
    uint32_t name = names_add(&runs->names, text);
    array_extend(&runs->copies, (size_t)name + 1);
    uint32_t *copy = &runs->copies.items[name];
    uint32_t *last_copy = id_map_place(&runs->threads, thread_key(profile, name));
    if (*copy == 0)
        *copy = *last_copy + 1;
    *last_copy = MAX(*last_copy, *copy);
    if (*copy > 1)
        replace_string(&profile->strings[PROFILE_RUN],
                       format_string("%s%s#%u", text, *text ? " " : "", *copy));
}

void merged_runs_free(struct merged_runs *runs) {
    id_map_free(&runs->threads);
    names_free(&runs->names);
    array_free(&runs->copies);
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
