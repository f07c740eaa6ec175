/* Which files in a directory are a database's, of either generation: those that hpcprof, hpcviewer
 * or our commands wrote. Anything else, at any depth, is a user's and is never removed. */
#ifndef FORMAT_DATABASE_FILES_H
#define FORMAT_DATABASE_FILES_H

#include "stream/dataset.h"

#include <sys/types.h>

enum database_file_kind {
    DATABASE_FILE_MAIN, /* experiment.xml or meta.db, which gives the others their meaning */
    DATABASE_FILE_TRACEDB,
    DATABASE_FILE_HPCTRACE,
    DATABASE_FILE_VALUES,
    DATABASE_FILE_TEXT, /* this and the next are a database's only beside a main file */
    DATABASE_FILE_FOLDER,
};

struct database_file {
    char *path;
    enum database_file_kind kind;
    ino_t inode;
};

struct database_files {
    ARRAY(struct database_file) files; /* a folder comes before what it holds */
    char *foreign;                     /* the path of a user's file, or NULL if there is none */
    bool has_main_file;
};

/* A directory that does not exist has none. One with profiles is refused, as its traces are not a
 * database's, and so is one in which a user has edited a source's copy or another text. Free the
 * list also after a failure. */
bool database_files_list(const char *directory, struct database_files *list, struct error *error);

/* Removes the listed files that have not been replaced since, the main file first, so that the
 * database of the stream that `dataset` was read from has none of an earlier run. The traces that
 * hpc-trace-rewrite wrote for that stream stay; if there are others in their place, this fails and
 * removes nothing. With a NULL dataset all files go. */
bool database_files_remove(const struct database_files *list, const struct dataset *dataset,
                           struct error *error);

void database_files_free(struct database_files *list);

#endif
