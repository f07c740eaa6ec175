/* The output of `perf script`: for each sample a heading, and its stack from the innermost frame.
 * Each thread becomes a profile, and each event a metric. */
#include "base/id_map.h"
#include "format/perf/fields.h"
#include "format/perf/perf.h"

/* The samples of one event in one thread. */
struct series {
    uint32_t profile, metric;
    uint64_t samples;
    double periods;
};

struct script {
    struct decoded *decoded;
    struct lines lines;
    struct bytes host;

    struct names frame_lines;     /* most come again and again */
    ARRAY(uint32_t) frame_scopes; /* by the id of the line; 0 until parsed */
    struct names events;
    struct id_map metric_numbers; /* each of these maps gives a position + 1 */
    struct id_map profile_numbers, series_numbers, value_numbers;
    ARRAY(struct series) series;
    ARRAY(struct bytes) commands; /* by profile: the last, since exec changes it */

    struct perf_heading heading;
    bool has_heading;
    ARRAY(uint32_t) stack;
};

static bool is_comment(struct bytes line) {
    return bytes_are(line, "#") || bytes_start_with(line, "# ") ||
           bytes_start_with(line, "PERF_RECORD_");
}

static bool recognizes(struct bytes contents) {
    struct lines lines = lines_over(contents);
    struct bytes line;
    while (lines_next(&lines, &line) && is_comment(line))
        continue;
    struct perf_heading heading;
    double count; /* with which a folded stack ends */
    return perf_parse_heading(line, &heading) &&
           (heading.has_time || !parse_cost(take_last_word(&line), &count));
}

static bool push_frame(struct script *script, struct bytes line) {
    uint32_t id = names_add_bytes(&script->frame_lines, line);
    array_extend(&script->frame_scopes, (size_t)id + 1);
    uint32_t *scope = &script->frame_scopes.items[id];
    if (!*scope) {
        struct scopes *scopes = &script->decoded->scopes;
        struct perf_frame frame;
        if (!perf_parse_frame(line, &frame))
            return false;
        struct scope function = {.kind = SCOPE_FUNCTION};
        function.name = names_add_bytes(
            &scopes->names, frame.symbol.size ? frame.symbol : bytes_of_string("[unknown]"));
        function.module = names_add_bytes(&scopes->names, frame.module);
        *scope = scopes_add(scopes, function);
    }
    array_push(&script->stack, *scope);
    return true;
}

static bool find_metric(struct script *script, uint32_t *metric, struct error *error) {
    const struct perf_heading *heading = &script->heading;
    uint32_t event = names_add_bytes(&script->events, heading->event);
    uint32_t *number =
        id_map_place(&script->metric_numbers, (uint64_t)event << 1 | heading->has_period);
    if (!*number) {
        bool is_clock = bytes_start_with(heading->event, "cpu-clock") ||
                        bytes_start_with(heading->event, "task-clock");
        const char *unit = is_clock ? " (nsec)" : "";
        char *name = format_string("%s%s", event ? names_get(&script->events, event) : "EVENTS",
                                   heading->has_period ? unit : " (samples)");
        bool done = decoded_add_metric(script->decoded, name, METRIC_SHOWN, metric, error);
        free(name);
        if (!done)
            return false;
        *number = *metric + 1;
    }
    *metric = *number - 1;
    return true;
}

static uint32_t find_profile(struct script *script) {
    const struct perf_heading *heading = &script->heading;
    uint32_t *number =
        id_map_place(&script->profile_numbers, (uint64_t)heading->pid << 32 | heading->tid);
    if (!*number) {
        struct profile *profile = decoded_add_profile(script->decoded);
        profile->pid = heading->pid;
        profile->thread = heading->tid;
        *number = (uint32_t)script->decoded->profile_count;
        array_extend(&script->commands, *number);
    }
    script->commands.items[*number - 1] = heading->command;
    return *number - 1;
}

/* Without a stack, the heading ends with the sampled frame, or with a tracepoint's own text. */
static uint32_t find_context(struct script *script) {
    struct cct *tree = &script->decoded->tree;
    struct bytes rest = script->heading.rest;
    bool is_tracepoint = !script->heading.has_period && !bytes_end_with(rest, ")");
    if (script->stack.count == 0 && (is_tracepoint || !push_frame(script, rest)))
        array_push(&script->stack, scopes_add(tree->scopes, (struct scope){.kind = SCOPE_UNKNOWN}));
    uint32_t context = CCT_ROOT;
    while (script->stack.count)
        context = cct_child(tree, context, script->stack.items[--script->stack.count]);
    return context;
}

static bool finish_sample(struct script *script, struct error *error) {
    uint32_t metric;
    if (!script->has_heading || !script->heading.is_sample)
        return true;
    if (!find_metric(script, &metric, error))
        return false;
    uint32_t owner = find_profile(script);
    uint32_t *series = id_map_place(&script->series_numbers, (uint64_t)owner << 32 | metric);
    if (!*series) {
        array_push(&script->series, (struct series){owner, metric, 0, 0});
        *series = (uint32_t)script->series.count;
    }
    double period = script->heading.has_period ? (double)script->heading.period : 1;
    script->series.items[*series - 1].samples++;
    script->series.items[*series - 1].periods += period;

    struct profile *profile = &script->decoded->profiles.items[owner];
    uint32_t context = find_context(script);
    uint32_t *value = id_map_place(&script->value_numbers, (uint64_t)*series << 32 | context);
    if (!*value) {
        profile_add_cost(profile, context, metric, 0);
        *value = (uint32_t)profile->values.count;
    }
    profile->values.items[*value - 1].cost += period;
    return true;
}

/* perf indents a frame with a tab. What it indents with blanks is a heading that has no stack, or a
 * further field such as a source line, unless an editor has replaced the tab. */
static bool read_line(struct script *script, struct bytes raw, struct error *error) {
    struct bytes line = bytes_trim(raw);
    if (line.size == 0 || is_comment(line)) {
        if (take_prefix(&line, "# hostname : "))
            script->host = line;
        return true;
    }
    if (script->lines.is_unended && !bytes_end_with(line, ")"))
        return fail(error, "cut short: the line does not end with a newline");
    struct perf_heading heading;
    if (raw.data[0] != '\t' && perf_parse_heading(line, &heading)) {
        if (!finish_sample(script, error))
            return false;
        script->heading = heading;
        script->has_heading = true;
        return true;
    }
    if (!script->has_heading || !is_blank(raw.data[0]))
        return fail(error, "expected a sample of perf script, COMMAND TID TIME: PERIOD EVENT:");
    if (!script->heading.is_sample)
        return true;
    if (raw.data[0] == '\t')
        return push_frame(script, line) || fail(error, "expected a frame, ADDRESS SYMBOL (MODULE)");
    push_frame(script, line); /* if it is one */
    return true;
}

static int compare_threads(const void *left, const void *right) {
    const struct profile *a = left;
    const struct profile *b = right;
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->thread, b->thread);
}

static bool finish_profiles(struct script *script, struct error *error) {
    struct decoded *decoded = script->decoded;
    if (decoded->profile_count == 0)
        return fail(error, "it holds no samples");
    for (size_t i = 0; i < script->series.count; i++) {
        const struct series *series = &script->series.items[i];
        array_push(&decoded->profiles.items[series->profile].samplings,
                   (struct sampling){series->metric, false, series->samples,
                                     series->periods / (double)series->samples});
    }
    for (size_t i = 0; i < script->commands.count; i++) {
        struct profile *profile = &decoded->profiles.items[i];
        profile_set_string(profile, PROFILE_PROGRAM, script->commands.items[i]);
        profile_set_string(profile, PROFILE_HOST, script->host);
        profile_set_string(profile, PROFILE_FORMAT, bytes_of_string("perf script"));
    }
    qsort(decoded->profiles.items, decoded->profile_count, sizeof(struct profile), compare_threads);
    return true;
}

static void free_script(struct script *script) {
    names_free(&script->frame_lines);
    array_free(&script->frame_scopes);
    names_free(&script->events);
    id_map_free(&script->metric_numbers);
    id_map_free(&script->profile_numbers);
    id_map_free(&script->series_numbers);
    id_map_free(&script->value_numbers);
    array_free(&script->series);
    array_free(&script->commands);
    array_free(&script->stack);
}

static bool decode(struct decoded *decoded, const char *path, struct bytes contents,
                   struct error *error) {
    (void)path;
    decoded_memory(decoded, 0, NULL);
    decoded_clear_metrics(decoded);
    struct script script = {.decoded = decoded, .lines = lines_over(contents)};
    bool done = true;
    for (struct bytes line; done && lines_next_raw(&script.lines, &line);)
        done = read_line(&script, line, error) || fail_in(error, "line %zu", script.lines.number);
    done = done && finish_sample(&script, error) && finish_profiles(&script, error);
    free_script(&script);
    return done;
}

const struct input_format perf_script_format = {.recognizes = recognizes, .decode = decode};
