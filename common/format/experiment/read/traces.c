/* The traces beside experiment.xml. Their records stay where they are. */
#include "base/file.h"
#include "format/experiment/read/parts.h"

#include <sys/stat.h>

enum {
    /* A trace with this many bytes for each id of the database gets links for all ids unread, so
     * that a long trace does not slow a report that has no use for it. */
    BYTES_WORTH_A_LINK = 32,
    RECENT_IDS = 1024,
    START_SIZE = HPCTRACE_HEADER_SIZE + 16, /* with the first record, in any layout */
};

/* What a trace and its thread must agree on, from the most to the least. Files that were renumbered
 * for Hatchet keep their process id, and joined files and columns have none. */
enum trace_match {
    MATCH_ALL,
    MATCH_PROCESS,
    MATCH_RANK,
    MATCHES,
};

/* The n-th trace with some key goes with the n-th thread with that key; `seen` counts them. */
static uint64_t match_key(const struct thread_identity *identity, enum trace_match match,
                          struct id_map *seen) {
    uint64_t parts[] = {identity->thread, match == MATCH_PROCESS ? 0 : identity->rank,
                        match == MATCH_RANK ? 0 : identity->pid};
    struct bytes bytes = {(const uint8_t *)parts, sizeof parts};
    uint32_t *earlier = id_map_place(seen, hash_bytes(bytes, 0));
    ++*earlier;
    return hash_bytes(bytes, *earlier);
}

static bool may_match(const struct thread_identity *thread, const struct thread_identity *trace,
                      enum trace_match match) {
    if (match == MATCH_PROCESS)
        return thread->pid != 0;
    return match == MATCH_ALL || thread->pid == 0 || trace->pid == 0;
}

static void match_traces(struct xml_reader *reader, enum trace_match match, bool *is_taken) {
    const struct thread_file_list *traces = &reader->files.traces;
    struct id_map positions = {0}; /* of traces, from 1 */
    struct id_map seen = {0};
    for (uint32_t i = 0; i < traces->count; i++) {
        if (!is_taken[i])
            *id_map_place(&positions, match_key(&traces->items[i].identity, match, &seen)) = i + 1;
    }
    id_map_clear(&seen);
    for (size_t i = 0; traces->items && i < reader->profiles.count; i++) {
        struct planned_profile *planned = &reader->profiles.items[i];
        if (planned->is_sum || planned->trace)
            continue;
        uint32_t position = id_map_get(&positions, match_key(&planned->identity, match, &seen));
        if (position &&
            may_match(&planned->identity, &traces->items[position - 1].identity, match)) {
            planned->trace = &traces->items[position - 1];
            is_taken[position - 1] = true;
        }
    }
    id_map_free(&seen);
    id_map_free(&positions);
}

void xml_plan_traces(struct xml_reader *reader) {
    const struct thread_file_list *traces = &reader->files.traces;
    bool *is_taken = allocate(traces->count + 1, sizeof *is_taken);
    for (enum trace_match match = 0; match < MATCHES; match++)
        match_traces(reader, match, is_taken);
    for (size_t i = 0; i < traces->count; i++) {
        if (!is_taken[i])
            array_push(&reader->profiles, (struct planned_profile){traces->items[i].identity,
                                                                   .trace = &traces->items[i]});
    }
    free(is_taken);
    for (size_t i = 1; i < reader->document.elements.count; i++) {
        const struct stored_element *element = &reader->document.elements.items[i];
        if (element->has_trace_id)
            array_push(&reader->trace_links,
                       (struct trace_link){element->trace_id, reader->contexts.items[i].context});
    }
    array_sort(&reader->trace_links, trace_links_compare);
}

/* An id that no statement has stays without a link, and whoever reads the trace says so. */
static void link_used_ids(const struct xml_reader *reader, struct xml_workspace *workspace,
                          struct profile *profile) {
    const struct trace_part *trace = &workspace->trace;
    uint64_t recent[RECENT_IDS] = {0}; /* each id + 1; most records repeat one of these */
    id_map_clear(&workspace->trace_ids);
    for (size_t i = 0; reader->trace_links.count && i < trace->count; i++) {
        struct trace_link wanted = {
            .id = trace_record_load(&trace->records[i], trace->is_swapped).context};
        if (recent[wanted.id % RECENT_IDS] == (uint64_t)wanted.id + 1)
            continue;
        recent[wanted.id % RECENT_IDS] = (uint64_t)wanted.id + 1;
        bool is_new;
        id_map_number(&workspace->trace_ids, wanted.id, &is_new);
        const struct trace_link *link =
            is_new ? bsearch(&wanted, reader->trace_links.items, reader->trace_links.count,
                             sizeof wanted, trace_links_compare)
                   : NULL;
        if (link)
            array_push(&profile->trace_links, *link);
    }
}

bool xml_link_trace(const struct xml_reader *reader, const struct thread_file *file,
                    struct xml_workspace *workspace, struct profile *profile, struct error *error) {
    struct trace_part *part = &workspace->trace;
    struct trace_source *trace = &profile->trace;
    struct stat status = {.st_size = (off_t)file->length};
    if (file->length == 0 && stat(file->path, &status) != 0)
        return fail_errno(error, file->path);
    bool is_long =
        (uint64_t)status.st_size > START_SIZE + BYTES_WORTH_A_LINK * reader->trace_links.count;
    *trace = (struct trace_source){TRACE_ENCODING_HPCTRACE, copy_string(file->path), file->offset,
                                   file->length, .counts_microseconds = true};
    *part = (struct trace_part){.room = part->room};
    if (!hpctrace_read(trace, 0, is_long, part, error))
        return false;
    if (part->count == 0) { /* which is no trace in its measurement either */
        trace_source_free(trace);
        return true;
    }
    trace->start = trace->end = trace_record_load(part->records, part->is_swapped).time;
    if (!is_long)
        link_used_ids(reader, workspace, profile);
    for (size_t i = 0; is_long && i < reader->trace_links.count; i++)
        array_push(&profile->trace_links, reader->trace_links.items[i]);
    if (is_long && !hpctrace_read(trace, part->total - 1, 1, part, error))
        return false;
    /* The records of a GPU stream may be out of order. */
    if (part->count)
        trace->end = MAX(trace_record_load(&part->records[part->count - 1], part->is_swapped).time,
                         trace->start);
    return true;
}
