#include "analysis/counter_ratios.h"

#include "base/text.h"
#include "metric/wait_metrics.h"

#include <math.h>
#include <strings.h>

/* A count of so many samples is uncertain by a fifth. */
static const double LEAST_SAMPLES = 25;

#define CYCLES "cycles cpu-cycles PERF_COUNT_HW_CPU_CYCLES PAPI_TOT_CYC"
#define INSTRUCTIONS "instructions PERF_COUNT_HW_INSTRUCTIONS PAPI_TOT_INS"
#define MISSES(title, key, misses, accesses)                                                       \
    {title " miss", key "_miss_percent", misses, accesses, 100}, {                                 \
        title " MPKI", key "_mpki", misses, INSTRUCTIONS, 1000                                     \
    }

/* A counter has one row, and of rows with one title the first that a run has the counters for. So
 * misses are per thousand instructions only where the accesses were not counted. */
static const struct known_ratio {
    const char *title, *key;
    const char *dividends, *divisors; /* names, apart by blanks */
    double factor;
} known_ratios[] = {
    {"IPC", "ipc", INSTRUCTIONS, CYCLES, 1},
    MISSES("Cache", "cache", "cache-misses PERF_COUNT_HW_CACHE_MISSES",
           "cache-references PERF_COUNT_HW_CACHE_REFERENCES"),
    MISSES("L1", "l1", "L1-dcache-load-misses", "L1-dcache-loads"),
    MISSES("L1", "l1", "PAPI_L1_DCM", "PAPI_L1_DCA PAPI_LST_INS"),
    MISSES("L1", "l1", "PAPI_L1_TCM", "PAPI_L1_TCA"),
    MISSES("L2", "l2", "PAPI_L2_DCM", "PAPI_L2_DCA"),
    MISSES("L2", "l2", "PAPI_L2_TCM", "PAPI_L2_TCA"),
    MISSES("L3", "l3", "PAPI_L3_DCM", "PAPI_L3_DCA"),
    MISSES("L3", "l3", "PAPI_L3_TCM", "PAPI_L3_TCA"),
    MISSES("LLC", "llc", "LLC-load-misses", "LLC-loads"),
    MISSES("Branch", "branch", "branch-misses PERF_COUNT_HW_BRANCH_MISSES PAPI_BR_MSP",
           "branches branch-instructions PERF_COUNT_HW_BRANCH_INSTRUCTIONS PAPI_BR_INS PAPI_BR_CN"),
    MISSES("TLB", "tlb", "dTLB-load-misses PAPI_TLB_DM", "dTLB-loads"),
};

/* hpcrun writes perf's "cycles:u" as "perf::CYCLES:u", and PAPI's events also with a component. */
static const char *event_of(const struct metric *metric) {
    const char *name = metric_name_in_group(metric);
    const char *colons = strstr(name, "::");
    return colons ? colons + strspn(colons, ":") : name;
}

/* "cycles (samples)" says nothing of the events' number. */
static bool is_one_of(const char *event, const char *names) {
    return text_has_word(names, event, strcspn(event, ":"), strncasecmp) && !strchr(event, '(');
}

/* Bits for user mode and the kernel. */
static unsigned modes_of(const char *event) {
    const char *modifiers = event + strcspn(event, ":");
    unsigned modes = (strchr(modifiers, 'u') ? 1U : 0) | (strchr(modifiers, 'k') ? 2U : 0);
    return modes ? modes : 3;
}

/* If other threads or runs have only one of the counters, their sums say nothing of each other. */
static bool are_counted_alike(const struct run *run, uint32_t a, uint32_t b) {
    long difference = 0;
    for (size_t i = 0; i < run->threads.count; i++) {
        const struct run_thread *thread = &run->threads.items[i];
        const uint32_t *metrics = run->metric_lists.items + thread->first_metric;
        for (size_t k = 0; k < thread->metric_count; k++)
            difference += (metrics[k] == a) - (metrics[k] == b);
    }
    return difference == 0 &&
           modes_of(event_of(run_metric(run, a))) == modes_of(event_of(run_metric(run, b)));
}

static bool find_counter(const struct run *run, const char *group, const char *names,
                         uint32_t *id) {
    for (*id = 0; *id < metrics_count(&run->dataset.metrics); ++*id) {
        const struct metric *metric = run_metric(run, *id);
        if (metric_is_cost(metric) && run->totals.items[*id] > 0 &&
            strcmp(metric->group, group) == 0 && is_one_of(event_of(metric), names))
            return true;
    }
    return false;
}

static bool is_new(const struct counter_ratios *ratios, const struct counter_ratio *ratio) {
    for (size_t i = 0; i < ratios->count; i++) {
        if (ratios->items[i].dividend == ratio->dividend ||
            strcmp(ratios->items[i].title, ratio->title) == 0)
            return false;
    }
    return true;
}

void counter_ratios_list(struct counter_ratios *ratios, const struct run *run, uint32_t metric) {
    const struct metric *lead = run_metric(run, metric);
    bool is_count = metric_is_cost(lead) && lead->unit.quantity == QUANTITY_COUNT;
    if (!(is_count || metric_is_thread_time(lead)) || metric_is_about_waiting(lead))
        return;
    for (size_t i = 0; i < LENGTH(known_ratios); i++) {
        const struct known_ratio *known = &known_ratios[i];
        struct counter_ratio ratio = {known->title, known->key, .factor = known->factor};
        if (find_counter(run, lead->group, known->dividends, &ratio.dividend) &&
            find_counter(run, lead->group, known->divisors, &ratio.divisor) &&
            is_new(ratios, &ratio) && are_counted_alike(run, ratio.dividend, ratio.divisor))
            array_push(ratios, ratio);
    }
}

/* Infinite for a counter that was read at every call, as Score-P and TAU do. */
static double samples_behind(const struct run *run, uint32_t metric, double count) {
    uint64_t samples = metric < run->samples.count ? run->samples.items[metric] : 0;
    uint64_t period = run_metric(run, metric)->period;
    if (samples)
        return count / run->totals.items[metric] * (double)samples;
    return period > 1 ? count / (double)period : INFINITY;
}

double counter_ratio_value(const struct counter_ratio *ratio, const struct run *run,
                           double dividend, double divisor) {
    bool is_possible = dividend >= 0 && (ratio->factor != 100 || dividend <= divisor);
    bool is_known =
        is_possible && divisor > 0 && samples_behind(run, ratio->divisor, divisor) >= LEAST_SAMPLES;
    return is_known ? ratio->factor * dividend / divisor : NAN;
}
