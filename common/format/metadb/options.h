/* The options of hpc-emitdb that hpc-prof takes too. */
#ifndef FORMAT_METADB_OPTIONS_H
#define FORMAT_METADB_OPTIONS_H

#include "format/metadb/database.h"

extern struct database_options emitdb_options;
extern struct flag_set emitdb_flags;

#endif
