#include "read/formats.h"

#include "format/cube/cube.h"
#include "format/experiment/read/xml_reader.h"
#include "format/hpcrun/hpcrun.h"
#include "format/metadb/read/metadb_reader.h"
#include "format/nsys/nsys.h"
#include "format/otf2/otf2.h"
#include "format/perf/perf.h"
#include "format/tau/tau.h"
#include "format/trace_event/trace_event.h"

/* The first that fits counts. Folded stacks come last, since many a line ends with a number. */
const struct input_format *const input_formats[] = {
    &metadb_format,      &experiment_format,
    &cube_format,        &otf2_format,
    &hpcrun_format,      &hpcrun_flat_format,
    &tau_format,         &tau_merged_format,
    &hpcrecord_format,   &nsys_format,
    &trace_event_format, &perf_script_format,
    &folded_format,      NULL,
};

const struct input_format *format_by_contents(struct bytes contents, bool is_database) {
    for (size_t i = 0; input_formats[i]; i++) {
        if ((input_formats[i]->main_name != NULL) == is_database &&
            input_formats[i]->recognizes(contents))
            return input_formats[i];
    }
    return NULL;
}
