/* The rows of timers in a TAU profile. */
#include "base/file.h"
#include "base/number.h"
#include "format/tau/parts.h"

#include <inttypes.h>

struct numbers {
    double calls, subroutines, exclusive, inclusive;
};

/* Removes "[{FILE} {LINE,COLUMN}-{LINE,COLUMN}]" or "[{FILE} {LINE}]" from the end of a name. */
static void take_location(struct bytes *name, struct names *names, struct scope *scope) {
    struct bytes rest = *name;
    struct bytes place;
    struct bytes lines;
    if (!take_suffix(&rest, "}]") || !take_from_last(&rest, " [{", &place) ||
        !take_from_last(&place, "} {", &lines))
        return;
    size_t digits = 0;
    while (digits < lines.size && lines.data[digits] != ',' && lines.data[digits] != '}')
        digits++;
    parse_u32((struct bytes){lines.data, digits}, &scope->line);
    scope->file = names_add_bytes(names, place);
    *name = bytes_trim(rest);
}

static enum tau_frame_kind kind_of(struct bytes name) {
    if (bytes_start_with(name, "[SAMPLE]"))
        return TAU_SAMPLE;
    if (bytes_start_with(name, "[UNWIND]"))
        return TAU_UNWOUND;
    bool is_heading = bytes_start_with(name, "[CONTEXT]") || bytes_start_with(name, "[SUMMARY]");
    return is_heading ? TAU_HEADING : TAU_TIMER;
}

/* OPARI's "for (loop body) [OpenMP location: file:/src/a.c <20, 30>]" becomes
 * "!$omp for loop body @a.c:20", as Score-P would put it: constructs have no names of their own. */
static bool name_construct(struct bytes name, struct names *names, struct scope *scope) {
    struct bytes construct;
    struct bytes part;
    struct bytes lines;
    struct bytes first;
    if (!take_until(&name, " (", &construct) ||
        !take_until(&name, ") [OpenMP location: file:", &part) ||
        !take_from_last(&name, " <", &lines) || !take_until(&lines, ",", &first) ||
        !parse_u32(first, &scope->line))
        return false;
    scope->file = names_add_bytes(names, name);
    if (bytes_start_with(part, "parallel ") || bytes_start_with(part, "critical ") ||
        bytes_start_with(part, "ordered ") || bytes_start_with(part, "barrier "))
        construct.size = 0; /* which would only say the same, or what it is a part of */
    char *text =
        format_string("!$omp %.*s%s%.*s @%s:%u", (int)construct.size, (const char *)construct.data,
                      construct.size ? " " : "", (int)part.size, (const char *)part.data,
                      path_base(names_get(names, scope->file)), scope->line);
    scope->name = names_add(names, text);
    free(text);
    return true;
}

struct scope tau_timer_scope(struct names *names, struct bytes name) {
    struct scope function = {.kind = SCOPE_FUNCTION};
    name = bytes_trim(name);
    /* TAU renames a timer when it turns it off, but not the paths that hold it. */
    if (take_suffix(&name, "[THROTTLED]"))
        name = bytes_trim(name);
    if (name_construct(name, names, &function))
        return function;
    take_location(&name, names, &function);
    function.name = names_add_bytes(names, name.size ? name : bytes_of_string("<unnamed>"));
    return function;
}

/* For an address without a line, TAU names the module in place of the file, or else in the name:
 * "[SAMPLE] UNRESOLVED /lib/libm.so". A caller is "[UNWIND] FILE.LINE [@] FUNCTION", where the
 * file and the line are its callee's. */
static void place_address(struct names *names, struct scope *function) {
    struct bytes name = bytes_of_string(names_get(names, function->name));
    struct bytes before;
    if (!function->line) {
        function->module = function->file;
        function->file = 0;
    }
    if (take_until(&name, " [@] ", &before)) {
        char *text = format_string("[UNWIND] %.*s", (int)name.size, (const char *)name.data);
        function->name = names_add(names, text);
        free(text);
    }
    if (!function->module && take_until(&name, "UNRESOLVED ", &before))
        function->module = names_add_bytes(names, take_word(&name));
}

static struct tau_frame make_frame(struct scopes *scopes, struct bytes name) {
    struct tau_frame frame = {.kind = kind_of(name)};
    struct scope function = tau_timer_scope(&scopes->names, name);
    bool is_sampled = frame.kind == TAU_SAMPLE || frame.kind == TAU_UNWOUND;
    if (is_sampled || bytes_start_with(name, "OpenMP_"))
        place_address(&scopes->names, &function);
    if (is_sampled && function.line) {
        frame.line_scope = scopes_add(scopes, (struct scope){.kind = SCOPE_LINE,
                                                             .relation = RELATION_ENCLOSED,
                                                             .file = function.file,
                                                             .line = function.line});
        function.line = 0;
    }
    frame.scope = scopes_add(scopes, function);
    return frame;
}

static struct tau_frame frame_of(struct tau_reader *reader, struct bytes name) {
    name = bytes_trim(name);
    uint32_t id = names_add_bytes(&reader->frame_names, name);
    array_extend(&reader->frames, (size_t)id + 1);
    if (!reader->frames.items[id].scope)
        reader->frames.items[id] = make_frame(&reader->decoded->scopes, name);
    return reader->frames.items[id];
}

static void state_row(struct tau_reader *reader, uint32_t path, const struct numbers *numbers) {
    struct tau_row *row = &reader->rows.items[path];
    row->own[TAU_COST] += numbers->exclusive;
    row->own[TAU_CALLS] += numbers->calls;
    row->below[TAU_COST] += numbers->inclusive - numbers->exclusive;
    row->below[TAU_CALLS] += numbers->subroutines;
    row->is_stated = true;
}

static void add_path(struct tau_reader *reader, struct bytes names, const struct numbers *numbers) {
    uint32_t path = CCT_ROOT;
    struct tau_frame frame;
    for (bool has_more = true; has_more;) {
        struct bytes name = names;
        has_more = take_until(&names, " => ", &name);
        frame = frame_of(reader, name);
        if (frame.kind != TAU_HEADING)
            path = tau_extend_path(reader, path, frame.scope, frame.kind);
        if (frame.line_scope)
            path = tau_extend_path(reader, path, frame.line_scope, frame.kind);
    }
    if (frame.kind == TAU_TIMER || frame.kind == TAU_SAMPLE)
        state_row(reader, path, numbers);
}

/* Rows by call site and by parameter value give again what the timer's own rows hold. */
static bool is_restatement(struct bytes groups) {
    struct bytes before;
    return take_until(&groups, "TAU_CALLSITE", &before) ||
           take_until(&groups, "TAU_PARAM", &before);
}

/* "NAME" CALLS SUBRS EXCL INCL [SUMEXCLSQR] PROFILECALLS [GROUP="..."], with quotes in the name not
 * escaped. PROFILECALLS lines follow, one for each call. */
static bool read_row(struct tau_reader *reader, struct bytes line) {
    struct bytes groups = bytes_of_string("");
    struct bytes rest;
    struct numbers numbers;
    if ((take_suffix(&line, "\"") && !take_from_last(&line, "GROUP=\"", &groups)) ||
        !take_prefix(&line, "\"") || !take_from_last(&line, "\"", &rest) ||
        !parse_cost(take_word(&rest), &numbers.calls) ||
        !parse_cost(take_word(&rest), &numbers.subroutines) ||
        !parse_cost(take_word(&rest), &numbers.exclusive) ||
        !parse_cost(take_word(&rest), &numbers.inclusive))
        return false;
    uint64_t single_calls;
    if (!parse_unsigned(take_last_word(&rest), 10, &single_calls))
        return false;
    while (single_calls && lines_next(&reader->lines, &rest))
        single_calls--;
    if (!is_restatement(groups))
        add_path(reader, line, &numbers);
    return true;
}

/* CALLS EXCL INCL. The runtime of 1997 gave a caller that it only counted a negative time. */
static bool read_1997_row(struct tau_reader *reader, struct bytes line, uint64_t position) {
    struct numbers numbers = {0};
    if (!parse_cost(take_word(&line), &numbers.calls) ||
        !parse_cost(take_word(&line), &numbers.exclusive) ||
        !parse_cost(take_word(&line), &numbers.inclusive) || line.size)
        return false;
    numbers.exclusive = MAX(numbers.exclusive, 0);
    if (numbers.calls == 0 && numbers.exclusive == 0)
        return true;
    char *name = tau_table_name(reader, &reader->functions, position);
    uint32_t scope = frame_of(reader, bytes_of_string(name)).scope;
    state_row(reader, tau_extend_path(reader, CCT_ROOT, scope, TAU_TIMER), &numbers);
    free(name);
    return true;
}

bool tau_read_rows(struct tau_reader *reader, uint64_t count, struct error *error) {
    cct_clear(&reader->paths);
    reader->rows.count = 0;
    array_extend(&reader->rows, 1);
    if (reader->is_1997 && !tau_load_table(reader, &reader->functions, error))
        return false;
    bool has_skipped = false;
    for (uint64_t i = 0; i < count;) {
        struct lines before = reader->lines;
        struct bytes line;
        uint64_t aggregates;
        bool has_line = lines_next(&reader->lines, &line) && !reader->lines.is_unended;
        bool ends_rows = has_line && !bytes_start_with(line, "\"") &&
                         tau_is_section(line, "aggregates", &aggregates);
        if (ends_rows && has_skipped) {
            reader->lines = before;
            return true;
        }
        if (!has_line || ends_rows)
            return fail(error, "cut short after %" PRIu64 " of its %" PRIu64 " rows", i, count);
        if (reader->is_1997 ? read_1997_row(reader, line, i) : read_row(reader, line)) {
            i++;
        } else if (reader->is_1997) { /* its rows are known by their position */
            return fail_at_line(error, &reader->lines,
                                "expected row %" PRIu64 " of %" PRIu64 ", CALLS EXCL INCL", i + 1,
                                count);
        } else {
            decoded_skip_line(reader->decoded, reader->lines.number,
                              "expected row %" PRIu64 " of %" PRIu64
                              ", \"NAME\" CALLS SUBRS EXCL INCL PROFILECALLS",
                              i + 1, count);
            has_skipped = true;
        }
    }
    return true;
}
