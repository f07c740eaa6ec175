/* The words in the output of `perf script`, and its lines that are no part of a sample; private to
 * its codec. Results point into the line. */
#ifndef FORMAT_PERF_TEXT_WORDS_H
#define FORMAT_PERF_TEXT_WORDS_H

#include "base/lines.h"

/* perf pads an address to at least this width. */
enum {
    PERF_ADDRESS_COLUMNS = 16
};

struct perf_word {
    struct bytes text; /* empty after the last */
    size_t columns;    /* with the blanks before it */
};

static inline struct perf_word perf_take_word(struct bytes *rest) {
    size_t start = 0;
    while (rest->size - start >= 4 && memcmp(rest->data + start, "    ", 4) == 0)
        start += 4;
    while (start < rest->size && is_blank(rest->data[start]))
        start++;
    size_t end = start;
    while (end < rest->size && (rest->data[end] > ' ' || !is_blank(rest->data[end])))
        end++;
    struct perf_word word = {{rest->data + start, end - start}, end};
    *rest = bytes_from(*rest, end);
    return word;
}

static inline bool ends_with_colon(struct bytes word) {
    return word.size && word.data[word.size - 1] == ':';
}

bool consists_of(struct bytes word, const char *characters);

/* A record of something else than a sample, such as a new mapping or thread. */
bool perf_is_record(struct bytes line);

/* What perf or its addr2line wrote to standard error. */
bool perf_is_remark(struct bytes line);

/* Whether the line says that perf lost samples or a part of a hardware trace. */
bool perf_tells_of_loss(struct bytes line);

/* Either of those, a comment, or a line of source code. */
bool perf_is_aside(struct bytes line);

#endif
