/* NAME.otf2 is the anchor, NAME.def has the global definitions, and NAME/ID.def and NAME/ID.evt
 * belong to one location. Locations are read one at a time, so only one file is ever open. */
#include "format/otf2/otf2_archive.h"

#include "base/file.h"
#include "format/otf2/library/file_checks.h"
#include "format/otf2/library/meanings.h"
#include "format/otf2/library/thread_events.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    /* The library searches a list of all the locations that a reader has seen, several times for
     * each. A new reader now and then keeps the cost linear. */
    LOCATIONS_PER_READER = 256
};

#define MOST_EVENTS UINT64_C(2000000000) /* so that positions fit in 32 bits */

struct otf2_archive {
    const char *anchor;
    char *stem; /* that path without its extension */
    OTF2_Reader *reader;
    uint64_t event_chunk_size, definition_chunk_size;
    bool has_local_definitions;
    uint64_t event_count;
    struct definitions definitions;
    struct event_reader *events;
    struct error complaint; /* the library's first */
};

__attribute__((format(printf, 6, 0))) static OTF2_ErrorCode
keep_complaint(void *state, const char *file, uint64_t line, const char *function,
               OTF2_ErrorCode code, const char *format, va_list arguments) {
    struct error *complaint = state;
    (void)file;
    (void)line;
    (void)function;
    if (!complaint->message[0] && code > OTF2_SUCCESS && format)
        vsnprintf(complaint->message, sizeof complaint->message, format, arguments);
    return code;
}

static bool fail_in_library(const struct otf2_archive *archive, const char *path,
                            struct error *error) {
    return fail(error, "%s: damaged; libotf2 says: %s", path, archive->complaint.message);
}

static bool open_reader(struct otf2_archive *archive, struct error *error) {
    if (archive->reader)
        OTF2_Reader_Close(archive->reader);
    OTF2_Reader *reader = archive->reader = OTF2_Reader_Open(archive->anchor);
    if (!reader || OTF2_Reader_GetChunkSize(reader, &archive->event_chunk_size,
                                            &archive->definition_chunk_size) != OTF2_SUCCESS)
        return fail_in_library(archive, archive->anchor, error);
    if (MIN(archive->event_chunk_size, archive->definition_chunk_size) < OTF2_CHUNK_SIZE_MIN ||
        MAX(archive->event_chunk_size, archive->definition_chunk_size) > OTF2_CHUNK_SIZE_MAX)
        return fail(error, "%s: damaged: the size of its chunks is impossible", archive->anchor);
    return (OTF2_Reader_SetSerialCollectiveCallbacks(reader) == OTF2_SUCCESS &&
            OTF2_Reader_OpenDefFiles(reader) == OTF2_SUCCESS &&
            OTF2_Reader_OpenEvtFiles(reader) == OTF2_SUCCESS) ||
           fail_in_library(archive, archive->anchor, error);
}

static bool read_global_definitions(struct otf2_archive *archive, struct error *error) {
    char *path = format_string("%s.def", archive->stem);
    bool done =
        otf2_check_definitions(path, archive->definition_chunk_size, true, error) &&
        (definitions_read(&archive->definitions, archive->reader) == OTF2_SUCCESS ||
         fail_in_library(archive, path, error)) &&
        (definitions_describe_run(&archive->definitions, error) || fail_in(error, "%s", path));
    free(path);
    return done;
}

static char *path_of(const struct otf2_archive *archive, const struct trace_location *location,
                     const char *extension) {
    return format_string("%s/%" PRIu64 ".%s", archive->stem, location->id, extension);
}

static OTF2_CallbackCode on_clock_offset(void *state, OTF2_TimeStamp time, int64_t offset,
                                         double deviation) {
    (void)time;
    (void)offset;
    (void)deviation;
    ((struct event_trace *)state)->has_corrected_clocks = true;
    return OTF2_CALLBACK_SUCCESS;
}

/* They hold the maps of ids and the clock's offsets, which the library applies to the events. */
static bool read_local_definitions(struct otf2_archive *archive, uint64_t id, const char *path,
                                   struct error *error) {
    if (!otf2_check_definitions(path, archive->definition_chunk_size, false, error))
        return false;
    OTF2_DefReader *reader = OTF2_Reader_GetDefReader(archive->reader, id);
    if (!reader)
        return fail_in_library(archive, path, error);
    OTF2_DefReaderCallbacks *callbacks = OTF2_DefReaderCallbacks_New();
    OTF2_DefReaderCallbacks_SetClockOffsetCallback(callbacks, on_clock_offset);
    OTF2_DefReader_SetCallbacks(reader, callbacks, archive->definitions.trace);
    OTF2_DefReaderCallbacks_Delete(callbacks);
    uint64_t count;
    OTF2_ErrorCode code = OTF2_Reader_ReadAllLocalDefinitions(archive->reader, reader, &count);
    OTF2_Reader_CloseDefReader(archive->reader, reader);
    return code == OTF2_SUCCESS || fail_in_library(archive, path, error);
}

static bool read_events(struct otf2_archive *archive, struct trace_location *location,
                        const char *path, struct error *error) {
    uint64_t stated;
    uint64_t count = 0;
    if (!otf2_check_events(path, archive->event_chunk_size, &stated, error))
        return false;
    archive->event_count += stated;
    if (archive->event_count > MOST_EVENTS)
        return fail(error, "%s: it has more than %" PRIu64 " events", archive->anchor, MOST_EVENTS);
    OTF2_EvtReader *reader = OTF2_Reader_GetEvtReader(archive->reader, location->id);
    if (!reader)
        return fail_in_library(archive, path, error);
    recycle_large_blocks(false);
    OTF2_ErrorCode code = event_reader_read(archive->events, location, reader, stated + 1, &count);
    recycle_large_blocks(true);
    OTF2_Reader_CloseEvtReader(archive->reader, reader);
    if (code == OTF2_ERROR_INTERRUPTED_BY_CALLBACK)
        return fail_in(error, "%s: event %" PRIu64, path, count);
    if (code != OTF2_SUCCESS)
        return fail_in_library(archive, path, error);
    return count == stated ||
           fail(error, "%s: damaged: it does not hold the %" PRIu64 " events that it states", path,
                stated);
}

/* A location without events may have no files. */
static bool read_location(struct otf2_archive *archive, struct trace_location *location,
                          struct error *error) {
    char *definitions = path_of(archive, location, "def");
    char *events = path_of(archive, location, "evt");
    bool done = true;
    if (location->stated_events == 0 && !path_is_file(events))
        event_reader_read(archive->events, location, NULL, 0, NULL);
    else
        done = (!archive->has_local_definitions ||
                read_local_definitions(archive, location->id, definitions, error)) &&
               read_events(archive, location, events, error);
    free(definitions);
    free(events);
    return done;
}

/* A tracer that needs no local definitions may write none. But if one file of them were lost, its
 * location's events would refer to the wrong regions. */
static bool has_local_definitions(const struct otf2_archive *archive) {
    const struct event_trace *trace = archive->definitions.trace;
    char *creator = NULL;
    OTF2_Reader_GetCreator(archive->reader, &creator);
    bool has_any = creator && strstr(creator, "Score-P");
    free(creator);
    for (size_t i = 0; !has_any && i < trace->locations.count; i++) {
        char *path = path_of(archive, &trace->locations.items[i], "def");
        has_any = path_is_file(path);
        free(path);
    }
    return has_any;
}

static bool read_locations(struct otf2_archive *archive, struct error *error) {
    struct event_trace *trace = archive->definitions.trace;
    archive->has_local_definitions = has_local_definitions(archive);
    archive->events = event_reader_create(&archive->definitions, error);
    bool done = true;
    recycle_large_blocks(true); /* the library clears a whole chunk for every file */
    for (size_t i = 0; done && i < trace->locations.count; i++)
        done = (i % LOCATIONS_PER_READER != 0 || open_reader(archive, error)) &&
               read_location(archive, &trace->locations.items[i], error);
    recycle_large_blocks(false);
    event_reader_destroy(archive->events);
    return done;
}

bool otf2_archive_read(struct event_trace *trace, const char *anchor, struct error *error) {
    struct otf2_archive archive = {anchor,
                                   copy_bytes(anchor, strlen(anchor) - strlen(OTF2_EXTENSION)),
                                   .definitions.trace = trace};
    OTF2_Error_RegisterCallback(keep_complaint, &archive.complaint);
    bool done = otf2_check_anchor(anchor, error) && open_reader(&archive, error) &&
                read_global_definitions(&archive, error) && read_locations(&archive, error);
    if (archive.reader)
        OTF2_Reader_Close(archive.reader);
    OTF2_Error_RegisterCallback(NULL, NULL);
    definitions_free(&archive.definitions);
    free(archive.stem);
    return done;
}
