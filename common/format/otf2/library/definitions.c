#include "format/otf2/library/definitions.h"

/* Of two with one id, the later counts. */
static OTF2_CallbackCode define(struct definitions *definitions, enum definition_kind kind,
                                uint64_t id, struct definition definition) {
    uint32_t number = id_map_number(&definitions->of_kind[kind].numbers, id, NULL);
    array_extend(&definitions->of_kind[kind].list, number);
    definitions->of_kind[kind].list.items[number - 1] = definition;
    return OTF2_CALLBACK_SUCCESS;
}

/* The library fixes the parameters of its callbacks. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static OTF2_CallbackCode on_clock(void *state, uint64_t ticks_per_second, uint64_t first_tick,
                                  uint64_t length, uint64_t date) {
    struct definitions *definitions = state;
    definitions->ticks_per_second = ticks_per_second;
    definitions->first_tick = first_tick;
    definitions->date = date;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *state, OTF2_StringRef id, const char *text) {
    struct definitions *definitions = state;
    definitions->is_eztrace |= strcmp(text, "EZTrace finalize") == 0;
    return define(state, DEFINED_STRING, id,
                  (struct definition){.name = names_add(&definitions->trace->texts, text)});
}

static OTF2_CallbackCode on_node(void *state, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                 OTF2_StringRef class_name, OTF2_SystemTreeNodeRef parent) {
    return define(state, DEFINED_NODE, id, (struct definition){.name = name});
}

static OTF2_CallbackCode on_process(void *state, OTF2_LocationGroupRef id, OTF2_StringRef name,
                                    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                    OTF2_LocationGroupRef creator) {
    if (type != OTF2_LOCATION_GROUP_TYPE_ACCELERATOR)
        creator = OTF2_UNDEFINED_LOCATION_GROUP;
    return define(state, DEFINED_PROCESS, id,
                  (struct definition){name, .process = {node, creator, 0}});
}

static OTF2_CallbackCode on_location(void *state, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef process) {
    return define(state, DEFINED_LOCATION, id,
                  (struct definition){name, .location = {id, events, process, type}});
}

static OTF2_CallbackCode on_region(void *state, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef mangled, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t line,
                                   uint32_t last_line) {
    struct defined_region region = {file, line > INT32_MAX ? 0 : line, role, .paradigm = paradigm};
    return define(state, DEFINED_REGION, id, (struct definition){name, .region = region});
}

/* EZTrace gives the list of MPI's locations the id of another group, so that list is kept apart. */
static OTF2_CallbackCode on_group(void *state, OTF2_GroupRef id, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members) {
    struct definitions *definitions = state;
    if (paradigm != OTF2_PARADIGM_MPI)
        return OTF2_CALLBACK_SUCCESS;
    struct position_range range = {(uint32_t)definitions->members.count,
                                   (uint32_t)definitions->members.count + count};
    for (uint32_t i = 0; i < count; i++)
        array_push(&definitions->members, members[i]);
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
        definitions->world = range;
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && definition_of(state, DEFINED_GROUP, id))
        return OTF2_CALLBACK_SUCCESS;
    struct defined_group group = {range, type,
                                  flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS ||
                                      type == OTF2_GROUP_TYPE_COMM_LOCATIONS};
    return define(state, DEFINED_GROUP, id, (struct definition){name, .group = group});
}

static OTF2_CallbackCode on_inter_communicator(void *state, OTF2_CommRef id, OTF2_StringRef name,
                                               OTF2_GroupRef first, OTF2_GroupRef second,
                                               OTF2_CommRef common, OTF2_CommFlag flags) {
    return define(state, DEFINED_COMMUNICATOR, id,
                  (struct definition){name, .communicator = {.groups = {first, second}}});
}

static OTF2_CallbackCode on_communicator(void *state, OTF2_CommRef id, OTF2_StringRef name,
                                         OTF2_GroupRef group, OTF2_CommRef parent,
                                         OTF2_CommFlag flags) {
    return on_inter_communicator(state, id, name, group, OTF2_UNDEFINED_GROUP, parent, flags);
}

static OTF2_CallbackCode on_counter(void *state, OTF2_MetricMemberRef id, OTF2_StringRef name,
                                    OTF2_StringRef description, OTF2_MetricType type,
                                    OTF2_MetricMode mode, OTF2_Type value_type, OTF2_Base base,
                                    int64_t exponent, OTF2_StringRef unit) {
    bool accumulates = mode == OTF2_METRIC_ACCUMULATED_START && exponent == 0;
    return define(state, DEFINED_COUNTER, id,
                  (struct definition){name, .counter = {description, 0, accumulates}});
}

/* Only counters that are read at every enter and leave can be charged to call paths. */
static OTF2_CallbackCode on_counter_set(void *state, OTF2_MetricRef id, uint8_t count,
                                        const OTF2_MetricMemberRef *members,
                                        OTF2_MetricOccurrence occurrence, OTF2_RecorderKind kind) {
    struct definitions *definitions = state;
    if (occurrence != OTF2_METRIC_SYNCHRONOUS_STRICT)
        return OTF2_CALLBACK_SUCCESS;
    uint32_t first = (uint32_t)definitions->members.count;
    for (uint32_t i = 0; i < count; i++)
        array_push(&definitions->members, members[i]);
    return define(state, DEFINED_COUNTER_SET, id,
                  (struct definition){.counter_set = {first, first + count}});
}

static OTF2_CallbackCode on_parameter(void *state, OTF2_ParameterRef id, OTF2_StringRef name,
                                      OTF2_ParameterType type) {
    return define(state, DEFINED_PARAMETER, id, (struct definition){.name = name});
}

static OTF2_CallbackCode on_call_path(void *state, OTF2_CallingContextRef id, OTF2_RegionRef region,
                                      OTF2_SourceCodeLocationRef source,
                                      OTF2_CallingContextRef parent) {
    return define(state, DEFINED_CALL_PATH, id,
                  (struct definition){.call_path = {region, parent, 0, 0}});
}

// NOLINTEND(misc-unused-parameters)

OTF2_ErrorCode definitions_read(struct definitions *definitions, OTF2_Reader *reader) {
    OTF2_GlobalDefReader *own = OTF2_Reader_GetGlobalDefReader(reader);
    if (!own)
        return OTF2_ERROR_INVALID_DATA;
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, on_node);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_process);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_communicator);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(callbacks, on_inter_communicator);
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(callbacks, on_counter);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(callbacks, on_counter_set);
    OTF2_GlobalDefReaderCallbacks_SetParameterCallback(callbacks, on_parameter);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(callbacks, on_call_path);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, own, callbacks, definitions);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    uint64_t count;
    return OTF2_Reader_ReadAllGlobalDefinitions(reader, own, &count);
}

void definitions_free(struct definitions *definitions) {
    for (size_t kind = 0; kind < DEFINITION_KINDS; kind++) {
        array_free(&definitions->of_kind[kind].list);
        id_map_free(&definitions->of_kind[kind].numbers);
    }
    array_free(&definitions->members);
}

const char *defined_text(struct definitions *definitions, uint32_t id) {
    const struct definition *string = definition_of(definitions, DEFINED_STRING, id);
    return string ? names_get(&definitions->trace->texts, string->name) : "";
}
