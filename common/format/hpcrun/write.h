/* Writes a merged stream, before or after hpc-overlay, as one .hpcrun profile whose costs are the
 * sums over all profiles: of version 03.00, or with hundreds of metrics of version 04.00. */
#ifndef FORMAT_HPCRUN_WRITE_H
#define FORMAT_HPCRUN_WRITE_H

#include "base/output.h"
#include "stream/reader.h"

/* Reads to the end of the stream, which fills `dataset`. The caller commits the output. */
bool hpcrun_write(struct stream_reader *reader, const struct dataset *dataset,
                  struct output *output, struct error *error);

#endif
