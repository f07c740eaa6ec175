/* Names the .dwo files of a binary that was built with -gsplit-dwarf. */
#ifndef STRUCTURE_DWARF_SPLIT_FILES_H
#define STRUCTURE_DWARF_SPLIT_FILES_H

#include "base/string_list.h"

/* Appends each path at which libdw looks for one, whether it is there or not. What is no such
 * binary has none. */
void split_files_list(const char *binary, struct string_list *paths);

#endif
