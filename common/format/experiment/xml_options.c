#include "format/experiment/xml_options.h"

#include "base/text.h"

struct experiment_options emitxml_options;
static struct string_list column_lists;

static const struct flag flags[] = {
    {'M', "metric", "COLUMNS", FLAG_LIST, &column_lists,
     "sum (default), stats, percent-cfvar or thread, with commas between"},
    {0, "metric-db", NULL, FLAG_SWITCH, &emitxml_options.writes_metric_db,
     "write each profile's costs to a *.metric-db file"},
    {0, "prune", "PERCENT", FLAG_NUMBER, &emitxml_options.prune_percent,
     "leave out what costs less than this share (default: keep all)"},
    {0, "title", "TITLE", FLAG_TEXT, &emitxml_options.title,
     "name the database (default: the program)"},
    {0, "no-source", NULL, FLAG_SWITCH, &emitxml_options.skips_sources, "copy no source files"},
    {0},
};

static bool add_columns(const char *list, struct error *error) {
    static const char *const words[] = {"sum", "stats", "percent-cfvar", "thread"};
    static const unsigned columns[] = {XML_SUM, XML_SUM | XML_STATISTICS,
                                       XML_SUM | XML_PERCENT_CFVAR, XML_THREADS};
    char *copy = copy_string(list);
    bool done = true;
    for (char *rest = copy; done && rest;) {
        const char *word = strsep(&rest, ",");
        int found = text_find(words, LENGTH(words), word);
        if (found < 0)
            done = fail(error, "-M takes sum, stats, percent-cfvar or thread, not '%s'", word);
        else
            emitxml_options.columns |= columns[found];
    }
    free(copy);
    return done;
}

static bool check(struct error *error) {
    for (size_t i = 0; i < column_lists.count; i++) {
        if (!add_columns(column_lists.items[i], error))
            return false;
    }
    if (!emitxml_options.columns)
        emitxml_options.columns = XML_SUM;
    return emitxml_options.prune_percent <= 100 ||
           fail(error, "--prune takes a percentage from 0 to 100");
}

struct flag_set emitxml_flags = {.owner = "hpc-emitxml", .flags = flags, .check = check};
