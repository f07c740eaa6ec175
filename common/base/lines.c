#include "base/lines.h"

#include "base/number.h"
#include "base/text.h"

struct lines lines_over(struct bytes text) {
    text = text_skip_mark(text);
    bool has_line_feed = text.size && memchr(text.data, '\n', text.size);
    return (struct lines){.rest = cursor_over(text), .terminator = has_line_feed ? '\n' : '\r'};
}

bool lines_next_raw(struct lines *lines, struct bytes *line) {
    struct cursor *rest = &lines->rest;
    if (cursor_left(rest) == 0)
        return false;
    const uint8_t *end = memchr(rest->at, lines->terminator, cursor_left(rest));
    *line = bytes_between(rest->at, end ? end : rest->end);
    take_suffix(line, "\r");
    rest->at = end ? end + 1 : rest->end;
    lines->is_unended = !end;
    lines->number++;
    return true;
}

bool lines_next(struct lines *lines, struct bytes *line) {
    while (lines_next_raw(lines, line)) {
        *line = bytes_trim(*line);
        if (line->size)
            return true;
    }
    *line = bytes_of_string("");
    return false;
}

bool take_prefix(struct bytes *text, const char *prefix) {
    bool found = bytes_start_with(*text, prefix);
    if (found)
        *text = bytes_from(*text, strlen(prefix));
    return found;
}

bool take_suffix(struct bytes *text, const char *suffix) {
    bool found = bytes_end_with(*text, suffix);
    if (found)
        text->size -= strlen(suffix);
    return found;
}

/* For a short separator in a line, memmem() takes longer to prepare than this takes to search.
 * Separators tend to start with a common character, so it looks for the middle one. */
static const uint8_t *find_separator(struct bytes text, const char *separator, size_t length) {
    enum {
        LONGEST_SHORT = 4
    };
    if (length > LONGEST_SHORT)
        return memmem(text.data, text.size, separator, length);
    size_t middle = length / 2;
    for (size_t start = 0; start + length <= text.size; start++) {
        const uint8_t *hit =
            memchr(text.data + start + middle, separator[middle], text.size - length - start + 1);
        if (!hit)
            break;
        start = (size_t)(hit - text.data) - middle;
        if (memcmp(text.data + start, separator, length) == 0)
            return text.data + start;
    }
    return NULL;
}

bool take_until(struct bytes *text, const char *separator, struct bytes *before) {
    size_t length = strlen(separator);
    const uint8_t *found = find_separator(*text, separator, length);
    if (!found)
        return false;
    *before = bytes_between(text->data, found);
    *text = bytes_from(*text, before->size + length);
    return true;
}

bool take_from_last(struct bytes *text, const char *separator, struct bytes *after) {
    size_t length = strlen(separator);
    for (const uint8_t *at = text->data + text->size;
         (at = memrchr(text->data, separator[0], (size_t)(at - text->data)));) {
        size_t start = (size_t)(at - text->data);
        if (text->size - start >= length && memcmp(at, separator, length) == 0) {
            *after = bytes_from(*text, start + length);
            text->size = start;
            return true;
        }
    }
    return false;
}

struct bytes take_word(struct bytes *text) {
    struct bytes word = bytes_trim(*text);
    size_t length = 0;
    while (length < word.size && !is_blank(word.data[length]))
        length++;
    *text = bytes_from(word, length);
    return (struct bytes){word.data, length};
}

struct bytes take_last_word(struct bytes *text) {
    struct bytes whole = bytes_trim(*text);
    size_t start = whole.size;
    while (start && !is_blank(whole.data[start - 1]))
        start--;
    *text = (struct bytes){whole.data, start};
    return bytes_from(whole, start);
}

bool take_count(struct bytes *text, uint64_t *count) {
    struct bytes rest = *text;
    if (!parse_unsigned(take_word(&rest), 10, count))
        return false;
    *text = rest;
    return true;
}

/* With at most 15 digits both operands are exact, so the quotient is rounded as by strtod. */
static bool parse_short_decimal(struct bytes word, double *number) {
    uint64_t digits = 0;
    uint64_t scale = 0;
    for (size_t i = 0; i < word.size; i++) {
        unsigned digit = word.data[i] - (unsigned)'0';
        if (digit <= 9) {
            digits = digits * 10 + digit;
            scale *= 10;
        } else if (word.data[i] == '.' && i && !scale) {
            scale = 1;
        } else {
            return false;
        }
    }
    *number = scale ? (double)digits / (double)scale : (double)digits;
    return true;
}

bool parse_cost(struct bytes word, double *cost) {
    char text[128];
    if (word.size == 0 || word.size >= sizeof text)
        return false;
    if (word.size <= 15 && parse_short_decimal(word, cost))
        return true;
    memcpy(text, word.data, word.size);
    text[word.size] = '\0';
    return strspn(text, "0123456789.eE+-") == word.size && parse_double(text, cost) &&
           cost_is_valid(*cost);
}
