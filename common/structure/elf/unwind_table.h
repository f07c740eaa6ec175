/* The bounds of functions as .eh_frame gives them, which stripping leaves in place. The table
 * borrows the file. A zeroed one is empty. */
#ifndef STRUCTURE_ELF_UNWIND_TABLE_H
#define STRUCTURE_ELF_UNWIND_TABLE_H

#include "structure/elf/elf_file.h"

/* What a frame description entry (FDE) says. */
struct unwind_entry {
    uint64_t start, end;
    uint64_t lsda;        /* the address of the function's exception table, or 0 */
    bool is_signal_frame; /* the code that a signal handler returns to */
};

struct unwind_table {
    const struct elf_file *file;
    const struct elf_section *frames;
    struct bytes index;     /* the sorted pairs of .eh_frame_hdr */
    uint64_t index_address; /* that they count from */
    struct ranges listed;   /* without such an index; id: the offset of the entry */
};

void unwind_table_open(struct unwind_table *table, const struct elf_file *file);

/* False if no entry covers the address. Safe from several threads. */
bool unwind_table_find(const struct unwind_table *table, uint64_t address,
                       struct unwind_entry *entry);

/* The starts of all entries, by their positions. */
size_t unwind_table_count(const struct unwind_table *table);
uint64_t unwind_table_start(const struct unwind_table *table, size_t position);

void unwind_table_close(struct unwind_table *table);

#endif
