/* The traces of a database directory. The *.hpctrace files get distinct names, and appear together;
 * they replace the database of an earlier run, whose ids would not fit them. The directory owns its
 * files. */
#ifndef DATABASE_TRACE_DIRECTORY_H
#define DATABASE_TRACE_DIRECTORY_H

#include "base/names.h"
#include "base/output.h"
#include "cct/profile.h"
#include "format/database_files.h"

struct trace_directory {
    char *path; /* absolute */
    struct database_files earlier;
    struct names names;
    ARRAY(uint32_t) uses;   /* by name */
    struct staging staging; /* of the new *.hpctrace files */
};

/* Creates the directory. Fails for one with measurements. Free it also after a failure. */
bool trace_directory_open(struct trace_directory *directory, const char *path, struct error *error);

/* Fails if this input is one of the files to be replaced. */
bool trace_directory_check_input(const struct trace_directory *directory, const char *input,
                                 struct error *error);

/* Chooses the name for the rewritten copy of an input. The caller frees it. hpcviewer finds rank
 * and thread from the end of a name, so a repeated one changes at its start.
 */
char *trace_directory_name(struct trace_directory *directory, const struct profile *profile);

/* Removes the earlier database, and gives the written files their names. */
bool trace_directory_commit(struct trace_directory *directory, struct error *error);

void trace_directory_free(struct trace_directory *directory);

#endif
