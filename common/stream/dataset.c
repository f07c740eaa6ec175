#include "stream/dataset.h"

#include "base/file.h"
#include "base/text.h"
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
    free(dataset->title);
    for (size_t i = 0; i < dataset->measurements.count; i++) {
        free(dataset->measurements.items[i].directory);
        free(dataset->measurements.items[i].group);
    }
    array_free(&dataset->measurements);
    names_free(&dataset->directories);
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

void trace_marks_add_name(struct trace_marks *marks, const char *path) {
    marks->name_sum += hash_bytes(bytes_of_string(path_base(path)), 0);
}

bool dataset_add_measurement(struct dataset *dataset, const struct measurement *measurement,
                             struct error *error) {
    struct measurement added = *measurement;
    const char *group = added.group ? added.group : "";
    if (!*added.directory)
        return fail(error, "a measurement has no directory");
    if (added.shard >= added.shard_count)
        return fail(error, "there is no shard %u/%u", added.shard, added.shard_count);
    size_t first_new = names_count(&dataset->directories);
    bool is_known = names_add(&dataset->directories, added.directory) < first_new;
    for (size_t i = 0; is_known && i < dataset->measurements.count; i++) {
        const struct measurement *known = &dataset->measurements.items[i];
        if (!shards_meet(known, &added) || strcmp(known->directory, added.directory) != 0 ||
            strcmp(known->group, group) != 0)
            continue;
        if (known->shard_count == 1 && added.shard_count == 1)
            return true;
        if (known->shard_count == added.shard_count && known->is_block == added.is_block)
            return fail(error, "shard %u/%u of %s is given twice", added.shard, added.shard_count,
                        added.directory);
        return fail(error, "shards %u/%u and %u/%u of %s share profiles", known->shard,
                    known->shard_count, added.shard, added.shard_count, added.directory);
    }
    if (added.is_database && !string_list_has(&dataset->databases, added.directory))
        string_list_add(&dataset->databases, added.directory);
    added.directory = copy_string(added.directory);
    added.group = text_copy(bytes_of_string(group));
    array_push(&dataset->measurements, added);
    return true;
}
