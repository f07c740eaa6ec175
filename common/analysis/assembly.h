/* The instructions of some functions, each with its cost, its loops and its source line. An inlined
 * function's are those of all its copies that have cost. The listing owns its parts. */
#ifndef ANALYSIS_ASSEMBLY_H
#define ANALYSIS_ASSEMBLY_H

#include "analysis/metric_costs.h"
#include "structure/disassembly.h"
#include "structure/resolver.h"

struct assembly_row {
    struct place place; /* the innermost function, inlined or not, and the instruction's line */
    const char *host;   /* the called function that holds it */
    const char *address, *text;
    const char *loops; /* their lines or addresses from the outermost, as in "796 > 812"; or "" */
    uint32_t loop_depth;
    /* Of its innermost loop, from 1, if the function has several for that line; or else NaN. */
    double copy;
    const char
        *copy_kind;     /* of its block: "vector", "integer vector", "scalar", "ordered sum", "" */
    double vector_bits; /* likewise; NaN for none, and for SVE */
    uint32_t loop;      /* the scope of that loop, or 0 */
    double exclusive, inclusive, percent; /* NaN without cost; the percentage is exclusive */
};

struct assembly {
    ARRAY(struct assembly_row) rows; /* by module and address */
    struct scopes scopes;
    struct frames frames;
    struct disassembly disassembly;
};

/* The name of the metric to show if the user names none: for GPU code, whose instructions have no
 * time, that of the PC samples. Otherwise NULL. */
const char *assembly_usual_metric(const struct run *run, const char *function);

/* If some function has exactly the name `function`, others that merely match it are left out.
 * `options` says where binaries are. Free the listing also after a failure. */
bool assembly_make(struct assembly *assembly, struct metric_costs *costs, const char *function,
                   const struct resolver_options *options, struct error *error);
void assembly_free(struct assembly *assembly);

#endif
