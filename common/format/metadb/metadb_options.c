#include "format/metadb/metadb_options.h"

#include "format/metadb/value_columns.h"

struct metadb_options emitdb_options = {.statistics = DB_SUM};
static struct string_list statistics;

static const struct flag flags[] = {
    {'M', "metric", "LIST", FLAG_LIST, &statistics,
     "add statistics: none, sum (default), normal, extrema, stats"},
    {0, "title", "TITLE", FLAG_TEXT, &emitdb_options.title,
     "name the database (default: the program)"},
    {0, "no-source", NULL, FLAG_SWITCH, &emitdb_options.leaves_out_sources, "copy no source files"},
    {0},
};

static bool check(struct error *error) {
    for (size_t i = 0; i < statistics.count; i++) {
        if (!db_statistics_parse(statistics.items[i], &emitdb_options.statistics, error))
            return fail_in(error, "-M");
    }
    return true;
}

struct flag_set emitdb_flags = {.owner = "hpc-emitdb", .flags = flags, .check = check};
