#include "structure/elf/elf_file.h"

#include "base/file.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <lzma.h>
#include <pthread.h>
#include <unistd.h>
#include <zstd.h>

/* hpcrun takes each function of an NVIDIA binary to lie at the file offset of its section. */
static bool is_addressed_by_offset(const struct elf_file *file) {
    return file->header.e_machine == EM_CUDA;
}

static void add_section(struct elf_file *file, Elf_Scn *handle, size_t names) {
    struct elf_section section = {.handle = handle};
    const GElf_Shdr *header = gelf_getshdr(handle, &section.header);
    if (!header)
        return;
    const char *name = elf_strptr(file->elf, names, header->sh_name);
    section.name = name ? name : "";
    if (header->sh_type != SHT_NOBITS && header->sh_offset <= file->contents.size &&
        header->sh_size <= file->contents.size - header->sh_offset)
        section.bytes = (struct bytes){file->contents.data + header->sh_offset, header->sh_size};
    uint32_t position = (uint32_t)file->sections.count;
    array_push(&file->sections, section);
    uint64_t start = is_addressed_by_offset(file) ? header->sh_offset : header->sh_addr;
    struct range range = {start, start + header->sh_size, position, position};
    if (range.end <= range.start)
        return;
    if (header->sh_flags & SHF_EXECINSTR)
        array_push(&file->code, range);
    if (header->sh_flags & SHF_ALLOC && section.bytes.size)
        array_push(&file->loaded, range);
}

/* libelf takes a file whose section headers are cut off for one without sections. */
static bool read_headers(struct elf_file *file, struct error *error) {
    size_t sections;
    size_t names;
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header))
        return fail(error, "%s: not an ELF file", file->path);
    file->contents.data = (const uint8_t *)elf_rawfile(file->elf, &file->contents.size);
    if (!file->contents.data || elf_getshdrnum(file->elf, &sections) != 0 ||
        (file->header.e_shoff && !sections) || elf_getshdrstrndx(file->elf, &names) != 0)
        return fail(error, "%s: the ELF file is damaged or cut short", file->path);
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(file->elf, handle));)
        add_section(file, handle, names);
    ranges_settle(&file->code);
    ranges_settle(&file->loaded);
    return true;
}

static void set_version(void) {
    elf_version(EV_CURRENT);
}

static pthread_once_t has_version = PTHREAD_ONCE_INIT;

bool elf_file_open(struct elf_file *file, const char *path, struct error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, path);
    pthread_once(&has_version, set_version);
    *file = (struct elf_file){copy_string(path), .elf = elf_begin(descriptor, ELF_C_READ_MMAP, 0)};
    bool done = read_headers(file, error);
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(descriptor);
    if (!done)
        elf_file_close(file);
    return done;
}

bool elf_file_open_memory(struct elf_file *file, const char *name, struct buffer *contents,
                          struct error *error) {
    pthread_once(&has_version, set_version);
    *file = (struct elf_file){copy_string(name), .memory = *contents};
    *contents = (struct buffer){0};
    file->elf = elf_memory((char *)file->memory.items, file->memory.count);
    bool done = read_headers(file, error);
    if (!done)
        elf_file_close(file);
    return done;
}

void elf_file_close(struct elf_file *file) {
    elf_end(file->elf);
    array_free(&file->memory);
    array_free(&file->sections);
    array_free(&file->loaded);
    array_free(&file->code);
    free(file->path);
    *file = (struct elf_file){0};
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name) {
    for (size_t i = 0; i < file->sections.count; i++) {
        const struct elf_section *section = &file->sections.items[i];
        if (section->header.sh_type != SHT_NOBITS && strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

/* Older releases of libdw read a section's data, and newer ones its raw data. */
bool elf_section_show(const struct elf_section *section, struct bytes contents) {
    Elf_Data *converted = elf_getdata(section->handle, NULL);
    Elf_Data *const both[] = {converted, elf_rawdata(section->handle, NULL)};
    GElf_Shdr header = section->header;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    if (!both[0] || !both[1] || !gelf_update_shdr(section->handle, &header))
        return false;
    for (size_t i = 0; i < LENGTH(both); i++) {
        memcpy(&both[i]->d_buf, &contents.data, sizeof contents.data); /* it is only read */
        both[i]->d_size = contents.size;
        both[i]->d_type = ELF_T_BYTE;
    }
    return true;
}

const struct elf_section *elf_file_section_of_type(const struct elf_file *file, unsigned type) {
    for (size_t i = 0; i < file->sections.count; i++) {
        if (file->sections.items[i].header.sh_type == type)
            return &file->sections.items[i];
    }
    return NULL;
}

char *elf_file_directory(const struct elf_file *file) {
    char *real = realpath(file->path, NULL);
    char *directory = path_directory(real ? real : file->path);
    free(real);
    return directory;
}

bool elf_file_has_dwarf(const struct elf_file *file) {
    return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

struct bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address) {
    const struct range *range = ranges_find(&file->loaded, address);
    if (!range)
        return (struct bytes){0};
    const uint8_t *start = file->sections.items[range->id].bytes.data;
    return (struct bytes){start + (address - range->start), range->end - address};
}

uint64_t elf_file_address_of_offset(const struct elf_file *file, uint64_t offset) {
    for (size_t i = 0; i < file->code.count; i++) {
        const struct range *range = &file->code.items[i];
        uint64_t within = offset - file->sections.items[range->id].header.sh_offset;
        if (within < range->end - range->start)
            return range->start + within;
    }
    return UINT64_MAX;
}

uint64_t elf_file_symbol_address(const struct elf_file *file, const GElf_Sym *symbol) {
    GElf_Shdr header;
    if (is_addressed_by_offset(file) &&
        gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &header))
        return header.sh_offset + symbol->st_value;
    bool is_thumb = file->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC;
    return symbol->st_value & ~(uint64_t)is_thumb;
}

enum {
    MOST_XZ_OUTPUT = 256 << 20, /* a kernel's symbols have up to 20 MB */
    MOST_XZ_MEMORY = 128 << 20, /* xz -9 needs 65 MB */
    METHOD_ZLIB = 1,
    METHOD_ZSTD = 2,
};

bool xz_decompress(struct bytes packed, struct buffer *plain, struct error *error) {
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MOST_XZ_MEMORY, LZMA_CONCATENATED);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    while (status == LZMA_OK && plain->count < MOST_XZ_OUTPUT) {
        stream.avail_out = 1 << 20;
        stream.next_out = buffer_claim(plain, stream.avail_out);
        status = lzma_code(&stream, LZMA_FINISH);
        plain->count -= stream.avail_out;
    }
    lzma_end(&stream);
    if (status == LZMA_OK)
        return fail(error, "it holds more than %d MB of text", MOST_XZ_OUTPUT >> 20);
    return status == LZMA_STREAM_END || fail(error, "its compressed data is damaged or cut short");
}

static bool inflate_whole(struct bytes packed, uint8_t *plain, size_t size) {
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    bool done = decompressor && libdeflate_zlib_decompress(decompressor, packed.data, packed.size,
                                                           plain, size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return done;
}

uint8_t *section_decompress(struct bytes packed, uint32_t method, uint64_t size) {
    /* A damaged header can ask for any size, which must not end the process. */
    uint8_t *plain = size < (uint64_t)packed.size << 16 ? malloc(size + 1) : NULL;
    bool done = false;
    if (plain && method == METHOD_ZLIB)
        done = inflate_whole(packed, plain, size);
    else if (plain && method == METHOD_ZSTD)
        done = ZSTD_decompress(plain, size, packed.data, packed.size) == size;
    if (done)
        return plain;
    free(plain);
    return NULL;
}
