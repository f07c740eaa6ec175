/* Gives the kernel's records of a recording in order of time, and perf's own to its header. perf
 * copies each CPU's buffer in turn, and marks the end of each round. No later record is older than
 * those of the round before the last, so only two rounds are ever in memory. Private to the codec.
 */
#ifndef FORMAT_PERF_DATA_RECORD_QUEUE_H
#define FORMAT_PERF_DATA_RECORD_QUEUE_H

#include "format/perf/data/recording_header.h"
#include "format/perf/perf.h"

/* The record lasts only as long as the call. */
typedef bool perf_record_visitor(void *argument, const struct perf_record *record,
                                 struct error *error);

/* Reads one file, directory or pipe; the input's slices are left to the caller. If it ends within
 * a record, the header says that it is cut. */
bool perf_visit_records(const struct perf_input *input, struct perf_header *header,
                        perf_record_visitor *visit, void *argument, struct error *error);

#endif
