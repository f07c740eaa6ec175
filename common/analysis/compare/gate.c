#include "analysis/compare/gate.h"

static const double RISK = 0.01;        /* of a false alarm in any of the rows */
static const double CREDIBLE = 0.025;   /* the chance below which a whole run is taken to differ */
static const double BUSIER = 0.25;      /* the gap in disturbance that matters */
static const double STEADY = 0.05;      /* work that is known to within this needs no shares */
static const double LEAST_SHARE = 0.01; /* of a row that tells how the others' shares moved */
static const double LEAST_SHARE_GROWTH = 1.1;  /* of those rows; sampling explains less */
static const double CLEAR_SHARE_GROWTH = 1.25; /* shows a saving, whatever the machine did */

/* The least relative deviation between runs on a fully disturbed machine. A few repeats can agree
 * better by luck. */
static const double CPU_DEVIATION = 0.1;
static const double WALL_DEVIATION = 0.4;
static const double SHARE_DEVIATION = 0.1; /* of wall-clock time, since load comes in bursts */
static const double WAITING_DEVIATION = 0.8;

/* What two single runs of one build differ by. */
static const double LEAST_SLOWDOWN = 1.15; /* on an idle machine */
static const double LEAST_GROWTH = 0.01;   /* of the total; a few page faults can cost that */
static const double EXCESS_VARIANCE = 2.5; /* a timer can fall into step with a program's loops */
static const double BUSY_EXCESS_VARIANCE = 4; /* more, since late samples weigh more */

enum {
    LEAST_WITNESSES = 3
};

static struct gap gap_of_moments(struct moments a, struct moments b, const size_t runs[SIDES]) {
    return gap_between((struct estimate){.moments = a, .runs = runs[SIDE_A]},
                       (struct estimate){.moments = b, .runs = runs[SIDE_B]});
}

static struct gap gap_of_costs(const struct gate *gate, const struct repeated_cost costs[SIDES]) {
    struct estimate sides[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        const struct repeated_cost *cost = &costs[side];
        double deviation = cost->work * (gate->is_wall_time ? WALL_DEVIATION : CPU_DEVIATION) +
                           (cost->cost.mean - cost->work) * WAITING_DEVIATION;
        deviation *= gate->trusts_spread ? gate->disturbance[side] : 0;
        sides[side] = estimate_of_cost(cost, gate->runs[side]);
        sides[side].machine_variance = deviation * deviation;
        if (gate->trusts_spread && gate->is_wall_time)
            sides[side].machine_variance +=
                BUSY_EXCESS_VARIANCE * gate->disturbance[side] * cost->sampling_variance;
    }
    return gap_between(sides[SIDE_A], sides[SIDE_B]);
}

static bool is_credible_fall(struct gap gap) {
    gap.size = -gap.size;
    return gap_chance(gap) < CREDIBLE;
}

/* Exclusive ones. False for a loop or line that is not A's half of a pair. */
static bool get_both_costs(const struct series *series, const uint32_t *partners, uint32_t row,
                           struct repeated_cost costs[SIDES]) {
    uint32_t row_b = partners ? partners[row] : row;
    costs[SIDE_A] = series_cost(&series->groups.items[SIDE_A], row, SUMMARY_EXCLUSIVE, 1);
    costs[SIDE_B] = series_cost(&series->groups.items[SIDE_B], row_b, SUMMARY_EXCLUSIVE, 1);
    return !partners || (row_b && costs[SIDE_A].cost.mean != 0);
}

/* One erratic row can hide in the total what the others clearly saved. */
static double saving_of_rows(const struct gate *gate, const struct series *series,
                             const uint32_t *partners) {
    double saving = 0;
    for (uint32_t row = 1; row < series->rows.count; row++) {
        struct repeated_cost costs[SIDES];
        if (!get_both_costs(series, partners, row, costs))
            continue;
        struct gap gap = gap_between(estimate_of_cost(&costs[SIDE_A], gate->runs[SIDE_A]),
                                     estimate_of_cost(&costs[SIDE_B], gate->runs[SIDE_B]));
        if (fabs(gap.size) > gap_margin(gap))
            saving -= gap.size;
    }
    return saving;
}

struct share_change {
    double factor, weight;
};

static int compare_factors(const void *left, const void *right) {
    const struct share_change *a = left;
    const struct share_change *b = right;
    return COMPARE(a->factor, b->factor);
}

/* When one function gets faster, the shares of all others grow by one factor. A weighted median
 * finds that: large rows are more precise, but no single one may decide. */
static double usual_share_growth(const struct series *series, const uint32_t *partners) {
    ARRAY(struct share_change) changes = {0};
    double half = 0;
    for (uint32_t row = 1; row < series->rows.count; row++) {
        struct repeated_cost costs[SIDES];
        if (!get_both_costs(series, partners, row, costs))
            continue;
        double a = costs[SIDE_A].share.mean;
        double b = costs[SIDE_B].share.mean;
        if (a < LEAST_SHARE || !cost_is_mostly_work(&costs[SIDE_A]))
            continue;
        double weight = sqrt(fmax(fmin(a, b), 0));
        array_push(&changes, (struct share_change){b / a, weight});
        half += weight / 2;
    }
    array_sort(&changes, compare_factors);
    double median = 0;
    for (size_t i = 0; changes.count >= LEAST_WITNESSES && i < changes.count && half > 0; i++) {
        median = changes.items[i].factor;
        half -= changes.items[i].weight;
    }
    array_free(&changes);
    return median > 0 && median < LEAST_SHARE_GROWTH ? 1 : median;
}

struct gate gate_make(double limit, double floor, const struct series *series,
                      const uint32_t *partners, const struct repeated_cost totals[SIDES]) {
    const struct series_group *a = &series->groups.items[SIDE_A];
    const struct series_group *b = &series->groups.items[SIDE_B];
    struct gate gate = {.limit = limit,
                        .floor = floor,
                        .runs = {a->runs, b->runs},
                        .total_a = metric_has_shares(&a->metric) ? totals[SIDE_A].cost.mean : 0,
                        .is_wall_time = b->metric.unit.quantity == QUANTITY_WALL_TIME,
                        .disturbance = {a->disturbance.mean, b->disturbance.mean}};
    bool has_repeats = a->runs > 1 && b->runs > 1;
    struct gap disturbance = gap_of_moments(a->disturbance, b->disturbance, gate.runs);
    gate.is_b_busier =
        has_repeats && disturbance.size > BUSIER && gap_chance(disturbance) < CREDIBLE;
    gate.trusts_spread = (a->is_exact && b->is_exact) || (has_repeats && !gate.is_b_busier);
    if (gate.total_a == 0)
        return gate;
    struct gap total = gap_of_costs(&gate, totals);
    struct gap work = gap_of_moments(a->work, b->work, gate.runs);
    bool is_unsteady = has_repeats && gap_margin(work) > STEADY * a->work.mean;
    if (is_unsteady) {
        gate.work[SIDE_A] = totals[SIDE_A].work;
        gate.work[SIDE_B] = totals[SIDE_B].work;
        gate.share_growth = usual_share_growth(series, partners);
    }
    gate.saving = -total.size;
    if (!has_repeats || is_credible_fall(total) || is_credible_fall(work) ||
        (is_unsteady && gate.share_growth == 0))
        return gate;
    /* Among noisy runs the total falls by chance half of the time, so the rows must confirm it. */
    double by_shares = gate.work[SIDE_A] * (1 - 1 / fmax(gate.share_growth, 1));
    gate.saving = fmin(gate.saving, fmax(by_shares, saving_of_rows(&gate, series, partners)));
    if (gate.share_growth >= CLEAR_SHARE_GROWTH)
        gate.saving = by_shares;
    return gate;
}

/* The growth of a row's share beyond that of the others', as a cost on A's machine. */
static struct gap gap_of_shares(const struct gate *gate, const struct repeated_cost costs[SIDES]) {
    struct estimate sides[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        const struct repeated_cost *cost = &costs[side];
        if (gate->work[side] <= 0 || !cost_is_mostly_work(cost))
            return (struct gap){0};
        double scale = gate->work[SIDE_A] / (side == SIDE_B ? fmax(gate->share_growth, 1) : 1);
        double cost_scale = scale / gate->work[side];
        double mean = cost->share.mean * scale;
        double deviation =
            gate->is_wall_time ? mean * gate->disturbance[side] * SHARE_DEVIATION : 0;
        sides[side] = (struct estimate){.moments = {mean, cost->share.m2 * scale * scale},
                                        .runs = gate->runs[side],
                                        .sampling_variance =
                                            cost->sampling_variance * cost_scale * cost_scale,
                                        .machine_variance = deviation * deviation};
    }
    return gap_between(sides[SIDE_A], sides[SIDE_B]);
}

/* A busy machine has no bound. A thread queues for its CPU, and then finds its caches emptied,
 * which can cost ten times the CPU time too. */
static double possible_slowdown(const struct gate *gate) {
    double regularity = 1 - gate->disturbance[SIDE_B];
    return LEAST_SLOWDOWN / (regularity * regularity);
}

/* The chance that noise gives this growth of the work alone, on a machine at its slowest. */
static double chance_of_work(const struct gate *gate, const struct repeated_cost costs[SIDES]) {
    double slowdown = possible_slowdown(gate);
    if (isinf(slowdown) || costs[SIDE_B].work - costs[SIDE_A].work <= LEAST_GROWTH * gate->total_a)
        return 1;
    struct estimate work[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        const struct repeated_cost *cost = &costs[side];
        double factor = side == SIDE_A ? slowdown : 1;
        double part = cost->cost.mean != 0 ? fabs(cost->work / cost->cost.mean) : 0;
        double excess = EXCESS_VARIANCE + BUSY_EXCESS_VARIANCE * gate->disturbance[side];
        double variance = excess * cost->sampling_variance * part * factor * factor;
        work[side] = estimate_of_mean(cost->work * factor, variance / (double)gate->runs[side]);
    }
    return gap_chance(gap_between(work[SIDE_A], work[SIDE_B]));
}

enum verdict gate_judge(const struct gate *gate, const struct repeated_cost costs[SIDES],
                        double weight) {
    double a = fabs(costs[SIDE_A].cost.mean);
    double least = fmax(a * gate->limit / 100, gate->floor) + ROUNDING * a;
    least = fmax(least, LEAST_GROWTH * gate->work[SIDE_A]); /* if the runs are unsteady */
    double risk = RISK * weight;
    struct gap cost = gap_of_costs(gate, costs);
    struct gap share = gap_of_shares(gate, costs);
    bool cost_grew = cost.size > least && gap_chance(cost) <= risk;
    bool share_grew = share.size > least && gap_chance(share) <= risk &&
                      (gate->share_growth > 0 || cost.size > least);
    if (!cost_grew && !share_grew)
        return VERDICT_PASSED;
    if (gate->saving > (cost_grew ? cost.size : share.size) + ROUNDING * a)
        return VERDICT_OFFSET;
    if (share_grew || gate->trusts_spread || chance_of_work(gate, costs) <= risk)
        return VERDICT_OVER;
    return VERDICT_UNCONFIRMED;
}
