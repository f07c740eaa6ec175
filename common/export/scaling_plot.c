/* The figure is as wide as two columns of a paper, and reads in black and white too. It has only
 * plain attributes, since converters to PDF differ in their CSS. Its unit is the point. */
#include "export/scaling_plot.h"

#include "base/number.h"
#include "base/text.h"

enum {
    PANEL_WIDTH = 252,
    HEIGHT = 190, /* of a panel; the legend lies below them */
    LEFT = 42,
    RIGHT = 12,
    TOP = 8,
    BOTTOM = 34,
    MOST_TICKS = 7,
    LEGEND_STEP = 12,
    LEGEND_COLUMNS = 4,
};

static const double DIGIT_WIDTH = 5.2;

/* Okabe and Ito's colours, which colour-blind readers can tell apart. */
static const struct pen {
    const char *colour, *marker;
} pens[] = {
    {"#0072b2", "m-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0z"},
    {"#d55e00", "m-2.4-2.4h4.8v4.8h-4.8z"},
    {"#009e73", "m0-3.4l3.1 5.4h-6.2z"},
    {"#cc79a7", "m0-3.3l3.3 3.3l-3.3 3.3l-3.3-3.3z"},
    {"#e69f00", "m0 3.4l3.1-5.4h-6.2z"},
    {"#56b4e9", "m-1-3h2v2h2v2h-2v2h-2v-2h-2v-2h2z"},
};

#define IDEAL_STROKE "fill='none' stroke='#555' stroke-width='0.8' stroke-dasharray='4 2.5'"

struct plot_axis {
    double low, high;
    double from, to; /* where those are drawn */
    bool is_logarithmic;
};

struct plot_panel {
    struct buffer *svg;
    const struct study *study;
    bool is_speedup; /* or else efficiency */
    bool has_curves; /* one for each number of threads in a rank; otherwise all sizes are one */
    struct plot_axis x, y;
};

static double position_on(const struct plot_axis *axis, double value) {
    double clamped = fmax(value, axis->low);
    double part = axis->is_logarithmic ? log(clamped / axis->low) / log(axis->high / axis->low)
                                       : (clamped - axis->low) / (axis->high - axis->low);
    return axis->from + part * (axis->to - axis->from);
}

static double value_of(const struct plot_panel *panel, const struct study_size *size) {
    return panel->is_speedup ? size->speedup : size->efficiency;
}

/* 0 without repeats. */
static double stddev_of(const struct plot_panel *panel, const struct study_size *size) {
    double stddev = panel->is_speedup ? size->speedup_stddev : size->efficiency_stddev;
    return isnan(stddev) ? 0 : stddev;
}

static double ideal_of(const struct plot_panel *panel, double threads) {
    return panel->is_speedup ? threads / panel->study->sizes.items[0].threads : 100;
}

static double curve_of(const struct plot_panel *panel, const struct study_size *size) {
    return panel->has_curves ? size->threads / size->ranks : 0;
}

static void add_text(struct buffer *svg, double x, double y, const char *anchor, const char *text) {
    buffer_printf(svg, "<text x='%.2f' y='%.2f' text-anchor='%s'>%s</text>\n", x, y, anchor, text);
}

static void add_number(struct buffer *svg, double x, double y, const char *anchor, double number) {
    char *text = format_string("%.10g", number);
    add_text(svg, x, y, anchor, text);
    free(text);
}

/* Sizes that double are evenly spaced on logarithmic axes, and the ideal is still straight. */
static void choose_axes(struct plot_panel *panel, double offset) {
    const struct study *study = panel->study;
    double first = study->sizes.items[0].threads;
    double last = array_last(&study->sizes).threads;
    double low = ideal_of(panel, first);
    double high = ideal_of(panel, last);
    for (size_t i = 0; i < study->sizes.count; i++) {
        const struct study_size *size = &study->sizes.items[i];
        double value = value_of(panel, size);
        low = fmin(low, fmax(value - stddev_of(panel, size), value / 2));
        high = fmax(high, value + stddev_of(panel, size));
    }
    bool is_logarithmic = last > 8 * first;
    double x_margin = fmax(0.05 * (last - first), 0.1);
    double x_factor = pow(last / first, 0.05);
    panel->x = (struct plot_axis){is_logarithmic ? first / x_factor : first - x_margin,
                                  is_logarithmic ? last * x_factor : last + x_margin, offset + LEFT,
                                  offset + PANEL_WIDTH - RIGHT, is_logarithmic};
    panel->y = (struct plot_axis){0, high * 1.08, HEIGHT - BOTTOM, TOP, false};
    if (is_logarithmic && panel->is_speedup) {
        double y_factor = pow(high / low, 0.05);
        panel->y = (struct plot_axis){low / y_factor, high * y_factor, HEIGHT - BOTTOM, TOP, true};
    }
}

static void draw_y_tick(const struct plot_panel *panel, double value) {
    double y = position_on(&panel->y, value);
    buffer_printf(panel->svg, "<path d='M%.2f %.2fH%.2f' stroke='#ddd' stroke-width='0.5'/>\n",
                  panel->x.from, y, panel->x.to);
    buffer_printf(panel->svg, "<path d='M%.2f %.2fh-3' stroke='#000' stroke-width='0.7'/>\n",
                  panel->x.from, y);
    add_number(panel->svg, panel->x.from - 5, y + 3, "end", value);
}

/* Powers of two, or multiples of 1, 2 or 5 times a power of ten. */
static void draw_y_ticks(const struct plot_panel *panel) {
    const struct plot_axis *axis = &panel->y;
    if (axis->is_logarithmic) {
        int step = (int)ceil(log2(axis->high / axis->low) / MOST_TICKS);
        for (int power = step * (int)ceil(log2(axis->low) / step); exp2(power) <= axis->high;
             power += step)
            draw_y_tick(panel, exp2(power));
        return;
    }
    double step = axis_step(axis->high / MOST_TICKS);
    for (int i = 0; i * step <= axis->high; i++)
        draw_y_tick(panel, i * step);
}

static double half_label_width(double threads) {
    return DIGIT_WIDTH * (floor(log10(threads)) + 1.3) / 2;
}

/* A tick for each size. The first and the last have their number, and the others if there is room.
 */
static void draw_x_ticks(const struct plot_panel *panel) {
    double last = array_last(&panel->study->sizes).threads;
    double free_from = -INFINITY;
    double free_to = position_on(&panel->x, last) - half_label_width(last);
    for (size_t i = 0; i < panel->study->sizes.count; i++) {
        double threads = panel->study->sizes.items[i].threads;
        double x = position_on(&panel->x, threads);
        double half_width = half_label_width(threads);
        buffer_printf(panel->svg, "<path d='M%.2f %.2fv3' stroke='#000' stroke-width='0.7'/>\n", x,
                      panel->y.from);
        if (x - half_width < free_from || (threads < last && x + half_width > free_to))
            continue;
        add_number(panel->svg, x, panel->y.from + 13, "middle", threads);
        free_from = x + half_width;
    }
}

static const char *x_title(const struct study *study) {
    for (size_t i = 0; i < study->sizes.count; i++) {
        if (study->sizes.items[i].threads != study->sizes.items[i].ranks)
            return array_last(&study->sizes).ranks > 1 ? "Threads of all ranks" : "Threads";
    }
    return "Ranks";
}

static void draw_frame(const struct plot_panel *panel) {
    const struct study *study = panel->study;
    bool is_weak = study->kind == SCALING_WEAK;
    const char *y_title = is_weak ? "Weak scaling efficiency (%)" : "Strong scaling efficiency (%)";
    if (panel->is_speedup)
        y_title = is_weak ? "Scaled speed-up" : "Speed-up";
    draw_y_ticks(panel);
    draw_x_ticks(panel);
    buffer_printf(panel->svg,
                  "<path d='M%.2f %.2fV%.2fH%.2f' fill='none' stroke='#000' stroke-width='0.7'/>\n",
                  panel->x.from, panel->y.to, panel->y.from, panel->x.to);
    add_text(panel->svg, (panel->x.from + panel->x.to) / 2, HEIGHT - 6, "middle", x_title(study));
    buffer_add_text(panel->svg, "<g transform='rotate(-90)'>");
    add_text(panel->svg, -(panel->y.from + panel->y.to) / 2, panel->x.from - LEFT + 11, "middle",
             y_title);
    buffer_add_text(panel->svg, "</g>\n");
}

static void draw_ideal(const struct plot_panel *panel) {
    double first = panel->study->sizes.items[0].threads;
    double last = array_last(&panel->study->sizes).threads;
    bool has_one_size = first == last;
    buffer_printf(panel->svg, "<path class='ideal' d='M%.2f %.2fL%.2f %.2f' " IDEAL_STROKE "/>\n",
                  has_one_size ? panel->x.from : position_on(&panel->x, first),
                  position_on(&panel->y, ideal_of(panel, first)),
                  has_one_size ? panel->x.to : position_on(&panel->x, last),
                  position_on(&panel->y, ideal_of(panel, last)));
}

static void add_marker(struct buffer *svg, const struct pen *pen, double x, double y) {
    buffer_printf(svg, "<path d='M%.2f %.2f%s' fill='%s'/>\n", x, y, pen->marker, pen->colour);
}

static void add_error_bar(struct buffer *svg, const char *colour, double x, double y_low,
                          double y_high) {
    buffer_printf(svg,
                  "<path class='error-bar' d='M%.2f %.2fh6m-3 0V%.2fm-3 0h6' fill='none' "
                  "stroke='%s' stroke-width='0.8'/>\n",
                  x - 3, y_low, y_high, colour);
}

static void draw_curve(const struct plot_panel *panel, double curve, const struct pen *pen) {
    struct buffer line = {0};
    for (size_t i = 0; i < panel->study->sizes.count; i++) {
        const struct study_size *size = &panel->study->sizes.items[i];
        if (curve_of(panel, size) != curve)
            continue;
        double value = value_of(panel, size);
        double stddev = stddev_of(panel, size);
        double x = position_on(&panel->x, size->threads);
        double y = position_on(&panel->y, value);
        buffer_printf(&line, "%c%.2f %.2f", line.count ? 'L' : 'M', x, y);
        add_marker(panel->svg, pen, x, y);
        if (size->runs > 1)
            add_error_bar(panel->svg, pen->colour, x, position_on(&panel->y, value - stddev),
                          position_on(&panel->y, value + stddev));
    }
    buffer_printf(panel->svg,
                  "<path class='measured' d='%s' fill='none' stroke='%s' stroke-width='1.3'/>\n",
                  buffer_text(&line), pen->colour);
    array_free(&line);
}

static void draw_legend_entry(const struct plot_panel *panel, size_t entry, const struct pen *pen,
                              const char *text) {
    size_t row = entry / LEGEND_COLUMNS;
    double x = LEFT + (double)(entry % LEGEND_COLUMNS) * (2 * PANEL_WIDTH - LEFT) / LEGEND_COLUMNS;
    double y = HEIGHT + LEGEND_STEP * ((double)row + 0.5);
    if (pen) {
        buffer_printf(panel->svg, "<path d='M%.2f %.2fh18' stroke='%s' stroke-width='1.3'/>\n", x,
                      y, pen->colour);
        add_marker(panel->svg, pen, x + 9, y);
    } else {
        buffer_printf(panel->svg, "<path d='M%.2f %.2fh18' " IDEAL_STROKE "/>\n", x, y);
    }
    add_text(panel->svg, x + 23, y + 3, "start", text);
}

/* The least that is greater than `curve`; infinite after the last. */
static double next_curve(const struct plot_panel *panel, double curve) {
    double next = INFINITY;
    for (size_t i = 0; i < panel->study->sizes.count; i++) {
        double other = curve_of(panel, &panel->study->sizes.items[i]);
        if (other > curve)
            next = fmin(next, other);
    }
    return next;
}

static void draw_panel(struct plot_panel *panel, double offset, bool has_repeats) {
    choose_axes(panel, offset);
    draw_frame(panel);
    if (panel->is_speedup)
        draw_legend_entry(panel, 0, NULL, "Ideal");
    draw_ideal(panel);
    double curve = next_curve(panel, -1);
    for (size_t count = 0; !isinf(curve); count++) {
        const struct pen *pen = &pens[count % LENGTH(pens)];
        char *name = panel->has_curves
                         ? format_string("%g thread%s a rank", curve, plural(curve))
                         : copy_string(has_repeats ? "Mean \u00b1 std. dev." : "Measured");
        if (panel->is_speedup)
            draw_legend_entry(panel, count + 1, pen, name);
        draw_curve(panel, curve, pen);
        free(name);
        curve = next_curve(panel, curve);
    }
}

void buffer_add_scaling_plot(struct buffer *svg, const struct study *study) {
    struct plot_panel panel = {.svg = svg, .study = study, .is_speedup = true};
    bool has_repeats = false;
    for (size_t i = 0; i < study->sizes.count; i++) {
        const struct study_size *size = &study->sizes.items[i];
        has_repeats |= size->runs > 1;
        panel.has_curves |= i > 0 && size->threads == size[-1].threads;
    }
    size_t entries = 1;
    for (double curve = -1; !isinf(curve = next_curve(&panel, curve));)
        entries++;
    size_t height = HEIGHT + LEGEND_STEP * ((entries + LEGEND_COLUMNS - 1) / LEGEND_COLUMNS) + 2;
    buffer_printf(svg,
                  "<svg xmlns='http://www.w3.org/2000/svg' width='%dpt' height='%zupt' "
                  "viewBox='0 0 %d %zu' font-family='Helvetica, Arial, sans-serif' font-size='9'>\n"
                  "<title>Speed-up and efficiency</title>\n"
                  "<rect width='100%%' height='100%%' fill='#fff'/>\n",
                  2 * PANEL_WIDTH, height, 2 * PANEL_WIDTH, height);
    draw_panel(&panel, 0, has_repeats);
    panel.is_speedup = false;
    draw_panel(&panel, PANEL_WIDTH, has_repeats);
    buffer_add_text(svg, "</svg>\n");
}
