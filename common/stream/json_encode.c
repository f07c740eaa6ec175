/* Writes the NDJSON encoding. A field that has its default is left out. */
#include "base/json_writer.h"
#include "base/text.h"
#include "stream/encoder.h"
#include "stream/held_trace.h"

struct json_encoder {
    struct encoder base;
    struct json_writer json;
    struct buffer label;
    uint64_t profiles;
};

static struct json_encoder *state_of(struct encoder *encoder) {
    return (struct json_encoder *)encoder;
}

static struct json_writer *begin_record(struct encoder *encoder, const char *type) {
    struct json_writer *json = &state_of(encoder)->json;
    json_begin_object(json, NULL);
    json_put_text(json, "type", type);
    return json;
}

static void end_record(struct encoder *encoder) {
    json_end_object(&state_of(encoder)->json);
    json_end_line(&state_of(encoder)->json);
    sink_drain(encoder->sink);
}

static void put_if_any(struct json_writer *json, const char *key, const char *text) {
    if (text && *text)
        json_put_text(json, key, text);
}

static void put_if_true(struct json_writer *json, const char *key, bool truth) {
    if (truth)
        json_put_bool(json, key, true);
}

static void put_path(struct json_writer *json, const char *key, const char *path) {
    char *text = text_copy_reversibly(path);
    put_if_any(json, key, text);
    free(text);
}

static const struct metric *metric_of(const struct encoder *encoder, uint32_t metric) {
    return metrics_get(encoder->metrics, metric);
}

static void begin(struct encoder *encoder) {
    json_writer_init(&state_of(encoder)->json, &encoder->sink->bytes);
    struct json_writer *json = begin_record(encoder, "stream");
    json_put_count(json, "version", STREAM_VERSION);
    json_begin_array(json, "stages");
    for (unsigned stage = 0; stage < STAGE_FILTERS; stage++) {
        if (encoder->stages & 1U << stage)
            json_put_text(json, NULL, stage_names[stage]);
    }
    json_end_array(json);
    if (encoder->stages & STAGE_TRACE_REWRITE)
        json_put_text(json, "traces", encoder->stages & STAGE_TRACEDB ? "tracedb" : "hpctrace");
    if (encoder->stages & STAGE_DROP_PROFILES)
        json_put_bool(json, "profiles", false);
    put_if_true(json, "database", encoder->stages & STAGE_DATABASE);
    end_record(encoder);
}

static void write_title(struct encoder *encoder, const char *title) {
    json_put_text(begin_record(encoder, "title"), "title", title);
    end_record(encoder);
}

static void write_measurement(struct encoder *encoder, const struct measurement *measurement) {
    struct json_writer *json = begin_record(encoder, "measurement");
    put_path(json, "directory", measurement->directory);
    put_if_any(json, "group", measurement->group);
    put_if_true(json, "database", measurement->is_database);
    put_if_true(json, "block", measurement->is_block);
    if (measurement->shard_count > 1) {
        json_put_count(json, "shard", measurement->shard);
        json_put_count(json, "shards", measurement->shard_count);
    }
    put_if_any(json, "used", measurement->used_files);
    put_if_any(json, "refused", measurement->refused_files);
    end_record(encoder);
}

static void write_metric(struct encoder *encoder, const struct metric *metric) {
    struct json_writer *json = begin_record(encoder, "metric");
    json_put_text(json, "name", metric->name);
    json_put_text(json, "measures", quantity_names[metric->unit.quantity]);
    put_if_any(json, "unit", metric->unit.symbol);
    put_if_any(json, "description", metric->description);
    put_if_any(json, "formula", metric->formula);
    put_if_any(json, "format", metric->format);
    put_if_any(json, "group", metric->group);
    if (metric->period != 1)
        json_put_count(json, "period", metric->period);
    if (metric->visibility != METRIC_SHOWN)
        json_put_text(json, "show", visibility_names[metric->visibility]);
    if (!metric->shows_percent)
        json_put_bool(json, "percent", false);
    put_if_true(json, "moves_to_function", metric->moves_to_function);
    put_if_true(json, "is_address", metric->is_address);
    if (metric->combination != COMBINED_SUM)
        json_put_text(json, "combine", combination_names[metric->combination]);
    end_record(encoder);
}

/* What context and summary records both say, so that common questions need no join. */
static void put_place(struct encoder *encoder, uint32_t context) {
    struct json_encoder *state = state_of(encoder);
    const struct cct *tree = encoder->tree;
    const struct scope *scope = cct_scope(tree, context);
    json_put_text(&state->json, "kind", scope_kind_names[scope->kind]);
    if (scope->kind == SCOPE_INSTRUCTION && scope->relation == RELATION_CALLED &&
        encoder->stages & STAGE_OVERLAY) {
        state->label.count = 0;
        scope_add_label(&state->label, tree->scopes, cct_scope_id(tree, context));
        json_put_text(&state->json, "name", buffer_text(&state->label));
    }
    put_if_any(&state->json, scope->kind == SCOPE_INSTRUCTION ? "unwinding" : "name",
               cct_name(tree, scope->name));
    put_if_any(&state->json, scope_is_symbolic(scope) ? "symbol" : "file",
               cct_name(tree, scope->file));
    if ((scope->file || scope->line) && !scope_is_symbolic(scope))
        json_put_count(&state->json, "line", scope->line);
    put_if_any(&state->json, "module", cct_name(tree, scope->module));
    put_if_any(&state->json, "group", cct_name(tree, scope_group(scope)));
}

static void write_contexts(struct encoder *encoder, uint32_t first) {
    for (uint32_t context = first; context < cct_size(encoder->tree); context++) {
        const struct scope *scope = cct_scope(encoder->tree, context);
        struct json_writer *json = begin_record(encoder, "context");
        json_put_count(json, "id", context);
        json_put_count(json, "parent", cct_parent(encoder->tree, context));
        put_place(encoder, context);
        if (scope->kind == SCOPE_INSTRUCTION || (scope->address && scope->kind != SCOPE_ENTRY))
            json_put_address(json, "address", scope->address);
        json_put_text(json, "relation", relation_names[scope->relation]);
        put_if_any(json, "role", role_names[scope->role]);
        put_if_any(json, "region", region_kind_names[scope->region]);
        put_if_any(json, "mix", cct_name(encoder->tree, scope_mix(scope)));
        end_record(encoder);
    }
}

static void put_tuple(struct json_writer *json, const struct profile *profile) {
    json_begin_array(json, "tuple");
    for (size_t i = 0; i < profile->tuple.count; i++) {
        const struct identifier *identifier = &profile->tuple.items[i];
        json_begin_object(json, NULL);
        json_put_text(json, "kind", identifier_kind_names[identifier->kind]);
        json_put_count(json, "mode", identifier->mode);
        json_put_wide_count(json, "physical", identifier->physical);
        json_put_wide_count(json, "logical", identifier->logical);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_metrics(struct encoder *encoder, const struct profile *profile) {
    struct json_writer *json = &state_of(encoder)->json;
    json_begin_array(json, "metrics");
    for (size_t i = 0; i < profile->metrics.count; i++)
        json_put_text(json, NULL, metric_of(encoder, profile->metrics.items[i])->name);
    json_end_array(json);
    if (profile->samplings.count == 0)
        return;
    json_begin_array(json, "sampling");
    for (size_t i = 0; i < profile->samplings.count; i++) {
        const struct sampling *sampling = &profile->samplings.items[i];
        json_begin_object(json, NULL);
        json_put_text(json, "metric", metric_of(encoder, sampling->metric)->name);
        json_put_count(json, "samples", sampling->samples);
        json_put_number(json, "mean_period", sampling->mean_period);
        put_if_true(json, "multiplexed", sampling->is_multiplexed);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_trace(struct encoder *encoder, const struct profile *profile) {
    struct json_writer *json = begin_record(encoder, "trace");
    json_put_count(json, "profile", state_of(encoder)->profiles);
    const struct trace_source *slice = &profile->trace;
    put_path(json, "path", slice->path ? slice->path : "");
    if (slice->counts_microseconds)
        json_put_text(json, "unit", "us");
    if (slice->offset || slice->length || slice->encoding != TRACE_ENCODING_HPCTRACE) {
        json_put_wide_count(json, "offset", slice->offset);
        json_put_wide_count(json, "length", slice->length);
        json_put_text(json, "encoding", trace_encoding_names[slice->encoding]);
    }
    json_put_wide_count(json, "start", profile->trace.start);
    json_put_wide_count(json, "end", profile->trace.end);
    json_begin_array(json, "ids");
    for (size_t i = 0; i < profile->trace_links.count; i++)
        json_put_count(json, NULL, profile->trace_links.items[i].id);
    json_end_array(json);
    json_begin_array(json, "contexts");
    for (size_t i = 0; i < profile->trace_links.count; i++)
        json_put_count(json, NULL, profile->trace_links.items[i].context);
    json_end_array(json);
    end_record(encoder);
}

/* One record for each chunk, so that none grows with the trace. */
static void write_held_trace(struct encoder *encoder, const struct trace_source *trace) {
    struct trace_record *records = allocate(HELD_CHUNK_RECORDS, sizeof *records);
    for (struct cursor chunks = cursor_over(buffer_bytes(&trace->held)); cursor_left(&chunks);) {
        size_t count = held_chunk_count(chunks);
        if (!held_chunk_take(&chunks, records, &encoder->sink->error)) {
            encoder->sink->has_failed = true;
            break;
        }
        struct json_writer *json = begin_record(encoder, "events");
        json_put_count(json, "profile", state_of(encoder)->profiles);
        json_put_wide_count(json, "start", records[0].time);
        json_begin_array(json, "steps");
        for (size_t i = 0; i < count; i++)
            json_put_count(json, NULL, i ? records[i].time - records[i - 1].time : 0);
        json_end_array(json);
        json_begin_array(json, "ids");
        for (size_t i = 0; i < count; i++)
            json_put_count(json, NULL, records[i].context);
        json_end_array(json);
        end_record(encoder);
    }
    free(records);
}

static void write_messages(struct encoder *encoder, const struct sent_messages *messages) {
    struct json_writer *json = begin_record(encoder, "messages");
    json_put_count(json, "profile", state_of(encoder)->profiles);
    json_put_count(json, "receiver", messages->receiver);
    json_put_count(json, "count", messages->count);
    json_put_count(json, "bytes", messages->bytes);
    end_record(encoder);
}

static void write_value(struct encoder *encoder, const struct value *value) {
    const struct metric *metric = metric_of(encoder, value->metric);
    struct json_writer *json = begin_record(encoder, "value");
    json_put_count(json, "profile", state_of(encoder)->profiles);
    json_put_count(json, "context", value->context);
    json_put_text(json, "metric", metric->name);
    if (metric->is_address)
        json_put_address(json, "value", value->address);
    else
        json_put_number(json, "value", value->cost);
    end_record(encoder);
}

static void write_spread(struct encoder *encoder, const struct stored_spread *spread) {
    struct json_writer *json = begin_record(encoder, "spread");
    json_put_count(json, "profile", state_of(encoder)->profiles);
    json_put_count(json, "context", spread->context);
    json_put_text(json, "metric", metric_of(encoder, spread->metric)->name);
    put_if_true(json, "exclusive", spread->is_exclusive);
    json_put_number(json, "sum", spread->sum);
    json_put_number(json, "squares", spread->squares);
    json_put_number(json, "least", spread->least);
    json_put_number(json, "greatest", spread->greatest);
    end_record(encoder);
}

static void write_profile(struct encoder *encoder, const struct profile *profile) {
    struct json_writer *json = begin_record(encoder, "profile");
    json_put_count(json, "id", ++state_of(encoder)->profiles);
    json_put_count(json, "rank", profile->rank);
    json_put_count(json, "thread", profile->thread);
    if (profile->has_no_rank)
        json_put_bool(json, "ranked", false);
    put_if_any(json, "role", thread_role_names[profile->role]);
    if (profile->device)
        json_put_count(json, "device", profile->device);
    if (profile->span.end) {
        json_put_wide_count(json, "start", profile->span.start);
        json_put_wide_count(json, "end", profile->span.end);
    }
    put_if_any(json, "run", profile->strings[PROFILE_RUN]);
    if (profile->is_sum)
        json_put_count(json, "sum_of", profile->summed_threads);
    put_if_any(json, "host", profile->strings[PROFILE_HOST]);
    json_put_count(json, "pid", profile->pid);
    put_if_any(json, "program", profile->strings[PROFILE_PROGRAM]);
    put_if_any(json, "group", profile->strings[PROFILE_GROUP]);
    put_if_any(json, "format", profile->strings[PROFILE_FORMAT]);
    put_path(json, "path", profile_string(profile, PROFILE_PATH));
    json_put_bool(json, "defined", true);
    put_tuple(json, profile);
    put_metrics(encoder, profile);
    end_record(encoder);
    for (size_t i = 0; i < profile->values.count; i++)
        write_value(encoder, &profile->values.items[i]);
    for (size_t i = 0; i < profile->spreads.count; i++)
        write_spread(encoder, &profile->spreads.items[i]);
    for (size_t i = 0; i < profile->messages.count; i++)
        write_messages(encoder, &profile->messages.items[i]);
    if (trace_exists(&profile->trace) || profile->trace_links.count || profile->trace.start ||
        profile->trace.end)
        write_trace(encoder, profile);
    if (profile->trace.held.count)
        write_held_trace(encoder, &profile->trace);
}

static void put_statistics(struct json_writer *json, const char *key,
                           const struct accumulator *accumulator,
                           const struct population *population) {
    struct statistics statistics = population_statistics(population, accumulator);
    json_begin_object(json, key);
    json_put_number(json, "sum", statistics.sum);
    json_put_number(json, "mean", statistics.mean);
    json_put_number(json, "stddev", statistics.stddev);
    json_put_number(json, "cfvar", statistics.cfvar);
    json_put_number(json, "min", statistics.min);
    json_put_number(json, "max", statistics.max);
    uint64_t count = population->sums == SUMS_UNCOUNTED ? 0 : accumulator->count;
    json_put_count(json, population->sums == SUMS_NONE ? "count" : "sum_of", count);
    if (count > 1) {
        json_put_number(json, "m2", accumulator->m2);
        json_put_number(json, "squares", accumulator_squares(accumulator));
        json_put_number(json, "least", accumulator->least);
        json_put_number(json, "greatest", accumulator->greatest);
    }
    json_end_object(json);
}

static struct json_writer *begin_summary(struct encoder *encoder, uint32_t context,
                                         uint32_t metric) {
    struct json_writer *json = begin_record(encoder, "summary");
    json_put_count(json, "context", context);
    put_place(encoder, context);
    json_put_text(json, "metric", metric_of(encoder, metric)->name);
    return json;
}

static void write_summary(struct encoder *encoder, uint32_t row) {
    const struct summaries *summaries = &encoder->dataset->summaries;
    struct row_key key = summaries->table.rows.items[row];
    const struct accumulator *parts = accumulator_table_at(&summaries->table, row);
    struct population population = summaries_population(summaries, key.metric);
    struct json_writer *json = begin_summary(encoder, key.key, key.metric);
    put_statistics(json, "inclusive", &parts[SUMMARY_INCLUSIVE], &population);
    put_statistics(json, "exclusive", &parts[SUMMARY_EXCLUSIVE], &population);
    if (key.key == CCT_ROOT && population.sums != SUMS_UNCOUNTED)
        json_put_count(json, "profiles", population.profiles);
    if (key.key == CCT_ROOT && population.sampled_profiles) {
        json_begin_object(json, "sampling");
        json_put_count(json, "profiles", population.sampled_profiles);
        json_put_count(json, "samples", population.samples);
        json_put_number(json, "period_sum", population.period_sum);
        put_if_true(json, "multiplexed", population.is_multiplexed);
        json_end_object(json);
    }
    end_record(encoder);
}

static void write_derived(struct encoder *encoder, struct derived_metrics *derived,
                          uint32_t context) {
    static const char *const keys[SUMMARY_PARTS] = {"inclusive", "exclusive"};
    for (size_t which = 0; which < derived->list.count; which++) {
        struct json_writer *json = NULL;
        for (size_t part = 0; part < SUMMARY_PARTS; part++) {
            double sum;
            if (!derived_metrics_evaluate(derived, which, summaries_operand,
                                          &encoder->dataset->summaries, context, part, &sum))
                continue;
            if (!json)
                json = begin_summary(encoder, context, derived->list.items[which].metric);
            json_begin_object(json, keys[part]);
            json_put_number(json, "sum", sum);
            json_end_object(json);
        }
        if (json)
            end_record(encoder);
    }
}

static bool write_summaries(struct encoder *encoder, const uint32_t *order, struct error *error) {
    const struct accumulator_table *table = &encoder->dataset->summaries.table;
    struct derived_metrics derived;
    bool done = derived_metrics_bind(&derived, &encoder->dataset->metrics, error);
    for (size_t i = 0; done && i < table->rows.count; i++) {
        uint32_t context = table->rows.items[order[i]].key;
        write_summary(encoder, order[i]);
        if (i + 1 == table->rows.count || table->rows.items[order[i + 1]].key != context)
            write_derived(encoder, &derived, context);
    }
    derived_metrics_free(&derived);
    return done;
}

static void end(struct encoder *encoder) {
    begin_record(encoder, "end");
    end_record(encoder);
}

static void finish(struct encoder *encoder) {
    json_writer_free(&state_of(encoder)->json);
    array_free(&state_of(encoder)->label);
}

const struct encoding json_encoding = {
    .state_size = sizeof(struct json_encoder),
    .begin = begin,
    .title = write_title,
    .measurement = write_measurement,
    .metric = write_metric,
    .contexts = write_contexts,
    .profile = write_profile,
    .summaries = write_summaries,
    .end = end,
    .finish = finish,
};
