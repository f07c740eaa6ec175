#include "analysis/findings.h"

#include "analysis/census.h"
#include "analysis/counters.h"
#include "analysis/hot_path.h"
#include "analysis/ranking.h"
#include "analysis/tally.h"
#include "cct/placeholder.h"

#include <math.h>

struct search {
    struct findings *findings;
    struct inquiry *inquiry;
    const struct question *question;
    struct accumulator_table sums; /* keyed by row */
    struct units units;
    struct spread spread;
    bool has_spread;
};

/* Sums taken in different orders differ in their last bits, but no part may exceed the whole. */
static double within(double part, double total) {
    return fabs(part - total) <= 1e-12 * fabs(total) ? total : part;
}

static enum summary_part sorted_part(const struct question *question) {
    bool is_tree = view_is_tree(question->view.kind);
    return is_tree || question->sort == SORT_INCLUSIVE ? SUMMARY_INCLUSIVE : SUMMARY_EXCLUSIVE;
}

static double sum_of(struct search *search, uint32_t row, enum summary_part part) {
    return within(inquiry_value(search->inquiry, &search->sums, row, part),
                  search->findings->total);
}

static double size_of(struct search *search, uint32_t row) {
    return row ? fmax(fabs(sum_of(search, row, SUMMARY_INCLUSIVE)), 0) : 0;
}

static struct statistics statistics_of(const struct search *search, uint32_t row,
                                       enum summary_part part) {
    static const struct accumulator nothing;
    if (!search->has_spread)
        return (struct statistics){NAN, NAN, NAN, NAN, NAN, NAN};
    const struct accumulator *parts =
        accumulator_table_find(&search->spread.table, row, search->inquiry->metric);
    return accumulator_statistics(parts ? &parts[part] : &nothing, search->units.list.count);
}

static struct figures figures_of(struct search *search, uint32_t row, enum summary_part part) {
    double sum = sum_of(search, row, part);
    double total = inquiry_has_shares(search->inquiry) ? search->findings->total : 0;
    struct statistics statistics = statistics_of(search, row, part);
    return (struct figures){
        sum,           percent_of(sum, total), statistics.mean, statistics.stddev, statistics.min,
        statistics.max};
}

static void name_unit(const struct search *search, size_t id, struct finding *finding) {
    const struct unit *unit = &search->units.list.items[id];
    finding->rank = unit->common.rank;
    finding->thread = search->findings->is_across_ranks ? NAN : (double)unit->common.thread;
    finding->threads = (double)unit->count;
    finding->pid = unit->common.pid ? (double)unit->common.pid : NAN;
    finding->host = unit->common.host;
    finding->program = unit->common.program;
    finding->state = unit->common.is_idle ? "idle" : "";
}

static double calls_of(const struct search *search, uint32_t row) {
    const struct accumulator *parts =
        accumulator_table_find(&search->sums, row, search->inquiry->calls);
    return parts ? parts[SUMMARY_EXCLUSIVE].sum : 0;
}

static struct finding *add_finding(struct search *search, uint32_t row, struct place place) {
    struct finding finding = {
        .place = place,
        .inclusive = figures_of(search, row, SUMMARY_INCLUSIVE),
        .exclusive = figures_of(search, row, SUMMARY_EXCLUSIVE),
        .calls = calls_of(search, row),
    };
    if (within(finding.exclusive.sum, finding.inclusive.sum) == finding.inclusive.sum &&
        finding.inclusive.sum != 0)
        finding.exclusive = finding.inclusive;
    array_push(&search->findings->list, finding);
    return &array_last(&search->findings->list);
}

static bool is_selected(const struct question *question, const struct place *place) {
    const regex_t *pattern = view_is_flat(question->view.kind) ? question->view.pattern : NULL;
    if (question->needs_source && !place->line)
        return false;
    if (!pattern || pattern_matches(pattern, place->name))
        return true;
    return question->view.kind != VIEW_FUNCTION && pattern_matches(pattern, place->file);
}

static double weight_of(struct search *search, uint32_t row) {
    enum summary_part part = sorted_part(search->question);
    double inclusive = sum_of(search, row, SUMMARY_INCLUSIVE);
    double exclusive = sum_of(search, row, SUMMARY_EXCLUSIVE);
    bool has_own_cost = fabs(exclusive) > 0 || calls_of(search, row) != 0;
    bool has_cost = has_own_cost || (fabs(inclusive) > 0 && !search->question->needs_own_cost);
    if (!has_cost || !is_selected(search->question, &search->findings->view.rows.items[row]))
        return NAN;
    if (!search->question->is_imbalance)
        return fmax(fabs(part == SUMMARY_INCLUSIVE ? inclusive : exclusive), 0);
    struct statistics statistics = statistics_of(search, row, part);
    return statistics.sum != 0 ? statistics.max - statistics.mean : NAN;
}

static struct ranking rank(const struct search *search, const struct place *rows, double *weights,
                           const double *ties, size_t count) {
    const struct question *question = search->question;
    double whole = search->findings->total;
    if (view_is_tree(question->view.kind) && question->view.pattern) {
        whole = 0;
        for (size_t row = 1; row < count; row++)
            whole = rows[row].parent ? whole : fmax(whole, weights[row]);
    }
    bool has_threshold = inquiry_has_shares(search->inquiry) && !isnan(whole);
    struct ranking ranking = ranking_make(&(struct ranking_request){
        .rows = rows,
        .weights = weights,
        .ties = ties,
        .count = count,
        .least = has_threshold ? fabs(whole) * question->threshold / 100 : 0,
        .most = question->most,
        .depth = question->depth,
        .is_tree = view_is_tree(question->view.kind),
        .by_name = question->sort == SORT_NAME,
    });
    search->findings->left_out = ranking.left_out;
    free(weights);
    return ranking;
}

static void list_rows(struct search *search) {
    const struct view *view = &search->findings->view;
    enum summary_part part = sorted_part(search->question);
    double *weights = allocate(view->rows.count, sizeof *weights);
    double *ties = allocate(view->rows.count, sizeof *ties);
    for (uint32_t row = 1; row < view->rows.count; row++) {
        weights[row] = weight_of(search, row);
        ties[row] = size_of(search, row);
    }
    struct ranking ranking = rank(search, view->rows.items, weights, ties, view->rows.count);
    free(ties);
    for (size_t i = 0; i < ranking.rows.count; i++) {
        uint32_t row = ranking.rows.items[i];
        struct finding *finding = add_finding(search, row, view->rows.items[row]);
        if (!search->question->is_imbalance)
            continue;
        struct statistics statistics = statistics_of(search, row, part);
        finding->excess = statistics.max - statistics.mean;
        finding->excess_percent = percent_of(finding->excess, statistics.mean);
        name_unit(search, search->spread.peaks[row][part], finding);
    }
    array_free(&ranking.rows);
}

/* Follows the heaviest callee for as long as it outweighs its caller's own cost. */
static void follow_heaviest(struct search *search, const uint32_t *heaviest, uint32_t start) {
    double least = size_of(search, start) * search->question->threshold / 100;
    for (uint32_t row = start; row; row = heaviest[row]) {
        struct place place = search->findings->view.rows.items[row];
        double own = add_finding(search, row, place)->exclusive.sum;
        if (size_of(search, heaviest[row]) < fmax(fabs(own), least) ||
            place.depth + 1 == search->question->depth)
            break;
    }
}

/* Workers that spin can outweigh the main thread, and a main thread can do nothing but wait for
 * its workers. So each kind of thread that matters gets a path. */
static void list_hot_paths(struct search *search) {
    static const enum entry_point entries[] = {ENTRY_MAIN_THREAD, ENTRY_APPLICATION_THREAD};
    const double least_share = 0.1;
    const struct view *view = &search->findings->view;
    uint32_t *heaviest = allocate(view->rows.count, sizeof *heaviest);
    uint32_t starts[LENGTH(entries) + 1] = {0};
    for (uint32_t row = 1; row < view->rows.count; row++) {
        const struct place *place = &view->rows.items[row];
        if (size_of(search, row) > size_of(search, heaviest[place->parent]))
            heaviest[place->parent] = row;
        for (size_t i = 0; !place->parent && i < LENGTH(entries); i++)
            starts[i] = strcmp(place->name, entry_point_names[entries[i]]) ? starts[i] : row;
    }
    if (heaviest[0] != starts[0] && heaviest[0] != starts[1])
        starts[LENGTH(entries)] = heaviest[0];
    for (size_t i = 0; heaviest[0] && i < LENGTH(starts); i++) {
        if (size_of(search, starts[i]) >= least_share * size_of(search, heaviest[0]))
            follow_heaviest(search, heaviest, starts[i]);
    }
    free(heaviest);
}

static struct place unit_place(struct search *search, size_t unit) {
    const struct run_thread *thread = &search->units.list.items[unit].common;
    char *name = search->findings->is_across_ranks
                     ? format_string("rank %u", thread->rank)
                     : format_string("rank %u thread %u", thread->rank, thread->thread);
    return place_named(view_keep(&search->findings->view, name));
}

static bool list_units(struct search *search, struct error *error) {
    struct findings *findings = search->findings;
    enum summary_part part = sorted_part(search->question);
    size_t count = search->units.list.count + 1;
    accumulator_table_free(&search->sums);
    if (!tally_by_unit(search->inquiry, &findings->view, &search->units, &search->sums, error))
        return false;
    struct place *rows = allocate(count, sizeof *rows);
    double *weights = allocate(count, sizeof *weights);
    struct accumulator all = {0};
    for (uint32_t row = 1; row < count; row++) {
        double sum = sum_of(search, row, part);
        rows[row] = unit_place(search, row - 1);
        weights[row] = fmax(fabs(sum), 0);
        accumulator_add(&all, isnan(sum) ? 0 : sum);
    }
    findings->unit_mean = accumulator_statistics(&all, count - 1).mean;
    struct ranking ranking = rank(search, rows, weights, NULL, count);
    for (size_t i = 0; i < ranking.rows.count; i++) {
        uint32_t row = ranking.rows.items[i];
        struct finding *finding = add_finding(search, row, rows[row]);
        name_unit(search, row - 1, finding);
        finding->excess = sum_of(search, row, part) - findings->unit_mean;
        finding->excess_percent = percent_of(finding->excess, findings->unit_mean);
    }
    array_free(&ranking.rows);
    free(rows);
    return true;
}

static void list_units_across(struct search *search, enum across across) {
    const struct inquiry *inquiry = search->inquiry;
    search->findings->is_across_ranks =
        units_list(&search->units, inquiry->run, inquiry->operands, across);
    search->findings->unit_count = search->units.list.count;
}

/* Idle threads can outweigh all others, and a path into poll helps nobody. */
static void leave_out_idle(struct search *search) {
    struct inquiry *inquiry = search->inquiry;
    struct census census = census_take(inquiry);
    struct profile busy = {0};
    if (census_is_skewed(&census))
        run_add_sums(inquiry->run, RUN_BUSY, inquiry->wanted, &busy);
    if (busy.values.count) {
        struct propagation cells = {0};
        propagation_run(&cells, inquiry->tree, &inquiry->run->dataset.metrics, &busy);
        accumulator_table_free(&search->sums);
        tally_cells(&search->findings->view, &cells, &search->sums);
        propagation_free(&cells);
        search->findings->omits_idle = true;
    }
    profile_free(&busy);
}

static bool answer(struct search *search, struct error *error) {
    const struct question *question = search->question;
    struct inquiry *inquiry = search->inquiry;
    enum view_kind kind = question->view.kind;
    if (inquiry->metric == NO_METRIC) {
        counters_list(search->findings, inquiry, question, &search->sums);
        return true;
    }
    search->findings->total = inquiry_value(inquiry, &search->sums, 0, SUMMARY_INCLUSIVE);
    if (view_lists_units(kind)) {
        list_units_across(search, kind == VIEW_RANK ? ACROSS_RANKS : ACROSS_THREADS);
        return list_units(search, error);
    }
    if (question->is_hot_path) {
        if (!question->view.pattern)
            leave_out_idle(search);
        list_hot_paths(search);
        if (question->most)
            hot_path_thin(search->findings, question->most);
        return true;
    }
    bool is_formula = metric_is_derived(inquiry_metric(inquiry));
    if (question->is_imbalance && is_formula)
        return fail(error, "'%s' is a formula over sums, and has no imbalance",
                    inquiry_metric(inquiry)->name);
    search->has_spread = question->has_statistics && inquiry->run->keeps_values && !is_formula;
    if (search->has_spread) {
        list_units_across(search, question->across);
        if (!tally_spread(inquiry, &search->findings->view, &search->units, &search->spread, error))
            return false;
    }
    list_rows(search);
    return true;
}

bool findings_make(struct findings *findings, struct inquiry *inquiry,
                   const struct question *question, struct error *error) {
    *findings = (struct findings){0};
    struct search search = {findings, inquiry, question, .sums.width = SUMMARY_PARTS};
    struct view_request request = question->view;
    if (view_is_flat(request.kind))
        request.pattern = NULL;
    view_build(&findings->view, inquiry, &request);
    tally_cells(&findings->view, &inquiry->sums, &search.sums);
    bool done = answer(&search, error);
    accumulator_table_free(&search.sums);
    units_free(&search.units);
    spread_free(&search.spread);
    return done;
}

void findings_free(struct findings *findings) {
    array_free(&findings->list);
    view_free(&findings->view);
}
