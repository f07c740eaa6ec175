/* The statistics that experiment.xml stores for each element, as the spreads of a sum. A spread
 * counts only where its sum is the context's, so one that stands for a part of a line is harmless.
 */
#include "format/experiment/reader_parts.h"

#include <math.h>

/* A column's values by element, with `absent` for the others. The caller frees them. */
static double *spread_out(const struct document_column *column, size_t elements, double absent) {
    double *values = allocate(elements, sizeof *values);
    for (size_t i = 0; i < elements; i++)
        values[i] = absent;
    for (size_t i = 0; column && i < column->values.count; i++)
        values[column->values.items[i].element] = column->values.items[i].value;
    return values;
}

/* The least and the greatest stay those of all threads: joined with the others again, they give
 * what is stored. */
static void add_spread(struct stored_spread spread, const struct summaries *of_threads,
                       struct profile *profile) {
    const struct accumulator *known =
        summaries_get(of_threads, spread.context, spread.metric,
                      spread.is_exclusive ? SUMMARY_EXCLUSIVE : SUMMARY_INCLUSIVE);
    spread.sum -= known->sum;
    spread.squares = fmax(spread.squares - accumulator_squares(known), 0);
    if (stored_spread_is_valid(&spread))
        array_push(&profile->spreads, spread);
}

static void add_part(const struct xml_reader *reader, uint32_t metric, enum summary_part part,
                     const struct summaries *of_threads, struct profile *profile) {
    const struct xml_metric *stored = &reader->metrics.list.items[metric];
    const struct document_column *sums = stored->figures[FIGURE_SUM][part];
    if (!sums || sums->values.count == 0)
        return;
    size_t count = reader->document.elements.count;
    double *squares = spread_out(stored->figures[FIGURE_SQUARES][part], count, INFINITY);
    double *least = spread_out(stored->figures[FIGURE_LEAST][part], count, -INFINITY);
    double *greatest = spread_out(stored->figures[FIGURE_GREATEST][part], count, INFINITY);
    for (size_t i = 0; i < sums->values.count; i++) {
        uint32_t at = sums->values.items[i].element;
        const struct stored_element *element = &reader->document.elements.items[at];
        uint32_t context = reader->contexts.items[at].context;
        if (at && context == reader->contexts.items[element->parent].context)
            continue;
        struct stored_spread spread = {context,
                                       metric,
                                       part == SUMMARY_EXCLUSIVE,
                                       sums->values.items[i].value,
                                       squares[at],
                                       least[at],
                                       greatest[at]};
        add_spread(spread, of_threads, profile);
        if (element->kind == ELEMENT_CALL) { /* which may be all that its line has */
            spread.context = cct_parent(reader->database->tree, context);
            add_spread(spread, of_threads, profile);
        }
    }
    free(squares);
    free(least);
    free(greatest);
}

void xml_add_spreads(const struct xml_reader *reader, uint32_t metric,
                     const struct summaries *of_threads, struct profile *profile) {
    for (enum summary_part part = 0; part < SUMMARY_PARTS; part++)
        add_part(reader, metric, part, of_threads, profile);
}
