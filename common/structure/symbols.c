#include "structure/symbols.h"

#include "base/number.h"
#include "base/text.h"

#include <libiberty/demangle.h>
#include <lzma.h>

enum {
    MOST_KERNEL_TEXT = 256 << 20, /* real lists have up to 20 MB */
    MOST_XZ_MEMORY = 128 << 20,   /* xz -9 needs 65 MB */
};

char *symbol_demangle(const char *name) {
    char *plain = cplus_demangle(name, DMGL_PARAMS | DMGL_ANSI | DMGL_VERBOSE | DMGL_RET_DROP);
    return plain ? plain : copy_string(name);
}

static void add_symbol(struct symbols *symbols, uint64_t start, uint64_t end, const char *name) {
    uint32_t id = (uint32_t)symbols->names.count;
    array_push(&symbols->ranges, (struct range){start, end, id, id});
    array_push(&symbols->names, (struct symbol_name){.raw = name});
}

static bool is_of_kind(const GElf_Sym *symbol, enum scope_kind kind) {
    int type = GELF_ST_TYPE(symbol->st_info);
    if (kind == SCOPE_VARIABLE)
        return type == STT_OBJECT;
    return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
}

bool symbols_read_elf(struct symbols *symbols, const struct elf_file *file, unsigned section_type,
                      enum scope_kind kind) {
    GElf_Shdr header;
    Elf_Scn *section = elf_nextscn(file->elf, NULL);
    while (section && !(gelf_getshdr(section, &header) && header.sh_type == section_type))
        section = elf_nextscn(file->elf, section);
    Elf_Data *table = section ? elf_getdata(section, NULL) : NULL;
    if (!table)
        return false;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        if (symbol.st_size == 0 || symbol.st_shndx == SHN_UNDEF || !is_of_kind(&symbol, kind))
            continue;
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        uint64_t start = elf_file_symbol_address(file, &symbol);
        if (name && *name && start + symbol.st_size > start)
            add_symbol(symbols, start, start + symbol.st_size, name);
    }
    ranges_settle(&symbols->ranges);
    return true;
}

static bool decompress(struct bytes packed, struct buffer *text, struct error *error) {
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MOST_XZ_MEMORY, LZMA_CONCATENATED);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    while (status == LZMA_OK && text->count < MOST_KERNEL_TEXT) {
        stream.avail_out = 1 << 20;
        stream.next_out = buffer_claim(text, stream.avail_out);
        status = lzma_code(&stream, LZMA_FINISH);
        text->count -= stream.avail_out;
    }
    lzma_end(&stream);
    if (status == LZMA_OK)
        return fail(error, "it holds more than %d MB of text", MOST_KERNEL_TEXT >> 20);
    return status == LZMA_STREAM_END || fail(error, "its compressed data is damaged or cut short");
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
        add_symbol(symbols, address, UINT64_MAX, type + 3);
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
    if (!bytes_start_with(contents, "\3757zXZ"))
        buffer_add(text, contents.data, contents.size);
    else if (!decompress(contents, text, error))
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

static char *kernel_function_name(const char *raw) {
    char *name = format_string("%s [vmlinux]", raw);
    char *tab = strchr(name, '\t'); /* before the name of a kernel module */
    if (tab)
        *tab = ' ';
    return name;
}

void symbols_find(struct symbols *symbols, uint64_t address, enum scope_kind kind,
                  struct chain *chain) {
    const struct range *range = ranges_find(&symbols->ranges, address);
    if (!range)
        return;
    struct symbol_name *name = &symbols->names.items[range->id];
    if (!name->shown)
        name->shown = symbols->kernel_text.count ? kernel_function_name(name->raw)
                                                 : symbol_demangle(name->raw);
    array_push(chain,
               (struct chain_link){kind, RELATION_CALLED, name->shown, .address = range->start});
}

void symbols_free(struct symbols *symbols) {
    for (size_t i = 0; i < symbols->names.count; i++)
        free(symbols->names.items[i].shown);
    array_free(&symbols->names);
    array_free(&symbols->ranges);
    array_free(&symbols->kernel_text);
}
