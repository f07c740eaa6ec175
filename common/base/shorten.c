#include "base/shorten.h"

#include "base/text.h"

/* The length of "operator<<" and the like, whose brackets pair with nothing; else 1. */
static size_t token_length(const char *at) {
    static const char *const symbols[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                          "<=",  ">=",  "->",  "()",  "<",  ">"};
    if (*at != 'o' || !text_starts_with(at, "operator"))
        return 1;
    for (size_t i = 0; i < LENGTH(symbols); i++) {
        if (text_starts_with(at + strlen("operator"), symbols[i]))
            return strlen("operator") + strlen(symbols[i]);
    }
    return 1;
}

/* Past the bracket that closes the one at `at`, or NULL. */
static const char *skip_brackets(const char *at, char open, char close) {
    size_t depth = 0;
    for (; *at; at += token_length(at)) {
        depth += *at == open;
        if (*at == close && --depth == 0)
            return at + 1;
    }
    return NULL;
}

/* Brackets at the start, as in "<gpu kernel>" or "(anonymous namespace)", hold the name itself. */
static void empty_brackets(struct buffer *name, char open, char close) {
    const char *start = buffer_text(name);
    struct buffer shorter = {0};
    for (const char *at = start; *at;) {
        const char *end = at + token_length(at);
        bool is_list = *at == open && at > start;
        if (is_list && !(end = skip_brackets(at, open, close)))
            end = at + strlen(at);
        if (is_list && end[-1] == close && (size_t)(end - at) > strlen(NAME_GAP) + 2) {
            buffer_add_u8(&shorter, (uint8_t)open);
            buffer_add_text(&shorter, NAME_GAP);
            buffer_add_u8(&shorter, (uint8_t)close);
        } else {
            buffer_add(&shorter, at, (size_t)(end - at));
        }
        at = end;
    }
    array_free(name);
    *name = shorter;
}

/* Keeps at least the class and the function. */
static void drop_namespaces(struct buffer *name, size_t length) {
    const char *start = buffer_text(name);
    const char *kept = start;
    while (name->count - (size_t)(kept - start) > length) {
        const char *next = strstr(kept, "::");
        if (!next || !strstr(next + 2, "::"))
            break;
        kept = next + 2;
    }
    name->count -= (size_t)(kept - start);
    memmove(name->items, kept, name->count);
}

void name_drop_filler(struct buffer *name) {
    static const char anonymous[] = "(anonymous namespace)::";
    static const char clone[] = " [clone ";
    char *kept = buffer_text(name);
    bool is_in_clone = false;
    for (const char *at = kept; *at;) {
        if (*at == '(' && text_starts_with(at, anonymous)) {
            at += strlen(anonymous);
        } else if (*at == ' ' && text_starts_with(at, clone)) {
            at += strlen(clone);
            is_in_clone = true;
        } else if (*at == ']' && is_in_clone) {
            at++;
            is_in_clone = false;
        } else {
            *kept++ = *at++;
        }
    }
    name->count = (size_t)(kept - (char *)name->items);
}

void name_shorten(struct buffer *name, size_t length) {
    if (name->count > length)
        name_drop_filler(name);
    if (name->count > length)
        empty_brackets(name, '<', '>');
    if (name->count > length)
        empty_brackets(name, '(', ')');
    if (name->count > length)
        drop_namespaces(name, length);
}
