/* The output of `perf script`: for each sample a heading, and its stack from the innermost frame.
 * This file tells the kinds of line apart. */
#include "format/perf/perf.h"
#include "format/perf/samples.h"
#include "format/perf/text/frame.h"
#include "format/perf/text/heading.h"
#include "format/perf/text/stacks.h"
#include "format/perf/text/words.h"

#define HEADER_RULE "# ========"

enum {
    MOST_LEADING_LINES = 100, /* of remarks, before the first line that shows the format */
    LEAST_CODE_ADDRESS = 0x1000,
};

/* What the last line belonged to. */
enum script_state {
    STATE_PREAMBLE,
    STATE_HEADER,
    STATE_SAMPLE,
    STATE_SKIPPING, /* a record, or a sample whose heading is damaged */
};

struct perf_script {
    struct decoded *decoded;
    struct lines lines;
    unsigned layout; /* 0 until the first heading tells */
    bool has_tabs;   /* perf indents each frame with one, but editors replace or drop it */
    struct bytes host;
    enum script_state state;
    bool follows_blank;
    struct perf_heading heading;
    struct perf_stacks stacks;
    struct perf_samples samples;
    struct names events;               /* each after a byte that says whether it has periods */
    ARRAY(struct perf_metric) metrics; /* by the id of that */
    struct buffer text;
};

static bool is_indented_frame(struct bytes line) {
    struct perf_frame frame;
    return take_prefix(&line, "\t") && line.size > PERF_ADDRESS_COLUMNS &&
           perf_parse_frame(line, &frame) && line.data[PERF_ADDRESS_COLUMNS] == ' ';
}

/* More than a word that happens to be hexadecimal. */
static bool is_plain_frame(struct bytes text) {
    struct perf_frame frame;
    return perf_parse_frame(text, &frame) &&
           (frame.module.size || frame.address >= LEAST_CODE_ADDRESS);
}

/* A program's log may have "step 12: ok" or "time 0.5: energy: 12", so a heading needs perf's own
 * times or a frame, which may be on the `next` line. A folded stack ends with a count. */
static bool shows_format(struct bytes line, struct bytes next) {
    if (bytes_are(bytes_trim(line), HEADER_RULE) || is_indented_frame(line))
        return true;
    unsigned layout = perf_is_aside(line) ? 0 : perf_layout_of_line(line);
    struct perf_heading heading;
    double count;
    if (!layout || !perf_parse_heading(line, layout, &heading))
        return false;
    if (heading.has_fine_time && layout & (PERF_FIELD_TASK | PERF_FIELD_EVENT))
        return true;
    return !parse_cost(take_last_word(&line), &count) &&
           (heading.has_fine_time || is_plain_frame(next) ||
            is_plain_frame(perf_find_frame(heading.rest, heading.event)));
}

static bool recognizes(struct bytes contents) {
    struct lines lines = lines_over(contents);
    size_t others = 0;
    for (struct bytes line; others < MOST_LEADING_LINES && lines_next_raw(&lines, &line);) {
        struct lines rest = lines;
        struct bytes next;
        if (shows_format(line, lines_next(&rest, &next) ? next : bytes_of_string("")))
            return !bytes_start_with(line, "#") || !folded_format.recognizes(contents) ||
                   bytes_contain(contents, "\n# cmdline") ||
                   bytes_contain(contents, "\n# captured on");
        others += !perf_is_aside(line);
    }
    return false;
}

static const struct perf_metric *find_metric(struct perf_script *script, struct error *error) {
    const struct perf_heading *heading = &script->heading;
    script->text.count = 0;
    buffer_add_u8(&script->text, heading->has_period ? '+' : '-');
    buffer_add(&script->text, heading->event.data, heading->event.size);
    uint32_t id = names_add_bytes(&script->events, buffer_bytes(&script->text));
    bool is_new = id >= script->metrics.count;
    array_extend(&script->metrics, (size_t)id + 1);
    struct perf_metric *metric = &script->metrics.items[id];
    return !is_new || perf_samples_add_metric(&script->samples, names_get(&script->events, id) + 1,
                                              heading->has_period, metric, error)
               ? metric
               : NULL;
}

static bool finish_sample(struct perf_script *script, struct error *error) {
    const struct perf_heading *heading = &script->heading;
    if (script->state != STATE_SAMPLE)
        return true;
    script->state = STATE_SKIPPING;
    if (script->stacks.pushed.count == 0)
        perf_stacks_push_sampled(&script->stacks, heading->rest, heading->event);
    struct perf_samples *samples = &script->samples;
    struct perf_thread *thread = perf_samples_thread(samples, heading->pid, heading->tid);
    if (!bytes_are(heading->command, names_get(&samples->commands, thread->command)))
        thread->command = names_add_bytes(&samples->commands, heading->command);
    samples->has_pids |= heading->has_pid;
    struct perf_count count = {find_metric(script, error), heading->period, heading->time,
                               perf_stacks_finish(&script->stacks, &thread->signs)};
    if (count.metric)
        perf_samples_add(samples, thread, count);
    return count.metric != NULL;
}

static void skip_line(struct perf_script *script, const char *cause) {
    decoded_skip_line(script->decoded, script->lines.number, "%s", cause);
}

/* With -F +brstackinsn, the instructions between branches follow in lines of their own. */
static bool is_branch_listing(struct bytes line) {
    return ends_with_colon(line) || bytes_start_with(line, "...") ||
           memchr(line.data, '\t', line.size);
}

static void read_frame(struct perf_script *script, struct bytes line) {
    if (script->state == STATE_PREAMBLE)
        skip_line(script, "a frame without a sample; perf script -F needs event or time");
    else if (script->state == STATE_SAMPLE && !is_branch_listing(line) &&
             !perf_stacks_push(&script->stacks, line))
        skip_line(script, "expected a frame, ADDRESS SYMBOL (MODULE)");
}

/* Without tabs, only its module tells a frame from the physical address that may end a stack. */
static bool is_untabbed_frame(const struct perf_script *script, struct bytes line) {
    struct perf_frame frame;
    return !script->has_tabs && script->state != STATE_PREAMBLE &&
           perf_parse_frame(bytes_trim(line), &frame) &&
           (bytes_end_with(bytes_trim(line), ")") || frame.symbol.size > strlen("N/A"));
}

/* Registers, instruction bytes and their like, which follow a stack on a line of their own. */
static bool continues_sample(const struct perf_script *script, struct bytes line) {
    if (script->state == STATE_PREAMBLE || !is_blank(line.data[0]))
        return false;
    if (script->state == STATE_SKIPPING || bytes_start_with(bytes_trim(line), "BPF "))
        return !(perf_layout_of_line(line) & PERF_FIELD_TIME);
    return (script->has_tabs || script->stacks.pushed.count) &&
           !(perf_layout_of_line(line) & (PERF_FIELD_TIME | PERF_FIELD_TASK));
}

static bool read_aside(struct perf_script *script, struct bytes line, struct error *error) {
    if (perf_tells_of_loss(line))
        decoded_warn(script->decoded,
                     "perf lost samples while it recorded, so some cost is missing");
    if (!perf_is_record(line))
        return true;
    bool done = finish_sample(script, error);
    script->state = STATE_SKIPPING;
    return done;
}

/* A line that is neither a heading nor a frame after a tab. */
static bool read_other(struct perf_script *script, struct bytes line, struct error *error) {
    if (perf_is_aside(line))
        return read_aside(script, line, error);
    if (perf_is_source_line(line)) {
        if (bytes_end_with(bytes_trim(line), " (inlined)"))
            perf_stacks_mark_inlined(&script->stacks);
        return true;
    }
    if (is_untabbed_frame(script, line)) {
        read_frame(script, bytes_trim(line));
        return true;
    }
    bool is_like_heading = perf_layout_of_line(line) & (PERF_FIELD_TIME | PERF_FIELD_TASK);
    if (continues_sample(script, line) ||
        (script->state == STATE_PREAMBLE && !is_blank(line.data[0]) && !is_like_heading))
        return true;
    skip_line(script, "expected a sample of perf script, COMMAND TID TIME: PERIOD EVENT:");
    /* Foreign text may stand within a stack. After a stack's end, what follows has lost its owner.
     */
    return !(is_like_heading || script->follows_blank) || finish_sample(script, error);
}

/* A header lies between two rules, and the command line in it may span lines. */
static bool read_header_line(struct perf_script *script, struct bytes line, struct error *error) {
    if (!bytes_are(line, HEADER_RULE)) {
        if (take_prefix(&line, "# hostname : "))
            script->host = line;
        return true;
    }
    if (!finish_sample(script, error))
        return false;
    script->state = script->state == STATE_HEADER ? STATE_PREAMBLE : STATE_HEADER;
    return true;
}

static bool parse_heading(struct perf_script *script, struct bytes line,
                          struct perf_heading *heading) {
    if (!script->layout && !perf_is_record(line)) {
        unsigned layout = perf_layout_of_line(line);
        script->layout = layout == PERF_RICHEST_LAYOUT || !perf_is_aside(line) ? layout : 0;
    }
    if (!script->layout || !perf_parse_heading(line, script->layout, heading))
        return false;
    /* With a time and an event, not even a thread's name can make another line look like this. */
    bool is_certain = script->layout & PERF_FIELD_TIME && heading->event.size;
    return is_certain ? !bytes_start_with(heading->event, "PERF_RECORD_") : !perf_is_aside(line);
}

static bool read_line(struct perf_script *script, struct bytes raw, struct bytes line,
                      struct error *error) {
    if (script->state == STATE_HEADER ||
        (raw.data[0] == '#' &&
         (bytes_are(line, HEADER_RULE) || bytes_start_with(line, "# hostname"))))
        return read_header_line(script, line, error);
    if (script->lines.is_unended && !bytes_end_with(line, ")") && raw.data[0] != '#') {
        skip_line(script, "cut short: the line does not end with a newline");
        return true;
    }
    if (raw.data[0] == '\t') {
        read_frame(script, line);
        return true;
    }
    struct perf_heading heading;
    if (!parse_heading(script, raw, &heading))
        return read_other(script, raw, error);
    if (!finish_sample(script, error))
        return false;
    script->heading = heading;
    /* -F +metric adds lines with figures that perf computed from the samples. */
    script->state = bytes_are(heading.event, "metric") ? STATE_SKIPPING : STATE_SAMPLE;
    return true;
}

/* Sets *layout, if it is 0, to that of the first heading. */
static bool read_script(struct decoded *decoded, struct bytes contents, unsigned *layout,
                        struct error *error) {
    decoded_clear_profiles(decoded);
    decoded_clear_metrics(decoded);
    struct perf_script script = {.decoded = decoded,
                                 .lines = lines_over(contents),
                                 .layout = *layout,
                                 .has_tabs = memchr(contents.data, '\t', contents.size) != NULL,
                                 .stacks.tree = &decoded->tree,
                                 .samples = {decoded, .format = "perf script"}};
    script.samples.markers[PERF_MARKER_NOT_SAMPLED] =
        perf_marker_scope(&decoded->scopes, PERF_MARKER_NOT_SAMPLED);
    bool done = true;
    for (struct bytes raw; done && lines_next_raw(&script.lines, &raw);) {
        struct bytes trimmed = bytes_trim(raw);
        bool is_empty = trimmed.size == 0;
        done = is_empty || read_line(&script, raw, trimmed, error) ||
               fail_in(error, "line %zu", script.lines.number);
        script.follows_blank = is_empty;
    }
    done = done && finish_sample(&script, error);
    if (done)
        perf_samples_finish(&script.samples, script.host);
    *layout = script.layout;
    perf_stacks_free(&script.stacks);
    perf_samples_free(&script.samples);
    names_free(&script.events);
    array_free(&script.metrics);
    array_free(&script.text);
    return done;
}

/* The richest layout of the first heading is right if all others fit it, as they nearly always do.
 * Only otherwise is the file read a second time, with the layout that most of it has. */
static bool decode(struct decoded *decoded, const char *path, struct bytes contents,
                   struct error *error) {
    (void)path;
    decoded_memory(decoded, 0, NULL);
    unsigned first = 0;
    if (!read_script(decoded, contents, &first, error))
        return false;
    unsigned best = decoded->skipped_lines ? perf_layout_of_file(contents) : first;
    if (best != first && !read_script(decoded, contents, &best, error))
        return false;
    return decoded->profile_count > 0 || decoded->skipped_lines > 0 ||
           fail(error, "it holds no samples");
}

const struct input_format perf_script_format = {
    .recognizes = recognizes, .decode = decode, .lacks_ranks = true};
