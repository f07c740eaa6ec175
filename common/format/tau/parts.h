/* What the parts of the TAU codec share; private to it. */
#ifndef FORMAT_TAU_PARTS_H
#define FORMAT_TAU_PARTS_H

#include "base/id_map.h"
#include "base/lines.h"
#include "format/tau/tau.h"

#define FUNCTION_TABLE "profile.ftab"
#define COUNTER_TABLE "profile.ctab"

enum tau_measure {
    TAU_COST, /* time, or a hardware counter */
    TAU_CALLS,
    TAU_MEASURES,
};

enum tau_frame_kind {
    TAU_TIMER,
    TAU_SAMPLE,  /* its time is also in the timer that was running */
    TAU_UNWOUND, /* a caller of a sample, below that timer */
    TAU_HEADING, /* stands above samples, and adds nothing */
};

/* What one name in a row stands for. */
struct tau_frame {
    uint32_t scope;
    uint32_t line_scope; /* the line of a sample or of its caller, or 0 */
    enum tau_frame_kind kind;
};

/* What the rows say of one context of the tree of paths. */
struct tau_row {
    double own[TAU_MEASURES];   /* Excl and Calls */
    double below[TAU_MEASURES]; /* Incl - Excl and Subrs */
    double sampled;             /* of a timer: the cost of its samples */
    uint32_t depth;
    enum tau_frame_kind kind;
    bool is_stated; /* not merely the start of a longer path */
};

/* profile.ftab or profile.ctab. */
struct tau_table {
    char *path; /* that it was read from; NULL if none has been */
    struct names names;
    struct id_map ids; /* from the profile's number to a name */
    bool is_inline;    /* the profile being read has given the names itself */
};

/* It lives from file to file, so that names and tables are parsed once. */
struct tau_reader {
    struct decoded *decoded;
    struct profile *profile;
    const char *path;
    struct lines lines;
    bool is_1997;
    bool is_repeat; /* a further MULTI__ file of the profile, in which only the costs are new */
    char *metric;   /* the name of the costs, with their unit */

    struct names frame_names;
    ARRAY(struct tau_frame) frames; /* by the id of the name */
    struct cct paths;               /* as the rows spell them; a flat row lies below the root */
    ARRAY(struct tau_row) rows;     /* by context of `paths` */
    struct tau_table functions, counters;
};

/* The attributes of a profile that say whose it is. */
enum tau_metadata {
    TAU_PID,
    TAU_HOST,
    TAU_EXECUTABLE,
    TAU_METADATA,
};

extern const char *const tau_metadata_names[TAU_METADATA];

/* profile_header.c. The reader belongs to `decoded`. */
struct tau_reader *tau_reader_of(struct decoded *decoded, const char *path);
void tau_set_metadata(struct profile *profile, enum tau_metadata which, const char *value);

/* Reads the text of one file into a new profile, or with `is_repeat` into the last. */
bool tau_read_profile(struct tau_reader *reader, struct bytes text, bool is_repeat,
                      struct error *error);

/* Whether the line is "N TITLE", with which a section starts. */
static inline bool tau_is_section(struct bytes line, const char *title, uint64_t *count) {
    return take_count(&line, count) && bytes_are(bytes_trim(line), title);
}

/* rows.c: reads the timers into `paths` and `rows`. */
bool tau_read_rows(struct tau_reader *reader, uint64_t count, struct error *error);

static inline uint32_t tau_extend_path(struct tau_reader *reader, uint32_t path, uint32_t scope,
                                       enum tau_frame_kind kind) {
    uint32_t longer = cct_child(&reader->paths, path, scope);
    if (longer == reader->rows.count)
        array_push(&reader->rows,
                   (struct tau_row){.depth = reader->rows.items[path].depth + 1, .kind = kind});
    return longer;
}

/* placement.c: leaves each flat row with only what no call path holds. Returns the most timers that
 * a path has. */
uint32_t tau_remove_overlap(struct tau_reader *reader);

/* placement.c: makes contexts and values of the rows. */
bool tau_place_rows(struct tau_reader *reader, struct error *error);

/* data.c: reads all that follows the timers. */
bool tau_read_data(struct tau_reader *reader, struct error *error);

/* name_files.c. Loading reads profile.ftab or profile.ctab, if it is there and not yet known. */
bool tau_load_table(struct tau_reader *reader, struct tau_table *table, struct error *error);
void tau_free_table(struct tau_table *table);

/* Adds a line of profile.ctab, ID "NAME". False if it is not that. */
bool tau_read_counter(struct tau_table *table, struct bytes line);

/* The name of a function or counter, which the caller frees. */
char *tau_table_name(struct tau_reader *reader, struct tau_table *table, uint64_t number);

/* Takes a word, or a name in quotes with \" and \\ in it. False if there is none. */
bool tau_take_name(struct bytes *text, struct buffer *name);

#endif
