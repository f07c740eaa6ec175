#include "structure/elf/function_table.h"

#include "base/hash.h"
#include "base/text.h"

enum {
    USUAL_STUB_SIZE = 16,
    TOC_BIAS = 0x8000,
};

void elf_read_symbols(struct symbols *symbols, enum scope_kind kind, const struct elf_file *file,
                      const struct elf_file *debug_file, const struct elf_file *unpacked) {
    if (!symbols_add_elf(symbols, file, SHT_SYMTAB, kind) &&
        !symbols_add_elf(symbols, debug_file, SHT_SYMTAB, kind)) {
        symbols_add_elf(symbols, file, SHT_DYNSYM, kind);
        symbols_add_elf(symbols, unpacked, SHT_SYMTAB, kind);
    }
    symbols_settle(symbols, &file->code);
}

static const char *name_starting_at(const struct symbols *symbols, uint64_t address) {
    const struct range *symbol = ranges_find(&symbols->ranges, address);
    return symbol && symbol->start == address ? symbols->names.items[symbol->id] : NULL;
}

/* A relocation without a symbol has the address of an ifunc, which has the name. */
static const char *relocated_name(const struct function_table *table, const GElf_Rela *relocation,
                                  Elf_Data *symbols, size_t strings) {
    GElf_Sym symbol;
    int number = (int)GELF_R_SYM(relocation->r_info);
    if (number == 0)
        return name_starting_at(&table->symbols, (uint64_t)relocation->r_addend);
    return gelf_getsym(symbols, number, &symbol)
               ? elf_strptr(table->file->elf, strings, symbol.st_name)
               : NULL;
}

static bool is_in_got(const struct elf_file *file, uint64_t address) {
    const struct range *range = ranges_find(&file->loaded, address);
    /* The slots of ppc64le take no room in the file. */
    return !range || text_starts_with(file->sections.items[range->id].name, ".got");
}

static void add_slots(struct function_table *table, const struct elf_section *section) {
    Elf_Scn *symbol_section = elf_getscn(table->file->elf, section->header.sh_link);
    GElf_Shdr symbol_header;
    if (!gelf_getshdr(symbol_section, &symbol_header))
        return;
    Elf_Data *symbols = elf_getdata(symbol_section, NULL);
    Elf_Data *relocations = elf_getdata(section->handle, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        uint64_t slot = relocation.r_offset;
        if (!is_in_got(table->file, slot))
            continue;
        const char *name = relocated_name(table, &relocation, symbols, symbol_header.sh_link);
        if (name)
            symbols_add(&table->slots, slot, slot + 1, name);
    }
}

static struct bytes bytes_at(void *self, uint64_t address) {
    return elf_file_bytes_at(((const struct function_table *)self)->file, address);
}

static uint64_t *entry_word(const struct function_table *table, uint64_t address, uint64_t *bit) {
    uint32_t hash = hash_pair(0, address);
    *bit = UINT64_C(1) << hash % 64;
    return &table->entry_bits.items[(uint64_t)hash * table->entry_bits.count >> 32];
}

static void mark_entry(struct function_table *table, uint64_t address) {
    uint64_t bit;
    uint64_t *word = entry_word(table, address, &bit);
    *word |= bit;
}

/* Most questions are about addresses within functions, and this spares them three searches. */
static void mark_entries(struct function_table *table) {
    const size_t entries_in_a_word = 4;
    const struct ranges *named[] = {&table->symbols.ranges, &table->slots.ranges};
    size_t unwound = unwind_table_count(&table->unwind_table);
    array_extend(&table->entry_bits, MAX(unwound, named[0]->count) / entries_in_a_word + 1);
    for (size_t i = 0; i < unwound; i++)
        mark_entry(table, unwind_table_start(&table->unwind_table, i));
    for (size_t which = 0; which < LENGTH(named); which++) {
        for (size_t i = 0; i < named[which]->count; i++)
            mark_entry(table, named[which]->items[i].start);
    }
}

static const char *name_at(void *self, uint64_t address) {
    const struct function_table *table = self;
    uint64_t bit;
    const uint64_t *word = table->entry_bits.count ? entry_word(table, address, &bit) : NULL;
    if (word && !(*word & bit))
        return NULL;
    const char *name = name_starting_at(&table->symbols, address);
    if (name)
        return name;
    if (!ranges_find(&table->file->code, address))
        return name_starting_at(&table->slots, address);
    struct function_bounds function;
    bool is_entry = function_table_find(table, address, &function) && !function.is_stub &&
                    function.extent.start == address;
    return is_entry ? "" : NULL;
}

static bool find_architecture(const struct elf_file *file, enum architecture *architecture) {
    if (file->header.e_machine == EM_X86_64)
        *architecture = ARCHITECTURE_X86_64;
    else if (file->header.e_machine == EM_AARCH64)
        *architecture = ARCHITECTURE_AARCH64;
    else if (file->header.e_machine == EM_PPC64)
        *architecture = ARCHITECTURE_PPC64LE;
    else
        return false;
    return !elf_file_is_big_endian(file);
}

void function_table_open(struct function_table *table, const struct elf_file *file) {
    *table = (struct function_table){.file = file};
    unwind_table_open(&table->unwind_table, file);
    table->code = (struct code_module){.self = table, .bytes_at = bytes_at, .name_at = name_at};
    table->is_decodable = find_architecture(file, &table->code.architecture);
    const struct elf_section *got = elf_file_section(file, ".got");
    if (got && file->header.e_machine == EM_PPC64)
        table->code.toc = got->header.sh_addr + TOC_BIAS;
}

void function_table_add_names(struct function_table *table, struct symbols symbols) {
    const struct elf_file *file = table->file;
    table->symbols = symbols;
    for (size_t i = 0; table->is_decodable && i < file->sections.count; i++) {
        const struct elf_section *section = &file->sections.items[i];
        if (section->header.sh_type == SHT_RELA && section->header.sh_flags & SHF_ALLOC)
            add_slots(table, section);
    }
    ranges_sort(&table->slots.ranges);
    mark_entries(table);
}

/* One entry of the unwind table covers all the stubs of a section. */
static bool find_stub(const struct function_table *table, const struct range *code,
                      uint64_t address, struct function_bounds *function) {
    const struct elf_section *section = &table->file->sections.items[code->id];
    if (!table->is_decodable ||
        !(text_starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0))
        return false;
    uint64_t size = section->header.sh_entsize >= 8 ? section->header.sh_entsize : USUAL_STUB_SIZE;
    uint64_t start = address - (address - code->start) % size;
    uint64_t slot = code_stub_slot(&table->code, start);
    *function = (struct function_bounds){
        .extent = {.start = start, .end = start + MIN(size, code->end - start)},
        .name = slot ? name_starting_at(&table->slots, slot) : NULL,
        .is_stub = true,
    };
    return true;
}

/* False if a symbol without a size is known to have ended before the address. */
static bool bound_symbol(const struct function_table *table, const struct range *symbol,
                         uint64_t address, struct unwind_entry *extent) {
    struct unwind_entry entry;
    bool has_entry = unwind_table_find(&table->unwind_table, symbol->start, &entry);
    *extent = has_entry ? entry : (struct unwind_entry){0};
    extent->start = symbol->start;
    extent->end = symbol->end;
    if (!symbol_lacks_size(symbol))
        return true;
    if (!has_entry)
        return !unwind_table_find(&table->unwind_table, address, &entry);
    extent->end = MIN(symbol->end, entry.end);
    return address < extent->end;
}

bool function_table_find(const struct function_table *table, uint64_t address,
                         struct function_bounds *function) {
    const struct range *code = ranges_find(&table->file->code, address);
    if (!code)
        return false;
    const struct range *symbol = ranges_find(&table->symbols.ranges, address);
    *function = (struct function_bounds){0};
    if (symbol && bound_symbol(table, symbol, address, &function->extent))
        function->name = table->symbols.names.items[symbol->id];
    else if (!find_stub(table, code, address, function) &&
             !unwind_table_find(&table->unwind_table, address, &function->extent))
        return false;
    /* An entry of the unwind table may go on over code that has symbols. */
    const struct ranges *symbols = &table->symbols.ranges;
    size_t next = ranges_count_up_to(symbols, address);
    if (next < symbols->count)
        function->extent.end = MIN(function->extent.end, symbols->items[next].start);
    function->extent.end = MIN(function->extent.end, code->end);
    return true;
}

void function_table_close(struct function_table *table) {
    symbols_free(&table->symbols);
    symbols_free(&table->slots);
    array_free(&table->entry_bits);
    unwind_table_close(&table->unwind_table);
}
