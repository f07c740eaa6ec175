/* Where hpc-prof's database goes. It is built under a hidden name and appears whole. */
#ifndef DRIVER_DESTINATION_H
#define DRIVER_DESTINATION_H

#include "driver/load.h"

/* The caller frees it. "/" stays as it is. */
char *path_without_end_slashes(const char *path);

/* The name that hpcprof of that format's generation would choose. The caller frees it. */
char *destination_default(const struct load_plan *plan, bool is_xml);

/* Whether another task of the launcher that started this process makes the database. */
bool destination_is_for_other_task(const char *path);

/* Fails if the path exists, unless it may be replaced and holds nothing but a database. */
bool destination_check(const char *path, bool replaces, struct error *error);

/* Renames `built` to `path`, and moves what was there beside `built`. Of several processes that do
 * so at once, the last wins whole. */
bool destination_publish(const char *built, const char *path, bool replaces, struct error *error);

#endif
