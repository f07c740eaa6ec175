/* On a GPU's stream, Score-P records a kernel as a region, and a copy as one-sided communication
 * with the host. */
#include "format/otf2/library/location_state.h"

static bool names_launch_site(struct event_reader *reader, OTF2_ParameterRef id) {
    const struct definition *parameter = definition_of(reader->definitions, DEFINED_PARAMETER, id);
    return parameter &&
           strcmp(defined_text(reader->definitions, parameter->name), "callsite id") == 0;
}

static OTF2_CallbackCode on_launch(EVENT_PARAMETERS, OTF2_ParameterRef id, uint64_t site) {
    struct event_reader *reader = state;
    bool is_new = false;
    if (reader->stack.count && names_launch_site(reader, id))
        id_map_number(&reader->site_numbers, site, &is_new);
    if (is_new)
        array_push(&reader->sites, (struct launch_site){&reader->location->thread,
                                                        array_last(&reader->stack).context});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_launched(EVENT_PARAMETERS, OTF2_ParameterRef id, uint64_t site) {
    struct event_reader *reader = state;
    uint32_t number = names_launch_site(reader, id) ? id_map_get(&reader->site_numbers, site) : 0;
    if (number) {
        reader->operation.launcher = reader->sites.items[number - 1].thread;
        reader->operation.call = reader->sites.items[number - 1].context;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode begin_operation(struct event_reader *reader, OTF2_TimeStamp ticks,
                                         struct device_operation operation) {
    operation.span.start = event_time(reader, ticks);
    if (reader->operation_depth++ == 0)
        reader->operation = operation;
    return event_result(reader);
}

static OTF2_CallbackCode end_operation(struct event_reader *reader, OTF2_TimeStamp ticks) {
    struct event_trace *trace = reader->trace;
    reader->operation.span.end = event_time(reader, ticks);
    if (reader->operation_depth == 0 || --reader->operation_depth > 0)
        return event_result(reader);
    if (!trace->has_gpu && !intervals_init(&trace->intervals, trace->intervals.tree, trace->metrics,
                                           true, reader->error))
        return OTF2_CALLBACK_INTERRUPT;
    trace->has_gpu = true;
    interval_launch(&trace->intervals, &reader->location->thread, &reader->operation);
    return event_result(reader);
}

/* Artificial regions, such as "COMPUTE IDLE", are no kernels. */
static OTF2_CallbackCode on_kernel_begin(EVENT_PARAMETERS, OTF2_RegionRef id) {
    struct event_reader *reader = state;
    const struct defined_region *region = region_of(reader->definitions, id);
    if (!region)
        return event_reader_lacks(reader, "region", id);
    if (region->role == OTF2_REGION_ROLE_ARTIFICIAL)
        return OTF2_CALLBACK_SUCCESS;
    return begin_operation(reader, ticks,
                           (struct device_operation){DEVICE_KERNEL, .scope = region->scope});
}

static OTF2_CallbackCode on_kernel_end(EVENT_PARAMETERS, OTF2_RegionRef id) {
    struct event_reader *reader = state;
    const struct defined_region *region = region_of(reader->definitions, id);
    if (!region)
        return event_reader_lacks(reader, "region", id);
    return region->role == OTF2_REGION_ROLE_ARTIFICIAL ? OTF2_CALLBACK_SUCCESS
                                                       : end_operation(reader, ticks);
}

#define COPY_PARAMETERS                                                                            \
    IGNORED OTF2_RmaWinRef window, uint32_t remote, uint64_t bytes, IGNORED uint64_t match

/* The host's main thread is the first member of the window. */
static OTF2_CallbackCode on_get(EVENT_PARAMETERS, COPY_PARAMETERS) {
    enum device_operation_kind kind = remote == 0 ? DEVICE_COPY_IN : DEVICE_COPY_OTHER;
    return begin_operation(state, ticks, (struct device_operation){kind, .bytes = bytes});
}

static OTF2_CallbackCode on_put(EVENT_PARAMETERS, COPY_PARAMETERS) {
    enum device_operation_kind kind = remote == 0 ? DEVICE_COPY_OUT : DEVICE_COPY_OTHER;
    return begin_operation(state, ticks, (struct device_operation){kind, .bytes = bytes});
}

static OTF2_CallbackCode on_copied(EVENT_PARAMETERS, IGNORED OTF2_RmaWinRef window,
                                   IGNORED uint64_t match) {
    return end_operation(state, ticks);
}

void launch_events_register(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(callbacks, on_launch);
}

void stream_events_register(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_kernel_begin);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_kernel_end);
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(callbacks, on_launched);
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(callbacks, on_get);
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(callbacks, on_put);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback(callbacks, on_copied);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback(callbacks, on_copied);
}
