/* The aggregates and user events of a TAU profile. Each becomes a variable, and its figures become
 * metrics that no timer has. */
#include "base/text.h"
#include "format/tau/parts.h"

#include <inttypes.h>
#include <strings.h>

struct tau_figure {
    const char *name;
    enum combination combination;
};

static const struct tau_figure shape_metrics[] = {
    {"ELEMENTS", COMBINED_SUM}, {"DIMENSION", COMBINED_GREATEST}, {"SIZE", COMBINED_GREATEST}};
static const struct tau_figure event_metrics[] = {{"EVENTS", COMBINED_SUM},
                                                  {"EVENT SUM", COMBINED_SUM},
                                                  {"EVENT MIN", COMBINED_LEAST},
                                                  {"EVENT MAX", COMBINED_GREATEST},
                                                  {"EVENT SQUARES", COMBINED_SUM}};

static uint32_t add_named(struct tau_reader *reader, uint32_t parent, enum scope_kind kind,
                          struct bytes name) {
    struct decoded *decoded = reader->decoded;
    return cct_child(&decoded->tree, parent, scopes_add_named(&decoded->scopes, kind, name));
}

static bool add_figure(struct tau_reader *reader, uint32_t context, struct tau_figure figure,
                       double value, struct error *error) {
    bool adds_up = figure.combination == COMBINED_SUM;
    struct metric metric = {.name = figure.name,
                            .period = 1,
                            .visibility = METRIC_SHOWN,
                            .combination = (uint8_t)figure.combination,
                            .shows_percent = adds_up};
    uint32_t id;
    if (!metrics_add(&reader->decoded->metrics, &metric, &id, error))
        return false;
    if (value != 0 || !adds_up)
        profile_add_cost(reader->profile, context, id, value);
    return true;
}

/* CONTAINER TYPE VARIABLE becomes <aggregates> > CONTAINER<TYPE> > VARIABLE. 0 if it is not that.
 */
static uint32_t add_aggregate(struct tau_reader *reader, struct bytes names) {
    struct buffer container = {0};
    struct buffer name = {0};
    uint32_t context = 0;
    if (tau_take_name(&names, &container) && tau_take_name(&names, &name)) {
        if (name.count)
            buffer_printf(&container, "<%s>", buffer_text(&name));
        context = add_named(reader, CCT_ROOT, SCOPE_PLACEHOLDER, bytes_of_string("<aggregates>"));
        if (container.count)
            context = add_named(reader, context, SCOPE_PLACEHOLDER, buffer_bytes(&container));
    }
    if (reader->is_1997) /* unquoted, so a name with blanks runs to the end of the line */
        names = bytes_trim(names);
    else if (tau_take_name(&names, &name) && names.size == 0)
        names = name.count ? buffer_bytes(&name) : bytes_of_string("<unnamed>");
    else
        names.size = 0;
    context = context && names.size ? add_named(reader, context, SCOPE_VARIABLE, names) : 0;
    array_free(&container);
    array_free(&name);
    return context;
}

static bool has_figure(const struct tau_figure *figures, size_t count, const char *name) {
    while (count && strcmp(figures[count - 1].name, name) != 0)
        count--;
    return count > 0;
}

static bool is_reserved(const struct tau_reader *reader, const char *name) {
    static const char *const others[] = {"CALLS", "SAMPLES"};
    return strcmp(name, reader->metric) == 0 || text_find(others, LENGTH(others), name) >= 0 ||
           has_figure(shape_metrics, LENGTH(shape_metrics), name) ||
           has_figure(event_metrics, LENGTH(event_metrics), name);
}

static bool add_counter(struct tau_reader *reader, uint32_t context, uint64_t id, double count,
                        struct error *error) {
    char *name = tau_table_name(reader, &reader->counters, id);
    if (is_reserved(reader, name))
        replace_string(&name, format_string("%s (counter)", name));
    bool done = add_figure(reader, context, (struct tau_figure){name, COMBINED_SUM}, count, error);
    free(name);
    return done;
}

static bool take_counter(struct bytes *text, uint64_t *id, double *count) {
    return take_count(text, id) && parse_cost(take_word(text), count);
}

/* K ELEMENTS DIMENSION SIZE, K times ID COUNT, CONTAINER TYPE VARIABLE */
static bool read_aggregate(struct tau_reader *reader, struct bytes line, struct error *error) {
    double shape[LENGTH(shape_metrics)];
    uint64_t counters = 0;
    uint64_t id;
    double count;
    bool fits = take_count(&line, &counters);
    for (size_t i = 0; i < LENGTH(shape); i++)
        fits = fits && parse_cost(take_word(&line), &shape[i]);
    struct bytes names = line;
    for (uint64_t i = 0; fits && i < counters; i++)
        fits = take_counter(&names, &id, &count);
    uint32_t context = fits ? add_aggregate(reader, names) : 0;
    if (!context)
        return fail(error, "expected K ELEMENTS DIMENSION SIZE, K counters and three names");
    bool done = counters == 0 || tau_load_table(reader, &reader->counters, error);
    for (size_t i = 0; done && i < LENGTH(shape); i++)
        done = add_figure(reader, context, shape_metrics[i], shape[i], error);
    for (uint64_t i = 0; done && i < counters && take_counter(&line, &id, &count); i++)
        done = add_counter(reader, context, id, count, error);
    return done;
}

static bool has_non_finite_figure(struct bytes figures) {
    for (struct bytes word; (word = take_word(&figures)).size;) {
        take_prefix(&word, "-");
        if (word.size == 3 && (strncasecmp((const char *)word.data, "nan", 3) == 0 ||
                               strncasecmp((const char *)word.data, "inf", 3) == 0))
            return true;
    }
    return false;
}

/* "NAME" COUNT MAX MIN MEAN SUMSQR. An event that never occurred may have any other figures. */
static bool read_event(struct tau_reader *reader, struct bytes line, struct error *error) {
    struct bytes rest;
    double count;
    double greatest;
    double least;
    double mean;
    double squares;
    bool fits = take_prefix(&line, "\"") && take_from_last(&line, "\"", &rest) &&
                parse_cost(take_word(&rest), &count);
    if (fits && count == 0)
        return true;
    if (fits && has_non_finite_figure(rest)) {
        reader->decoded->non_finite_values++;
        return true;
    }
    if (!fits || !parse_cost(take_word(&rest), &greatest) ||
        !parse_cost(take_word(&rest), &least) || !parse_cost(take_word(&rest), &mean) ||
        !parse_cost(take_word(&rest), &squares))
        return fail(error, "expected \"NAME\" COUNT MAX MIN MEAN SUMSQR");
    uint32_t all = add_named(reader, CCT_ROOT, SCOPE_PLACEHOLDER, bytes_of_string("<user events>"));
    uint32_t context = add_named(reader, all, SCOPE_VARIABLE, bytes_trim(line));
    const double figures[LENGTH(event_metrics)] = {count, count * mean, least, greatest, squares};
    for (size_t i = 0; i < LENGTH(figures); i++) {
        if (!add_figure(reader, context, event_metrics[i], figures[i], error))
            return false;
    }
    return true;
}

static bool next_entry(struct lines *lines, struct bytes *line) {
    while (lines_next(lines, line)) {
        if (!bytes_start_with(*line, "#"))
            return true;
    }
    return false;
}

typedef bool entry_reader(struct tau_reader *reader, struct bytes line, struct error *error);

/* `line` is "N TITLE", and N entries follow. An entry that is cut would still parse. */
static bool read_section(struct tau_reader *reader, struct bytes line, const char *title,
                         entry_reader *read_entry, struct error *error) {
    struct lines *lines = &reader->lines;
    uint64_t count;
    if (!tau_is_section(line, title, &count))
        return fail_at_line(error, lines, "cut short or damaged: expected 'N %s'", title);
    for (uint64_t i = 0; i < count; i++) {
        if (!next_entry(lines, &line))
            return fail(error, "cut short after %" PRIu64 " of its %" PRIu64 " %s", i, count,
                        title);
        if (lines->is_unended && !bytes_end_with(line, "\""))
            return fail_at_line(error, lines, "cut short: the line does not end with a newline");
        if (!reader->is_repeat && !read_entry(reader, line, error))
            decoded_skip_line(reader->decoded, lines->number, "%s", error->message);
    }
    return true;
}

static bool read_counter_name(struct tau_reader *reader, struct bytes line, struct error *error) {
    return tau_read_counter(&reader->counters, line) || fail(error, "expected a number and a name");
}

/* libhpcprobe puts its aggregates last, where TAU's pprof does not stumble over them, after the
 * names of their counters: each process numbers its own, so one profile.ctab would not do. */
static bool read_probe_aggregates(struct tau_reader *reader, struct bytes line,
                                  struct error *error) {
    tau_free_table(&reader->counters);
    reader->counters.is_inline = true;
    bool done = read_section(reader, line, "counters", read_counter_name, error);
    if (done) {
        next_entry(&reader->lines, &line);
        done = read_section(reader, line, "aggregates", read_aggregate, error);
    }
    tau_free_table(&reader->counters);
    return done;
}

/* Where TAU writes over a longer file, the end of that one stays. Its sections are counted, so no
 * figure is in doubt, unless the rest is another whole profile or the start of a section. */
static bool pass_stale_tail(struct tau_reader *reader, struct bytes line, struct error *error) {
    struct lines *lines = &reader->lines;
    size_t first = lines->number;
    if (lines->is_unended && line.data[0] >= '0' && line.data[0] <= '9')
        return fail_at_line(error, lines, "cut short: the line does not end with a newline");
    do {
        if (tau_format.recognizes(line))
            return fail_at_line(error, lines,
                                "another profile starts here; give each its own file");
    } while (lines_next(lines, &line));
    decoded_warn(reader->decoded,
                 "what follows the end of the profile, from line %zu, is left out; it may be the "
                 "rest of an older file",
                 first);
    return true;
}

bool tau_read_data(struct tau_reader *reader, struct error *error) {
    struct bytes line;
    uint64_t count;
    next_entry(&reader->lines, &line);
    if (!read_section(reader, line, "aggregates", read_aggregate, error))
        return false;
    bool has_more = next_entry(&reader->lines, &line);
    if (has_more && tau_is_section(line, "userevents", &count)) {
        if (!read_section(reader, line, "userevents", read_event, error))
            return false;
        has_more = next_entry(&reader->lines, &line);
    }
    if (has_more && tau_is_section(line, "counters", &count)) {
        if (!read_probe_aggregates(reader, line, error))
            return false;
        has_more = next_entry(&reader->lines, &line);
    }
    return !has_more || pass_stale_tail(reader, line, error);
}
