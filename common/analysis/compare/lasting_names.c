#include "analysis/compare/lasting_names.h"

#include "base/file.h"
#include "cct/made_up_names.h"

#include <ctype.h>
#include <stdio.h>

/* The length of a suffix such as ".isra.0" at `at`, which a compiler gives to some copies of a
 * function and numbers anew in every build; or 0. */
static size_t clone_suffix(const char *at) {
    static const char *const words[] = {".isra",   ".constprop", ".part",       ".cold",
                                        ".llvm",   ".lto_priv",  ".localalias", ".specialized",
                                        ".__uniq", ".argprom",   ".argelim",    ".cfi"};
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

/* In the names of OpenMP regions from Intel, NVIDIA, Cray and LLVM's offloading, and in those that
 * Score-P and TAU give to constructs, every number is a line or a count. */
static bool has_only_ordinals(const char *name) {
    static const char *const marks[] = {"__par_", "__nv_", "$ck_", "__omp_offloading_", "!$omp "};
    for (size_t i = 0; i < LENGTH(marks); i++) {
        if (strstr(name, marks[i]))
            return true;
    }
    return false;
}

static bool precedes_ordinal(const struct buffer *stem) {
    static const char *const marks[] = {"#", ".", "$_", "'lambda", ".func"};
    for (size_t i = 0; i < LENGTH(marks); i++) {
        size_t length = strlen(marks[i]);
        if (stem->count >= length &&
            memcmp(stem->items + stem->count - length, marks[i], length) == 0)
            return true;
    }
    return false;
}

/* LLVM's offloading starts a name with the device and the inode of the source file. */
static const char *skip_file_identity(const char *name) {
    int length = 0;
    sscanf(name, "__omp_offloading_%*[0-9a-f]_%*[0-9a-f]%n", &length);
    return name + length;
}

bool buffer_add_name_stem(struct buffer *stem, const char *name, int64_t *ordinal) {
    enum {
        ORDINAL_BITS = 12
    };
    bool takes_all = has_only_ordinals(name);
    /* The first of a kind has no number with LLVM. */
    bool is_numbered =
        strstr(name, "omp_outlined") || strstr(name, ".omp_") || strstr(name, "'lambda'");
    uint64_t numbers = 0;
    for (const char *at = skip_file_identity(name); *at;) {
        if (!isdigit((unsigned char)*at) || !(takes_all || precedes_ordinal(stem))) {
            buffer_add_u8(stem, (uint8_t)*at++);
            continue;
        }
        char *end;
        numbers = (numbers << ORDINAL_BITS) + strtoull(at, &end, 10);
        stem->count -= stem->count && array_last(stem) == '.';
        is_numbered = true;
        at = end;
    }
    *ordinal = (int64_t)(numbers & INT64_MAX);
    return is_numbered;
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
