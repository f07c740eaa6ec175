/* hpc-read: measurements in, a stream of profiles out, which is unmerged unless that is asked for.
 * The stream of a database is merged and overlaid already. */
#include "base/output.h"
#include "base/text.h"
#include "read/intake.h"
#include "read/repeats.h"
#include "read/runs.h"
#include "stream/writer.h"

#include <inttypes.h>

static struct {
    struct stream_output output;
    bool only_lists, only_names;
} given;

static struct read_options options;

static const struct flag flags[] = {
    {0, "merge", NULL, FLAG_SWITCH, &options.intake.merges,
     "give all profiles one tree, as hpc-merge does"},
    {0, "list", NULL, FLAG_SWITCH, &given.only_lists, "print each file's format and identity"},
    {0, "names", NULL, FLAG_SWITCH, &given.only_names, "print the files' paths, and open none"},
    STREAM_OUTPUT_FLAGS(&given.output),
    JOBS_FLAG(&options.intake.jobs),
    {0},
};

static const struct command command = {
    .name = "hpc-read",
    .operands = "PATH...",
    .summary = "Read profiles, directories of them, or databases, and write a stream.",
    .flags = flags,
    .sets = FLAG_SETS(&options.flags),
};

struct profile_sink {
    struct stream_writer *writer;
    struct output list;
    const struct metrics *metrics;
    size_t profiles;
    bool has_cost;
};

static void find_inputs(struct inputs *inputs, struct operands paths) {
    struct error error;
    if (paths.count + options.lists.count == 0)
        die_usage("name a measurement directory or a profile, or - for standard input");
    for (size_t i = 0; i < paths.count; i++) {
        if (!inputs_add(inputs, paths.items[i], &error))
            die(&error);
    }
    for (size_t i = 0; i < options.lists.count; i++) {
        if (!inputs_add_listed(inputs, options.lists.items[i], &error))
            die(&error);
    }
}

static void add_field(struct buffer *line, const char *text, char end) {
    buffer_add_printable(line, text);
    buffer_add(line, &end, 1);
}

static bool take_profile(struct profile *profile, void *argument, struct error *error) {
    struct profile_sink *destination = argument;
    destination->profiles++;
    for (size_t i = 0; !destination->has_cost && i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        destination->has_cost =
            !metrics_get(destination->metrics, value->metric)->is_address && value->cost != 0;
    }
    if (destination->writer)
        return stream_writer_profile(destination->writer, profile, error);
    struct buffer *line = &destination->list.pending;
    add_field(line, profile_string(profile, PROFILE_PATH), '\t');
    add_field(line, profile_string(profile, PROFILE_FORMAT), '\t');
    if (profile_is_sum_within_rank(profile))
        buffer_printf(line, "%u\tall\t", profile->rank);
    else if (profile->is_sum)
        buffer_add_text(line, "all\tall\t");
    else
        buffer_printf(line, "%u\t%u\t", profile->rank, profile->thread);
    add_field(line, profile_string(profile, PROFILE_HOST), '\t');
    buffer_printf(line, "%" PRIu64 "\t", profile->pid);
    add_field(line, profile_string(profile, PROFILE_PROGRAM), '\n');
    return output_flush(&destination->list, error);
}

static void print_names(const struct inputs *inputs) {
    struct buffer text = {0};
    struct error error;
    for (size_t i = 0; i < inputs->files.count; i++) {
        const struct input *input = &inputs->files.items[i];
        add_field(&text, input->path, '\n');
        for (size_t part = 0; part < input->parts.count; part++)
            add_field(&text, input->parts.items[part], '\n');
    }
    for (size_t i = 0; i < inputs->databases.count; i++)
        add_field(&text, inputs->databases.items[i].path, '\n');
    if (!output_whole_file(given.output.path, buffer_bytes(&text), &error))
        die(&error);
    array_free(&text);
}

int main(int argc, char **argv) {
    static struct inputs inputs;
    static struct names later_runs;
    static struct dataset dataset;
    static struct profile_sink destination = {.metrics = &dataset.metrics};
    read_options_init(&options);
    struct error error;
    struct operands paths = options_parse(&command, argc, argv);
    struct measurement share = options.share;
    find_inputs(&inputs, paths);
    inputs_name_runs(&inputs, options.run);
    if (!options.run)
        inputs_part_repeats(&inputs, &later_runs);
    inputs_select(&inputs, &share);
    if (given.only_names) {
        print_names(&inputs);
        return EXIT_SUCCESS;
    }

    dataset_init(&dataset);
    share.group = copy_string(options.intake.group ? options.intake.group : "");
    for (size_t i = 0; i < inputs.directories.count; i++) {
        share.directory = inputs.directories.items[i];
        share.is_database = inputs_have_database_in(&inputs, share.directory);
        if (!dataset_add_measurement(&dataset, &share, &error))
            die(&error);
    }
    replace_string(&share.group, NULL);
    unsigned stages = intake_stages(&inputs, &options.intake);
    if (given.only_lists ? !output_open(&destination.list, given.output.path, &error)
                         : !(destination.writer = stream_writer_open(
                                 &given.output, &dataset, &dataset.tree, stages, &error)))
        die(&error);
    if (!intake_run(&inputs, &options.intake, &share, &dataset, take_profile, &destination, &error))
        die(&error);
    if (destination.profiles == 0 && share.shard_count == 1)
        die_with("no profile is left to read%s",
                 options.intake.programs.count ? "; --list shows the names that --exe takes" : "");
    if (options.intake.merges && !destination.has_cost && share.shard_count == 1)
        warn_of_no_samples();
    if (given.only_lists ? !output_commit(&destination.list, &error)
                         : !stream_writer_close(destination.writer, &error))
        die(&error);
    message_note("read %zu profiles", destination.profiles);
    return EXIT_SUCCESS;
}
