/* hpc-prof: a whole database from measurements, with the options of the old and the new hpcprof. */
#include "base/file.h"
#include "base/output_guard.h"
#include "database/metadb_options.h"
#include "driver/destination.h"
#include "driver/emitter.h"
#include "driver/process.h"
#include "driver/spread.h"
#include "format/experiment/write/experiment.h"
#include "stream/shards.h"

static struct {
    const char *output, *overwrite, *metric_db;
    struct string_list programs;
    int format, normalization;
    bool force, dry_run, only_shows, no_traces;
    bool is_always_so, debugs_hpcprof;
} given = {.format = EMITTER_UNCHOSEN};

static struct load_options options;
static struct load_plan plan = {.options = &options};
static struct emitter emitter;

static const struct flag flags[] = {
    {'o', "output", "DIR", FLAG_TEXT, &given.output,
     "the database (default: named after the measurements)"},
    {0, "force", NULL, FLAG_SWITCH, &given.force, "replace DIR if it is a database"},
    {'O', "overwrite", "DIR", FLAG_TEXT, &given.overwrite, "the same as --force -o DIR"},
    {'Q', "dry-run", NULL, FLAG_SWITCH, &given.dry_run, "do all the work, and keep nothing"},
    SHOW_PIPELINE_FLAG(&given.only_shows),
    {'f', "format", "xml|metadb", FLAG_CHOICE, &given.format,
     "(default: xml for profiles before 04.00, else metadb)"},
    {0, "metric-db", "yes|no", FLAG_TEXT, &given.metric_db,
     "keep each thread's values (default: no for xml)"},
    {0, "no-traces", NULL, FLAG_SWITCH, &given.no_traces, "leave out the traces"},
    {0, "stream", "FILE", FLAG_INPUTS, &plan.streams,
     "in place of PATH: start from what hpc-load wrote"},
    {0, "only-exe", "NAME", FLAG_LIST, &given.programs,
     "the same as --exe, without NAME's directory"},
    {'N', "normalize", "all", FLAG_CHOICE, &given.normalization, "always so; 'none' is refused"},
    {0, "force-metric", NULL, FLAG_SWITCH, &given.is_always_so,
     "always so: -M thread takes any number of threads"},
    {0, "remove-redundancy", NULL, FLAG_SWITCH, &given.is_always_so,
     "always so: each procedure is listed once"},
    {0, "struct-id", NULL, FLAG_SWITCH, &given.debugs_hpcprof, "refused"},
    {0, "valgrind-unclean", NULL, FLAG_SWITCH, &given.debugs_hpcprof, "refused"},
    {0},
};

static const struct flag_alias aliases[] = {
    {0, "db", "output", NULL},
    {'n', "name", "title", NULL},
    {0, "replace-prefix", "replace-path", NULL},
    {0, "no-thread-local", "metric-db", "no"},
    {0, "agent-pthread", "agent", "pthread"},
    {0, "agent-cilk", "agent", "cilk"},
    {0, "agent-mpi", "agent", "mpi"},
    {0, "debug", "verbose", NULL},
    {0},
};

static const struct command command = {
    .name = "hpc-prof",
    .operands = "PATH...",
    .summary = "Make a database for hpcviewer from measurements. No cost is pruned unless you ask.",
    .flags = flags,
    .sets = FLAG_SETS(&emitter.metadb.partial.flags, LOAD_FLAG_SETS(&options)),
    .alternatives = FLAG_SETS(&emitter.xml.flags, &emitter.metadb.flags),
    .aliases = aliases,
    .takes_verbosity_level = true,
};

static void take_hpcprof_options(void) {
    if (given.debugs_hpcprof)
        die_usage("--struct-id and --valgrind-unclean are not supported: they debug hpcprof");
    if (given.overwrite && given.output && strcmp(given.overwrite, given.output) != 0)
        die_usage("choose one of --output and --overwrite");
    if (given.overwrite) {
        given.output = given.overwrite;
        given.force = true;
    }
    if (given.output && !*given.output)
        die_usage("--output needs a name");
    for (size_t i = 0; i < given.programs.count; i++)
        flag_set_give(&options.read.flags, "exe", path_base(given.programs.items[i]));
}

static void exit_unless_done(int status) {
    if (status != EXIT_SUCCESS)
        exit(status);
}

/* Gives the database's path, or NULL for a dry run. */
static char *choose_output(void) {
    struct error error;
    if (given.dry_run && !given.only_shows)
        return NULL;
    char *output = given.output ? path_without_end_slashes(given.output)
                                : destination_default(&plan, emitter.format == EMITTER_XML);
    if (!output_guard_check(output, &error))
        die_usage("%s; name another place with -o", error.message);
    return output;
}

static const struct pipeline *make_pipeline(const char *directory) {
    static struct pipeline pipeline;
    load_add_commands(&plan, &(struct string_list){0}, &pipeline);
    emitter_add_commands(&emitter, &plan, directory, &pipeline);
    return &pipeline;
}

static const char *build_database(const char *output) {
    static char *built;
    struct error error;
    const char *temporaries = getenv("TMPDIR");
    char *parent = output ? path_directory(output)
                          : copy_string(temporaries && *temporaries ? temporaries : "/tmp");
    const char *scratch = scratch_create(parent, &error);
    free(parent);
    if (!scratch)
        die(&error);
    built = path_join(scratch, "database");
    bool is_written = false;
    if (options.running.launcher.command && emitter.format == EMITTER_METADB)
        exit_unless_done(spread_write_metadb(&plan, &emitter, built, &is_written));
    else
        exit_unless_done(load_run_tasks(&plan));
    if (!is_written)
        exit_unless_done(pipeline_run(make_pipeline(built)));
    return built;
}

static void make_database(const char *output) {
    struct destination destination = {output, .replaces = given.force};
    struct error error;
    if (destination_leave_to_other_task(&destination))
        return;
    if (!destination_check(&destination, &error) ||
        !destination_publish(&destination, build_database(output), &error))
        die(&error);
    if (!given.output && message_verbosity() != VERBOSITY_QUIET)
        message_error("wrote %s", output);
}

int main(int argc, char **argv) {
    static char *output;
    load_options_init(&options);
    experiment_options_init(&emitter.xml);
    metadb_options_init(&emitter.metadb);
    struct error error;
    load_plan_add(&plan, options_parse(&command, argc, argv));
    take_hpcprof_options();
    if (!load_plan_check(&plan, &error))
        die_usage("%s", error.message);
    emitter.format = (enum emitter_format)given.format;
    emitter.has_traces = !given.no_traces;
    exit_unless_done(emitter_choose(&emitter, &plan));
    if (!emitter_prepare(&emitter, given.metric_db, &plan, &error))
        die_usage("%s", error.message);
    output = choose_output();
    if (!load_choose_scratch(&plan, output, &error))
        die_usage("%s", error.message);
    if (given.only_shows)
        return pipeline_show(make_pipeline(output));
    if (output)
        make_database(output);
    else
        build_database(NULL);
    return EXIT_SUCCESS;
}
