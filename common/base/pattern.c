#include "base/pattern.h"

#include "base/shorten.h"
#include "base/text.h"

#include <ctype.h>

/* "solve()" and "init(..)" are valid regular expressions, and would match "resolve" and
 * "initialize". */
static bool is_clearly_a_name(const char *text) {
    static const char *const signs[] = {"()",         "(..)",       "<..>",      "operator|(",
                                        "operator||", "operator*(", "operator+("};
    if (text[0] == '^' || text_ends_with(text, "$") || strchr(text, '\\'))
        return false;
    for (size_t i = 0; i < LENGTH(signs); i++) {
        if (strstr(text, signs[i]))
            return true;
    }
    return false;
}

/* Tells "operator[]" from a mistake such as "*MPI*" or "MPI_(Send". */
static bool could_be_a_name(const char *text) {
    bool starts_well = isalpha((unsigned char)text[0]) || strchr("_<({~.", text[0]);
    bool has_letter = false;
    int open_parentheses = 0;
    for (const char *at = text; *at; at++) {
        has_letter |= isalpha((unsigned char)*at) != 0;
        open_parentheses += (*at == '(') - (*at == ')');
    }
    return starts_well && has_letter && (open_parentheses == 0 || strstr(text, NAME_GAP));
}

static char *without_inlined_mark(const char *text) {
    static const char *const marks[] = {INLINED_MARK, SHORT_INLINED_MARK};
    size_t length = strlen(text);
    for (size_t i = 0; i < LENGTH(marks); i++) {
        if (text_ends_with(text, marks[i]))
            length -= strlen(marks[i]);
    }
    return copy_bytes(text, length);
}

bool pattern_compile(struct pattern *pattern, const char *text, struct error *error) {
    *pattern = (struct pattern){0};
    if (!is_clearly_a_name(text)) {
        int status = regcomp(&pattern->regex, text, REG_EXTENDED | REG_NOSUB);
        pattern->is_regex = status == 0;
        if (status != 0 && !could_be_a_name(text)) {
            char cause[128];
            regerror(status, &pattern->regex, cause, sizeof cause);
            return fail(error, "'%s' is not a regular expression: %s", text, cause);
        }
    }
    if (!pattern->is_regex || strpbrk(text, ".:()[]{}*+?|$"))
        pattern->name = without_inlined_mark(text);
    return true;
}

/* Whether `name` starts with what `shown` stands for, and no word goes on from there. */
static bool starts_as_shown(const char *name, const char *shown) {
    const char *after_gap = NULL;
    const char *gap_end = NULL; /* in the name */
    for (;;) {
        if (text_starts_with(shown, NAME_GAP)) {
            shown += strlen(NAME_GAP);
            after_gap = shown;
            gap_end = name;
        } else if (!*shown && !is_word_character(*name)) {
            return true;
        } else if (*shown && *shown == *name) {
            shown++;
            name++;
        } else if (after_gap && *gap_end) {
            shown = after_gap;
            name = ++gap_end;
        } else {
            return false;
        }
    }
}

/* A report may drop the return type and outer namespaces, so the name can start at any word. */
static bool contains_as_shown(const char *name, const char *shown) {
    for (const char *at = name; *at; at++) {
        bool starts_word = at == name || !is_word_character(at[-1]);
        if (starts_word && starts_as_shown(at, shown))
            return true;
    }
    return false;
}

bool pattern_matches(const struct pattern *pattern, const char *name) {
    if (pattern->is_regex && regexec(&pattern->regex, name, 0, NULL, 0) == 0)
        return true;
    if (!pattern->name || !*pattern->name)
        return false;
    if (contains_as_shown(name, pattern->name))
        return true;
    struct buffer plain = {0};
    buffer_add_printable(&plain, name);
    name_drop_filler(&plain);
    bool matches = contains_as_shown(buffer_text(&plain), pattern->name);
    array_free(&plain);
    return matches;
}

void pattern_free(struct pattern *pattern) {
    if (pattern->is_regex)
        regfree(&pattern->regex);
    free(pattern->name);
    *pattern = (struct pattern){0};
}
