#include "format/perf/text/heading.h"

#include "base/number.h"
#include "format/perf/text/words.h"

enum {
    MOST_COMMAND_BYTES = 15, /* the kernel's limit, though other tools write longer names */
    MOST_COMMAND_WORDS = 12, /* so that a line that is no heading is soon refused */
    /* perf pads numbers to these widths, which include the blank before them. */
    TASK_COLUMNS = 6,
    PERIOD_COLUMNS = 11,
};

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

/* perf gives -1 to a task that had already gone. */
static bool parse_task_id(struct bytes text, uint32_t *id) {
    if (!bytes_are(text, "-1"))
        return parse_u32(text, id);
    *id = UINT32_MAX;
    return true;
}

static bool parse_task(struct perf_word word, struct perf_heading *heading) {
    if (word.text.size == 0 || (!is_digit(word.text.data[0]) && word.text.data[0] != '-') ||
        ends_with_colon(word.text))
        return false;
    const uint8_t *slash = memchr(word.text.data, '/', word.text.size);
    heading->has_pid = slash != NULL;
    if (!slash)
        return parse_task_id(word.text, &heading->tid);
    struct bytes pid = bytes_between(word.text.data, slash);
    return parse_task_id(pid, &heading->pid) &&
           parse_task_id(bytes_from(word.text, pid.size + 1), &heading->tid);
}

static bool is_time(struct bytes word) {
    size_t length = 0;
    while (length < word.size && (is_digit(word.data[length]) || word.data[length] == '.'))
        length++;
    return length > 0 && length + 1 == word.size && word.data[length] == ':';
}

static uint64_t nanoseconds_of_time(struct bytes word) {
    enum {
        DECIMALS = 9
    };
    uint64_t time = 0;
    size_t at = 0;
    for (; is_digit(word.data[at]); at++)
        time = time * 10 + (uint64_t)(word.data[at] - '0');
    at += word.data[at] == '.';
    for (int decimal = 0; decimal < DECIMALS; decimal++)
        time = time * 10 + (is_digit(word.data[at]) ? (uint64_t)(word.data[at++] - '0') : 0);
    return time;
}

static bool is_date(struct bytes word) {
    return word.size == strlen("2025-12-31") && word.data[4] == '-' && word.data[7] == '-';
}

/* Passes the CPU, the mode and the time of day, and returns whether any was there. */
static bool skip_unused_fields(struct perf_word *word, struct bytes *rest) {
    const uint8_t *start = word->text.data;
    if (word->text.size > 4 && start[0] == '[' && consists_of(word->text, "[0123456789-]"))
        *word = perf_take_word(rest);
    if (word->text.size && word->text.data[0] > '9' && !ends_with_colon(word->text) &&
        consists_of(word->text, "KUHGgMESp"))
        *word = perf_take_word(rest);
    if (is_date(word->text)) {
        perf_take_word(rest);
        *word = perf_take_word(rest);
    }
    return word->text.data != start;
}

/* "worker 1  3268 cycles:" is task 3268, and not task 1 with a period. */
static bool is_padded_as_task(struct perf_word word) {
    return word.columns < PERIOD_COLUMNS && word.columns == MAX(word.text.size + 1, TASK_COLUMNS);
}

/* Where no event follows, the first word may as well be an address, which perf pads further. */
static bool parse_period(struct perf_word word, unsigned layout, struct perf_heading *heading) {
    return (layout & PERF_FIELD_EVENT || word.columns < PERF_ADDRESS_COLUMNS) &&
           parse_unsigned(word.text, 10, &heading->period);
}

/* `word` is the first after the command, and `rest` what follows that. */
static bool parse_fields(struct perf_word word, struct bytes rest, unsigned layout,
                         struct perf_heading *heading) {
    struct perf_word task = word;
    if (layout & PERF_FIELD_TASK) {
        if (!parse_task(task, heading))
            return false;
        word = perf_take_word(&rest);
    }
    bool is_parted = skip_unused_fields(&word, &rest);
    if (layout & PERF_FIELD_TIME) {
        if (!is_time(word.text))
            return false;
        heading->time = nanoseconds_of_time(word.text);
        const uint8_t *point = memchr(word.text.data, '.', word.text.size);
        heading->has_fine_time =
            point &&
            bytes_from(word.text, (size_t)(point - word.text.data)).size >= strlen(".000000:");
        is_parted = true;
        word = perf_take_word(&rest);
    }
    if (layout & PERF_FIELD_PERIOD) {
        heading->has_period = parse_period(word, layout, heading);
        bool may_be_absent = is_parted && layout & PERF_FIELD_EVENT; /* as for tracepoints */
        if (!heading->has_period && !may_be_absent)
            return false;
        if (!is_parted && !heading->has_pid && task.columns < TASK_COLUMNS &&
            is_padded_as_task(word))
            return false;
        if (heading->has_period)
            word = perf_take_word(&rest);
    } else if (layout & PERF_FIELD_TASK && !is_parted && task.columns >= PERIOD_COLUMNS) {
        return false;
    }
    if (!(layout & PERF_FIELD_EVENT)) {
        heading->rest =
            bytes_between(word.text.data + word.text.size - word.columns, rest.data + rest.size);
        return !ends_with_colon(word.text);
    }
    heading->event = word.text;
    heading->rest = rest;
    return take_suffix(&heading->event, ":") && heading->event.size && !is_time(word.text);
}

/* Whether a layout that lacks a field would make that field a part of the command. */
static bool is_left_out_field(struct perf_word word, unsigned layout) {
    struct perf_heading ignored;
    if (!(layout & PERF_FIELD_TIME) && is_time(word.text))
        return true;
    return !(layout & PERF_FIELD_TASK) && parse_task(word, &ignored) &&
           (word.columns >= TASK_COLUMNS || ignored.has_pid);
}

/* A command may itself look like fields, so the longest that the kernel allows is the right one. */
bool perf_parse_heading(struct bytes line, unsigned layout, struct perf_heading *heading) {
    bool is_found = false;
    struct bytes rest = line;
    struct bytes command = {line.data, 0};
    for (size_t i = 0; i <= MOST_COMMAND_WORDS; i++) {
        if (is_found && command.size > MOST_COMMAND_BYTES)
            break;
        struct perf_word word = perf_take_word(&rest);
        if (i == 0)
            command.data = word.text.data;
        struct perf_heading candidate = {.command = command, .event = {line.data, 0}};
        if (word.text.size && parse_fields(word, rest, layout, &candidate)) {
            *heading = candidate;
            is_found = true;
            if (!(layout & PERF_FIELD_TASK))
                break;
        }
        if (word.text.size == 0 || is_left_out_field(word, layout))
            break;
        command = bytes_between(command.data, rest.data);
    }
    return is_found;
}

unsigned perf_layout_of_line(struct bytes line) {
    struct perf_heading heading;
    for (unsigned layout = PERF_RICHEST_LAYOUT; layout >= PERF_POOREST_LAYOUT; layout--) {
        if (perf_parse_heading(line, layout, &heading))
            return layout;
    }
    return 0;
}

unsigned perf_layout_of_file(struct bytes contents) {
    size_t fits[PERF_RICHEST_LAYOUT + 1] = {0};
    struct lines lines = lines_over(contents);
    for (struct bytes line; lines_next_raw(&lines, &line);) {
        if (line.size == 0 || line.data[0] == '\t' || perf_is_aside(line))
            continue;
        struct perf_heading heading;
        for (unsigned layout = PERF_POOREST_LAYOUT; layout <= PERF_RICHEST_LAYOUT; layout++)
            fits[layout] += perf_parse_heading(line, layout, &heading);
    }
    unsigned best = 0;
    for (unsigned layout = PERF_RICHEST_LAYOUT; layout >= PERF_POOREST_LAYOUT; layout--) {
        if (fits[layout] > fits[best])
            best = layout;
    }
    return best;
}
