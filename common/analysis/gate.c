#include "analysis/gate.h"

static const double RISK = 0.005;     /* of a false alarm in any row, and again in the total */
static const double CREDIBLE = 0.025; /* the chance below which a whole run is taken to differ */

/* What two runs of one build differ by, beyond sampling. */
static const double LEAST_SLOWDOWN = 1.15;    /* on an idle machine */
static const double BUSY_CPU_SLOWDOWN = 0.35; /* more, from shared caches and cores */
static const double EXCESS_VARIANCE = 2; /* a timer can fall into step with a program's loops */
static const double LEAST_GROWTH = 0.01; /* of the total; a few page faults can cost that */
static const double BUSIER = 0.25;       /* the gap in disturbance that matters */

static struct gap gap_of_moments(struct moments a, struct moments b, const size_t runs[SIDES]) {
    return gap_between((struct estimate){a, runs[SIDE_A], 0},
                       (struct estimate){b, runs[SIDE_B], 0});
}

static struct gap gap_of_costs(const struct gate *gate, const struct repeated_cost costs[SIDES]) {
    return gap_between(estimate_of_cost(&costs[SIDE_A], gate->runs[SIDE_A]),
                       estimate_of_cost(&costs[SIDE_B], gate->runs[SIDE_B]));
}

static bool is_credible_fall(struct gap gap) {
    gap.size = -gap.size;
    return gap_chance(gap) < CREDIBLE;
}

/* Wall-clock time has no bound when a thread must queue for its CPU. */
static double possible_slowdown(const struct series_group *group) {
    double disturbance = group->disturbance.mean;
    if (group->metric.unit.quantity != QUANTITY_WALL_TIME)
        return LEAST_SLOWDOWN + BUSY_CPU_SLOWDOWN * disturbance;
    return LEAST_SLOWDOWN / ((1 - disturbance) * (1 - disturbance));
}

struct gate gate_make(double limit, double floor, const struct series_group groups[SIDES],
                      const struct repeated_cost totals[SIDES]) {
    const struct series_group *a = &groups[SIDE_A];
    const struct series_group *b = &groups[SIDE_B];
    struct gate gate = {.limit = limit,
                        .floor = floor,
                        .runs = {a->runs, b->runs},
                        .total_a = metric_has_shares(&a->metric) ? totals[SIDE_A].cost.mean : 0,
                        .slowdown = possible_slowdown(b)};
    bool has_repeats = a->runs > 1 && b->runs > 1;
    struct gap disturbance = gap_of_moments(a->disturbance, b->disturbance, gate.runs);
    gate.is_b_busier = has_repeats && disturbance.size > BUSIER && gap_chance(disturbance) < RISK;
    gate.trusts_spread = (a->is_exact && b->is_exact) || (has_repeats && !gate.is_b_busier);
    if (gate.total_a == 0)
        return gate;
    struct gap total = gap_of_costs(&gate, totals);
    struct gap work = gap_of_moments(a->work, b->work, gate.runs);
    if (!has_repeats || is_credible_fall(total) || is_credible_fall(work))
        gate.saving = fmax(-total.size, 0);
    if (has_repeats && !is_credible_fall(work)) {
        gate.work[SIDE_A] = totals[SIDE_A].work;
        gate.work[SIDE_B] = totals[SIDE_B].work;
    }
    return gate;
}

/* A busy machine slows all work alike, so shares of it vary much less than costs do. */
static double chance_of_share(const struct gate *gate, const struct repeated_cost costs[SIDES]) {
    struct estimate shares[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        double work = gate->work[side];
        if (work <= 0 || costs[side].work < costs[side].cost.mean / 2)
            return 1;
        shares[side] = (struct estimate){costs[side].share, gate->runs[side],
                                         costs[side].sampling_variance / (work * work)};
    }
    if (shares[SIDE_B].moments.mean <= shares[SIDE_A].moments.mean * (1 + gate->limit / 100))
        return 1;
    return gap_chance(gap_between(shares[SIDE_A], shares[SIDE_B]));
}

/* The chance that noise gives this growth of the work alone, on a machine at its slowest. */
static double chance_of_work(const struct gate *gate, const struct repeated_cost costs[SIDES]) {
    if (isinf(gate->slowdown) ||
        costs[SIDE_B].work - costs[SIDE_A].work <= LEAST_GROWTH * gate->total_a)
        return 1;
    struct estimate work[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        const struct repeated_cost *cost = &costs[side];
        double factor = side == SIDE_A ? gate->slowdown : 1;
        double part = cost->cost.mean != 0 ? fabs(cost->work / cost->cost.mean) : 0;
        double variance = EXCESS_VARIANCE * cost->sampling_variance * part * factor * factor;
        work[side] = (struct estimate){{cost->work * factor, 0}, gate->runs[side], variance};
    }
    return gap_chance(gap_between(work[SIDE_A], work[SIDE_B]));
}

enum verdict gate_judge(const struct gate *gate, const struct repeated_cost costs[SIDES],
                        double weight) {
    double a = fabs(costs[SIDE_A].cost.mean);
    struct gap gap = gap_of_costs(gate, costs);
    if (gap.size <= fmax(a * gate->limit / 100, gate->floor) + ROUNDING * a)
        return VERDICT_PASSED;
    double risk = RISK * weight;
    bool cost_grew = gap_chance(gap) <= risk;
    bool share_grew = chance_of_share(gate, costs) <= risk;
    if (!cost_grew && !share_grew)
        return VERDICT_PASSED;
    if (gate->saving > gap.size + ROUNDING * a)
        return VERDICT_OFFSET;
    if (gate->trusts_spread || chance_of_work(gate, costs) <= risk)
        return VERDICT_OVER;
    return VERDICT_UNCONFIRMED;
}
