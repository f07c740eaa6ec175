#include "format/perf/data/record_queue.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/workers.h"
#include "format/perf/data/sample_fields.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

enum {
    BLOCK_SIZE = 1 << 19,    /* a record has less than 64 KB */
    PAGING_STEP = 4 << 20,   /* of a mapped file's bytes at once */
    FAULT_AROUND = 64 << 10, /* the kernel maps so much of a cached file at one page fault */
    CACHE_LINE = 64,
    PREFETCHED_RECORDS = 4,
    PREFETCHED_BYTES = 1024,       /* the fields of a sample, and the innermost frames */
    RECORDS_AT_ONCE = 16,          /* from one of several files */
    BYTES_PER_ROUND = 32 << 20,    /* for the files of --threads, which mark no rounds */
    MOST_WAITING_BLOCKS = 1 << 12, /* beyond that, order is given up for memory */
};

/* Bytes from which records are cut: a mapped file, or the block that is being filled from a pipe
 * or by decompression. */
struct record_bytes {
    const uint8_t *at, *end;
    uint8_t *block;
};

struct record_source {
    struct mapped_file file;
    int descriptor; /* -1 if all of it is in `file` */
    struct record_bytes plain, unpacked;
    ZSTD_DStream *unpacker;
    uint64_t latest_time;
    const uint8_t *discarded, *round_start, *paged_in; /* in a mapped file */
    bool is_at_end;
};

struct waiting_record {
    uint64_t time;
    const uint8_t *start;
    size_t size;
};

struct waiting_records {
    struct waiting_record *items;
    size_t count, capacity;
};

struct block_list {
    uint8_t **items;
    size_t count, capacity;
};

/* Mapping a large file's pages and dropping them again takes a third of the time, and another
 * thread can do it. */
struct paging_task {
    struct task task;
    struct bytes ahead, behind;
};

struct record_queue {
    struct perf_header *header;
    perf_record_visitor *visit;
    void *argument;
    struct error *error;
    ARRAY(struct record_source) sources;
    struct waiting_records waiting, spare;
    uint64_t latest_time, settled_time; /* now, and at the end of the last round */
    size_t round_bytes;
    /* Those that were filled in this round and in the last, and those that are free again. */
    struct block_list full, last_full, free;
    struct workers *pager; /* NULL until a file is large enough */
    struct paging_task paging;
};

static size_t bytes_left(const struct record_bytes *bytes) {
    return (size_t)(bytes->end - bytes->at);
}

bool perf_path_is_recording(const char *path) {
    char *file = path_is_directory(path) ? path_join(path, "data") : copy_string(path);
    struct buffer start = {0};
    struct error unreadable; /* reported when the file is read as a profile */
    bool is_recording = path_is_file(file) &&
                        file_read_start(file, PERF_MAGIC_SIZE, &start, &unreadable) &&
                        perf_starts_recording(buffer_bytes(&start));
    array_free(&start);
    free(file);
    return is_recording;
}

/* Putting records in order. */

static size_t end_of_run(const struct waiting_records *records, size_t start) {
    size_t end = MIN(start + 1, records->count);
    while (end < records->count && records->items[end - 1].time <= records->items[end].time)
        end++;
    return end;
}

/* Merges the runs, of which each CPU has one. Records of one time keep their order. */
static void sort_waiting(struct record_queue *queue) {
    size_t count = queue->waiting.count;
    while (end_of_run(&queue->waiting, 0) < count) {
        struct waiting_records from = queue->waiting;
        array_reserve(&queue->spare, count);
        struct waiting_record *to = queue->spare.items;
        for (size_t left = 0; left < count;) {
            size_t middle = end_of_run(&from, left);
            size_t end = end_of_run(&from, middle);
            for (size_t right = middle; left < middle || right < end;) {
                bool takes_left = right == end || (left < middle &&
                                                   from.items[left].time <= from.items[right].time);
                *to++ = from.items[takes_left ? left++ : right++];
            }
            left = end;
        }
        queue->waiting = queue->spare;
        queue->waiting.count = count;
        queue->spare = from;
    }
}

static void prefetch_record(struct waiting_record record) {
    for (size_t at = 0; at < MIN(record.size, PREFETCHED_BYTES); at += CACHE_LINE)
        __builtin_prefetch(record.start + at);
    __builtin_prefetch(record.start + record.size - 2 * sizeof(uint64_t));
}

static bool deliver_until(struct record_queue *queue, uint64_t time) {
    struct waiting_records *waiting = &queue->waiting;
    sort_waiting(queue);
    size_t taken = 0;
    for (; taken < waiting->count && waiting->items[taken].time <= time; taken++) {
        if (taken + PREFETCHED_RECORDS < waiting->count)
            prefetch_record(waiting->items[taken + PREFETCHED_RECORDS]);
        struct perf_record record =
            perf_record_at(waiting->items[taken].start, queue->header->is_big_endian);
        if (!queue->visit(queue->argument, &record, queue->error))
            return false;
    }
    waiting->count -= taken;
    if (taken)
        memmove(waiting->items, waiting->items + taken, waiting->count * sizeof *waiting->items);
    return true;
}

static void turn_pages(struct task *task) {
    const struct paging_task *paging = (const struct paging_task *)task;
    for (size_t at = 0; at < paging->ahead.size; at += FAULT_AROUND)
        (void)*(const volatile uint8_t *)(paging->ahead.data + at);
    discard_pages(paging->behind.data, paging->behind.size);
}

static void start_paging(struct record_queue *queue, struct record_source *source) {
    if (!queue->pager)
        queue->pager = workers_create(2);
    workers_wait(queue->pager, &queue->paging.task);
    const uint8_t *first = MAX(source->paged_in, source->plain.at);
    source->paged_in =
        MAX(first, source->plain.at + MIN(bytes_left(&source->plain), 2 * (size_t)PAGING_STEP));
    queue->paging = (struct paging_task){{.run = turn_pages},
                                         bytes_between(first, source->paged_in),
                                         bytes_between(source->discarded, source->round_start)};
    source->discarded = source->round_start;
    workers_submit(queue->pager, &queue->paging.task);
}

/* What was read before this round has then all been delivered. */
static bool end_round(struct record_queue *queue) {
    if (!deliver_until(queue, queue->settled_time))
        return false;
    queue->settled_time = queue->latest_time;
    queue->round_bytes = 0;
    while (queue->last_full.count)
        array_push(&queue->free, queue->last_full.items[--queue->last_full.count]);
    struct block_list emptied = queue->last_full;
    queue->last_full = queue->full;
    queue->full = emptied;
    for (size_t i = 0; i < queue->sources.count; i++) {
        struct record_source *source = &queue->sources.items[i];
        if (source->file.mapping && source->round_start - source->discarded >= PAGING_STEP)
            start_paging(queue, source);
        source->round_start = source->plain.at;
    }
    return true;
}

static bool enqueue(struct record_queue *queue, struct record_source *source,
                    const struct perf_record *record) {
    uint64_t time = perf_read_stamp(queue->header, record).time;
    queue->round_bytes += record->size;
    if (time == 0 || time > INT64_MAX)
        return queue->visit(queue->argument, record, queue->error);
    source->latest_time = time;
    queue->latest_time = MAX(queue->latest_time, time);
    array_push(&queue->waiting,
               (struct waiting_record){time, record->body.bytes.at - PERF_RECORD_HEADER_SIZE,
                                       record->size});
    return true;
}

/* Cutting bytes into records. */

/* Gives the free room after the bytes. If a record might not fit, they move to a new block. */
static size_t make_room(struct record_queue *queue, struct record_bytes *bytes, uint8_t **room) {
    size_t used = bytes->block ? (size_t)(bytes->end - bytes->block) : BLOCK_SIZE;
    if (BLOCK_SIZE - used <= UINT16_MAX) {
        uint8_t *block = queue->free.count ? queue->free.items[--queue->free.count]
                                           : reallocate(NULL, BLOCK_SIZE, 1);
        used = bytes->at ? bytes_left(bytes) : 0;
        if (used)
            memcpy(block, bytes->at, used);
        if (bytes->block)
            array_push(&queue->full, bytes->block);
        *bytes = (struct record_bytes){block, block + used, block};
    }
    *room = bytes->block + used;
    return BLOCK_SIZE - used;
}

/* Sets `is_at_end` if there is no more. */
static bool read_more(struct record_queue *queue, struct record_source *source) {
    ssize_t size = 0;
    if (source->descriptor >= 0) {
        uint8_t *room;
        size_t most = make_room(queue, &source->plain, &room);
        do
            size = read(source->descriptor, room, most);
        while (size < 0 && errno == EINTR);
    }
    if (size < 0)
        return fail_errno(queue->error, "cannot read");
    source->plain.end += size;
    source->is_at_end = size == 0;
    return true;
}

enum cutting {
    CUT_RECORD,
    CUT_NEEDS_MORE,
    CUT_FAILED,
};

static inline enum cutting cut_record(struct record_queue *queue, struct record_bytes *bytes,
                                      struct perf_record *record) {
    if (bytes_left(bytes) < PERF_RECORD_HEADER_SIZE)
        return CUT_NEEDS_MORE;
    *record = perf_record_at(bytes->at, queue->header->is_big_endian);
    if (record->size < PERF_RECORD_HEADER_SIZE) {
        error_set(queue->error, "it is damaged: a record has %u bytes", record->size);
        return CUT_FAILED;
    }
    if (record->size > bytes_left(bytes))
        return CUT_NEEDS_MORE;
    bytes->at += record->size;
    /* Samples with copies of the stack all have one size. */
    __builtin_prefetch(bytes->at +
                       MIN(bytes_left(bytes), (size_t)PREFETCHED_RECORDS * record->size));
    return CUT_RECORD;
}

/* All of a file's compressed records are one stream of zstd, which parts records anywhere. */
static bool unpack(struct record_queue *queue, struct record_source *source,
                   struct perf_record packed) {
    uint64_t size =
        packed.type == PERF_COMPRESSED2 ? perf_u64(&packed.body) : cursor_left(&packed.body.bytes);
    struct bytes bytes = cursor_take(&packed.body.bytes, size, 1);
    ZSTD_inBuffer input = {bytes.data, bytes.size, 0};
    if (!source->unpacker && !(source->unpacker = ZSTD_createDStream()))
        return fail(queue->error, "out of memory");
    for (bool has_more = true; has_more;) {
        uint8_t *room;
        size_t most = make_room(queue, &source->unpacked, &room);
        ZSTD_outBuffer output = {room, most, 0};
        if (packed.body.bytes.overrun || queue->full.count > 2 * (size_t)MOST_WAITING_BLOCKS ||
            ZSTD_isError(ZSTD_decompressStream(source->unpacker, &output, &input)))
            return fail(queue->error, "its compressed data is damaged");
        source->unpacked.end += output.pos;
        has_more = input.pos < input.size || output.pos == most;
        struct perf_record record;
        enum cutting cutting;
        while ((cutting = cut_record(queue, &source->unpacked, &record)) == CUT_RECORD) {
            if (record.type < PERF_HEADER_ATTR && !enqueue(queue, source, &record))
                return false;
        }
        if (cutting == CUT_FAILED)
            return false;
    }
    return true;
}

/* In a pipe, the formats of tracepoints follow their record. */
static bool skip_bytes(struct record_queue *queue, struct record_source *source, size_t size) {
    while (size > bytes_left(&source->plain) && !source->is_at_end) {
        size -= bytes_left(&source->plain);
        source->plain.at = source->plain.end;
        if (!read_more(queue, source))
            return false;
    }
    source->plain.at += MIN(size, bytes_left(&source->plain));
    return true;
}

static bool take_record(struct record_queue *queue, struct record_source *source) {
    struct perf_record record;
    enum cutting cutting = cut_record(queue, &source->plain, &record);
    if (cutting == CUT_FAILED && queue->header->is_unfinished) /* a crash can leave zeros */
        return source->is_at_end = true;
    if (cutting != CUT_RECORD)
        return cutting == CUT_NEEDS_MORE && read_more(queue, source);
    if (record.type < PERF_HEADER_ATTR)
        return enqueue(queue, source, &record);
    if (record.type == PERF_FINISHED_ROUND)
        return queue->sources.count > 1 || end_round(queue);
    if (record.type == PERF_COMPRESSED || record.type == PERF_COMPRESSED2)
        return unpack(queue, source, record);
    if (record.type == PERF_HEADER_TRACING_DATA)
        return skip_bytes(queue, source, perf_u32(&record.body));
    return perf_header_read_record(queue->header, record, queue->error);
}

/* The files of --threads are read side by side: always the one that is furthest behind. */
static struct record_source *next_source(struct record_queue *queue) {
    struct record_source *next = NULL;
    for (size_t i = 0; i < queue->sources.count; i++) {
        struct record_source *source = &queue->sources.items[i];
        if (!source->is_at_end && (!next || source->latest_time < next->latest_time))
            next = source;
    }
    return next;
}

static bool take_all(struct record_queue *queue) {
    for (struct record_source *source; (source = next_source(queue));) {
        for (size_t i = 0; i < RECORDS_AT_ONCE && !source->is_at_end; i++) {
            if (!take_record(queue, source))
                return false;
        }
        bool is_due = queue->sources.count > 1 ? queue->round_bytes > BYTES_PER_ROUND
                                               : queue->full.count > MOST_WAITING_BLOCKS;
        if (is_due && !end_round(queue))
            return false;
        if (source->is_at_end && bytes_left(&source->plain) + bytes_left(&source->unpacked))
            queue->header->is_cut = true;
    }
    return deliver_until(queue, UINT64_MAX);
}

/* Opening. */

static struct record_source *add_source(struct record_queue *queue) {
    array_push(&queue->sources, (struct record_source){.descriptor = -1});
    return &array_last(&queue->sources);
}

static void start_at(struct record_source *source, struct bytes records) {
    source->plain = (struct record_bytes){records.data, records.data + records.size, NULL};
    source->discarded = source->round_start = source->paged_in = records.data;
}

static bool open_whole(struct record_queue *queue, struct record_source *source) {
    struct bytes file = source->file.bytes;
    bool is_pipe;
    if (!perf_header_start(queue->header, file, &is_pipe, queue->error))
        return false;
    struct bytes records = bytes_from(file, PERF_PIPE_HEADER_SIZE);
    if (!is_pipe && !perf_header_read_file(queue->header, file, &records, queue->error))
        return false;
    start_at(source, records);
    return true;
}

/* What was written as a file has its header's parts at the end, so all of it must be read first. */
static bool open_descriptor(struct record_queue *queue, const struct perf_input *input) {
    struct record_source *source = add_source(queue);
    struct buffer *copy = &source->file.copy;
    buffer_add(copy, input->start.data, input->start.size);
    bool is_pipe = false;
    while (input->descriptor >= 0 && !is_pipe) {
        size_t wanted = copy->count < PERF_PIPE_HEADER_SIZE ? PERF_PIPE_HEADER_SIZE : BLOCK_SIZE;
        if (copy->count >= PERF_PIPE_HEADER_SIZE &&
            !perf_header_start(queue->header, buffer_bytes(copy), &is_pipe, queue->error))
            return false;
        ssize_t size = is_pipe ? 0 : read(input->descriptor, buffer_claim(copy, wanted), wanted);
        if (size < 0 && errno != EINTR)
            return fail_errno(queue->error, "cannot read");
        copy->count -= is_pipe ? 0 : wanted - (size_t)MAX(size, 0);
        if (size == 0)
            break;
    }
    source->descriptor = is_pipe ? input->descriptor : -1;
    source->file.bytes = buffer_bytes(copy);
    return open_whole(queue, source);
}

static bool open_file(struct record_queue *queue, const char *path, bool has_header) {
    struct record_source *source = add_source(queue);
    if (!file_map(path, &source->file, queue->error))
        return false;
    source->is_at_end = source->file.bytes.size == 0;
    if (!source->is_at_end)
        start_at(source, source->file.bytes);
    return !has_header || open_whole(queue, source);
}

static bool open_directory(struct record_queue *queue, const char *directory) {
    struct string_list names = {0};
    bool done = directory_list(directory, &names, queue->error);
    for (size_t i = 0; done && i < names.count; i++) {
        bool has_header = strcmp(names.items[i], "data") == 0;
        char *path = path_join(directory, names.items[i]);
        if (has_header || text_starts_with(names.items[i], "data."))
            done = open_file(queue, path, has_header);
        free(path);
    }
    string_list_free(&names);
    return done;
}

static void free_blocks(struct block_list *blocks) {
    for (size_t i = 0; i < blocks->count; i++)
        free(blocks->items[i]);
    array_free(blocks);
}

bool perf_visit_records(const struct perf_input *input, struct perf_header *header,
                        perf_record_visitor *visit, void *argument, struct error *error) {
    struct record_queue queue = {header, visit, argument, .error = error};
    bool done = !input->path                     ? open_descriptor(&queue, input)
                : path_is_directory(input->path) ? open_directory(&queue, input->path)
                                                 : open_file(&queue, input->path, true);
    done = done && take_all(&queue);
    if (queue.pager)
        workers_destroy(queue.pager);
    for (size_t i = 0; i < queue.sources.count; i++) {
        struct record_source *source = &queue.sources.items[i];
        file_unmap(&source->file);
        free(source->plain.block);
        free(source->unpacked.block);
        ZSTD_freeDStream(source->unpacker);
    }
    array_free(&queue.sources);
    array_free(&queue.waiting);
    array_free(&queue.spare);
    free_blocks(&queue.full);
    free_blocks(&queue.last_full);
    free_blocks(&queue.free);
    return done;
}
