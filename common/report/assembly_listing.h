/* The listing of hpc-report --asm, as text, CSV or JSON. */
#ifndef REPORT_ASSEMBLY_LISTING_H
#define REPORT_ASSEMBLY_LISTING_H

#include "analysis/assembly.h"
#include "report/printer.h"

/* `most`, unless 0, keeps only that many of the costliest instructions. */
bool report_assembly(struct printer *printer, struct metric_costs *costs, const char *function,
                     const struct resolver_options *options, size_t most, struct error *error);

#endif
