#include "base/shared_span.h"

/* The largest page of Linux on x86-64, Arm and POWER. */
enum {
    LARGEST_PAGE = 64 << 10
};

/* If there are none, the result is empty and lies within the span. */
static struct span whole_pages(struct span span) {
    uint64_t start = MIN((span.start + LARGEST_PAGE - 1) / LARGEST_PAGE * LARGEST_PAGE, span.end);
    return (struct span){start, MAX(span.end / LARGEST_PAGE * LARGEST_PAGE, start)};
}

bool shared_span_open(struct shared_span *shared, const char *path, struct span span,
                      struct workers *workers, struct error *error) {
    *shared = (struct shared_span){span, span.start,
                                   .writer = {.output = &shared->output, .workers = workers}};
    struct span pages = whole_pages(span);
    return pages.start == pages.end || output_open_shared(&shared->output, path, error);
}

/* Takes as many of the bytes as lie before `end`. */
static struct bytes take_until(struct shared_span *shared, struct cursor *rest, uint64_t end) {
    uint64_t room = end - MIN(shared->position, end);
    struct bytes taken = cursor_take(rest, MIN(room, cursor_left(rest)), 1);
    shared->position += taken.size;
    return taken;
}

bool shared_span_append(struct shared_span *shared, struct bytes bytes, struct error *error) {
    struct span pages = whole_pages(shared->span);
    struct cursor rest = cursor_over(bytes);
    struct bytes before = take_until(shared, &rest, pages.start);
    uint64_t position = shared->position;
    struct bytes within = take_until(shared, &rest, pages.end);
    struct bytes after = take_until(shared, &rest, shared->span.end);
    buffer_add(&shared->edges, before.data, before.size);
    buffer_add(&shared->edges, after.data, after.size);
    if (cursor_left(&rest))
        return fail(error, "the input has grown since its size was taken");
    return chunk_writer_put(&shared->writer, within, position, error);
}

bool shared_span_close(struct shared_span *shared, struct error *error) {
    if (shared->position != shared->span.end)
        return fail(error, "the input has shrunk since its size was taken");
    return !shared->output.path || (chunk_writer_flush(&shared->writer, error) &&
                                    output_commit_synced(&shared->output, error));
}

void shared_span_free(struct shared_span *shared) {
    chunk_writer_free(&shared->writer);
    output_abandon(&shared->output);
    array_free(&shared->edges);
}

bool span_write_edges(struct span span, struct bytes edges, const struct output *output,
                      struct error *error) {
    struct span pages = whole_pages(span);
    struct cursor cursor = cursor_over(edges);
    struct bytes before = cursor_take(&cursor, pages.start - span.start, 1);
    struct bytes after = cursor_take(&cursor, span.end - pages.end, 1);
    if (cursor.overrun || cursor_left(&cursor))
        return fail(error, "the edges of a task's part have the wrong size");
    return output_write_at(output, before, span.start, error) &&
           output_write_at(output, after, pages.end, error);
}
