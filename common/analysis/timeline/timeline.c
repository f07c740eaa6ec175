/* The columns depend on when the run starts and ends. Profiles say that, though not always rightly,
 * so the traces are read once on their word, and again if the records prove them wrong. */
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
    uint32_t *keys;                                 /* by context */
    ARRAY(uint32_t) subjects[MOST_TIMELINE_LAYERS]; /* by key */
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
    struct bin_list layers[MOST_TIMELINE_LAYERS];
    ARRAY(struct timeline_cell) cells; /* of a scan */
};

static void list_activities(struct timeline *timeline, const struct run *run) {
    array_extend(&timeline->subjects, activity_count(&run->activities.rules) + 1);
    for (uint32_t context = 0; context < cct_size(&run->dataset.tree); context++)
        timeline->subject_of[context] = traced_activity(run, context) + 1;
}

/* A stack that is not so deep shows its innermost function. */
static void list_functions(struct timeline *timeline, const struct run *run) {
    const struct cct *tree = &run->dataset.tree;
    uint32_t *depths = allocate(cct_size(tree), sizeof *depths);
    array_extend(&timeline->subjects, MAX(run_function_count(run), 1));
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t parent = cct_parent(tree, context);
        uint32_t function = run_shown_function(run, context);
        depths[context] = depths[parent] + (function != 0);
        bool is_shown = function && depths[context] <= timeline->request.depth;
        timeline->subject_of[context] = is_shown ? function : timeline->subject_of[parent];
    }
    free(depths);
}

static void list_rows(struct timeline *timeline, const struct run *run) {
    const struct view *view = timeline->request.view;
    array_extend(&timeline->subjects, MAX(view->rows.count, 1));
    for (uint32_t context = 0; context < cct_size(&run->dataset.tree); context++)
        timeline->subject_of[context] = view->contexts[context].owner;
}

static void list_subjects(struct timeline *timeline, const struct run *run) {
    size_t count = cct_size(&run->dataset.tree);
    const bool *is_wanted = timeline->request.contexts;
    timeline->subject_of = allocate(count, sizeof *timeline->subject_of);
    if (timeline->request.view)
        list_rows(timeline, run);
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

static void number_keys(struct timeline_pass *pass, const struct cct *tree) {
    struct hash_index firsts = {0}; /* of the first context with each key, plus 1 */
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
        for (size_t i = 0; i < pass->count; i++) {
            array_extend(&pass->subjects[i], firsts.used + 1);
            pass->subjects[i].items[firsts.used] = pass->layers[i].subject_of[context];
        }
    }
    pass->request.key_count = pass->subjects[0].count;
    for (size_t i = 0; i < pass->count; i++)
        pass->request.key_count = MAX(pass->request.key_count, pass->layers[i].subjects.count);
    hash_index_free(&firsts);
}

static void drop_untraced_sets(struct timeline *timeline) {
    struct thread_sets *sets = &timeline->sets;
    size_t kept = 0;
    for (size_t i = 0; i < sets->list.count; i++) {
        struct thread_set set = sets->list.items[i];
        bool is_traced = false;
        for (size_t thread = set.first; thread < set.first + set.count; thread++)
            is_traced |= trace_exists(&sets->threads.items[thread]->trace);
        if (is_traced)
            sets->list.items[kept++] = set;
    }
    sets->list.count = kept;
}

/* An odd set parts a lane into as many as three. */
void timeline_share_lanes(struct timeline *timeline, const bool *is_odd) {
    const struct thread_set *sets = timeline->sets.list.items;
    size_t count = timeline->sets.list.count;
    size_t most = timeline->request.most_lanes ? timeline->request.most_lanes : MAX(count, 1);
    for (size_t set = 0; is_odd && set < count; set++)
        most -= is_odd[set] && most > 2 ? 2 : 0;
    most -= count > most && most > 1 && sets[count - 1].is_device; /* the GPUs start a lane */
    size_t size = (count + most - 1) / most;
    timeline->lanes.count = 0;
    for (size_t set = 0; set < count; set++) {
        struct timeline_lane *open = set ? &array_last(&timeline->lanes) : NULL;
        if (open && set - open->first < size && !(is_odd && (is_odd[set] || is_odd[set - 1])) &&
            sets[set].run_number == sets[open->first].run_number &&
            sets[set].is_device == sets[open->first].is_device)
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

/* While one thread of a rank is in MPI, its OpenMP threads wait for that, and outnumber it. */
static void prefer_mpi(const struct timeline *timeline, size_t lane, const struct bin_list *bins,
                       struct timeline_cell *cells) {
    struct timeline_lane span = timeline->lanes.items[lane];
    double step = timeline_time(timeline, 1) - timeline->from;
    double half = step * (double)(span.last - span.first + 1) / 2;
    for (const struct bin *bin = bins->items; bin < bins->items + bins->count; bin++) {
        struct timeline_cell *cell = &cells[bin->column];
        double seconds = (double)bin->nanoseconds / 1e9;
        if (bin->key == ACTIVITY_MPI + 1 && cell->subject == ACTIVITY_OPENMP + 1 &&
            seconds > half) {
            cell->subject = bin->key;
            cell->seconds = seconds;
        }
    }
}

/* Threads that share cores are off them for most of every step. So with CPU time only, a cell is
 * idle if its threads ran for less than half as long as is usual. */
static void weigh_idle_time(const struct timeline *timeline, const struct bin_list *bins,
                            struct timeline_cell *cells) {
    for (const struct bin *bin = bins->items; bin < bins->items + bins->count; bin++) {
        struct timeline_cell *cell = &cells[bin->column];
        double seconds = (double)bin->nanoseconds / 1e9;
        if (bin->key == timeline->idle_subject &&
            cell->percent - seconds < cell->percent * timeline->share_on_cpu / 2) {
            cell->subject = bin->key;
            cell->seconds = seconds;
        }
    }
}

static struct timeline_cell *cells_of(const struct timeline_pass *pass, struct lane_bins *own,
                                      const struct timeline *layer, size_t lane) {
    if (!pass->is_scan)
        return layer->cells + lane * layer->request.columns;
    array_extend(&own->cells, layer->request.columns);
    return own->cells.items;
}

/* A cell's `percent` holds all its traced time, until the end. */
static void fill_cells(const struct timeline *timeline, size_t lane, const struct bin_list *bins,
                       struct timeline_cell *cells) {
    size_t columns = timeline->request.columns;
    uint32_t idle = timeline->share_on_cpu < 1 ? timeline->idle_subject : 0;
    memset(cells, 0, columns * sizeof *cells);
    for (const struct bin *bin = bins->items; bin < bins->items + bins->count; bin++) {
        struct timeline_cell *cell = &cells[bin->column];
        double seconds = (double)bin->nanoseconds / 1e9;
        cell->percent += seconds;
        if (seconds > cell->seconds && bin->key != idle) {
            cell->subject = bin->key;
            cell->seconds = seconds;
        }
    }
    if (idle)
        weigh_idle_time(timeline, bins, cells);
    if (timeline->sets.are_ranks && timeline->request.depth == 0 && !timeline->request.view)
        prefer_mpi(timeline, lane, bins, cells);
    for (struct timeline_cell *cell = cells; cell < cells + columns; cell++)
        cell->percent = cell->subject ? 100 * (cell->seconds / cell->percent) : NAN;
}

/* A GPU is idle for the time that none of its streams takes, also before and after their traces. */
static void count_idle_device(const struct timeline *timeline, size_t lane, struct bin_list *bins) {
    const struct timeline_request *request = &timeline->request;
    struct timeline_lane span = timeline->lanes.items[lane];
    if (!timeline->sets.list.items[span.first].is_device || request->depth || request->view ||
        request->contexts)
        return;
    double step = 1e9 * (timeline_time(timeline, 1) - timeline->from);
    uint64_t whole = (uint64_t)(step * (double)(span.last - span.first + 1));
    uint64_t *busy = allocate(request->columns, sizeof *busy);
    size_t kept = 0;
    for (const struct bin *bin = bins->items; bin < bins->items + bins->count; bin++) {
        if (bin->key == ACTIVITY_WAITING + 1)
            continue;
        busy[bin->column] += bin->nanoseconds;
        bins->items[kept++] = *bin;
    }
    bins->count = kept;
    for (uint32_t column = 0; column < request->columns; column++) {
        if (busy[column] < whole)
            array_push(bins, (struct bin){column, ACTIVITY_WAITING + 1, whole - busy[column]});
    }
    free(busy);
}

static bool fill_lane(void *shared, void *slot, size_t lane, struct error *error) {
    const struct timeline_pass *pass = shared;
    struct lane_bins *own = slot;
    if (!bin_lane(&own->bins, pass->layers, lane, &pass->request, error))
        return false;
    if (pass->count > 1)
        timeline_bins_join(&own->bins);
    for (size_t i = 0; i < pass->count; i++) {
        timeline_bins_list(&own->bins, pass->subjects[i].items, &own->layers[i]);
        count_idle_device(&pass->layers[i], lane, &own->layers[i]);
        fill_cells(&pass->layers[i], lane, &own->layers[i],
                   cells_of(pass, own, &pass->layers[i], lane));
    }
    return true;
}

static bool add_lane_to_subjects(void *shared, void *slot, size_t lane, struct error *error) {
    struct timeline_pass *pass = shared;
    struct lane_bins *own = slot;
    (void)error;
    for (size_t i = 0; i < pass->count; i++) {
        struct timeline *layer = &pass->layers[i];
        const struct bin_list *bins = &own->layers[i];
        for (const struct bin *bin = bins->items; bin < bins->items + bins->count; bin++)
            layer->subjects.items[bin->key].seconds += (double)bin->nanoseconds / 1e9;
        const struct timeline_cell *cells = cells_of(pass, own, layer, lane);
        for (size_t column = 0; column < layer->request.columns; column++)
            layer->subjects.items[cells[column].subject].cells++;
        if (pass->visit)
            pass->visit(layer, lane, cells, pass->argument);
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
    for (size_t i = 0; i < MOST_TIMELINE_LAYERS; i++)
        array_free(&own->layers[i]);
}

static bool fill_lanes(struct timeline_pass *pass, struct error *error) {
    static const struct ordered_work work = {sizeof(struct lane_bins), fill_lane,
                                             add_lane_to_subjects, free_lane_bins};
    unsigned jobs = pass->layers->request.jobs;
    for (struct timeline *layer = pass->layers; layer < pass->layers + pass->count; layer++) {
        for (size_t i = 0; i < layer->subjects.count; i++) {
            layer->subjects.items[i].seconds = 0;
            layer->subjects.items[i].cells = 0;
        }
    }
    return ordered_run_jobs(&work, pass, pass->layers->lanes.count,
                            jobs ? jobs : workers_default_jobs(), error);
}

bool timeline_list_lanes(struct timeline *timeline, const struct run *run,
                         const struct timeline_request *request, struct error *error) {
    *timeline = (struct timeline){.run = run, .request = *request};
    if (!run_require_traces(run, "a timeline", error))
        return false;
    thread_sets_list(&timeline->sets, run, NULL, request->across);
    if (request->across != ACROSS_THREADS)
        thread_sets_part_devices(&timeline->sets);
    drop_untraced_sets(timeline);
    timeline_share_lanes(timeline, NULL);
    return true;
}

static void start_pass(struct timeline_pass *pass, const struct run *run) {
    const struct timeline_request *request = &pass->layers->request;
    size_t runs = (size_t)pass->layers->sets.run_count + 1;
    for (struct timeline *layer = pass->layers; layer < pass->layers + pass->count; layer++) {
        list_subjects(layer, run);
        layer->request.columns = request->columns;
        if (!pass->is_scan)
            layer->cells = allocate(layer->lanes.count * request->columns, sizeof *layer->cells);
        layer->origins = allocate(runs, sizeof *layer->origins);
    }
    pass->request =
        (struct bin_request){run, .columns = request->columns, .is_quiet = request->is_quiet};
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
        array_free(&pass->subjects[i]);
    free(pass->keys);
    free(pass->spans);
}

static bool run_pass(struct timeline_pass pass, const struct run *run, struct error *error) {
    start_pass(&pass, run);
    bool done = fill_lanes(&pass, error);
    if (done && adopt_spans(&pass)) {
        pass.request.is_quiet = true;
        done = fill_lanes(&pass, error);
    }
    done = done && check_window(&pass, error);
    pass_free(&pass);
    return done;
}

bool timeline_fill(struct timeline *layers, size_t count, const struct run *run,
                   struct error *error) {
    return run_pass((struct timeline_pass){layers, count, .is_scan = false}, run, error);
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

void timeline_free(struct timeline *timeline) {
    thread_sets_free(&timeline->sets);
    array_free(&timeline->lanes);
    array_free(&timeline->subjects);
    free(timeline->cells);
    free(timeline->subject_of);
    free(timeline->origins);
    *timeline = (struct timeline){0};
}

struct place timeline_place(const struct timeline *timeline, uint32_t subject) {
    if (subject == 0)
        return place_named("");
    if (timeline->request.view)
        return view_place(timeline->request.view, subject);
    if (timeline->request.depth)
        return run_function_place(timeline->run, subject);
    return place_named(activity_name(&timeline->run->activities.rules, (unsigned)subject - 1));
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
    if (sets->list.items[span.first].is_device)
        buffer_printf(&name, "GPUs of ranks %u-%u", first->rank, last->rank);
    else if (first->rank != last->rank)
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
    struct bin_list list = {0};
    bool done = bin_lane(&bins, timeline, lane, &request, error);
    timeline_bins_list(&bins, NULL, &list);
    struct bin longest = {.key = CCT_ROOT};
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i].nanoseconds > longest.nanoseconds)
            longest = list.items[i];
    }
    array_free(&list);
    *context = longest.key;
    timeline_bins_free(&bins);
    free(keys);
    return done;
}
