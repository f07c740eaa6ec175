/* Numbered jobs on several threads, with few in memory at once and their results taken in order. */
#ifndef FORMAT_XML_BATCH_H
#define FORMAT_XML_BATCH_H

#include "base/error.h"

#include <stddef.h>

/* A slot is the caller's memory for one job at a time; it starts zeroed. */
struct batch {
    size_t count, slot_size;
    void *argument;
    bool (*run)(void *argument, void *slot, size_t job, struct error *error); /* on any thread */
    bool (*take)(void *argument, void *slot, size_t job, struct error *error);
    void (*free_slot)(void *slot);
};

/* Stops at the first failure. */
bool batch_run(const struct batch *batch, unsigned threads, struct error *error);

#endif
