#include "row_label.h"

#include "base/libiberty.h"
#include "elf_symbols.h"
#include "guard.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void label_spell(const char *text, const char *at, char spelling[static 5]) {
    uint8_t byte = (uint8_t)*at;
    spelling[0] = *at;
    spelling[1] = '\0';
    if (byte < ' ' || byte == 0x7f || (byte == '>' && at > text && at[-1] == '='))
        snprintf(spelling, 5, "\\x%02x", byte);
}

/* Braces announce the place to Hatchet, so {lambda()#1} becomes <lambda()#1>. */
static char *demangle(const char *name) {
    char *plain = cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI);
    for (char *at = plain; at && (at = strpbrk(at, "{}"));)
        *at = *at == '{' ? '<' : '>';
    return plain;
}

/* The functions from here to label_of() return text that the caller frees, or NULL for want of
 * memory. */
static char *name_address(const callee *function) {
    const char *module = function->module->name;
    char *name;
    int size =
        asprintf(&name, "%s+0x%" PRIxPTR,
                 *module ? basename(module) : program_invocation_short_name, function->address);
    return size < 0 ? NULL : name;
}

static char *name_symbol(const char *symbol) {
    char *bare = strndup(symbol, symbol_bare_length(symbol));
    char *name = bare ? demangle(bare) : NULL;
    if (!name)
        return bare;
    free(bare);
    return name;
}

static char *add_place(const char *name, struct elf_function place) {
    char *text;
    if (!place.file)
        return strdup(name);
    int size =
        asprintf(&text, "%s [{%s%s%s} {%d,1}-{%d,1}]", name, place.directory ? place.directory : "",
                 place.directory ? "/" : "", place.file, place.line, place.line);
    return size < 0 ? NULL : text;
}

/* Without debug information, a function's place is whatever tells it from others of its name: the
 * file in the symbol table, or else its address, or else its library. */
static char *describe_function(const callee *function) {
    struct elf_function symbol = symbols_find(function->module, function->address);
    char *address = name_address(function);
    const char *library = *function->module->name ? function->module->path : NULL;
    if (symbol.is_ambiguous)
        symbol.file = address;
    else if (symbol.name && !symbol.file)
        symbol.file = library;
    else if (symbol.name && symbol.line <= 0)
        symbol.directory = library;
    char *name = symbol.name ? name_symbol(symbol.name) : NULL;
    char *text = NULL;
    if (address && (name || !symbol.name))
        text = add_place(name ? name : address, symbol);
    free(name);
    free(address);
    return text;
}

static char *describe(const callee *called) {
    if (called->module)
        return describe_function(called);
    const char *file = called->line > 0 ? called->file : NULL;
    return add_place(called->entry.key, (struct elf_function){.file = file, .line = called->line});
}

static char *spell(const char *text) {
    char *spelled = malloc(4 * strlen(text) + 5), *end = spelled;
    for (const char *at = text; spelled && *at; at++, end += strlen(end))
        label_spell(text, at, end);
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
