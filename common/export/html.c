/* One page with a flame graph: the template in page/, around the data that its scripts draw.
 * page/model.js describes the data. */
#include "analysis/units.h"
#include "base/json_writer.h"
#include "export/export.h"
#include "export/shown.h"
#include "export/stacks.h"
#include "metric/choice.h"

#include <inttypes.h>

/* The build makes this from page/. */
extern const unsigned char export_page[];

#define DATA_MARK "@DATA@"

enum part {
    PART_INCLUSIVE,
    PART_SELF,
    PARTS,
};

struct page {
    const struct run *run;
    struct output *output;
    const struct metrics *metrics;
    struct stacks stacks;
    struct shown_metrics shown;
    bool *adds_up; /* by metric */
    struct units units;
    bool has_ranks; /* or else each thread stands alone */

    struct metrics columns;      /* the shown metrics, each with values of its own */
    ARRAY(uint32_t) column_ends; /* by metric: its column plus one, or 0 */
    struct profile rank;         /* by stack and column */
    struct propagation propagation;
    struct accumulator_table table; /* over the ranks, by stack and column */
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

static bool make_columns(struct page *page, struct error *error) {
    array_extend(&page->column_ends, metrics_count(page->metrics));
    array_extend(&page->populations, page->shown.ids.count);
    for (size_t i = 0; i < page->shown.ids.count; i++) {
        uint32_t id = page->shown.ids.items[i];
        struct metric column = {.name = metrics_get(page->metrics, id)->name};
        if (!metrics_add(&page->columns, &column, &page->column_ends.items[id], error))
            return false;
        page->column_ends.items[id]++;
    }
    return true;
}

/* A rank that measures a metric has at least a zero at the root. */
static void mark_metrics(const struct page *page, const struct unit *unit,
                         struct accumulator_table *sums) {
    for (size_t i = unit->first; i < unit->first + unit->count; i++) {
        const struct run_thread *thread = page->units.threads.items[i];
        for (size_t at = 0; at < thread->metric_count; at++)
            accumulator_table_row(sums, CCT_ROOT,
                                  page->run->metric_lists.items[thread->first_metric + at]);
    }
}

/* Leaves a unit's sums in page->rank. */
static bool read_rank(struct page *page, size_t unit, struct error *error) {
    if (!units_read(&page->units, unit, page->run, page->adds_up, &page->rank, error))
        return false;
    struct accumulator_table sums = {.width = 1};
    mark_metrics(page, &page->units.list.items[unit], &sums);
    for (size_t i = 0; i < page->rank.values.count; i++) {
        const struct value *value = &page->rank.values.items[i];
        uint32_t stack = page->stacks.of_context.items[value->context];
        accumulator_add(accumulator_table_row(&sums, stack, value->metric), value->cost);
    }
    shown_metrics_derive(&page->shown, &sums);
    page->rank.values.count = 0;
    for (size_t row = 0; row < sums.rows.count; row++) {
        struct row_key key = sums.rows.items[row];
        uint32_t column_end = page->column_ends.items[key.metric];
        if (column_end)
            profile_add_cost(&page->rank, key.key, column_end - 1,
                             accumulator_table_at(&sums, row)->sum);
    }
    accumulator_table_free(&sums);
    return true;
}

static void put_rank(struct page *page, const struct run_thread *owner) {
    struct json_writer *json = &page->json;
    char *name = page->has_ranks ? format_string("rank %u", owner->rank)
                 : owner->pid
                     ? format_string("pid %" PRIu64 " thread %u", owner->pid, owner->thread)
                     : format_string("thread %u", owner->thread);
    json_begin_object(json, NULL);
    json_put_text(json, "name", name);
    json_begin_array(json, "self");
    for (size_t i = 0; i < page->rank.values.count; i++) {
        const struct value *value = &page->rank.values.items[i];
        json_put_count(json, NULL, value->context);
        json_put_count(json, NULL, value->metric);
        json_put_number(json, NULL, value->cost);
    }
    json_end_array(json);
    json_end_object(json);
    free(name);
}

static void count_rank(struct page *page) {
    propagation_run(&page->propagation, &page->stacks.tree, &page->columns, &page->rank);
    for (size_t i = 0; i < page->propagation.cells.count; i++) {
        const struct cell *cell = &page->propagation.cells.items[i];
        struct accumulator *row = accumulator_table_row(&page->table, cell->context, cell->metric);
        accumulator_add(&row[PART_INCLUSIVE], cell->inclusive);
        accumulator_add(&row[PART_SELF], cell->point);
        page->populations.items[cell->metric] += cell->context == CCT_ROOT;
    }
}

static bool write_ranks(struct page *page, struct error *error) {
    page->has_ranks = units_list(&page->units, page->run, page->adds_up, ACROSS_RANKS_IF_MANY);
    json_put_text(&page->json, "divided_by", page->has_ranks ? "rank" : "thread");
    json_begin_array(&page->json, "ranks");
    for (size_t unit = 0; unit < page->units.list.count; unit++) {
        if (!read_rank(page, unit, error))
            return false;
        put_rank(page, &page->units.list.items[unit].common);
        count_rank(page);
        if (!drain(page, error))
            return false;
    }
    json_end_array(&page->json);
    return true;
}

static bool write_costs(struct page *page, struct error *error) {
    struct json_writer *json = &page->json;
    json_begin_array(json, "costs");
    for (size_t i = 0; i < page->table.rows.count; i++) {
        struct row_key key = page->table.rows.items[i];
        const struct accumulator *row = accumulator_table_at(&page->table, i);
        struct statistics inclusive =
            accumulator_statistics(&row[PART_INCLUSIVE], page->populations.items[key.metric]);
        json_put_count(json, NULL, key.key);
        json_put_count(json, NULL, key.metric);
        json_put_number(json, NULL, inclusive.sum);
        json_put_number(json, NULL, row[PART_SELF].sum);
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
        const struct metric *metric = metrics_get(page->metrics, page->shown.ids.items[column]);
        const struct accumulator *root = accumulator_table_find(&page->table, CCT_ROOT, column);
        json_begin_object(json, NULL);
        json_put_text(json, "name", metric->name);
        json_put_number(json, "seconds", metric_seconds(metric));
        json_put_number(json, "total", root ? root[PART_INCLUSIVE].sum : 0);
        json_put_count(json, "ranks", page->populations.items[column]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_tree(struct page *page) {
    const struct stacks *stacks = &page->stacks;
    struct json_writer *json = &page->json;
    struct names paths = {0};
    json_begin_array(json, "stacks");
    for (uint32_t stack = 0; stack < cct_size(&stacks->tree); stack++) {
        json_put_count(json, NULL, stack - cct_parent(&stacks->tree, stack));
        json_put_count(json, NULL, stacks_frame(stacks, stack));
    }
    json_end_array(json);
    json_begin_array(json, "frames");
    for (uint32_t frame = 0; frame < stacks->frames.list.count; frame++) {
        const struct scope *scope = stacks_frame_scope(stacks, frame);
        json_put_text(json, NULL, frame ? stacks_frame_name(stacks, frame) : "all");
        json_put_count(json, NULL, names_add(&paths, frames_module(&stacks->frames, frame)));
        json_put_count(json, NULL, names_add(&paths, cct_name(stacks->source, scope->file)));
        json_put_count(json, NULL, scope->line);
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

bool export_html(const struct run *run, const char *metric, struct output *output,
                 struct error *error) {
    struct page page = {run, output, &run->dataset.metrics, .table.width = PARTS};
    page.adds_up = allocate(metrics_count(page.metrics), sizeof *page.adds_up);
    for (uint32_t id = 0; id < metrics_count(page.metrics); id++)
        page.adds_up[id] = metric_adds_up(metrics_get(page.metrics, id));
    stacks_init(&page.stacks, &run->dataset.tree, false);
    json_writer_init(&page.json, &page.text);
    bool done = shown_metrics_choose(&page.shown, run, metric, true, error) &&
                make_columns(&page, error) && write_page(&page, error);
    stacks_free(&page.stacks);
    shown_metrics_free(&page.shown);
    free(page.adds_up);
    units_free(&page.units);
    metrics_free(&page.columns);
    array_free(&page.column_ends);
    profile_free(&page.rank);
    propagation_free(&page.propagation);
    accumulator_table_free(&page.table);
    array_free(&page.populations);
    json_writer_free(&page.json);
    array_free(&page.text);
    return done;
}
