/* Reads a database of the legacy hpcprof: experiment.xml 2.0 to 2.2 and the files beside it. */
#ifndef FORMAT_EXPERIMENT_READ_XML_READER_H
#define FORMAT_EXPERIMENT_READ_XML_READER_H

#include "format/input_format.h"

extern const struct input_format experiment_format;

#endif
