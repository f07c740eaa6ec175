#include "driver/load.h"

#include "base/file.h"
#include "base/number.h"
#include "base/output_guard.h"
#include "driver/peek.h"
#include "driver/process.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    MOST_JOBS = 1024,
    MOST_SHARDS = 99999,
};

struct running_options running_options;
static const char *shards_text;

static bool is_blank(const char *text) {
    return text && !text[strspn(text, " \t\n")];
}

static bool parse_up_to(const char *text, uint64_t most, uint64_t *number) {
    return parse_unsigned(bytes_of_string(text), 10, number) && *number <= most;
}

static bool check_running(struct error *error) {
    struct launcher *launcher = &running_options.launcher;
    uint64_t jobs = 0;
    uint64_t shards = 0;
    if (running_options.jobs && !parse_up_to(running_options.jobs, MOST_JOBS, &jobs))
        return fail(error, "--jobs takes 0 to %d, not '%s'", MOST_JOBS, running_options.jobs);
    if (shards_text && (!parse_up_to(shards_text, MOST_SHARDS, &shards) || shards == 0))
        return fail(error, "--shards takes 1 to %d, not '%s'", MOST_SHARDS, shards_text);
    if (is_blank(launcher->command) || is_blank(launcher->scratch))
        return fail(error, "--launcher and --scratch need an argument that is not empty");
    if (!launcher->command && (shards || launcher->scratch))
        return fail(error, "--shards and --scratch need --launcher");
    if (launcher->command && (read_options.shard || read_options.block))
        return fail(error, "--%s cannot go with --launcher, which divides the input itself",
                    read_options.shard ? "shard" : "block");
    if (jobs == 0)
        running_options.jobs = NULL;
    launcher->shards = (unsigned)shards;
    return true;
}

static const struct flag flags[] = {
    {0, "launcher", "COMMAND", FLAG_TEXT, &running_options.launcher.command,
     "start tasks with COMMAND, such as 'mpirun -n 64'"},
    {0, "shards", "N", FLAG_TEXT, &shards_text,
     "the number of tasks, if the launcher does not tell it"},
    {0, "scratch", "DIR", FLAG_TEXT, &running_options.launcher.scratch,
     "where tasks leave their streams; all must see it"},
    {'j', "jobs", "N", FLAG_TEXT, &running_options.jobs,
     "use N threads (default: one for each CPU)"},
    {0},
};

struct flag_set running_flags = {.owner = "hpc-load", .flags = flags, .check = check_running};

void load_plan_add(struct load_plan *plan, struct operands paths) {
    for (size_t i = 0; i < paths.count; i++) {
        bool is_stream = input_kind(paths.items[i]) == INPUT_STREAM;
        string_list_add(is_stream ? &plan->streams : &plan->measurements, paths.items[i]);
    }
}

bool load_plan_has_measurements(const struct load_plan *plan) {
    return plan->measurements.count + read_options.lists.count > 0;
}

static bool are_on_disk(const struct string_list *paths) {
    for (size_t i = 0; i < paths->count; i++) {
        if (!input_is_on_disk(paths->items[i]))
            return false;
    }
    return true;
}

bool load_plan_is_on_disk(const struct load_plan *plan) {
    return are_on_disk(&plan->measurements) && are_on_disk(&read_options.lists) &&
           are_on_disk(&plan->streams);
}

const char *load_option_for_measurements(void) {
    const struct flag_set *const sets[] = {&read_flags, &overlay_flags};
    for (size_t set = 0; set < LENGTH(sets); set++) {
        for (size_t i = 0; i < sets[set]->given.count; i++) {
            const char *name = sets[set]->given.items[i].flag->name;
            if (strcmp(name, "foreign") != 0) /* true of any stream */
                return name;
        }
    }
    return running_options.launcher.command ? "launcher" : NULL;
}

bool load_plan_check(const struct load_plan *plan, struct error *error) {
    const char *option = load_option_for_measurements();
    if (!load_plan_has_measurements(plan) && plan->streams.count == 0)
        return fail(error, "name a measurement directory or a profile");
    if (!load_plan_has_measurements(plan) && option)
        return fail(error, "--%s acts on measurements, and %s is a stream", option,
                    plan->streams.items[0]);
    if (load_plan_has_measurements(plan) && string_list_has(&plan->streams, "-"))
        return fail(error, "a stream on standard input cannot go with measurements");
    return !running_options.launcher.command || load_plan_is_on_disk(plan) ||
           fail(error, "tasks cannot share input that comes from a pipe");
}

bool load_choose_scratch(const char *output, struct error *error) {
    struct launcher *launcher = &running_options.launcher;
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

static void add_read_words(struct string_list *words, const struct read_group *group) {
    for (size_t i = 0; i < read_flags.given.count; i++) {
        const struct given_flag *given = &read_flags.given.items[i];
        bool is_list = given->flag->target == &read_options.lists;
        bool is_name = given->flag->target == &read_options.intake.group;
        if ((!is_list || group->takes_lists) && (!is_name || !group->number))
            given_flag_add_words(given, words);
    }
    const char *name = read_options.intake.group;
    if (group->number) {
        string_list_add(words, "--group");
        array_push(words,
                   format_string("%s%s%zu", name ? name : "", name ? "." : "", group->number));
    }
    words_add_option(words, "-j", running_options.jobs);
    words_add_paths(words, &group->paths);
}

/* Appends a command like `model` for each group, with the options and paths that read it. */
static void add_readers(const struct load_plan *plan, const struct string_list *model,
                        struct pipeline *pipeline) {
    struct read_group rest = {.takes_lists = true};
    size_t groups = 0;
    for (size_t i = 0; i < plan->measurements.count; i++) {
        char **path = &plan->measurements.items[i];
        if (plan->groups_directories && path_is_directory(*path)) {
            struct read_group group = {.paths = {path, 1}, .number = ++groups};
            add_read_words(pipeline_add_copy(pipeline, model), &group);
        } else {
            string_list_add(&rest.paths, *path);
        }
    }
    rest.number = groups ? groups + 1 : 0;
    if (rest.paths.count || read_options.lists.count)
        add_read_words(pipeline_add_copy(pipeline, model), &rest);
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
    struct pipeline quick = {0};
    struct string_list *words = pipeline_add(&quick, "hpc-read");
    string_list_add(words, "--list");
    string_list_add(words, "--skip-damaged");
    words_add_option(words, "-j", "1");
    flag_set_add_words(&read_flags, words);
    words_add_paths(words, &plan->measurements);
    bool is_found = try_first_profile(words, format);
    pipeline_free(&quick);
    if (is_found)
        return EXIT_SUCCESS;

    /* There is no profile to list, so this only says why. */
    struct pipeline whole = {0};
    words = pipeline_add(&whole, "hpc-read");
    string_list_add(words, "--list");
    flag_set_add_words(&read_flags, words);
    words_add_paths(words, &plan->measurements);
    int status = pipeline_run(&whole);
    pipeline_free(&whole);
    return status;
}

int load_run_tasks(struct load_plan *plan) {
    if (!running_options.launcher.command)
        return EXIT_SUCCESS;
    /* A task's shard may be empty, so none of them would notice that all are. */
    struct buffer format = {0};
    int status = load_find_format(plan, &format);
    array_free(&format);
    if (status != EXIT_SUCCESS)
        return status;
    /* With formulas, whole profiles are summarized after the merge, where all metrics are known. */
    bool summarizes = plan->summarizes && !derive_formulas.count && !plan->streams.count;
    struct string_list model = {0};
    process_add_tool(&model, "hpc-load");
    flag_set_add_words(&overlay_flags, &model);
    if (plan->drops_profiles && !plan->streams.count)
        string_list_add(&model, "--drop-profiles");
    else if (!summarizes)
        string_list_add(&model, "--no-summaries");
    struct pipeline commands = {0};
    add_readers(plan, &model, &commands);
    struct string_list outputs = {0};
    status = launcher_run(&running_options.launcher, &commands, &outputs);
    pipeline_free(&commands);
    string_list_free(&model);

    words_add_all(&outputs, &plan->streams);
    string_list_free(&plan->streams);
    string_list_free(&plan->measurements);
    string_list_free(&read_options.lists);
    plan->streams = outputs;
    plan->summarizes &= !summarizes;
    return status;
}

static void add_overlaying(const struct load_plan *plan, struct pipeline *pipeline) {
    struct string_list model = {0};
    process_add_tool(&model, "hpc-read");
    add_readers(plan, &model, pipeline);
    string_list_free(&model);
    pipeline->sources = pipeline->commands.count;
    pipeline_add(pipeline, "hpc-merge");
    struct string_list *words = pipeline_add(pipeline, "hpc-overlay");
    flag_set_add_words(&overlay_flags, words);
    words_add_option(words, "-j", running_options.jobs);
}

void load_add_commands(const struct load_plan *plan, const struct string_list *last_options,
                       struct pipeline *pipeline) {
    bool has_measurements = load_plan_has_measurements(plan);
    bool is_mixed = has_measurements && plan->streams.count;
    if (has_measurements)
        add_overlaying(plan, pipeline);
    /* hpc-merge would not join streams of which only some are summarized. */
    if (plan->summarizes || derive_formulas.count || is_mixed) {
        struct string_list *words = pipeline_add(pipeline, "hpc-summarize");
        flag_set_add_words(&derive_flags, words);
        if (plan->drops_profiles)
            string_list_add(words, "--drop-profiles");
    } else if (!has_measurements) {
        pipeline_add(pipeline, "hpc-merge");
    }
    struct string_list *last = &array_last(&pipeline->commands);
    words_add_all(last, last_options);
    if (is_mixed)
        string_list_add(last, "-");
    words_add_paths(last, &plan->streams);
}
