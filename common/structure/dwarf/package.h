/* A package of split DWARF, a .dwp file, of version 2 or 5. libdw reads none before its release
 * 0.191, so each unit is shown to it as a small file of its own. A zeroed package is closed; an
 * open one serves several threads. */
#ifndef STRUCTURE_DWARF_PACKAGE_H
#define STRUCTURE_DWARF_PACKAGE_H

#include "structure/elf/elf_file.h"

#include <elfutils/libdw.h>

/* The sections that tell inlined calls. */
enum package_section {
    PACKAGE_INFO,
    PACKAGE_ABBREV,
    PACKAGE_STR_OFFSETS,
    PACKAGE_RNGLISTS, /* each unit has a part of those up to here */
    PACKAGE_STR,
    PACKAGE_CU_INDEX,
    PACKAGE_SECTIONS,
};

struct dwarf_package {
    struct elf_file file;
    struct bytes sections[PACKAGE_SECTIONS];
};

/* Errors name the file. */
bool dwarf_package_open(struct dwarf_package *package, const char *path, struct error *error);
void dwarf_package_close(struct dwarf_package *package);

/* The strings of its entries belong to the package. */
struct packaged_unit {
    Dwarf_Die top;
    struct elf_file file;
    Dwarf *dwarf;
    struct bytes addresses;   /* the skeleton's part of .debug_addr */
    struct bytes range_lists; /* of the unit */
    uint64_t base_address;
    uint16_t version;
    uint8_t offset_size;
};

/* Finds the split unit of a skeleton, whose binary has those .debug_addr and .debug_ranges. False,
 * with nothing to close, if the package has none. */
bool packaged_unit_open(struct packaged_unit *unit, const struct dwarf_package *package,
                        Dwarf_Die *skeleton, struct bytes addresses, struct bytes ranges);
void packaged_unit_close(struct packaged_unit *unit);

/* As dwarf_ranges(), for an entry of the unit. */
ptrdiff_t packaged_unit_ranges(const struct packaged_unit *unit, Dwarf_Die *die, ptrdiff_t next,
                               Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);

#endif
