/* The timeline of a page. It has a layer for the activities, one for the functions at each of a few
 * depths, and one of call paths for searches. A lane is a text with a mark for each cell. */
#include "analysis/usual_questions.h"
#include "base/message.h"
#include "export/html/parts.h"

#include <limits.h>

enum {
    MOST_LANES = 128,
    MOST_COLUMNS = 2000,
    LAYER_CELLS = 128000,
    /* The marks. Those that follow stand for the layer's subjects, in order. */
    MARK_EMPTY = '0',
    MARK_OTHER = '1',
    MOST_SUBJECTS = '~' - MARK_OTHER,
    PATH_DIGITS = '~' - MARK_EMPTY + 1, /* a call path's mark is a number of two such digits */
    MOST_PATHS = PATH_DIGITS * PATH_DIGITS - 1,
};

static const unsigned depths[] = {0, 3, 4, 5, UINT_MAX};

enum {
    PATH_LAYER = LENGTH(depths),
    LAYERS,
};

_Static_assert((int)LAYERS <= MOST_TIMELINE_LAYERS, "one pass fills them all");

static int compare_subjects(const void *left, const void *right, void *argument) {
    const struct timeline_subject *subjects = argument;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    if (subjects[a].cells != subjects[b].cells)
        return COMPARE(subjects[b].cells, subjects[a].cells);
    return COMPARE(a, b);
}

/* The subjects that fill cells, those with most first, and then 0. The caller frees the list. */
static uint32_t *order_subjects(const struct timeline *timeline) {
    ARRAY(uint32_t) order = {0};
    for (uint32_t subject = 1; subject < timeline->subjects.count; subject++) {
        if (timeline->subjects.items[subject].cells)
            array_push(&order, subject);
    }
    array_push(&order, 0);
    qsort_r(order.items, order.count - 1, sizeof *order.items, compare_subjects,
            timeline->subjects.items);
    return order.items;
}

/* Puts those that fill most cells, and returns the mark of every one. The caller frees them. */
static char *put_subjects(struct web_page *page, const struct timeline *timeline) {
    const struct timeline_subject *subjects = timeline->subjects.items;
    size_t count = timeline->subjects.count - 1;
    uint32_t *order = order_subjects(timeline);
    char *marks = allocate(count + 1, sizeof *marks);
    double seconds = 0;
    for (size_t i = 1; i <= count; i++)
        seconds += subjects[i].seconds;
    memset(marks, MARK_OTHER, count + 1);
    marks[0] = MARK_EMPTY;
    json_begin_array(&page->json, "subjects");
    for (size_t i = 0; i < MOST_SUBJECTS && order[i]; i++) {
        marks[order[i]] = (char)(MARK_OTHER + 1 + i);
        json_begin_object(&page->json, NULL);
        struct place place = timeline_place(timeline, order[i]);
        page_put_place(page, "place", &place);
        page_put_cost(page, "share", subjects[order[i]].seconds / seconds);
        json_end_object(&page->json);
    }
    json_end_array(&page->json);
    free(order);
    return marks;
}

static void put_layer(struct web_page *page, const struct timeline *timeline) {
    struct json_writer *json = &page->json;
    unsigned depth = timeline->request.depth;
    json_begin_object(json, NULL);
    json_put_number(json, "depth", depth == UINT_MAX ? NAN : (double)depth);
    char *marks = put_subjects(page, timeline);
    char *cells = allocate(timeline->request.columns + 1, sizeof *cells);
    json_begin_array(json, "cells");
    for (size_t lane = 0; lane < timeline->lanes.count; lane++) {
        for (size_t column = 0; column < timeline->request.columns; column++)
            cells[column] = marks[timeline_cell(timeline, lane, column)->subject];
        json_put_text(json, NULL, cells);
    }
    json_end_array(json);
    json_end_object(json);
    free(cells);
    free(marks);
}

static void put_path_cells(struct web_page *page, const struct timeline *timeline,
                           const uint32_t *order) {
    struct json_writer *json = &page->json;
    uint32_t *numbers = allocate(timeline->subjects.count, sizeof *numbers);
    for (uint32_t i = 0; i < MOST_PATHS && order[i]; i++)
        numbers[order[i]] = i + 1;
    char *cells = allocate(2 * timeline->request.columns + 1, sizeof *cells);
    json_begin_array(json, "pathCells");
    for (size_t lane = 0; lane < timeline->lanes.count; lane++) {
        for (size_t column = 0; column < timeline->request.columns; column++) {
            uint32_t number = numbers[timeline_cell(timeline, lane, column)->subject];
            cells[2 * column] = (char)(MARK_EMPTY + number / PATH_DIGITS);
            cells[2 * column + 1] = (char)(MARK_EMPTY + number % PATH_DIGITS);
        }
        json_put_text(json, NULL, cells);
    }
    json_end_array(json);
    free(cells);
    free(numbers);
}

/* A path that the page's stacks lack counts for the nearest above it that they have. */
static void put_paths(struct web_page *page, const struct page_timeline *timeline,
                      const struct sheet *stacks) {
    const struct cct *tree = stacks->columns->costs.tree;
    const uint32_t *paths = timeline->path_of;
    uint32_t *positions = allocate(cct_size(tree), sizeof *positions); /* by path */
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t *position = &positions[paths[context]];
        *position = MAX(*position, sheet_position(stacks, stacks->view.contexts[context].owner));
    }
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        if (!positions[paths[context]])
            positions[paths[context]] = positions[paths[cct_parent(tree, context)]];
    }
    json_begin_array(&page->json, "timelinePaths");
    json_put_count(&page->json, NULL, 0);
    for (size_t i = 0; i < MOST_PATHS && timeline->marked_paths[i]; i++)
        json_put_count(&page->json, NULL, positions[timeline->marked_paths[i]]);
    json_end_array(&page->json);
    free(positions);
}

static void put_layers(struct web_page *page, struct page_timeline *timeline) {
    struct timeline *layers = timeline->layers;
    struct json_writer *json = &page->json;
    json_begin_object(json, "timeline");
    json_put_number(json, "duration", layers->duration);
    json_put_text(json, "noun", thread_sets_noun(&layers->sets));
    json_put_count(json, "laneSize", layers->lanes.items->last - layers->lanes.items->first + 1);
    json_begin_array(json, "lanes");
    for (size_t lane = 0; lane < layers->lanes.count; lane++) {
        char *name = timeline_lane_name(layers, lane);
        json_put_text(json, NULL, name);
        free(name);
    }
    json_end_array(json);
    json_begin_array(json, "layers");
    for (size_t i = 0; i < LENGTH(depths); i++)
        put_layer(page, &layers[i]);
    json_end_array(json);
    timeline->marked_paths = order_subjects(&layers[PATH_LAYER]);
    put_path_cells(page, &layers[PATH_LAYER], timeline->marked_paths);
    timeline->path_of = layers[PATH_LAYER].subject_of;
    layers[PATH_LAYER].subject_of = NULL;
    json_end_object(json);
}

static size_t count_traces(const struct run *run) {
    size_t count = 0;
    for (size_t i = 0; i < run->threads.count; i++)
        count += trace_exists(&run->threads.items[i].trace);
    return count;
}

static size_t bytes_of_timeline(const struct run *run) {
    return MIN(count_traces(run) * MOST_COLUMNS, LAYER_CELLS) * (LAYERS + 1);
}

static void free_layers(struct page_timeline *timeline) {
    for (size_t i = 0; i < LAYERS; i++)
        timeline_free(&timeline->layers[i]);
}

/* A stored stream may have outlived its trace files, and the rest of its page is as good. */
static void put_timeline(struct web_page *page, struct page_timeline *timeline) {
    const struct run *run = timeline->pass.run;
    trace_pass_wait_for_layers(&timeline->pass);
    page->reserved -= bytes_of_timeline(run);
    if (timeline->pass.is_filled) {
        put_layers(page, timeline);
    } else if (count_traces(run)) {
        message_warning("the page has no timeline: %s", timeline->pass.error.message);
        json_put_text(&page->json, "whyNoTimeline",
                      "No timeline could be made from the traces of this run.");
    } else {
        json_put_text(&page->json, "whyNoTimeline",
                      "This run has no traces. Measure with hpc-record or hpcrun -t to get a "
                      "timeline.");
    }
    free_layers(timeline);
    timeline->is_put = true;
}

/* Threads have lanes of their own while they all fit. A huge tree leaves no memory for the layers
 * beside the other parts, so there they are put at once. */
void html_start_timeline(struct web_page *page, struct page_timeline *timeline,
                         const struct run *run, unsigned jobs) {
    struct timeline *layers = timeline->layers;
    struct timeline_request request = {
        .to = INFINITY,
        .most_lanes = MOST_LANES,
        .across = count_traces(run) <= MOST_LANES ? ACROSS_THREADS : ACROSS_RANKS_IF_MANY,
        .jobs = jobs,
    };
    *timeline = (struct page_timeline){
        .pass = {.run = run, layers, LAYERS, .wants_sweep = run_may_wait_in_traces(run)}};
    page->reserved += bytes_of_timeline(run);
    for (size_t i = 0; i < LAYERS; i++) {
        request.depth = i == PATH_LAYER ? 0 : depths[i];
        request.has_paths = i == PATH_LAYER;
        layers[i] = (struct timeline){.run = run, .request = request};
    }
    request = layers->request;
    if (!timeline_list_lanes(layers, run, &request, &timeline->pass.error))
        return;
    layers->request.columns = MIN(MOST_COLUMNS, LAYER_CELLS / MAX(layers->lanes.count, 1) + 1);
    trace_pass_start(&timeline->pass);
    if (run_jobs_for_tree(run, jobs) == 1) {
        put_timeline(page, timeline);
        trace_pass_finish(&timeline->pass);
    }
}

void html_put_timeline(struct web_page *page, struct page_timeline *timeline,
                       const struct sheet *stacks) {
    if (!timeline->is_put)
        put_timeline(page, timeline);
    if (timeline->pass.is_filled)
        put_paths(page, timeline, stacks);
}

void html_free_timeline(struct page_timeline *timeline) {
    trace_pass_finish(&timeline->pass);
    free_layers(timeline);
    free(timeline->path_of);
    free(timeline->marked_paths);
}
