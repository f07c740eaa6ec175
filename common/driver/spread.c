#include "driver/spread.h"

#include "base/file.h"
#include "database/metadb_leader.h"
#include "driver/process.h"

struct spreading {
    const struct load_plan *plan;
    struct metadb_options options;
    struct metadb_leader leader;
    const char *scratch; /* for what the leader gives the tasks */
};

static void add_step_words(const struct spreading *spreading, const char *step,
                           struct string_list *words) {
    process_add_tool(words, "hpc-emitdb");
    words_add_option(words, "--step", step);
    words_add_option(words, "-d", spreading->options.directory);
    words_add_option(words, "-j", spreading->plan->options->running.jobs);
    if (spreading->options.writes_traces)
        string_list_add(words, "--traces");
}

/* Formulas are bound here, where all metrics are known. */
static int merge_outlines(struct spreading *spreading, const struct load_plan *plan) {
    struct load_plan outlines = {plan->options, .streams = plan->followers_outputs};
    struct string_list output = {0};
    struct pipeline pipeline = {0};
    struct error error;
    char *merged = path_join(spreading->scratch, "outlines.cct");
    char *tree = path_join(spreading->scratch, "tree.cct");
    words_add_option(&output, "--output", merged);
    load_add_commands(&outlines, &output, &pipeline);
    int status = pipeline_run(&pipeline);
    if (status == EXIT_SUCCESS &&
        !metadb_leader_agree(&spreading->leader, &plan->streams, merged, tree, &error))
        status = message_failure(&error);
    pipeline_free(&pipeline);
    string_list_free(&output);
    free(merged);
    free(tree);
    return status;
}

typedef bool leader_step(struct metadb_leader *, const struct string_list *, struct error *);

/* A task has as many parts as it had commands that read: one for each kind of input. */
static int run_step(struct spreading *spreading, const char *step, leader_step *take_outputs) {
    struct launcher *launcher = &spreading->plan->options->running.launcher;
    const struct db_plan *plan = &spreading->leader.plan;
    struct pipeline commands = {0};
    struct string_list outputs = {0};
    struct error error;
    char *path = format_string("%s/%s.plan", spreading->scratch, step);
    for (size_t first = 0; first < plan->parts.count; first += launcher->shards) {
        struct string_list *words = pipeline_add_copy(&commands, &(struct string_list){0});
        add_step_words(spreading, step, words);
        words_add_option(words, "--plan", path);
        array_push(words, format_string("--first-part=%zu", first));
    }
    message_note("the tasks %s their parts of the database", step);
    int status = db_plan_write(plan, path, &error) ? launcher_run(launcher, &commands, &outputs)
                                                   : message_failure(&error);
    if (status == EXIT_SUCCESS && !take_outputs(&spreading->leader, &outputs, &error))
        status = message_failure(&error);
    string_list_free(&outputs);
    pipeline_free(&commands);
    free(path);
    return status;
}

static int lead(struct spreading *spreading, const struct load_plan *plan, bool *is_written) {
    struct error error;
    spreading->scratch = scratch_create(plan->options->running.launcher.scratch, &error);
    if (!spreading->scratch)
        return message_failure(&error);
    int status = merge_outlines(spreading, plan);
    if (status != EXIT_SUCCESS)
        return status;
    if (!spreading->leader.is_seen) {
        message_warning("not every task sees the database's directory, so it is written here");
        return EXIT_SUCCESS;
    }
    *is_written = true;
    status = run_step(spreading, "measure", metadb_leader_settle);
    return status == EXIT_SUCCESS ? run_step(spreading, "write", metadb_leader_finish) : status;
}

int spread_write_metadb(struct load_plan *plan, const struct emitter *emitter,
                        const char *directory, bool *is_written) {
    struct spreading spreading = {plan, .options = emitter->metadb};
    struct error error;
    unsigned jobs = plan->options->running.job_count;
    spreading.options.directory = directory;
    spreading.options.writes_traces = emitter->has_traces;
    spreading.options.jobs = workers_jobs_for(jobs);
    *is_written = false;
    if (!directory_create(directory, &error))
        return message_failure(&error);
    add_step_words(&spreading, "outline", &plan->follower);
    int status = load_run_tasks(plan);
    if (status != EXIT_SUCCESS || plan->followers_outputs.count == 0)
        return status;
    metadb_leader_init(&spreading.leader, &spreading.options);
    status = lead(&spreading, plan, is_written);
    metadb_leader_free(&spreading.leader);
    return status;
}
