#include "driver/load_options.h"

#include "base/number.h"

enum {
    MOST_JOBS = 1024,
    MOST_SHARDS = 99999,
};

static bool is_blank(const char *text) {
    return text && !text[strspn(text, " \t\n")];
}

static bool parse_up_to(const char *text, uint64_t most, uint64_t *number) {
    return parse_unsigned(bytes_of_string(text), 10, number) && *number <= most;
}

static bool check(struct flag_set *set, struct error *error) {
    struct running_options *options = (struct running_options *)set;
    struct launcher *launcher = &options->launcher;
    uint64_t jobs = 0;
    uint64_t shards = 0;
    if (options->jobs && !parse_up_to(options->jobs, MOST_JOBS, &jobs))
        return fail(error, "--jobs takes 0 to %d, not '%s'", MOST_JOBS, options->jobs);
    if (options->shards && (!parse_up_to(options->shards, MOST_SHARDS, &shards) || shards == 0))
        return fail(error, "--shards takes 1 to %d, not '%s'", MOST_SHARDS, options->shards);
    if (is_blank(launcher->command) || is_blank(launcher->scratch))
        return fail(error, "--launcher and --scratch need an argument that is not empty");
    if (!launcher->command && (shards || launcher->scratch))
        return fail(error, "--shards and --scratch need --launcher");
    if (jobs == 0)
        options->jobs = NULL;
    options->job_count = (unsigned)jobs;
    launcher->shards = (unsigned)shards;
    return true;
}

static void running_options_init(struct running_options *options) {
    const struct flag flags[] = {
        {0, "launcher", "COMMAND", FLAG_TEXT, &options->launcher.command,
         "start tasks with COMMAND, such as 'mpirun -n 64'"},
        {0, "shards", "N", FLAG_TEXT, &options->shards,
         "the number of tasks, if the launcher does not tell it"},
        {0, "scratch", "DIR", FLAG_TEXT, &options->launcher.scratch,
         "where tasks leave their streams; all must see it"},
        {'j', "jobs", "N", FLAG_TEXT, &options->jobs, "use N threads (default: one for each CPU)"},
        {0},
    };
    flag_set_init(&options->flags, "hpc-load", flags, check);
}

void load_options_init(struct load_options *options) {
    read_options_init(&options->read);
    overlay_options_init(&options->overlay);
    summary_options_init(&options->summary);
    running_options_init(&options->running);
}

const char *load_option_for_measurements(const struct load_options *options) {
    const struct flag_set *const sets[] = {&options->read.flags, &options->overlay.flags};
    for (size_t set = 0; set < LENGTH(sets); set++) {
        for (size_t i = 0; i < sets[set]->given.count; i++) {
            const char *name = sets[set]->given.items[i].flag->name;
            if (strcmp(name, "foreign") != 0) /* true of any stream */
                return name;
        }
    }
    return options->running.launcher.command ? "launcher" : NULL;
}
