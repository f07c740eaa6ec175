#include "analysis/gpu/gpu_findings.h"

#include "analysis/gpu/gpu_summary.h"
#include "base/text.h"

/* Of the elapsed time. */
static const double LEAST_PERCENT = 10;
static const double LEAST_IDLE_PERCENT = 20;

static const double LEAST_SECONDS = 0.001;
static const double LEAST_PERCENT_OF_WORK = 25; /* where the elapsed time is unknown */
static const double LEAST_TINY_OPERATIONS = 100;
static const double GOOD_PART = 25; /* the percentage of the idleness that makes a cause */

static struct cause cause_of_place(const struct place *place) {
    return (struct cause){place->name, *place->file ? place->file : NULL, place->line};
}

/* The user's own code at or above a context. A trace may have none, but only a library's operators,
 * and then it is the innermost function outside the GPU's runtime. */
static uint32_t site_of(const struct run *run, uint32_t context) {
    if (own_code_site(&run->own, context))
        return own_code_site(&run->own, context);
    const struct cct *tree = &run->dataset.tree;
    while (context != CCT_ROOT && (cct_scope(tree, context)->kind != SCOPE_FUNCTION ||
                                   activity_of(&run->activities, context) == ACTIVITY_GPU))
        context = cct_parent(tree, context);
    return context;
}

/* The function of a site, with its line or loop. */
static struct cause cause_at(const struct run *run, uint32_t context) {
    const struct cct *tree = &run->dataset.tree;
    uint32_t frame = own_code_at(&run->own, context).frame;
    if (!frame)
        return (struct cause){0};
    struct place function = run_function_place(run, run_function(run, frame));
    struct cause cause = cause_of_place(&function);
    uint32_t line = own_code_line(&run->own, tree, context);
    const struct scope *site = cct_scope(tree, line ? line : context);
    if (site->kind != SCOPE_INSTRUCTION && *run_source_file(run, site)) {
        cause.file = run_source_file(run, site);
        cause.line = site->line;
    }
    return cause;
}

static double device_count(const struct gpu_summary *summary) {
    return (double)MAX(summary->devices.list.count, 1);
}

/* `seconds` are summed over the devices. The finding has the time of one. */
static struct finding finding_of(const struct gpu_summary *summary, const char *rule,
                                 double seconds) {
    double work = gpu_seconds_of(&summary->costs, gpu_kind_takes_time);
    struct finding finding = {rule, .seconds = seconds / device_count(summary),
                              .evidence = {.kind = QUESTION_GPU}};
    finding.percent = isnan(summary->elapsed) ? percent_of(seconds, work)
                                              : percent_of(finding.seconds, summary->elapsed);
    return finding;
}

static bool matters(const struct gpu_summary *summary, const struct finding *finding) {
    return finding->seconds >= LEAST_SECONDS &&
           finding->percent >= (isnan(summary->elapsed) ? LEAST_PERCENT_OF_WORK : LEAST_PERCENT);
}

static void add_stake(struct buffer *text, const struct gpu_summary *summary,
                      const struct finding *finding) {
    if (!isnan(summary->elapsed)) {
        buffer_add_stake(text, finding->seconds, finding->percent);
        return;
    }
    buffer_add_seconds(text, finding->seconds);
    buffer_printf(text, " (%.0f%% of the GPU's time)", finding->percent);
}

static void offer(struct findings *findings, struct finding finding, struct buffer *text) {
    finding.text = buffer_text(text);
    findings_add(findings, finding);
    array_free(text);
}

/* nvcc launches a kernel through a function of the kernel's name, which calls a stub. */
static uint32_t skip_stub(const struct run *run, uint32_t context) {
    const struct cct *tree = &run->dataset.tree;
    for (uint32_t at = context; at != CCT_ROOT; at = cct_parent(tree, at)) {
        const char *stub = run_function_name(run, run_function(run, at));
        if (!text_starts_with(stub, "__device_stub"))
            continue;
        uint32_t frame = own_code_at(&run->own, cct_parent(tree, at)).frame;
        const char *caller = run_function_name(run, run_function(run, frame));
        bool is_wrapper = frame && memmem(stub, strlen(stub), caller, strcspn(caller, "(<"));
        return cct_parent(tree, is_wrapper ? frame : at);
    }
    return context;
}

/* The deepest site that has half of the weights at or below it. */
static uint32_t find_common_caller(const struct gpu_costs *costs, const double *weights,
                                   double *weight) {
    const struct cct *tree = &costs->run->dataset.tree;
    double *below = cct_inclusive(tree, weights);
    uint32_t deepest = CCT_ROOT;
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        if (below[context] > below[CCT_ROOT] / 2 && !costs->kinds[context])
            deepest = context;
    }
    deepest = site_of(costs->run, skip_stub(costs->run, deepest));
    *weight = below[deepest];
    free(below);
    return deepest;
}

/* The idleness for which the program is to blame: not that during the measuring tool's own work. */
struct own_idleness {
    double *by_context;
    double seconds;
    const struct gpu_row *first; /* the function with most of it, or NULL */
};

static struct own_idleness list_own_idleness(const struct gpu_summary *summary) {
    const struct cct *tree = &summary->costs.run->dataset.tree;
    struct own_idleness own = {allocate(cct_size(tree), sizeof(double)), summary->devices.idle,
                               NULL};
    bool *is_in_tool = allocate(cct_size(tree), sizeof *is_in_tool);
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        is_in_tool[context] = is_in_tool[cct_parent(tree, context)] ||
                              cct_scope(tree, context)->region == REGION_MEASUREMENT;
        if (is_in_tool[context])
            own.seconds -= summary->devices.idle_by_context[context];
        else
            own.by_context[context] = summary->devices.idle_by_context[context];
    }
    for (size_t i = 0; !own.first && i < summary->idleness.count; i++) {
        const struct gpu_row *row = &summary->idleness.items[i];
        own.first = row->context && !is_in_tool[row->context] ? row : NULL;
    }
    free(is_in_tool);
    return own;
}

static bool has_one_cause(const struct own_idleness *own) {
    return own->first && percent_of(own->first->seconds, own->seconds) >= GOOD_PART;
}

static void add_idle_function(struct buffer *text, const struct gpu_summary *summary,
                              const struct gpu_row *row, struct finding *finding) {
    const struct run *run = summary->costs.run;
    size_t size = cct_size(&run->dataset.tree);
    double *weights = allocate(size, sizeof *weights);
    for (uint32_t context = 0; context < size; context++) {
        if (summary->idleness.row_of[context] == row->key)
            weights[context] = summary->devices.idle_by_context[context];
    }
    double seconds;
    uint32_t site = find_common_caller(&summary->costs, weights, &seconds);
    free(weights);
    struct cause own = cause_at(run, site);
    bool is_there = run_function(run, own_code_at(&run->own, site).frame) == row->place.function;
    bool is_callee = own.function && !is_there && !context_is_own_code(&run->own, row->context);
    finding->cause = is_there || is_callee ? own : cause_of_place(&row->place);
    if (is_callee) {
        buffer_add_function(text, row->place.name);
        buffer_add_text(text, " under ");
    }
    buffer_add_cause(text, finding->cause);
    if (row->place.activity == ACTIVITY_GPU &&
        (strstr(row->place.name, "Synchronize") || strstr(row->place.name, "Memcpy")))
        buffer_add_text(text, ", waiting for the driver or for work that was not recorded");
}

static void add_idle_part(struct buffer *text, const struct gpu_summary *summary, double seconds,
                          struct finding *finding) {
    *finding = finding_of(summary, finding->rule, seconds);
    buffer_add_text(text, ", ");
    buffer_add_seconds(text, finding->seconds);
    buffer_add_text(text, " of it while the host is in ");
}

/* Names the function that has a good part of the idleness, or else the one below which most lies.
 * The finding then has the time of that cause. */
static void add_idle_cause(struct buffer *text, const struct gpu_summary *summary,
                           const struct own_idleness *own, struct finding *finding) {
    const struct gpu_devices *devices = &summary->devices;
    bool is_diffuse = !has_one_cause(own);
    double seconds = is_diffuse ? 0 : own->first->seconds;
    struct cause caller = {0};
    if (is_diffuse)
        caller = cause_at(summary->costs.run,
                          find_common_caller(&summary->costs, own->by_context, &seconds));
    if (!devices->has_host_traces) {
        buffer_add_text(text, "; to see why, trace the host too (hpcrun -e REALTIME -t)");
    } else if (is_diffuse && devices->idle_unsampled > own->seconds / 2) {
        add_idle_part(text, summary, devices->idle_unsampled, finding);
        buffer_add_text(text, "code that was not recorded; samples of its stacks would name it");
    } else if (is_diffuse && (!caller.function || percent_of(seconds, own->seconds) < GOOD_PART)) {
        buffer_add_text(text, ", while the host is in many functions");
    } else {
        add_idle_part(text, summary, seconds, finding);
        finding->cause = caller;
        finding->evidence = (struct question){is_diffuse ? QUESTION_HOT_PATH : QUESTION_TABLE,
                                              .words = {[ASK_BLAME] = "", [ASK_ACTIVITY] = "GPU"}};
        buffer_add_text(text, is_diffuse ? "calls below " : "");
        if (is_diffuse)
            buffer_add_cause(text, caller);
        else
            add_idle_function(text, summary, own->first, finding);
    }
}

static void add_idle_stake(struct buffer *text, const struct gpu_summary *summary, double seconds) {
    struct finding all = finding_of(summary, "", seconds);
    buffer_add_text(text, summary->devices.list.count > 1 ? "The GPUs are idle for "
                                                          : "The GPU is idle for ");
    add_stake(text, summary, &all);
}

static bool find_tiny_launches(const struct gpu_summary *summary, struct findings *findings) {
    const struct gpu_devices *devices = &summary->devices;
    struct finding finding = finding_of(summary, "gpu-launches", devices->gaps);
    double count = devices->tiny_operations / device_count(summary);
    if (!matters(summary, &finding) || count < LEAST_TINY_OPERATIONS)
        return false;
    double seconds;
    uint32_t context = find_common_caller(&summary->costs, devices->gaps_by_context, &seconds);
    finding.cause = cause_at(summary->costs.run, context);
    struct buffer text = {0};
    add_idle_stake(&text, summary, devices->idle);
    buffer_add_text(&text, ", ");
    buffer_add_seconds(&text, finding.seconds);
    buffer_printf(&text, " of it between %.0f tiny operations of %.1f us on average", count,
                  1e6 * devices->tiny_seconds / devices->tiny_operations);
    if (finding.cause.function) {
        buffer_add_text(&text, ", mostly launched within ");
        buffer_add_cause(&text, finding.cause);
    }
    offer(findings, finding, &text);
    return true;
}

/* A run that starts up for most of its time may say little about a longer one. */
static bool idles_at_start(const struct gpu_devices *devices) {
    double before = 0;
    for (size_t i = 0; i < devices->list.count; i++)
        before += devices->list.items[i].idle_before;
    return before > devices->idle / 2;
}

/* Where devices are uneven, only the idleness of the busiest is a fault of its own. Beside tiny
 * launches, whose symptom the gaps are, only a single function is a further cause. */
static void find_idleness(const struct gpu_summary *summary, struct findings *findings) {
    const struct gpu_devices *devices = &summary->devices;
    struct own_idleness own = list_own_idleness(summary);
    struct finding finding = finding_of(summary, "gpu-idle", own.seconds);
    bool has_tiny = find_tiny_launches(summary, findings);
    double explained = devices->idle - own.seconds + (has_tiny ? devices->gaps : 0);
    double percent =
        100 - summary->efficiency.orchestration - finding_of(summary, "", explained).percent;
    if (matters(summary, &finding) && percent >= LEAST_IDLE_PERCENT &&
        (!has_tiny || has_one_cause(&own))) {
        struct buffer text = {0};
        if (idles_at_start(devices))
            buffer_add_text(&text, "Mostly at start-up, ");
        size_t start = text.count;
        add_idle_stake(&text, summary, devices->idle);
        text.items[start] = start ? 't' : 'T';
        add_idle_cause(&text, summary, &own, &finding);
        offer(findings, finding, &text);
    }
    free(own.by_context);
}

/* However operations overlap, a device is idle for at least the time that they leave. */
static void find_untraced_idleness(const struct gpu_summary *summary, struct findings *findings) {
    double work = gpu_seconds_of(&summary->costs, gpu_kind_is_work);
    struct finding finding =
        finding_of(summary, "gpu-idle", summary->elapsed * device_count(summary) - work);
    if (!(finding.percent >= 50) || !matters(summary, &finding))
        return;
    struct buffer text = {0};
    buffer_add_text(&text, "The GPU is idle for at least ");
    add_stake(&text, summary, &finding);
    buffer_add_text(&text, "; a trace would show what it waits for");
    offer(findings, finding, &text);
}

static const struct gpu_row *first_row_of(const struct gpu_summary *summary,
                                          bool (*is_wanted)(unsigned kind)) {
    for (size_t i = 0; i < summary->operations.count; i++) {
        if (is_wanted(summary->operations.items[i].kind))
            return &summary->operations.items[i];
    }
    return NULL;
}

static void find_copies(const struct gpu_summary *summary, struct findings *findings) {
    const struct gpu_devices *devices = &summary->devices;
    const struct gpu_row *row = first_row_of(summary, gpu_kind_is_copy);
    double all = gpu_seconds_of(&summary->costs, gpu_kind_is_copy);
    double seconds = devices->are_traced ? 0 : all;
    for (size_t i = 0; devices->are_traced && i < devices->list.count; i++)
        seconds += devices->list.items[i].moving;
    struct finding finding = finding_of(summary, "gpu-copies", seconds);
    if (!row || !matters(summary, &finding))
        return;
    struct buffer text = {0};
    buffer_add_text(&text,
                    devices->are_traced ? "Copies that no kernel overlaps take " : "Copies take ");
    add_stake(&text, summary, &finding);
    bool has_caller = row->place.caller && *row->place.caller;
    if (has_caller || row->kind != GPU_COPY)
        buffer_printf(&text, "; %.0f%% of copying is%s", percent_of(row->seconds, all),
                      row->kind == GPU_COPY_IN    ? " to the GPU"
                      : row->kind == GPU_COPY_OUT ? " from the GPU"
                                                  : "");
    if (has_caller) {
        struct place caller = run_function_place(summary->costs.run, row->place.function);
        finding.cause = cause_of_place(row->place.line ? &row->place : &caller);
        finding.cause.function = row->place.caller;
        buffer_add_text(&text, " in ");
        buffer_add_cause(&text, finding.cause);
    }
    if (!isnan(gpu_rate(&row->sums))) {
        buffer_add_text(&text, ", at ");
        buffer_add_rate(&text, gpu_rate(&row->sums));
    }
    if (row->sums.of[GPU_BYTES_PAGEABLE] > gpu_bytes(&row->sums) / 2)
        buffer_add_text(&text, " with pageable memory");
    offer(findings, finding, &text);
}

static bool communicates(unsigned kind) {
    return kind == GPU_COMMUNICATION;
}

/* A collective's kernel runs until the last GPU has joined it, so that one spends least in it. */
static void add_latest_device(struct buffer *text, const struct gpu_devices *devices) {
    const double clearly_less = 0.75;
    const struct gpu_device *least = devices->list.items;
    double mean = 0;
    for (size_t i = 0; i < devices->list.count; i++) {
        const struct gpu_device *device = &devices->list.items[i];
        mean += device->communication / (double)devices->list.count;
        least = device->communication < least->communication ? device : least;
    }
    if (least->communication == 0 || least->communication > clearly_less * mean ||
        devices->list.items[0].run != array_last(&devices->list).run) {
        buffer_add_text(text, "; that includes waiting for other GPUs");
        return;
    }
    buffer_printf(text, "; the others may wait for rank %.0f, whose GPU communicates for only ",
                  least->rank);
    buffer_add_seconds(text, least->communication);
}

static void find_communication(const struct gpu_summary *summary, struct findings *findings) {
    const struct gpu_row *row = first_row_of(summary, communicates);
    double seconds = 0;
    for (size_t i = 0; i < summary->devices.list.count; i++)
        seconds +=
            summary->devices.list.items[i].communication - summary->devices.list.items[i].overlap;
    struct finding finding = finding_of(summary, "gpu-communication", seconds);
    if (!row || !matters(summary, &finding))
        return;
    finding.cause = cause_of_place(&row->place);
    struct buffer text = {0};
    buffer_add_text(&text, "Communication that no computation overlaps takes ");
    add_stake(&text, summary, &finding);
    buffer_add_text(&text, ", above all in ");
    buffer_add_cause(&text, finding.cause);
    add_latest_device(&text, &summary->devices);
    offer(findings, finding, &text);
}

/* The row of the kernel that takes the longest beyond its mean on that device, or 0. */
static uint32_t find_uneven_kernel(const struct gpu_summary *summary, size_t device) {
    const struct gpu_rows *rows = &summary->operations;
    const struct profile *times = &summary->devices.kernel_times.profile;
    double *excess = allocate(rows->view.rows.count, sizeof *excess);
    for (size_t i = 0; i < times->values.count; i++) {
        struct value time = times->values.items[i];
        uint32_t row = rows->row_of[time.context];
        excess[row] += time.cost * ((time.metric == device) - 1 / device_count(summary));
    }
    uint32_t greatest = 0;
    for (uint32_t row = 1; row < rows->view.rows.count; row++)
        greatest = excess[row] > (greatest ? excess[greatest] : 0) ? row : greatest;
    free(excess);
    return greatest;
}

static void find_uneven_devices(const struct gpu_summary *summary, struct findings *findings) {
    const struct gpu_device *devices = summary->devices.list.items;
    size_t count = summary->devices.list.count;
    size_t busiest = 0;
    double most = 0;
    double mean = 0;
    for (size_t i = 0; i < count; i++) {
        double useful = summary->devices.are_traced ? devices[i].compute : devices[i].kernel_sum;
        mean += useful / (double)count;
        busiest = useful > most ? i : busiest;
        most = fmax(most, useful);
    }
    struct finding finding = finding_of(summary, "gpu-imbalance", (most - mean) * (double)count);
    if (count < 2 || devices[0].run != devices[count - 1].run || !matters(summary, &finding))
        return;
    struct buffer text = {0};
    buffer_printf(&text, "GPU %.0f of rank %.0f computes ", devices[busiest].number,
                  devices[busiest].rank);
    add_stake(&text, summary, &finding);
    buffer_printf(&text, " longer than the mean of %zu", count);
    uint32_t kernel = find_uneven_kernel(summary, busiest);
    if (kernel) {
        struct place place = view_place(&summary->operations.view, kernel);
        finding.cause = cause_of_place(&place);
        buffer_add_text(&text, ", above all in ");
        buffer_add_cause(&text, finding.cause);
    }
    offer(findings, finding, &text);
}

/* Each kernel's time, by the share of its samples that stall in this loop. */
static double stalled_seconds(const struct gpu_summary *summary, uint32_t loop) {
    const struct gpu_costs *costs = &summary->costs;
    const struct gpu_rows *kernels = &summary->operations;
    size_t size = cct_size(&costs->run->dataset.tree);
    uint32_t *row_of = allocate(size, sizeof *row_of);
    for (uint32_t context = 0; context < size; context++)
        row_of[context] = summary->loops.row_of[context] == loop ? kernels->row_of[context] : 0;
    struct gpu_sums *within = gpu_costs_add_up(costs, row_of, kernels->view.rows.count);
    double seconds = 0;
    for (size_t i = 0; i < kernels->count; i++) {
        const struct gpu_row *kernel = &kernels->items[i];
        if (gpu_sampled(costs, &kernel->sums) > 0)
            seconds += kernel->seconds * gpu_stalled(&within[kernel->key]) /
                       gpu_sampled(costs, &kernel->sums);
    }
    free(row_of);
    free(within);
    return seconds;
}

/* Sampling lengthens the run, so it is the share of the GPU's time that decides. */
static void find_stalls(const struct gpu_summary *summary, struct findings *findings) {
    const struct gpu_costs *costs = &summary->costs;
    const struct gpu_row *loop = NULL;
    for (size_t i = 0; i < summary->loops.count; i++) {
        const struct gpu_row *row = &summary->loops.items[i];
        if (gpu_stalled(&row->sums) > gpu_sampled(costs, &row->sums) / 2 &&
            gpu_stalled(&row->sums) > (loop ? gpu_stalled(&loop->sums) : 0))
            loop = row;
    }
    double seconds = loop ? stalled_seconds(summary, loop->key) : 0;
    double percent = percent_of(seconds, gpu_seconds_of(costs, gpu_kind_takes_time));
    if (!loop || !(percent >= LEAST_PERCENT) || gpu_main_reason(&loop->sums) < 0)
        return;
    struct finding finding = finding_of(summary, "gpu-stalls", seconds);
    finding.cause = cause_of_place(&loop->place);
    struct buffer text = {0};
    buffer_add_text(&text, "The loop in ");
    buffer_add_cause(&text, finding.cause);
    buffer_add_text(&text, " stalls for ");
    buffer_add_seconds(&text, finding.seconds);
    buffer_printf(&text, " (%.0f%% of the GPU's time), above all for %s", percent,
                  stall_reasons[gpu_main_reason(&loop->sums)].words);
    offer(findings, finding, &text);
}

/* Sampling a GPU's instructions leaves it idle between kernels. */
bool find_gpu_losses(const struct evidence *evidence, struct findings *findings,
                     struct error *error) {
    const struct gpu_summary *summary = evidence->gpu;
    (void)error;
    if (!summary)
        return true;
    if (summary->is_sampled)
        find_stalls(summary, findings);
    else if (summary->devices.are_traced)
        find_idleness(summary, findings);
    else
        find_untraced_idleness(summary, findings);
    if (summary->devices.are_traced)
        find_communication(summary, findings);
    find_copies(summary, findings);
    find_uneven_devices(summary, findings);
    return true;
}
