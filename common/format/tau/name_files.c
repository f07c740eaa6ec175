/* profile.ftab and profile.ctab, which name the functions of 1997 and the counters of aggregates.
 */
#include "base/file.h"
#include "base/number.h"
#include "format/tau/parts.h"

#include <inttypes.h>

bool tau_take_name(struct bytes *text, struct buffer *name) {
    name->count = 0;
    *text = bytes_trim(*text);
    if (!take_prefix(text, "\"")) {
        struct bytes word = take_word(text);
        buffer_add(name, word.data, word.size);
        return word.size > 0;
    }
    while (text->size && text->data[0] != '"') {
        size_t escape = bytes_start_with(*text, "\\\"") || bytes_start_with(*text, "\\\\");
        buffer_add_u8(name, text->data[escape]);
        *text = bytes_from(*text, escape + 1);
    }
    return take_prefix(text, "\"");
}

/* TAG NAME, known by its position. A negative tag is an unused slot. */
static bool read_function(struct tau_table *table, struct bytes line, uint64_t position) {
    double tag;
    if (!parse_cost(take_word(&line), &tag))
        return false;
    if (tag >= 0)
        *id_map_place(&table->ids, position) = names_add_bytes(&table->names, bytes_trim(line));
    return true;
}

bool tau_read_counter(struct tau_table *table, struct bytes line) {
    struct buffer name = {0};
    uint64_t id;
    bool done = take_count(&line, &id) && tau_take_name(&line, &name) && line.size == 0;
    if (done)
        *id_map_place(&table->ids, id) = names_add_bytes(&table->names, buffer_bytes(&name));
    array_free(&name);
    return done;
}

static bool read_table(struct tau_table *table, bool has_functions, struct bytes text,
                       struct error *error) {
    struct lines lines = lines_over(text);
    struct bytes line;
    uint64_t count;
    if (has_functions)
        lines_next(&lines, &line); /* the name of a source file */
    if (!lines_next(&lines, &line) || !take_count(&line, &count))
        return fail(error, "the number of names is missing");
    for (uint64_t i = 0; i < count; i++) {
        if (!lines_next(&lines, &line))
            return fail(error, "cut short after %" PRIu64 " of its %" PRIu64 " names", i, count);
        if (has_functions ? !read_function(table, line, i) : !tau_read_counter(table, line))
            return fail_at_line(error, &lines, "expected a number and a name");
    }
    return true;
}

bool tau_load_table(struct tau_reader *reader, struct tau_table *table, struct error *error) {
    if (table->is_inline)
        return true;
    bool has_functions = table == &reader->functions;
    char *directory = path_directory(reader->path);
    char *path = path_join(directory, has_functions ? FUNCTION_TABLE : COUNTER_TABLE);
    bool has_directory = strcmp(reader->path, "-") != 0;
    bool done = true;
    if (!has_directory || !table->path || strcmp(table->path, path) != 0) {
        struct buffer text = {0};
        tau_free_table(table);
        if (has_directory && path_is_file(path))
            done = file_read(path, &text, error) &&
                   (read_table(table, has_functions, buffer_bytes(&text), error) ||
                    fail_in(error, "%s", path));
        if (has_directory && done)
            table->path = copy_string(path);
        array_free(&text);
    }
    free(path);
    free(directory);
    return done;
}

char *tau_table_name(struct tau_reader *reader, struct tau_table *table, uint64_t number) {
    uint32_t name = id_map_get(&table->ids, number);
    if (name)
        return copy_string(names_get(&table->names, name));
    bool is_function = table == &reader->functions;
    decoded_warn(reader->decoded,
                 is_function ? "functions that no profile.ftab beside it names are numbered"
                             : "counters that no profile.ctab beside it names are numbered");
    return format_string("%s %" PRIu64, is_function ? "function" : "counter", number);
}

void tau_free_table(struct tau_table *table) {
    free(table->path);
    names_free(&table->names);
    id_map_free(&table->ids);
    *table = (struct tau_table){0};
}
