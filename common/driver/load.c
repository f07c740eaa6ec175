#include "driver/load.h"

#include "base/file.h"
#include "base/output_guard.h"
#include "base/text.h"
#include "driver/peek.h"
#include "driver/process.h"
#include "read/input.h"
#include "stream/reader.h"

#include <fcntl.h>
#include <unistd.h>

/* hpc-read judges, but is asked only where a database is likely, as it lists a whole directory. */
static bool is_database(const char *path) {
    static struct inputs inputs;
    struct error ignored;
    if (text_ends_with(path, ".hpcrun") || directory_is_measurement(path) ||
        !(path_is_file(path) ? database_format_of_file(path) : database_format_of_directory(path)))
        return false;
    size_t profiles = inputs.files.count;
    return inputs_add(&inputs, path, &ignored) && inputs.files.count == profiles;
}

void load_plan_add(struct load_plan *plan, struct operands paths) {
    for (size_t i = 0; i < paths.count; i++) {
        bool is_stream = input_kind(paths.items[i]) == INPUT_STREAM;
        string_list_add(is_stream ? &plan->streams : &plan->measurements, paths.items[i]);
        if (!is_stream)
            string_list_add(is_database(paths.items[i]) ? &plan->databases : &plan->profiles,
                            paths.items[i]);
    }
}

void load_plan_free(struct load_plan *plan) {
    string_list_free(&plan->streams);
    string_list_free(&plan->measurements);
    string_list_free(&plan->profiles);
    string_list_free(&plan->databases);
}

static bool has_profiles(const struct load_plan *plan) {
    return plan->profiles.count + plan->options->read.lists.count > 0;
}

bool load_plan_has_measurements(const struct load_plan *plan) {
    return plan->measurements.count + plan->options->read.lists.count > 0;
}

static bool are_on_disk(const struct string_list *paths) {
    for (size_t i = 0; i < paths->count; i++) {
        if (!input_is_on_disk(paths->items[i]))
            return false;
    }
    return true;
}

bool load_plan_is_on_disk(const struct load_plan *plan) {
    return are_on_disk(&plan->measurements) && are_on_disk(&plan->options->read.lists) &&
           are_on_disk(&plan->streams);
}

bool load_plan_check(const struct load_plan *plan, struct error *error) {
    const char *option = load_option_for_measurements(plan->options);
    const struct read_options *read = &plan->options->read;
    if (plan->options->running.launcher.command && (read->shard || read->block))
        return fail(error, "--%s cannot go with --launcher, which divides the input itself",
                    read->shard ? "shard" : "block");
    if (!load_plan_has_measurements(plan) && plan->streams.count == 0)
        return fail(error, "name a measurement directory or a profile");
    if (!load_plan_has_measurements(plan) && option)
        return fail(error, "--%s acts on measurements, and %s is a stream", option,
                    plan->streams.items[0]);
    if (load_plan_has_measurements(plan) && string_list_has(&plan->streams, "-"))
        return fail(error, "a stream on standard input cannot go with measurements");
    return !plan->options->running.launcher.command || load_plan_is_on_disk(plan) ||
           fail(error, "tasks cannot share input that comes from a pipe");
}

bool load_choose_scratch(const struct load_plan *plan, const char *output, struct error *error) {
    struct launcher *launcher = &plan->options->running.launcher;
    if (!launcher->command)
        return true;
    if (!launcher->scratch)
        launcher->scratch = path_directory(output ? output : "");
    return output_guard_check(launcher->scratch, error) ||
           fail_in(error, "name another place with --scratch");
}

/* The paths that one hpc-read takes. */
struct read_group {
    struct string_list paths;
    bool takes_lists;
    size_t number; /* from 1, or 0 if there are no groups */
};

static void add_read_words(const struct load_plan *plan, struct string_list *words,
                           const struct read_group *group) {
    for (size_t i = 0; i < plan->options->read.flags.given.count; i++) {
        const struct given_flag *given = &plan->options->read.flags.given.items[i];
        bool is_list = given->flag->target == &plan->options->read.lists;
        bool is_name = given->flag->target == &plan->options->read.intake.group;
        if ((!is_list || group->takes_lists) && (!is_name || !group->number))
            given_flag_add_words(given, words);
    }
    const char *name = plan->options->read.intake.group;
    if (group->number) {
        string_list_add(words, "--group");
        array_push(words,
                   format_string("%s%s%zu", name ? name : "", name ? "." : "", group->number));
    }
    words_add_option(words, "-j", plan->options->running.jobs);
    words_add_paths(words, &group->paths);
}

/* Appends a command like `model` for each group, or else for each kind, with the options and paths
 * that read it. */
static void add_readers(const struct load_plan *plan, const struct string_list *model,
                        struct pipeline *pipeline) {
    if (!plan->groups_directories) {
        if (has_profiles(plan))
            add_read_words(plan, pipeline_add_copy(pipeline, model),
                           &(struct read_group){plan->profiles, .takes_lists = true});
        if (plan->databases.count)
            add_read_words(plan, pipeline_add_copy(pipeline, model),
                           &(struct read_group){.paths = plan->databases});
        return;
    }
    struct read_group rest = {.takes_lists = true, .number = 1};
    for (size_t i = 0; i < plan->measurements.count; i++) {
        char **path = &plan->measurements.items[i];
        if (path_is_directory(*path)) {
            struct read_group group = {.paths = {.items = path, .count = 1},
                                       .number = rest.number++};
            add_read_words(plan, pipeline_add_copy(pipeline, model), &group);
        } else {
            string_list_add(&rest.paths, *path);
        }
    }
    if (rest.paths.count || plan->options->read.lists.count)
        add_read_words(plan, pipeline_add_copy(pipeline, model), &rest);
    string_list_free(&rest.paths);
}

/* Appends the second field of the first line. */
static bool read_listed_format(int descriptor, struct buffer *format) {
    unsigned tabs = 0;
    for (char letter; tabs < 2 && read(descriptor, &letter, 1) == 1;) {
        tabs += letter == '\t';
        if (tabs == 1 && letter != '\t')
            buffer_add(format, &letter, 1);
    }
    return tabs == 2;
}

/* Stops at the first profile, and keeps silent. */
static bool try_first_profile(struct string_list *words, struct buffer *format) {
    struct error ignored;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    /* Its messages go to the pipe's reading end, and so nowhere. */
    pid_t pid = process_start(words, (struct process_files){0, ends[1], ends[0]}, &ignored);
    close(ends[1]);
    bool is_found = pid && read_listed_format(ends[0], format);
    close(ends[0]);
    if (pid)
        process_stop(pid);
    return is_found;
}

int load_find_format(const struct load_plan *plan, struct buffer *format) {
    if (!has_profiles(plan))
        return EXIT_SUCCESS;
    struct pipeline quick = {0};
    struct string_list *words = pipeline_add(&quick, "hpc-read");
    string_list_add(words, "--list");
    string_list_add(words, "--skip-damaged");
    words_add_option(words, "-j", "1");
    flag_set_add_words(&plan->options->read.flags, words);
    words_add_paths(words, &plan->profiles);
    bool is_found = try_first_profile(words, format);
    pipeline_free(&quick);
    if (is_found)
        return EXIT_SUCCESS;

    /* There is no profile to list, so this only says why. */
    struct pipeline whole = {0};
    words = pipeline_add(&whole, "hpc-read");
    string_list_add(words, "--list");
    flag_set_add_words(&plan->options->read.flags, words);
    words_add_paths(words, &plan->profiles);
    int status = pipeline_run(&whole);
    pipeline_free(&whole);
    return status;
}

static bool is_mpi_agent(const struct given_flag *given) {
    return strcmp(given->flag->name, "agent") == 0 && strcmp(given->value, "mpi") == 0;
}

/* What the tasks run, but for the paths. Notes in the plan what that leaves to do. */
static void add_task_words(struct load_plan *plan, struct string_list *words) {
    process_add_tool(words, "hpc-load");
    for (size_t i = 0; i < plan->options->overlay.flags.given.count; i++) {
        if (is_mpi_agent(&plan->options->overlay.flags.given.items[i]))
            plan->defers_agent = true;
        else
            given_flag_add_words(&plan->options->overlay.flags.given.items[i], words);
    }
    bool needs_profiles = plan->defers_agent || plan->streams.count;
    /* With formulas, whole profiles are summarized after the merge, where all metrics are known. */
    if (plan->drops_profiles && !needs_profiles)
        string_list_add(words, "--drop-profiles");
    else if (!plan->summarizes || needs_profiles || plan->options->summary.formulas.count)
        string_list_add(words, "--no-summaries");
    if (!needs_profiles && !plan->options->summary.formulas.count)
        plan->summarizes = false;
}

/* The measurements of a stream come before its first profile. Other faults show later. */
static bool shards_agree_on_binaries(const struct string_list *streams) {
    struct dataset joined;
    struct error ignored;
    dataset_init(&joined);
    bool agree = true;
    for (size_t i = 0; agree && i < streams->count; i++) {
        struct dataset shard;
        struct profile profile = {0};
        struct stream_request request = {.paths = {&streams->items[i], 1}, .skips_summaries = true};
        dataset_init(&shard);
        struct stream_reader *reader = stream_reader_open(&request, &shard, &ignored);
        if (reader) {
            stream_reader_next(reader, &profile, &ignored);
            stream_reader_close(reader);
        }
        for (size_t j = 0; agree && j < shard.measurements.count; j++)
            agree = dataset_add_files(&joined, &shard.measurements.items[j], &ignored);
        profile_free(&profile);
        dataset_free(&shard);
    }
    dataset_free(&joined);
    return agree;
}

/* A task gives each command the output of the one before. */
static int run_with_follower(struct load_plan *plan, const struct pipeline *readers,
                             struct string_list *streams) {
    struct launcher *launcher = &plan->options->running.launcher;
    if (!plan->follower.count || plan->defers_agent || plan->streams.count)
        return launcher_run(launcher, readers, streams);
    struct pipeline commands = {0};
    struct string_list outputs = {0};
    for (size_t i = 0; i < readers->commands.count; i++) {
        pipeline_add_copy(&commands, &readers->commands.items[i]);
        pipeline_add_copy(&commands, &plan->follower);
    }
    int status = launcher_run(launcher, &commands, &outputs);
    for (size_t i = 0; i < outputs.count; i++) {
        bool is_followers = i / launcher->shards % 2;
        string_list_add(is_followers ? &plan->followers_outputs : streams, outputs.items[i]);
    }
    string_list_free(&outputs);
    pipeline_free(&commands);
    return status;
}

int load_run_tasks(struct load_plan *plan) {
    if (!plan->options->running.launcher.command)
        return EXIT_SUCCESS;
    /* A task's shard may be empty, so none of them would notice that all are. */
    struct buffer format = {0};
    int status = load_find_format(plan, &format);
    array_free(&format);
    if (status != EXIT_SUCCESS)
        return status;

    struct string_list model = {0};
    struct pipeline commands = {0};
    struct string_list outputs = {0};
    struct load_plan without_tasks = *plan;
    add_task_words(plan, &model);
    add_readers(plan, &model, &commands);
    status = run_with_follower(plan, &commands, &outputs);
    pipeline_free(&commands);
    string_list_free(&model);
    if (status == EXIT_SUCCESS && !shards_agree_on_binaries(&outputs)) {
        message_warning("only some tasks could tell that a binary was rebuilt, so all profiles are "
                        "read again here");
        string_list_free(&outputs);
        string_list_free(&plan->followers_outputs);
        *plan = without_tasks;
        return status;
    }

    plan->summarizes |= plan->streams.count > 0; /* see load_add_commands() */
    words_add_all(&outputs, &plan->streams);
    load_plan_free(plan);
    string_list_free(&plan->options->read.lists);
    plan->streams = outputs;
    return status;
}

static bool has_overlay_options(const struct load_plan *plan) {
    return plan->options->overlay.flags.given.count >
           plan->options->overlay.resolver.modules.is_foreign;
}

/* Returns false if the commands end with the sources, which cannot take options for the output. */
static bool add_overlaying(const struct load_plan *plan, struct pipeline *pipeline) {
    bool has_both_kinds = has_profiles(plan) && plan->databases.count;
    struct string_list model = {0};
    process_add_tool(&model, has_both_kinds ? "hpc-load" : "hpc-read");
    if (has_both_kinds) {
        string_list_add(&model, "--no-summaries");
        flag_set_add_words(&plan->options->overlay.flags, &model);
    } else if (has_profiles(plan) && !plan->groups_directories) {
        /* Of several readers, none could tell whether the run as a whole has no samples. */
        string_list_add(&model, "--merge");
    }
    add_readers(plan, &model, pipeline);
    string_list_free(&model);
    pipeline->sources = pipeline->commands.count;
    if (has_both_kinds || (!has_profiles(plan) && !has_overlay_options(plan)))
        return false;
    struct string_list *words = pipeline_add(pipeline, "hpc-overlay");
    flag_set_add_words(&plan->options->overlay.flags, words);
    words_add_option(words, "-j", plan->options->running.jobs);
    return true;
}

void load_add_commands(const struct load_plan *plan, const struct string_list *last_options,
                       struct pipeline *pipeline) {
    const struct string_list none = {0};
    const struct string_list *streams = &plan->streams;
    bool needs_writer = true;
    if (plan->defers_agent) {
        struct string_list *words = pipeline_add(pipeline, "hpc-overlay");
        words_add_option(words, "--agent", "mpi");
        words_add_paths(words, streams);
        streams = &none;
    } else if (load_plan_has_measurements(plan)) {
        needs_writer = !add_overlaying(plan, pipeline) && last_options->count;
    }
    /* hpc-merge would not join streams of which only some are summarized. */
    bool is_mixed = pipeline->commands.count && streams->count;
    if (plan->summarizes || plan->options->summary.formulas.count || is_mixed) {
        struct string_list *words = pipeline_add(pipeline, "hpc-summarize");
        flag_set_add_words(&plan->options->summary.flags, words);
        if (plan->drops_profiles)
            string_list_add(words, "--drop-profiles");
    } else if (needs_writer) {
        pipeline_add(pipeline, "hpc-merge");
    }
    struct string_list *last = &array_last(&pipeline->commands);
    words_add_all(last, last_options);
    if (is_mixed)
        string_list_add(last, "-");
    words_add_paths(last, streams);
}
