#include "report/timeline_chart.h"

#include "analysis/timeline/odd_sets.h"
#include "base/number.h"
#include "base/shorten.h"
#include "report/printer.h"
#include "report/sections.h"

#include <math.h>

/* How a timeline is drawn in characters, by hpc-report and hpc-browse alike. */

/* Letters that differ without colour: computation is the densest, and waiting the lightest. Users'
 * own activities are digits. */
static char timeline_activity_letter(unsigned activity) {
    static const char letters[BUILT_IN_ACTIVITIES] = {
        [ACTIVITY_COMPUTE] = '#', [ACTIVITY_MPI] = 'M',          [ACTIVITY_GPU] = 'G',
        [ACTIVITY_OPENMP] = 'o',  [ACTIVITY_IO] = 'I',           [ACTIVITY_MEMORY] = 'a',
        [ACTIVITY_WAITING] = '.', [ACTIVITY_COMMUNICATION] = 'C'};
    if (activity < BUILT_IN_ACTIVITIES)
        return letters[activity];
    return "123456789+"[MIN(activity - BUILT_IN_ACTIVITIES, 9)];
}

/* Appends a line as wide as the columns, with round times such as "|0.5" at least `distance`
 * columns apart. */
static void timeline_add_axis(struct buffer *line, const struct timeline *timeline,
                              size_t distance) {
    size_t columns = timeline->request.columns;
    double width = (timeline->to - timeline->from) / (double)columns;
    double step = axis_step(width * (double)distance);
    unsigned decimals = (unsigned)fmin(fmax(-floor(log10(step) + 1e-9), 0), 9);
    size_t start = line->count;
    struct buffer label = {0};
    for (uint64_t tick = (uint64_t)ceil(timeline->from / step - 1e-6);; tick++) {
        double time = (double)tick * step;
        size_t column = (size_t)fmax((time - timeline->from) / width + 1e-6, 0);
        label.count = 0;
        buffer_add_u8(&label, '|');
        buffer_add_rounded(&label, time, decimals);
        if (column + label.count > columns)
            break;
        if (start + column < line->count)
            continue;
        size_t blanks = start + column - line->count;
        memset(buffer_claim(line, blanks), ' ', blanks);
        buffer_add(line, label.items, label.count);
    }
    array_free(&label);
}

enum {
    PLAIN_WIDTH = 100,  /* if the output is no terminal */
    PLAIN_LANES = 32,   /* likewise */
    DATA_COLUMNS = 100, /* of CSV and JSON */
    LEAST_COLUMNS = 10,
    LEAST_LANES = 8,
    LINES_AROUND = 8, /* the heading, the axis, a short legend and the prompt */
    MOST_LETTERS = 26,
    TICK_DISTANCE = 10, /* columns, at least */
};

static const double LOW_SHARE_ON_CPU = 0.75;
static const struct mark other_mark = {'+', STYLE_FAINT};

static int compare_seconds(const void *left, const void *right) {
    const struct timeline_subject *a = *(const struct timeline_subject *const *)left;
    const struct timeline_subject *b = *(const struct timeline_subject *const *)right;
    return a->seconds != b->seconds ? COMPARE(b->seconds, a->seconds) : COMPARE(a, b);
}

static struct mark mark_of(const struct timeline *timeline, size_t subject, size_t position) {
    static const enum style styles[] = {STYLE_GREEN, STYLE_RED, STYLE_CYAN, STYLE_YELLOW};
    if (timeline->request.depth)
        return (struct mark){(char)('A' + position), styles[position % LENGTH(styles)]};
    static const enum style of_activity[BUILT_IN_ACTIVITIES] = {
        [ACTIVITY_COMPUTE] = STYLE_GREEN, [ACTIVITY_MPI] = STYLE_RED,
        [ACTIVITY_GPU] = STYLE_CYAN,      [ACTIVITY_OPENMP] = STYLE_YELLOW,
        [ACTIVITY_IO] = STYLE_CYAN,       [ACTIVITY_MEMORY] = STYLE_CYAN,
        [ACTIVITY_WAITING] = STYLE_FAINT, [ACTIVITY_COMMUNICATION] = STYLE_RED};
    unsigned activity = (unsigned)subject - 1;
    return (struct mark){timeline_activity_letter(activity),
                         activity < BUILT_IN_ACTIVITIES ? of_activity[activity] : STYLE_BOLD};
}

struct legend legend_make(const struct timeline *timeline) {
    const struct timeline_subject *subjects = timeline->subjects.items;
    struct legend legend = {.marks = allocate(timeline->subjects.count, sizeof *legend.marks)};
    legend.marks[0] = (struct mark){' ', STYLE_PLAIN};
    for (size_t i = 1; i < timeline->subjects.count; i++) {
        legend.seconds += subjects[i].seconds;
        legend.marks[i] = other_mark;
        if (timeline->request.depth ? subjects[i].cells > 0 : subjects[i].seconds > 0)
            array_push(&legend.subjects, &subjects[i]);
    }
    array_sort(&legend.subjects, compare_seconds);
    legend.has_other = timeline->request.depth && legend.subjects.count > MOST_LETTERS;
    if (legend.has_other)
        legend.subjects.count = MOST_LETTERS;
    legend.other_seconds = legend.seconds;
    for (size_t i = 0; i < legend.subjects.count; i++) {
        size_t subject = (size_t)(legend.subjects.items[i] - subjects);
        legend.marks[subject] = mark_of(timeline, subject, i);
        legend.other_seconds -= subjects[subject].seconds;
    }
    return legend;
}

void legend_free(struct legend *legend) {
    array_free(&legend->subjects);
    free(legend->marks);
}

static size_t count_devices(const struct timeline *timeline) {
    size_t count = 0;
    for (size_t i = 0; i < timeline->sets.list.count; i++)
        count += timeline->sets.list.items[i].is_device;
    return count;
}

void timeline_add_heading(struct buffer *line, const struct timeline *timeline) {
    double step = timeline_time(timeline, 1) - timeline->from;
    if (timeline->request.depth)
        buffer_printf(line, "Main function at depth %u of ", timeline->request.depth);
    else
        buffer_add_text(line, "Main activity of ");
    size_t devices = count_devices(timeline);
    size_t hosts = timeline->sets.list.count - devices;
    if (hosts)
        buffer_add_counted(line, hosts, thread_sets_noun(&timeline->sets));
    buffer_add_text(line, hosts && devices ? " and " : "");
    if (devices)
        buffer_add_counted(line, devices, "GPU");
    buffer_printf(line, " from %.4g to %.4g s, in steps of %.3g %s", timeline->from, timeline->to,
                  step < 1 ? step * 1e3 : step, step < 1 ? "ms" : "s");
}

static void print_heading(struct printer *printer, const struct run *run,
                          const struct timeline *timeline) {
    struct buffer line = {0};
    timeline_add_heading(&line, timeline);
    printer_put_line(printer, STYLE_BOLD, &line);
    if (run_add_preparation(run, &line))
        printer_put_line(printer, STYLE_FAINT, &line);
    if (timeline->share_on_cpu < LOW_SHARE_ON_CPU) {
        buffer_printf(&line,
                      "Threads were on a CPU for %.0f%% of the time; a step is waiting if they had "
                      "under half of that",
                      100 * timeline->share_on_cpu);
        printer_put_line(printer, STYLE_FAINT, &line);
    }
    if (timeline->hidden_odd_sets) {
        buffer_printf(&line,
                      "Shared lines hide %zu of them that differ from the rest (-n 0 shows all)",
                      timeline->hidden_odd_sets);
        printer_put_line(printer, STYLE_YELLOW, &line);
    }
    printer_end_line(printer);
    array_free(&line);
}

void timeline_print_lane(struct printer *printer, const struct timeline *timeline, size_t lane,
                         const struct legend *legend, size_t margin) {
    char *name = timeline_lane_name(timeline, lane);
    printer_put(printer, STYLE_PLAIN, name);
    printer_put_blanks(printer, margin - strlen(name));
    free(name);
    struct buffer letters = {0};
    size_t columns = timeline->request.columns;
    for (size_t column = 0; column < columns; column++) {
        uint32_t subject = timeline_cell(timeline, lane, column)->subject;
        buffer_add(&letters, &legend->marks[subject].letter, 1);
        if (column + 1 < columns && timeline_cell(timeline, lane, column + 1)->subject == subject)
            continue;
        printer_put(printer, legend->marks[subject].style, buffer_text(&letters));
        letters.count = 0;
    }
    printer_end_line(printer);
    array_free(&letters);
}

void timeline_print_axis(struct printer *printer, const struct timeline *timeline, size_t margin) {
    struct buffer axis = {0};
    timeline_add_axis(&axis, timeline, TICK_DISTANCE);
    printer_put(printer, STYLE_FAINT, "seconds");
    printer_put_blanks(printer, margin - strlen("seconds"));
    printer_put(printer, STYLE_FAINT, buffer_text(&axis));
    printer_end_line(printer);
    array_free(&axis);
}

/* Entries follow each other on a line as long as they fit. */
static void print_entry(struct printer *printer, struct mark mark, const char *name, double percent,
                        size_t *used) {
    size_t width = printer->width ? printer->width : PLAIN_WIDTH;
    struct buffer text = {0};
    buffer_add_text(&text, name);
    if (!printer->options.is_wide)
        name_shorten(&text, width / 2);
    buffer_add_u8(&text, ' ');
    buffer_add_percent(&text, percent);
    size_t needed = 2 + printer_text_width(printer, buffer_text(&text));
    if (*used && *used + needed > width) {
        printer_end_line(printer);
        *used = 0;
    }
    printer_put(printer, mark.style, (char[]){mark.letter, '\0'});
    printer_put_blanks(printer, 1);
    printer_put(printer, STYLE_PLAIN, buffer_text(&text));
    printer_put_blanks(printer, 3);
    *used += needed + 3;
    array_free(&text);
}

void legend_print(struct printer *printer, const struct timeline *timeline,
                  const struct legend *legend) {
    size_t used = 0;
    for (size_t i = 0; i < legend->subjects.count; i++) {
        const struct timeline_subject *subject = legend->subjects.items[i];
        size_t number = (size_t)(subject - timeline->subjects.items);
        print_entry(printer, legend->marks[number], timeline_place(timeline, (uint32_t)number).name,
                    percent_of(subject->seconds, legend->seconds), &used);
    }
    if (legend->has_other)
        print_entry(printer, other_mark, "others",
                    percent_of(legend->other_seconds, legend->seconds), &used);
    printer_end_line(printer);
}

size_t timeline_margin(const struct timeline *timeline) {
    size_t margin = strlen("seconds");
    for (size_t lane = 0; lane < timeline->lanes.count; lane++) {
        char *name = timeline_lane_name(timeline, lane);
        margin = MAX(margin, strlen(name));
        free(name);
    }
    return margin + 1;
}

static void print_text(struct printer *printer, const struct run *run,
                       const struct timeline *timeline) {
    struct legend legend = legend_make(timeline);
    size_t margin = timeline_margin(timeline);
    print_heading(printer, run, timeline);
    for (size_t lane = 0; lane < timeline->lanes.count; lane++)
        timeline_print_lane(printer, timeline, lane, &legend, margin);
    timeline_print_axis(printer, timeline, margin);
    printer_end_line(printer);
    legend_print(printer, timeline, &legend);
    legend_free(&legend);
}

struct bin_row {
    struct place place;
    const char *run;
    double rank, last_rank, thread, device, start, end, seconds, percent;
};

static struct bin_row make_row(const struct timeline *timeline, size_t lane, size_t column,
                               const struct timeline_cell *cell) {
    struct timeline_lane span = timeline->lanes.items[lane];
    const struct run_thread *first = &timeline->sets.list.items[span.first].common;
    bool is_device = timeline->sets.list.items[span.first].is_device;
    bool is_one_thread = !timeline->sets.are_ranks && !is_device && span.first == span.last;
    return (struct bin_row){
        .place = timeline_place(timeline, cell->subject),
        .run = first->run,
        .rank = first->rank,
        .last_rank = timeline->sets.list.items[span.last].common.rank,
        .thread = is_one_thread ? (double)first->thread : NAN,
        .device = is_device ? (double)first->device : NAN,
        .start = timeline_time(timeline, column),
        .end = timeline_time(timeline, column + 1),
        .seconds = cell->seconds,
        .percent = cell->percent,
    };
}

/* Writes the rows of each lane as it comes. */
struct lane_writer {
    struct printer *printer;
    struct json_writer json;
    struct table table;
    struct bin_row row; /* the table's only one */
};

static void start_data(struct lane_writer *writer, const struct timeline *timeline) {
    struct table *table = &writer->table;
    *table = (struct table){.items = &writer->row, .count = 1, .stride = sizeof writer->row};
    table_add(table, "rank", CELL_COUNT, offsetof(struct bin_row, rank));
    table_add(table, "last_rank", CELL_COUNT, offsetof(struct bin_row, last_rank));
    table_add(table, "thread", CELL_COUNT, offsetof(struct bin_row, thread));
    table_add(table, "start", CELL_COST, offsetof(struct bin_row, start));
    table_add(table, "end", CELL_COST, offsetof(struct bin_row, end));
    table_add(table, "name", CELL_TEXT, offsetof(struct bin_row, place.name));
    table_add(table, "seconds", CELL_COST, offsetof(struct bin_row, seconds));
    table_add(table, "percent", CELL_PERCENT, offsetof(struct bin_row, percent));
    if (timeline->sets.run_count > 1)
        table_add(table, "run", CELL_TEXT, offsetof(struct bin_row, run));
    if (count_devices(timeline))
        table_add(table, "device", CELL_COUNT, offsetof(struct bin_row, device));
    if (writer->printer->options.is_csv) {
        table_print_csv_titles(table, writer->printer);
        return;
    }
    json_writer_init(&writer->json, &writer->printer->output.pending);
    json_begin_object(&writer->json, NULL);
    json_put_number(&writer->json, "duration", timeline->duration);
    json_begin_array(&writer->json, "rows");
}

static void write_lane(const struct timeline *timeline, size_t lane,
                       const struct timeline_cell *cells, void *argument) {
    struct lane_writer *writer = argument;
    if (lane == 0)
        start_data(writer, timeline);
    for (size_t column = 0; column < timeline->request.columns; column++) {
        writer->row = make_row(timeline, lane, column, &cells[column]);
        if (writer->printer->options.is_csv)
            table_print_csv_rows(&writer->table, writer->printer);
        else
            table_print_json_rows(&writer->table, writer->printer, &writer->json);
    }
}

static bool print_data(struct printer *printer, const struct run *run, struct timeline *timeline,
                       struct error *error) {
    struct lane_writer writer = {.printer = printer};
    bool done = timeline_scan_once(timeline, run, write_lane, &writer, error);
    if (done && !printer->options.is_csv) {
        json_end_array(&writer.json);
        section_end_json(&writer.json);
    }
    table_free(&writer.table);
    return done;
}

bool report_timeline(struct printer *printer, const struct run *run,
                     struct timeline_request request, bool fits_lanes, struct error *error) {
    bool is_data = printer->options.is_csv || printer->options.is_json;
    if (fits_lanes && !is_data)
        request.most_lanes = printer->has_bars
                                 ? MAX(printer->height, LEAST_LANES + LINES_AROUND) - LINES_AROUND
                                 : PLAIN_LANES;
    struct timeline timeline;
    bool done = timeline_list_lanes(&timeline, run, &request, error);
    done = done && timeline_single_out(&timeline, run, error);
    if (done && request.columns == 0) {
        size_t width = printer->width ? printer->width : PLAIN_WIDTH;
        size_t margin = timeline_margin(&timeline);
        timeline.request.columns =
            is_data ? DATA_COLUMNS : MAX(width, margin + LEAST_COLUMNS) - margin;
    }
    done = done && (is_data ? print_data(printer, run, &timeline, error)
                            : timeline_fill(&timeline, 1, (struct trace_listener){0}, error));
    if (done && !is_data)
        print_text(printer, run, &timeline);
    timeline_free(&timeline);
    return done;
}
