#include "read/read_options.h"

#include "stream/shards.h"

struct read_options read_options;

static const struct flag flags[] = {
    {0, "exe", "NAME", FLAG_LIST, &read_options.intake.programs,
     "read only this program's profiles"},
    {0, "shard", "I/N", FLAG_TEXT, &read_options.shard, "read only share I of N, counted from 0"},
    {0, "block", "I/N", FLAG_TEXT, &read_options.block,
     "the same, with shares of consecutive profiles"},
    {0, "group", "NAME", FLAG_TEXT, &read_options.intake.group,
     "put NAME and a dot before each metric"},
    {0, "run", "NAME", FLAG_TEXT, &read_options.run,
     "take all paths as parts of one run of this name"},
    {0, "skip-damaged", NULL, FLAG_SWITCH, &read_options.intake.skips_damaged,
     "warn of files that cannot be read, and go on"},
    {0, "files-from", "FILE", FLAG_INPUTS, &read_options.lists,
     "take more paths from FILE, one a line"},
    {0},
};

static bool check(struct error *error) {
    struct read_options *options = &read_options;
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

struct flag_set read_flags = {.owner = "hpc-read", .flags = flags, .check = check};
