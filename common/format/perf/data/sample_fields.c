#include "format/perf/data/sample_fields.h"

enum {
    WORD = 8,
    FORMAT_TOTAL_TIMES = 1 << 0 | 1 << 1,
    FORMAT_ID = 1 << 2,
    FORMAT_GROUP = 1 << 3,
    FORMAT_LOST = 1 << 4,
    BRANCH_CALL_STACK = 1 << 11,
    BRANCH_HW_INDEX = 1 << 17,
    BRANCH_COUNTERS = 1 << 19,
    /* Those that end a record other than a sample, in their order. */
    TRAILING_FIELDS = PERF_HAS_TID | PERF_HAS_TIME | PERF_HAS_ID | PERF_HAS_STREAM_ID |
                      PERF_HAS_CPU | PERF_HAS_IDENTIFIER,
};

static size_t count_bits(uint64_t bits) {
    size_t count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

/* perf sees to it that the id has the same place in the records of all events. What perf itself
 * makes up has the id 0. */
static struct perf_event *find_event(struct perf_header *header, const struct perf_record *record) {
    if (header->events.count <= 1)
        return header->events.count ? header->events.items : NULL;
    struct perf_event *first = header->events.items;
    uint64_t type = first->sample_type;
    bool is_sample = record->type == PERF_SAMPLE;
    if (!(type & (PERF_HAS_ID | PERF_HAS_IDENTIFIER)) || (!is_sample && !first->sample_id_all))
        return first;
    uint64_t outer = is_sample ? PERF_HAS_IP | PERF_HAS_TID | PERF_HAS_TIME | PERF_HAS_ADDR
                               : PERF_HAS_STREAM_ID | PERF_HAS_CPU;
    size_t distance = type & PERF_HAS_IDENTIFIER ? 0 : WORD * count_bits(type & outer);
    const struct cursor *body = &record->body.bytes;
    if (distance + WORD > cursor_left(body))
        return NULL;
    uint64_t id = perf_load64(is_sample ? body->at + distance : body->end - distance - WORD,
                              header->is_big_endian);
    return id ? perf_header_event(header, id) : first;
}

static inline uint64_t take_if(struct perf_fields *fields, uint64_t is_there) {
    return is_there ? perf_u64(fields) : 0;
}

static inline void take_thread_and_time(struct perf_fields *fields, struct perf_stamp *stamp) {
    uint64_t type = stamp->event->sample_type;
    if (type & PERF_HAS_TID) {
        stamp->pid = perf_u32(fields);
        stamp->tid = perf_u32(fields);
    }
    stamp->time = take_if(fields, type & PERF_HAS_TIME);
}

struct perf_stamp perf_read_stamp(struct perf_header *header, const struct perf_record *record) {
    struct perf_stamp stamp = {find_event(header, record), UINT32_MAX, UINT32_MAX, 0};
    struct perf_fields fields = record->body;
    if (!stamp.event)
        return stamp;
    uint64_t type = stamp.event->sample_type;
    if (record->type == PERF_SAMPLE) {
        take_if(&fields, type & PERF_HAS_IDENTIFIER);
        take_if(&fields, type & PERF_HAS_IP);
    } else {
        size_t size = WORD * count_bits(type & TRAILING_FIELDS);
        if (!stamp.event->sample_id_all || size > cursor_left(&fields.bytes))
            return stamp;
        fields.bytes.at = fields.bytes.end - size;
    }
    take_thread_and_time(&fields, &stamp);
    return stamp;
}

/* A group has its times before its counters, and a single counter has them after its value. */
static void take_counters(struct perf_fields *fields, uint64_t format, struct perf_sample *sample) {
    bool is_group = format & FORMAT_GROUP;
    uint64_t count = is_group ? perf_u64(fields) : 1;
    size_t times = count_bits(format & FORMAT_TOTAL_TIMES);
    perf_words(fields, is_group ? times : 0);
    sample->counter_id_offset = WORD * (1 + (is_group ? 0 : times));
    sample->counter_size =
        sample->counter_id_offset + WORD * count_bits(format & (FORMAT_ID | FORMAT_LOST));
    struct bytes counters = cursor_take(&fields->bytes, count, sample->counter_size);
    if (format & FORMAT_ID)
        sample->counters = counters;
}

static void take_branches(struct perf_fields *fields, uint64_t kinds, struct perf_sample *sample) {
    uint64_t count = perf_u64(fields);
    take_if(fields, kinds & BRANCH_HW_INDEX);
    sample->branches = cursor_take(&fields->bytes, count, PERF_BRANCH_SIZE);
    sample->has_called_branches = kinds & BRANCH_CALL_STACK;
    perf_words(fields, kinds & BRANCH_COUNTERS ? count : 0);
}

/* An ABI that we do not know may have more after its registers, so its stack cannot be found. */
static void take_user_state(struct perf_fields *fields, const struct perf_event *event,
                            struct perf_sample *sample) {
    sample->abi = perf_u64(fields);
    if (sample->abi)
        sample->registers = perf_words(fields, count_bits(event->sample_regs_user));
    if (!(event->sample_type & PERF_HAS_STACK_USER) || sample->abi > PERF_REGS_ABI_64)
        return;
    sample->stack = cursor_take(&fields->bytes, perf_u64(fields), 1);
    uint64_t filled = take_if(fields, sample->stack.size);
    sample->stack.size = MIN(sample->stack.size, filled);
}

/* The kernel adds new fields at the end, where nothing is needed. */
bool perf_read_sample(struct perf_header *header, const struct perf_record *record,
                      struct perf_sample *sample) {
    struct perf_event *event = find_event(header, record);
    if (!event)
        return false;
    *sample = (struct perf_sample){{event, UINT32_MAX, UINT32_MAX, 0},
                                   .cpumode = record->misc & PERF_CPUMODE_MASK};
    struct perf_fields fields = record->body;
    uint64_t type = event->sample_type;
    take_if(&fields, type & PERF_HAS_IDENTIFIER);
    sample->ip = take_if(&fields, type & PERF_HAS_IP);
    take_thread_and_time(&fields, &sample->stamp);
    perf_words(&fields, count_bits(type & (PERF_HAS_ADDR | PERF_HAS_ID | PERF_HAS_STREAM_ID |
                                           PERF_HAS_CPU)));
    sample->period = type & PERF_HAS_PERIOD ? perf_u64(&fields) : event->sample_period;
    if (type & PERF_HAS_READ)
        take_counters(&fields, event->read_format, sample);
    if (type & PERF_HAS_CALLCHAIN)
        sample->callchain = perf_words(&fields, perf_u64(&fields));
    if (type & PERF_HAS_RAW)
        cursor_take(&fields.bytes, perf_u32(&fields), 1);
    if (type & PERF_HAS_BRANCH_STACK)
        take_branches(&fields, event->branch_sample_type, sample);
    if (type & PERF_HAS_REGS_USER)
        take_user_state(&fields, event, sample);
    return !fields.bytes.overrun;
}
