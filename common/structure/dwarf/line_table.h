/* The line table of a compilation unit, DWARF 2 to 5. libdw is not used for this: it keeps and
 * sorts every row, though few are wanted, and it sorts the rows of functions
 * that the linker dropped in among the real ones. A table borrows the sections and the files. */
#ifndef STRUCTURE_DWARF_LINE_TABLE_H
#define STRUCTURE_DWARF_LINE_TABLE_H

#include "structure/dwarf/source_files.h"
#include "structure/dwarf/source_map.h"

struct line_sections {
    struct bytes lines, line_strings, strings; /* .debug_line, .debug_line_str and .debug_str */
    bool is_big_endian;
    bool has_inlined_calls; /* NVIDIA's extension, which stands in for .debug_info */
};

struct line_table_file {
    const char *name;
    uint64_t directory;
    const char *path; /* made on first use */
};

struct line_table_files {
    struct line_table_file *items;
    size_t count, capacity;
};

struct line_table {
    const struct line_sections *sections;
    struct source_files *source_files;
    uint16_t version;
    uint8_t offset_size, instruction_size, line_range, opcode_base;
    int8_t line_base;
    struct bytes operand_counts; /* of the standard opcodes, from 1 on */
    struct bytes program;
    struct line_table_files directories, files;
    /* Where in `strings` the names of its inlined calls start; and, once it is read, end. */
    uint64_t names_base, names_end;
};

/* Reads the header at that offset. `unit_directory` may be NULL. Free the table in any case. */
bool line_table_open(struct line_table *table, const struct line_sections *sections,
                     uint64_t offset, const char *unit_directory, struct source_files *files);

/* The path of the file with that number, or NULL. */
const char *line_table_path(struct line_table *table, uint64_t number);

/* Adds to the maps the rows that fall into their functions, but for those of sequences that start
 * outside `code`. False if the table is damaged. */
bool line_table_read(struct line_table *table, const struct ranges *code,
                     const struct wanted_functions *wanted);

void line_table_free(struct line_table *table);

#endif
