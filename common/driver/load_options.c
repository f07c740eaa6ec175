#include "driver/load_options.h"

#include "base/number.h"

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
