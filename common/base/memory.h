/* Allocation with checked sizes, and growable arrays. Running out of memory ends the process with
 * a message, so no caller tests for NULL. Everything is released with free(). */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define NEVER_NULL __attribute__((returns_nonnull))
#define ALWAYS_INLINE inline __attribute__((always_inline))

NEVER_NULL void *allocate(size_t count, size_t size); /* zeroed */
NEVER_NULL void *reallocate(void *memory, size_t count, size_t size);
NEVER_NULL char *copy_string(const char *text);
NEVER_NULL char *copy_bytes(const void *bytes, size_t length); /* adds a NUL */
NEVER_NULL char *format_string(const char *format, ...) PRINTF_LIKE(1);

/* Gives the system back the whole pages among bytes that will not be read again. */
void discard_pages(const void *bytes, size_t size);

/* Not zeroed. For a buffer that is filled at once: all of it gets huge pages, where other large
 * blocks get them only from the first boundary on. It may be reallocated. */
NEVER_NULL void *allocate_huge(size_t size);

/* A block of a megabyte or more goes back to the system when it is freed. Switch this on around a
 * library that fills and frees such a block over and over, and would pay for its pages each time.
 */
void recycle_large_blocks(bool is_wanted);

/* Frees *place and stores `text` there, which it then owns. */
void replace_string(char **place, char *text);

/* A zeroed ARRAY is empty. The macros evaluate `array`, a pointer, more than once. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

NEVER_NULL void *array_grow(void *items, size_t *capacity, size_t wanted, size_t size);

/* Makes room for `wanted` items in all. Afterwards items is not NULL. */
#define array_reserve(array, wanted)                                                               \
    ((void)((array)->items && (wanted) <= (array)->capacity                                        \
                ? (array)->items                                                                   \
                : ((array)->items = array_grow((array)->items, &(array)->capacity, (wanted),       \
                                               sizeof *(array)->items))))

#define array_push(array, ...)                                                                     \
    (array_reserve(array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__),     \
     (void)(array)->count++)

/* Lengthens the array to `wanted` items, the new ones zeroed. It never shortens. */
#define array_extend(array, wanted)                                                                \
    do {                                                                                           \
        size_t wanted_count = (wanted);                                                            \
        array_reserve(array, wanted_count);                                                        \
        if (wanted_count > (array)->count) {                                                       \
            memset((array)->items + (array)->count, 0,                                             \
                   (wanted_count - (array)->count) * sizeof *(array)->items);                      \
            (array)->count = wanted_count;                                                         \
        }                                                                                          \
    } while (0)

#define array_last(array) ((array)->items[(array)->count - 1])

#define array_sort(array, compare)                                                                 \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)   \
                        : (void)0)

#define array_free(array)                                                                          \
    (free((array)->items), (array)->items = NULL, (void)((array)->count = (array)->capacity = 0))

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int compare_u64(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

#endif
