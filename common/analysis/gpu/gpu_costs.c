#include "analysis/gpu/gpu_costs.h"

#include "base/text.h"
#include "cct/placeholder.h"

const struct stall_reason stall_reasons[STALL_REASONS] = {
    {"GMEM", "global memory"},
    {"MEM", "memory"},
    {"CMEM", "constant memory"},
    {"MTHR", "a full memory queue"},
    {"TMEM", "a full texture queue"},
    {"IDEP", "an earlier result"},
    {"IFET", "instructions"},
    {"PIPE", "a busy unit"},
    {"SYNC", "a barrier"},
    {"SLP", "the end of a sleep"},
    {"NSEL", "its turn"},
    {"OTHR", "something else"},
};

/* Without units, and parted by blanks. The blocks of a launch and its local memory are left out, as
 * hpcrun records them wrongly. */
static const char *const metric_names[GPU_FIRST_REASON] = {
    [GPU_UNMEASURED] = "",
    [GPU_ANY_SECONDS] = "GPUOP",
    [GPU_KIND_SECONDS] = "GKER GXCOPY GICOPY GMSET GMEM GSYNC",
    [GPU_OPERATIONS] = "GKER:COUNT GXCOPY:COUNT GMSET:COUNT GMEM:COUNT",
    [GPU_BYTES_IN] = "GXCOPY:H2D GXCOPY:H2A",
    [GPU_BYTES_OUT] = "GXCOPY:D2H GXCOPY:A2H",
    [GPU_BYTES_ON_DEVICE] = "GXCOPY:D2D GXCOPY:A2A GXCOPY:A2D GXCOPY:D2A",
    [GPU_BYTES_TO_PEER] = "GXCOPY:P2P",
    [GPU_BYTES_OTHER] = "GXCOPY:H2H GXCOPY:UNK",
    [GPU_BYTES_PAGEABLE] = "GXCOPY:PAG",
    [GPU_REGISTERS] = "GKER:THR_REG_ACUMU GKER:THR_VREG_ACUMU",
    [GPU_BLOCK_THREADS] = "GKER:BLK_THR_ACUMU",
    [GPU_WARPS] = "GKER:WARP_ACT_ACUMU",
    [GPU_WARP_SLOTS] = "GKER:WARP_AVL_ACUMU",
    [GPU_EARLY_WARPS] = "GKER:FGP_ACT_ACUMU",
    [GPU_EARLY_WARP_SLOTS] = "GKER:FGP_MAX_ACUMU",
    [GPU_SAMPLE_COUNT] = "GSAMP:TOT",
    [GPU_CYCLES] = "GINS GCYCLES",
    [GPU_ISSUED] = "GCYCLES:ISU",
    [GPU_NOT_ISSUED] = "GINS:STL_ANY GCYCLES:STL",
    [GPU_HIDDEN] = "GCYCLES:STL:HID",
};

static unsigned measure_of_name(const char *name) {
    static const char *const stall_prefixes[] = {"GINS:STL_", "GCYCLES:STL:"};
    for (unsigned measure = 0; measure < GPU_FIRST_REASON; measure++) {
        if (text_has_word(metric_names[measure], name, metric_stem_length(name), strncmp))
            return measure;
    }
    for (size_t i = 0; i < LENGTH(stall_prefixes); i++) {
        for (unsigned reason = 0; reason < STALL_REASONS; reason++) {
            if (text_starts_with(name, stall_prefixes[i]) &&
                strcmp(name + strlen(stall_prefixes[i]), stall_reasons[reason].code) == 0)
                return GPU_FIRST_REASON + reason;
        }
    }
    return GPU_UNMEASURED;
}

/* Since 2026, NVIDIA's registers are under the name of AMD's scalar ones. */
static bool list_measures(struct gpu_costs *costs, const char *group) {
    const struct run *run = costs->run;
    uint32_t scalar_registers = NO_METRIC;
    bool is_measured[GPU_MEASURES] = {0};
    costs->measures = allocate(metrics_count(&run->dataset.metrics), sizeof *costs->measures);
    for (uint32_t id = 0; id < metrics_count(&run->dataset.metrics); id++) {
        const struct metric *metric = run_metric(run, id);
        if (strcmp(metric->group, group) != 0)
            continue;
        if (metric_is_gpu_time(metric_name_in_group(metric)))
            costs->time = id;
        if (!metric_is_cost(metric) || run->totals.items[id] == 0)
            continue;
        costs->measures[id] = (uint8_t)measure_of_name(metric_name_in_group(metric));
        is_measured[costs->measures[id]] = true;
        if (strcmp(metric_name_in_group(metric), "GKER:THR_SREG_ACUMU") == 0)
            scalar_registers = id;
    }
    if (scalar_registers != NO_METRIC && !is_measured[GPU_REGISTERS])
        costs->measures[scalar_registers] = GPU_REGISTERS;
    return costs->time != NO_METRIC &&
           (is_measured[GPU_ANY_SECONDS] || is_measured[GPU_KIND_SECONDS]);
}

static bool add_time_of_group(struct run *run, const char *group, struct error *error) {
    struct metrics *metrics = &run->dataset.metrics;
    struct buffer formula = {0};
    bool is_there = false;
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        const struct metric *part = run_metric(run, id);
        const char *name = metric_name_in_group(part);
        if (strcmp(part->group, group) != 0 || metric_seconds(part) == 0)
            continue;
        is_there |= metric_is_gpu_time(name);
        if (measure_of_name(name) == GPU_KIND_SECONDS)
            buffer_printf(&formula, "%s%g * ${%s}", formula.count ? " + " : "",
                          metric_seconds(part), part->name);
    }
    char *name = format_string("%s%sGPUOP (sec)", group, *group ? "." : "");
    struct metric sum = {
        name,        "GPU time: all operations (seconds)", buffer_text(&formula), .group = group,
        .period = 1, .visibility = METRIC_SHOWN,           .shows_percent = true};
    uint32_t id;
    bool done = is_there || strpbrk(group, "}\\") || metrics_add(metrics, &sum, &id, error);
    free(name);
    array_free(&formula);
    return done;
}

bool run_add_gpu_time(struct run *run, struct error *error) {
    for (uint32_t id = 0; id < metrics_count(&run->dataset.metrics); id++) {
        const struct metric *metric = run_metric(run, id);
        if (metric_seconds(metric) != 0 &&
            measure_of_name(metric_name_in_group(metric)) == GPU_KIND_SECONDS &&
            !add_time_of_group(run, metric->group, error))
            return false;
    }
    return true;
}

static enum gpu_kind kind_of_placeholder(const char *name) {
    static const struct {
        const char *word;
        enum gpu_kind kind;
    } words[] = {
        {"kernel", GPU_KERNEL}, {"copyin", GPU_COPY_IN}, {"copyout", GPU_COPY_OUT},
        {"copy", GPU_COPY},     {"migration", GPU_COPY}, {"memset", GPU_MEMSET},
        {" sync", GPU_SYNC},
    };
    if (!name_is_of_gpu_operation(name))
        return GPU_NONE;
    for (size_t i = 0; i < LENGTH(words); i++) {
        if (strstr(name, words[i].word))
            return words[i].kind;
    }
    return GPU_OTHER;
}

/* "ncclDevKernel_AllReduce(..)", also after a return type. MSCCL's kernels are a part of RCCL. */
static bool communicates(const char *kernel) {
    if (text_starts_with(kernel, "void "))
        kernel += strlen("void ");
    return text_starts_with(kernel, "nccl") || text_starts_with(kernel, "rccl") ||
           text_starts_with(kernel, "msccl");
}

static void list_kinds(struct gpu_costs *costs) {
    const struct cct *tree = &costs->run->dataset.tree;
    costs->kinds = allocate(cct_size(tree), sizeof *costs->kinds);
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        const struct scope *scope = cct_scope(tree, context);
        uint32_t parent = cct_parent(tree, context);
        enum gpu_kind kind = GPU_NONE;
        if (scope->kind == SCOPE_PLACEHOLDER)
            kind = kind_of_placeholder(cct_name(tree, scope->name));
        else if (costs->kinds[parent] == GPU_KERNEL && scope->kind == SCOPE_FUNCTION &&
                 cct_scope(tree, parent)->kind == SCOPE_PLACEHOLDER &&
                 communicates(cct_name(tree, scope->name)))
            kind = GPU_COMMUNICATION;
        costs->kinds[context] = kind ? (uint8_t)kind : costs->kinds[parent];
    }
}

unsigned gpu_measure_at(const struct gpu_costs *costs, size_t position, double *amount) {
    const struct run *run = costs->run;
    struct value own = run->sums.items[position];
    if (own.metric >= costs->metric_count || !costs->measures[own.metric] ||
        !costs->kinds[own.context])
        return GPU_UNMEASURED;
    double seconds = metric_seconds(run_metric(run, own.metric));
    *amount = own.cost * (seconds != 0 ? seconds : 1);
    return costs->measures[own.metric];
}

/* If so, the issued cycles are all samples times their period, which is a power of two. */
static bool counts_stalls_twice(const struct gpu_sums *total) {
    int exponent;
    return total->of[GPU_SAMPLE_COUNT] > 0 && total->of[GPU_ISSUED] < total->of[GPU_CYCLES] &&
           frexp(total->of[GPU_ISSUED] / total->of[GPU_SAMPLE_COUNT], &exponent) == 0.5 &&
           total->of[GPU_NOT_ISSUED] != total->of[GPU_ISSUED];
}

bool gpu_costs_init(struct gpu_costs *costs, const struct run *run, const char *group) {
    *costs = (struct gpu_costs){run, metrics_count(&run->dataset.metrics), .time = NO_METRIC};
    if (!list_measures(costs, group))
        return false;
    list_kinds(costs);
    costs->has_values = allocate(cct_size(&run->dataset.tree), sizeof *costs->has_values);
    for (size_t i = 0; i < run->sums.count; i++) {
        double amount;
        unsigned measure = gpu_measure_at(costs, i, &amount);
        if (!measure)
            continue;
        uint32_t context = run->sums.items[i].context;
        costs->has_values[context] = true;
        costs->by_kind[costs->kinds[context]].of[measure] += amount;
        costs->total.of[measure] += amount;
    }
    costs->counts_stalls_twice = counts_stalls_twice(&costs->total);
    return gpu_seconds(&costs->total) > 0;
}

void gpu_costs_free(struct gpu_costs *costs) {
    free(costs->measures);
    free(costs->kinds);
    free(costs->has_values);
    *costs = (struct gpu_costs){0};
}

struct gpu_sums *gpu_costs_add_up(const struct gpu_costs *costs, const uint32_t *row_of,
                                  size_t row_count) {
    struct gpu_sums *sums = allocate(row_count, sizeof *sums);
    for (size_t i = 0; i < costs->run->sums.count; i++) {
        double amount;
        unsigned measure = gpu_measure_at(costs, i, &amount);
        if (measure)
            sums[row_of[costs->run->sums.items[i].context]].of[measure] += amount;
    }
    return sums;
}

double gpu_seconds_of(const struct gpu_costs *costs, bool (*is_wanted)(unsigned kind)) {
    double seconds = 0;
    for (unsigned kind = 0; kind < GPU_KINDS; kind++)
        seconds += is_wanted(kind) ? gpu_seconds(&costs->by_kind[kind]) : 0;
    return seconds;
}

double gpu_bytes(const struct gpu_sums *sums) {
    double bytes = 0;
    for (unsigned measure = GPU_BYTES_IN; measure <= GPU_BYTES_OTHER; measure++)
        bytes += sums->of[measure];
    return bytes;
}

double gpu_rate(const struct gpu_sums *sums) {
    return gpu_bytes(sums) > 0 && gpu_seconds(sums) > 0 ? gpu_bytes(sums) / gpu_seconds(sums) : NAN;
}

int gpu_main_reason(const struct gpu_sums *sums) {
    const double *stalls = &sums->of[GPU_FIRST_REASON];
    int main_reason = 0;
    for (int reason = 1; reason < STALL_REASONS; reason++) {
        if (stalls[reason] > stalls[main_reason])
            main_reason = reason;
    }
    return stalls[main_reason] > 0 ? main_reason : -1;
}

/* Until 2025 hpcrun let most GPUs hold only 8 blocks, so a figure at that limit says nothing. */
double gpu_occupancy(const struct gpu_sums *sums) {
    const double assumed_blocks = 8;
    const double warp_threads = 32;
    const double *of = sums->of;
    if (of[GPU_WARP_SLOTS] > 0)
        return of[GPU_WARPS] > 0 ? percent_of(of[GPU_WARPS], of[GPU_WARP_SLOTS]) : NAN;
    double limit = assumed_blocks * of[GPU_BLOCK_THREADS] / warp_threads;
    bool is_true = of[GPU_EARLY_WARPS] < limit || of[GPU_EARLY_WARPS] == of[GPU_EARLY_WARP_SLOTS];
    return is_true && of[GPU_EARLY_WARPS] > 0
               ? percent_of(of[GPU_EARLY_WARPS], of[GPU_EARLY_WARP_SLOTS])
               : NAN;
}
