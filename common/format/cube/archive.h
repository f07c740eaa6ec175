/* The tar file around a Cube profile, which may be gzipped. A zeroed archive is closed; it owns all
 * the bytes that it gives. */
#ifndef FORMAT_CUBE_ARCHIVE_H
#define FORMAT_CUBE_ARCHIVE_H

#include "base/file.h"
#include "base/names.h"

#define CUBE_ANCHOR "anchor.xml"

struct cube_archive {
    struct mapped_file file;
    struct buffer inflated;
    struct names names;
    ARRAY(struct bytes) members; /* by name; without data if there is none */
};

/* Whether these are the first bytes of a tar file that starts with a member of a Cube profile. */
bool cube_archive_recognizes(struct bytes start);

/* Errors name the file. Close the archive in any case. */
bool cube_archive_open(struct cube_archive *archive, const char *path, struct error *error);
void cube_archive_close(struct cube_archive *archive);

/* Its `data` is NULL if there is no such member. */
struct bytes cube_archive_member(const struct cube_archive *archive, const char *name);

/* Appends what one stream of zlib or gzip unpacks to. */
bool cube_inflate(struct bytes packed, struct buffer *unpacked, struct error *error);

/* If *contents are gzipped, unpacks them into `unpacked` and points there. */
bool cube_gunzip(struct bytes *contents, struct buffer *unpacked, struct error *error);

#endif
