#include "database/metadb_options.h"

#include "format/metadb/write/value_columns.h"

static bool check(struct flag_set *set, struct error *error) {
    struct metadb_options *options = (struct metadb_options *)set;
    for (size_t i = 0; i < options->statistics_lists.count; i++) {
        if (!db_statistics_parse(options->statistics_lists.items[i], &options->statistics, error))
            return fail_in(error, "-M");
    }
    return true;
}

void metadb_options_init(struct metadb_options *options) {
    options->statistics = DB_SUM;
    partial_options_init(&options->partial);
    const struct flag flags[] = {
        {'M', "metric", "LIST", FLAG_LIST, &options->statistics_lists,
         "add statistics: none, sum (default), normal, extrema, stats"},
        {0, "title", "TITLE", FLAG_TEXT, &options->title,
         "name the database (default: the program)"},
        {0, "no-source", NULL, FLAG_SWITCH, &options->leaves_out_sources, "copy no source files"},
        {0},
    };
    flag_set_init(&options->flags, "hpc-emitdb", flags, check);
}
