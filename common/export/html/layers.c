/* The timeline of a page. It has a layer for the activities, one for the functions at each of a few
 * depths, and one of call paths for searches. A lane is a text with a mark for each cell. */
#include "analysis/timeline/thread_trace.h"
#include "analysis/timeline/timeline.h"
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
};

static const unsigned depths[] = {0, 3, 4, 5, UINT_MAX};

enum {
    PATH_LAYER = LENGTH(depths),
    LAYERS,
};

static int compare_subjects(const void *left, const void *right, void *argument) {
    const struct timeline_subject *subjects = argument;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    if (subjects[a].cells != subjects[b].cells)
        return COMPARE(subjects[b].cells, subjects[a].cells);
    return COMPARE(a, b);
}

/* All subjects but 0, those that fill most cells first. The caller frees the list. */
static uint32_t *order_subjects(const struct timeline *timeline) {
    size_t count = timeline->subjects.count - 1;
    uint32_t *order = allocate(count + 1, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i + 1;
    qsort_r(order, count, sizeof *order, compare_subjects, timeline->subjects.items);
    return order;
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
    for (size_t i = 0; i < MIN(count, MOST_SUBJECTS) && subjects[order[i]].cells; i++) {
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

static void put_paths(struct web_page *page, const struct timeline *timeline,
                      const struct sheet *stacks) {
    struct json_writer *json = &page->json;
    uint32_t *order = order_subjects(timeline);
    uint32_t *numbers = allocate(timeline->subjects.count, sizeof *numbers);
    json_begin_array(json, "paths");
    json_put_count(json, NULL, 0);
    for (uint32_t i = 1; i < PATH_DIGITS * PATH_DIGITS && order[i - 1]; i++) {
        if (!timeline->subjects.items[order[i - 1]].cells)
            break;
        numbers[order[i - 1]] = i;
        json_put_count(json, NULL, sheet_position(stacks, order[i - 1]));
    }
    json_end_array(json);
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
    free(order);
}

static void put_timeline(struct web_page *page, const struct timeline *layers,
                         const struct sheet *stacks) {
    struct json_writer *json = &page->json;
    json_begin_object(json, "timeline");
    json_put_number(json, "duration", layers->duration);
    json_put_text(json, "noun", layers->sets.are_ranks ? "rank" : "thread");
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
    put_paths(page, &layers[PATH_LAYER], stacks);
    json_end_object(json);
}

static size_t count_traces(const struct run *run) {
    size_t count = 0;
    for (size_t i = 0; i < run->threads.count; i++)
        count += trace_exists(&run->threads.items[i].trace);
    return count;
}

/* Threads have lanes of their own while they all fit. */
static bool make_layers(struct timeline *layers, const struct run *run, const struct view *stacks,
                        struct error *error) {
    struct timeline_request request = {
        .to = INFINITY,
        .most_lanes = MOST_LANES,
        .across = count_traces(run) <= MOST_LANES ? ACROSS_THREADS : ACROSS_RANKS_IF_MANY,
    };
    for (size_t i = 0; i < LAYERS; i++) {
        request.depth = i == PATH_LAYER ? 0 : depths[i];
        request.view = i == PATH_LAYER ? stacks : NULL;
        if (!timeline_list_lanes(&layers[i], run, &request, error))
            return false;
    }
    layers->request.columns = MIN(MOST_COLUMNS, LAYER_CELLS / MAX(layers->lanes.count, 1) + 1);
    return timeline_fill(layers, LAYERS, run, error);
}

size_t html_timeline_bytes(const struct run *run) {
    return MIN(count_traces(run) * MOST_COLUMNS, LAYER_CELLS) * (LAYERS + 1);
}

/* A stored stream may have outlived its trace files, and the rest of its page is as good. */
void html_put_timeline(struct web_page *page, const struct sheet *stacks) {
    const struct run *run = stacks->columns->run;
    if (!count_traces(run)) {
        json_put_text(&page->json, "whyNoTimeline",
                      "This run has no traces. Measure with hpc-record or hpcrun -t to get a "
                      "timeline.");
        return;
    }
    struct timeline layers[LAYERS] = {0};
    struct error error;
    if (make_layers(layers, run, &stacks->view, &error)) {
        put_timeline(page, layers, stacks);
    } else {
        message_warning("the page has no timeline: %s", error.message);
        json_put_text(&page->json, "whyNoTimeline",
                      "No timeline could be made from the traces of this run.");
    }
    for (size_t i = 0; i < LAYERS; i++)
        timeline_free(&layers[i]);
}
