/* Taking text profiles apart into lines, words and numbers. Nothing here owns memory. */
#ifndef BASE_LINES_H
#define BASE_LINES_H

#include "base/bytes.h"
#include "base/error.h"

struct lines {
    struct cursor rest;
    uint8_t terminator;
    size_t number;   /* of the last line given, from 1 */
    bool is_unended; /* that line has no terminator, so it may have been cut */
};

/* Skips a byte order mark. Lines end with LF, CRLF or, if there is no LF at all, CR. */
struct lines lines_over(struct bytes text);

/* The next line without its end. False after the last. */
bool lines_next_raw(struct lines *lines, struct bytes *line);

/* The next line that is not blank, trimmed. */
bool lines_next(struct lines *lines, struct bytes *line);

/* "line N: CAUSE", for "return fail_at_line(...)". */
#define fail_at_line(error, lines, ...)                                                            \
    (error_set(error, __VA_ARGS__), fail_in(error, "line %zu", (lines)->number))

static inline bool is_blank(uint8_t byte) {
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static inline struct bytes bytes_between(const uint8_t *start, const uint8_t *end) {
    return (struct bytes){start, (size_t)(end - start)};
}

static inline struct bytes bytes_from(struct bytes text, size_t start) {
    return (struct bytes){text.data + start, text.size - start};
}

static inline struct bytes bytes_trim(struct bytes text) {
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    while (text.size && is_blank(text.data[0]))
        text = bytes_from(text, 1);
    return text;
}

static inline bool bytes_end_with(struct bytes text, const char *suffix) {
    size_t length = strlen(suffix);
    return text.size >= length && memcmp(text.data + text.size - length, suffix, length) == 0;
}

static inline bool bytes_contain(struct bytes text, const char *part) {
    return text.size && memmem(text.data, text.size, part, strlen(part)) != NULL;
}

/* Each removes what it finds from `text`, and leaves the text alone if that is not there. */
bool take_prefix(struct bytes *text, const char *prefix);
bool take_suffix(struct bytes *text, const char *suffix);
bool take_until(struct bytes *text, const char *separator, struct bytes *before);
bool take_from_last(struct bytes *text, const char *separator, struct bytes *after);

/* Words are parted by blanks. The result is empty if there is none. */
struct bytes take_word(struct bytes *text);
struct bytes take_last_word(struct bytes *text);

bool take_count(struct bytes *text, uint64_t *count);

/* A decimal number that is fit to be a cost. */
bool parse_cost(struct bytes word, double *cost);

#endif
