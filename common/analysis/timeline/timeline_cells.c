/* Fills a timeline's cells from the traces. The columns depend on when the run starts and ends.
 * Profiles say that, though not always rightly, so the traces are read once on their word, and
 * again if the records prove them wrong. */
#include "analysis/timeline/timeline.h"

#include "analysis/timeline/timeline_bins.h"
#include "base/workers.h"
#include "cct/placeholder.h"

#include <math.h>

static bool bin_lane(struct timeline_bins *bins, const struct timeline *timeline, size_t lane,
                     const struct bin_request *request, struct error *error) {
    const struct thread_sets *sets = &timeline->sets;
    const struct thread_set *first = &sets->list.items[timeline->lanes.items[lane].first];
    const struct thread_set *last = &sets->list.items[timeline->lanes.items[lane].last];
    timeline_bins_start(bins, request, timeline->origins[first->run_number]);
    for (size_t i = first->first; i < last->first + last->count; i++) {
        const struct run_thread *thread = sets->threads.items[i];
        if (trace_exists(&thread->trace) && !timeline_bins_add(bins, thread, error))
            return false;
    }
    return true;
}

/* One reading of the traces fills all layers. Contexts have the same key if they have the same
 * subject in each. */
struct timeline_pass {
    struct timeline *layers;
    size_t count;
    uint32_t *keys; /* by context */
    ARRAY(uint32_t) subjects_of_keys[MOST_TIMELINE_LAYERS];
    size_t most_subjects; /* of a layer */
    struct bin_request request;
    struct time_span *spans; /* by run number: what the records have shown */
    uint64_t duration;       /* as assumed */

    /* Only of a scan, which keeps the cells of no lane once it has visited them. */
    bool is_scan;
    lane_visitor *visit; /* or NULL */
    void *argument;
};

struct lane_bins {
    struct timeline_bins bins;
    uint64_t *sums;                    /* by subject; zero but while a cell is made */
    ARRAY(uint32_t) subjects;          /* of the bins of that cell */
    struct bin_list totals;            /* of the lane, by key */
    double idle[MOST_TIMELINE_LAYERS]; /* the nanoseconds of it that a GPU's traces lack */
    ARRAY(struct timeline_cell) cells; /* of a scan */
};

static void list_activities(struct timeline *timeline, const struct run *run) {
    timeline->subjects.count = activity_count(&run->activities.rules) + 1;
    for (uint32_t context = 0; context < cct_size(&run->dataset.tree); context++)
        timeline->subject_of[context] = traced_activity(run, context) + 1;
}

/* A stack that is not so deep shows its innermost function. */
static void list_functions(struct timeline *timeline, const struct run *run) {
    const struct cct *tree = &run->dataset.tree;
    uint32_t *depths = allocate(cct_size(tree), sizeof *depths);
    timeline->subjects.count = run_function_count(run);
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t parent = cct_parent(tree, context);
        uint32_t function = run_shown_function(run, context);
        depths[context] = depths[parent] + (function != 0);
        bool is_shown = function && depths[context] <= timeline->request.depth;
        timeline->subject_of[context] = is_shown ? function : timeline->subject_of[parent];
    }
    free(depths);
}

static void list_paths(struct timeline *timeline, const struct run *run) {
    const struct cct *tree = &run->dataset.tree;
    struct cct paths; /* with functions in place of scopes */
    cct_init(&paths, NULL);
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t caller = timeline->subject_of[cct_parent(tree, context)];
        uint32_t function = run_shown_function(run, context);
        timeline->subject_of[context] = function ? cct_child(&paths, caller, function) : caller;
    }
    timeline->subjects.count = cct_size(&paths);
    cct_free(&paths);
}

static void list_subjects(struct timeline *timeline, const struct run *run) {
    size_t count = cct_size(&run->dataset.tree);
    const bool *is_wanted = timeline->request.contexts;
    timeline->subject_of = allocate(count, sizeof *timeline->subject_of);
    if (timeline->request.has_paths)
        list_paths(timeline, run);
    else if (timeline->request.depth)
        list_functions(timeline, run);
    else
        list_activities(timeline, run);
    timeline->idle_subject = is_wanted && !is_wanted[CCT_ROOT] ? 0 : timeline->subject_of[CCT_ROOT];
    for (uint32_t context = 0; context < count; context++) {
        if (is_wanted && !is_wanted[context])
            timeline->subject_of[context] = 0;
        if (scope_is_idle(cct_scope(&run->dataset.tree, context)))
            timeline->idle_subject = timeline->subject_of[context];
    }
    timeline->share_on_cpu = run_share_on_cpu(run);
}

static bool have_same_subjects(const struct timeline_pass *pass, uint32_t a, uint32_t b) {
    for (const struct timeline *layer = pass->layers; layer < pass->layers + pass->count; layer++) {
        if (layer->subject_of[a] != layer->subject_of[b])
            return false;
    }
    return true;
}

static uint32_t hash_of_subjects(const struct timeline_pass *pass, uint32_t context) {
    uint32_t hash = 0;
    for (size_t i = 0; i < pass->count; i++)
        hash = hash_pair(hash, pass->layers[i].subject_of[context]);
    return hash;
}

static void add_key(struct timeline_pass *pass, uint32_t context) {
    for (size_t i = 0; i < pass->count; i++)
        array_push(&pass->subjects_of_keys[i], pass->layers[i].subject_of[context]);
    pass->request.key_count++;
}

static void number_keys(struct timeline_pass *pass, const struct cct *tree) {
    struct hash_index firsts = {0}; /* of the first context with each key, plus 1 */
    add_key(pass, CCT_ROOT);        /* key 0 is none */
    pass->request.keys = pass->keys = allocate(cct_size(tree), sizeof *pass->keys);
    for (uint32_t context = 0; context < cct_size(tree); context++) {
        uint32_t hash = hash_of_subjects(pass, context);
        struct hash_slot *slot = hash_index_first(&firsts, hash);
        while (slot->id && !(slot->hash == hash && have_same_subjects(pass, context, slot->id - 1)))
            slot = hash_index_next(&firsts, slot);
        if (slot->id) {
            pass->keys[context] = pass->keys[slot->id - 1];
            continue;
        }
        hash_index_fill(&firsts, slot, hash, context + 1);
        pass->keys[context] = (uint32_t)firsts.used;
        add_key(pass, context);
    }
    hash_index_free(&firsts);
}

static void take_stated_spans(const struct timeline *timeline, struct time_span *spans) {
    const struct thread_sets *sets = &timeline->sets;
    for (const struct thread_set *set = sets->list.items; set < sets->list.items + sets->list.count;
         set++) {
        for (size_t i = set->first; i < set->first + set->count; i++) {
            const struct run_thread *thread = sets->threads.items[i];
            if (trace_exists(&thread->trace))
                time_span_widen(&spans[set->run_number], trace_stated_span(&thread->trace));
        }
    }
}

/* Takes over the spans, and empties them. Returns whether they differ from those assumed before. */
static bool adopt_spans(struct timeline_pass *pass) {
    struct timeline *timeline = pass->layers;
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
    for (struct timeline *layer = pass->layers; layer < pass->layers + pass->count; layer++) {
        memmove(layer->origins, timeline->origins,
                ((size_t)timeline->sets.run_count + 1) * sizeof *layer->origins);
        layer->duration = (double)duration / 1e9;
        layer->from = (double)pass->request.from / 1e9;
        layer->to = (double)pass->request.to / 1e9;
    }
    return have_changed;
}

static bool shows_activities(const struct timeline *timeline) {
    return timeline->request.depth == 0 && !timeline->request.has_paths;
}

/* The nanoseconds of a column, for each rank or thread of a lane. */
static double time_of_cell(const struct timeline *timeline, size_t lane) {
    struct timeline_lane span = timeline->lanes.items[lane];
    double step = 1e9 * (timeline_time(timeline, 1) - timeline->from);
    return step * (double)(span.last - span.first + 1);
}

/* Gives the subject with most time, the first of equals, and leaves their sums zero. */
static struct bin take_longest(uint64_t *sums, const uint32_t *subjects, size_t count) {
    struct bin longest = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t sum = sums[subjects[i]];
        sums[subjects[i]] = 0;
        longest.key = sum > longest.nanoseconds ? subjects[i] : longest.key;
        longest.nanoseconds = MAX(sum, longest.nanoseconds);
    }
    return longest;
}

static struct timeline_cell make_cell(const struct timeline_pass *pass, struct lane_bins *own,
                                      const struct timeline *layer, size_t lane, size_t column) {
    const struct bin_list bins = own->bins.columns.items[column];
    const uint32_t *subject_of_key = pass->subjects_of_keys[layer - pass->layers].items;
    const struct thread_sets *sets = &pass->layers->sets;
    bool has_activities = shows_activities(layer);
    bool is_device = has_activities && !layer->request.contexts &&
                     sets->list.items[layer->lanes.items[lane].first].is_device;
    uint64_t *sums = own->sums;
    uint32_t *subjects = own->subjects.items;
    uint64_t all = 0;
    for (size_t i = 0; i < bins.count; i++) {
        subjects[i] = subject_of_key[bins.items[i].key];
        sums[subjects[i]] += bins.items[i].nanoseconds;
        all += bins.items[i].nanoseconds;
    }
    all -= sums[0];
    struct bin idle = {layer->share_on_cpu < 1 ? layer->idle_subject : 0, 0};
    struct bin waiting = {ACTIVITY_WAITING + 1, is_device ? sums[ACTIVITY_WAITING + 1] : 0};
    struct bin mpi = {ACTIVITY_MPI + 1, has_activities ? sums[ACTIVITY_MPI + 1] : 0};
    idle.nanoseconds = sums[idle.key];
    sums[0] = sums[is_device ? waiting.key : idle.key] = 0;
    struct bin shown = take_longest(sums, subjects, bins.count);
    /* A GPU is idle for the time that none of its streams takes, also outside their traces. */
    if (is_device) {
        uint64_t busy = all - waiting.nanoseconds;
        all = MAX((uint64_t)time_of_cell(layer, lane), busy);
        own->idle[layer - pass->layers] += (double)(all - busy) - (double)waiting.nanoseconds;
        waiting.nanoseconds = all - busy;
        idle = idle.key == waiting.key ? waiting : idle;
        shown = !idle.key && waiting.nanoseconds > shown.nanoseconds ? waiting : shown;
    }
    /* Threads that share cores are off them for most of every step. So with CPU time only, a cell
     * is idle if its threads ran for less than half as long as is usual. */
    if (idle.key && (double)(all - idle.nanoseconds) < (double)all * layer->share_on_cpu / 2)
        shown = idle;
    /* While one thread of a rank is in MPI, its OpenMP threads wait for that, and outnumber it. */
    else if (sets->are_ranks && has_activities && shown.key == ACTIVITY_OPENMP + 1 &&
             (double)mpi.nanoseconds > time_of_cell(layer, lane) / 2)
        shown = mpi;
    double nanoseconds = (double)(int64_t)shown.nanoseconds;
    return (struct timeline_cell){shown.key, nanoseconds / 1e9,
                                  shown.key ? 100 * (nanoseconds / (double)(int64_t)all) : NAN};
}

static bool fill_lane(void *shared, void *slot, size_t lane, struct error *error) {
    const struct timeline_pass *pass = shared;
    struct lane_bins *own = slot;
    if (!own->sums)
        own->sums = allocate(pass->most_subjects, sizeof *own->sums);
    if (!bin_lane(&own->bins, pass->layers, lane, &pass->request, error))
        return false;
    array_extend(&own->cells, pass->request.columns);
    memset(own->idle, 0, sizeof own->idle);
    for (size_t column = 0; column < pass->request.columns; column++) {
        size_t bin_count = timeline_bins_column(&own->bins, column)->count;
        array_reserve(&own->subjects, bin_count);
        for (size_t i = 0; i < pass->count; i++) {
            const struct timeline *layer = &pass->layers[i];
            struct timeline_cell cell = make_cell(pass, own, layer, lane, column);
            if (pass->is_scan)
                own->cells.items[column] = cell;
            else
                layer->cells[lane * pass->request.columns + column] =
                    (struct kept_cell){cell.subject, (float)cell.percent};
        }
    }
    timeline_bins_total(&own->bins, &own->totals);
    return true;
}

static bool add_lane_to_subjects(void *shared, void *slot, size_t lane, struct error *error) {
    struct timeline_pass *pass = shared;
    struct lane_bins *own = slot;
    (void)error;
    for (size_t i = 0; i < pass->count; i++) {
        struct timeline *layer = &pass->layers[i];
        for (size_t at = 0; at < own->totals.count; at++) {
            struct bin total = own->totals.items[at];
            layer->subjects.items[pass->subjects_of_keys[i].items[total.key]].seconds +=
                (double)total.nanoseconds / 1e9;
        }
        layer->subjects.items[0].seconds = 0;
        if (own->idle[i] != 0)
            layer->subjects.items[ACTIVITY_WAITING + 1].seconds += own->idle[i] / 1e9;
        for (size_t column = 0; column < layer->request.columns; column++) {
            uint32_t subject = pass->is_scan ? own->cells.items[column].subject
                                             : timeline_cell(layer, lane, column)->subject;
            layer->subjects.items[subject].cells++;
        }
        if (pass->visit)
            pass->visit(layer, lane, own->cells.items, pass->argument);
    }
    const struct timeline *first = pass->layers;
    uint32_t run_number = first->sets.list.items[first->lanes.items[lane].first].run_number;
    time_span_widen(&pass->spans[run_number], own->bins.span);
    return true;
}

static void free_lane_bins(void *slot) {
    struct lane_bins *own = slot;
    timeline_bins_free(&own->bins);
    array_free(&own->cells);
    array_free(&own->subjects);
    array_free(&own->totals);
    free(own->sums);
}

static bool fill_lanes(struct timeline_pass *pass, struct error *error) {
    static const struct ordered_work work = {sizeof(struct lane_bins), fill_lane,
                                             add_lane_to_subjects, .free_slot = free_lane_bins};
    unsigned jobs = pass->layers->request.jobs;
    for (struct timeline *layer = pass->layers; layer < pass->layers + pass->count; layer++) {
        free(layer->subjects.items);
        layer->subjects.items = allocate(layer->subjects.count, sizeof *layer->subjects.items);
    }
    return ordered_run_jobs(&work, pass, pass->layers->lanes.count, workers_jobs_for(jobs), error);
}

static void start_pass(struct timeline_pass *pass, const struct run *run) {
    const struct timeline_request *request = &pass->layers->request;
    size_t runs = (size_t)pass->layers->sets.run_count + 1;
    for (struct timeline *layer = pass->layers; layer < pass->layers + pass->count; layer++) {
        list_subjects(layer, run);
        pass->most_subjects = MAX(pass->most_subjects, layer->subjects.count);
        layer->request.columns = request->columns;
        while (layer->lanes.count < pass->layers->lanes.count) {
            struct timeline_lane lane = pass->layers->lanes.items[layer->lanes.count];
            array_push(&layer->lanes, lane);
        }
        if (!pass->is_scan)
            layer->cells = allocate(layer->lanes.count * request->columns, sizeof *layer->cells);
        layer->origins = allocate(runs, sizeof *layer->origins);
    }
    pass->request.run = run;
    pass->request.columns = request->columns;
    pass->request.is_quiet = request->is_quiet;
    pass->spans = allocate(runs, sizeof *pass->spans);
    number_keys(pass, &run->dataset.tree);
    take_stated_spans(pass->layers, pass->spans);
    adopt_spans(pass);
}

static bool check_window(const struct timeline_pass *pass, struct error *error) {
    if (pass->duration == 0)
        return fail(error, "the traces span no time");
    return pass->request.from < pass->request.to ||
           fail(error, "the traces end after %.6g s", pass->layers->duration);
}

static void pass_free(struct timeline_pass *pass) {
    for (size_t i = 0; i < pass->count; i++)
        array_free(&pass->subjects_of_keys[i]);
    free(pass->keys);
    free(pass->spans);
}

static bool run_pass(struct timeline_pass pass, const struct run *run, struct error *error) {
    start_pass(&pass, run);
    bool done = fill_lanes(&pass, error);
    if (done && adopt_spans(&pass)) {
        pass.request.is_quiet = true;
        pass.request.listener.take = NULL;
        done = fill_lanes(&pass, error);
    }
    done = done && check_window(&pass, error);
    pass_free(&pass);
    return done;
}

bool timeline_fill(struct timeline *layers, size_t count, struct trace_listener listener,
                   struct error *error) {
    struct timeline_pass pass = {layers, count, .request.listener = listener};
    return run_pass(pass, layers->run, error);
}

bool timeline_scan(struct timeline *timeline, const struct run *run, lane_visitor *visit,
                   void *argument, struct error *error) {
    struct timeline_pass pass = {timeline, 1, .is_scan = true, .visit = visit,
                                 .argument = argument};
    return run_pass(pass, run, error);
}

/* A first reading, into one column, finds the true spans. */
bool timeline_scan_once(struct timeline *timeline, const struct run *run, lane_visitor *visit,
                        void *argument, struct error *error) {
    struct timeline_pass pass = {timeline, 1, .is_scan = true, .argument = argument};
    size_t columns = timeline->request.columns;
    timeline->request.columns = 1;
    start_pass(&pass, run);
    bool done = fill_lanes(&pass, error);
    adopt_spans(&pass);
    timeline->request.columns = pass.request.columns = columns;
    pass.request.is_quiet = true;
    pass.visit = visit;
    done = done && check_window(&pass, error) && fill_lanes(&pass, error);
    pass_free(&pass);
    return done;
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
    bool done = bin_lane(&bins, timeline, lane, &request, error);
    const struct bin_list *list = timeline_bins_column(&bins, 0);
    struct bin longest = {.key = CCT_ROOT};
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].nanoseconds > longest.nanoseconds)
            longest = list->items[i];
    }
    *context = longest.key;
    timeline_bins_free(&bins);
    free(keys);
    return done;
}
