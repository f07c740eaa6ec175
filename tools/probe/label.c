#include "label.h"

#include "guard.h"
#include "symbols.h"

#include <errno.h>
#include <inttypes.h>
#include <libiberty/demangle.h>
#include <stdio.h>
#include <stdlib.h>

void label_spell(char previous, char byte, char spelling[static 5]) {
    spelling[0] = byte;
    spelling[1] = '\0';
    if ((uint8_t)byte < ' ' || byte == 0x7f || (previous == '=' && byte == '>'))
        snprintf(spelling, 5, "\\x%02x", (uint8_t)byte);
}

/* Braces announce the place to Hatchet, so {lambda()#1} becomes <lambda()#1>. */
static char *demangle(const char *name) {
    char *plain = cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI);
    for (char *at = plain; at && (at = strpbrk(at, "{}"));)
        *at = *at == '{' ? '<' : '>';
    return plain;
}

/* The caller frees it. */
static char *name_function(const callee *function, const char *symbol) {
    char *name = NULL;
    if (!symbol) {
        const char *module = function->module->entry.key;
        module = *module ? strrchr(function->module->path, '/') : NULL;
        return asprintf(&name, "%s+0x%" PRIxPTR,
                        module ? module + 1 : program_invocation_short_name, function->address) < 0
                   ? NULL
                   : name;
    }
    /* Without a symbol version, or the suffix that link-time optimization gives a static name. */
    char *bare = strndup(symbol, 1 + strcspn(symbol + 1, "@."));
    if (!bare || !(name = demangle(bare)))
        return bare;
    free(bare);
    return name;
}

static char *add_place(const char *name, struct symbol place) {
    char *text;
    if (!place.file || place.line <= 0)
        return strdup(name);
    int size =
        asprintf(&text, "%s [{%s%s%s} {%d,1}-{%d,1}]", name, place.directory ? place.directory : "",
                 place.directory ? "/" : "", place.file, place.line, place.line);
    return size < 0 ? NULL : text;
}

static char *describe(const callee *called) {
    if (!called->module)
        return add_place(called->entry.key,
                         (struct symbol){.file = called->file, .line = called->line});
    struct symbol symbol = symbols_find(called->module, called->address);
    char *name = name_function(called, symbol.name);
    char *text = name ? add_place(name, symbol) : NULL;
    free(name);
    return text;
}

/* The caller frees it. */
static char *spell(const char *text) {
    char *spelled = malloc(4 * strlen(text) + 5), *end = spelled;
    for (const char *at = text; spelled && *at; at++, end += strlen(end))
        label_spell(at == text ? ' ' : at[-1], *at, end);
    if (spelled)
        *end = '\0';
    return spelled;
}

const char *label_of(callee *called) {
    if (called->label)
        return called->label;
    char *text = describe(called);
    char *spelled = text ? spell(text) : NULL;
    if (spelled) {
        struct guard guard;
        called->label = arena_copy(guard_lock_tables(&guard), spelled);
        guard_unlock_tables(&guard);
    }
    free(spelled);
    free(text);
    return called->label;
}
