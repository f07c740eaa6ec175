#include "browse/rank_pane.h"

#include "browse/print.h"

enum {
    LEAST_BAR = 5,
    GAP = 3,
    EIGHTHS = 8,
};

struct rank_costs {
    struct thread_sets sets;
    double *costs; /* by set */
    size_t least;
    struct peak greatest;
    double mean;
};

static bool find_costs(struct rank_costs *found, const struct outline *outline,
                       struct error *error) {
    struct metric_costs zoomed = tallies_costs_for_ranks(outline->tallies);
    const struct metric_costs *costs = &zoomed;
    struct row_sums sums = {0};
    thread_sets_list(&found->sets, costs->run, costs->operands, ACROSS_RANKS_IF_MANY);
    size_t count = found->sets.list.count;
    found->costs = allocate(count + 1, sizeof *found->costs);
    bool done = tally_row_by_set(costs, tallies_view(outline->tallies, outline->kind),
                                 outline_selected(outline), &found->sets, &sums, error);
    for (uint32_t set = 0; set < count; set++) {
        double cost = metric_costs_value(&outline->tallies->whole, &sums, set, costs->metric,
                                         outline_leading_part(outline));
        found->costs[set] = isnan(cost) ? 0 : cost;
        found->mean += found->costs[set] / (double)count;
        if (found->costs[set] < found->costs[found->least])
            found->least = set;
        peak_raise(&found->greatest, found->costs[set], set);
    }
    row_sums_free(&sums);
    return done;
}

static void add_extreme(struct browser *browser, const struct rank_costs *found, size_t set) {
    char *name = thread_set_name(&found->sets, set);
    printer_add_cost(&browser->printer, &browser->line, found->costs[set]);
    buffer_printf(&browser->line, " (%s)", name);
    free(name);
}

static void add_heading(struct browser *browser, const struct rank_costs *found,
                        enum summary_part part) {
    struct buffer *line = &browser->line;
    buffer_printf(line, "%s by %s: mean ", part == SUMMARY_INCLUSIVE ? "Incl." : "Excl.",
                  thread_sets_noun(&found->sets));
    printer_add_mean(&browser->printer, line, found->mean);
    buffer_add_text(line, ", max ");
    add_extreme(browser, found, found->greatest.set);
    buffer_add_text(line, ", min ");
    add_extreme(browser, found, found->least);
}

static double share_of(const struct rank_costs *found, double cost) {
    return fabs(cost) / fmax(found->greatest.cost, -found->costs[found->least]);
}

/* A figure and a bar for each, in as few columns as will do. False if there is no room. */
static bool draw_bars(struct browser *browser, const struct rank_costs *found, struct area area) {
    struct printer *printer = &browser->printer;
    struct buffer *text = &browser->line;
    size_t count = found->sets.list.count;
    size_t columns = (count + area.height - 1) / area.height;
    size_t rows = (count + columns - 1) / columns;
    size_t width = area.width / columns;
    size_t name_width = 0;
    size_t cost_width = 0;
    for (size_t set = 0; width > LEAST_BAR && set < count; set++) {
        char *name = thread_set_name(&found->sets, set);
        printer_add_cost(printer, text, found->costs[set]);
        name_width = MAX(name_width, strlen(name));
        cost_width = MAX(cost_width, text->count + 1);
        text->count = 0;
        free(name);
    }
    size_t used = name_width + cost_width + 1 + GAP;
    if (used + LEAST_BAR > width)
        return false;
    for (size_t set = 0; set < count; set++) {
        char *name = thread_set_name(&found->sets, set);
        printer_put(printer, STYLE_FAINT, name);
        printer_add_cost(printer, text, found->costs[set]);
        print_flush_right(printer, text, name_width + cost_width - strlen(name), STYLE_PLAIN);
        printer_put_blanks(printer, 1);
        print_bar(printer, share_of(found, found->costs[set]), width - used);
        struct area cell = {area.top + set % rows, area.left + set / rows * width, 1, width};
        terminal_paint_printed(cell, printer, PAINT_PLAIN);
        free(name);
    }
    return true;
}

static const char *block_of(const struct printer *printer, double height) {
    static const char *const blocks[2][EIGHTHS + 1] = {
        {" ", "_", "_", ".", ".", ":", ":", "#", "#"},
        {" ", "\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"},
    };
    return blocks[printer->has_unicode][lround(fmin(fmax(height, 0), 1) * EIGHTHS)];
}

/* Upright bars in the order of ranks. Where several share one, it is as high as the greatest. */
static void draw_chart(struct browser *browser, const struct rank_costs *found, struct area area) {
    struct printer *printer = &browser->printer;
    size_t count = found->sets.list.count;
    size_t per_bar = (count + area.width - 1) / area.width;
    size_t bar_width = MAX(area.width / count, 1);
    size_t width = (count + per_bar - 1) / per_bar * bar_width;
    size_t height = MAX(area.height, 2) - 1;
    for (size_t level = height; level-- > 0;) {
        for (size_t column = 0; column < width; column++) {
            size_t first = column / bar_width * per_bar;
            double share = 0;
            for (size_t set = first; set < MIN(first + per_bar, count); set++)
                share = fmax(share, share_of(found, found->costs[set]));
            bool is_gap = bar_width > 2 && (column + 1) % bar_width == 0;
            double filled = is_gap ? 0 : share * (double)height - (double)level;
            buffer_add_text(&browser->line, block_of(printer, filled));
        }
        browser_paint_line(browser, &area, STYLE_CYAN);
    }
    char *first = thread_set_name(&found->sets, 0);
    char *last = thread_set_name(&found->sets, count - 1);
    buffer_add_text(&browser->line, first);
    if (per_bar > 1)
        buffer_printf(&browser->line, "   (a bar is the greatest of %zu)", per_bar);
    buffer_printf(&browser->line, " %*s", (int)width - (int)browser->line.count - 1, last);
    browser_paint_line(browser, &area, STYLE_FAINT);
    free(first);
    free(last);
}

void rank_pane_draw(struct browser *browser, const struct outline *outline, struct area area) {
    if (!ranks_are_known(browser)) {
        browser_paint_line(browser, &area, STYLE_FAINT);
        return;
    }
    struct rank_costs found = {0};
    struct error error;
    if (!find_costs(&found, outline, &error)) {
        browser_say(browser, "%s", error.message);
    } else if (found.sets.list.count) {
        add_heading(browser, &found, outline_leading_part(outline));
        browser_paint_line(browser, &area, STYLE_BOLD);
        if (area.height && !draw_bars(browser, &found, area))
            draw_chart(browser, &found, area);
    }
    thread_sets_free(&found.sets);
    free(found.costs);
}
