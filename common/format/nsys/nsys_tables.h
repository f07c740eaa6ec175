/* Reads the tables of an SQLite file, whose columns differ from release to release. Nothing is ever
 * written, locked or created beside the file. */
#ifndef FORMAT_NSYS_NSYS_TABLES_H
#define FORMAT_NSYS_NSYS_TABLES_H

#include "base/bytes.h"
#include "base/error.h"

#include <sqlite3.h>

/* `start` is that of the file. Close it with sqlite3_close(), also after a failure. */
bool nsys_open(sqlite3 **file, const char *path, struct bytes start, struct error *error);

bool nsys_has_table(sqlite3 *file, const char *name);

struct nsys_table {
    const char *name;
    const char
        *columns;      /* parted by blanks; one that ends in "?" is NULL where the table lacks it */
    const char *order; /* for ORDER BY, or NULL */
    bool (*read_row)(void *argument, sqlite3_stmt *row, struct error *error);
};

/* A table without rows is not exported, so one that is absent counts as empty. */
bool nsys_read_table(sqlite3 *file, const struct nsys_table *table, void *argument,
                     struct error *error);

/* NULL gives 0, and empty text. */
static inline uint64_t row_number(sqlite3_stmt *row, int column) {
    return (uint64_t)sqlite3_column_int64(row, column);
}

static inline struct bytes row_text(sqlite3_stmt *row, int column) {
    const uint8_t *text = sqlite3_column_text(row, column);
    return text ? (struct bytes){text, (size_t)sqlite3_column_bytes(row, column)}
                : bytes_of_string("");
}

#endif
