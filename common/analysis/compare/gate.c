#include "analysis/compare/gate.h"

/* How often noise alone may give each verdict, in all rows together. */
static const double RISK_OF_OVER = 0.02;
static const double RISK_OF_UNCONFIRMED = 0.1; /* divided by the number of runs a side */

/* The relative deviation between two runs of one build that is assumed besides sampling error. */
static const double RUN_DEVIATION = 0.05;
static const double STRETCHED_DEVIATION = 0.35; /* of work by the wall clock, on a busy machine */
static const double WAITING_DEVIATION = 0.5;    /* on a busy machine */

static const double GREAT_GROWTH = 1.5;    /* a factor that needs no repeats to be believed */
static const double UNSEEN_SLOWDOWN = 2.5; /* of all code, by neighbours that no timer shows */
static const double GREAT_PART = 0.05;     /* of the work: such growth never passes */
static const double LEAST_WITNESS = 0.01;  /* of the work; smaller rows bear witness together */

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

static bool was_busy(const struct gate *gate) {
    return series_load(&gate->sides[SIDE_A]) == LOAD_BUSY ||
           series_load(&gate->sides[SIDE_B]) == LOAD_BUSY;
}

static bool is_stretched(const struct gate *gate) {
    return gate->sides[SIDE_A].is_stretched || gate->sides[SIDE_B].is_stretched;
}

/* How long a thread waits, for another or for a CPU, depends on the machine's load. */
static double machine_variance(const struct gate *gate, const struct repeated_cost *cost) {
    double of_work = is_stretched(gate) ? STRETCHED_DEVIATION : RUN_DEVIATION;
    double of_waiting = was_busy(gate) ? WAITING_DEVIATION : RUN_DEVIATION;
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
        else
            add_witness(gate, row);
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
    growth.by_repeats.error = hypot(growth.by_repeats.error, of_others);
    return growth;
}

/* What the gate knows of a row. */
struct row_evidence {
    struct growth cost, share;
    double least; /* the growth that is past the limit */
};

static struct row_evidence evidence_of(const struct gate *gate, const struct gate_row *row) {
    struct row_evidence evidence = {.cost = growth_of_cost(gate, row)};
    double base = evidence.cost.base;
    evidence.least = fmax(base * gate->limit / 100, gate->floor) + ROUNDING * base;
    if (row->row == 0 || !is_work(row))
        return evidence;
    evidence.share = growth_beyond_others(gate, row);
    if (evidence.share.assumed.size <= evidence.least)
        evidence.share = (struct growth){0};
    return evidence;
}

static double risk_of_unconfirmed(const struct gate *gate) {
    return RISK_OF_UNCONFIRMED / (double)fewer_runs(gate);
}

/* Welch's test: the chance that noise makes the cost or the share grow by `margin` more than it
 * truly did. It counts twice, for the two tries. */
static double chance_by_repeats(const struct gate *gate, const struct row_evidence *evidence,
                                double margin) {
    struct gap gaps[] = {evidence->cost.by_repeats, evidence->share.by_repeats};
    double chance = 1;
    for (size_t i = 0; gate->trusts_repeats && i < LENGTH(gaps); i++) {
        if (gaps[i].size <= evidence->least)
            continue;
        gaps[i].size -= margin;
        chance = fmin(chance, 2 * gap_chance(gaps[i]));
    }
    return chance;
}

static bool is_great(const struct growth *growth) {
    return growth->assumed.size > (GREAT_GROWTH - 1) * growth->base;
}

static bool is_surely_great(const struct growth *growth, double risk) {
    return is_great(growth) && gap_chance(growth->assumed) <= risk;
}

/* Without repeats only work counts, and only beyond that of the other rows, unless a machine that
 * looks quiet cannot have slowed it so much. */
static bool is_over(const struct gate *gate, const struct gate_row *row,
                    const struct row_evidence *evidence, double risk) {
    if (gate->is_exact || chance_by_repeats(gate, evidence, evidence->least) <= risk)
        return true;
    double work = row->costs[SIDE_A].work;
    if (row->costs[SIDE_B].work <= GREAT_GROWTH * work || !is_surely_great(&evidence->cost, risk))
        return false;
    return is_surely_great(&evidence->share, risk) ||
           (series_load(&gate->sides[SIDE_B]) == LOAD_QUIET && is_work(row) &&
            row->costs[SIDE_B].work > UNSEEN_SLOWDOWN * work);
}

/* Among repeats, one stray run does not make it so. */
static bool is_great_part(const struct gate *gate, const struct growth *growth) {
    return is_great(growth) && growth->assumed.size > GREAT_PART * gate->total.costs[SIDE_A].work &&
           (!gate->trusts_repeats || gap_chance(growth->assumed) <= RISK_OF_UNCONFIRMED);
}

/* Waiting moves freely from call to call, so on a busy machine only the total tells of it. */
static bool is_suspect(const struct gate *gate, const struct gate_row *row,
                       const struct row_evidence *evidence, double risk) {
    const struct growth *cost = &evidence->cost;
    if (row->row == 0)
        return gap_chance(cost->assumed) <= risk;
    if (!is_work(row))
        return !was_busy(gate) && is_great_part(gate, cost);
    const struct growth *share = &evidence->share;
    bool by_share = gap_chance(share->assumed) <= risk || is_great_part(gate, share);
    if (gap_chance(cost->assumed) <= risk)
        return true;
    if (is_stretched(gate))
        return by_share;
    return is_great_part(gate, cost) || (by_share && !gate->trusts_repeats);
}

/* A faster build moves work into callers. OFFSET if the total surely fell by more than `growth`,
 * UNCONFIRMED if it may have, and otherwise OVER. A machine's speed varies, so one run's fall must
 * show against the other rows. These could as well all have grown, so they excuse a total that
 * rose only where waits for a CPU stretch the clock. */
static enum verdict judge_offset(const struct gate *gate, uint32_t row, double growth) {
    if (!metric_has_shares(&gate->sides[SIDE_A].metric))
        return VERDICT_OVER;
    struct gate_row all_work = {row, .costs = {{.share.mean = 1}, {.share.mean = 1}}};
    struct growth cost = growth_of_cost(gate, &gate->total);
    struct growth share = growth_beyond_others(gate, &all_work);
    bool cost_fell = -cost.assumed.size > growth;
    bool share_fell = -share.assumed.size > growth && (cost.assumed.size < 0 || is_stretched(gate));
    bool was_quiet = series_load(&gate->sides[SIDE_A]) == LOAD_QUIET;
    bool is_plain = gate->is_exact ||
                    (was_quiet && cost.base > UNSEEN_SLOWDOWN * (cost.base + cost.assumed.size));
    if ((share_fell && chance_of_fall(share.assumed) <= risk_of_unconfirmed(gate)) ||
        (cost_fell && is_plain) ||
        (cost_fell && gate->trusts_repeats && chance_of_fall(cost.by_repeats) <= RISK_OF_OVER))
        return VERDICT_OFFSET;
    bool trusts_cost = share.base == 0 || (was_quiet && !gate->trusts_repeats);
    return share_fell || (cost_fell && trusts_cost) ? VERDICT_UNCONFIRMED : VERDICT_OVER;
}

enum verdict gate_judge(const struct gate *gate, const struct gate_row *row, double weight) {
    struct row_evidence evidence = evidence_of(gate, row);
    struct gap cost = evidence.cost.by_repeats;
    bool has_grown = cost.size > evidence.least;
    /* Repeats of varying speed can hide the growth of a cost, and still show that of a share. */
    bool may_have_grown = cost.size + gap_margin(cost) > evidence.least;
    double doubt = risk_of_unconfirmed(gate) * weight;
    enum verdict verdict;
    if (has_grown && is_over(gate, row, &evidence, RISK_OF_OVER * weight))
        verdict = VERDICT_OVER;
    else if ((has_grown && is_suspect(gate, row, &evidence, doubt)) ||
             (may_have_grown && chance_by_repeats(gate, &evidence, 0) <= doubt))
        verdict = VERDICT_UNCONFIRMED;
    else
        return VERDICT_PASSED;
    double growth = has_grown ? cost.size : evidence.share.assumed.size;
    enum verdict offset = judge_offset(gate, row->row, growth + ROUNDING * evidence.cost.base);
    return MIN(verdict, offset);
}

/* As many as find the growth past the limit four times in five. */
size_t gate_runs_needed(const struct gate *gate, const struct gate_row *row, double weight) {
    static const double NORMAL_QUANTILE_80 = 0.84;
    struct row_evidence evidence = evidence_of(gate, row);
    struct gap seen = evidence.cost.assumed;
    if (gap_chance(evidence.share.assumed) < gap_chance(seen))
        seen = evidence.share.assumed;
    size_t runs = MAX(fewer_runs(gate) + 1, LEAST_REPEATS);
    for (; runs <= MOST_RUNS_ADVISED; runs++) {
        double error = seen.error * sqrt((double)fewer_runs(gate) / (double)runs);
        struct gap expected = {seen.size - evidence.least - NORMAL_QUANTILE_80 * error, error,
                               2 * (double)(runs - 1)};
        if (2 * gap_chance(expected) <= RISK_OF_OVER * weight)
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
