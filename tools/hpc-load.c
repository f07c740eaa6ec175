/* hpc-load: runs the filters that its input needs, from hpc-read to hpc-summarize, with the options
 * of them all. */
#include "base/output_guard.h"
#include "base/text.h"
#include "driver/load.h"
#include "driver/peek.h"
#include "driver/task.h"
#include "stream/writer.h"

static struct load_options options;
static struct load_plan plan = {.options = &options};
static struct stream_output output;
static bool skips_summaries, only_shows;

static const struct flag output_table[] = {STREAM_OUTPUT_FLAGS(&output), {0}};
static struct flag_set output_flags = {.owner = "hpc-load", .flags = output_table};

static const struct flag flags[] = {
    DROP_PROFILES_FLAG(&plan.drops_profiles),
    {0, "no-summaries", NULL, FLAG_SWITCH, &skips_summaries,
     "leave out hpc-summarize, unless an option needs it"},
    SHOW_PIPELINE_FLAG(&only_shows),
    {0},
};

static const struct command command = {
    .name = "hpc-load",
    .operands = "PATH...",
    .summary = "Read, merge, overlay and summarize measurements, and write the stream.",
    .flags = flags,
    .sets = FLAG_SETS(&output_flags, LOAD_FLAG_SETS(&options)),
    .takes_verbosity_level = true,
};

static int run_as_task(int argc, char **argv) {
    struct error error;
    message_setup(command.name, VERBOSITY_NORMAL, EXIT_BAD_INPUT);
    if (!task_run(argv[1] + strlen(TASK_OPTION), argv + 2, (size_t)argc - 2, &error))
        die(&error);
    return EXIT_SUCCESS;
}

/* The last stage writes the file, and knows nothing of the inputs. */
static void check_usage(void) {
    struct error error;
    bool is_file =
        output.path && input_is_on_disk(output.path) && !text_starts_with(output.path, "/dev/");
    if ((is_file && !output_guard_check(output.path, &error)) || !load_plan_check(&plan, &error) ||
        !load_choose_scratch(&plan, is_file ? output.path : NULL, &error))
        die_usage("%s", error.message);
}

int main(int argc, char **argv) {
    static struct pipeline pipeline;
    static struct string_list output_words;
    load_options_init(&options);
    if (argc > 1 && text_starts_with(argv[1], TASK_OPTION))
        return run_as_task(argc, argv);
    load_plan_add(&plan, options_parse(&command, argc, argv));
    plan.summarizes = !skips_summaries || plan.drops_profiles;
    check_usage();
    int status = only_shows ? EXIT_SUCCESS : load_run_tasks(&plan);
    if (status != EXIT_SUCCESS)
        return status;
    flag_set_add_words(&output_flags, &output_words);
    load_add_commands(&plan, &output_words, &pipeline);
    return only_shows ? pipeline_show(&pipeline) : pipeline_run(&pipeline);
}
