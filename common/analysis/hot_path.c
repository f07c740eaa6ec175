#include "analysis/hot_path.h"

#include "cct/placeholder.h"

#include <float.h>

/* Of a GPU's runtime, only the call by which the program enters it says anything. */
static bool is_within_runtime(const struct view *view, const struct place *frame) {
    return frame->activity == ACTIVITY_GPU && frame->parent &&
           view->rows.items[frame->parent].activity == ACTIVITY_GPU;
}

/* Before the operation itself, neither does a stub or a call without a name. */
static bool says_nothing(struct place call) {
    return call.activity == ACTIVITY_GPU &&
           (text_starts_with(call.name, "__device_stub") || strstr(call.name, "+0x"));
}

/* The frames by which the C library gets to main() are the same in every program. */
static bool ends_start_up(const struct view *view, const struct place *frame) {
    return strcmp(frame->name, "main") == 0 &&
           text_starts_with(view_place(view, frame->parent).name, "__libc_start_");
}

static void follow_heaviest(struct hot_paths *paths, const struct hot_path_request *request,
                            const uint32_t *heaviest, uint32_t start) {
    bool is_on_gpu = false;
    size_t first = paths->count;
    array_reserve(paths, 1);
    for (uint32_t row = start; row; row = heaviest[row]) {
        struct place frame = view_place(request->view, row);
        if (!is_on_gpu && name_is_of_gpu_operation(frame.name)) {
            is_on_gpu = true;
            paths->count -=
                paths->count > first && says_nothing(view_place(request->view, array_last(paths)));
        }
        if (row != start && ends_start_up(request->view, &frame))
            paths->count = first + 1;
        if (is_on_gpu || !is_within_runtime(request->view, &frame))
            array_push(paths, row);
        if (hot_path_ends(request->inclusive[heaviest[row]], request->exclusive[row],
                          request->inclusive[start], request->threshold) ||
            frame.depth + 1 == request->depth)
            break;
    }
}

/* Workers that spin can outweigh the main thread, and a main thread can do nothing but wait for
 * its workers. So each kind of thread that matters gets a path. */
struct hot_paths hot_paths_find(const struct hot_path_request *request) {
    static const enum entry_point entries[] = {ENTRY_MAIN_THREAD, ENTRY_APPLICATION_THREAD};
    const double least_share = 0.1;
    const struct view *view = request->view;
    const double *inclusive = request->inclusive;
    uint32_t *heaviest = allocate(view->rows.count, sizeof *heaviest); /* callee, by row */
    uint32_t starts[LENGTH(entries) + 1] = {0};
    for (uint32_t row = 1; row < view->rows.count; row++) {
        uint32_t parent = view->rows.items[row].parent;
        if (inclusive[row] > inclusive[heaviest[parent]])
            heaviest[parent] = row;
        for (size_t i = 0; !parent && i < LENGTH(entries); i++) {
            if (strcmp(view_place(view, row).name, entry_point_names[entries[i]]) == 0)
                starts[i] = row;
        }
    }
    if (heaviest[0] != starts[0] && heaviest[0] != starts[1])
        starts[LENGTH(entries)] = heaviest[0];
    struct hot_paths paths = {0};
    for (size_t i = 0; heaviest[0] && i < LENGTH(starts); i++) {
        if (inclusive[starts[i]] >= least_share * inclusive[heaviest[0]])
            follow_heaviest(&paths, request, heaviest, starts[i]);
    }
    free(heaviest);
    return paths;
}

size_t hot_path_first_busy(const struct result *paths) {
    const struct result_row *frames = paths->rows.items;
    size_t start = 0;
    for (size_t i = 0; i < paths->rows.count; i++) {
        if (i + 1 < paths->rows.count && frames[i + 1].place.depth > 0)
            continue;
        unsigned activity = frames[i].place.activity;
        if (activity != ACTIVITY_WAITING && activity != ACTIVITY_OPENMP)
            break;
        start = i + 1;
    }
    return start;
}

struct frame_merit {
    size_t position;
    double merit;
};

static int compare_merits(const void *left, const void *right) {
    const struct frame_merit *a = left;
    const struct frame_merit *b = right;
    if (a->merit != b->merit)
        return COMPARE(b->merit, a->merit);
    return COMPARE(a->position, b->position);
}

/* The starts of paths matter only if there are several. */
static double merit_at(const struct result *paths, size_t position, bool has_several) {
    const struct result_row *frames = paths->rows.items;
    const struct result_row *frame = &frames[position];
    size_t count = paths->rows.count;
    if (frame->enters_mpi)
        return INFINITY;
    if (position + 1 == count || frame[1].place.depth == 0 ||
        (has_several && frame->place.depth == 0))
        return DBL_MAX;
    return fabs(frame->inclusive.sum - frame[1].inclusive.sum);
}

void hot_path_thin(struct result *paths, size_t kept) {
    struct result_row *frames = paths->rows.items;
    size_t count = paths->rows.count;
    if (kept >= count)
        return;
    paths->left_out += count - kept;
    struct frame_merit *merits = allocate(count, sizeof *merits);
    bool *is_kept = allocate(count, sizeof *is_kept);
    bool has_several = false;
    for (size_t i = 1; i < count; i++)
        has_several |= frames[i].place.depth == 0;
    for (size_t i = 0; i < count; i++)
        merits[i] = (struct frame_merit){i, merit_at(paths, i, has_several)};
    qsort(merits, count, sizeof *merits, compare_merits);
    for (size_t i = 0; i < kept; i++)
        is_kept[merits[i].position] = true;
    paths->rows.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_kept[i])
            frames[paths->rows.count++] = frames[i];
    }
    free(merits);
    free(is_kept);
}
