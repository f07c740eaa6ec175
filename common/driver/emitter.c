#include "driver/emitter.h"

#include "base/file.h"
#include "database/metadb_options.h"
#include "driver/peek.h"
#include "format/experiment/write/experiment.h"
#include "stream/shards.h"

#include <fnmatch.h>
#include <strings.h>

static const char *const format_names[] = {[EMITTER_XML] = "xml", [EMITTER_METADB] = "metadb"};

static struct flag_set *flags_of(struct emitter *emitter, enum emitter_format format) {
    return format == EMITTER_XML ? &emitter->xml.flags : &emitter->metadb.flags;
}

/* A fault in the stream is left for the pipeline to report. Gives the stream's stages. */
static unsigned read_stream_start(struct operands paths, struct buffer *format) {
    struct stream_request request = {.paths = paths};
    struct dataset dataset;
    struct profile profile = {0};
    struct error ignored;
    dataset_init(&dataset);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &ignored);
    unsigned stages = dataset.stages;
    if (reader && format && !(stages & STAGE_DROP_PROFILES) &&
        stream_reader_next(reader, &profile, &ignored) == STREAM_PROFILE)
        buffer_add_text(format, profile_string(&profile, PROFILE_FORMAT));
    if (reader)
        stream_reader_close(reader);
    profile_free(&profile);
    dataset_free(&dataset);
    return stages;
}

static bool may_have_hpcrun(const struct load_plan *plan) {
    for (size_t i = 0; i < plan->profiles.count; i++) {
        if (input_may_be_hpcrun(plan->profiles.items[i]))
            return true;
    }
    return plan->options->read.lists.count > 0;
}

int emitter_choose(struct emitter *emitter, const struct load_plan *plan) {
    if (emitter->format != EMITTER_UNCHOSEN)
        return EXIT_SUCCESS;
    if (!load_plan_is_on_disk(plan)) {
        message_error("input from a pipe needs -f xml or -f metadb");
        return EXIT_BAD_USAGE;
    }
    struct buffer format = {0};
    int status = EXIT_SUCCESS;
    unsigned stages = 0;
    if (!load_plan_has_measurements(plan))
        stages = read_stream_start((struct operands){plan->streams.items, 1}, &format);
    else if (may_have_hpcrun(plan)) /* a text profile would be read whole, and so twice */
        status = load_find_format(plan, &format);
    /* Only experiment.xml can be made from a stream without profiles. */
    bool is_xml =
        stages & STAGE_DROP_PROFILES || fnmatch("hpcrun 0[0-3]*", buffer_text(&format), 0) == 0;
    emitter->format = is_xml ? EMITTER_XML : EMITTER_METADB;
    array_free(&format);
    return status;
}

static bool take_metric_db(struct emitter *emitter, const char *word, struct error *error) {
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    size_t position = 0;
    while (position < LENGTH(words) && strcasecmp(word, words[position]) != 0)
        position++;
    if (position == LENGTH(words))
        return fail(error, "--metric-db takes yes|no, not '%s'", word);
    enum emitter_format format = emitter->format;
    bool is_wanted = position % 2;
    if (format == EMITTER_XML && is_wanted)
        flag_set_give(&emitter->xml.flags, "metric-db", NULL);
    return format == EMITTER_XML || is_wanted ||
           fail(error, "--metric-db no and --no-thread-local need -f xml; meta.db keeps every "
                       "thread");
}

/* An option that both emitters have was given to both. */
static bool check_flags(struct emitter *emitter, struct error *error) {
    enum emitter_format format = emitter->format;
    enum emitter_format other = format == EMITTER_XML ? EMITTER_METADB : EMITTER_XML;
    struct flag_set *other_flags = flags_of(emitter, other);
    for (size_t i = 0; i < other_flags->given.count; i++) {
        const char *name = other_flags->given.items[i].flag->name;
        if (!flag_set_find(flags_of(emitter, format), name))
            return fail(error, "--%s needs -f %s", name, format_names[other]);
    }
    if (flags_of(emitter, format)->check(flags_of(emitter, format), error))
        return true;
    /* If the other takes all that was given, the fault can only be in the statistics. */
    struct error other_error;
    if (other_flags->given.count != flags_of(emitter, format)->given.count ||
        !other_flags->check(other_flags, &other_error))
        return false;
    struct buffer lists = {0};
    for (size_t i = 0; i < other_flags->given.count; i++) {
        if (other_flags->given.items[i].flag->letter == 'M')
            buffer_printf(&lists, "-M %s ", other_flags->given.items[i].value);
    }
    error_set(error, "%sneeds -f %s", buffer_text(&lists), format_names[other]);
    array_free(&lists);
    return false;
}

static bool are_summarized(const struct load_plan *plan) {
    if (load_plan_has_measurements(plan) || !load_plan_is_on_disk(plan))
        return false;
    for (size_t i = 0; i < plan->streams.count; i++) {
        struct operands path = {&plan->streams.items[i], 1};
        if (!(read_stream_start(path, NULL) & STAGE_SUMMARIZE))
            return false;
    }
    return true;
}

bool emitter_prepare(struct emitter *emitter, const char *metric_db, struct load_plan *plan,
                     struct error *error) {
    if (!check_flags(emitter, error) || (metric_db && !take_metric_db(emitter, metric_db, error)))
        return false;
    if (plan->options->overlay.resolver.modules.is_foreign)
        flag_set_give(flags_of(emitter, emitter->format), "no-source", NULL);
    if (emitter->format == EMITTER_METADB)
        return true;
    size_t directories = 0;
    for (size_t i = 0; i < plan->measurements.count; i++)
        directories += path_is_directory(plan->measurements.items[i]);
    plan->groups_directories = directories > 1 && !plan->options->read.run;
    plan->summarizes = !are_summarized(plan);
    plan->drops_profiles = !emitter->has_traces && !experiment_needs_profiles(&emitter->xml);
    return true;
}

static struct string_list *add_writer(const struct emitter *emitter, const struct load_plan *plan,
                                      struct pipeline *pipeline, const char *tool,
                                      const char *directory) {
    struct string_list *words = pipeline_add(pipeline, tool);
    words_add_option(words, "-d", directory);
    words_add_option(words, "-j", plan->options->running.jobs);
    flag_set_add_words(&emitter->metadb.partial.flags, words);
    return words;
}

void emitter_add_commands(struct emitter *emitter, const struct load_plan *plan,
                          const char *directory, struct pipeline *pipeline) {
    const struct flag_set *flags = flags_of(emitter, emitter->format);
    if (emitter->has_traces && emitter->format == EMITTER_XML)
        words_add_option(add_writer(emitter, plan, pipeline, "hpc-trace-rewrite", directory), "-f",
                         "hpctrace");
    struct string_list *words = add_writer(emitter, plan, pipeline, flags->owner, directory);
    if (emitter->has_traces && emitter->format == EMITTER_METADB)
        string_list_add(words, "--traces");
    flag_set_add_words(flags, words);
}
