/* Memory straight from the kernel, released all at once. The hooks cannot use malloc: they run in
 * signal handlers, and inside a program's own instrumented malloc. A zeroed arena is empty. */
#ifndef PROBE_ARENA_H
#define PROBE_ARENA_H

#include <stddef.h>

struct arena {
    struct arena_block *newest;
};

/* Zeroed memory, or NULL. */
void *arena_take(struct arena *arena, size_t size);
char *arena_copy(struct arena *arena, const char *text);

/* The arena itself may lie in the memory that it releases. */
void arena_release(struct arena *arena);

#endif
