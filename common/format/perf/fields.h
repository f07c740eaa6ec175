/* The two kinds of line in the output of `perf script`; private to its codec. The results point
 * into the line. */
#ifndef FORMAT_PERF_FIELDS_H
#define FORMAT_PERF_FIELDS_H

#include "base/lines.h"

/* COMMAND [PID/]TID [[CPU]] [MODE] [TIME:] [PERIOD] [EVENT:] REST */
struct perf_heading {
    struct bytes command, event, rest;
    uint32_t pid, tid;
    uint64_t period;
    bool has_time, has_period;
    bool is_sample; /* rather than a PERF_RECORD_ of something else */
};

/* ADDRESS [SYMBOL[+OFFSET]] [(MODULE)] */
struct perf_frame {
    struct bytes symbol, module; /* empty if unknown */
};

bool perf_parse_heading(struct bytes line, struct perf_heading *heading);
bool perf_parse_frame(struct bytes line, struct perf_frame *frame);

#endif
