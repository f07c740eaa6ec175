#include "format/nsys/nsys_tables.h"

#include "base/buffer.h"
#include "base/lines.h"

#include <sys/stat.h>

static bool fail_as_sqlite(sqlite3 *file, struct error *error) {
    int code = sqlite3_errcode(file);
    bool is_damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    return fail(error, "%s%s", is_damaged ? "cut short or damaged: " : "", sqlite3_errmsg(file));
}

/* SQLite takes zeros for what the last page lacks. In the header, 1 stands for 65,536 bytes. */
static bool has_whole_pages(const char *path, struct bytes start, struct error *error) {
    const size_t page_size_at = 16;
    off_t page_size = start.size >= page_size_at + 2 ? load_be16(start.data + page_size_at) : 0;
    struct stat status;
    return (page_size && stat(path, &status) == 0 &&
            status.st_size % (page_size == 1 ? 1 << 16 : page_size) == 0) ||
           fail(error, "cut short or damaged: it ends within a page");
}

bool nsys_open(sqlite3 **file, const char *path, struct bytes start, struct error *error) {
    if (!has_whole_pages(path, start, error))
        return false;
    struct buffer uri = {0};
    buffer_add_text(&uri, "file:");
    for (const char *at = path; *at; at++)
        buffer_printf(&uri, "%%%02x", (unsigned char)*at);
    buffer_add_text(&uri, "?immutable=1");
    int status =
        sqlite3_open_v2(buffer_text(&uri), file,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    array_free(&uri);
    if (status == SQLITE_OK)
        status = sqlite3_exec(*file,
                              "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; "
                              "SELECT count(*) FROM sqlite_master",
                              NULL, NULL, NULL);
    return status == SQLITE_OK || fail_as_sqlite(*file, error);
}

/* A view, which could compute for ever, does not count. */
bool nsys_has_table(sqlite3 *file, const char *name) {
    return sqlite3_table_column_metadata(file, NULL, name, NULL, NULL, NULL, NULL, NULL, NULL) ==
           SQLITE_OK;
}

static bool has_column(sqlite3 *file, const char *table, const char *column) {
    return sqlite3_table_column_metadata(file, NULL, table, column, NULL, NULL, NULL, NULL, NULL) ==
           SQLITE_OK;
}

/* The caller frees it. */
static char *spell_query(sqlite3 *file, const struct nsys_table *table) {
    struct buffer query = {0};
    struct bytes rest = bytes_of_string(table->columns);
    for (struct bytes word = take_word(&rest); word.size; word = take_word(&rest)) {
        bool is_optional = take_suffix(&word, "?");
        char *column = copy_bytes(word.data, word.size);
        buffer_add_text(&query, query.count ? ", " : "SELECT ");
        if (is_optional && !has_column(file, table->name, column))
            buffer_add_text(&query, "NULL");
        else
            buffer_printf(&query, "[%s]", column);
        free(column);
    }
    buffer_printf(&query, " FROM %s", table->name);
    if (table->order)
        buffer_printf(&query, " ORDER BY %s", table->order);
    return buffer_text(&query);
}

bool nsys_read_table(sqlite3 *file, const struct nsys_table *table, void *argument,
                     struct error *error) {
    if (!nsys_has_table(file, table->name))
        return true;
    char *query = spell_query(file, table);
    sqlite3_stmt *row = NULL;
    bool done =
        sqlite3_prepare_v2(file, query, -1, &row, NULL) == SQLITE_OK || fail_as_sqlite(file, error);
    for (int status; done && (status = sqlite3_step(row)) != SQLITE_DONE;)
        done = status == SQLITE_ROW ? table->read_row(argument, row, error)
                                    : fail_as_sqlite(file, error);
    sqlite3_finalize(row);
    free(query);
    return done || fail_in(error, "table %s", table->name);
}
