#include "aggregate.h"

#include "guard.h"
#include "hpcprobe.h"

#include <stdatomic.h>

static const char *const standard_events[HPCPROBE_STANDARD_EVENTS] = {
    "cond_wait",        "cond_signal",    "cond_broadcast", "global_ptr_read",
    "global_ptr_write", "sync_q_write",   "sync_q_read",    "sync_q_wait_and_copy",
    "thread_create",    "thread_suspend", "thread_resume",  "thread_join",
    "csem_wait",        "csem_incr",      "sync_read",      "sync_write",
    "mutex_lock",       "mutex_unlock"};

/* An address, and the aggregate that lives there now. */
struct residence {
    struct trie_entry entry;
    struct aggregate *_Atomic aggregate;
};

struct trie events, aggregates;
static struct trie residences, names;
static atomic_int event_count;

bool aggregates_are_used(void) {
    return event_count > 0;
}

static int intern_event(struct arena *arena, const char *name) {
    struct counted_event model = {.id = event_count};
    struct counted_event *event =
        trie_intern(&events, arena, bytes_of_string(name), &model, sizeof model);
    if (event && event->id == event_count)
        event_count++;
    return event ? event->id : -1;
}

static bool add_standard_events(struct arena *arena) {
    while (event_count < HPCPROBE_STANDARD_EVENTS) {
        if (intern_event(arena, standard_events[event_count]) < 0)
            return false;
    }
    return true;
}

int hpcprobe_event(const char *name) {
    if (!name || !*name)
        return -1;
    const struct counted_event *event = trie_find(&events, bytes_of_string(name));
    if (event && event->id < event_count)
        return event->id;
    struct guard guard;
    struct arena *arena = guard_lock_tables(&guard);
    int id = add_standard_events(arena) ? intern_event(arena, name) : -1;
    guard_unlock_tables(&guard);
    return id;
}

/* The same object registered again, as in a loop, goes on counting where it was. */
static bool settle(struct arena *arena, const void *address, struct aggregate model) {
    uint64_t key[4 + AGGREGATE_NAMES] = {(uintptr_t)address, model.elements, model.dimension,
                                         model.size};
    for (size_t i = 0; i < AGGREGATE_NAMES; i++) {
        struct bytes text = bytes_of_string(model.names[i] ? model.names[i] : "");
        struct trie_entry *name =
            trie_intern(&names, arena, text, &(struct trie_entry){.key = NULL}, sizeof *name);
        if (!name)
            return false;
        model.names[i] = name->key;
        key[4 + i] = (uintptr_t)name;
    }
    struct residence vacant = {.entry.key = NULL};
    struct residence *residence =
        trie_intern(&residences, arena, KEY_OF(address), &vacant, sizeof vacant);
    if (!residence)
        return false;
    residence->aggregate = trie_intern(&aggregates, arena, KEY_OF(key), &model, sizeof model);
    return residence->aggregate != NULL;
}

int hpcprobe_aggregate(const void *address, const char *container, const char *type,
                       const char *variable, uint64_t elements, unsigned dimension, uint64_t size) {
    struct aggregate model = {.names = {container, type, variable},
                              .elements = elements,
                              .dimension = dimension,
                              .size = size};
    struct guard guard;
    struct arena *arena = guard_lock_tables(&guard);
    bool is_done = add_standard_events(arena) && settle(arena, address, model);
    guard_unlock_tables(&guard);
    return is_done ? 0 : -1;
}

static struct event_counter *add_counter(struct aggregate *aggregate, int event) {
    struct event_counter model = {.event = event};
    struct guard guard;
    struct event_counter *counter = trie_intern(&aggregate->counters, guard_lock_tables(&guard),
                                                KEY_OF(event), &model, sizeof model);
    guard_unlock_tables(&guard);
    return counter;
}

int hpcprobe_aggregate_count(const void *address, int event, uint64_t amount) {
    struct residence *residence = trie_find(&residences, KEY_OF(address));
    struct aggregate *aggregate = residence ? residence->aggregate : NULL;
    if (!aggregate || event < 0 || event >= event_count)
        return -1;
    struct event_counter *counter = trie_find(&aggregate->counters, KEY_OF(event));
    if (!counter && !(counter = add_counter(aggregate, event)))
        return -1;
    atomic_fetch_add_explicit(&counter->count, amount, memory_order_relaxed);
    return 0;
}

int hpcprobe_aggregate_forget(const void *address) {
    struct residence *residence = trie_find(&residences, KEY_OF(address));
    return residence && atomic_exchange(&residence->aggregate, NULL) ? 0 : -1;
}

void aggregates_restart(void) {
    for (struct aggregate *each = trie_first(&aggregates); each; each = trie_next(each)) {
        for (struct event_counter *counter = trie_first(&each->counters); counter;
             counter = trie_next(counter))
            counter->count = 0;
    }
}
