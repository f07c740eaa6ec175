#include "format/trace_event/event_parser.h"

#include "base/text.h"

#include <inttypes.h>
#include <yajl/yajl_parse.h>

/* The objects and arrays that hold a kept value. They are numbered after the fields, so that a key
 * leads to either. */
enum json_container {
    IN_FILE = EVENT_FIELDS,
    IN_DISTRIBUTED_INFO,
    IN_OTHER_DATA,
    IN_EVENT,
    IN_ARGUMENTS,
    IN_EVENTS, /* the first of the arrays */
    IN_BLOCK,
    CONTAINERS_END,
};

enum {
    MOST_KEYS = 8,
    DEEPEST_KEPT = 5,
    DEEPEST = 10000,
};

#define KEY(text, target)                                                                          \
    { (text), sizeof(text) - 1, (target) }

static const struct json_key {
    const char *text;
    size_t length;
    unsigned target;
} keys[CONTAINERS_END][MOST_KEYS + 1] = {
    [IN_FILE] = {KEY("traceEvents", IN_EVENTS), KEY("distributedInfo", IN_DISTRIBUTED_INFO),
                 KEY("host_name", FILE_HOST), KEY("baseTimeNanoseconds", FILE_BASE_TIME),
                 KEY("otherData", IN_OTHER_DATA)},
    [IN_DISTRIBUTED_INFO] = {KEY("rank", FILE_RANK)},
    [IN_OTHER_DATA] = {KEY("origin", FILE_ORIGIN)},
    [IN_EVENT] = {KEY("ph", EVENT_PHASE), KEY("cat", EVENT_CATEGORY), KEY("name", EVENT_NAME),
                  KEY("pid", EVENT_PID), KEY("tid", EVENT_TID), KEY("ts", EVENT_START),
                  KEY("dur", EVENT_DURATION), KEY("args", IN_ARGUMENTS)},
    [IN_ARGUMENTS] = {KEY("name", EVENT_ARGUMENT_NAME), KEY("correlation", EVENT_CORRELATION),
                      KEY("device", EVENT_DEVICE), KEY("stream", EVENT_STREAM),
                      KEY("bytes", EVENT_BYTES), KEY("registers per thread", EVENT_REGISTERS),
                      KEY("block", IN_BLOCK)},
};

struct event_parser {
    struct event_fields *fields;
    event_visitor *visit;
    void *argument;
    struct error *error;
    unsigned containers[DEEPEST_KEPT + 1]; /* by depth; EVENT_IGNORED at 0 */
    size_t depth, ignored_depth;           /* the latter counts on from the former */
    unsigned target;                       /* of the next value */
    bool has_events;
    uint64_t lines, size; /* of the pieces that have been parsed */
};

/* Within an array no key comes to say what the next value is. */
static void pass_value(struct event_parser *parser) {
    unsigned container = parser->containers[parser->depth];
    if (container == IN_EVENTS)
        parser->target = IN_EVENT;
    else if (container == IN_BLOCK && parser->target >= EVENT_BLOCK_X &&
             parser->target < EVENT_BLOCK_Z)
        parser->target++;
    else
        parser->target = EVENT_IGNORED;
}

static int on_number(void *argument, const char *text, size_t length) {
    struct event_parser *parser = argument;
    if (parser->ignored_depth || parser->target == EVENT_IGNORED)
        return true;
    if (parser->target < EVENT_FIELDS) {
        parser->fields->of[parser->target].count = 0;
        buffer_add(&parser->fields->of[parser->target], text, length);
    } else if (parser->target == IN_EVENT && length) {
        return fail(parser->error, "an event must be a JSON object");
    }
    pass_value(parser);
    return true;
}

static int on_string(void *parser, const unsigned char *text, size_t length) {
    return on_number(parser, (const char *)text, length);
}

static int on_null(void *parser) {
    return on_number(parser, "", 0);
}

static int on_boolean(void *parser, int truth) {
    return on_number(parser, truth ? "true" : "false", strlen(truth ? "true" : "false"));
}

static int on_key(void *argument, const unsigned char *text, size_t length) {
    struct event_parser *parser = argument;
    if (parser->ignored_depth)
        return true;
    const struct json_key *key = keys[parser->containers[parser->depth]];
    while (key->text && (key->length != length || memcmp(key->text, text, length) != 0))
        key++;
    parser->target = key->target;
    return true;
}

static bool open_container(struct event_parser *parser, bool is_array) {
    unsigned container = parser->depth ? parser->target : is_array ? IN_EVENTS : IN_FILE;
    if (parser->ignored_depth || container < IN_FILE || is_array != (container >= IN_EVENTS)) {
        if (!parser->ignored_depth && container == IN_EVENT)
            return fail(parser->error, "an event must be a JSON object");
        return ++parser->ignored_depth < DEEPEST ||
               fail(parser->error, "values are nested more than %d deep", DEEPEST);
    }
    parser->containers[++parser->depth] = container;
    parser->has_events |= container == IN_EVENTS;
    parser->target = container == IN_EVENTS  ? IN_EVENT
                     : container == IN_BLOCK ? EVENT_BLOCK_X
                                             : EVENT_IGNORED;
    for (unsigned field = 0; container == IN_EVENT && field < FILE_RANK; field++)
        parser->fields->of[field].count = 0;
    return true;
}

static int on_object(void *parser) {
    return open_container(parser, false);
}

static int on_array(void *parser) {
    return open_container(parser, true);
}

static int on_close(void *argument) {
    struct event_parser *parser = argument;
    bool ends_event = false;
    if (parser->ignored_depth)
        parser->ignored_depth--;
    else
        ends_event = parser->containers[parser->depth--] == IN_EVENT;
    if (!parser->ignored_depth)
        pass_value(parser);
    return !ends_event || parser->visit(parser->fields, parser->argument, parser->error);
}

static void count_parsed(struct event_parser *parser, struct bytes text) {
    uint64_t lines = 0;
    for (size_t i = 0; i < text.size; i++)
        lines += text.data[i] == '\n';
    parser->lines += lines;
    parser->size += text.size;
}

/* Some writers put a whole trace on one line. */
static bool parse_piece(struct event_parser *parser, yajl_handle handle, struct bytes piece) {
    yajl_status status = yajl_parse(handle, piece.data, piece.size);
    if (status != yajl_status_ok)
        piece.size = MIN(piece.size, MAX(yajl_get_bytes_consumed(handle), 1) - 1);
    count_parsed(parser, piece);
    if (status == yajl_status_ok)
        return true;
    if (status == yajl_status_error) {
        char *cause = (char *)yajl_get_error(handle, 0, NULL, 0);
        error_set(parser->error, "damaged JSON: %.*s", (int)strcspn(cause, "\n"), cause);
        yajl_free_error(handle, (unsigned char *)cause);
    }
    return fail_in(parser->error, "line %" PRIu64 ", byte %" PRIu64, parser->lines + 1,
                   parser->size + 1);
}

static bool parse_pieces(struct event_parser *parser, yajl_handle handle,
                         struct input_pieces *pieces) {
    for (struct bytes piece; pieces->next(pieces, &piece, parser->error);) {
        if (piece.size == 0 && yajl_complete_parse(handle) != yajl_status_ok)
            return fail(parser->error, "the JSON is cut short, after %" PRIu64 " bytes",
                        parser->size);
        if (piece.size == 0)
            return parser->has_events || fail(parser->error, "the JSON has no list of traceEvents");
        if (!parse_piece(parser, handle, parser->size ? piece : text_skip_mark(piece)))
            return false;
    }
    return false;
}

bool events_parse(struct input_pieces *pieces, struct event_fields *fields, event_visitor *visit,
                  void *argument, struct error *error) {
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    struct event_parser parser = {fields, visit, argument, .error = error};
    yajl_handle handle = yajl_alloc(&callbacks, NULL, &parser);
    if (!handle)
        return fail(error, "out of memory");
    yajl_config(handle, yajl_dont_validate_strings, 1); /* names are repaired instead */
    bool done = parse_pieces(&parser, handle, pieces);
    yajl_free(handle);
    return done;
}

void event_fields_free(struct event_fields *fields) {
    for (size_t i = 0; i < EVENT_FIELDS; i++)
        array_free(&fields->of[i]);
}
