#include "browse/selected_row.h"

struct selection selection_of(const struct outline *outline) {
    uint32_t row = outline_selected(outline);
    if (!row)
        return (struct selection){0};
    return (struct selection){tallies_view(outline->tallies, outline->kind), outline->kind,
                              .row = row};
}

/* From the frame of a function to the place of a call `levels` further up. */
static uint32_t calling_context(const struct run *run, uint32_t context, uint32_t levels) {
    const struct cct *tree = &run->dataset.tree;
    while (levels && context != CCT_ROOT) {
        levels -= run_function(run, context) != 0;
        context = cct_parent(tree, context);
    }
    return context;
}

/* The context that stands for this one in the selected row, or the root if it is none of that. A
 * row of callers stands for the caller, though its cost is the callee's. */
static uint32_t selected_context(const struct selection *selection, const struct run *run,
                                 uint32_t context) {
    const struct view *view = selection->view;
    if (selection->kind != VIEW_CALLERS)
        return view->contexts[context].owner == selection->row ? context : CCT_ROOT;
    const struct view_context *frame = &view->contexts[context];
    if (frame->opens == frame->already_open || !view_row_owns(view, selection->row, context))
        return CCT_ROOT;
    return calling_context(run, context, view->rows.items[selection->row].depth);
}

static uint32_t row_for_row(const struct selection *selection, const struct outline *outline) {
    const struct view *view = tallies_view(outline->tallies, outline->kind);
    const struct metric_costs costs = tallies_costs(outline->tallies);
    uint32_t present = outline_selected(outline);
    uint32_t best = 0;
    double greatest = 0;
    for (size_t i = 0; i < costs.sums.count; i++) {
        const struct context_cost *cell = &costs.sums.items[i];
        uint32_t context = selected_context(selection, costs.run, cell->context);
        if (context == CCT_ROOT || !costs.operands[cell->metric])
            continue;
        uint32_t row = view->contexts[context].owner;
        if (row && row == present && outline->cursor.position > 0)
            return row;
        /* Contexts fall, so of equal ones the outermost comes last. */
        if (fabs(cell->inclusive) >= greatest && outline_contains(outline, row)) {
            greatest = fabs(cell->inclusive);
            best = row;
        }
    }
    return best;
}

/* A trace can name a context that has no cost, and so no row. */
static uint32_t row_for_context(uint32_t context, const struct outline *outline) {
    const struct view *view = tallies_view(outline->tallies, outline->kind);
    while (context != CCT_ROOT && !outline_contains(outline, view->contexts[context].owner))
        context = cct_parent(&outline->tallies->run->dataset.tree, context);
    return context == CCT_ROOT ? 0 : view->contexts[context].owner;
}

void selection_find(struct selection selection, struct outline *outline) {
    outline_update(outline);
    if (selection.view == tallies_view(outline->tallies, outline->kind))
        outline_select(outline, selection.row);
    else if (selection.view)
        outline_select(outline, row_for_row(&selection, outline));
    else
        outline_select(outline, row_for_context(selection.context, outline));
}

struct place selection_calling_line(const struct outline *outline) {
    struct selection selection = selection_of(outline);
    if (!selection.view)
        return place_named("");
    const struct view *lines = tallies_view(outline->tallies, VIEW_LINE);
    const struct metric_costs costs = tallies_costs(outline->tallies);
    uint32_t context = CCT_ROOT;
    double greatest = 0;
    for (size_t i = 0; i < costs.sums.count; i++) {
        const struct context_cost *cell = &costs.sums.items[i];
        if (selection.view->contexts[cell->context].owner == selection.row &&
            costs.operands[cell->metric] && fabs(cell->inclusive) > greatest) {
            greatest = fabs(cell->inclusive);
            context = cell->context;
        }
    }
    for (; context != CCT_ROOT; context = cct_parent(costs.tree, context)) {
        struct place line = view_place(lines, lines->contexts[context].owner);
        if (line.line)
            return line;
    }
    return place_named("");
}
