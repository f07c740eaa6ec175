#include "analysis/compare/lasting_names.h"

#include "base/file.h"
#include "cct/made_up_names.h"

#include <ctype.h>

/* The length of a suffix such as ".isra.0" at `at`, which a compiler gives to some copies of a
 * function and numbers anew in every build; or 0. */
static size_t clone_suffix(const char *at) {
    static const char *const words[] = {".isra", ".constprop", ".part",       ".cold",
                                        ".llvm", ".lto_priv",  ".localalias", ".specialized"};
    bool is_bracketed = text_starts_with(at, " [clone .");
    const char *end = at + (is_bracketed ? strlen(" [clone ") : 0);
    for (size_t i = 0; *end == '.' && i < LENGTH(words); i++) {
        if (!text_starts_with(end, words[i]))
            continue;
        end += strlen(words[i]);
        while (end[0] == '.' && isdigit((unsigned char)end[1]))
            end += 1 + strspn(end + 1, "0123456789");
        if (is_bracketed)
            return *end == ']' ? (size_t)(end + 1 - at) : 0;
        return !*end || *end == '.' ? (size_t)(end - at) : 0;
    }
    return 0;
}

struct bytes lasting_module_name(const char *module) {
    struct bytes name = bytes_of_string(strstr(module, "vdso") ? "vdso" : path_base(module));
    const char *version = strstr((const char *)name.data, ".so.");
    if (version)
        name.size = (size_t)(version - (const char *)name.data) + strlen(".so");
    return name;
}

void buffer_add_nameless(struct buffer *text, const char *module) {
    struct bytes name = lasting_module_name(module);
    buffer_add_text(text, UNKNOWN_PROCEDURE " in ");
    buffer_add(text, name.data, name.size);
}

static bool starts_symbol_version(const char *at) {
    return text_starts_with(at, "@@") || text_starts_with(at, "@GLIBC");
}

void buffer_add_lasting_name(struct buffer *text, const char *name) {
    if (text_starts_with(name, "PMPI_"))
        name++;
    for (const char *at = name; *at && (at == name || !starts_symbol_version(at));) {
        size_t suffix = at > name && (*at == '.' || *at == ' ') ? clone_suffix(at) : 0;
        if (!suffix)
            buffer_add_u8(text, (uint8_t)*at);
        at += MAX(suffix, 1);
    }
}

const char *name_without_alias_prefix(const char *name) {
    static const char *const prefixes[] = {"GI_", "libc_"};
    if (name[0] != '_')
        return name;
    for (size_t i = 0; i < LENGTH(prefixes); i++) {
        name += strspn(name, "_");
        if (text_starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]);
    }
    return name + strspn(name, "_");
}

bool module_is_measuring_library(const char *module) {
    const char *base = path_base(module);
    return text_starts_with(base, "libhpcrun") || text_starts_with(base, "libmonitor.");
}

bool module_is_shared_library(const char *module) {
    const char *base = path_base(module);
    return text_ends_with(base, ".so") || strstr(base, ".so.");
}
