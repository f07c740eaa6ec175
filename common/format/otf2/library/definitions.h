/* The global definitions of an archive. They may come in any order, with ids that are neither small
 * nor dense, so all are kept as they stand and are interpreted afterwards. */
#ifndef FORMAT_OTF2_LIBRARY_DEFINITIONS_H
#define FORMAT_OTF2_LIBRARY_DEFINITIONS_H

#include "format/otf2/event_trace.h"

#include <otf2/otf2.h>

enum definition_kind {
    DEFINED_STRING,
    DEFINED_NODE,
    DEFINED_PROCESS,
    DEFINED_LOCATION,
    DEFINED_REGION,
    DEFINED_GROUP,
    DEFINED_COMMUNICATOR,
    DEFINED_COUNTER,
    DEFINED_COUNTER_SET,
    DEFINED_PARAMETER,
    DEFINED_CALL_PATH,
    DEFINITION_KINDS,
};

/* What a region means to the reader of events. */
enum region_use {
    USE_PLAIN,
    USE_IGNORED, /* the tracer's own frame around a thread */
    USE_MPI,     /* the first of MPI's */
    USE_MPI_INIT,
    USE_MPI_FINALIZE,
    USE_MPI_TEST,
    USE_MPI_UNRECORDED, /* it sends or receives, and the tracer does not say what */
};

struct defined_region {
    uint32_t file, line;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    uint8_t use;    /* this and the scope are set when it is first looked up */
    uint32_t scope; /* or 0 until then */
    uint32_t open;  /* how often it is on the stack of the location in hand */
};

struct defined_group {
    struct position_range members;
    OTF2_GroupType type;
    bool has_world_ranks; /* in events, and not positions in the group */
};

struct defined_communicator {
    uint32_t groups[2]; /* ids; the second only of an inter-communicator */
    /* The group in which one rank, plus 1, finds its peers. */
    uint32_t rank;
    const struct defined_group *peers;
};

/* Ids refer to other definitions. */
struct definition {
    uint32_t name; /* the id of a string; of a string, its text */
    union {
        struct {
            uint32_t node, creator;
            uint32_t rank; /* plus 1, or 0 */
        } process;
        struct {
            uint64_t id, events;
            uint32_t process;
            OTF2_LocationType type;
        } location;
        struct defined_region region;
        struct defined_group group;
        struct defined_communicator communicator;
        struct {
            uint32_t description;
            uint32_t metric; /* plus 1, or 0 */
            bool accumulates;
        } counter;
        struct position_range counter_set;
        struct {
            uint32_t region, parent;
            uint32_t context, entry; /* as it was last found, and below which; or 0 */
        } call_path;
    };
};

/* The caller sets `trace` and zeroes the rest, which this owns. */
struct definitions {
    struct event_trace *trace;
    struct {
        ARRAY(struct definition) list;
        struct id_map numbers; /* positions from 1, by id */
    } of_kind[DEFINITION_KINDS];
    ARRAY(uint64_t) members;     /* of groups and sets of counters */
    struct position_range world; /* the locations of MPI's ranks, among the members */

    uint64_t ticks_per_second, first_tick;
    uint64_t date; /* of the first tick, in nanoseconds since 1970, if it is known */
    bool is_eztrace;
};

/* Returns the library's verdict. */
OTF2_ErrorCode definitions_read(struct definitions *definitions, OTF2_Reader *reader);
void definitions_free(struct definitions *definitions);

/* Its position plus 1, or 0. Score-P numbers each kind in order, which saves the search. */
static inline uint32_t definition_number(struct definitions *definitions, enum definition_kind kind,
                                         uint64_t id) {
    struct id_map *numbers = &definitions->of_kind[kind].numbers;
    bool is_in_order = id < numbers->entries.count && numbers->entries.items[id].key == id;
    return is_in_order ? (uint32_t)id + 1 : id_map_get(numbers, id);
}

/* NULL if there is none with that id. */
static inline struct definition *definition_of(struct definitions *definitions,
                                               enum definition_kind kind, uint64_t id) {
    uint32_t number = definition_number(definitions, kind, id);
    return number ? &definitions->of_kind[kind].list.items[number - 1] : NULL;
}

/* "" if it is not defined. */
const char *defined_text(struct definitions *definitions, uint32_t id);

#endif
