/* libhpcprobe: exact calls and times per thread and call path, for C and C++. See hpcprobe(3).
 * The library copies every string that it is given, and owns everything that it returns. Any
 * thread may call any function. */
#ifndef HPCPROBE_H
#define HPCPROBE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* A region is known by its name, and keeps the place given first. `file` may be NULL. */
typedef struct hpcprobe_region hpcprobe_region;
hpcprobe_region *hpcprobe_region_named(const char *name, const char *file, int line);

void hpcprobe_begin(hpcprobe_region *region);
void hpcprobe_begin_count(hpcprobe_region *region); /* reads no clock */
void hpcprobe_end(hpcprobe_region *region);

#define HPCPROBE_BEGIN(name) hpcprobe_begin(HPCPROBE_REGION(name))
#define HPCPROBE_BEGIN_COUNT(name) hpcprobe_begin_count(HPCPROBE_REGION(name))
#define HPCPROBE_END(name) hpcprobe_end(HPCPROBE_REGION(name))

/* Declarations: the region lasts until the enclosing block is left. */
#define HPCPROBE_SCOPE(name) HPCPROBE_SCOPE_(hpcprobe_scope_begin, name, __COUNTER__)
#define HPCPROBE_SCOPE_COUNT(name) HPCPROBE_SCOPE_(hpcprobe_scope_begin_count, name, __COUNTER__)

/* The region of that name, placed here. A literal is looked up only once. */
#define HPCPROBE_REGION(name)                                                                      \
    __extension__({                                                                                \
        static hpcprobe_region *hpcprobe_kept_;                                                    \
        hpcprobe_region *hpcprobe_found_ = __atomic_load_n(&hpcprobe_kept_, __ATOMIC_ACQUIRE);     \
        if (!hpcprobe_found_) {                                                                    \
            hpcprobe_found_ = hpcprobe_region_named(name, __FILE__, __LINE__);                     \
            if (__builtin_constant_p(name))                                                        \
                __atomic_store_n(&hpcprobe_kept_, hpcprobe_found_, __ATOMIC_RELEASE);              \
        }                                                                                          \
        hpcprobe_found_;                                                                           \
    })

enum hpcprobe_standard_event {
    HPCPROBE_COND_WAIT,
    HPCPROBE_COND_SIGNAL,
    HPCPROBE_COND_BROADCAST,
    HPCPROBE_GLOBAL_PTR_READ,
    HPCPROBE_GLOBAL_PTR_WRITE,
    HPCPROBE_SYNC_Q_WRITE,
    HPCPROBE_SYNC_Q_READ,
    HPCPROBE_SYNC_Q_WAIT_AND_COPY,
    HPCPROBE_THREAD_CREATE,
    HPCPROBE_THREAD_SUSPEND,
    HPCPROBE_THREAD_RESUME,
    HPCPROBE_THREAD_JOIN,
    HPCPROBE_CSEM_WAIT,
    HPCPROBE_CSEM_INCR,
    HPCPROBE_SYNC_READ,
    HPCPROBE_SYNC_WRITE,
    HPCPROBE_MUTEX_LOCK,
    HPCPROBE_MUTEX_UNLOCK,
    HPCPROBE_STANDARD_EVENTS
};

/* The id of the event with that name, which is registered if it is new; or -1. */
int hpcprobe_event(const char *name);

/* Everything below returns 0, or -1 if it did nothing. */

int hpcprobe_aggregate(const void *address, const char *container, const char *type,
                       const char *variable, uint64_t elements, unsigned dimension, uint64_t size);
int hpcprobe_aggregate_count(const void *address, int event, uint64_t amount);
int hpcprobe_aggregate_forget(const void *address); /* its counts so far are kept */

int hpcprobe_set_node(int node);
int hpcprobe_set_context(int context);

/* Writes the profiles of all threads as they stand. Measuring goes on. */
int hpcprobe_write(void);

/* The rest serves the scope macros. */
hpcprobe_region *hpcprobe_scope_begin(hpcprobe_region *region, void *return_address);
hpcprobe_region *hpcprobe_scope_begin_count(hpcprobe_region *region, void *return_address);
void hpcprobe_scope_end(hpcprobe_region *const *region);

#define HPCPROBE_JOIN_(first, second) first##second
#define HPCPROBE_SCOPE_(begin, name, number)                                                       \
    hpcprobe_region *const HPCPROBE_JOIN_(hpcprobe_scope_, number)                                 \
        __attribute__((cleanup(hpcprobe_scope_end), unused)) =                                     \
            begin(HPCPROBE_REGION(name), __builtin_return_address(0))

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
