/* The timeline of a run's traces: lanes of ranks or threads down, columns of time across. Each cell
 * names what its threads did for most of its time: an activity, or the function at some depth of
 * their call stacks. Times are seconds since the first record of each run. A timeline borrows the
 * run, which must keep traces, and owns the rest. To zoom, make another. */
#ifndef ANALYSIS_TIMELINE_TIMELINE_H
#define ANALYSIS_TIMELINE_TIMELINE_H

#include "analysis/thread_sets.h"
#include "analysis/timeline/thread_trace.h"

enum {
    MOST_TIMELINE_LAYERS = 6
};

struct timeline_request {
    double from, to;      /* `to` may be infinite */
    size_t columns;       /* at least 1 */
    size_t most_lanes;    /* neighbours share a lane to fit; 0 for no limit */
    enum across across;   /* each GPU has a lane too, or across threads each stream */
    unsigned depth;       /* in the function tree, from 1; 0 for activities */
    bool has_paths;       /* the subjects are whole call paths instead, which have no places */
    const bool *contexts; /* by context: whose time counts; NULL for all */
    unsigned jobs;        /* 0 for one for each CPU */
    bool is_quiet;        /* damaged traces have been warned of before */
};

struct timeline_lane {
    size_t first, last; /* in `sets`; of one run */
};

struct timeline_cell {
    uint32_t subject; /* in `subjects`; 0 if nothing was traced */
    double seconds;   /* that the lane's threads spent in it, added up */
    double percent;   /* of all their traced time in the cell */
};

/* What a filled timeline keeps of that. */
struct kept_cell {
    uint32_t subject;
    float percent;
};

/* An activity or a function. */
struct timeline_subject {
    double seconds; /* in all cells, also those in which it is not the main one */
    size_t cells;   /* in which it is */
};

struct timeline {
    const struct run *run;
    struct timeline_request request;
    double duration; /* of the longest run */
    double from, to; /* as requested, but within the duration */
    struct thread_sets sets;
    ARRAY(struct timeline_lane) lanes;
    struct kept_cell *cells;
    /* 0 is none. Then come the activities by their number plus 1, or the functions by their
     * id, or the paths. */
    struct {
        struct timeline_subject *items;
        size_t count;
    } subjects;

    double share_on_cpu;    /* see run_share_on_cpu() */
    size_t hidden_odd_sets; /* that differ, and yet share a lane: see odd_sets.h */

    uint32_t idle_subject;
    uint32_t *subject_of; /* by context */
    uint64_t *origins;    /* by run number: its first record, in nanoseconds since 1970 */
};

/* The first step, after which the caller may still set request.columns. Fails if there are no
 * traces. Free the timeline also after a failure. */
bool timeline_list_lanes(struct timeline *timeline, const struct run *run,
                         const struct timeline_request *request, struct error *error);

/* Fills timelines that differ only in their subjects, in one reading of the traces. All get the
 * first one's lanes and columns, so the others need only a run and a request. The listener hears
 * each trace once. Fails if the window lies beyond the traces. */
bool timeline_fill(struct timeline *layers, size_t count, struct trace_listener listener,
                   struct error *error);

/* In place of timeline_fill(), these keep no cells, and hand over those of each lane in order. The
 * first starts again if a profile has misstated its span; the second reads all traces twice. */
typedef void lane_visitor(const struct timeline *timeline, size_t lane,
                          const struct timeline_cell *cells, void *argument);
bool timeline_scan(struct timeline *timeline, const struct run *run, lane_visitor *visit,
                   void *argument, struct error *error);
bool timeline_scan_once(struct timeline *timeline, const struct run *run, lane_visitor *visit,
                        void *argument, struct error *error);

/* Lists the lanes again, with one of its own for each odd set. `is_odd` is by set, or NULL. */
void timeline_share_lanes(struct timeline *timeline, const bool *is_odd);

void timeline_free(struct timeline *timeline);

static inline const struct kept_cell *timeline_cell(const struct timeline *timeline, size_t lane,
                                                    size_t column) {
    return &timeline->cells[lane * timeline->request.columns + column];
}

/* When a column starts; the one after the last gives the end. */
static inline double timeline_time(const struct timeline *timeline, size_t column) {
    double share = (double)column / (double)timeline->request.columns;
    return timeline->from + (timeline->to - timeline->from) * share;
}

/* What a subject stands for. */
struct place timeline_place(const struct timeline *timeline, uint32_t subject);

/* Such as "rank 3", "ranks 0-15" or "rank 0 thread 2". The caller frees it. */
char *timeline_lane_name(const struct timeline *timeline, size_t lane);

/* The call path in which a cell's threads spent most of its subject's time; the root if the cell is
 * empty. It reads only that lane's traces. */
bool timeline_find_context(const struct timeline *timeline, const struct run *run, size_t lane,
                           size_t column, uint32_t *context, struct error *error);

#endif
