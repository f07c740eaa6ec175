#include "analysis/query.h"

#include "analysis/counters.h"
#include "analysis/hot_path.h"
#include "analysis/metric_costs.h"
#include "analysis/ranking.h"
#include "analysis/view.h"

/* What is known of a row's spread over threads when a database holds only their sums. It stores
 * statistics context by context, and those do not add up: a row that joins several contexts has
 * only a mean. The struct borrows the run and owns the rest. */

struct stored_statistics {
    const struct summaries *summaries;
    uint32_t metric;
    struct population population;
    uint32_t *contexts; /* by row: one that opens it; NULL if nothing is known */
};

/* For the leading metric. Returns the number of threads, or 0 if that is unknown. */
static size_t stored_statistics_init(struct stored_statistics *stored,
                                     const struct metric_costs *costs, const struct view *view) {
    const struct run *run = costs->run;
    *stored = (struct stored_statistics){&run->stored, costs->metric,
                                         summaries_population(&run->stored, costs->metric), NULL};
    if (stored->population.sums != SUMS_COUNTED)
        return 0;
    stored->contexts = allocate(view->rows.count, sizeof *stored->contexts);
    for (size_t i = costs->visits.count; i-- > 1;) {
        uint32_t context = costs->visits.items[i].context;
        stored->contexts[view->contexts[context].opens] = context;
    }
    return stored->population.profiles;
}

static void stored_statistics_free(struct stored_statistics *stored) {
    free(stored->contexts);
    stored->contexts = NULL;
}

/* `sum` is the row's inclusive or exclusive cost. What is unknown is NaN. A context that has all of
 * the row's cost has its spread too. Where its two costs are equal, either may be the one whose
 * statistics are stored. */
static struct statistics stored_statistics_of(const struct stored_statistics *stored, uint32_t row,
                                              double sum) {
    const double rounding = 1e-9;
    if (sum == 0)
        return (struct statistics){0};
    struct statistics known = {sum, sum / (double)stored->population.profiles, NAN, NAN, NAN, NAN};
    for (enum summary_part part = 0; stored->contexts[row] && part < SUMMARY_PARTS; part++) {
        const struct accumulator *found =
            summaries_get(stored->summaries, stored->contexts[row], stored->metric, part);
        bool has_spread = isfinite(found->m2) || isfinite(found->greatest);
        if (has_spread && fabs(found->sum - sum) <= rounding * fabs(sum))
            known = population_statistics(&stored->population, found);
    }
    return known;
}

struct query_state {
    const struct query *query;
    struct metric_costs *costs;
    struct result *result;
    enum summary_part part; /* that orders the rows */
    struct row_spread spread;
    bool has_spread;
    struct stored_statistics stored;
};

/* Sums taken in different orders differ in their last bits, but no part may exceed the whole. */
static double within(double part, double total) {
    return fabs(part - total) <= 1e-12 * fabs(total) ? total : part;
}

/* A formula that has no value weighs nothing. */
static double magnitude(double cost) {
    return isnan(cost) ? 0 : fabs(cost);
}

/* A function of a flat profile has no callees in the tree. Its inclusive cost is what the file
 * states, which is the exclusive cost of another metric. */
static bool is_stated(const struct query_state *state, uint32_t key, enum summary_part part) {
    const struct metric_costs *costs = state->costs;
    return part == SUMMARY_INCLUSIVE && state->query->view.kind == VIEW_FUNCTION &&
           !state->query->is_imbalance && !costs->part_name &&
           row_sums_find(&state->result->sums, key, costs->stated);
}

static double sum_of(struct query_state *state, uint32_t key, enum summary_part part) {
    struct metric_costs *costs = state->costs;
    const struct row_sums *sums = &state->result->sums;
    double sum = is_stated(state, key, part)
                     ? metric_costs_value(costs, sums, key, costs->stated, SUMMARY_EXCLUSIVE)
                     : metric_costs_value(costs, sums, key, costs->metric, part);
    return within(sum, state->result->total);
}

static struct statistics statistics_of(struct query_state *state, uint32_t row,
                                       enum summary_part part) {
    static const struct accumulator nothing;
    if (state->stored.contexts)
        return stored_statistics_of(&state->stored, row, sum_of(state, row, part));
    if (!state->has_spread)
        return (struct statistics){NAN, NAN, NAN, NAN, NAN, NAN};
    uint32_t metric = state->costs->metric;
    if (is_stated(state, row, part)) {
        metric = state->costs->stated;
        part = SUMMARY_EXCLUSIVE;
    }
    const struct accumulator *parts = accumulator_table_find(&state->spread.table, row, metric);
    return accumulator_statistics(parts ? &parts[part] : &nothing, state->result->sets.list.count);
}

static struct figures figures_of(struct query_state *state, uint32_t key, enum summary_part part) {
    double sum = sum_of(state, key, part);
    bool has_shares = metric_has_shares(metric_costs_lead(state->costs));
    struct statistics statistics = statistics_of(state, key, part);
    return (struct figures){.sum = sum,
                            .percent = has_shares ? percent_of(sum, state->result->total) : NAN,
                            .mean = statistics.mean,
                            .stddev = statistics.stddev,
                            .min = statistics.min,
                            .max = statistics.max};
}

static void describe_set(const struct thread_sets *sets, size_t position, struct result_row *row) {
    const struct thread_set *set = &sets->list.items[position];
    row->run = set->common.run;
    row->rank = set->common.rank;
    row->thread = sets->are_ranks ? NAN : (double)set->common.thread;
    row->threads = set->common.is_sum ? NAN : (double)set->count;
    row->pid = set->common.pid ? (double)set->common.pid : NAN;
    row->host = set->common.host;
    row->program = set->common.program;
    row->state = set->common.role == THREAD_HELPER ? "idle" : "";
}

static double calls_of(const struct query_state *state, uint32_t key) {
    return row_sums_get(&state->result->sums, key, state->costs->calls, SUMMARY_EXCLUSIVE);
}

static struct result_row *add_row(struct query_state *state, uint32_t key, struct place place) {
    struct result_row row = {
        .place = place,
        .key = key,
        .inclusive = figures_of(state, key, SUMMARY_INCLUSIVE),
        .exclusive = figures_of(state, key, SUMMARY_EXCLUSIVE),
        .calls = calls_of(state, key),
        .enters_mpi = place.activity == ACTIVITY_MPI &&
                      state->result->view.rows.items[place.parent].activity != ACTIVITY_MPI,
    };
    if (within(row.exclusive.sum, row.inclusive.sum) == row.inclusive.sum && row.inclusive.sum != 0)
        row.exclusive = row.inclusive;
    array_push(&state->result->rows, row);
    return &array_last(&state->result->rows);
}

static bool is_selected(const struct query *query, const struct view *view, uint32_t row) {
    const struct pattern *pattern = view_is_flat(query->view.kind) ? query->view.pattern : NULL;
    if (!pattern && !query->needs_source)
        return true;
    struct place place = view_place(view, row);
    if (query->needs_source && !place.line)
        return false;
    if (!pattern || pattern_matches(pattern, place.name))
        return true;
    return query->view.kind != VIEW_FUNCTION && pattern_matches(pattern, place.file);
}

static bool has_cost(struct query_state *state, uint32_t row) {
    struct metric_costs *costs = state->costs;
    enum summary_part part = state->query->needs_own_cost ? SUMMARY_EXCLUSIVE : SUMMARY_INCLUSIVE;
    for (size_t i = 0; i < costs->metrics.count; i++) {
        const struct row_sums *sums = &state->result->sums;
        uint32_t metric = costs->metrics.items[i];
        if (magnitude(metric_costs_value(costs, sums, row, metric, part)) > 0 ||
            magnitude(metric_costs_value(costs, sums, row, metric, SUMMARY_EXCLUSIVE)) > 0)
            return true;
    }
    return calls_of(state, row) != 0;
}

/* NaN leaves the row out. */
static double weight_of(struct query_state *state, uint32_t row) {
    if (!has_cost(state, row) || !is_selected(state->query, &state->result->view, row))
        return NAN;
    if (!state->query->is_imbalance)
        return magnitude(sum_of(state, row, state->part));
    struct statistics statistics = statistics_of(state, row, state->part);
    return statistics.sum != 0 ? statistics.max - statistics.mean : NAN;
}

/* What the threshold is a part of. */
static double whole_of(const struct query_state *state, const struct ranking_request *request) {
    const struct view_request *view = &state->query->view;
    if (!metric_has_shares(metric_costs_lead(state->costs)))
        return 0;
    if (!view_is_tree(view->kind) || !(view->pattern || view->function))
        return magnitude(state->result->total);
    double costliest = 0;
    for (size_t row = 1; row < request->rows->count; row++) {
        if (!request->rows->items[row].parent)
            costliest = fmax(costliest, request->weights[row]);
    }
    return costliest;
}

/* The caller fills in the rows and their weights. */
static struct ranking rank(const struct query_state *state, struct ranking_request request) {
    const struct query *query = state->query;
    request.least = whole_of(state, &request) * query->threshold / 100;
    request.most = query->most;
    request.depth = query->depth;
    request.is_tree = view_is_tree(query->view.kind);
    request.by_name = query->sort == SORT_NAME;
    struct ranking ranking = ranking_make(&request);
    state->result->left_out = ranking.left_out;
    state->result->below_threshold = ranking.too_light;
    return ranking;
}

static void list_rows(struct query_state *state) {
    const struct view *view = &state->result->view;
    double *weights = allocate(view->rows.count, sizeof *weights);
    double *ties = allocate(view->rows.count, sizeof *ties);
    for (uint32_t row = 1; row < view->rows.count; row++) {
        weights[row] = weight_of(state, row);
        ties[row] = magnitude(sum_of(state, row, SUMMARY_INCLUSIVE));
    }
    struct ranking ranking =
        rank(state, (struct ranking_request){&view->rows, weights, .ties = ties});
    for (size_t i = 0; i < ranking.rows.count; i++) {
        uint32_t key = ranking.rows.items[i];
        struct result_row *row = add_row(state, key, view_place(view, key));
        if (!state->query->is_imbalance)
            continue;
        struct statistics statistics = statistics_of(state, key, state->part);
        row->excess = statistics.max - statistics.mean;
        row->excess_percent = percent_of(row->excess, statistics.mean);
        describe_set(&state->result->sets, state->spread.peaks[key][state->part].set, row);
    }
    array_free(&ranking.rows);
    free(weights);
    free(ties);
}

static void list_hot_paths(struct query_state *state) {
    const struct view *view = &state->result->view;
    struct hot_path_request request = {.view = view,
                                       .inclusive = allocate(view->rows.count, sizeof(double)),
                                       .exclusive = allocate(view->rows.count, sizeof(double)),
                                       .threshold = state->query->threshold,
                                       .depth = state->query->depth};
    for (uint32_t row = 1; row < view->rows.count; row++) {
        request.inclusive[row] = magnitude(sum_of(state, row, SUMMARY_INCLUSIVE));
        request.exclusive[row] = magnitude(sum_of(state, row, SUMMARY_EXCLUSIVE));
    }
    struct hot_paths paths = hot_paths_find(&request);
    for (size_t i = 0; i < paths.count; i++)
        add_row(state, paths.items[i], view_place(view, paths.items[i]));
    if (state->query->most)
        hot_path_thin(state->result, state->query->most);
    array_free(&paths);
    free(request.inclusive);
    free(request.exclusive);
}

static bool list_sets(struct query_state *state, struct error *error) {
    struct result *result = state->result;
    const struct thread_sets *sets = &result->sets;
    const uint32_t only_row = 1;
    row_sums_free(&result->sums);
    if (result->view.rows.count > only_row &&
        !tally_row_by_set(state->costs, &result->view, only_row, sets, &result->sums, error))
        return false;
    /* A ranking never shows row 0, so there the sets count from 1. */
    struct rows places = {0};
    rows_add_place(&places, place_named(""));
    double *weights = allocate(sets->list.count + 1, sizeof *weights);
    struct accumulator all = {0};
    for (uint32_t set = 0; set < sets->list.count; set++) {
        double sum = sum_of(state, set, state->part);
        rows_add_place(&places, place_named(view_keep(&result->view, thread_set_name(sets, set))));
        weights[set + 1] = magnitude(sum);
        if (!isnan(sum))
            accumulator_add(&all, sum);
    }
    result->set_mean = accumulator_statistics(&all, sets->list.count).mean;
    struct ranking ranking = rank(state, (struct ranking_request){&places, .weights = weights});
    for (size_t i = 0; i < ranking.rows.count; i++) {
        uint32_t set = ranking.rows.items[i] - 1;
        struct result_row *row = add_row(state, set, rows_place(&places, set + 1));
        describe_set(sets, set, row);
        row->excess = sum_of(state, set, state->part) - result->set_mean;
        row->excess_percent = percent_of(row->excess, result->set_mean);
    }
    array_free(&ranking.rows);
    rows_free(&places);
    free(weights);
    return true;
}

static int compare_split_rows(const void *left, const void *right, void *argument) {
    const uint64_t *order_of_key = argument;
    const struct result_row *a = left;
    const struct result_row *b = right;
    if (order_of_key[a->key] != order_of_key[b->key])
        return COMPARE(order_of_key[a->key], order_of_key[b->key]);
    return COMPARE(a->key, b->key);
}

/* Each pair of a listed row and a set gets a new key in the sums. A table has the sets of one row
 * together, and a tree comes whole for each set. */
static bool split_rows(struct query_state *state, struct error *error) {
    struct result *result = state->result;
    const struct view *view = &result->view;
    uint32_t *order_of_row = allocate(view->rows.count, sizeof *order_of_row); /* from 1 */
    for (uint32_t i = 0; i < result->rows.count; i++)
        order_of_row[result->rows.items[i].key] = i + 1;
    result->rows.count = 0;
    row_sums_free(&result->sums);
    thread_sets_list(&result->sets, state->costs->run, state->costs->wanted, state->query->across);
    struct id_map keys = {0}; /* from set and row */
    struct tally_plan plan = tally_plan_make(state->costs, view);
    struct tally tally = {0};
    bool done = true;
    for (uint64_t set = 0; done && set < result->sets.list.count; set++) {
        done = tally_thread_set(&tally, &plan, &result->sets, set, error);
        for (size_t i = 0; done && i < tally.sums.count; i++) {
            const struct row_cost *cost = &tally.sums.items[i];
            if (!order_of_row[cost->row])
                continue;
            uint32_t key = id_map_number(&keys, set << 32 | cost->row, NULL);
            memcpy(row_sums_at(&result->sums, key, cost->metric), cost->parts, sizeof cost->parts);
        }
    }
    uint64_t *order_of_key = allocate(keys.entries.count + 1, sizeof *order_of_key);
    for (uint32_t key = 1; key <= keys.entries.count; key++) {
        uint64_t pair = keys.entries.items[key - 1].key;
        order_of_key[key] = order_of_row[(uint32_t)pair];
        if (view_is_tree(state->query->view.kind))
            order_of_key[key] |= pair >> 32 << 32;
        if (has_cost(state, key))
            describe_set(&result->sets, pair >> 32,
                         add_row(state, key, view_place(view, (uint32_t)pair)));
    }
    array_reserve(&result->rows, 1);
    qsort_r(result->rows.items, result->rows.count, sizeof *result->rows.items, compare_split_rows,
            order_of_key);
    tally_free(&tally);
    tally_plan_free(&plan);
    id_map_free(&keys);
    free(order_of_key);
    free(order_of_row);
    return done;
}

static bool find_spread(struct query_state *state, struct error *error) {
    const struct query *query = state->query;
    const struct metric_costs *costs = state->costs;
    const struct metric *metric = metric_costs_lead(costs);
    if (query->is_imbalance && metric_is_derived(metric))
        return fail(error, "'%s' is a formula over sums, and has no imbalance", metric->name);
    if (!query->has_statistics || !costs->run->keeps_values || metric_is_derived(metric))
        return true;
    struct result *result = state->result;
    if (!thread_sets_are_known(costs->run, query->across)) {
        if (query->across == ACROSS_THREADS)
            result->summed_threads = stored_statistics_init(&state->stored, costs, &result->view);
        return true;
    }
    state->has_spread = true;
    thread_sets_list(&result->sets, costs->run, costs->operands, query->across);
    return tally_spread(costs, &result->view, &result->sets, &state->spread, error);
}

static bool answer(struct query_state *state, struct error *error) {
    const struct query *query = state->query;
    struct metric_costs *costs = state->costs;
    struct result *result = state->result;
    enum view_kind kind = query->view.kind;
    if (costs->metric == NO_METRIC) {
        counters_list(result, costs->run, query);
        return true;
    }
    enum across across = kind == VIEW_RANK     ? ACROSS_RANKS
                         : kind == VIEW_THREAD ? ACROSS_THREADS
                                               : query->across;
    if (!thread_sets_are_known(costs->run, across) &&
        (view_lists_threads(kind) || query->is_imbalance || query->is_by_set))
        return fail(
            error,
            "the input holds only sums over threads, so the cost of each %sthread cannot be known",
            costs->run->has_sums_of_ranks ? "rank or " : "");
    result->total = query->whole;
    if (query->whole == 0)
        result->total =
            metric_costs_value(costs, &result->sums, 0, costs->metric, SUMMARY_INCLUSIVE);
    if (view_lists_threads(kind)) {
        thread_sets_list(&result->sets, costs->run, costs->operands, across);
        return list_sets(state, error);
    }
    if (query->is_hot_path) {
        list_hot_paths(state);
        return true;
    }
    if (!find_spread(state, error))
        return false;
    list_rows(state);
    return !query->is_by_set || split_rows(state, error);
}

static const char *keep_words(struct result *result, const struct row_mix *mix,
                              void (*add)(struct buffer *, const struct row_mix *)) {
    struct buffer text = {0};
    add(&text, mix);
    return view_keep(&result->view, buffer_text(&text));
}

/* They are of all threads together, so a row of one rank or thread has none. */
static void add_mixes(const struct query *query, const struct metric_costs *costs,
                      struct result *result) {
    uint32_t *keys = allocate(result->rows.count + 1, sizeof *keys);
    for (size_t i = 0; i < result->rows.count; i++)
        keys[i + 1] = result->rows.items[i].key;
    struct row_mix *mixes =
        !query->is_by_set && costs_have_mixes(costs)
            ? row_mixes_find(costs, &result->view, &result->sums, keys, result->rows.count + 1)
            : NULL;
    result->mix = mixes ? mixes[0] : unknown_mix;
    for (size_t i = 0; i < result->rows.count; i++) {
        struct result_row *row = &result->rows.items[i];
        row->mix = mixes ? mixes[i + 1] : unknown_mix;
        row->vectors = mixes ? keep_words(result, &row->mix, row_mix_add_vectors) : "";
        row->remark = mixes ? keep_words(result, &row->mix, row_mix_add_remark) : "";
        row->vector_kind = row_mix_kind(&row->mix);
    }
    free(mixes);
    free(keys);
}

bool query_run(const struct query *query, struct metric_costs *costs, struct result *result,
               struct error *error) {
    *result = (struct result){0};
    struct view_request request = query->view;
    if (view_is_flat(request.kind))
        request.pattern = NULL;
    view_build(&result->view, costs->run, &costs->visits, &request);
    result->sums = tally_sums(costs, &result->view);
    struct query_state state = {query, costs, result, .part = query_sorted_part(query)};
    bool done = answer(&state, error);
    if (done && view_has_mixes(request.kind))
        add_mixes(query, costs, result);
    row_spread_free(&state.spread);
    stored_statistics_free(&state.stored);
    return done;
}

void result_drop_view(struct result *result) {
    struct row_sums listed = {0};
    for (uint32_t metric = 0; metric < result->sums.index.columns.count; metric++) {
        for (size_t i = 0; i < result->rows.count; i++) {
            uint32_t key = result->rows.items[i].key;
            const double *parts = row_sums_find(&result->sums, key, metric);
            if (parts)
                memcpy(row_sums_at(&listed, key, metric), parts, SUMMARY_PARTS * sizeof *parts);
        }
    }
    row_sums_free(&result->sums);
    result->sums = listed;
    rows_free(&result->view.rows);
    free(result->view.contexts);
    result->view.contexts = NULL;
}

void result_free(struct result *result) {
    array_free(&result->rows);
    thread_sets_free(&result->sets);
    view_free(&result->view);
    row_sums_free(&result->sums);
}
