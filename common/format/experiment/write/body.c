#include "format/experiment/write/body.h"

#include "base/workers.h"

#include <math.h>

/* Few enough that their text stays in the cache until it is written. */
enum {
    MOST_CHUNK_ELEMENTS = 1024,
    MOST_CHUNK_VALUES = 64 * 1024,
};

struct body_chunk {
    struct buffer text;
    struct shown_costs shown;
    ARRAY(double) operands; /* by metric; all zero between elements */
};

/* It lies one past the address by which a call is looked up. 0 if that is unknown. */
static uint64_t return_address(const struct scope *caller) {
    return caller->kind == SCOPE_INSTRUCTION && caller->address ? caller->address + 1 : 0;
}

static void add_attributes(struct buffer *out, const struct xml_body *body, uint32_t position) {
    const struct cct *tree = body->tables->tree;
    const struct element *element = &body->tables->elements->items[position];
    const struct static_ids *ids = &body->tables->ids[position];
    const struct scope *place = cct_scope(tree, element->place);
    bool is_procedure = element->kind < ELEMENT_LOOP;
    markup_add_number(out, "i", position + 1);
    markup_add_number(out, "s", ids->scope);
    /* hpcviewer reads a signed 32-bit number. */
    uint32_t line = element_source(tree, element)->line;
    markup_add_number(out, "l", line <= INT32_MAX ? line : 0);
    if (is_procedure)
        markup_add_number(out, "lm", ids->module);
    if (ids->file)
        markup_add_number(out, "f", ids->file);
    if (is_procedure)
        markup_add_number(out, "n", ids->scope);
    if (is_procedure && element->kind != ELEMENT_FRAME)
        markup_add_number(out, "a", 1);
    if (element->kind == ELEMENT_LOOP)
        markup_add_address(out, place->address);
    if (element->kind == ELEMENT_CALL)
        markup_add_address(out, return_address(place));
    if (element_is_traced(element, body->costs->index))
        markup_add_number(out, "it", element->context);
}

/* Returns a bit for each figure that is known: a sum of threads may lack all but the sum. */
static unsigned spell_figures(struct numeral *numerals, size_t width,
                              const struct accumulator *accumulator) {
    unsigned known = 1U << FIGURE_SUM;
    numeral_set(&numerals[FIGURE_SUM], accumulator->sum);
    if (width == 1 || accumulator->count == 0)
        return known;
    const double figures[FIGURES] = {[FIGURE_SQUARES] = accumulator_squares(accumulator),
                                     [FIGURE_LEAST] = accumulator->least,
                                     [FIGURE_GREATEST] = accumulator->greatest};
    for (unsigned figure = FIGURE_SQUARES; figure < FIGURES; figure++) {
        if (isinf(figures[figure]))
            continue;
        known |= 1U << figure;
        if (figures[figure] == accumulator->sum)
            numerals[figure] = numerals[FIGURE_SUM];
        else
            numeral_set(&numerals[figure], figures[figure]);
    }
    return known;
}

static void spell_population(struct numeral *numerals, const struct xml_columns *columns,
                             uint32_t metric) {
    const struct summaries *summaries = &columns->index->dataset->summaries;
    numeral_set(&numerals[FIGURE_PROFILES],
                (double)summaries_population(summaries, metric).profiles);
}

static void add_summary(struct buffer *out, const struct xml_columns *columns,
                        const struct shown_cost *cost) {
    struct numeral numerals[FIGURES];
    const struct accumulator *spelled = NULL;
    size_t width = columns->widths[cost->metric];
    unsigned known = 0;
    if (width > 1)
        spell_population(numerals, columns, cost->metric);
    for (size_t part = 0; part < SUMMARY_PARTS; part++) {
        const struct accumulator *accumulator = cost->parts[part];
        uint32_t first = columns->summaries[cost->metric].first[part];
        if (!accumulator || first == NO_COLUMN)
            continue;
        if (accumulator != spelled)
            known = spell_figures(numerals, width, accumulator);
        spelled = accumulator;
        for (size_t i = 0; i < width; i++) {
            const struct statistic_column *column = &columns->block.items[i];
            if (known & 1U << column->needs)
                markup_add_value(out, &columns->tags.items[first + i], &numerals[column->figure]);
        }
    }
}

static void add_value(struct buffer *out, const struct value_tag *tag, double value) {
    struct numeral numeral;
    numeral_set(&numeral, value);
    markup_add_value(out, tag, &numeral);
}

/* hpcviewer evaluates formulas itself; these values are for readers that do not. */
static void add_derived(struct body_chunk *chunk, const struct xml_columns *columns, size_t part) {
    const struct shown_costs *shown = &chunk->shown;
    bool has_cost = false;
    for (size_t i = 0; i < shown->count; i++) {
        const struct accumulator *accumulator = shown->items[i].parts[part];
        chunk->operands.items[shown->items[i].metric] = accumulator ? accumulator->sum : 0;
        has_cost |= accumulator != NULL;
    }
    for (size_t i = 0; has_cost && i < columns->derived.list.count; i++) {
        const struct derived_metric *derived = &columns->derived.list.items[i];
        uint32_t id = columns->summaries[derived->metric].first[part];
        double value;
        if (id != NO_COLUMN && formula_evaluate(&derived->formula, chunk->operands.items, &value) &&
            value != 0)
            add_value(&chunk->text, &columns->tags.items[id], value);
    }
    for (size_t i = 0; i < shown->count; i++)
        chunk->operands.items[shown->items[i].metric] = 0;
}

/* The root states N for every column that has not just done so. */
static void add_populations(struct buffer *out, const struct xml_columns *columns) {
    const struct dataset *dataset = columns->index->dataset;
    for (uint32_t metric = 0; metric < metrics_count(&dataset->metrics); metric++) {
        const uint32_t *first = columns->summaries[metric].first;
        bool has_cost =
            summaries_get(&dataset->summaries, CCT_ROOT, metric, SUMMARY_INCLUSIVE)->count > 0;
        double profiles = (double)summaries_population(&dataset->summaries, metric).profiles;
        for (size_t part = 0; part < SUMMARY_PARTS; part++) {
            bool is_total = part == SUMMARY_INCLUSIVE || !columns->has_inclusive[metric];
            if (first[part] == NO_COLUMN || (is_total && has_cost))
                continue;
            for (size_t i = 0; i < columns->widths[metric]; i++) {
                if (columns->block.items[i].figure == FIGURE_PROFILES)
                    add_value(out, &columns->tags.items[first[part] + i], profiles);
            }
        }
    }
}

/* hpcviewer takes the total of an exclusive column from its partner, which may be itself. */
static bool shows_total_as_exclusive(const struct column_pair *ids, uint32_t position) {
    return position == 0 && ids->first[SUMMARY_INCLUSIVE] == NO_COLUMN;
}

static void add_summaries(struct body_chunk *chunk, const struct xml_body *body,
                          uint32_t position) {
    const struct xml_columns *columns = body->columns;
    const struct element *element = &body->tables->elements->items[position];
    element_summaries_get(body->costs, element->context, element->share, &chunk->shown);
    for (size_t i = 0; i < chunk->shown.count; i++) {
        struct shown_cost *cost = &chunk->shown.items[i];
        if (shows_total_as_exclusive(&columns->summaries[cost->metric], position))
            cost->parts[SUMMARY_EXCLUSIVE] = cost->parts[SUMMARY_INCLUSIVE];
        add_summary(&chunk->text, columns, cost);
    }
    for (size_t part = 0; columns->derived.list.count && part < SUMMARY_PARTS; part++)
        add_derived(chunk, columns, part);
    if (position == 0)
        add_populations(&chunk->text, columns);
}

static void add_thread_cost(struct buffer *out, const struct xml_columns *columns,
                            const struct element_cost *cost) {
    const struct column_pair *ids = &columns->threads.items[cost->metric].ids;
    bool is_raw = xml_columns_are_raw(columns, columns->threads.items[cost->metric].metric);
    for (size_t part = 0; part < (is_raw ? 1 : SUMMARY_PARTS); part++) {
        bool is_total = shows_total_as_exclusive(ids, cost->element);
        double value = cost->parts[is_total ? SUMMARY_INCLUSIVE : part];
        if (ids->first[part] != NO_COLUMN && value != 0)
            add_value(out, &columns->tags.items[ids->first[part]], value);
    }
}

static size_t first_cost_from(const struct element_costs *costs, uint32_t position) {
    size_t low = 0;
    for (size_t high = costs->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (costs->items[middle].element < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Closes the elements that end with this one. */
static void add_end_tags(struct buffer *out, const struct elements *elements, uint32_t position) {
    uint32_t open = position + 1 < elements->count ? elements->items[position + 1].parent : 0;
    for (; position != open; position = elements->items[position].parent) {
        buffer_add_text(out, "</");
        buffer_add_text(out, element_tags[elements->items[position].kind]);
        buffer_add_text(out, ">\n");
    }
}

/* A chunk's text is held in memory, so with many columns it has few elements. */
static uint32_t chunk_elements(const struct xml_body *body) {
    size_t elements = MOST_CHUNK_VALUES / MAX(body->columns->count, 1);
    return (uint32_t)MAX(MIN(elements, MOST_CHUNK_ELEMENTS), 1);
}

static bool render(void *argument, void *slot, size_t job, struct error *error) {
    (void)error;
    const struct xml_body *body = argument;
    const struct elements *elements = body->tables->elements;
    const struct element_costs *threads = body->thread_costs;
    struct body_chunk *chunk = slot;
    struct buffer *out = &chunk->text;
    array_extend(&chunk->operands, metrics_count(&body->costs->index->dataset->metrics));
    out->count = 0;
    uint32_t position = (uint32_t)job * chunk_elements(body);
    size_t end = MIN(elements->count, (size_t)position + chunk_elements(body));
    for (size_t cost = first_cost_from(threads, position); position < end; position++) {
        if (position > 0) {
            buffer_add_u8(out, '<');
            buffer_add_text(out, element_tags[elements->items[position].kind]);
            add_attributes(out, body, position);
            buffer_add_text(out, ">\n");
        }
        size_t values_start = out->count;
        if (body->columns->block.count)
            add_summaries(chunk, body, position);
        for (; cost < threads->count && threads->items[cost].element == position; cost++)
            add_thread_cost(out, body->columns, &threads->items[cost]);
        if (out->count > values_start)
            buffer_add_u8(out, '\n');
        add_end_tags(out, elements, position);
    }
    return true;
}

static bool write_chunk(void *argument, void *slot, size_t job, struct error *error) {
    (void)job;
    const struct xml_body *body = argument;
    const struct body_chunk *chunk = slot;
    return output_write(body->output, buffer_bytes(&chunk->text), error);
}

static void free_chunk(void *slot) {
    struct body_chunk *chunk = slot;
    array_free(&chunk->text);
    array_free(&chunk->shown);
    array_free(&chunk->operands);
}

bool body_write(struct xml_body body, struct workers *workers, unsigned jobs, struct error *error) {
    static const struct ordered_work work = {sizeof(struct body_chunk), render, write_chunk,
                                             free_chunk, .is_taken_by_maker = true};
    size_t count = (body.tables->elements->count - 1) / chunk_elements(&body) + 1;
    return ordered_run(&work, &body, count, workers, 2 * (size_t)jobs, error);
}
