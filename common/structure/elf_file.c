#include "structure/elf_file.h"

#include "base/file.h"
#include "base/text.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

/* libelf takes a file whose section headers are cut off for one without sections. */
static bool check_header(struct elf_file *file, struct error *error) {
    size_t sections;
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header))
        return fail(error, "%s: not an ELF file", file->path);
    file->contents.data = (const uint8_t *)elf_rawfile(file->elf, &file->contents.size);
    if (!file->contents.data || elf_getshdrnum(file->elf, &sections) != 0 ||
        (file->header.e_shoff && !sections))
        return fail(error, "%s: the ELF file is damaged or cut short", file->path);
    return true;
}

bool elf_file_open(struct elf_file *file, const char *path, struct error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, path);
    elf_version(EV_CURRENT);
    *file = (struct elf_file){copy_string(path), .elf = elf_begin(descriptor, ELF_C_READ_MMAP, 0)};
    bool done = check_header(file, error);
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(descriptor);
    if (!done)
        elf_file_close(file);
    return done;
}

void elf_file_close(struct elf_file *file) {
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    free(file->path);
    *file = (struct elf_file){0};
}

bool elf_file_has_dwarf(const struct elf_file *file) {
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file->elf, names, header.sh_name) : NULL;
        if (name && header.sh_type != SHT_NOBITS &&
            (strcmp(name, ".debug_info") == 0 || strcmp(name, ".zdebug_info") == 0))
            return true;
    }
    return false;
}

bool elf_file_open_dwarf(struct elf_file *file, struct error *error) {
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    return file->dwarf ||
           fail(error, "%s: its DWARF cannot be read: %s", file->path, dwarf_errmsg(-1));
}

/* hpcrun takes each function of an NVIDIA binary to lie at the file offset of its section. */
static bool is_addressed_by_offset(const struct elf_file *file) {
    return file->header.e_machine == EM_CUDA;
}

void elf_file_list_code(const struct elf_file *file, struct ranges *code) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        uint64_t start = is_addressed_by_offset(file) ? header.sh_offset : header.sh_addr;
        if (start + header.sh_size > start)
            array_push(code, (struct range){start, start + header.sh_size, 0, 0});
    }
    ranges_settle(code);
}

uint64_t elf_file_symbol_address(const struct elf_file *file, const GElf_Sym *symbol) {
    GElf_Shdr header;
    if (is_addressed_by_offset(file) &&
        gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &header))
        return header.sh_offset + symbol->st_value;
    bool is_thumb = file->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC;
    return symbol->st_value & ~(uint64_t)is_thumb;
}

/* What tells the right file: the build id, and where either has none, the checksum. */
struct wanted_file {
    struct bytes build_id;
    bool has_checksum;
    uint32_t checksum;
};

static struct bytes build_id_of(const struct elf_file *file) {
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    return (struct bytes){id, size > 0 ? (size_t)size : 0};
}

static bool is_wanted(const struct elf_file *file, const struct wanted_file *wanted) {
    struct bytes id = build_id_of(file);
    if (id.size && wanted->build_id.size)
        return id.size == wanted->build_id.size &&
               memcmp(id.data, wanted->build_id.data, id.size) == 0;
    return wanted->has_checksum &&
           crc32_z(0, file->contents.data, file->contents.size) == wanted->checksum;
}

/* Frees `path`. */
static bool try_path(char *path, const struct wanted_file *wanted, const struct path_rules *rules,
                     struct elf_file *found) {
    char *name = text_copy_reversibly(path);
    char *located = path_locate(rules, name);
    struct error ignored;
    bool is_right = located && elf_file_open(found, located, &ignored) &&
                    is_wanted(found, wanted) &&
                    (!wanted->has_checksum || elf_file_has_dwarf(found));
    if (!is_right)
        elf_file_close(found);
    free(located);
    free(name);
    free(path);
    return is_right;
}

static bool try_build_id(const struct wanted_file *wanted, const struct path_rules *rules,
                         struct elf_file *found) {
    if (wanted->build_id.size < 2)
        return false;
    struct buffer path = {0};
    buffer_add_text(&path, DEBUG_DIRECTORY "/.build-id/");
    for (size_t i = 0; i < wanted->build_id.size; i++)
        buffer_printf(&path, "%02x%s", wanted->build_id.data[i], i == 0 ? "/" : "");
    buffer_add_text(&path, ".debug");
    return try_path(buffer_text(&path), wanted, rules, found);
}

/* Links are relative to where the file really is. */
static char *real_directory(const struct elf_file *file) {
    char *real = realpath(file->path, NULL);
    char *directory = path_directory(real ? real : file->path);
    free(real);
    return directory;
}

bool elf_file_find_debug(const struct elf_file *file, const struct path_rules *rules,
                         struct elf_file *debug) {
    struct wanted_file wanted = {.build_id = build_id_of(file)};
    if (try_build_id(&wanted, rules, debug))
        return true;
    const char *link = dwelf_elf_gnu_debuglink(file->elf, &wanted.checksum);
    if (!link)
        return false;
    wanted.has_checksum = true;
    char *directory = real_directory(file);
    bool found =
        try_path(path_join(directory, link), &wanted, rules, debug) ||
        try_path(format_string("%s/.debug/%s", directory, link), &wanted, rules, debug) ||
        try_path(format_string(DEBUG_DIRECTORY "%s/%s", directory, link), &wanted, rules, debug);
    free(directory);
    return found;
}

bool elf_file_attach_shared(const struct elf_file *file, const struct path_rules *rules,
                            struct elf_file *shared, struct error *error) {
    const char *link;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &link, &id);
    if (size <= 0)
        return size == 0 || fail(error, "%s: its .gnu_debugaltlink is damaged", file->path);
    struct wanted_file wanted = {.build_id = {id, (size_t)size}};
    char *directory = real_directory(file);
    bool found = try_build_id(&wanted, rules, shared) ||
                 try_path(path_join(directory, link), &wanted, rules, shared);
    free(directory);
    if (!found)
        return fail(error, "%s: part of its DWARF is in %s, which is missing", file->path, link);
    if (!elf_file_open_dwarf(shared, error))
        return false;
    dwarf_setalt(file->dwarf, shared->dwarf);
    return true;
}
