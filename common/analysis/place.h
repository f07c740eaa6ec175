/* What a row of a report stands for. The strings are borrowed, and "" where nothing is known. */
#ifndef ANALYSIS_PLACE_H
#define ANALYSIS_PLACE_H

#include <stdbool.h>
#include <stdint.h>

struct place {
    const char *name, *file, *module;
    const char *caller;   /* of a call: the function that makes it; otherwise NULL */
    const char *instance; /* of a kernel: the word that tells it from its template's others */
    /* Of own code: the library call that takes most of its exclusive cost, and how much; or NULL.
     */
    const char *library_call;
    double library_percent;
    uint64_t address;  /* of a loop without source; otherwise 0 */
    uint32_t line;     /* or 0 */
    uint32_t function; /* that it is or lies in, by its id in the run; or 0 */
    uint32_t parent;   /* the earlier row that it hangs from, or 0 */
    uint32_t depth;    /* the number of rows above it */
    uint8_t activity;  /* of a call path or a call; of other rows, that of their first context */
    bool is_inlined;   /* every copy of it is */
    bool is_loop;
    bool is_line; /* in a call tree */
};

static inline struct place place_named(const char *name) {
    return (struct place){.name = name, .file = "", .module = ""};
}

#endif
