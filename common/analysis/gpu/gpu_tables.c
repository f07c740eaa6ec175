#include "analysis/gpu/gpu_tables.h"

#include "analysis/answer.h"

enum {
    USUAL_ROWS = 8
};

/* What a table can show of a row. */
struct gpu_cells {
    struct place place;
    double seconds, percent, count, mean_seconds, mean_microseconds;
    double bytes, pageable_bytes, megabytes, rate, gigabytes_a_second;
    double registers, block_threads, occupancy;
    double cycles, stalled, sample_percent, stalled_percent, reasons[STALL_REASONS];
    const char *direction, *reason_code, *main_reason, *main_reasons;
    bool is_communication;
};

#define AT(member) offsetof(struct gpu_cells, member)

static double if_positive(double number) {
    return number > 0 && isfinite(number) ? number : NAN;
}

static const char *direction_of(const struct gpu_row *row) {
    static const char *const words[] = {"in", "out", "on device", "to peer"};
    if (row->kind != GPU_COPY)
        return row->kind == GPU_COPY_IN ? "in" : row->kind == GPU_COPY_OUT ? "out" : "";
    for (unsigned i = 0; i < LENGTH(words); i++) {
        if (row->sums.of[GPU_BYTES_IN + i] > 0 &&
            row->sums.of[GPU_BYTES_IN + i] == gpu_bytes(&row->sums))
            return words[i];
    }
    return "";
}

static void fill_stalls(struct gpu_cells *cells, struct table *table, const struct gpu_costs *costs,
                        const struct gpu_sums *sums) {
    bool is_sampled = sums->of[GPU_CYCLES] > 0;
    int reason = gpu_main_reason(sums);
    struct buffer reasons = {0};
    buffer_add_reasons(&reasons, costs, sums);
    cells->cycles = if_positive(sums->of[GPU_CYCLES]);
    cells->stalled = is_sampled ? gpu_stalled(sums) : NAN;
    cells->sample_percent = percent_of(gpu_sampled(costs, sums), gpu_sampled(costs, &costs->total));
    cells->stalled_percent = percent_of(gpu_stalled(sums), gpu_sampled(costs, sums));
    cells->main_reason = reason < 0 ? "" : stall_reasons[reason].words;
    cells->main_reasons = table_keep(table, buffer_text(&reasons));
    for (unsigned i = 0; i < STALL_REASONS; i++)
        cells->reasons[i] = is_sampled ? sums->of[GPU_FIRST_REASON + i] : NAN;
}

static struct gpu_cells cells_of(struct table *table, const struct gpu_costs *costs,
                                 const struct gpu_row *row) {
    const double *of = row->sums.of;
    double count = if_positive(of[GPU_OPERATIONS]);
    struct gpu_cells cells = {
        row->place,
        row->seconds,
        row->percent,
        count,
        .mean_seconds = row->seconds / count,
        .mean_microseconds = 1e6 * row->seconds / count,
        .bytes = if_positive(gpu_bytes(&row->sums)),
        .pageable_bytes = if_positive(of[GPU_BYTES_PAGEABLE]),
        .megabytes = if_positive(gpu_bytes(&row->sums)) / 1e6,
        .rate = gpu_rate(&row->sums),
        .gigabytes_a_second = gpu_rate(&row->sums) / 1e9,
        .registers = if_positive(of[GPU_REGISTERS] / count),
        .block_threads = if_positive(of[GPU_BLOCK_THREADS] / count),
        .occupancy = gpu_occupancy(&row->sums),
        .direction = direction_of(row),
        .is_communication = row->kind == GPU_COMMUNICATION,
    };
    fill_stalls(&cells, table, costs, &row->sums);
    return cells;
}

/* A column of text, of data, or of both. A list ends with a zeroed one. */
struct gpu_column {
    const char *title, *key;
    enum cell_type type;
    size_t offset;
    unsigned decimals;
    bool is_optional;
};

#define SECONDS_COLUMNS                                                                            \
    {"Seconds", "seconds", CELL_COST, .offset = AT(seconds)}, {                                    \
        "", "percent", CELL_PERCENT, .offset = AT(percent)                                         \
    }

static const struct gpu_column idle_columns[] = {SECONDS_COLUMNS, {0}};

static const struct gpu_column kernel_columns[] = {
    SECONDS_COLUMNS,
    {"Launches", "launches", CELL_COUNT, .offset = AT(count)},
    {"Mean us", NULL, CELL_NUMBER, AT(mean_microseconds), .decimals = 1},
    {NULL, "mean_seconds", CELL_NUMBER, .offset = AT(mean_seconds)},
    {"Registers", "registers", CELL_NUMBER, AT(registers), .is_optional = true},
    {"Block", "block_threads", CELL_NUMBER, AT(block_threads), .is_optional = true},
    {"Occupancy", "occupancy", CELL_PERCENT, AT(occupancy), .is_optional = true},
    {"Stalled", "stalled_percent", CELL_PERCENT, .offset = AT(stalled_percent)},
    {"Mostly for", "stall_reason", CELL_TEXT, .offset = AT(main_reason)},
    {NULL, "caller", CELL_TEXT, .offset = AT(place.caller)},
    {NULL, "is_communication", CELL_FLAG, .offset = AT(is_communication)},
    {0},
};

static const struct gpu_column copy_columns[] = {
    SECONDS_COLUMNS,
    {"Copies", "copies", CELL_COUNT, .offset = AT(count)},
    {"MB", NULL, CELL_NUMBER, AT(megabytes), .decimals = 3},
    {"GB/s", NULL, CELL_NUMBER, AT(gigabytes_a_second), .decimals = 2},
    {NULL, "bytes", CELL_NUMBER, .offset = AT(bytes)},
    {NULL, "pageable_bytes", CELL_NUMBER, .offset = AT(pageable_bytes)},
    {NULL, "bytes_per_second", CELL_NUMBER, .offset = AT(rate)},
    {"Way", "direction", CELL_TEXT, .offset = AT(direction)},
    {NULL, "caller", CELL_TEXT, .offset = AT(place.caller)},
    {0},
};

static const struct gpu_column other_columns[] = {
    SECONDS_COLUMNS,
    {"Count", "count", CELL_COUNT, .offset = AT(count)},
    {NULL, "caller", CELL_TEXT, .offset = AT(place.caller)},
    {0},
};

static const struct gpu_column code_columns[] = {
    {"Samples", "percent", CELL_PERCENT, .offset = AT(sample_percent)},
    {"Stalled", "stalled_percent", CELL_PERCENT, .offset = AT(stalled_percent)},
    {"Waiting for", NULL, CELL_TEXT, .offset = AT(main_reasons)},
    {NULL, "stall_reason", CELL_TEXT, .offset = AT(main_reason)},
    {NULL, "cycles", CELL_NUMBER, .offset = AT(cycles)},
    {NULL, "stalled", CELL_NUMBER, .offset = AT(stalled)},
    {0},
};

#define OF_DEVICE(member) .offset = offsetof(struct gpu_device, member)

static const struct gpu_column device_columns[] = {
    {"Rank", "rank", CELL_COUNT, OF_DEVICE(rank)},
    {"GPU", "device", CELL_COUNT, OF_DEVICE(number)},
    {"Operations", "operations", CELL_COUNT, OF_DEVICE(operations)},
    {NULL, "span", CELL_COST, OF_DEVICE(span)},
    {"Busy", "busy", CELL_COST, OF_DEVICE(busy)},
    {"", "busy_percent", CELL_PERCENT, OF_DEVICE(busy_percent)},
    {"Kernels", "kernel", CELL_COST, OF_DEVICE(kernel)},
    {NULL, "compute", CELL_COST, OF_DEVICE(compute)},
    {NULL, "communication", CELL_COST, OF_DEVICE(communication)},
    {NULL, "overlap", CELL_COST, OF_DEVICE(overlap)},
    {NULL, "kernel_sum", CELL_COST, OF_DEVICE(kernel_sum)},
    {"Idle before", "idle_before", CELL_COST, OF_DEVICE(idle_before)},
    {"Between", "idle_between", CELL_COST, OF_DEVICE(idle_between)},
    {"After", "idle_after", CELL_COST, OF_DEVICE(idle_after)},
    {NULL, "elapsed", CELL_COST, OF_DEVICE(elapsed)},
    {NULL, "host", CELL_TEXT, OF_DEVICE(host)},
    {NULL, "run", CELL_TEXT, OF_DEVICE(run)},
    {0},
};

struct gpu_layout {
    struct answer *answer;
    const struct gpu_summary *summary;
    bool is_for_data;
    size_t most;       /* rows; 0 for all */
    unsigned decimals; /* of seconds */
};

/* The columns are in seconds whatever the unit of the metric that leads the answer. */
static void add_columns(struct table *table, const struct gpu_layout *layout,
                        const struct gpu_column *columns) {
    for (const struct gpu_column *column = columns; column->title || column->key; column++) {
        const char *title = layout->is_for_data ? column->key : column->title;
        bool is_time = column->type == CELL_COST;
        if (title)
            array_push(&table->columns,
                       (struct column){title, is_time ? CELL_NUMBER : column->type, column->offset,
                                       column->is_optional,
                                       .decimals = is_time ? layout->decimals : column->decimals});
    }
}

static void add_table(const struct gpu_layout *layout, const char *key, struct table table) {
    size_t left_out = layout->most && table.count > layout->most ? table.count - layout->most : 0;
    table.count -= left_out;
    if (table.count || layout->is_for_data)
        array_push(&layout->answer->tables, (struct answer_table){key, table, left_out, NULL});
    else
        table_free(&table);
}

static void add_devices(const struct gpu_layout *layout) {
    const struct gpu_devices *devices = &layout->summary->devices;
    struct table table = TABLE_OF(&devices->list);
    add_columns(&table, layout, device_columns);
    if (!layout->is_for_data && !devices->are_traced) {
        array_push(&table.columns,
                   (struct column){"Kernels, added up", CELL_NUMBER, OF_DEVICE(kernel_sum),
                                   .decimals = layout->decimals});
        table.count *= table.count > 1;
    }
    add_table(layout, "devices", table);
}

struct gpu_table_type {
    const char *key, *title;
    enum label label;
    const struct gpu_column *columns;
    bool (*is_wanted)(unsigned kind); /* or NULL for all rows */
};

static void add_rows(const struct gpu_layout *layout, struct gpu_table_type type,
                     const struct gpu_rows *rows) {
    struct table table = {
        .stride = sizeof(struct gpu_cells), .label = type.label, .label_title = type.title};
    ARRAY(struct gpu_cells) cells = {0};
    for (size_t i = 0; i < rows->count; i++) {
        if (type.is_wanted && !type.is_wanted(rows->items[i].kind))
            continue;
        if (!layout->most || table.count < layout->most)
            array_push(&cells, cells_of(&table, &layout->summary->costs, &rows->items[i]));
        table.count++;
    }
    table.items = table_keep(&table, cells.items);
    if (layout->is_for_data)
        table_add_place(&table);
    add_columns(&table, layout, type.columns);
    for (size_t i = 0; layout->is_for_data && type.columns == code_columns && i < STALL_REASONS;
         i++)
        table_add(&table, stall_reasons[i].code, CELL_NUMBER, AT(reasons) + i * sizeof(double));
    add_table(layout, type.key, table);
}

static void add_stalls(const struct gpu_layout *layout) {
    static const struct gpu_column columns[] = {
        {"Samples", "percent", CELL_PERCENT, .offset = AT(percent)},
        {NULL, "cycles", CELL_NUMBER, .offset = AT(cycles)},
        {NULL, "code", CELL_TEXT, .offset = AT(reason_code)},
        {NULL, "reason", CELL_TEXT, .offset = AT(place.name)},
        {0},
    };
    const struct gpu_costs *costs = &layout->summary->costs;
    struct table table = {.stride = sizeof(struct gpu_cells),
                          .label = LABEL_PATH,
                          .label_title = "What stalled kernels wait for"};
    struct gpu_cells *cells = table_keep(&table, allocate(STALL_REASONS, sizeof *cells));
    struct gpu_sums left = costs->total;
    for (int reason; (reason = gpu_main_reason(&left)) >= 0;) {
        double *cycles = &left.of[GPU_FIRST_REASON + reason];
        double percent = percent_of(*cycles, gpu_sampled(costs, &left));
        if (layout->is_for_data || percent >= 0.05)
            cells[table.count++] =
                (struct gpu_cells){place_named(stall_reasons[reason].words), .percent = percent,
                                   .cycles = *cycles, .reason_code = stall_reasons[reason].code};
        *cycles = 0;
    }
    table.items = cells;
    add_columns(&table, layout, columns);
    add_table(layout, "stalls", table);
}

static void add_figures(struct answer *answer, const struct gpu_summary *summary) {
    const struct gpu_costs *costs = &summary->costs;
    const struct answer_figure figures[] = {
        {"elapsed", summary->elapsed},
        {"device_efficiency", summary->efficiency.device},
        {"device_load_balance", summary->efficiency.load_balance},
        {"device_transfer", summary->efficiency.transfer},
        {"device_orchestration", summary->efficiency.orchestration},
        {"offload_efficiency", summary->offload},
        {"copy_in_bytes_per_second", gpu_rate(&costs->by_kind[GPU_COPY_IN])},
        {"copy_out_bytes_per_second", gpu_rate(&costs->by_kind[GPU_COPY_OUT])},
        {"cycles", if_positive(costs->total.of[GPU_CYCLES])},
        {"sampled_cycles", if_positive(gpu_sampled(costs, &costs->total))},
        {"stalled_cycles", summary->is_sampled ? gpu_stalled(&costs->total) : NAN},
        {"hidden_cycles", summary->is_sampled ? costs->total.of[GPU_HIDDEN] : NAN},
    };
    for (size_t i = 0; i < LENGTH(figures); i++)
        array_push(&answer->figures, figures[i]);
}

static bool is_other(unsigned kind) {
    return kind == GPU_MEMSET || kind == GPU_OTHER;
}

static void add_tables(const struct gpu_layout *layout) {
    const struct gpu_summary *summary = layout->summary;
    static const struct gpu_rows none;
    bool shows_idleness = layout->is_for_data || summary->devices.has_host_traces;
    add_devices(layout);
    add_rows(layout,
             (struct gpu_table_type){"idle", "On the host while a GPU is idle", LABEL_FUNCTION,
                                     idle_columns, NULL},
             shows_idleness ? &summary->idleness : &none);
    add_rows(layout,
             (struct gpu_table_type){"kernels", "Kernel", LABEL_FUNCTION, kernel_columns,
                                     gpu_kind_is_kernel},
             &summary->operations);
    add_rows(
        layout,
        (struct gpu_table_type){"copies", "Copy", LABEL_CALLER, copy_columns, gpu_kind_is_copy},
        &summary->operations);
    add_rows(
        layout,
        (struct gpu_table_type){"other", "Other operation", LABEL_CALLER, other_columns, is_other},
        &summary->operations);
    add_stalls(layout);
    add_rows(layout, (struct gpu_table_type){"loops", "Loop", LABEL_LINE, code_columns, NULL},
             &summary->loops);
    add_rows(layout, (struct gpu_table_type){"lines", "Line", LABEL_LINE, code_columns, NULL},
             &summary->lines);
}

bool answer_gpu(struct answer *answer, struct error *error) {
    const struct run *run = answer->request.run;
    struct gpu_summary *summary = &answer->gpu;
    uint32_t shown;
    if (!metrics_choose(&run->dataset.metrics, answer_word(answer, ASK_METRIC), run->totals.items,
                        &shown, error))
        return false;
    struct efficiency host = efficiency_of(run, shown);
    gpu_summary_make(summary, run, run_metric(run, shown)->group, &host, answer->request.jobs);
    if (!summary->exists)
        return fail(error,
                    "this run has no operations on a GPU; measure with hpcrun -e gpu=VENDOR");
    if (!gpu_work_costs_init(&answer->costs, summary, error))
        return false;
    bool is_for_data = answer->request.question.is_for_data;
    double scale = fmin(summary->elapsed, gpu_seconds(&summary->costs.total));
    struct gpu_layout layout = {answer, summary, is_for_data, is_for_data ? 0 : USUAL_ROWS,
                                decimals_for(scale)};
    if (answer_word(answer, ASK_ROWS))
        layout.most = answer->terms.rows;
    if (summary->is_sampled)
        gpu_list_code(&summary->lines, &summary->costs, VIEW_LINE);
    gpu_summary_add_sentences(summary, false, &answer->sentences);
    add_figures(answer, summary);
    add_tables(&layout);
    return true;
}

void gpu_add_columns(struct table *table, const struct gpu_summary *summary,
                     const struct result *operations) {
    const struct gpu_costs *costs = &summary->costs;
    size_t size = cct_size(&costs->run->dataset.tree);
    uint32_t *row_of = allocate(size, sizeof *row_of);
    for (uint32_t context = 0; context < size; context++)
        row_of[context] = operations->view.contexts[context].owner;
    struct gpu_sums *sums = gpu_costs_add_up(costs, row_of, operations->view.rows.count);
    double *counts = table_keep(table, allocate(table->count, sizeof *counts));
    double *means = table_keep(table, allocate(table->count, sizeof *means));
    double *rates = table_keep(table, allocate(table->count, sizeof *rates));
    for (size_t i = 0; i < table->count; i++) {
        const struct gpu_sums *own = &sums[operations->rows.items[i].key];
        counts[i] = if_positive(own->of[GPU_OPERATIONS]);
        means[i] = 1e6 * gpu_seconds(own) / counts[i];
        rates[i] = gpu_rate(own) / 1e9;
    }
    array_push(&table->columns, (struct column){"Count", CELL_COUNT, .values = counts});
    array_push(&table->columns,
               (struct column){"Mean us", CELL_NUMBER, .is_optional = true, means, .decimals = 1});
    array_push(&table->columns, (struct column){"GB/s", CELL_NUMBER, .values = rates, 2});
    free(row_of);
    free(sums);
}

void gpu_name_callers(const struct gpu_summary *summary, struct result *operations) {
    const struct gpu_rows *rows = &summary->operations;
    uint32_t *positions = allocate(operations->view.rows.count, sizeof *positions); /* plus 1 */
    for (uint32_t i = 0; i < rows->count; i++)
        positions[operations->view.contexts[rows->items[i].context].owner] = i + 1;
    for (size_t i = 0; i < operations->rows.count; i++) {
        struct result_row *row = &operations->rows.items[i];
        if (!positions[row->key])
            continue;
        row->place.caller = rows->items[positions[row->key] - 1].place.caller;
        row->place.instance = rows->items[positions[row->key] - 1].place.instance;
    }
    free(positions);
}
