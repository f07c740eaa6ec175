/* One page with a flame graph: the template in page/, around the data that its scripts draw.
 * page/model.js describes the data. */
#include "analysis/tally.h"
#include "base/json_writer.h"
#include "export/export.h"
#include "export/shown.h"
#include "metric/choice.h"

#include <inttypes.h>

/* The build makes this from page/. */
extern const unsigned char export_page[];

#define DATA_MARK "@DATA@"

struct page {
    const struct run *run;
    struct output *output;
    struct shown_metrics shown; /* the columns */
    struct metric_costs costs;
    struct view stacks;
    struct thread_sets sets;

    struct accumulator_table table; /* over the sets, by stack and column */
    ARRAY(uint64_t) populations;    /* by column */

    struct json_writer json;
    struct buffer text;
};

/* No text may end the script element that holds the data. In JSON, '<' occurs only in strings. */
static bool drain(struct page *page, struct error *error) {
    struct output *output = page->output;
    for (const char *text = buffer_text(&page->text); *text;) {
        size_t plain = strcspn(text, "<");
        buffer_add(&output->pending, text, plain);
        text += plain;
        if (*text) {
            buffer_add_text(&output->pending, "\\u003c");
            text++;
        }
    }
    page->text.count = 0;
    return output_drain(output, error);
}

static char *name_of_set(const struct page *page, size_t set) {
    const struct run_thread *owner = &page->sets.list.items[set].common;
    if (page->sets.are_ranks)
        return thread_set_name(&page->sets, set);
    return owner->pid ? format_string("pid %" PRIu64 " thread %u", owner->pid, owner->thread)
                      : format_string("thread %u", owner->thread);
}

/* Cost in no function is the root's own. */
static void add_stack(struct page *page, const struct accumulator_table *sums, uint32_t row,
                      uint32_t column) {
    uint32_t metric = page->shown.ids.items[column];
    double inclusive = metric_costs_value(&page->costs, sums, row, metric, SUMMARY_INCLUSIVE);
    double self = metric_costs_value(&page->costs, sums, row, metric, SUMMARY_EXCLUSIVE);
    uint32_t stack = page->stacks.rows.items[row].function ? row : 0;
    if (isnan(inclusive) || (inclusive == 0 && self == 0))
        return;
    struct accumulator *totals = accumulator_table_row(&page->table, stack, column);
    if (stack == row)
        accumulator_add(&totals[SUMMARY_INCLUSIVE], inclusive);
    if (row == 0 || self == 0)
        return;
    accumulator_add(&totals[SUMMARY_EXCLUSIVE], self);
    json_put_count(&page->json, NULL, stack);
    json_put_count(&page->json, NULL, column);
    json_put_number(&page->json, NULL, self);
}

/* Frees the name and the sums. */
static void put_rank(struct page *page, char *name, struct accumulator_table *sums) {
    struct json_writer *json = &page->json;
    struct id_map seen = {0};
    json_begin_object(json, NULL);
    json_put_text(json, "name", name);
    json_begin_array(json, "self");
    for (size_t i = 0; i < sums->rows.count; i++) {
        bool is_new;
        id_map_number(&seen, sums->rows.items[i].key, &is_new);
        for (uint32_t column = 0; is_new && column < page->shown.ids.count; column++)
            add_stack(page, sums, sums->rows.items[i].key, column);
    }
    json_end_array(json);
    json_end_object(json);
    id_map_free(&seen);
    accumulator_table_free(sums);
    free(name);
}

static void count_populations(struct page *page) {
    for (size_t column = page->shown.ids.count; column-- > 0;) {
        struct thread_sets sets;
        metric_costs_set_lead(&page->costs, page->shown.ids.items[column]);
        thread_sets_list(&sets, page->run, page->costs.operands,
                         page->sets.are_ranks ? ACROSS_RANKS : ACROSS_THREADS);
        array_extend(&page->populations, column + 1);
        page->populations.items[column] = page->run->has_sums ? 1 : sets.list.count;
        thread_sets_free(&sets);
    }
}

static bool write_ranks(struct page *page, struct error *error) {
    thread_sets_list(&page->sets, page->run, NULL, ACROSS_RANKS_IF_MANY);
    count_populations(page);
    json_put_text(&page->json, "divided_by", page->sets.are_ranks ? "rank" : "thread");
    json_begin_array(&page->json, "ranks");
    if (page->run->has_sums) {
        struct accumulator_table sums = tally_sums(&page->costs, &page->stacks);
        put_rank(page, copy_string("all threads"), &sums);
    }
    struct tally tally;
    tally_init(&tally, &page->costs, &page->stacks);
    bool done = true;
    for (size_t set = 0; done && !page->run->has_sums && set < page->sets.list.count; set++) {
        struct accumulator_table sums = {.width = SUMMARY_PARTS};
        done = tally_thread_set(&tally, &page->sets, set, error);
        tally_add_to_table(&tally, &sums);
        put_rank(page, name_of_set(page, set), &sums);
        done = done && drain(page, error);
    }
    tally_free(&tally);
    json_end_array(&page->json);
    return done;
}

static bool write_costs(struct page *page, struct error *error) {
    struct json_writer *json = &page->json;
    json_begin_array(json, "costs");
    for (size_t i = 0; i < page->table.rows.count; i++) {
        struct row_key key = page->table.rows.items[i];
        const struct accumulator *row = accumulator_table_at(&page->table, i);
        struct statistics inclusive =
            accumulator_statistics(&row[SUMMARY_INCLUSIVE], page->populations.items[key.metric]);
        json_put_count(json, NULL, key.key);
        json_put_count(json, NULL, key.metric);
        json_put_number(json, NULL, inclusive.sum);
        json_put_number(json, NULL, row[SUMMARY_EXCLUSIVE].sum);
        json_put_number(json, NULL, inclusive.max);
        if (!drain(page, error))
            return false;
    }
    json_end_array(json);
    return true;
}

static void put_metrics(struct page *page) {
    struct json_writer *json = &page->json;
    json_begin_array(json, "metrics");
    for (uint32_t column = 0; column < page->shown.ids.count; column++) {
        const struct metric *metric = run_metric(page->run, page->shown.ids.items[column]);
        const struct accumulator *root = accumulator_table_find(&page->table, CCT_ROOT, column);
        json_begin_object(json, NULL);
        json_put_text(json, "name", metric->name);
        json_put_number(json, "seconds", metric_seconds(metric));
        json_put_number(json, "total", root ? root[SUMMARY_INCLUSIVE].sum : 0);
        json_put_count(json, "ranks", page->populations.items[column]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_tree(struct page *page) {
    const struct place *stacks = page->stacks.rows.items;
    struct json_writer *json = &page->json;
    struct names paths = {0};
    json_begin_array(json, "stacks");
    for (uint32_t stack = 0; stack < page->stacks.rows.count; stack++) {
        json_put_count(json, NULL, stack - stacks[stack].parent);
        json_put_count(json, NULL, stacks[stack].function);
    }
    json_end_array(json);
    json_begin_array(json, "frames");
    for (uint32_t id = 0; id < page->run->functions.count; id++) {
        const struct place *function = &page->run->functions.items[id];
        json_put_text(json, NULL, id ? function->name : "all");
        json_put_count(json, NULL, names_add(&paths, function->module));
        json_put_count(json, NULL, names_add(&paths, function->file));
        json_put_count(json, NULL, function->line);
    }
    json_end_array(json);
    json_begin_array(json, "paths");
    for (uint32_t id = 0; id < names_count(&paths); id++)
        json_put_text(json, NULL, names_get(&paths, id));
    json_end_array(json);
    names_free(&paths);
}

static bool write_page(struct page *page, struct error *error) {
    const char *template = (const char *)export_page;
    const char *mark = strstr(template, DATA_MARK);
    const char *title = page->run->dataset.title;
    struct buffer *pending = &page->output->pending;
    buffer_add(pending, template, (size_t)(mark - template));
    json_begin_object(&page->json, NULL);
    json_put_text(&page->json, "title", title ? title : "");
    json_put_count(&page->json, "profiles", page->run->threads.count);
    if (!write_ranks(page, error) || !write_costs(page, error))
        return false;
    put_metrics(page);
    put_tree(page);
    json_end_object(&page->json);
    if (!drain(page, error))
        return false;
    buffer_add_text(pending, mark + strlen(DATA_MARK));
    return true;
}

static bool add_up(struct page *page, struct error *error) {
    struct cost_request request = {page->shown.ids.items, .metric_count = page->shown.ids.count};
    if (!metric_costs_init(&page->costs, page->run, &request, error))
        return false;
    struct view_request paths = {.kind = VIEW_PATHS};
    view_build(&page->stacks, page->run, &page->costs.visits, &paths);
    return true;
}

bool export_html(const struct run *run, const char *metric, struct output *output,
                 struct error *error) {
    struct page page = {run, output, .table.width = SUMMARY_PARTS};
    json_writer_init(&page.json, &page.text);
    bool done = shown_metrics_choose(&page.shown, run, metric, true, error) &&
                add_up(&page, error) && write_page(&page, error);
    shown_metrics_free(&page.shown);
    metric_costs_free(&page.costs);
    view_free(&page.stacks);
    thread_sets_free(&page.sets);
    accumulator_table_free(&page.table);
    array_free(&page.populations);
    json_writer_free(&page.json);
    array_free(&page.text);
    return done;
}
