#include "base/shorten.h"

#include "base/text.h"

/* The length of "operator<<", "->" and the like, whose brackets pair with nothing; else 1. */
static size_t token_length(const char *at) {
    static const char *const symbols[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                          "<=",  ">=",  "->",  "()",  "<",  ">"};
    if (at[0] == '-' && at[1] == '>')
        return 2;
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

/* Past the next "::" that lies in no brackets and before a name, or NULL. */
static const char *skip_namespace(const char *at) {
    while (at && *at && !(text_starts_with(at, "::") && at[2] != '<')) {
        if (*at == '<' || *at == '(')
            at = skip_brackets(at, *at, *at == '<' ? '>' : ')');
        else
            at += token_length(at);
    }
    return at && *at ? at + 2 : NULL;
}

static void drop_start(struct buffer *name, const char *kept) {
    name->count -= (size_t)(kept - (const char *)name->items);
    memmove(name->items, kept, name->count);
}

/* Keeps at least the class and the function. */
static void drop_namespaces(struct buffer *name, size_t length) {
    const char *start = buffer_text(name);
    const char *kept = start;
    while (name->count - (size_t)(kept - start) > length) {
        const char *next = skip_namespace(kept);
        if (!skip_namespace(next))
            break;
        kept = next;
    }
    drop_start(name, kept);
}

/* Rust's "<a::Type as b::Trait>::method" becomes "<Type as Trait>::method". */
static void drop_paths_of_trait(struct buffer *name) {
    char *start = buffer_text(name);
    const char *end = *start == '<' ? skip_brackets(start, '<', '>') : NULL;
    char *kept = start;
    char *word = start;
    for (const char *at = start; *at; at++) {
        if (end && at < end && text_starts_with(at, "::") && kept > word) {
            kept = word;
            at++;
            continue;
        }
        *kept++ = *at;
        if (!is_word_character(*at))
            word = kept;
    }
    name->count = (size_t)(kept - start);
}

/* Fortran's "solver::relax", or "solver_mp_relax_" with Intel's compiler. */
static void drop_module(struct buffer *name) {
    const char *start = buffer_text(name);
    if (start[strspn(start, "abcdefghijklmnopqrstuvwxyz0123456789_:.")])
        return;
    if (strstr(start, "::"))
        drop_start(name, strstr(start, "::") + strlen("::"));
    else if (strstr(start, "_mp_") && text_ends_with(start, "_"))
        drop_start(name, strstr(start, "_mp_") + strlen("_mp_"));
}

void name_drop_hashes(char *name) {
    static const char hex[] = "0123456789abcdef";
    enum {
        HASH_DIGITS = 16,
        LEAST_CRATE_DIGITS = 10 /* it is written without leading zeros */
    };
    char *kept = name;
    for (const char *at = name; *at;) {
        size_t crate = *at == '[' && at > name ? strspn(at + 1, hex) : 0;
        if (crate >= LEAST_CRATE_DIGITS && crate <= HASH_DIGITS &&
            text_starts_with(at + 1 + crate, "]::"))
            at += crate + strlen("[]");
        else if (*at == ':' && text_starts_with(at, "::h") &&
                 strspn(at + strlen("::h"), hex) == HASH_DIGITS &&
                 strchr(" .+", at[strlen("::h") + HASH_DIGITS]))
            at += strlen("::h") + HASH_DIGITS;
        else
            *kept++ = *at++;
    }
    *kept = '\0';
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

/* "solve<..>(..) const" becomes "solve", which a search for the function still finds. */
static void drop_signature(struct buffer *name) {
    static const char *const ends[] = {"(" NAME_GAP ") const", "(" NAME_GAP ")", "<" NAME_GAP ">"};
    for (size_t i = 0; i < LENGTH(ends); i++) {
        if (text_ends_with(buffer_text(name), ends[i]))
            name->count -= strlen(ends[i]);
    }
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
    if (name->count > length)
        drop_signature(name);
    if (name->count > length)
        drop_paths_of_trait(name);
    if (name->count > length)
        drop_module(name);
}
