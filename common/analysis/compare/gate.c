#include "analysis/compare/gate.h"

/* How often noise alone may give each verdict, in all rows together. */
static const double RISK_OF_OVER = 0.02;
static const double RISK_OF_UNCONFIRMED = 0.15; /* divided by the number of runs a side */

/* The relative deviation between two runs of one build that is assumed besides sampling error. */
static const double RUN_DEVIATION = 0.05;
static const double BUSY_DEVIATION = 0.3; /* of waiting and wall-clock time, on a busy machine */

static const double GREAT_GROWTH = 1.5;   /* a factor that needs no repeats to be believed */
static const double GREAT_PART = 0.05;    /* of the work: such growth never passes */
static const double LEAST_WITNESS = 0.01; /* of the work; smaller rows bear witness together */

enum {
    LEAST_REPEATS = 3 /* that are worth advising */
};

static double square(double value) {
    return value * value;
}

static double chance_of_fall(struct gap gap) {
    gap.size = -gap.size;
    return gap_chance(gap);
}

static size_t fewer_runs(const struct gate *gate) {
    return MIN(gate->sides[SIDE_A].runs, gate->sides[SIDE_B].runs);
}

/* A row's growth, with two opinions on its noise. */
struct growth {
    struct gap by_repeats; /* Welch's; only if the gate trusts repeats */
    struct gap assumed;    /* from sampling error and the usual deviation of runs */
    double base;           /* what it grew from */
};

static struct growth growth_between(const struct estimate sides[SIDES], const double more[SIDES]) {
    return (struct growth){gap_between(sides[SIDE_A], sides[SIDE_B]),
                           gap_at_least(sides[SIDE_A], sides[SIDE_B], more),
                           fabs(sides[SIDE_A].moments.mean)};
}

static size_t count_sides(const struct gate *gate, enum machine_load load) {
    size_t count = 0;
    for (size_t side = 0; side < SIDES; side++)
        count += series_load(&gate->sides[side]) == load;
    return count;
}

static bool is_busy_wall_time(const struct gate *gate) {
    return gate->sides[SIDE_B].metric.unit.quantity == QUANTITY_WALL_TIME &&
           count_sides(gate, LOAD_BUSY) > 0;
}

/* How long a thread waits, for another or for a CPU, depends on the machine's load. */
static double machine_variance(const struct gate *gate, const struct repeated_cost *cost) {
    double of_work = is_busy_wall_time(gate) ? BUSY_DEVIATION : RUN_DEVIATION;
    double of_waiting = count_sides(gate, LOAD_QUIET) == SIDES ? RUN_DEVIATION : BUSY_DEVIATION;
    return square(of_work * cost->work + of_waiting * (cost->cost.mean - cost->work));
}

static struct growth growth_of_cost(const struct gate *gate, const struct gate_row *row) {
    struct estimate sides[SIDES];
    double more[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        sides[side] = estimate_of_cost(&row->costs[side], gate->sides[side].runs);
        more[side] = gate->is_exact ? 0 : machine_variance(gate, &row->costs[side]);
    }
    return growth_between(sides, more);
}

/* The growth of a row's share of the work beyond the factor `usual`, as a cost on A's machine. */
static struct growth growth_of_share(const struct gate *gate, const struct gate_row *row,
                                     double usual) {
    struct estimate sides[SIDES];
    double more[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        const struct repeated_cost *cost = &row->costs[side];
        double scale = gate->total.costs[SIDE_A].work / (side == SIDE_B ? usual : 1);
        sides[side] =
            (struct estimate){.moments = {cost->share.mean * scale, cost->share.m2 * square(scale)},
                              .runs = gate->sides[side].runs,
                              .sampling_variance = cost->sampling_variance *
                                                   square(scale / gate->total.costs[side].work)};
        more[side] = square(RUN_DEVIATION * sides[side].moments.mean);
    }
    return growth_between(sides, more);
}

static bool is_work(const struct gate_row *row) {
    return cost_is_mostly_work(&row->costs[SIDE_A]) && cost_is_mostly_work(&row->costs[SIDE_B]);
}

static void add_witness(struct gate *gate, const struct gate_row *row) {
    double a = row->costs[SIDE_A].share.mean;
    double b = row->costs[SIDE_B].share.mean;
    if (a <= 0 || b <= 0)
        return;
    struct growth share = growth_of_share(gate, row, b / a);
    array_push(&gate->witnesses,
               (struct share_witness){row->row, b / a, share.assumed.error / share.base});
}

static void pool_costs(struct gate_row *pool, const struct gate_row *row) {
    for (size_t side = 0; side < SIDES; side++) {
        pool->costs[side].share.mean += row->costs[side].share.mean;
        pool->costs[side].share.m2 += row->costs[side].share.m2;
        pool->costs[side].sampling_variance += row->costs[side].sampling_variance;
    }
}

static int compare_witnesses(const void *left, const void *right) {
    const struct share_witness *a = left;
    const struct share_witness *b = right;
    return COMPARE(a->growth, b->growth);
}

static void find_witnesses(struct gate *gate, const struct gate_rows *rows) {
    struct gate_row small_rows = {.row = UINT32_MAX};
    for (size_t i = 0; i < rows->count; i++) {
        const struct gate_row *row = &rows->items[i];
        if (!is_work(row))
            continue;
        double a = row->costs[SIDE_A].share.mean;
        double b = row->costs[SIDE_B].share.mean;
        if (a + b < 2 * LEAST_WITNESS)
            pool_costs(&small_rows, row);
        else if (a > 0 && b > 0)
            add_witness(gate, row);
        else if (a + b > GREAT_PART)
            gate->vanished += row->costs[SIDE_A].cost.mean - row->costs[SIDE_B].cost.mean;
    }
    add_witness(gate, &small_rows);
    array_sort(&gate->witnesses, compare_witnesses);
}

/* By what factor the shares of most other rows grew: their median, in which each counts by its
 * precision. It is 0 if there are none. */
static struct share_witness usual_share_growth(const struct gate *gate, uint32_t row) {
    double half = 0;
    double precision = 0;
    for (size_t i = 0; i < gate->witnesses.count; i++) {
        const struct share_witness *witness = &gate->witnesses.items[i];
        half += witness->row == row ? 0 : 1 / witness->deviation / 2;
        precision += witness->row == row ? 0 : 1 / square(witness->deviation);
    }
    struct share_witness usual = {.deviation = 1 / sqrt(precision)};
    for (size_t i = 0; i < gate->witnesses.count && half > 0; i++) {
        const struct share_witness *witness = &gate->witnesses.items[i];
        half -= witness->row == row ? 0 : 1 / witness->deviation;
        usual.growth = witness->growth;
    }
    return usual;
}

/* How much more a row grew than a machine explains that slowed all code alike. All zero if no other
 * row tells. */
static struct growth growth_beyond_others(const struct gate *gate, const struct gate_row *row) {
    struct share_witness usual = usual_share_growth(gate, row->row);
    if (usual.growth == 0)
        return (struct growth){0};
    struct growth growth = growth_of_share(gate, row, usual.growth);
    double of_others = usual.deviation * sqrt(growth.base * (growth.base + growth.assumed.size));
    growth.assumed.error = hypot(growth.assumed.error, of_others);
    return growth;
}

/* What the gate knows of a row. */
struct evidence {
    struct growth cost, share;
    double least; /* the growth that is past the limit */
};

static struct evidence evidence_of(const struct gate *gate, const struct gate_row *row) {
    struct evidence evidence = {.cost = growth_of_cost(gate, row)};
    double base = evidence.cost.base;
    evidence.least = fmax(base * gate->limit / 100, gate->floor) + ROUNDING * base;
    if (row->row == 0 || !is_work(row))
        return evidence;
    evidence.share = growth_beyond_others(gate, row);
    if (evidence.share.assumed.size <= evidence.least)
        evidence.share = (struct growth){0};
    return evidence;
}

static bool is_great(const struct growth *growth) {
    return growth->assumed.size > (GREAT_GROWTH - 1) * growth->base;
}

static bool is_surely_great(const struct growth *growth, double risk) {
    return is_great(growth) && gap_chance(growth->assumed) <= risk;
}

static double chance_by_repeats(const struct evidence *evidence) {
    double of_share = gap_chance(evidence->share.by_repeats);
    bool cost_grew = evidence->cost.by_repeats.size > evidence->least;
    return cost_grew ? fmin(gap_chance(evidence->cost.by_repeats), of_share) : of_share;
}

/* Without repeats only work counts, and on a machine that may have been busy only beyond that of
 * the other rows. */
static bool is_over(const struct gate *gate, const struct gate_row *row,
                    const struct evidence *evidence, double risk) {
    if (gate->trusts_repeats && chance_by_repeats(evidence) <= risk)
        return true;
    double work = row->costs[SIDE_A].work;
    if (row->costs[SIDE_B].work <= GREAT_GROWTH * work || !is_surely_great(&evidence->cost, risk))
        return false;
    if (series_load(&gate->sides[SIDE_B]) == LOAD_QUIET)
        return is_work(row);
    return is_surely_great(&evidence->share, risk);
}

static bool is_great_part(const struct gate *gate, const struct growth *growth) {
    return is_great(growth) && growth->assumed.size > GREAT_PART * gate->total.costs[SIDE_A].work;
}

/* Waiting moves freely from call to call, so it needs repeats, a quiet machine, or the total. */
static bool is_suspect(const struct gate *gate, const struct gate_row *row,
                       const struct evidence *evidence, double risk) {
    const struct growth *cost = &evidence->cost;
    if (gate->trusts_repeats && chance_by_repeats(evidence) <= risk)
        return true;
    if (row->row == 0)
        return gap_chance(cost->assumed) <= risk;
    if (!is_work(row))
        return count_sides(gate, LOAD_QUIET) == SIDES && is_great_part(gate, cost);
    const struct growth *telling = is_busy_wall_time(gate) ? &evidence->share : cost;
    return fmin(gap_chance(cost->assumed), gap_chance(telling->assumed)) <= risk ||
           is_great_part(gate, telling);
}

/* A faster build moves work into callers. OFFSET if the total surely fell by more than `growth`,
 * UNCONFIRMED if it may have, and otherwise OVER. */
static enum verdict judge_offset(const struct gate *gate, double growth) {
    if (!metric_has_shares(&gate->sides[SIDE_A].metric))
        return VERDICT_OVER;
    struct growth cost = growth_of_cost(gate, &gate->total);
    struct gate_row work = gate->total;
    for (size_t side = 0; side < SIDES; side++)
        work.costs[side] = (struct repeated_cost){.share.mean = 1};
    struct growth share = growth_beyond_others(gate, &work);
    bool cost_fell = -cost.assumed.size > growth;
    bool share_fell = -share.assumed.size > growth;
    double risk = RISK_OF_UNCONFIRMED / (double)fewer_runs(gate);
    bool was_quiet = gate->is_exact || series_load(&gate->sides[SIDE_A]) == LOAD_QUIET;
    if (cost_fell &&
        (gate->vanished > growth || (was_quiet && chance_of_fall(cost.assumed) <= risk)))
        return VERDICT_OFFSET;
    if (gate->trusts_repeats && ((cost_fell && chance_of_fall(cost.by_repeats) <= RISK_OF_OVER) ||
                                 (share_fell && chance_of_fall(share.assumed) <= RISK_OF_OVER)))
        return VERDICT_OFFSET;
    return (share.base > 0 ? share_fell : cost_fell) ? VERDICT_UNCONFIRMED : VERDICT_OVER;
}

enum verdict gate_judge(const struct gate *gate, const struct gate_row *row, double weight) {
    if (row->costs[SIDE_B].cost.mean <= row->costs[SIDE_A].cost.mean && !gate->trusts_repeats)
        return VERDICT_PASSED;
    struct evidence evidence = evidence_of(gate, row);
    struct gap cost = evidence.cost.by_repeats;
    double doubt = RISK_OF_UNCONFIRMED / (double)fewer_runs(gate) * weight;
    enum verdict verdict = VERDICT_PASSED;
    if (cost.size <= evidence.least) {
        /* Repeats of varying speed can hide the growth of a cost, and still show that of a share.
         */
        if (gate->trusts_repeats && cost.size + gap_margin(cost) > evidence.least &&
            chance_by_repeats(&evidence) <= RISK_OF_OVER * weight)
            verdict = VERDICT_UNCONFIRMED;
    } else if (gate->is_exact || is_over(gate, row, &evidence, RISK_OF_OVER * weight)) {
        verdict = VERDICT_OVER;
    } else if (is_suspect(gate, row, &evidence, doubt)) {
        verdict = VERDICT_UNCONFIRMED;
    }
    if (verdict == VERDICT_PASSED)
        return verdict;
    double growth = cost.size > evidence.least ? cost.size : evidence.share.assumed.size;
    enum verdict offset = judge_offset(gate, growth + ROUNDING * evidence.cost.base);
    return MIN(verdict, offset);
}

/* So many that the growth would be significant four times in five. */
size_t gate_runs_needed(const struct gate *gate, const struct gate_row *row, double weight) {
    static const double NORMAL_QUANTILE_80 = 0.84;
    struct evidence evidence = evidence_of(gate, row);
    struct gap seen = evidence.cost.assumed;
    if (gap_chance(evidence.share.assumed) < gap_chance(seen))
        seen = evidence.share.assumed;
    size_t runs = MAX(fewer_runs(gate) + 1, LEAST_REPEATS);
    for (; runs <= MOST_RUNS_ADVISED; runs++) {
        double error = seen.error * sqrt((double)fewer_runs(gate) / (double)runs);
        struct gap expected = {seen.size - NORMAL_QUANTILE_80 * error, error,
                               2 * (double)(runs - 1)};
        if (gap_chance(expected) <= RISK_OF_OVER * weight)
            break;
    }
    return runs;
}

void gate_init(struct gate *gate, double limit, double floor, const struct series_group *sides,
               const struct gate_row *total, const struct gate_rows *exclusive) {
    *gate = (struct gate){.limit = limit, .floor = floor, .sides = sides, .total = *total};
    gate->is_exact = sides[SIDE_A].is_exact && sides[SIDE_B].is_exact;
    gate->is_b_busier =
        series_load(&sides[SIDE_A]) == LOAD_QUIET && series_load(&sides[SIDE_B]) == LOAD_BUSY;
    gate->trusts_repeats = fewer_runs(gate) > 1 && !gate->is_b_busier;
    if (!gate->is_exact && metric_has_shares(&sides[SIDE_A].metric) &&
        total->costs[SIDE_A].work > 0 && total->costs[SIDE_B].work > 0)
        find_witnesses(gate, exclusive);
}

void gate_free(struct gate *gate) {
    array_free(&gate->witnesses);
}
