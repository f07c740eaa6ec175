/* One table per tool gives both option parsing and --help. Every tool also gets -h, -V, -q and -v.
 * Bad usage ends the process with status 2. */
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include "base/message.h"
#include "base/string_list.h"

enum flag_type {
    FLAG_SWITCH, /* bool; takes no argument */
    FLAG_TEXT,   /* const char *, which points into argv */
    FLAG_LIST,   /* struct string_list; repeatable */
    FLAG_COUNT,  /* unsigned */
    FLAG_JOBS,   /* unsigned, at least 1; preset to the number of CPUs */
    FLAG_NUMBER, /* double, not negative */
    FLAG_CHOICE, /* int: the position of the word in an `argument` such as "xml|metadb" */
};

struct flag {
    char letter; /* or 0 */
    const char *name;
    const char *argument; /* as --help shows it; NULL for a switch */
    enum flag_type type;
    void *target;
    const char *help;
};

#define JOBS_FLAG(target)                                                                          \
    { 'j', "jobs", "N", FLAG_JOBS, (target), "use N threads (default: one for each CPU)" }

struct command {
    const char *name;
    const char *operands; /* such as "[STREAM...]" */
    const char *summary;
    const struct flag *flags; /* ends with a zeroed one */
    int failure_status;       /* of die(); 0 stands for EXIT_BAD_INPUT */
};

/* The arguments that are not options; they point into argv. */
struct operands {
    char *const *items;
    size_t count;
};

struct operands options_parse(const struct command *command, int argc, char **argv);

#endif
