/* Knows functions again from one run to the next, across rebuilds and whatever named them: a
 * structure file, a database or the binary's symbols. Functions match by their lasting names.
 * Namesakes that one run has in two places stay apart. Two names are aliases if they lie at one
 * address of an unchanged module, or if they differ by a prefix such as "__" and no run has both.
 * A zeroed struct is ready, and owns its parts. */
#ifndef ANALYSIS_COMPARE_FUNCTION_MATCH_H
#define ANALYSIS_COMPARE_FUNCTION_MATCH_H

#include "analysis/run.h"

struct known_function {
    uint32_t name, module, file; /* lasting names */
    uint32_t next_namesake;
    uint32_t alias_of;     /* or 0 */
    uint32_t first_run;    /* runs count from 1 */
    uint32_t last_run;     /* the latest that has it */
    uint32_t claiming_run; /* the latest that has its own code, and not only a copy or a wrapper */
    bool is_nameless;
    bool is_in_use; /* a run has been given its id, so it can no longer become an alias */
};

struct function_match {
    ARRAY(struct known_function) known; /* by id; 0 is no function */
    struct names names;
    struct id_map by_name, by_plain_name, by_address;
    struct id_map entries;         /* from a module and a symbol to a hash of its address */
    struct id_map rebuilt_modules; /* those in which a symbol has moved */
    uint32_t run_count;
};

/* Takes in a run, and gives an id for each of its functions. The caller frees the array. Aliases
 * are found best among runs that are all taken in before the first function_match_apply(). */
uint32_t *function_match_add(struct function_match *match, const struct run *run);

/* Makes the ids final, renames the run's functions, and joins those that have one id. With
 * `hides_measurement`, the measuring libraries' functions are frames no more. */
void function_match_apply(struct function_match *match, struct run *run, uint32_t *ids,
                          bool hides_measurement);

void function_match_free(struct function_match *match);

#endif
