/* Finds the code that answers for a loss which is spread over the contexts of a tree. */
#ifndef ANALYSIS_DIAGNOSIS_CAUSES_H
#define ANALYSIS_DIAGNOSIS_CAUSES_H

#include "analysis/diagnosis/inquiry.h"
#include "analysis/timeline/blame_sweep.h"

#define NO_RANK UINT32_MAX

enum {
    MOST_CAUSES = 3
};

/* Seconds of a typical thread. It owns its arrays. */
struct loss {
    double *seconds;    /* by context */
    struct vote *ranks; /* by context: the rank that is waited for there */
};

struct loss loss_make(const struct inquiry *inquiry);
double loss_total(const struct inquiry *inquiry, const struct loss *loss);
void loss_free(struct loss *loss);

struct found_cause {
    struct cause cause; /* without a function, if the loss lies in no one of them */
    uint32_t frame;     /* one of the inquiry's paths, where that function has most; or 0 */
    bool has_callees;   /* the loss lies in what that frame calls */
    double seconds;
    uint32_t rank;      /* that is waited for, or NO_RANK if it is not always one */
    bool is_in_library; /* a good part of the loss lies in libraries that it calls */
    bool is_region;     /* the frame is an OpenMP construct in that function */
    const char *caller; /* if the function does no harm for its other callers; or NULL */
};

/* A cause borrows the run's names, or those of this struct, which has to be freed. */
struct causes {
    struct found_cause items[MOST_CAUSES];
    size_t count;
    struct names names;
};

/* There are none if the whole loss is under `least`. */
struct causes causes_find(const struct inquiry *inquiry, const struct loss *loss, double least);

static inline void causes_free(struct causes *causes) {
    names_free(&causes->names);
}

/* Whether the loss at a context is a part of the cause's. */
bool cause_covers(const struct inquiry *inquiry, const struct found_cause *cause, uint32_t context);

#endif
