/* The source maps of chosen functions, from only the compilation units that hold them. Different
 * units may be read at once, by different workers. It borrows the files and the code ranges. A
 * zeroed one is closed. */
#ifndef STRUCTURE_DWARF_DEBUG_INFO_H
#define STRUCTURE_DWARF_DEBUG_INFO_H

#include "structure/dwarf/dwarf_file.h"
#include "structure/dwarf/line_table.h"
#include "structure/dwarf/package.h"

struct debug_unit {
    uint64_t offset; /* of its header */
    struct wanted_functions wanted;
    bool is_damaged;
    bool lacks_split_part; /* it is a skeleton, and its split unit was not found */
};

struct debug_info {
    struct dwarf_file own;
    struct dwarf_file shared;     /* what dwz has moved out; may be closed */
    struct dwarf_package package; /* of the split units; may be closed */
    const struct ranges *code;    /* tells real functions from those that the linker dropped */
    bool opens_split_units;
    bool is_damaged;                /* in the list of units */
    struct bytes entries;           /* .debug_info */
    struct bytes addresses, ranges; /* .debug_addr and .debug_ranges, for the package */
    struct line_sections line_sections;
    ARRAY(struct debug_unit) units;
};

/* Once the two files are unpacked: opens them, and finds the units of the wanted functions. */
bool debug_info_find_units(struct debug_info *info, const struct wanted_functions *wanted,
                           unsigned worker, struct error *error);

/* Fills the maps of the unit's functions. Their strings last as long as `info` and `files`. */
void debug_info_read_unit(struct debug_info *info, struct debug_unit *unit, unsigned worker,
                          struct source_files *files);

void debug_info_close(struct debug_info *info);

#endif
