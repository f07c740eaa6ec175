#include "format/trace_event/trace_event.h"

#include "base/lines.h"
#include "base/text.h"
#include "format/pytorch_names.h"
#include "format/trace_event/event_parser.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

enum event_category {
    CATEGORY_OTHER, /* a slice of any writer */
    CATEGORY_PYTHON,
    CATEGORY_ANNOTATION,
    CATEGORY_OPERATOR,
    CATEGORY_RUNTIME,
    CATEGORY_OVERHEAD,
    CATEGORY_KERNEL, /* this and the next two ran on a device */
    CATEGORY_COPY,
    CATEGORY_MEMSET,
    CATEGORY_NO_WORK,
    CATEGORY_OTHER_DEVICE,
};

/* Kineto's, in any case of letters. Of two names, the second is that of PyTorch 1. */
static const struct {
    const char *name;
    enum event_category category;
} categories[] = {
    {"cpu_op", CATEGORY_OPERATOR},
    {"operator", CATEGORY_OPERATOR},
    {"python_function", CATEGORY_PYTHON},
    {"cuda_runtime", CATEGORY_RUNTIME},
    {"runtime", CATEGORY_RUNTIME},
    {"kernel", CATEGORY_KERNEL},
    {"user_annotation", CATEGORY_ANNOTATION},
    {"cuda_driver", CATEGORY_RUNTIME},
    {"xpu_runtime", CATEGORY_RUNTIME},
    {"xpu_driver", CATEGORY_RUNTIME},
    {"mtia_runtime", CATEGORY_RUNTIME},
    {"gpu_memcpy", CATEGORY_COPY},
    {"memcpy", CATEGORY_COPY},
    {"gpu_memset", CATEGORY_MEMSET},
    {"memset", CATEGORY_MEMSET},
    {"overhead", CATEGORY_OVERHEAD},
    {"gpu_user_annotation", CATEGORY_NO_WORK},
    {"cuda_sync", CATEGORY_NO_WORK},
    {"cuda_profiler_range", CATEGORY_NO_WORK},
    {"mtia_ccp_events", CATEGORY_OTHER_DEVICE},
};

/* While the file is read, times lie around this one, since they may be negative. */
#define TIME_ZERO (UINT64_C(1) << 63)
#define GREATEST_TIME (UINT64_C(1) << 62)

#define NAMED_ID (UINT64_C(1) << 63) /* marks the id of a process or thread that is no count */

struct slice_reader {
    struct interval_log log;
    struct names raw_names;
    struct id_map scopes;              /* by category and raw name */
    ARRAY(struct host_intervals) open; /* by thread: slices that have begun, and not yet ended */
    uint64_t earliest, latest;
    bool is_pytorch;
    size_t without_end, without_start, asynchronous, of_other_devices; /* left out */
};

static bool parse_spelled_time(struct bytes text, uint64_t *nanoseconds) {
    char *copy = copy_bytes(text.data, text.size);
    double number;
    bool done = parse_double(copy, &number) && number >= 0 && number * 1000 < (double)GREATEST_TIME;
    double whole = done ? floor(number) : 0;
    *nanoseconds = done ? (uint64_t)whole * 1000 + (uint64_t)round((number - whole) * 1000) : 0;
    free(copy);
    return done;
}

/* A double has too few digits for microseconds since 1970 with three decimals. */
static bool parse_microseconds(struct bytes text, int64_t *nanoseconds) {
    bool is_negative = take_prefix(&text, "-");
    const size_t most_digits = 16;
    uint64_t time = 0;
    size_t at = 0;
    for (; at < MIN(text.size, most_digits) && isdigit(text.data[at]); at++)
        time = time * 10 + (uint64_t)(text.data[at] - '0');
    time *= 1000;
    if (at && at < text.size && text.data[at] == '.') {
        uint64_t tenths = 0; /* of a nanosecond */
        for (uint64_t unit = 1000; ++at < text.size && isdigit(text.data[at]); unit /= 10)
            tenths += unit * (uint64_t)(text.data[at] - '0');
        time += (tenths + 5) / 10;
    }
    if (text.size == 0 || (at < text.size && !parse_spelled_time(text, &time)) ||
        time >= GREATEST_TIME)
        return false;
    *nanoseconds = is_negative ? -(int64_t)time : (int64_t)time;
    return true;
}

static bool take_time(const struct event_fields *fields, enum event_field field, int64_t *time,
                      struct error *error) {
    const int longest_shown = 40;
    struct bytes text = event_field(fields, field);
    const char *key = field == EVENT_START ? "ts" : "dur";
    if (text.size == 0)
        return fail(error, "the event has no %s", key);
    return parse_microseconds(text, time) ||
           fail(error, "the event's %s is '%.*s', which is no time in microseconds", key,
                (int)MIN(text.size, (size_t)longest_shown), text.data);
}

/* A count, or 0 for anything else. A program that rewrote the file may have made 7.0 of 7. */
static uint64_t count_in(struct bytes text) {
    uint64_t count;
    take_suffix(&text, ".0");
    return parse_unsigned(text, 10, &count) ? count : 0;
}

/* Processes and threads may have names for ids. */
static uint64_t id_in(struct bytes text) {
    uint64_t id = count_in(text);
    return id || text.size == 0 || text.data[0] == '0' ? id : hash_bytes(text, 0) | NAMED_ID;
}

static enum event_category category_of(const struct event_fields *fields) {
    struct bytes name = event_field(fields, EVENT_CATEGORY);
    if (bytes_are(name, "Trace") && bytes_contain(event_field(fields, EVENT_TID), "Profiler"))
        return CATEGORY_NO_WORK;
    for (size_t i = 0; i < LENGTH(categories); i++) {
        if (strlen(categories[i].name) != name.size ||
            strncasecmp(categories[i].name, (const char *)name.data, name.size) != 0)
            continue;
        enum event_category category = categories[i].category;
        /* Other writers have a "kernel" or a "runtime" too. */
        bool is_namesake = category >= CATEGORY_KERNEL && category <= CATEGORY_MEMSET
                               ? fields->of[EVENT_STREAM].count == 0
                               : category == CATEGORY_RUNTIME && !bytes_contain(name, "_") &&
                                     fields->of[EVENT_CORRELATION].count == 0;
        return is_namesake ? CATEGORY_OTHER : category;
    }
    return CATEGORY_OTHER;
}

static uint32_t make_scope(struct interval_log *log, enum event_category category,
                           struct bytes name) {
    switch (category) {
    case CATEGORY_PYTHON:
        return scope_of_python_frame(log, name);
    case CATEGORY_ANNOTATION:
        return scope_of_range(log, name);
    case CATEGORY_OPERATOR:
        return scope_of_operator(log, name);
    case CATEGORY_RUNTIME:
        return interval_log_scope(log, name, "", REGION_GPU);
    case CATEGORY_OVERHEAD:
        return interval_log_scope(log, name, "", REGION_MEASUREMENT);
    case CATEGORY_KERNEL:
        return interval_log_kernel(log, name);
    default:
        return interval_log_scope(log, name, "", REGION_UNSTATED);
    }
}

static uint32_t scope_of_event(struct slice_reader *reader, const struct event_fields *fields,
                               enum event_category category) {
    struct bytes name = event_field(fields, EVENT_NAME);
    uint32_t *scope = id_map_place(&reader->scopes,
                                   id_map_key(category, names_add_bytes(&reader->raw_names, name)));
    if (!*scope)
        *scope = make_scope(&reader->log, category, name);
    return *scope;
}

/* "Memcpy HtoD (Pageable -> Device)"; Intel's has "H2D". */
static enum device_operation_kind kind_of_copy(struct bytes name) {
    static const struct {
        const char *word;
        enum device_operation_kind kind;
    } words[] = {
        {"HtoD", DEVICE_COPY_IN},        {"HtoA", DEVICE_COPY_IN},
        {"H2D", DEVICE_COPY_IN},         {"M2D", DEVICE_COPY_IN},
        {"DtoH", DEVICE_COPY_OUT},       {"AtoH", DEVICE_COPY_OUT},
        {"D2H", DEVICE_COPY_OUT},        {"D2M", DEVICE_COPY_OUT},
        {"DtoD", DEVICE_COPY_ON_DEVICE}, {"D2D", DEVICE_COPY_ON_DEVICE},
        {"PtoP", DEVICE_COPY_TO_PEER},
    };
    for (size_t i = 0; i < LENGTH(words); i++) {
        if (bytes_contain(name, words[i].word))
            return words[i].kind;
    }
    return DEVICE_COPY_OTHER;
}

static void add_operation(struct slice_reader *reader, const struct event_fields *fields,
                          enum event_category category, struct time_span span) {
    struct bytes name = event_field(fields, EVENT_NAME);
    struct device_operation operation = {DEVICE_MEMSET, span,
                                         .bytes = count_in(event_field(fields, EVENT_BYTES))};
    if (category == CATEGORY_KERNEL) {
        operation.kind = DEVICE_KERNEL;
        operation.scope = scope_of_event(reader, fields, category);
        operation.registers = (uint32_t)count_in(event_field(fields, EVENT_REGISTERS));
        operation.block_threads = 1;
        for (enum event_field field = EVENT_BLOCK_X; field <= EVENT_BLOCK_Z; field++)
            operation.block_threads *= (uint32_t)count_in(event_field(fields, field));
    } else if (category == CATEGORY_COPY) {
        operation.kind = kind_of_copy(name);
        operation.is_pageable = bytes_contain(name, "Pageable");
    }
    /* A copy between two devices names neither as "device". It is drawn in the row of its own. */
    enum event_field device = fields->of[EVENT_DEVICE].count ? EVENT_DEVICE : EVENT_PID;
    array_push(&reader->log.operations,
               (struct logged_operation){
                   operation, .device = (uint32_t)count_in(event_field(fields, device)),
                   .stream = count_in(event_field(fields, EVENT_STREAM)),
                   .correlation = count_in(event_field(fields, EVENT_CORRELATION))});
}

static uint32_t process_of(struct slice_reader *reader, const struct event_fields *fields) {
    return interval_log_process(&reader->log, id_in(event_field(fields, EVENT_PID)));
}

static struct logged_thread *thread_of(struct slice_reader *reader,
                                       const struct event_fields *fields) {
    return interval_log_thread(&reader->log, process_of(reader, fields),
                               id_in(event_field(fields, EVENT_TID)));
}

static struct host_interval interval_of(struct slice_reader *reader,
                                        const struct event_fields *fields,
                                        enum event_category category, struct time_span span) {
    struct host_interval interval = {span, .scope = scope_of_event(reader, fields, category),
                                     .kind = HOST_FUNCTION};
    if (category == CATEGORY_ANNOTATION)
        interval.kind = HOST_RANGE;
    if (category == CATEGORY_RUNTIME) {
        interval.kind = HOST_CALL;
        interval.correlation = count_in(event_field(fields, EVENT_CORRELATION));
    }
    reader->is_pytorch |= category != CATEGORY_OTHER && category != CATEGORY_OVERHEAD;
    return interval;
}

static bool take_start(struct slice_reader *reader, const struct event_fields *fields,
                       uint64_t *start, struct error *error) {
    int64_t time;
    if (!take_time(fields, EVENT_START, &time, error))
        return false;
    *start = TIME_ZERO + (uint64_t)time;
    reader->earliest = MIN(reader->earliest, *start);
    reader->latest = MAX(reader->latest, *start);
    return true;
}

/* A slice that had not ended when the trace did has no duration, or that of -1. */
static bool add_whole_slice(struct slice_reader *reader, const struct event_fields *fields,
                            struct error *error) {
    enum event_category category = category_of(fields);
    reader->of_other_devices += category == CATEGORY_OTHER_DEVICE;
    if (category >= CATEGORY_NO_WORK)
        return true;
    struct time_span span;
    int64_t duration = -1;
    if (!take_start(reader, fields, &span.start, error) ||
        (fields->of[EVENT_DURATION].count && !take_time(fields, EVENT_DURATION, &duration, error)))
        return false;
    span.end = span.start + (uint64_t)MAX(duration, 0);
    reader->latest = MAX(reader->latest, span.end);
    if (duration < 0)
        reader->without_end++;
    else if (category >= CATEGORY_KERNEL)
        add_operation(reader, fields, category, span);
    else
        logged_thread_add(thread_of(reader, fields), interval_of(reader, fields, category, span));
    return true;
}

/* The slice takes its place when it begins, so that it comes before those in it. */
static bool add_slice_edge(struct slice_reader *reader, const struct event_fields *fields,
                           bool begins, struct error *error) {
    uint64_t time;
    if (!take_start(reader, fields, &time, error))
        return false;
    struct logged_thread *thread = thread_of(reader, fields);
    array_extend(&reader->open, reader->log.threads.count);
    struct host_intervals *open = &reader->open.items[thread - reader->log.threads.items];
    if (begins) {
        logged_thread_add(
            thread, interval_of(reader, fields, CATEGORY_OTHER, (struct time_span){time, time}));
        array_push(open, array_last(&thread->intervals));
    } else if (open->count) {
        struct time_span *span = &thread->intervals.items[open->items[--open->count].order].span;
        span->end = MAX(span->start, time);
    } else {
        reader->without_start++;
    }
    return true;
}

/* hpc-export names a process "lulesh rank 3 on node7, pid 512", or without a rank "lulesh
 * process 3 on node7, pid 512". */
static void name_process(struct slice_reader *reader, const struct event_fields *fields) {
    struct names *names = &reader->log.decoded->scopes.names;
    struct bytes name = event_field(fields, EVENT_ARGUMENT_NAME);
    uint32_t position = process_of(reader, fields);
    struct logged_process *process = &reader->log.processes.items[position];
    struct bytes program = name;
    struct bytes rest;
    uint64_t rank;
    struct bytes digits;
    bool has_rank = take_from_last(&program, "rank ", &rest);
    if (has_rank && take_until(&rest, ",", &digits))
        rest = digits;
    if (has_rank && take_count(&rest, &rank) && rank <= INT32_MAX) {
        process->has_rank = true;
        process->rank = (uint32_t)rank;
        name = bytes_trim(program);
    } else if (take_from_last(&program, ", pid ", &rest) &&
               take_from_last(&program, " process ", &rest)) {
        name = program;
    }
    process->program = names_add_bytes(names, name);
}

static bool add_event(const struct event_fields *fields, void *argument, struct error *error) {
    struct slice_reader *reader = argument;
    struct bytes phase = event_field(fields, EVENT_PHASE);
    if (bytes_are(phase, "X"))
        return add_whole_slice(reader, fields, error);
    if (bytes_are(phase, "B") || bytes_are(phase, "E"))
        return add_slice_edge(reader, fields, phase.data[0] == 'B', error);
    if (bytes_are(phase, "M") && bytes_are(event_field(fields, EVENT_NAME), "process_name"))
        name_process(reader, fields);
    reader->asynchronous += bytes_are(phase, "b") || bytes_are(phase, "S");
    return phase.size == 1 || !fields->of[EVENT_DURATION].count ||
           fail(error, "the event's ph is not one letter");
}

static void close_slices(struct slice_reader *reader) {
    size_t count = 0;
    for (size_t i = 0; i < reader->open.count; i++) {
        struct host_intervals *open = &reader->open.items[i];
        for (size_t at = 0; at < open->count; at++, count++)
            reader->log.threads.items[i].intervals.items[open->items[at].order].span.end =
                reader->latest;
    }
    if (count)
        decoded_warn(reader->log.decoded, "slices that never end last until the trace does: %zu",
                     count);
}

static void report_omissions(const struct slice_reader *reader) {
    const struct {
        size_t count;
        const char *what;
    } omissions[] = {
        {reader->without_end, "slices without a duration"},
        {reader->without_start, "ends of slices that never began"},
        {reader->asynchronous, "asynchronous slices, which belong to no thread"},
        {reader->of_other_devices, "events of an accelerator that is no GPU"},
    };
    for (size_t i = 0; i < LENGTH(omissions); i++) {
        if (omissions[i].count)
            decoded_warn(reader->log.decoded, "left out %s: %zu", omissions[i].what,
                         omissions[i].count);
    }
}

/* The one that calls the GPU's runtime, or else the one with the busiest thread. Operations do not
 * say whose they are, and their correlations count within a process. */
static bool find_traced_process(struct interval_log *log, uint32_t *process, struct error *error) {
    bool is_certain = false;
    size_t most = 0;
    *process = 0;
    for (size_t i = 0; i < log->threads.count; i++) {
        const struct logged_thread *thread = &log->threads.items[i];
        bool calls = logged_thread_calls(thread) > 0;
        if (calls && is_certain && thread->process != *process && log->operations.count)
            return fail(error, "the traces of several processes have been joined in it, so kernels "
                               "cannot be told to its launch; give the file of each instead");
        if (calls || (!is_certain && thread->intervals.count > most))
            *process = thread->process;
        is_certain |= calls;
        most = MAX(most, thread->intervals.count);
    }
    if (log->threads.count == 0)
        *process = interval_log_process(log, 0);
    return true;
}

/* With stacks, every Python thread is recorded, and most only wait or draw progress bars. */
static bool is_bystander(const struct interval_log *log, const struct logged_thread *thread) {
    const size_t most_calls = 100;
    const struct scopes *scopes = &log->decoded->scopes;
    if (thread->intervals.count == 0 || thread->intervals.count > most_calls)
        return false;
    bool is_of_threading = false;
    for (size_t i = 0; i < thread->intervals.count; i++) {
        const struct scope *scope = scopes_get(scopes, thread->intervals.items[i].scope);
        if (!scope->file && strcmp(names_get(&scopes->names, scope->module), PYTHON_MODULE) != 0)
            return false;
        is_of_threading |= text_ends_with(names_get(&scopes->names, scope->file), "threading.py");
    }
    return is_of_threading && thread->id != log->processes.items[thread->process].id;
}

/* Kineto traces one process, but has other pids for its own work and for some Python threads. */
static void gather_threads(struct interval_log *log, uint32_t process) {
    for (size_t i = 0, count = log->threads.count; i < count; i++) {
        struct logged_thread stray = log->threads.items[i];
        if (stray.process == process) {
            log->threads.items[i].is_helper = is_bystander(log, &stray);
            continue;
        }
        log->threads.items[i].intervals = (struct host_intervals){0};
        struct logged_thread *thread = interval_log_thread(log, process, NAMED_ID | i);
        for (size_t at = 0; at < stray.intervals.count; at++)
            logged_thread_add(thread, stray.intervals.items[at]);
        uint64_t pid = log->processes.items[stray.process].id;
        thread->is_helper = pid == 0 || pid & NAMED_ID;
        array_free(&stray.intervals);
    }
}

static bool identify_process(struct slice_reader *reader, const struct event_fields *fields,
                             struct error *error) {
    struct interval_log *log = &reader->log;
    uint32_t position;
    if (!find_traced_process(log, &position, error))
        return false;
    for (size_t i = 0; i < log->operations.count; i++)
        log->operations.items[i].process = position;
    if (reader->is_pytorch)
        gather_threads(log, position);
    struct logged_process *process = &log->processes.items[position];
    struct bytes rank = event_field(fields, FILE_RANK);
    process->host = names_add_bytes(&log->decoded->scopes.names, event_field(fields, FILE_HOST));
    if (rank.size && isdigit(rank.data[0]) && count_in(rank) <= INT32_MAX) {
        process->has_rank = true;
        process->rank = (uint32_t)count_in(rank);
    }
    return true;
}

/* Times count from the file's base. If they would lie before 1970, from the earliest. */
static void place_in_time(struct slice_reader *reader, const struct event_fields *fields) {
    uint64_t base = MAX(count_in(event_field(fields, FILE_BASE_TIME)),
                        count_in(event_field(fields, FILE_ORIGIN)));
    uint64_t before_zero = TIME_ZERO - MIN(reader->earliest, TIME_ZERO);
    reader->log.shift = MAX(base < GREATEST_TIME ? base : 0, before_zero) - TIME_ZERO;
}

static bool decode(struct decoded *decoded, struct input_pieces *pieces, struct error *error) {
    struct slice_reader reader = {.earliest = UINT64_MAX};
    struct event_fields fields = {0};
    interval_log_init(&reader.log, decoded);
    bool done = events_parse(pieces, &fields, add_event, &reader, error);
    if (done) {
        close_slices(&reader);
        report_omissions(&reader);
        place_in_time(&reader, &fields);
        done = identify_process(&reader, &fields, error) &&
               interval_log_finish(&reader.log, "trace events", error);
    }
    for (size_t i = 0; i < reader.open.count; i++)
        array_free(&reader.open.items[i]);
    array_free(&reader.open);
    names_free(&reader.raw_names);
    id_map_free(&reader.scopes);
    event_fields_free(&fields);
    interval_log_free(&reader.log);
    return done;
}

static struct bytes skip_space(struct bytes text) {
    while (text.size && isspace(text.data[0]))
        text = bytes_from(text, 1);
    return text;
}

static bool has_key(struct bytes text, const char *quoted) {
    for (struct bytes before; take_until(&text, quoted, &before);) {
        if (bytes_start_with(skip_space(text), ":"))
            return true;
    }
    return false;
}

/* What Kineto says about the devices and the ranks comes before the events, and can be long. */
static bool recognizes(struct bytes start) {
    start = skip_space(text_skip_mark(start));
    if (bytes_start_with(start, "["))
        return bytes_start_with(skip_space(bytes_from(start, 1)), "{") && has_key(start, "\"ph\"");
    return bytes_start_with(start, "{") &&
           (has_key(start, "\"traceEvents\"") || has_key(start, "\"deviceProperties\"") ||
            has_key(start, "\"distributedInfo\""));
}

static bool may_be_file(const char *path) {
    return text_ends_with(path, ".json") || text_ends_with(path, ".json.gz");
}

const struct input_format trace_event_format = {
    .recognizes = recognizes,
    .decode_pieces = decode,
    .may_be_file = may_be_file,
};
