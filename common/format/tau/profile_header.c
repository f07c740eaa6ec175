/* The names and the first two lines of TAU profiles. */
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "format/tau/parts.h"

#define METRIC_DIRECTORY "MULTI__"

/* profile.NODE.CONTEXT.THREAD, or dump.NODE.CONTEXT.THREAD from a program that was still running.
 * The node is -1 in a process that never learnt its rank. */
static bool claims_name(const char *name, struct input_order *order) {
    struct bytes text = bytes_of_string(name);
    struct bytes node;
    struct bytes context;
    take_suffix(&text, ".gz");
    return (take_prefix(&text, "profile.") || take_prefix(&text, "dump.")) &&
           take_until(&text, ".", &node) && take_until(&text, ".", &context) &&
           (bytes_are(node, "-1") || parse_unsigned(node, 10, &order->rank)) &&
           parse_unsigned(context, 10, &order->pid) && parse_unsigned(text, 10, &order->thread) &&
           order->rank <= UINT32_MAX && order->thread <= UINT32_MAX;
}

/* A dump is an earlier state of the profile, and a gzipped file a copy of the plain one. */
static unsigned precedence(const char *name) {
    return 2U * text_starts_with(name, "profile.") + !text_ends_with(name, ".gz");
}

static bool is_companion(const char *name) {
    return strcmp(name, FUNCTION_TABLE) == 0 || strcmp(name, COUNTER_TABLE) == 0;
}

static bool claims_directory(const char *name) {
    return bytes_start_with(bytes_of_string(name), METRIC_DIRECTORY);
}

static bool is_time(struct bytes metric) {
    char *name = copy_bytes(metric.data, metric.size);
    bool is_timer = metric_is_tau_timer(name);
    free(name);
    return is_timer;
}

/* Splits RUN/MULTI__METRIC/NAME, and leaves RUN. */
static bool take_metric_directory(struct bytes *path, struct bytes *metric) {
    struct bytes name;
    return take_from_last(path, "/", &name) && take_from_last(path, "/", metric) &&
           take_prefix(metric, METRIC_DIRECTORY);
}

/* Time leads, since the first metric is the one that reports sort by. */
static enum input_join join(const char *earlier, const char *later) {
    struct bytes runs[] = {bytes_of_string(earlier), bytes_of_string(later)};
    struct bytes metrics[2];
    if (!take_metric_directory(&runs[0], &metrics[0]) ||
        !take_metric_directory(&runs[1], &metrics[1]) || runs[0].size != runs[1].size ||
        memcmp(earlier, later, runs[0].size) != 0 ||
        strcmp(path_base(earlier), path_base(later)) != 0)
        return INPUT_APART;
    return is_time(metrics[1]) && !is_time(metrics[0]) ? INPUT_LEADS : INPUT_FOLLOWS;
}

/* "N func" in 1997, and "N templated_functions" with various endings since. */
static bool take_first_line(struct lines *lines, uint64_t *count, struct bytes *kind) {
    if (!lines_next(lines, kind) || !take_count(kind, count))
        return false;
    *kind = bytes_trim(*kind);
    return bytes_are(*kind, "func") || bytes_start_with(*kind, "templated_functions");
}

static bool recognizes(struct bytes contents) {
    struct lines lines = lines_over(contents);
    uint64_t count;
    struct bytes kind;
    return take_first_line(&lines, &count, &kind);
}

/* &#38; or &#xa;. Writers spell only ASCII so. */
static bool take_numbered_character(struct bytes *text, uint64_t *code) {
    struct bytes rest = {text->data, MIN(text->size, strlen("&#x007f;"))};
    size_t size = rest.size;
    struct bytes digits;
    if (!take_prefix(&rest, "&#") || !take_until(&rest, ";", &digits))
        return false;
    unsigned base = take_prefix(&digits, "x") ? 16 : 10;
    if (!parse_unsigned(digits, base, code) || *code == 0 || *code > 0x7f)
        return false;
    *text = bytes_from(*text, size - rest.size);
    return true;
}

static uint8_t take_xml_character(struct bytes *text) {
    static const char *const entities[] = {"<&lt;", ">&gt;", "&&amp;", "'&apos;", "\"&quot;"};
    uint64_t code;
    if (take_numbered_character(text, &code))
        return (uint8_t)code;
    uint8_t byte = text->data[0];
    for (size_t i = 0; byte == '&' && i < LENGTH(entities); i++) {
        if (take_prefix(text, entities[i] + 1))
            return (uint8_t)entities[i][0];
    }
    *text = bytes_from(*text, 1);
    return byte;
}

/* The value of an attribute, or "" if it is absent. It lives in `value`. */
static const char *find_attribute(struct bytes metadata, const char *name, struct buffer *value) {
    struct bytes text;
    value->count = 0;
    buffer_printf(value, "<name>%s</name><value>", name);
    bool found = take_until(&metadata, buffer_text(value), &text) &&
                 take_until(&metadata, "</value>", &text);
    for (value->count = 0; found && text.size;)
        buffer_add_u8(value, take_xml_character(&text));
    return buffer_text(value);
}

static void name_metric(struct tau_reader *reader, struct bytes kind, struct bytes metadata) {
    struct buffer value = {0};
    struct bytes name = bytes_of_string(find_attribute(metadata, "Metric Name", &value));
    if (name.size == 0 && take_prefix(&kind, "templated_functions_MULTI_"))
        name = kind;
    if (name.size == 0)
        name = bytes_of_string(bytes_end_with(kind, "hw_counters") ? "COUNTER" : "TIME");
    replace_string(&reader->metric, format_string("%.*s%s", (int)name.size, (const char *)name.data,
                                                  is_time(name) ? " (usec)" : ""));
    array_free(&value);
}

const char *const tau_metadata_names[TAU_METADATA] = {"pid", "Hostname", "Executable"};

void tau_set_metadata(struct profile *profile, enum tau_metadata which, const char *value) {
    if (which == TAU_PID)
        parse_unsigned(bytes_of_string(value), 10, &profile->pid);
    else if (which == TAU_HOST)
        profile_set_string(profile, PROFILE_HOST, bytes_of_string(value));
    else
        profile_set_string(profile, PROFILE_PROGRAM, bytes_of_string(path_base(value)));
}

/* The stamps are microseconds since 1970. */
static struct time_span span_of(struct bytes metadata, struct buffer *value) {
    uint64_t start;
    uint64_t end;
    bool is_known =
        parse_unsigned(bytes_of_string(find_attribute(metadata, "Starting Timestamp", value)), 10,
                       &start) &&
        parse_unsigned(bytes_of_string(find_attribute(metadata, "Ending Timestamp", value)), 10,
                       &end) &&
        start <= end && end < UINT64_MAX / 1000;
    return is_known ? (struct time_span){start * 1000, end * 1000} : (struct time_span){0};
}

static void identify(struct tau_reader *reader, struct bytes metadata) {
    struct profile *profile = reader->profile;
    struct input_order order = {0};
    if (!claims_name(path_base(reader->path), &order))
        order = (struct input_order){0};
    profile->rank = (uint32_t)order.rank;
    profile->thread = (uint32_t)order.thread;
    profile->pid = order.pid;
    struct buffer value = {0};
    for (enum tau_metadata i = 0; i < TAU_METADATA; i++)
        tau_set_metadata(profile, i, find_attribute(metadata, tau_metadata_names[i], &value));
    profile->span = span_of(metadata, &value);
    profile_set_string(profile, PROFILE_FORMAT,
                       bytes_of_string(reader->is_1997 ? "tau 1997" : "tau"));
    array_free(&value);
}

static bool read_header(struct tau_reader *reader, uint64_t *count, struct error *error) {
    struct bytes kind;
    struct bytes metadata = bytes_of_string("");
    if (!take_first_line(&reader->lines, count, &kind))
        return fail(error, "not a TAU profile: it does not start with 'N templated_functions'");
    reader->is_1997 = bytes_are(kind, "func");
    if (!reader->is_1997 &&
        (!lines_next(&reader->lines, &metadata) || !bytes_start_with(metadata, "#")))
        return fail(error, "cut short or damaged: it lacks the line '# Name Calls Subrs ...'");
    name_metric(reader, kind, metadata);
    uint32_t known;
    if (reader->decoded->profile_count == 1 &&
        metrics_find(&reader->decoded->metrics, reader->metric, &known))
        return fail(error, "another " METRIC_DIRECTORY " directory also holds %s", reader->metric);
    if (!reader->is_repeat)
        identify(reader, metadata);
    return true;
}

/* Figures that are each in range may have a sum or product that is not. */
static bool check_values(const struct profile *profile, struct error *error) {
    for (size_t i = 0; i < profile->values.count; i++) {
        if (!cost_is_valid(profile->values.items[i].cost))
            return fail(error, "its figures are out of range");
    }
    return true;
}

static void free_reader(void *memory) {
    struct tau_reader *reader = memory;
    free(reader->metric);
    names_free(&reader->frame_names);
    array_free(&reader->frames);
    cct_free(&reader->paths);
    array_free(&reader->rows);
    tau_free_table(&reader->functions);
    tau_free_table(&reader->counters);
}

struct tau_reader *tau_reader_of(struct decoded *decoded, const char *path) {
    struct tau_reader *reader = decoded_memory(decoded, sizeof *reader, free_reader);
    if (!reader->decoded)
        cct_init(&reader->paths, &decoded->scopes);
    reader->decoded = decoded;
    reader->path = path;
    return reader;
}

bool tau_read_profile(struct tau_reader *reader, struct bytes text, bool is_repeat,
                      struct error *error) {
    reader->lines = lines_over(text);
    reader->is_repeat = is_repeat;
    if (!is_repeat)
        reader->profile = decoded_add_profile(reader->decoded);
    uint64_t count;
    return read_header(reader, &count, error) && tau_read_rows(reader, count, error) &&
           tau_place_rows(reader, error) && tau_read_data(reader, error) &&
           check_values(reader->profile, error);
}

static bool decode(struct decoded *decoded, const char *path, struct bytes contents,
                   struct error *error) {
    bool is_repeat = decoded->profile_count > 0;
    if (!is_repeat)
        decoded_clear_metrics(decoded);
    return tau_read_profile(tau_reader_of(decoded, path), contents, is_repeat, error);
}

const struct input_format tau_format = {
    .claims_name = claims_name,
    .precedence = precedence,
    .is_companion = is_companion,
    .claims_directory = claims_directory,
    .join = join,
    .recognizes = recognizes,
    .decode = decode,
};
