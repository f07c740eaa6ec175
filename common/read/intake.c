#include "read/intake.h"

#include "base/workers.h"
#include "read/import.h"
#include "read/input_decode.h"
#include "read/runs.h"
#include "stream/shards.h"

/* One file, or one profile of a database. */
struct slot {
    const struct input *input; /* NULL until the slot is first used */
    struct buffer contents;
    struct decoded decoded;
    struct import import;
    void *workspace; /* of a database's format */
    bool is_sound;
    struct error error;
};

struct intake {
    const struct inputs *inputs;
    const struct intake_options *options;
    const struct measurement *share;
    struct dataset *dataset;
    profile_visitor *visit;
    void *argument;
    struct path_rules rules;
    struct traced_periods periods;
    size_t damaged;
    struct string_list warnings; /* those that have been shown */
    size_t non_finite_values;
    const char *first_non_finite; /* the path of the first file that had one */

    size_t count;                       /* of the files or profiles in hand */
    const struct input *database_input; /* NULL while files are read */
    struct database database;
    ARRAY(uint32_t) metric_ids; /* the dataset's, by the database's */
    size_t first_profile, step;
};

static void set_if_absent(struct profile *profile, enum profile_string which, const char *text) {
    if (text && !profile->strings[which])
        profile_set_string(profile, which, bytes_of_string(text));
}

static bool read_from_database(const struct intake *intake, struct slot *slot, size_t item) {
    const struct input *input = slot->input;
    if (!slot->workspace)
        slot->workspace = allocate(1, input->format->workspace_size);
    slot->decoded.profile_count = 0;
    struct profile *profile = decoded_add_profile(&slot->decoded);
    size_t index = intake->first_profile + item * intake->step;
    if (!input->format->read_profile(&intake->database, index, slot->workspace, profile,
                                     &slot->error))
        return false;
    set_if_absent(profile, PROFILE_PATH, input->path);
    set_if_absent(profile, PROFILE_PROGRAM, intake->database.title);
    set_if_absent(profile, PROFILE_GROUP, intake->options->group);
    if (input->is_run_named || !profile->strings[PROFILE_RUN])
        profile_set_string(profile, PROFILE_RUN, bytes_of_string(input->run));
    profile_complete_tuple(profile);
    profile_move_metrics(profile, intake->metric_ids.items);
    return true;
}

/* A damaged item does not stop the rest, so that all of them can be listed. */
static bool read_item(void *shared, void *own, size_t item, struct error *error) {
    const struct intake *intake = shared;
    struct slot *slot = own;
    (void)error;
    if (!slot->input)
        decoded_init(&slot->decoded);
    slot->input =
        intake->database_input ? intake->database_input : &intake->inputs->files.items[item];
    slot->import.group = intake->options->group;
    slot->import.merges = intake_stages(intake->inputs, intake->options) & STAGE_MERGE;
    slot->is_sound = intake->database_input
                         ? read_from_database(intake, slot, item)
                         : input_decode(slot->input, &intake->rules, &slot->contents,
                                        &slot->decoded, &slot->error);
    const struct decoded *decoded = &slot->decoded;
    bool may_skip = intake->options->skips_damaged && decoded->profile_count > 0;
    if (decoded->skipped_lines && !(slot->is_sound && may_skip)) {
        slot->is_sound = false;
        slot->error = decoded->first_skipped;
    }
    return true;
}

static void show_warnings(struct intake *intake, const struct slot *slot) {
    for (size_t i = 0; i < slot->decoded.warnings.count; i++) {
        const char *warning = slot->decoded.warnings.items[i];
        if (!string_list_has(&intake->warnings, warning)) {
            message_warning("%s: %s", input_name(slot->input->path), warning);
            string_list_add(&intake->warnings, warning);
        }
    }
}

static void show_losses(struct intake *intake, const struct slot *slot) {
    const struct decoded *decoded = &slot->decoded;
    if (decoded->skipped_lines == 1)
        message_warning("skipped 1 line: %s", decoded->first_skipped.message);
    else if (decoded->skipped_lines)
        message_warning("skipped %zu lines; the first is %s", decoded->skipped_lines,
                        decoded->first_skipped.message);
    if (decoded->non_finite_values && !intake->first_non_finite)
        intake->first_non_finite = slot->input->path;
    intake->non_finite_values += decoded->non_finite_values;
}

static bool hand_over(void *shared, void *own, size_t item, struct error *error) {
    struct intake *intake = shared;
    struct slot *slot = own;
    const struct intake_options *options = intake->options;
    message_progress(item + 1, intake->count, intake->database_input ? "profiles" : "files");
    if (!slot->is_sound && intake->database_input && !options->skips_damaged)
        return fail(error, "%s", slot->error.message);
    if (!slot->is_sound) {
        intake->damaged++;
        if (options->skips_damaged)
            message_warning("skipped %s", slot->error.message);
        else
            message_error("%s", slot->error.message);
    }
    if (!slot->is_sound || (intake->damaged && !options->skips_damaged))
        return true;
    show_losses(intake, slot);
    if (slot->decoded.is_period)
        periods_add_file(&intake->periods, slot->input, &slot->decoded);
    for (size_t i = 0; i < slot->decoded.profile_count; i++) {
        struct profile *profile = &slot->decoded.profiles.items[i];
        if (options->programs.count &&
            !string_list_has(&options->programs, profile_string(profile, PROFILE_PROGRAM)))
            continue;
        show_warnings(intake, slot);
        if (!intake->database_input &&
            !import_profile(&slot->import, &slot->decoded, profile, intake->dataset, error))
            return fail_in(error, "%s", input_name(slot->input->path));
        if (!intake->visit(profile, intake->argument, error))
            return false;
    }
    return true;
}

static void free_slot(void *own) {
    struct slot *slot = own;
    if (slot->workspace && slot->input->format->free_workspace)
        slot->input->format->free_workspace(slot->workspace);
    free(slot->workspace);
    array_free(&slot->contents);
    decoded_free(&slot->decoded);
    import_free(&slot->import);
}

static bool read_items(struct intake *intake, struct error *error) {
    static const struct ordered_work work = {sizeof(struct slot), read_item, hand_over,
                                             .free_slot = free_slot};
    return ordered_run_jobs(&work, intake, intake->count, intake->options->jobs, error);
}

static bool import_definitions(struct intake *intake, struct error *error) {
    const struct database *database = &intake->database;
    for (size_t i = 0; intake->share->shard == 0 && i < database->warnings.count; i++)
        message_warning("%s: %s", database->path, database->warnings.items[i]);
    if (database->title)
        dataset_offer_title(intake->dataset, bytes_of_string(database->title));
    for (uint32_t own = 0; own < metrics_count(&database->metrics); own++) {
        uint32_t id;
        if (!import_metric(intake->options->group, *metrics_get(&database->metrics, own),
                           &intake->dataset->metrics, &id, error))
            return fail_in(error, "%s", database->path);
        array_push(&intake->metric_ids, id);
    }
    return true;
}

/* Blocks keep the order: they divide one database, but leave each of several whole. */
static void choose_profiles(struct intake *intake, size_t position) {
    size_t databases = intake->inputs->databases.count;
    intake->first_profile = intake->count = 0;
    size_t shard = intake->share->shard;
    size_t shards = intake->share->shard_count;
    size_t count = intake->database.profile_count;
    intake->step = 1;
    if (!intake->share->is_block) {
        intake->first_profile = shard;
        intake->step = shards;
        intake->count = (count + shards - 1 - shard) / shards;
    } else if (databases == 1) {
        intake->first_profile = count * shard / shards;
        intake->count = count * (shard + 1) / shards - intake->first_profile;
    } else if (position * shards / databases == shard) {
        intake->count = count;
    }
}

static bool read_database(struct intake *intake, size_t position, struct error *error) {
    const struct input *input = intake->database_input = &intake->inputs->databases.items[position];
    struct database *database = &intake->database;
    *database = (struct database){input->path, input->directory, &intake->dataset->tree,
                                  .state = allocate(1, input->format->state_size)};
    bool done = input->format->open(database, error) && import_definitions(intake, error);
    choose_profiles(intake, position);
    done = done && read_items(intake, error);
    input->format->close(database);
    metrics_free(&database->metrics);
    string_list_free(&database->warnings);
    free(database->title);
    free(database->state);
    array_free(&intake->metric_ids);
    return done;
}

unsigned intake_stages(const struct inputs *inputs, const struct intake_options *options) {
    if (inputs->databases.count == 0)
        return STAGE_READ | (options->merges ? STAGE_MERGE : 0);
    return inputs->has_measurements ? STAGE_READ | STAGE_MERGE : STAGES_OF_DATABASE;
}

static bool read_files(struct intake *intake, struct error *error) {
    const struct intake_options *options = intake->options;
    struct path_rules *rules = &intake->rules;
    bool may_need_rules = false;
    for (size_t i = 0; i < intake->count; i++)
        may_need_rules |= !intake->inputs->files.items[i].format;
    rules->is_foreign = options->is_foreign;
    bool done = true;
    for (size_t i = 0; done && i < options->replacements.count; i++)
        done = path_rules_add_replacement(rules, options->replacements.items[i], error);
    for (size_t i = 0; done && may_need_rules && i < options->directories.count; i++)
        done = path_rules_add_directory(rules, options->directories.items[i], error);
    done = done && read_items(intake, error);
    path_rules_free(rules);
    periods_free(&intake->periods);
    return done;
}

bool intake_run(const struct inputs *inputs, const struct intake_options *options,
                const struct measurement *share, struct dataset *dataset, profile_visitor *visit,
                void *argument, struct error *error) {
    struct intake intake = {
        inputs, options, share, dataset, visit, argument, .count = inputs->files.count};
    bool done = intake.count == 0 || read_files(&intake, error);
    for (size_t i = 0; done && i < inputs->databases.count; i++)
        done = read_database(&intake, i, error);
    string_list_free(&intake.warnings);
    if (intake.non_finite_values == 1)
        message_warning("%s: left out 1 value that is not finite",
                        input_name(intake.first_non_finite));
    else if (intake.non_finite_values)
        message_warning("left out %zu values that are not finite; the first is in %s",
                        intake.non_finite_values, input_name(intake.first_non_finite));
    if (done && intake.damaged && !options->skips_damaged)
        return fail(
            error,
            "%zu of %zu files cannot be read; --skip-damaged goes on without what is damaged",
            intake.damaged, inputs->files.count);
    return done;
}

static bool check(struct flag_set *set, struct error *error) {
    struct read_options *options = (struct read_options *)set;
    const char *share = options->block ? options->block : options->shard;
    if (options->shard && options->block)
        return fail(error, "choose one of --shard and --block");
    if (!shard_parse(share ? share : "0/1", &options->share.shard, &options->share.shard_count))
        return fail(error, "--%s takes I/N with I from 0 to N-1, not '%s'",
                    options->block ? "block" : "shard", share);
    options->share.is_block = options->block && options->share.shard_count > 1;
    if (options->intake.group && !*options->intake.group)
        return fail(error, "--group needs a name");
    return !options->run || *options->run || fail(error, "--run needs a name");
}

void read_options_init(struct read_options *options) {
    const struct flag flags[] = {
        {0, "exe", "NAME", FLAG_LIST, &options->intake.programs,
         "read only this program's profiles"},
        {0, "shard", "I/N", FLAG_TEXT, &options->shard, "read only share I of N, counted from 0"},
        {0, "block", "I/N", FLAG_TEXT, &options->block,
         "the same, with shares of consecutive profiles"},
        {0, "group", "NAME", FLAG_TEXT, &options->intake.group,
         "put NAME and a dot before each metric"},
        {0, "run", "NAME", FLAG_TEXT, &options->run,
         "take all paths as parts of one run of this name"},
        {0, "skip-damaged", NULL, FLAG_SWITCH, &options->intake.skips_damaged,
         "warn of files that cannot be read, and go on"},
        {0, "files-from", "FILE", FLAG_INPUTS, &options->lists,
         "take more paths from FILE, one a line"},
        {'I', "include", "DIR", FLAG_LIST, &options->intake.directories,
         "look for sources and binaries in DIR, or below DIR/+"},
        {'R', "replace-path", "OLD=NEW", FLAG_LIST, &options->intake.replacements,
         "replace this prefix of module and source paths"},
        {0, "foreign", NULL, FLAG_SWITCH, &options->intake.is_foreign,
         "look for no file outside the measurement directories"},
        {0},
    };
    flag_set_init(&options->flags, "hpc-read", flags, check);
}
