/* The own cost of each stack by rank, from which the page adds up any part of the flame graph.
 * Where that takes too much room, neighbouring ranks share a bin. */
#include "export/html/parts.h"

enum {
    MOST_BINS = 1024,
    BIN_BYTES = 64,
    SIZE_BYTES = 3,
    KINDS_OF_COLUMN = 16, /* that differ in the ranks which measure them; rarely are there more */
    OWN_COST_BYTES = 18,
};

struct binning {
    const struct sheet *stacks;
    struct columns *columns;
    uint32_t *targets; /* by row: the position of the stack that it is, or is folded into */
    size_t size;       /* the sets in a bin */
    struct thread_sets bins;
    struct column_costs costs; /* bin after bin; `row` is a target, and only `self` counts */
    ARRAY(size_t) ends;        /* by bin: of its costs */
};

/* The bins borrow the sets' list of threads, in which neighbours follow each other. */
static void list_bins(struct binning *binning) {
    const struct thread_sets *sets = &binning->columns->sets;
    binning->bins.threads = sets->threads;
    binning->bins.list.count = 0;
    for (size_t set = 0; set < sets->list.count; set++) {
        if (set % binning->size == 0)
            array_push(&binning->bins.list, sets->list.items[set]);
        else
            array_last(&binning->bins.list).count += sets->list.items[set].count;
    }
}

static void add_bin(struct binning *binning, const struct column_costs *costs) {
    struct id_map numbers = {0};
    size_t first = binning->costs.count;
    for (size_t i = 0; i < costs->count; i++) {
        const struct column_cost *cost = &costs->items[i];
        uint32_t target = binning->targets[cost->row];
        if (cost->row == 0 || cost->self == 0)
            continue;
        bool is_new;
        uint32_t number = id_map_number(&numbers, (uint64_t)target << 32 | cost->column, &is_new);
        if (is_new)
            array_push(&binning->costs, (struct column_cost){target, cost->column, 0, 0});
        binning->costs.items[first + number - 1].self += cost->self;
    }
    array_push(&binning->ends, binning->costs.count);
    id_map_free(&numbers);
}

/* Whether the bins so far take more than their part of the room. The first ones may well be the
 * largest, so they get a start. */
static bool outgrows(const struct binning *binning, size_t room) {
    const double start = 0.2;
    size_t bin_bytes =
        BIN_BYTES + MIN(columns_count(binning->columns), KINDS_OF_COLUMN) * SIZE_BYTES;
    size_t bytes = binning->ends.count * bin_bytes + binning->costs.count * OWN_COST_BYTES;
    double part = start + (double)binning->ends.count / (double)binning->bins.list.count;
    return binning->bins.list.count > 1 && (double)bytes > fmin(part, 1) * (double)room;
}

/* Starts over with bins of twice the size whenever they outgrow the room. */
static bool fill_bins(struct binning *binning, size_t room, struct error *error) {
    struct column_costs costs = {0};
    struct tally tally;
    tally_init(&tally, &binning->columns->costs, &binning->stacks->view);
    list_bins(binning);
    bool done = true;
    while (done && binning->ends.count < binning->bins.list.count) {
        done = tally_thread_set(&tally, &binning->bins, binning->ends.count, error);
        columns_list_tally(binning->columns, &tally, &costs);
        add_bin(binning, &costs);
        if (outgrows(binning, room)) {
            binning->size *= 2;
            binning->costs.count = 0;
            binning->ends.count = 0;
            list_bins(binning);
        }
    }
    tally_free(&tally);
    array_free(&costs);
    return done;
}

/* By column and bin: how many sets measure it. The caller frees the counts. */
static uint32_t *count_members(const struct binning *binning) {
    struct columns *columns = binning->columns;
    const struct run *run = columns->run;
    const struct thread_sets *sets = &columns->sets;
    size_t bins = binning->bins.list.count;
    uint32_t *counts = allocate(columns_count(columns) * bins, sizeof *counts);
    size_t *last_set = allocate(columns_count(columns) + 1, sizeof *last_set); /* plus 1 */
    for (size_t set = 0, i = 0; i < sets->threads.count; i++) {
        const struct run_thread *thread = sets->threads.items[i];
        set += i == sets->list.items[set].first + sets->list.items[set].count;
        for (size_t at = 0; at < thread->metric_count; at++) {
            uint32_t number =
                columns->of_metric[run->metric_lists.items[thread->first_metric + at]];
            if (number && last_set[number] != set + 1)
                counts[(number - 1) * bins + set / binning->size]++;
            last_set[number] = set + 1;
        }
    }
    free(last_set);
    return counts;
}

/* A formula is measured wherever the most widely measured of its operands is. */
static void count_for_formulas(const struct columns *columns, uint32_t *counts, size_t bins) {
    for (size_t i = 0; i < columns->shown.derived.list.count; i++) {
        const struct derived_metric *derived = &columns->shown.derived.list.items[i];
        uint32_t *own = counts + (columns->of_metric[derived->metric] - 1) * bins;
        for (size_t j = 0; j < derived->formula.steps.count; j++) {
            const struct formula_step *step = &derived->formula.steps.items[j];
            uint32_t number =
                step->operation == FORMULA_METRIC ? columns->of_metric[step->metric] : 0;
            for (size_t bin = 0; number && bin < bins; bin++)
                own[bin] = MAX(own[bin], counts[(number - 1) * bins + bin]);
        }
    }
}

/* Most columns have the same counts, so each list of them is a text, which the page holds once. */
static void put_members(struct web_page *page, const struct binning *binning) {
    size_t bins = binning->bins.list.count;
    uint32_t *counts = count_members(binning);
    struct buffer text = {0};
    count_for_formulas(binning->columns, counts, bins);
    json_begin_array(&page->json, "members");
    for (size_t column = 0; column < columns_count(binning->columns); column++, text.count = 0) {
        for (size_t bin = 0; bin < bins; bin++) {
            buffer_add_text(&text, bin ? " " : "");
            buffer_add_decimal(&text, counts[column * bins + bin]);
        }
        page_put_text(page, NULL, buffer_text(&text));
    }
    json_end_array(&page->json);
    array_free(&text);
    free(counts);
}

static void put_set_name(struct web_page *page, const char *key, const struct columns *columns,
                         size_t set) {
    char *name = columns_set_name(columns, MIN(set, columns->sets.list.count - 1));
    page_put_text(page, key, name);
    free(name);
}

static void put_bin(struct web_page *page, const struct binning *binning, size_t bin) {
    struct json_writer *json = &page->json;
    json_begin_object(json, NULL);
    put_set_name(page, "first", binning->columns, bin * binning->size);
    put_set_name(page, "last", binning->columns, (bin + 1) * binning->size - 1);
    json_begin_array(json, "own");
    for (size_t i = bin ? binning->ends.items[bin - 1] : 0; i < binning->ends.items[bin]; i++) {
        json_put_count(json, NULL, binning->costs.items[i].row);
        json_put_count(json, NULL, binning->costs.items[i].column);
        page_put_cost(page, NULL, binning->costs.items[i].self);
    }
    json_end_array(json);
    json_end_object(json);
}

bool html_put_bins(struct web_page *page, const struct sheet *stacks, struct error *error) {
    const struct thread_sets *sets = &stacks->columns->sets;
    struct json_writer *json = &page->json;
    struct binning binning = {stacks, stacks->columns,
                              .size = (sets->list.count + MOST_BINS - 1) / MOST_BINS};
    binning.targets = folding_targets(&stacks->folding, stacks->view.rows.items);
    bool done = fill_bins(&binning, page_room(page), error);
    json_begin_object(json, "bins");
    json_put_text(json, "noun", sets->are_ranks ? "rank" : "thread");
    json_put_count(json, "size", MIN(binning.size, sets->list.count));
    put_members(page, &binning);
    json_begin_array(json, "list");
    for (size_t bin = 0; bin < binning.ends.count; bin++)
        put_bin(page, &binning, bin);
    json_end_array(json);
    json_end_object(json);
    free(binning.targets);
    array_free(&binning.bins.list);
    array_free(&binning.costs);
    array_free(&binning.ends);
    return done;
}
