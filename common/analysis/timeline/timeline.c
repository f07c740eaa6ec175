/* The columns depend on when the run starts and ends. Profiles say that, though not always rightly,
 * so the traces are read once on their word, and again if the records prove them wrong. */
#include "analysis/timeline/timeline.h"

#include "analysis/timeline/thread_trace.h"
#include "base/workers.h"

#include <math.h>

/* Adds up, column by column, the time that the threads of one lane spend under each key. A zeroed
 * struct is ready, and is reused from lane to lane. It owns its parts. */

struct bin_request {
    const struct run *run;
    const uint32_t *keys; /* by context; time under the key 0 is not counted */
    size_t key_count;
    uint64_t from, to; /* nanoseconds since the origin of the lane's run */
    size_t columns;
    bool is_quiet;
};

struct bin {
    uint32_t column, key;
    uint64_t nanoseconds;
};

struct timeline_bins {
    ARRAY(struct bin) list; /* the result: each pair of column and key once */
    struct time_span span;  /* of all records */

    struct thread_reader reader;
    struct id_map positions; /* in the list, from 1 */
    ARRAY(uint64_t) sums;    /* by key, in the column at hand */
    ARRAY(uint32_t) touched; /* the keys that have such a sum */
};

/* Whether a thread's trace is shown in the lane that has its set. */
static inline bool timeline_shows(const struct timeline *timeline,
                                  const struct run_thread *thread) {
    return trace_exists(&thread->trace) &&
           !(thread->role == THREAD_GPU_STREAM && timeline->sets.are_ranks);
}

enum {
    PART_RECORDS = 32768
};

/* One thread on its way through the columns. Times are nanoseconds since 1970. */
struct passage {
    struct timeline_bins *bins;
    const struct bin_request *request;
    uint64_t origin;
    uint32_t column;
    uint64_t column_end;
    uint64_t time; /* all before it has been counted */
    uint32_t key;  /* of the record that holds at that time */
};

static uint64_t column_start(const struct passage *passage, size_t column) {
    const struct bin_request *request = passage->request;
    uint64_t width = request->to - request->from;
    uint64_t offset =
        width / request->columns * column + width % request->columns * column / request->columns;
    return passage->origin + request->from + offset;
}

static void close_column(struct passage *passage) {
    struct timeline_bins *bins = passage->bins;
    for (size_t i = 0; i < bins->touched.count; i++) {
        uint32_t key = bins->touched.items[i];
        bool is_new;
        uint32_t number =
            id_map_number(&bins->positions, (uint64_t)passage->column << 32 | key, &is_new);
        if (is_new)
            array_push(&bins->list, (struct bin){passage->column, key, 0});
        bins->list.items[number - 1].nanoseconds += bins->sums.items[key];
        bins->sums.items[key] = 0;
    }
    bins->touched.count = 0;
    passage->column++;
    passage->column_end = column_start(passage, (size_t)passage->column + 1);
}

/* Counts the time up to `end`, which lies within the column. */
static inline void count_until(struct passage *passage, uint64_t end) {
    struct timeline_bins *bins = passage->bins;
    if (end <= passage->time)
        return;
    if (passage->key) {
        if (bins->sums.items[passage->key] == 0)
            array_push(&bins->touched, passage->key);
        bins->sums.items[passage->key] += end - passage->time;
    }
    passage->time = end;
}

/* A record lasts until the next, so a trace's last one has no duration. */
static void pass_records(struct passage *passage, const struct trace_part *trace) {
    size_t columns = passage->request->columns;
    for (size_t i = 0; i < trace->count; i++) {
        struct trace_record record = trace->records[i];
        while (record.time > passage->column_end && passage->column < columns) {
            count_until(passage, passage->column_end);
            close_column(passage);
        }
        if (passage->column == columns)
            return;
        count_until(passage, record.time);
        passage->key = record.context == TRACE_UNKNOWN ? 0 : record.context;
    }
}

static bool add_thread(struct passage passage, const struct run_thread *thread,
                       struct error *error) {
    struct timeline_bins *bins = passage.bins;
    const struct trace_part *part = &bins->reader.trace.part;
    passage.time = column_start(&passage, 0);
    passage.column_end = column_start(&passage, 1);
    for (struct thread_cursor cursor = {.thread = thread}; !cursor.is_at_end;) {
        if (!thread_trace_next(&bins->reader, &cursor, PART_RECORDS, error))
            return false;
        if (part->count)
            time_span_widen(&bins->span, (struct time_span){part->records[0].time, cursor.time});
        pass_records(&passage, part);
    }
    close_column(&passage);
    return true;
}

static bool timeline_bins_fill(struct timeline_bins *bins, const struct timeline *timeline,
                               size_t lane, const struct bin_request *request,
                               struct error *error) {
    const struct thread_sets *sets = &timeline->sets;
    const struct thread_set *first = &sets->list.items[timeline->lanes.items[lane].first];
    const struct thread_set *last = &sets->list.items[timeline->lanes.items[lane].last];
    struct passage passage = {bins, request, .origin = timeline->origins[first->run_number]};
    bins->list.count = 0;
    bins->span = (struct time_span){0};
    bins->reader.run = request->run;
    bins->reader.keys = request->keys;
    bins->reader.is_quiet = request->is_quiet;
    id_map_clear(&bins->positions);
    array_extend(&bins->sums, request->key_count);
    for (size_t i = first->first; i < last->first + last->count; i++) {
        const struct run_thread *thread = sets->threads.items[i];
        if (timeline_shows(timeline, thread) && !add_thread(passage, thread, error))
            return false;
    }
    return true;
}

static void timeline_bins_free(struct timeline_bins *bins) {
    array_free(&bins->list);
    thread_reader_free(&bins->reader);
    id_map_free(&bins->positions);
    array_free(&bins->sums);
    array_free(&bins->touched);
}

struct timeline_pass {
    struct timeline *timeline;
    struct bin_request request;
    struct time_span *spans; /* by run number: what the records have shown */
    uint64_t duration;       /* as assumed */
};

static void list_activities(struct timeline *timeline, const struct run *run) {
    const struct activity_rules *rules = &run->activities.rules;
    for (unsigned activity = 0; activity < activity_count(rules); activity++)
        array_push(&timeline->subjects,
                   (struct timeline_subject){.place = place_named(activity_name(rules, activity))});
    for (uint32_t context = 0; context < cct_size(&run->dataset.tree); context++)
        timeline->subject_of[context] = traced_activity(run, context) + 1;
}

/* A stack that is not so deep shows its innermost function. */
static void list_functions(struct timeline *timeline, const struct run *run) {
    const struct cct *tree = &run->dataset.tree;
    uint32_t *depths = allocate(cct_size(tree), sizeof *depths);
    for (size_t function = 1; function < run->functions.count; function++)
        array_push(&timeline->subjects,
                   (struct timeline_subject){.place = run->functions.items[function]});
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t parent = cct_parent(tree, context);
        uint32_t function = run_function(run, context);
        depths[context] = depths[parent] + (function != 0);
        bool is_shown = function && depths[context] <= timeline->request.depth;
        timeline->subject_of[context] = is_shown ? function : timeline->subject_of[parent];
    }
    free(depths);
}

static void list_subjects(struct timeline *timeline, const struct run *run) {
    size_t count = cct_size(&run->dataset.tree);
    const bool *is_wanted = timeline->request.contexts;
    timeline->subject_of = allocate(count, sizeof *timeline->subject_of);
    array_push(&timeline->subjects, (struct timeline_subject){.place = place_named("")});
    if (timeline->request.depth)
        list_functions(timeline, run);
    else
        list_activities(timeline, run);
    for (uint32_t context = 0; is_wanted && context < count; context++) {
        if (!is_wanted[context])
            timeline->subject_of[context] = 0;
    }
}

static void drop_untraced_sets(struct timeline *timeline) {
    struct thread_sets *sets = &timeline->sets;
    size_t kept = 0;
    for (size_t i = 0; i < sets->list.count; i++) {
        struct thread_set set = sets->list.items[i];
        bool is_traced = false;
        for (size_t thread = set.first; thread < set.first + set.count; thread++)
            is_traced |= timeline_shows(timeline, sets->threads.items[thread]);
        if (is_traced)
            sets->list.items[kept++] = set;
    }
    sets->list.count = kept;
}

static void list_lanes(struct timeline *timeline) {
    const struct thread_set *sets = timeline->sets.list.items;
    size_t count = timeline->sets.list.count;
    size_t most = timeline->request.most_lanes ? timeline->request.most_lanes : MAX(count, 1);
    size_t size = (count + most - 1) / most;
    for (size_t set = 0; set < count; set++) {
        struct timeline_lane *open = set ? &array_last(&timeline->lanes) : NULL;
        if (open && set - open->first < size &&
            sets[set].run_number == sets[open->first].run_number)
            open->last = set;
        else
            array_push(&timeline->lanes, (struct timeline_lane){set, set});
    }
}

static void take_stated_spans(const struct timeline *timeline, struct time_span *spans) {
    const struct thread_sets *sets = &timeline->sets;
    for (const struct thread_set *set = sets->list.items; set < sets->list.items + sets->list.count;
         set++) {
        for (size_t i = set->first; i < set->first + set->count; i++) {
            const struct run_thread *thread = sets->threads.items[i];
            if (timeline_shows(timeline, thread))
                time_span_widen(&spans[set->run_number], trace_stated_span(&thread->trace));
        }
    }
}

/* Takes over the spans, and empties them. Returns whether they differ from those assumed before. */
static bool adopt_spans(struct timeline_pass *pass) {
    struct timeline *timeline = pass->timeline;
    bool have_changed = false;
    uint64_t duration = 0;
    for (uint32_t number = 1; number <= timeline->sets.run_count; number++) {
        struct time_span span = pass->spans[number];
        have_changed |= timeline->origins[number] != span.start;
        timeline->origins[number] = span.start;
        duration = MAX(duration, span.end - span.start);
        pass->spans[number] = (struct time_span){0};
    }
    have_changed |= duration != pass->duration;
    pass->duration = duration;
    pass->request.from = MIN(nanoseconds_of(timeline->request.from), duration);
    pass->request.to = MIN(nanoseconds_of(timeline->request.to), duration);
    timeline->duration = (double)duration / 1e9;
    timeline->from = (double)pass->request.from / 1e9;
    timeline->to = (double)pass->request.to / 1e9;
    return have_changed;
}

static bool fill_lane(void *shared, void *slot, size_t lane, struct error *error) {
    const struct timeline_pass *pass = shared;
    return timeline_bins_fill(slot, pass->timeline, lane, &pass->request, error);
}

/* While one thread of a rank is in MPI, its OpenMP threads wait for that, and outnumber it. */
static void prefer_mpi(const struct timeline *timeline, size_t lane,
                       const struct timeline_bins *bins) {
    struct timeline_lane span = timeline->lanes.items[lane];
    double step = timeline_time(timeline, 1) - timeline->from;
    double half = step * (double)(span.last - span.first + 1) / 2;
    for (const struct bin *bin = bins->list.items; bin < bins->list.items + bins->list.count;
         bin++) {
        struct timeline_cell *cell =
            &timeline->cells[lane * timeline->request.columns + bin->column];
        double seconds = (double)bin->nanoseconds / 1e9;
        if (bin->key == ACTIVITY_MPI + 1 && cell->subject == ACTIVITY_OPENMP + 1 &&
            seconds > half) {
            cell->subject = bin->key;
            cell->seconds = seconds;
        }
    }
}

/* A cell's `percent` holds all its traced time, until the end. */
static bool take_lane(void *shared, void *slot, size_t lane, struct error *error) {
    struct timeline_pass *pass = shared;
    struct timeline *timeline = pass->timeline;
    const struct timeline_bins *bins = slot;
    size_t columns = pass->request.columns;
    struct timeline_cell *cells = timeline->cells + lane * columns;
    (void)error;
    memset(cells, 0, columns * sizeof *cells);
    for (const struct bin *bin = bins->list.items; bin < bins->list.items + bins->list.count;
         bin++) {
        struct timeline_cell *cell = &cells[bin->column];
        double seconds = (double)bin->nanoseconds / 1e9;
        timeline->subjects.items[bin->key].seconds += seconds;
        cell->percent += seconds;
        if (seconds > cell->seconds) {
            cell->subject = bin->key;
            cell->seconds = seconds;
        }
    }
    if (timeline->sets.are_ranks && timeline->request.depth == 0)
        prefer_mpi(timeline, lane, bins);
    for (struct timeline_cell *cell = cells; cell < cells + columns; cell++) {
        cell->percent = cell->subject ? 100 * (cell->seconds / cell->percent) : NAN;
        timeline->subjects.items[cell->subject].cells++;
    }
    uint32_t run_number = timeline->sets.list.items[timeline->lanes.items[lane].first].run_number;
    time_span_widen(&pass->spans[run_number], bins->span);
    return true;
}

static void free_bins(void *slot) {
    timeline_bins_free(slot);
}

static bool fill_cells(struct timeline_pass *pass, struct error *error) {
    static const struct ordered_work work = {sizeof(struct timeline_bins), fill_lane, take_lane,
                                             free_bins};
    struct timeline *timeline = pass->timeline;
    unsigned jobs = timeline->request.jobs ? timeline->request.jobs : workers_default_jobs();
    for (size_t i = 0; i < timeline->subjects.count; i++) {
        timeline->subjects.items[i].seconds = 0;
        timeline->subjects.items[i].cells = 0;
    }
    return ordered_run_jobs(&work, pass, timeline->lanes.count, jobs, error);
}

bool timeline_list_lanes(struct timeline *timeline, const struct run *run,
                         const struct timeline_request *request, struct error *error) {
    *timeline = (struct timeline){.request = *request};
    if (!run_require_traces(run, "a timeline", error))
        return false;
    thread_sets_list(&timeline->sets, run, NULL, request->across);
    drop_untraced_sets(timeline);
    list_lanes(timeline);
    return true;
}

bool timeline_fill(struct timeline *timeline, const struct run *run, struct error *error) {
    const struct timeline_request *request = &timeline->request;
    list_subjects(timeline, run);
    size_t runs = (size_t)timeline->sets.run_count + 1;
    timeline->cells = allocate(timeline->lanes.count * request->columns, sizeof *timeline->cells);
    timeline->origins = allocate(runs, sizeof *timeline->origins);
    struct timeline_pass pass = {timeline,
                                 {run, timeline->subject_of, timeline->subjects.count,
                                  .columns = request->columns, .is_quiet = request->is_quiet},
                                 .spans = allocate(runs, sizeof *pass.spans)};
    take_stated_spans(timeline, pass.spans);
    adopt_spans(&pass);
    bool done = fill_cells(&pass, error);
    if (done && adopt_spans(&pass)) {
        pass.request.is_quiet = true;
        done = fill_cells(&pass, error);
    }
    free(pass.spans);
    if (done && pass.duration == 0)
        return fail(error, "the traces span no time");
    if (done && pass.request.from == pass.request.to)
        return fail(error, "the traces end after %.6g s", timeline->duration);
    return done;
}

bool timeline_make(struct timeline *timeline, const struct run *run,
                   const struct timeline_request *request, struct error *error) {
    return timeline_list_lanes(timeline, run, request, error) &&
           timeline_fill(timeline, run, error);
}

void timeline_free(struct timeline *timeline) {
    thread_sets_free(&timeline->sets);
    array_free(&timeline->lanes);
    array_free(&timeline->subjects);
    free(timeline->cells);
    free(timeline->subject_of);
    free(timeline->origins);
    *timeline = (struct timeline){0};
}

char *timeline_lane_name(const struct timeline *timeline, size_t lane) {
    const struct thread_sets *sets = &timeline->sets;
    struct timeline_lane span = timeline->lanes.items[lane];
    const struct run_thread *first = &sets->list.items[span.first].common;
    const struct run_thread *last = &sets->list.items[span.last].common;
    if (span.first == span.last)
        return thread_set_name(sets, span.first);
    struct buffer name = {0};
    if (sets->run_count > 1)
        buffer_printf(&name, "run %u ", sets->list.items[span.first].run_number);
    if (first->rank != last->rank)
        buffer_printf(&name, "ranks %u-%u", first->rank, last->rank);
    else if (first->thread != last->thread)
        buffer_printf(&name, "rank %u threads %u-%u", first->rank, first->thread, last->thread);
    else
        buffer_printf(&name, "%zu processes", span.last - span.first + 1);
    return buffer_text(&name);
}

bool timeline_find_context(const struct timeline *timeline, const struct run *run, size_t lane,
                           size_t column, uint32_t *context, struct error *error) {
    size_t count = cct_size(&run->dataset.tree);
    uint32_t subject = timeline_cell(timeline, lane, column)->subject;
    uint32_t *keys = allocate(count, sizeof *keys);
    for (uint32_t id = 0; subject && id < count; id++)
        keys[id] = timeline->subject_of[id] == subject ? id : 0;
    struct bin_request request = {run,
                                  keys,
                                  count,
                                  .from = nanoseconds_of(timeline_time(timeline, column)),
                                  .to = nanoseconds_of(timeline_time(timeline, column + 1)),
                                  .columns = 1,

                                  .is_quiet = true};
    struct timeline_bins bins = {0};
    bool done = timeline_bins_fill(&bins, timeline, lane, &request, error);
    struct bin longest = {.key = CCT_ROOT};
    for (size_t i = 0; i < bins.list.count; i++) {
        if (bins.list.items[i].nanoseconds > longest.nanoseconds)
            longest = bins.list.items[i];
    }
    *context = longest.key;
    timeline_bins_free(&bins);
    free(keys);
    return done;
}
