#include "read/databases.h"

#include "base/file.h"
#include "base/ordered.h"
#include "base/text.h"
#include "format/cube/cube.h"
#include "format/experiment/xml_reader.h"
#include "format/metadb/metadb_reader.h"
#include "read/import.h"

/* Where a directory holds several, the first counts. */
static const struct database_format *const formats[] = {
    &metadb_format,
    &experiment_format,
    &cube_format,
    NULL,
};

enum {
    RECOGNIZED_SIZE = 4096
};

const struct database_format *database_format_of_directory(const char *path) {
    for (size_t i = 0; formats[i]; i++) {
        char *main_file = path_join(path, formats[i]->main_name);
        bool is_there = path_is_file(main_file);
        free(main_file);
        if (is_there)
            return formats[i];
    }
    return NULL;
}

const struct database_format *database_format_of_file(const char *path) {
    for (size_t i = 0; formats[i]; i++) {
        if (strcmp(path_base(path), formats[i]->main_name) == 0 ||
            (formats[i]->extension && text_ends_with(path, formats[i]->extension)))
            return formats[i];
    }
    const struct database_format *format = NULL;
    struct buffer start = {0};
    struct error unreadable; /* reported when the file is read as a profile */
    if (file_read_start(path, RECOGNIZED_SIZE, &start, &unreadable)) {
        for (size_t i = 0; formats[i] && !format; i++)
            format = formats[i]->recognizes(buffer_bytes(&start)) ? formats[i] : NULL;
    }
    array_free(&start);
    return format;
}

struct database_reading {
    const struct database_input *input;
    const struct intake_options *options;
    const struct measurement *share;
    profile_visitor *visit;
    void *argument;
    struct database database;
    ARRAY(uint32_t) metric_ids; /* the dataset's, by the database's */
    size_t position, databases; /* among all that are read */
    size_t first_profile, step, profiles_in_share;
};

struct profile_slot {
    const struct database_format *format; /* NULL until the slot is first used */
    void *workspace;
    struct profile profile;
    bool is_sound;
    struct error error;
};

static void set_if_absent(struct profile *profile, enum profile_string which, const char *text) {
    if (text && !profile->strings[which])
        profile_set_string(profile, which, bytes_of_string(text));
}

static bool read_profile(void *shared, void *own, size_t item, struct error *error) {
    const struct database_reading *reading = shared;
    struct profile_slot *slot = own;
    struct profile *profile = &slot->profile;
    (void)error;
    if (!slot->format) {
        slot->format = reading->input->format;
        slot->workspace = allocate(1, slot->format->workspace_size);
    }
    profile_clear(profile);
    size_t index = reading->first_profile + item * reading->step;
    slot->is_sound = slot->format->read_profile(&reading->database, index, slot->workspace, profile,
                                                &slot->error);
    if (!slot->is_sound)
        return true;
    set_if_absent(profile, PROFILE_PATH, reading->input->path);
    set_if_absent(profile, PROFILE_PROGRAM, reading->database.title);
    set_if_absent(profile, PROFILE_GROUP, reading->options->group);
    if (reading->input->is_run_named || !profile->strings[PROFILE_RUN])
        profile_set_string(profile, PROFILE_RUN, bytes_of_string(reading->input->run));
    profile_complete_tuple(profile);
    profile_move_metrics(profile, reading->metric_ids.items);
    return true;
}

static bool hand_over(void *shared, void *own, size_t item, struct error *error) {
    const struct database_reading *reading = shared;
    struct profile_slot *slot = own;
    const struct string_list *programs = &reading->options->programs;
    message_progress(item + 1, reading->profiles_in_share, "profiles");
    if (!slot->is_sound && !reading->options->skips_damaged)
        return fail(error, "%s", slot->error.message);
    if (!slot->is_sound) {
        message_warning("skipped %s", slot->error.message);
        return true;
    }
    if (programs->count &&
        !string_list_has(programs, profile_string(&slot->profile, PROFILE_PROGRAM)))
        return true;
    return reading->visit(&slot->profile, reading->argument, error);
}

static void free_slot(void *own) {
    struct profile_slot *slot = own;
    if (slot->format && slot->format->free_workspace)
        slot->format->free_workspace(slot->workspace);
    free(slot->workspace);
    profile_free(&slot->profile);
}

static bool import_definitions(struct database_reading *reading, struct dataset *dataset,
                               struct error *error) {
    const struct database *database = &reading->database;
    for (size_t i = 0; reading->share->shard == 0 && i < database->warnings.count; i++)
        message_warning("%s: %s", database->path, database->warnings.items[i]);
    if (database->title)
        dataset_offer_title(dataset, bytes_of_string(database->title));
    for (uint32_t own = 0; own < metrics_count(&database->metrics); own++) {
        uint32_t id;
        if (!import_metric(reading->options->group, *metrics_get(&database->metrics, own),
                           &dataset->metrics, &id, error))
            return fail_in(error, "%s", database->path);
        array_push(&reading->metric_ids, id);
    }
    return true;
}

/* Blocks keep the order: they divide one database, but leave each of several whole. */
static void choose_profiles(struct database_reading *reading) {
    size_t shard = reading->share->shard;
    size_t shards = reading->share->shard_count;
    size_t count = reading->database.profile_count;
    reading->step = 1;
    if (!reading->share->is_block) {
        reading->first_profile = shard;
        reading->step = shards;
        reading->profiles_in_share = (count + shards - 1 - shard) / shards;
    } else if (reading->databases == 1) {
        reading->first_profile = count * shard / shards;
        reading->profiles_in_share = count * (shard + 1) / shards - reading->first_profile;
    } else if (reading->position * shards / reading->databases == shard) {
        reading->profiles_in_share = count;
    }
}

static bool read_profiles(struct database_reading *reading, struct error *error) {
    static const struct ordered_work work = {sizeof(struct profile_slot), read_profile, hand_over,
                                             free_slot};
    choose_profiles(reading);
    return ordered_run_jobs(&work, reading, reading->profiles_in_share, reading->options->jobs,
                            error);
}

static bool read_database(struct database_reading *reading, struct dataset *dataset,
                          struct error *error) {
    const struct database_input *input = reading->input;
    struct database *database = &reading->database;
    *database = (struct database){input->path, input->directory, &dataset->tree,
                                  .state = allocate(1, input->format->state_size)};
    bool done = input->format->open(database, error) &&
                import_definitions(reading, dataset, error) && read_profiles(reading, error);
    input->format->close(database);
    metrics_free(&database->metrics);
    string_list_free(&database->warnings);
    free(database->title);
    free(database->state);
    array_free(&reading->metric_ids);
    return done;
}

bool databases_read(const struct inputs *inputs, const struct intake_options *options,
                    const struct measurement *share, struct dataset *dataset,
                    profile_visitor *visit, void *argument, struct error *error) {
    for (size_t i = 0; i < inputs->databases.count; i++) {
        struct database_reading reading = {&inputs->databases.items[i],
                                           options,
                                           share,
                                           visit,
                                           .argument = argument,
                                           .position = i,
                                           .databases = inputs->databases.count};
        if (!read_database(&reading, dataset, error))
            return false;
    }
    return true;
}
