/* The DWARF of one ELF file, for several threads at once. libdw cannot be shared among threads, so
 * each worker (base/workers.h) gets a Dwarf of its own over the same sections, which are
 * decompressed once. It borrows the ELF file, and makes libelf show those sections as plain ones. A
 * zeroed one is closed. */
#ifndef STRUCTURE_DWARF_DWARF_FILE_H
#define STRUCTURE_DWARF_DWARF_FILE_H

#include "structure/elf/elf_file.h"

#include <elfutils/libdw.h>

struct packed_section {
    const struct elf_section *section;
    GElf_Chdr header;
    size_t header_size;
    uint8_t *plain;
};

struct dwarf_file {
    const struct elf_file *file;
    ARRAY(struct packed_section) packed; /* the compressed ones that are needed */
    ARRAY(Dwarf *) workers;
};

/* First this, then packed_section_unpack() on each of `packed`, on any thread, then the next. */
void dwarf_file_prepare(struct dwarf_file *dwarf, const struct elf_file *file,
                        unsigned worker_count);
void packed_section_unpack(struct packed_section *packed);
bool dwarf_file_open(struct dwarf_file *dwarf, unsigned worker, struct error *error);

/* NULL only if memory runs out. */
Dwarf *dwarf_file_of_worker(struct dwarf_file *dwarf, unsigned worker);

/* The plain bytes of .debug_NAME, or none. */
struct bytes dwarf_file_section(const struct dwarf_file *dwarf, const char *name);

void dwarf_file_close(struct dwarf_file *dwarf);

#endif
