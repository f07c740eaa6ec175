#include "format/perf/text/frame.h"

#include "base/number.h"
#include "format/perf/text/words.h"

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

bool perf_parse_frame(struct bytes text, struct perf_frame *frame) {
    *frame = (struct perf_frame){0};
    if (!parse_unsigned(take_word(&text), 16, &frame->address))
        return false;
    frame->module = take_module(&text);
    frame->is_inlined = bytes_are(frame->module, "inlined");
    if (frame->is_inlined || bytes_are(frame->module, "[unknown]"))
        frame->module.size = 0;
    frame->symbol = text = bytes_trim(text);
    struct bytes offset;
    frame->has_offset =
        take_from_last(&text, "+0x", &offset) && parse_unsigned(offset, 16, &frame->offset);
    if (frame->has_offset)
        frame->symbol = text;
    if (bytes_are(frame->symbol, "[unknown]"))
        frame->symbol.size = 0;
    return true;
}

static bool is_number(struct bytes word) {
    uint64_t number;
    return parse_unsigned(word, 16, &number);
}

static bool is_padded_number(struct perf_word word) {
    return word.columns >= PERF_ADDRESS_COLUMNS && is_number(word.text);
}

/* The first word of registers, of an instruction, of a branch, or of a page size such as "4K". */
static bool follows_frame(struct bytes word) {
    if (word.size == 0)
        return true;
    uint8_t last = word.data[word.size - 1];
    if (last == ':')
        return bytes_are(word, "insn:") || bytes_are(word, "ilen:") || bytes_are(word, "IPC:");
    if (last == 'K' || last == 'M' || last == 'G')
        return consists_of((struct bytes){word.data, word.size - 1}, "0123456789");
    if (last == ')')
        return false;
    return bytes_start_with(word, "ABI:") || bytes_are(word, "N/A") || bytes_contain(word, "/P/") ||
           bytes_contain(word, "/M/") || bytes_contain(word, "/-/");
}

/* "sched:sched_switch", unlike "cycles:u", whose own text may hold any numbers. */
static bool is_tracepoint(struct bytes event) {
    struct bytes modifiers;
    return take_from_last(&event, ":", &modifiers) && !consists_of(modifiers, "ukhIGHpPSDWebR");
}

/* Before the frame may stand the address of data with its own symbol and module, a data source and
 * weights; so the frame starts at the last address that has a name. Where blanks have been
 * squeezed, an address is known by what precedes it. */
struct bytes perf_find_frame(struct bytes rest, struct bytes event) {
    struct bytes frame = {rest.data, 0};
    bool is_open = false; /* the frame reaches to the word before */
    bool expects_address = !is_tracepoint(event);
    bool follows_address = false;
    struct perf_word next = perf_take_word(&rest);
    bool is_last = follows_frame(next.text);
    while (next.text.size) {
        struct perf_word word = next;
        if ((is_last || bytes_are(word.text, "=>")) && is_open) /* a branch's target follows */
            break;
        next = perf_take_word(&rest);
        is_last = follows_frame(next.text);
        bool is_address = is_padded_number(word);
        if (!is_address && (expects_address || (follows_address && word.text.data[0] <= '9')))
            is_address = is_number(word.text);
        if (is_address) {
            is_open = !is_last && next.text.data[0] != '|' && !is_padded_number(next);
            if (is_open)
                frame = word.text;
        } else if (is_open) {
            frame = bytes_between(frame.data, word.text.data + word.text.size);
        }
        follows_address = is_address;
        expects_address = is_open && word.text.data[0] == '(' && bytes_end_with(word.text, ")");
    }
    return frame;
}

bool perf_is_source_line(struct bytes line) {
    if (!take_prefix(&line, "  ") || line.size == 0 || is_blank(line.data[0]))
        return false;
    struct bytes number;
    line = bytes_trim(line);
    take_suffix(&line, " (inlined)");
    take_from_last(&line, " (discriminator ", &number);
    return bytes_end_with(line, "]") ||
           (take_from_last(&line, ":", &number) && consists_of(number, "0123456789?"));
}
