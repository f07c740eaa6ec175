#include "export/html/bins.h"

enum {
    MOST_BINS = 1024,
    BIN_BYTES = 64,
    SIZE_BYTES = 3,
    KINDS_OF_COLUMN = 16, /* that differ in the ranks which measure them; rarely are there more */
    OWN_COST_BYTES = 18,
};

void bins_init(struct binning *binning, const struct sheet *stacks, size_t room) {
    size_t sets = stacks->columns->sets.list.count;
    *binning =
        (struct binning){stacks, stacks->columns, room, .size = (sets + MOST_BINS - 1) / MOST_BINS};
}

void bins_free(struct binning *binning) {
    array_free(&binning->costs);
    array_free(&binning->starts);
    row_index_free(&binning->positions);
}

static size_t count_bins(const struct binning *binning) {
    return (binning->columns->sets.list.count + binning->size - 1) / binning->size;
}

static size_t end_of_bin(const struct binning *binning, size_t bin) {
    return bin + 1 < binning->starts.count ? binning->starts.items[bin + 1] : binning->costs.count;
}

static void start_bin(struct binning *binning) {
    array_push(&binning->starts, binning->costs.count);
}

static void add_to_last_bin(struct binning *binning, uint32_t stack, uint32_t column, double cost) {
    uint32_t *at = row_index_place(&binning->positions, stack, column);
    const struct binned_cost *costs = binning->costs.items;
    if (*at < array_last(&binning->starts) || *at >= binning->costs.count ||
        costs[*at].stack != stack || costs[*at].column != column) {
        *at = (uint32_t)binning->costs.count;
        array_push(&binning->costs, (struct binned_cost){stack, column, 0});
    }
    binning->costs.items[*at].self += cost;
}

/* Whether the bins so far take more than their part of the room. The first ones may well be the
 * largest, so they get a start. */
static bool outgrows(const struct binning *binning) {
    const double start = 0.2;
    size_t bin_bytes =
        BIN_BYTES + MIN(columns_count(binning->columns), KINDS_OF_COLUMN) * SIZE_BYTES;
    size_t bytes = binning->starts.count * bin_bytes + binning->costs.count * OWN_COST_BYTES;
    double part = start + (double)binning->starts.count / (double)count_bins(binning);
    return count_bins(binning) > 1 && (double)bytes > fmin(part, 1) * (double)binning->room;
}

/* In place, since the joined bins never reach beyond those that have been read. */
static void join_pairs_of_bins(struct binning *binning) {
    const struct binning old = *binning;
    binning->costs.count = binning->starts.count = 0;
    binning->size *= 2;
    for (size_t bin = 0, i = 0; bin < old.starts.count; bin += 2) {
        size_t end = end_of_bin(&old, bin + 1);
        start_bin(binning);
        for (; i < end; i++)
            add_to_last_bin(binning, old.costs.items[i].stack, old.costs.items[i].column,
                            old.costs.items[i].self);
    }
}

void bins_add_set(struct binning *binning, const struct row_sums *sums) {
    if (binning->sets++ % binning->size == 0)
        start_bin(binning);
    for (size_t i = 0; i < sums->count; i++) {
        const struct row_cost *cost = &sums->items[i];
        uint32_t number = binning->columns->of_metric[cost->metric];
        if (number && cost->row != 0 && cost->parts[SUMMARY_EXCLUSIVE] != 0)
            add_to_last_bin(binning, sheet_position(binning->stacks, cost->row), number - 1,
                            cost->parts[SUMMARY_EXCLUSIVE]);
    }
    while (outgrows(binning))
        join_pairs_of_bins(binning);
}

/* By column and bin: how many sets measure it. The caller frees the counts. */
static uint32_t *count_members(const struct binning *binning) {
    const struct columns *columns = binning->columns;
    const struct run *run = columns->run;
    const struct thread_sets *sets = &columns->sets;
    size_t bins = count_bins(binning);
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
    size_t bins = count_bins(binning);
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
    for (size_t i = binning->starts.items[bin]; i < end_of_bin(binning, bin); i++) {
        json_put_count(json, NULL, binning->costs.items[i].stack);
        json_put_count(json, NULL, binning->costs.items[i].column);
        page_put_cost(page, NULL, binning->costs.items[i].self);
    }
    json_end_array(json);
    json_end_object(json);
}

void bins_put(const struct binning *binning, struct web_page *page) {
    const struct thread_sets *sets = &binning->columns->sets;
    struct json_writer *json = &page->json;
    json_begin_object(json, "bins");
    json_put_text(json, "noun", thread_sets_noun(sets));
    json_put_count(json, "size", MIN(binning->size, sets->list.count));
    put_members(page, binning);
    json_begin_array(json, "list");
    for (size_t bin = 0; bin < binning->starts.count; bin++)
        put_bin(page, binning, bin);
    json_end_array(json);
    json_end_object(json);
}
