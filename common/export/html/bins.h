/* The own cost of each stack by rank, from which the page adds up any part of the flame graph.
 * Where that takes too much room, neighbouring ranks share a bin. The bins borrow the sheet. */
#ifndef EXPORT_HTML_BINS_H
#define EXPORT_HTML_BINS_H

#include "export/html/sheet.h"

struct binned_cost {
    uint32_t stack, column; /* the former is its position in the page */
    double self;
};

struct binning {
    const struct sheet *stacks;
    const struct columns *columns;
    size_t room;
    size_t size;                     /* the sets in a bin */
    size_t sets;                     /* that have been added */
    ARRAY(struct binned_cost) costs; /* bin after bin */
    ARRAY(size_t) starts;            /* by bin: of its costs */
    struct row_index positions;      /* in `costs`, by stack and column; any may be out of date */
};

void bins_init(struct binning *binning, const struct sheet *stacks, size_t room);

/* Takes the costs of the stacks in the next set of threads. */
void bins_add_set(struct binning *binning, const struct row_sums *sums);

/* Puts the member "bins". */
void bins_put(const struct binning *binning, struct web_page *page);
void bins_free(struct binning *binning);

#endif
