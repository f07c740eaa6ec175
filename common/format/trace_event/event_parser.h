/* Takes Trace Event JSON apart as it arrives, and keeps one event at a time. */
#ifndef FORMAT_TRACE_EVENT_EVENT_PARSER_H
#define FORMAT_TRACE_EVENT_EVENT_PARSER_H

#include "format/input_format.h"

/* The values that are kept. All else is passed over. */
enum event_field {
    EVENT_IGNORED,

    EVENT_PHASE,
    EVENT_CATEGORY,
    EVENT_NAME,
    EVENT_PID,
    EVENT_TID,
    EVENT_START,
    EVENT_DURATION,

    EVENT_ARGUMENT_NAME, /* these are in its "args" */
    EVENT_CORRELATION,
    EVENT_DEVICE,
    EVENT_STREAM,
    EVENT_BYTES,
    EVENT_REGISTERS,
    EVENT_BLOCK_X,
    EVENT_BLOCK_Y,
    EVENT_BLOCK_Z,

    FILE_RANK, /* these are the file's, and may come after the events */
    FILE_HOST,
    FILE_BASE_TIME,
    FILE_ORIGIN,

    EVENT_FIELDS,
};

/* Strings without their escapes, and numbers as they are spelled. An absent value is empty. */
struct event_fields {
    struct buffer of[EVENT_FIELDS];
};

static inline struct bytes event_field(const struct event_fields *fields, enum event_field field) {
    return fields->of[field].count ? buffer_bytes(&fields->of[field]) : bytes_of_string("");
}

typedef bool event_visitor(const struct event_fields *fields, void *argument, struct error *error);

/* Visits each event. `fields` starts zeroed, and ends with the file's values; free it in any case.
 */
bool events_parse(struct input_pieces *pieces, struct event_fields *fields, event_visitor *visit,
                  void *argument, struct error *error);
void event_fields_free(struct event_fields *fields);

#endif
