#include "stream/dataset.h"

#include "base/file.h"
#include "base/text.h"
#include "cct/commands.h"
#include "stream/shards.h"

const char *const stage_names[STAGE_FILTERS] = {"read", "merge", "overlay", "summarize",
                                                "trace-rewrite"};

void dataset_init(struct dataset *dataset) {
    *dataset = (struct dataset){0};
    scopes_init(&dataset->scopes);
    cct_init(&dataset->tree, &dataset->scopes);
    summaries_init(&dataset->summaries);
}

void dataset_free(struct dataset *dataset) {
    array_free(&dataset->part_totals.parts);
    array_free(&dataset->part_totals.magnitudes);
    array_free(&dataset->part_totals.value_counts);
    free(dataset->title);
    for (size_t i = 0; i < dataset->measurements.count; i++) {
        free(dataset->measurements.items[i].directory);
        free(dataset->measurements.items[i].group);
        free(dataset->measurements.items[i].used_files);
        free(dataset->measurements.items[i].refused_files);
    }
    array_free(&dataset->measurements);
    names_free(&dataset->directories);
    names_free(&dataset->used_files);
    names_free(&dataset->refused_files);
    string_list_free(&dataset->databases);
    scopes_free(&dataset->scopes);
    cct_free(&dataset->tree);
    metrics_free(&dataset->metrics);
    summaries_free(&dataset->summaries);
}

void dataset_offer_title(struct dataset *dataset, struct bytes title) {
    if (!dataset->title && title.size)
        dataset->title = text_copy(title);
}

void dataset_offer_program(struct dataset *dataset, const struct profile *profile) {
    const char *program = profile_string(profile, PROFILE_PROGRAM);
    if (!dataset->title && profile->values.count && command_kind_of(program) == COMMAND_OTHER)
        dataset_offer_title(dataset, bytes_of_string(program));
}

void trace_marks_add_name(struct trace_marks *marks, const char *path) {
    marks->name_sum += hash_bytes(bytes_of_string(path_base(path)), 0);
}

/* A rebuild may show only in the addresses of one shard, but the names of all are wrong. */
static bool add_files(const char *directory, const char *lines, struct names *alike,
                      const struct names *opposed, struct error *error) {
    for (const char *line = lines; line && *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        char *key = format_string("%s\n%.*s", directory, length, line);
        bool is_opposed = names_find(opposed, names_get(alike, names_add(alike, key)));
        free(key);
        if (is_opposed)
            return fail(error,
                        "one shard of %s took names from %.*s, and another found that it is not of "
                        "the measured build; merge the shards before hpc-overlay",
                        directory, length, line);
        line += length;
    }
    return true;
}

bool dataset_add_files(struct dataset *dataset, const struct measurement *shard,
                       struct error *error) {
    return add_files(shard->directory, shard->used_files, &dataset->used_files,
                     &dataset->refused_files, error) &&
           add_files(shard->directory, shard->refused_files, &dataset->refused_files,
                     &dataset->used_files, error);
}

/* The first of those known that has profiles in common with the new one, or NULL. Groups are
 * compared as they are kept, which is repaired. */
static const struct measurement *find_overlap(struct dataset *dataset,
                                              const struct measurement *added, const char *group) {
    size_t first_new = names_count(&dataset->directories);
    if (names_add(&dataset->directories, added->directory) >= first_new)
        return NULL;
    char *kept = text_copy(bytes_of_string(group));
    const struct measurement *found = NULL;
    for (size_t i = 0; !found && i < dataset->measurements.count; i++) {
        const struct measurement *known = &dataset->measurements.items[i];
        if (shards_meet(known, added) && strcmp(known->directory, added->directory) == 0 &&
            strcmp(known->group, kept) == 0)
            found = known;
    }
    free(kept);
    return found;
}

bool dataset_add_measurement(struct dataset *dataset, const struct measurement *measurement,
                             struct error *error) {
    struct measurement added = *measurement;
    const char *group = added.group ? added.group : "";
    if (!*added.directory)
        return fail(error, "a measurement has no directory");
    if (added.shard >= added.shard_count)
        return fail(error, "there is no shard %u/%u", added.shard, added.shard_count);
    const struct measurement *known = find_overlap(dataset, &added, group);
    if (known && known->shard_count == 1 && added.shard_count == 1)
        return true;
    if (known && known->shard_count == added.shard_count && known->is_block == added.is_block)
        return fail(error, "shard %u/%u of %s is given twice", added.shard, added.shard_count,
                    added.directory);
    if (known)
        return fail(error, "shards %u/%u and %u/%u of %s share profiles", known->shard,
                    known->shard_count, added.shard, added.shard_count, added.directory);
    if (!dataset_add_files(dataset, measurement, error))
        return false;
    added.used_files = text_copy(bytes_of_string(added.used_files ? added.used_files : ""));
    added.refused_files =
        text_copy(bytes_of_string(added.refused_files ? added.refused_files : ""));
    if (added.is_database && !string_list_has(&dataset->databases, added.directory))
        string_list_add(&dataset->databases, added.directory);
    added.directory = copy_string(added.directory);
    added.group = text_copy(bytes_of_string(group));
    array_push(&dataset->measurements, added);
    return true;
}
