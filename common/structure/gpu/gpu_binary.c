#include "structure/gpu/gpu_binary.h"

#include "structure/gpu/makers.h"

#include <stddef.h>

static const struct {
    uint16_t machine;
    void (*prepare)(struct gpu_binary *binary);
} makers[] = {
    [GPU_NVIDIA] = {190, nvidia_prepare},
    [GPU_AMD] = {224, amd_prepare},
    [GPU_INTEL] = {205, intel_prepare},
};

/* Only NVIDIA's addresses, being offsets in the file, need no linker. */
static bool find_maker(struct bytes contents, enum gpu_maker *maker) {
    if (contents.size < sizeof(Elf64_Ehdr) || !bytes_start_with(contents, ELFMAG) ||
        contents.data[EI_CLASS] != ELFCLASS64 || contents.data[EI_DATA] != ELFDATA2LSB)
        return false;
    for (*maker = 0; *maker < LENGTH(makers); ++*maker) {
        if (load_le16(contents.data + offsetof(Elf64_Ehdr, e_machine)) == makers[*maker].machine)
            return *maker == GPU_NVIDIA ||
                   load_le16(contents.data + offsetof(Elf64_Ehdr, e_type)) != ET_REL;
    }
    return false;
}

bool is_gpu_binary(struct bytes contents) {
    enum gpu_maker maker;
    return find_maker(contents, &maker);
}

/* A large cubin has more sections than a symbol can number, and lists theirs in a second table. */
static uint64_t read_symbol(const struct gpu_binary *binary, uint64_t number, GElf_Sym *symbol) {
    Elf32_Word large_number = 0;
    if (number > INT32_MAX || !gelf_getsymshndx(binary->symbols, binary->symbol_sections,
                                                (int)number, symbol, &large_number))
        *symbol = (GElf_Sym){0};
    const struct elf_section *section =
        gpu_section(binary, symbol->st_shndx == SHN_XINDEX ? large_number : symbol->st_shndx);
    if (!section || binary->maker != GPU_NVIDIA)
        return section ? symbol->st_value : 0;
    return symbol->st_value +
           (section->header.sh_flags & SHF_EXECINSTR ? section->header.sh_offset : 0);
}

uint64_t gpu_symbol_address(const struct gpu_binary *binary, uint64_t number) {
    GElf_Sym symbol;
    return read_symbol(binary, number, &symbol);
}

bool gpu_read_relocation(const struct elf_section *section, size_t number, GElf_Rela *relocation) {
    bool has_addend = section->header.sh_type == SHT_RELA;
    size_t size = has_addend ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    if ((!has_addend && section->header.sh_type != SHT_REL) || number >= section->bytes.size / size)
        return false;
    const uint8_t *entry = section->bytes.data + number * size;
    *relocation = (GElf_Rela){load_le64(entry), load_le64(entry + 8),
                              has_addend ? (int64_t)load_le64(entry + 16) : 0};
    return true;
}

/* Intel marks the end of each kernel's prologue with a function `_entry`. */
static void read_functions(struct gpu_binary *binary) {
    enum {
        NVIDIA_KERNEL_MARK = 0x10
    };
    const struct elf_file *file = &binary->file;
    const struct elf_section *table = elf_file_section_of_type(file, SHT_SYMTAB);
    const struct elf_section *sections = elf_file_section_of_type(file, SHT_SYMTAB_SHNDX);
    if (!table && !(table = elf_file_section_of_type(file, SHT_DYNSYM)))
        return;
    binary->symbols = elf_getdata(table->handle, NULL);
    binary->symbol_sections = sections ? elf_getdata(sections->handle, NULL) : NULL;
    for (uint32_t i = 0; i < table->bytes.size / sizeof(Elf64_Sym); i++) {
        GElf_Sym symbol;
        uint64_t start = read_symbol(binary, i, &symbol);
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        const struct range *code = ranges_find(&file->code, start);
        const char *name = elf_strptr(file->elf, table->header.sh_link, symbol.st_name);
        if (!code || !name || !*name || (binary->maker == GPU_INTEL && strcmp(name, "_entry") == 0))
            continue;
        uint64_t size = symbol.st_size ? MIN(symbol.st_size, code->end - start) : code->end - start;
        array_push(&binary->functions,
                   (struct device_function){start, start + size, name, i,
                                            .is_kernel = symbol.st_other & NVIDIA_KERNEL_MARK});
    }
}

/* Of several at one address, one with a symbol of its own comes first. */
static int compare_functions(const void *left, const void *right) {
    const struct device_function *a = left;
    const struct device_function *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->symbol, b->symbol);
}

/* The size of a kernel includes the device functions that follow it in its section. */
void gpu_settle_functions(struct gpu_binary *binary) {
    array_sort(&binary->functions, compare_functions);
    struct device_function *functions = binary->functions.items;
    size_t kept = 0;
    for (size_t i = 0; i < binary->functions.count; i++) {
        if (kept && functions[kept - 1].start == functions[i].start)
            continue;
        if (kept)
            functions[kept - 1].end = MIN(functions[kept - 1].end, functions[i].start);
        functions[kept++] = functions[i];
    }
    binary->functions.count = kept;
    binary->extents.count = 0;
    for (uint32_t i = 0; i < kept; i++)
        array_push(&binary->extents, (struct range){functions[i].start, functions[i].end, i, i});
}

static struct bytes code_bytes_at(void *self, uint64_t address) {
    const struct elf_file *file = &((const struct gpu_binary *)self)->file;
    const struct range *code = ranges_find(&file->code, address);
    struct bytes section = code ? file->sections.items[code->id].bytes : (struct bytes){0};
    if (!section.size)
        return section;
    return (struct bytes){section.data + (address - code->start), code->end - address};
}

bool gpu_binary_open(struct gpu_binary *binary, const char *path, struct error *error) {
    *binary = (struct gpu_binary){.code = {.self = binary, .bytes_at = code_bytes_at}};
    if (!elf_file_open(&binary->file, path, error))
        return false;
    if (find_maker(binary->file.contents, &binary->maker))
        read_functions(binary);
    if (binary->functions.count == 0) {
        gpu_binary_close(binary);
        return fail(error, "%s: the GPU binary is damaged, or has no functions", path);
    }
    gpu_settle_functions(binary);
    makers[binary->maker].prepare(binary);
    return true;
}

void gpu_binary_close(struct gpu_binary *binary) {
    id_map_free(&binary->nvidia.callees);
    id_map_free(&binary->nvidia.jump_tables);
    array_free(&binary->nvidia.tables);
    array_free(&binary->functions);
    array_free(&binary->extents);
    elf_file_close(&binary->file);
}

const struct device_function *gpu_function_around(const struct gpu_binary *binary,
                                                  uint64_t address) {
    const struct range *extent = ranges_find(&binary->extents, address);
    return extent ? &binary->functions.items[extent->id] : NULL;
}

const struct device_function *gpu_function_at(const struct gpu_binary *binary, uint64_t entry) {
    const struct device_function *function = gpu_function_around(binary, entry);
    return function && function->start == entry ? function : NULL;
}

void gpu_binary_decode(struct gpu_binary *binary, const struct device_function *function,
                       struct code *code) {
    memset(&binary->amd, 0, sizeof binary->amd);
    uint64_t size = binary->generation ? function->end - function->start : 0;
    code_decode(code, &binary->code, (struct code_function){function->start, size, 0});
}
