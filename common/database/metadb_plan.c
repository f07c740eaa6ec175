#include "database/metadb_plan.h"

#include "base/file.h"

void packed_add_items(struct buffer *packed, const void *items, size_t count, size_t size) {
    buffer_add_le64(packed, count);
    buffer_add(packed, items, count * size);
}

bool packed_check_end(const struct cursor *cursor, const char *path, struct error *error) {
    return (!cursor->overrun && cursor_left(cursor) == 0) || fail(error, "%s: damaged", path);
}

static void add_path(struct buffer *packed, const char *path) {
    packed_add_items(packed, path, strlen(path), 1);
}

static char *take_path(struct cursor *cursor) {
    struct buffer path = {0};
    packed_take(cursor, &path);
    return buffer_text(&path);
}

static void add_paths(struct buffer *packed, const struct string_list *paths) {
    buffer_add_le64(packed, paths->count);
    for (size_t i = 0; i < paths->count; i++)
        add_path(packed, paths->items[i]);
}

static void take_paths(struct cursor *cursor, struct string_list *paths) {
    for (uint64_t count = cursor_le64(cursor); count > 0 && !cursor->overrun; count--)
        array_push(paths, take_path(cursor));
}

bool db_plan_write(const struct db_plan *plan, const char *path, struct error *error) {
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    struct buffer *packed = &output.pending;
    add_path(packed, plan->tree);
    buffer_add_le32(packed, plan->id_count);
    buffer_add_le32(packed, plan->statistics);
    packed_add(packed, &plan->magnitudes);
    packed_add(packed, &plan->range_starts);
    packed_add(packed, &plan->parts);
    add_paths(packed, &plan->streams);
    add_paths(packed, &plan->measures);
    return output_commit(&output, error);
}

bool db_plan_read(struct db_plan *plan, const char *path, struct error *error) {
    struct buffer packed = {0};
    bool done = file_read(path, &packed, error);
    if (done) {
        struct cursor cursor = cursor_over(buffer_bytes(&packed));
        plan->tree = take_path(&cursor);
        plan->id_count = cursor_le32(&cursor);
        plan->statistics = cursor_le32(&cursor);
        packed_take(&cursor, &plan->magnitudes);
        packed_take(&cursor, &plan->range_starts);
        packed_take(&cursor, &plan->parts);
        take_paths(&cursor, &plan->streams);
        take_paths(&cursor, &plan->measures);
        done = packed_check_end(&cursor, path, error);
    }
    array_free(&packed);
    return done;
}

void db_plan_free(struct db_plan *plan) {
    free(plan->tree);
    array_free(&plan->magnitudes);
    array_free(&plan->range_starts);
    array_free(&plan->parts);
    string_list_free(&plan->streams);
    string_list_free(&plan->measures);
}
