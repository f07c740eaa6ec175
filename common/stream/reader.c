#include "stream/reader.h"

#include "base/file.h"
#include "base/id_map.h"
#include "base/names.h"
#include "base/output_guard.h"
#include "base/text.h"
#include "cct/profile.h"
#include "stream/binary.h"
#include "stream/decoder.h"
#include "stream/shards.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

/* Keeps the runs of merged streams apart. A profile names its run, mostly
 * by a directory, and two runs can have one name: a directory is used again, or a stream is written
 * by hand. So a stream whose first thread an earlier stream had under the same name is another run,
 * and gets a name of its own, "NAME #2". A zeroed struct is ready; it owns its parts. */

struct merged_runs {
    struct names names;
    struct id_map threads; /* from a hash of run, group, rank and thread to how often it came */
    struct id_map chosen;  /* from a name in the stream at hand to the name that it gets, plus 1 */
};

static void merged_runs_begin_stream(struct merged_runs *runs) {
    id_map_clear(&runs->chosen);
}

static uint64_t thread_key(const struct profile *profile, uint32_t name) {
    const uint32_t numbers[] = {name, profile->rank, profile->thread};
    uint64_t group = hash_bytes(bytes_of_string(profile_string(profile, PROFILE_GROUP)), 0);
    return hash_bytes((struct bytes){(const uint8_t *)numbers, sizeof numbers}, group);
}

/* The name itself, or else the first of "NAME #2", "NAME #3"... that lacks this thread. */
static uint32_t free_name(struct merged_runs *runs, const struct profile *profile, uint32_t name) {
    uint32_t copies = id_map_get(&runs->threads, thread_key(profile, name));
    if (copies == 0)
        return name;
    const char *text = names_get(&runs->names, name);
    uint32_t numbered;
    do {
        copies++;
        char *tried = format_string("%s%s#%u", text, *text ? " " : "", copies);
        numbered = names_add(&runs->names, tried);
        free(tried);
    } while (id_map_get(&runs->threads, thread_key(profile, numbered)));
    *id_map_place(&runs->threads, thread_key(profile, name)) = copies;
    return numbered;
}

/* Renames the profile's run if need be. Shards do not go through here: they are known to be parts,
 * and two may well start with rank 0 and thread 0, as all processes outside MPI do. */
static void merged_runs_add(struct merged_runs *runs, struct profile *profile) {
    uint32_t given = names_add(&runs->names, profile_string(profile, PROFILE_RUN));
    uint32_t *chosen = id_map_place(&runs->chosen, given);
    if (*chosen == 0)
        *chosen = free_name(runs, profile, given) + 1;
    uint32_t name = *chosen - 1;
    uint32_t *copies = id_map_place(&runs->threads, thread_key(profile, name));
    *copies = MAX(*copies, 1);
    if (name != given)
        profile_set_string(profile, PROFILE_RUN, bytes_of_string(names_get(&runs->names, name)));
}

static void merged_runs_free(struct merged_runs *runs) {
    id_map_free(&runs->threads);
    names_free(&runs->names);
    id_map_free(&runs->chosen);
}

/* Version 1 knew no runs. Gives such a profile the directory of its file as its run. */
static void profile_assume_run(struct profile *profile) {
    const char *path = profile_string(profile, PROFILE_PATH);
    if (profile->strings[PROFILE_RUN] || path[0] != '/')
        return;
    char *directory = path_directory(path);
    if (text_starts_with(path_base(directory), "MULTI__"))
        replace_string(&directory, path_directory(directory));
    profile_set_string(profile, PROFILE_RUN, bytes_of_string(directory));
    free(directory);
}

struct metric_total {
    double total, magnitude;
    uint64_t profiles;
    uint64_t last_profile; /* that measured the metric, from 1 */
};

struct stream_reader {
    struct stream_request request;
    struct dataset *dataset;
    size_t next_path;
    const char *name; /* of the open input, or NULL */
    struct source source;
    struct decoder *decoder; /* NULL between streams */
    uint64_t line;           /* where the last NDJSON stream of this input ended */
    size_t streams_of_input, streams_of_dataset;
    uint64_t profiles;
    ARRAY(struct metric_total) totals; /* by metric */
    struct merged_runs runs;
};

static bool add_place(const struct stream_reader *reader, struct error *error) {
    const struct decoder *decoder = reader->decoder;
    if (decoder && decoder->place)
        return fail_in(error, "%s: %s %" PRIu64, reader->name, decoder->decoding->place_name,
                       decoder->place);
    return fail_in(error, "%s", reader->name);
}

static void release_decoder(struct stream_reader *reader) {
    if (reader->decoder) {
        if (reader->decoder->decoding == &json_decoding)
            reader->line = reader->decoder->place;
        reader->decoder->decoding->finish(reader->decoder);
    }
    free(reader->decoder);
    reader->decoder = NULL;
}

static bool fail_for_stages(const char *problem, unsigned stages, struct error *error) {
    struct buffer filters = {0};
    for (unsigned stage = 0; stage < STAGE_FILTERS; stage++) {
        if (stages & 1U << stage)
            buffer_printf(&filters, "%shpc-%s", filters.count ? " | " : "", stage_names[stage]);
    }
    error_set(error, "the stream %s %s", problem, buffer_text(&filters));
    array_free(&filters);
    return false;
}

static bool check_stages(const struct stream_reader *reader, unsigned stages, struct error *error) {
    const struct stream_request *request = &reader->request;
    unsigned differences =
        (stages ^ reader->dataset->stages) & ~(unsigned)(STAGE_MERGE | STAGE_DATABASE);
    if (request->skips_summaries)
        differences &= ~(unsigned)STAGE_SUMMARIZE;
    unsigned refused = request->refuses & stages;
    if (request->takes_databases && stages & STAGE_DATABASE)
        refused &= ~(unsigned)STAGE_OVERLAY;
    if (stages & (STAGE_OVERLAY | STAGE_SUMMARIZE | STAGE_TRACE_REWRITE) && !(stages & STAGE_MERGE))
        return fail(error, "the stream's stages are impossible without \"merge\"");
    if (request->needs & ~stages)
        return fail_for_stages("must first go through", request->needs & ~stages, error);
    if (refused & STAGE_DROP_PROFILES)
        return fail(error, "profiles are needed, and hpc-summarize --drop-profiles removed them");
    if (refused)
        return fail_for_stages("has already been through", refused, error);
    if (reader->streams_of_dataset == 0)
        return true;
    if (stages & reader->dataset->stages & STAGE_TRACE_REWRITE)
        return fail(error, "streams cannot be merged after hpc-trace-rewrite, which fixes ids");
    if (differences == STAGE_DROP_PROFILES)
        return fail(error, "only some of the streams had their profiles dropped");
    return !differences ||
           fail_for_stages("differs from the earlier ones in having been through, or not,",
                           differences, error);
}

/* Skips what editors leave between streams. *decoding is NULL at the end of the input. */
static bool detect_encoding(struct stream_reader *reader, const struct decoding **decoding,
                            struct error *error) {
    for (;;) {
        struct bytes start;
        if (!source_detect(&reader->source, error) ||
            !source_peek(&reader->source, strlen(BINARY_MAGIC), &start, error))
            return false;
        size_t blank = start.size - text_skip_mark(start).size;
        for (; blank < start.size && isspace(start.data[blank]); blank++)
            reader->line += start.data[blank] == '\n';
        source_consume(&reader->source, blank);
        if (blank)
            continue;
        *decoding = start.size == 0        ? NULL
                    : start.data[0] == '{' ? &json_decoding
                                           : &binary_decoding;
        return true;
    }
}

static bool begin_stream(struct stream_reader *reader, const struct decoding *decoding,
                         struct error *error) {
    const struct stream_request *request = &reader->request;
    struct dataset *dataset = reader->dataset;
    if (request->keeps_apart) {
        dataset_free(dataset);
        dataset_init(dataset);
        reader->streams_of_dataset = reader->totals.count = reader->profiles = 0;
    }
    struct decoder *decoder = reader->decoder = allocate(1, decoding->state_size);
    *decoder = (struct decoder){decoding, &reader->source, dataset,
                                .place = decoding == &json_decoding ? reader->line : 0};
    if (!decoding->begin(decoder, error))
        return add_place(reader, error);
    unsigned stages = decoder->stages | STAGE_READ;
    if (!check_stages(reader, stages, error))
        return fail_in(error, "%s", reader->name);
    decoder->takes_summaries =
        stages & STAGE_SUMMARIZE && (!request->skips_summaries || stages & STAGE_DROP_PROFILES);
    /* A tool wrote a binary stream, with each thing once; people may have edited NDJSON. */
    decoder->has_new_scopes = reader->streams_of_dataset == 0 && decoding == &binary_decoding;
    decoder->keeps_numbering =
        stages & STAGE_MERGE ? decoder->has_new_scopes : request->keeps_apart;
    if (reader->streams_of_dataset) /* as in any header that has been written since the first */
        stages = (stages & ~(unsigned)STAGE_DATABASE) | (dataset->stages & STAGE_DATABASE);
    dataset->stages = request->keeps_apart ? stages : stages | STAGE_MERGE;
    if (request->warns_if_merged_empty && !(stages & STAGE_MERGE))
        reader->request.warns_if_empty = true;
    merged_runs_begin_stream(&reader->runs);
    reader->streams_of_input++;
    reader->streams_of_dataset++;
    return true;
}

static bool open_next_input(struct stream_reader *reader, struct error *error) {
    const struct stream_request *request = &reader->request;
    const char *path = request->paths.count ? request->paths.items[reader->next_path] : "-";
    reader->next_path++;
    reader->name = strcmp(path, "-") == 0 ? "standard input" : path;
    reader->streams_of_input = 0;
    reader->line = 1;
    message_note("reading %s", reader->name);
    if (request->bytes.size == 0)
        return source_open(&reader->source, path, error);
    source_open_bytes(&reader->source, request->bytes);
    return true;
}

bool stream_reader_restart(struct stream_reader *reader, bool *found, struct error *error) {
    release_decoder(reader);
    for (*found = false; reader->name || reader->next_path < MAX(reader->request.paths.count, 1);) {
        const struct decoding *decoding;
        if ((!reader->name && !open_next_input(reader, error)) ||
            !detect_encoding(reader, &decoding, error))
            return add_place(reader, error);
        if (decoding) {
            *found = true;
            return begin_stream(reader, decoding, error);
        }
        if (reader->streams_of_input == 0)
            return fail(error, "%s: empty, where a stream was expected", reader->name);
        source_close(&reader->source);
        reader->name = NULL;
    }
    return true;
}

struct stream_reader *stream_reader_open(const struct stream_request *request,
                                         struct dataset *dataset, struct error *error) {
    struct stream_reader *reader = allocate(1, sizeof *reader);
    reader->request = *request;
    reader->dataset = dataset;
    bool found;
    if (stream_reader_restart(reader, &found, error))
        return reader;
    stream_reader_close(reader);
    return NULL;
}

/* Whether the metric is new to the current profile. */
static inline bool count_profile(struct stream_reader *reader, const struct profile *profile,
                                 uint32_t metric) {
    struct metric_total *seen = &reader->totals.items[metric];
    if (seen->last_profile == reader->profiles)
        return false;
    seen->last_profile = reader->profiles;
    seen->profiles += profile_threads(profile);
    return true;
}

static void mark_trace(struct trace_marks *marks, const struct profile *profile) {
    marks->last_time = MAX(marks->last_time, profile->trace.end);
    if (profile->trace.path)
        trace_marks_add_name(marks, profile->trace.path);
}

/* Version 1 knew no runs, and versions 1 and 2 left the unit of a trace to its profile's format. */
static void migrate_profile(struct profile *profile, unsigned version) {
    const char *format = profile_string(profile, PROFILE_FORMAT);
    if (version == 1)
        profile_assume_run(profile);
    if (version <= 2 && (profile->trace.path || profile->trace.end))
        profile->trace.counts_microseconds =
            profile->trace.encoding == TRACE_ENCODING_HPCTRACE &&
            (!text_starts_with(format, "hpcrun ") || text_starts_with(format, "hpcrun 02."));
}

static bool check_times(const struct profile *profile, struct error *error) {
    const struct trace_source *trace = &profile->trace;
    if (profile->span.start > profile->span.end)
        return fail(error, "a profile ends before it starts");
    bool is_held = trace->encoding == TRACE_ENCODING_HELD;
    if (is_held ? trace->path != NULL : trace->held.count > 0)
        return fail(error, "a trace has both a file and records in the stream");
    return true;
}

static bool check_profile(struct stream_reader *reader, struct profile *profile,
                          struct error *error) {
    const struct metrics *metrics = &reader->dataset->metrics;
    if (reader->dataset->stages & STAGE_DROP_PROFILES)
        return fail(error, "a profile in a stream that says it has none");
    array_extend(&reader->totals, metrics_count(metrics));
    reader->profiles++;
    size_t kept = 0;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        uint32_t metric = profile->metrics.items[i];
        if (!metric_is_derived(metrics_get(metrics, metric)) &&
            count_profile(reader, profile, metric))
            profile->metrics.items[kept++] = metric;
    }
    profile->metrics.count = kept;
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        const struct metric *metric = metrics_get(metrics, value->metric);
        if (count_profile(reader, profile, value->metric)) {
            if (metric_is_derived(metric))
                return fail(error, "'%s' is a formula, and cannot have values", metric->name);
            array_push(&profile->metrics, value->metric);
        }
        if (metric->is_address)
            continue;
        if (!cost_is_valid(value->cost))
            return fail(error, "a value of '%s' is out of range", metric->name);
        reader->totals.items[value->metric].total += value->cost;
        reader->totals.items[value->metric].magnitude += fabs(value->cost);
    }
    for (size_t i = 0; i < profile->spreads.count; i++) {
        if (!stored_spread_is_valid(&profile->spreads.items[i]))
            return fail(error, "a spread has impossible figures");
    }
    if (!check_times(profile, error))
        return false;
    profile_complete_tuple(profile);
    output_guard_add_origin(profile_string(profile, PROFILE_PATH));
    if (profile->trace.path)
        output_guard_add_origin(profile->trace.path);
    if (reader->dataset->stages & STAGE_TRACE_REWRITE)
        mark_trace(&reader->dataset->traces, profile);
    migrate_profile(profile, reader->decoder->version);
    if (!reader->request.keeps_apart && !reader->decoder->is_shard)
        merged_runs_add(&reader->runs, profile);
    dataset_offer_program(reader->dataset, profile);
    return true;
}

/* An edit with jq can leave summaries behind that no longer describe the values. */
static bool check_summaries(const struct stream_reader *reader, struct error *error) {
    const struct dataset *dataset = reader->dataset;
    if (!(reader->request.needs & STAGE_SUMMARIZE) || dataset->stages & STAGE_DROP_PROFILES)
        return true;
    for (uint32_t metric = 0; metric < metrics_count(&dataset->metrics); metric++) {
        if (!metric_adds_up(metrics_get(&dataset->metrics, metric)))
            continue;
        struct metric_total seen =
            metric < reader->totals.count ? reader->totals.items[metric] : (struct metric_total){0};
        double sum = summaries_get(&dataset->summaries, CCT_ROOT, metric, SUMMARY_INCLUSIVE)->sum;
        struct population population = summaries_population(&dataset->summaries, metric);
        if ((population.sums != SUMS_UNCOUNTED && population.profiles != seen.profiles) ||
            fabs(sum - seen.total) > 1e-6 * seen.magnitude)
            return fail(error,
                        "the stream's summaries of '%s' do not match its values; run "
                        "hpc-summarize again",
                        metrics_get(&dataset->metrics, metric)->name);
    }
    return true;
}

void warn_of_no_samples(void) {
    message_warning("there are no samples; the program may have ended before the first, so "
                    "measure a longer run or with a shorter period");
}

static void warn_if_empty(const struct stream_reader *reader) {
    for (size_t i = 0; i < reader->totals.count; i++) {
        if (reader->totals.items[i].magnitude > 0)
            return;
    }
    /* The outlines of a launcher's tasks have totals in place of values. */
    const struct part_totals *outlined = &reader->dataset->part_totals;
    for (size_t i = 0; i < outlined->magnitudes.count; i++) {
        if (outlined->magnitudes.items[i] > 0)
            return;
    }
    struct error is_partial;
    if (!(reader->dataset->stages & STAGE_DROP_PROFILES) &&
        (reader->request.needs_whole || shards_check_whole(reader->dataset, false, &is_partial)))
        warn_of_no_samples();
}

enum stream_event stream_reader_next(struct stream_reader *reader, struct profile *profile,
                                     struct error *error) {
    while (reader->decoder) {
        profile_clear(profile);
        enum stream_event event = reader->decoder->decoding->next(reader->decoder, profile, error);
        if (event == STREAM_FAILED ||
            (event == STREAM_PROFILE && !check_profile(reader, profile, error))) {
            add_place(reader, error);
            return STREAM_FAILED;
        }
        if (event == STREAM_PROFILE)
            return event;
        release_decoder(reader);
        bool found;
        if (!reader->request.keeps_apart && !stream_reader_restart(reader, &found, error))
            return STREAM_FAILED;
    }
    cct_free_index(&reader->dataset->tree);
    if (reader->request.needs_whole &&
        !shards_check_whole(reader->dataset, reader->request.takes_parts, error))
        return STREAM_FAILED;
    if (reader->request.warns_if_empty)
        warn_if_empty(reader);
    return check_summaries(reader, error) ? STREAM_END : STREAM_FAILED;
}

bool stream_reader_visit(struct stream_reader *reader, profile_visitor *visit, void *argument,
                         struct error *error) {
    struct profile profile = {0};
    enum stream_event event;
    do {
        event = stream_reader_next(reader, &profile, error);
    } while (event == STREAM_PROFILE && (!visit || visit(&profile, argument, error)));
    profile_free(&profile);
    return event == STREAM_END;
}

double stream_reader_total(const struct stream_reader *reader, uint32_t metric) {
    return metric < reader->totals.count ? reader->totals.items[metric].total : 0;
}

uint64_t stream_reader_profiles(const struct stream_reader *reader) {
    return reader->profiles;
}

void stream_reader_close(struct stream_reader *reader) {
    release_decoder(reader);
    source_close(&reader->source);
    array_free(&reader->totals);
    merged_runs_free(&reader->runs);
    free(reader);
}
