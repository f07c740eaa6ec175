/* One table per tool gives both option parsing and --help. Every tool also gets -h, -V, -q and -v.
 * Bad usage ends the process with status 2; so does giving two values to an option that takes one.
 * The operands count as inputs for base/output_guard.h. */
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include "base/message.h"
#include "base/string_list.h"

enum flag_type {
    FLAG_SWITCH, /* bool; takes no argument */
    FLAG_TEXT,   /* const char *, which points into argv */
    FLAG_LIST,   /* struct string_list; repeatable */
    FLAG_INPUTS, /* a FLAG_LIST of files that are read, so that no output may replace them */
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

/* Another spelling of a flag, which may fix its value. */
struct flag_alias {
    char letter; /* or 0 */
    const char *name;
    const char *flag_name;
    const char *value; /* NULL: it takes an argument if the flag does */
};

struct given_flag {
    const struct flag *flag;
    const char *value; /* NULL for a switch */
};

/* The flags of a filter that other commands take too, to check them and pass them on to it. It is
 * the first member of the struct that receives their values, which must not move. */
struct flag_set;

/* Runs after parsing, and opens no file. */
typedef bool flag_checker(struct flag_set *set, struct error *error);

struct flag_set {
    const char *owner;        /* the command whose page describes them */
    const struct flag *flags; /* ends with a zeroed one */
    flag_checker *check;      /* or NULL */
    ARRAY(struct given_flag) given;
};

/* Copies the flags, for as long as the process lasts. */
void flag_set_init(struct flag_set *set, const char *owner, const struct flag *flags,
                   flag_checker *check);

struct command {
    const char *name;
    const char *operands; /* such as "[STREAM...]" */
    const char *summary;
    const struct flag *leading_flags; /* made at run time, or NULL */
    const struct flag *flags;         /* each list ends with a zeroed one */
    /* Ends with NULL. A name or letter in `flags` hides the same one in a set. A name that is in
     * several sets goes to all of them. */
    struct flag_set *const *sets;
    struct flag_set *const *alternatives; /* more sets, of which the command checks those it uses */
    const struct flag_alias *aliases;     /* ends with a zeroed one */
    int failure_status;                   /* of die(); 0 stands for EXIT_BAD_INPUT */
    bool takes_verbosity_level;           /* -v may have a number, as in hpcprof; 0 cancels it */
    bool runs_a_program; /* so its options end at the first operand, whose own follow */
};

#define FLAG_SETS(...) ((struct flag_set *const[]){__VA_ARGS__, NULL})

/* The arguments that are not options; they point into argv. */
struct operands {
    char *const *items;
    size_t count;
};

struct operands options_parse(const struct command *command, int argc, char **argv);

/* Stores an argument in the flag's target. Fails if it is not of the flag's type. */
bool flag_parse(const struct flag *flag, const char *text, struct error *error);

/* NULL if the set has no such flag. */
const struct flag *flag_set_find(const struct flag_set *set, const char *name);

/* As if the flag, which the set must have, had been on the command line. `value` is borrowed. */
void flag_set_give(struct flag_set *set, const char *name, const char *value);

/* These append what was given, as words for the owner's command line. */
void flag_set_add_words(const struct flag_set *set, struct string_list *words);
void given_flag_add_words(const struct given_flag *given, struct string_list *words);

#endif
