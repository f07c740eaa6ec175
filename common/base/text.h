/* Names come from users' programs as arbitrary bytes, and every output needs valid text. Valid
 * here means UTF-8 that XML 1.0 allows. Any other byte is spelled \xHH, so distinct names stay
 * distinct and a path can be turned back into its bytes. The caller frees returned strings. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buffer.h"

#include <ctype.h>

/* Returns `bytes` itself if it is valid, else its repair, which lives in `scratch`. */
struct bytes text_repair(struct bytes bytes, struct buffer *scratch);

char *text_copy(struct bytes bytes); /* repaired */

/* As text_copy, and also spells out backslashes, so that text_restore undoes it exactly. */
char *text_copy_reversibly(const char *path);

/* The bytes that a repaired name stood for, to open it as a file. */
char *text_restore(const char *text);

/* The length of the control character that the text starts with, whose number is then *code; or 0.
 * Those that set the direction of writing count too: they make a name read as another. */
size_t text_control_length(const char *text, unsigned *code);

/* Appends the text with each byte of a control character as '?', so that it can neither break a
 * line nor drive a terminal. text_make_printable() does the same in place. */
void buffer_add_printable(struct buffer *buffer, const char *text);
void text_make_printable(char *text);

/* Appends the word, quoted for a shell if need be. */
void buffer_add_shell_word(struct buffer *text, const char *word);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

static inline bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

/* Whether a list of words that are parted by blanks has this one, by strncmp or strncasecmp. */
bool text_has_word(const char *list, const char *word, size_t length,
                   int (*compare)(const char *, const char *, size_t));

/* The ending of a noun that follows this number. */
static inline const char *plural(double count) {
    return count == 1 ? "" : "s";
}

/* The position of `name` in `names`, or -1. */
int text_find(const char *const *names, size_t count, const char *name);

/* Without a leading UTF-8 byte order mark. */
struct bytes text_skip_mark(struct bytes bytes);

#endif
