/* An ELF file that is mapped and holds no descriptor. A zeroed file is closed. What takes a
 * constant file and does not go through libelf is safe from several threads. */
#ifndef STRUCTURE_ELF_ELF_FILE_H
#define STRUCTURE_ELF_ELF_FILE_H

#include "base/buffer.h"
#include "base/old_glibc.h"
#include "structure/ranges.h"

#include <gelf.h>

struct elf_section {
    const char *name;
    Elf_Scn *handle;
    GElf_Shdr header;
    struct bytes bytes; /* empty if the file does not hold them */
};

struct elf_file {
    char *path;
    Elf *elf;
    struct bytes contents;
    struct buffer memory; /* the contents, if they are not mapped */
    GElf_Ehdr header;
    ARRAY(struct elf_section) sections;
    struct ranges loaded; /* the sections that have addresses; id: the position */
    struct ranges code;   /* those that hold instructions, by the addresses that profiles use */
};

/* Errors name the file. */
bool elf_file_open(struct elf_file *file, const char *path, struct error *error);

/* Takes over the contents, and leaves the buffer empty. */
bool elf_file_open_memory(struct elf_file *file, const char *name, struct buffer *contents,
                          struct error *error);
void elf_file_close(struct elf_file *file);

static inline bool elf_file_is_big_endian(const struct elf_file *file) {
    return file->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

/* Where the file really is, which its links to other files start from. The caller frees it. */
char *elf_file_directory(const struct elf_file *file);

/* NULL if the file holds no section of that name, or of that type. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
const struct elf_section *elf_file_section_of_type(const struct elf_file *file, unsigned type);

/* Makes libelf, and so libdw, take those bytes for the section's plain contents. They are borrowed.
 */
bool elf_section_show(const struct elf_section *section, struct bytes contents);

bool elf_file_has_dwarf(const struct elf_file *file);

/* The bytes from an address to the end of its section; empty if there are none. */
struct bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address);

/* The address of the instruction at that offset in the file, or UINT64_MAX if there is none. */
uint64_t elf_file_address_of_offset(const struct elf_file *file, uint64_t offset);

uint64_t elf_file_symbol_address(const struct elf_file *file, const GElf_Sym *symbol);

/* The compression of ELF sections and of lists of symbols. */
#define XZ_MAGIC "\3757zXZ"

/* Appends to `plain`, up to a limit that no table of symbols comes near. */
bool xz_decompress(struct bytes packed, struct buffer *plain, struct error *error);

/* The contents of a section with SHF_COMPRESSED, given what its header says: the method and the
 * size. The caller frees them. NULL if they are damaged. libelf can do this too, but takes three
 * times as long, only one section at a time, and knows zstd only in recent releases. */
uint8_t *section_decompress(struct bytes packed, uint32_t method, uint64_t size);

#endif
