/* The file that hpc-record leaves for one rank, in a directory that holds one run and no other. */
#ifndef DRIVER_RANK_FILE_H
#define DRIVER_RANK_FILE_H

#include "format/decoded.h"

struct rank_file {
    char *path; /* absolute; it lasts as long as the process */
    bool has_rank;
    uint32_t rank;
};

/* Takes the rank from the launcher's variables, and creates the directory and an empty file. Fails
 * if the directory has a file of this rank or of another job. */
bool rank_file_claim(struct rank_file *file, const char *directory, struct error *error);
void rank_file_abandon(const struct rank_file *file);

/* Replaces the empty file by a stream of the profiles, which it uses up. */
bool rank_file_write(const struct rank_file *file, struct decoded *decoded, struct error *error);

#endif
