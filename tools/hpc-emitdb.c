/* hpc-emitdb: writes meta.db and the files beside it, the database of today's HPCToolkit. */
#include "base/text.h"
#include "database/metadb.h"
#include "database/metadb_task.h"
#include "stream/shards.h"

static struct metadb_options options;

static const struct flag flags[] = {
    {'d', "directory", "DIR", FLAG_TEXT, &options.directory, "write the database into DIR"},
    {0, "traces", NULL, FLAG_SWITCH, &options.writes_traces,
     "write trace.db too, in place of hpc-trace-rewrite"},
    JOBS_FLAG(&options.jobs),
    {0},
};

static const struct command command = {
    .name = "hpc-emitdb",
    .operands = "-d DIR [STREAM...]",
    .summary = "Write the meta.db database that hpcviewer reads.",
    .flags = flags,
    .sets = FLAG_SETS(&options.flags, &options.partial.flags),
};

/* What hpc-prof's tasks run. driver/task.h puts --block first. */
enum step {
    STEP_OUTLINE,
    STEP_MEASURE,
    STEP_WRITE,
};

static struct {
    const char *block, *output, *plan;
    unsigned first_part;
    int step;
} task;

static const struct flag task_flags[] = {
    {0, "block", "I/N", FLAG_TEXT, &task.block, "this is task I of N"},
    {0, "output", "FILE", FLAG_TEXT, &task.output, "write what the leader needs to FILE"},
    {0, "step", "outline|measure|write", FLAG_CHOICE, &task.step, "the step to do"},
    {0, "plan", "FILE", FLAG_TEXT, &task.plan, "the leader's plan"},
    {0, "first-part", "N", FLAG_COUNT, &task.first_part, "the part of task 0"},
    {0},
};

static struct flag_set task_flag_set = {.owner = "hpc-emitdb", .flags = task_flags};

static int run_as_task(int argc, char **argv) {
    struct command task_command = command;
    struct flag_set *const sets[] = {&task_flag_set, NULL};
    struct error error;
    uint32_t number;
    uint32_t count;
    task_command.sets = sets;
    options_parse(&task_command, argc, argv);
    if (!shard_parse(task.block, &number, &count) || !task.output || !options.directory ||
        (task.step != STEP_OUTLINE && !task.plan))
        die_usage("--block is for the tasks of hpc-prof --launcher");
    size_t part = (size_t)task.first_part + number;
    bool done;
    if (task.step == STEP_OUTLINE)
        done = metadb_task_outline(&options, task.output, &error);
    else if (task.step == STEP_MEASURE)
        done = metadb_task_measure(&options, task.plan, part, task.output, &error);
    else
        done = metadb_task_write(&options, task.plan, part, task.output, &error);
    return done ? EXIT_SUCCESS : message_failure(&error);
}

static struct dataset dataset;

int main(int argc, char **argv) {
    metadb_options_init(&options);
    if (argc > 1 && text_starts_with(argv[1], "--block="))
        return run_as_task(argc, argv);
    struct error error;
    struct stream_request request = {.paths = options_parse(&command, argc, argv),
                                     .needs = STAGE_MERGE | STAGE_OVERLAY,
                                     .refuses = STAGE_DROP_PROFILES,
                                     .skips_summaries = true,
                                     .needs_whole = true};
    request.takes_parts = options.partial.takes_parts;
    if (!options.directory || !*options.directory)
        die_usage("name the database with -d DIR");
    if (options.writes_traces)
        request.refuses |= STAGE_TRACE_REWRITE;
    dataset_init(&dataset);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &error);
    if (!reader)
        die(&error);
    if (dataset.stages & STAGE_TRACE_REWRITE && !(dataset.stages & STAGE_TRACEDB))
        die_with("the traces were written for experiment.xml: use hpc-trace-rewrite -f tracedb");
    if (!metadb_emit(reader, &dataset, &options, &error))
        die(&error);
    stream_reader_close(reader);
    return EXIT_SUCCESS;
}
