/* For the formats of databases: whatever a reader accepts must be fit for a stream. */
#ifndef TESTS_FUZZ_DATABASES_H
#define TESTS_FUZZ_DATABASES_H

#include "streams.h"

#include "read/intake.h"

/* Reads the database whose files have been saved in the working directory. */
static inline void fuzz_database(const struct input_format *format) {
    struct input database = {copy_string(format->main_name), format, .run = "run",
                             .directory = "."};
    struct inputs inputs = {.databases = {&database, 1, 1}};
    struct intake_options options = {.jobs = 1, .skips_damaged = true};
    struct measurement whole = {.shard_count = 1};
    struct dataset dataset;
    struct error error;
    dataset_init(&dataset);
    struct stream_writer *writer = start_copy(&dataset, STAGES_OF_DATABASE, false);
    if (intake_run(&inputs, &options, &whole, &dataset, stream_writer_visitor, writer, &error))
        check_copy(writer);
    else
        stream_writer_abandon(writer);
    dataset_free(&dataset);
    free(database.path);
}

#endif
