/* What Score-P states about a region, in its profiles and in its traces alike. */
#ifndef FORMAT_REGIONS_H
#define FORMAT_REGIONS_H

#include "cct/scope.h"

/* Takes the words of a profile, such as "openmp" and "implicit barrier". A region of unstated kind
 * is told by its name, as are those of files from before Cube 4.2. */
enum region_kind scorep_region_kind(const char *paradigm, const char *role, const char *name);

#endif
