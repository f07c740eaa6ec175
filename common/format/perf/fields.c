#include "format/perf/fields.h"

#include "base/number.h"

static bool consists_of(struct bytes word, const char *characters) {
    for (size_t i = 0; i < word.size; i++) {
        if (!word.data[i] || !strchr(characters, word.data[i]))
            return false;
    }
    return word.size > 0;
}

/* perf gives -1 to a task that had already gone. */
static bool parse_task(struct bytes word, uint32_t *id) {
    uint64_t number = UINT32_MAX;
    if (!bytes_are(word, "-1") && (!parse_unsigned(word, 10, &number) || number > UINT32_MAX))
        return false;
    *id = (uint32_t)number;
    return true;
}

/* From the right, since a command may hold blanks and digits. */
static bool parse_owner(struct bytes text, struct perf_heading *heading) {
    struct bytes word = take_last_word(&text);
    if (consists_of(word, "KUHGgMESp"))
        word = take_last_word(&text);
    if (bytes_start_with(word, "[") && bytes_end_with(word, "]"))
        word = take_last_word(&text);
    struct bytes pid;
    heading->pid = 0;
    heading->command = bytes_trim(text);
    return (!take_until(&word, "/", &pid) || parse_task(pid, &heading->pid)) &&
           parse_task(word, &heading->tid);
}

static bool parse_after_time(struct bytes text, struct perf_heading *heading) {
    heading->has_period = take_count(&text, &heading->period);
    heading->event = take_word(&text);
    heading->rest = bytes_trim(text);
    heading->is_sample = !bytes_start_with(heading->event, "PERF_RECORD_");
    return !heading->is_sample || heading->event.size == 0 || take_suffix(&heading->event, ":");
}

/* Of two numbers before the event, the second is the period. */
static bool parse_without_time(struct bytes before, struct perf_heading *heading) {
    struct bytes owner = before;
    heading->is_sample = true;
    heading->has_period =
        parse_unsigned(take_last_word(&owner), 10, &heading->period) && parse_owner(owner, heading);
    return heading->has_period || parse_owner(before, heading);
}

/* Commands are short, and a line that is no heading must not take long to refuse. */
enum {
    MOST_LEADING_WORDS = 16
};

bool perf_parse_heading(struct bytes line, struct perf_heading *heading) {
    struct bytes rest = line;
    for (size_t i = 0; i < MOST_LEADING_WORDS && rest.size; i++) {
        struct bytes word = take_word(&rest);
        if (!take_suffix(&word, ":"))
            continue;
        struct bytes before = bytes_between(line.data, word.data);
        double time;
        *heading = (struct perf_heading){.event = word, .rest = bytes_trim(rest)};
        heading->has_time = parse_cost(word, &time);
        if (heading->has_time ? parse_owner(before, heading) && parse_after_time(rest, heading)
                              : parse_without_time(before, heading))
            return true;
    }
    return false;
}

/* Both a symbol and a module, such as "/tmp/a.out (deleted)", may hold parentheses. */
static struct bytes take_module(struct bytes *text) {
    struct bytes module = bytes_from(*text, text->size);
    if (!bytes_end_with(*text, ")"))
        return module;
    size_t start = text->size;
    size_t depth = 0;
    do {
        start--;
        depth += text->data[start] == ')';
        depth -= text->data[start] == '(';
    } while (depth && start);
    if (depth == 0 && start && is_blank(text->data[start - 1])) {
        module = (struct bytes){text->data + start + 1, text->size - start - 2};
        text->size = start;
    }
    return module;
}

/* No symbol starts with a digit. */
static bool take_second_address(struct bytes *text) {
    struct bytes rest = *text;
    struct bytes word = take_word(&rest);
    uint64_t address;
    if (!parse_unsigned(word, 16, &address) || (word.data[0] > '9' && word.size < 16))
        return false;
    *text = rest;
    return true;
}

bool perf_parse_frame(struct bytes line, struct perf_frame *frame) {
    uint64_t number;
    if (!parse_unsigned(take_word(&line), 16, &number))
        return false;
    take_second_address(&line); /* the first was that of the data, from `perf record -d` */
    frame->module = take_module(&line);
    if (bytes_are(frame->module, "[unknown]") || bytes_are(frame->module, "inlined"))
        frame->module.size = 0;
    frame->symbol = line = bytes_trim(line);
    struct bytes offset;
    if (take_from_last(&line, "+0x", &offset) && parse_unsigned(offset, 16, &number))
        frame->symbol = line;
    return true;
}
