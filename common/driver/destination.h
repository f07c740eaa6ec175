/* Where hpc-prof's database goes. It is built under a hidden name and appears whole. */
#ifndef DRIVER_DESTINATION_H
#define DRIVER_DESTINATION_H

#include "driver/load.h"

/* The caller frees it. "/" stays as it is. */
char *path_without_end_slashes(const char *path);

/* The name that hpcprof of that format's generation would choose. The caller frees it. */
char *destination_default(const struct load_plan *plan, bool is_xml);

struct destination {
    const char *path;
    bool replaces; /* --force */
    bool
        is_shared; /* another task may make the same database, and then it is no fault to be late */
};

/* Whether another task of the launcher that started this process makes the database. */
bool destination_leave_to_other_task(struct destination *destination);

/* Fails if the path exists, unless it may be replaced and holds nothing but a database. */
bool destination_check(const struct destination *destination, struct error *error);

/* Renames `built` to the path, and moves what was there beside `built`. Of several processes that
 * replace one database at once, the last wins whole. */
bool destination_publish(const struct destination *destination, const char *built,
                         struct error *error);

#endif
