#include "structure/elf/symbols.h"

#include "base/libiberty.h"
#include "base/number.h"
#include "base/shorten.h"
#include "base/text.h"
#include "cct/made_up_names.h"
#include "structure/elf/elf_file.h"

char *symbol_demangle(const char *name) {
    char *plain = cplus_demangle(name, DMGL_PARAMS | DMGL_ANSI | DMGL_VERBOSE | DMGL_RET_DROP);
    if (!plain)
        return copy_string(name);
    name_drop_hashes(plain);
    return plain;
}

void symbols_add(struct symbols *symbols, uint64_t start, uint64_t end, const char *name) {
    uint32_t id = (uint32_t)symbols->names.count;
    array_push(&symbols->ranges, (struct range){start, end, id, id});
    array_push(&symbols->names, name);
    array_push(&symbols->entries, start);
}

/* A symbol with neither a type nor a size is a mere label. */
static bool is_of_kind(const GElf_Sym *symbol, enum scope_kind kind) {
    int type = GELF_ST_TYPE(symbol->st_info);
    if (kind == SCOPE_VARIABLE)
        return type == STT_OBJECT && symbol->st_size;
    return type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && symbol->st_size);
}

bool symbols_add_elf(struct symbols *symbols, const struct elf_file *file, unsigned section_type,
                     enum scope_kind kind) {
    const struct elf_section *section = elf_file_section_of_type(file, section_type);
    Elf_Data *table = section ? elf_getdata(section->handle, NULL) : NULL;
    if (!table)
        return false;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF || !is_of_kind(&symbol, kind))
            continue;
        const char *name = elf_strptr(file->elf, section->header.sh_link, symbol.st_name);
        uint64_t start = elf_file_symbol_address(file, &symbol);
        if (!name || !symbol.st_name || start + symbol.st_size < start)
            continue;
        symbols_add(symbols, start, start + symbol.st_size, name);
        array_extend(&symbols->aliases, symbols->names.count);
        array_last(&symbols->aliases).is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK;
    }
    return true;
}

static bool is_better_name(const char *name, const char *other) {
    size_t length = strlen(name);
    size_t other_length = strlen(other);
    return length != other_length ? length > other_length : strcmp(name, other) < 0;
}

/* The better name leads the list. */
static void add_alias(struct symbols *symbols, struct range *symbol, uint32_t id) {
    array_extend(&symbols->aliases, symbols->names.count);
    struct symbol_alias *aliases = symbols->aliases.items;
    if (is_better_name(symbols->names.items[id], symbols->names.items[symbol->id])) {
        aliases[id].next = symbol->id + 1;
        symbol->id = id;
    } else {
        aliases[id].next = aliases[symbol->id].next;
        aliases[symbol->id].next = id + 1;
    }
}

/* The name that a function has in the source, which the caller frees. NULL for the kind that
 * libraries give one function on purpose: a weak or a reserved one. */
static char *source_name(const struct symbols *symbols, uint32_t id) {
    const char *linked = symbols->names.items[id];
    char *stem = copy_bytes(linked, strcspn(linked, ".@"));
    char *name = cplus_demangle(stem, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
    if (!name)
        name = fortran_plain_name(stem);
    if (!name && stem[0] != '_' && !symbols->aliases.items[id].is_weak)
        name = copy_string(stem);
    free(stem);
    return name;
}

/* A name that holds the other, such as that of a Fortran binding, is meant as an alias. */
bool symbol_is_folded(const struct symbols *symbols, const struct range *symbol) {
    uint32_t next =
        symbol->id < symbols->aliases.count ? symbols->aliases.items[symbol->id].next : 0;
    char *name = next ? source_name(symbols, symbol->id) : NULL;
    bool is_folded = false;
    for (; name && next && !is_folded; next = symbols->aliases.items[next - 1].next) {
        char *other = source_name(symbols, next - 1);
        is_folded = other && !strcasestr(name, other) && !strcasestr(other, name);
        free(other);
    }
    free(name);
    return is_folded;
}

/* Also drops each symbol that starts within another. */
static void join_aliases(struct symbols *symbols) {
    struct ranges *ranges = &symbols->ranges;
    size_t kept = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        struct range symbol = ranges->items[i];
        struct range *last = kept ? &ranges->items[kept - 1] : NULL;
        if (last && last->start == symbol.start) {
            last->end = MAX(last->end, symbol.end);
            add_alias(symbols, last, symbol.id);
        } else if (!last || last->end <= symbol.start) {
            ranges->items[kept++] = symbol;
        }
    }
    ranges->count = kept;
}

/* The length of the function's name, without the ".__part.N" of clang's basic-block sections. */
static size_t stem_length(const char *name, bool *is_part) {
    const char *suffix = strstr(name, ".__part.");
    *is_part = suffix != NULL;
    return suffix ? (size_t)(suffix - name) : strlen(name);
}

/* Parts that follow their function, with only padding in between, are one with it. */
static void join_parts(struct symbols *symbols) {
    const uint64_t most_padding = 64;
    struct ranges *ranges = &symbols->ranges;
    size_t kept = MIN(ranges->count, 1);
    for (size_t i = 1; i < ranges->count; i++) {
        struct range *last = &ranges->items[kept - 1];
        const char *name = symbols->names.items[ranges->items[i].id];
        const char *last_name = symbols->names.items[last->id];
        bool is_part;
        size_t length = stem_length(name, &is_part);
        if (is_part && ranges->items[i].start - last->end < most_padding &&
            stem_length(last_name, &is_part) == length && memcmp(name, last_name, length) == 0)
            last->end = ranges->items[i].end;
        else
            ranges->items[kept++] = ranges->items[i];
    }
    ranges->count = kept;
}

void symbols_settle(struct symbols *symbols, const struct ranges *code) {
    struct ranges *ranges = &symbols->ranges;
    ranges_sort(ranges);
    join_aliases(symbols);
    join_parts(symbols);
    for (size_t i = 0; i < ranges->count; i++) {
        struct range *symbol = &ranges->items[i];
        const struct range *section =
            symbol->start == symbol->end ? ranges_find(code, symbol->start) : NULL;
        if (!section)
            continue;
        symbol->end = i + 1 < ranges->count ? MIN(symbol[1].start, section->end) : section->end;
        symbol->precedence = UINT32_MAX;
    }
}

/* ADDRESS TYPE NAME [MODULE] */
static bool read_kernel_line(struct symbols *symbols, char *line) {
    char *type = strchrnul(line, ' ');
    uint64_t address;
    if (!parse_unsigned((struct bytes){(uint8_t *)line, (size_t)(type - line)}, 16, &address) ||
        !type[0] || !type[1] || type[2] != ' ' || !type[3])
        return false;
    /* A kernel that hides its addresses gives them all as 0. */
    if ((type[1] == 't' || type[1] == 'T') && address != 0)
        symbols_add(symbols, address, UINT64_MAX, type + 3);
    return true;
}

static void end_each_at_the_next(struct ranges *ranges) {
    ranges_sort(ranges);
    size_t kept = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        if (kept && ranges->items[kept - 1].start == ranges->items[i].start)
            continue;
        if (kept)
            ranges->items[kept - 1].end = ranges->items[i].start;
        ranges->items[kept++] = ranges->items[i];
    }
    ranges->count = kept;
}

bool symbols_read_kernel(struct symbols *symbols, struct bytes contents, struct error *error) {
    struct buffer *text = &symbols->kernel_text;
    if (!bytes_start_with(contents, XZ_MAGIC))
        buffer_add(text, contents.data, contents.size);
    else if (!xz_decompress(contents, text, error))
        return false;
    char *end = buffer_text(text) + text->count;
    char *line = end - text_skip_mark(buffer_bytes(text)).size;
    for (size_t number = 1; line < end; number++) {
        char *last = memchr(line, '\n', (size_t)(end - line));
        if (!last)
            return fail(error, "line %zu is cut short", number);
        char *next = last + 1;
        while (last > line && (last[-1] == '\r' || last[-1] == ' '))
            last--;
        *last = '\0';
        if (last > line && !read_kernel_line(symbols, line))
            return fail(error, "line %zu is not ADDRESS TYPE NAME", number);
        line = next;
    }
    end_each_at_the_next(&symbols->ranges);
    return symbols->ranges.count || fail(error, "it gives the address of no function");
}

void symbols_free(struct symbols *symbols) {
    array_free(&symbols->names);
    array_free(&symbols->entries);
    array_free(&symbols->aliases);
    array_free(&symbols->ranges);
    array_free(&symbols->kernel_text);
}
