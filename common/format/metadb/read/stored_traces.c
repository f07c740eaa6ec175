/* Finds each profile's line in trace.db. The records stay where they are. */
#include "format/metadb/read/parts.h"

enum {
    /* A line with this many samples for each context gets links to all contexts unread, so that a
     * long trace does not slow a report that has no use for it. */
    SAMPLES_WORTH_A_LINK = 16,
    SAMPLES_AT_ONCE = 8192,
};

static bool read_line(struct stored_threads *threads, const struct db_input *traces,
                      const uint8_t *record) {
    uint32_t profile = load_le32(record + TRACE_LINE_PROFILE_AT);
    uint64_t start = load_le64(record + TRACE_LINE_START_AT);
    uint64_t length = load_le64(record + TRACE_LINE_END_AT) - start;
    if (length == 0)
        return true;
    if (profile >= threads->list.count || length % TRACE_SAMPLE_SIZE ||
        !db_input_holds(traces, start, length, 1))
        return false;
    struct stored_thread *thread = &threads->list.items[profile];
    if (!thread->tuple || thread->trace.end)
        return false;
    thread->trace = (struct span){start, start + length};
    return true;
}

bool stored_traces_read(struct stored_threads *threads, const struct db_input *traces,
                        struct error *error) {
    struct db_table table;
    bool done = db_section_table(traces->sections[0], TRACE_LINE_SIZE, &table) &&
                db_table_fills(&table, traces->sections[0]);
    for (size_t i = 0; done && i < table.count; i++)
        done = read_line(threads, traces, db_table_record(&table, i));
    return done || db_fail_damaged(error, "the table of traces");
}

/* An id that is not listed stays without a link, and whoever reads the trace says so. */
static void add_link(const struct stored_tree *tree, uint32_t id, struct profile *profile) {
    if (tree->contexts.items[id].context != CCT_ROOT)
        array_push(&profile->trace_links,
                   (struct trace_link){id, tree->contexts.items[id].context});
}

static bool link_samples(struct bytes samples, const struct stored_tree *tree, bool *is_linked,
                         struct profile *profile) {
    for (size_t at = 0; at < samples.size; at += TRACE_SAMPLE_SIZE) {
        uint32_t id = load_le32(samples.data + at + TRACE_SAMPLE_CONTEXT_AT);
        if (id > tree->id_limit)
            return false;
        if (id < tree->contexts.count && !is_linked[id]) {
            is_linked[id] = tree->contexts.items[id].context != CCT_ROOT;
            add_link(tree, id, profile);
        }
    }
    return true;
}

static bool link_used_ids(const struct db_input *traces, const struct stored_tree *tree,
                          struct trace_workspace *workspace, struct profile *profile,
                          struct error *error) {
    struct trace_source slice = profile->trace;
    array_extend(&workspace->is_linked, tree->contexts.count);
    bool done = true;
    for (uint64_t at = 0; done && at < slice.length; at += workspace->samples.count) {
        uint64_t count = MIN((slice.length - at) / TRACE_SAMPLE_SIZE, SAMPLES_AT_ONCE);
        done = db_input_read(traces, slice.offset + at, count, TRACE_SAMPLE_SIZE,
                             &workspace->samples, error) &&
               (link_samples(buffer_bytes(&workspace->samples), tree, workspace->is_linked.items,
                             profile) ||
                fail(error, "damaged: a record has an impossible context"));
    }
    for (size_t i = 0; i < profile->trace_links.count; i++)
        workspace->is_linked.items[profile->trace_links.items[i].id] = false;
    return done;
}

static bool read_time(const struct db_input *traces, uint64_t position, struct buffer *sample,
                      uint64_t *time, struct error *error) {
    if (!db_input_read(traces, position, 1, TRACE_SAMPLE_SIZE, sample, error))
        return false;
    *time = load_le64(sample->items + TRACE_SAMPLE_TIME_AT);
    return true;
}

bool stored_trace_link(const struct db_input *traces, struct span line,
                       const struct stored_tree *tree, struct trace_workspace *workspace,
                       struct profile *profile, struct error *error) {
    struct trace_source slice = {TRACE_ENCODING_TRACEDB, copy_string(traces->path), line.start,
                                 .length = line.end - line.start};
    profile->trace = slice;
    uint64_t last = slice.offset + slice.length - TRACE_SAMPLE_SIZE;
    if (!read_time(traces, slice.offset, &workspace->samples, &profile->trace.start, error) ||
        !read_time(traces, last, &workspace->samples, &profile->trace.end, error))
        return false;
    if (profile->trace.start > profile->trace.end)
        return fail(error, "damaged: the trace ends before it starts");
    if (slice.length / TRACE_SAMPLE_SIZE <= SAMPLES_WORTH_A_LINK * tree->listed_count)
        return link_used_ids(traces, tree, workspace, profile, error);
    for (size_t id = 0; id < tree->contexts.count; id++)
        add_link(tree, (uint32_t)id, profile);
    return true;
}
