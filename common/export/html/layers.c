/* The timeline of a page. It has a layer for the activities, and one for the functions at each of a
 * few depths. A lane of a layer is a text with one character for each cell. */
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
};

static const unsigned depths[] = {0, 3, 4, 5, UINT_MAX};

static int compare_subjects(const void *left, const void *right, void *argument) {
    const struct timeline_subject *subjects = argument;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    if (subjects[a].cells != subjects[b].cells)
        return COMPARE(subjects[b].cells, subjects[a].cells);
    return COMPARE(a, b);
}

/* Puts those that fill most cells, and returns the mark of every one. The caller frees them. */
static char *put_subjects(struct web_page *page, const struct timeline *timeline) {
    struct timeline_subject *subjects = timeline->subjects.items;
    size_t count = timeline->subjects.count - 1;
    uint32_t *order = allocate(count + 1, sizeof *order);
    char *marks = allocate(count + 1, sizeof *marks);
    double seconds = 0;
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i + 1;
        seconds += subjects[i + 1].seconds;
    }
    qsort_r(order, count, sizeof *order, compare_subjects, subjects);
    memset(marks, MARK_OTHER, count + 1);
    marks[0] = MARK_EMPTY;
    json_begin_array(&page->json, "subjects");
    for (size_t i = 0; i < MIN(count, MOST_SUBJECTS) && subjects[order[i]].cells; i++) {
        marks[order[i]] = (char)(MARK_OTHER + 1 + i);
        json_begin_object(&page->json, NULL);
        page_put_place(page, "place", &subjects[order[i]].place);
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

static void put_timeline(struct web_page *page, const struct timeline *layers) {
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
    json_end_object(json);
}

static size_t count_traces(const struct run *run) {
    size_t count = 0;
    for (size_t i = 0; i < run->threads.count; i++)
        count += trace_exists(&run->threads.items[i].trace);
    return count;
}

/* Threads have lanes of their own while they all fit. */
static bool make_layer(struct timeline *layer, const struct run *run, unsigned depth,
                       struct error *error) {
    struct timeline_request request = {
        .to = INFINITY,
        .most_lanes = MOST_LANES,
        .across = count_traces(run) <= MOST_LANES ? ACROSS_THREADS : ACROSS_RANKS_IF_MANY,
        .depth = depth,
        .is_quiet = depth != depths[0],
    };
    if (!timeline_list_lanes(layer, run, &request, error))
        return false;
    layer->request.columns = MIN(MOST_COLUMNS, LAYER_CELLS / MAX(layer->lanes.count, 1) + 1);
    return timeline_fill(layer, run, error);
}

/* A stored stream may have outlived its trace files, and the rest of its page is as good. */
void html_put_timeline(struct web_page *page, const struct run *run) {
    if (!count_traces(run)) {
        json_put_text(&page->json, "whyNoTimeline",
                      "This run has no traces. Measure with hpcrun -t to get a timeline.");
        return;
    }
    struct timeline layers[LENGTH(depths)] = {0};
    struct error error;
    bool done = true;
    for (size_t i = 0; done && i < LENGTH(depths); i++)
        done = make_layer(&layers[i], run, depths[i], &error);
    if (done) {
        put_timeline(page, layers);
    } else {
        message_warning("the page has no timeline: %s", error.message);
        json_put_text(&page->json, "whyNoTimeline",
                      "No timeline could be made from the traces of this run.");
    }
    for (size_t i = 0; i < LENGTH(depths); i++)
        timeline_free(&layers[i]);
}
