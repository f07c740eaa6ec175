/* TAU's merged format, tauprofile.xml, and its snapshots: a series of <profile_xml> documents with
 * the names of timers and the figures of each thread. Each thread's figures are spelled out as the
 * profile that TAU would have written for it, so that all rules for those hold here too. */
#include "base/number.h"
#include "base/text.h"
#include "format/tau/parts.h"
#include "structure/hpcstruct/xml_input.h"

#include <expat.h>

enum definition_kind {
    DEFINED_METRIC,
    DEFINED_TIMER,
    DEFINED_GROUPS, /* of a timer */
    DEFINED_EVENT,
    DEFINED_NOTHING,
};

/* All texts are ids of names. Of several snapshots the last counts, since each includes the rest.
 */
struct merged_thread {
    uint32_t rank, thread;
    uint32_t metrics, timers, events;
    uint32_t metadata[TAU_METADATA];
};

struct merged_file {
    struct names texts;
    struct names thread_ids;             /* "*" is the first, and defines for all */
    ARRAY(struct merged_thread) threads; /* by the id of its id */
    struct id_map definitions;           /* from thread, kind and number to a text */

    /* Where the parser is. */
    uint32_t thread;
    enum definition_kind kind;
    uint32_t number;
    int attribute; /* of enum tau_metadata, or -1 */
    struct buffer text;
};

enum {
    ALL_THREADS = 1
};

static uint64_t key_of(uint32_t thread, enum definition_kind kind, uint32_t number) {
    return ((uint64_t)thread * DEFINED_NOTHING + kind) << 32 | number;
}

static uint32_t number_of(const char **attributes, const char *name) {
    uint32_t number;
    return parse_u32(bytes_of_string(xml_attribute(attributes, name)), &number) ? number : 0;
}

static struct merged_thread *enter_thread(struct merged_file *file, const char *id) {
    file->thread = names_add(&file->thread_ids, id);
    array_extend(&file->threads, (size_t)file->thread + 1);
    return &file->threads.items[file->thread];
}

static void open_element(void *argument, const char *element, const char **attributes) {
    static const char *const definers[] = {"metric", "event", "", "userevent"};
    struct merged_file *file = argument;
    int kind = text_find(definers, LENGTH(definers), element);
    file->text.count = 0;
    if (kind >= 0) {
        file->kind = (enum definition_kind)kind;
        file->number = number_of(attributes, "id");
    } else if (strcmp(element, "thread") == 0) {
        struct merged_thread *thread = enter_thread(file, xml_attribute(attributes, "id"));
        thread->rank = number_of(attributes, "node");
        thread->thread = number_of(attributes, "thread");
    } else if (strcmp(element, "definitions") == 0 || strcmp(element, "profile") == 0) {
        enter_thread(file, xml_attribute(attributes, "thread"));
    } else if (strcmp(element, "derivedprofile") == 0) {
        enter_thread(file, ""); /* statistics over the threads, which belong to none */
    } else if (strcmp(element, "interval_data") == 0) {
        file->threads.items[file->thread].metrics =
            names_add(&file->texts, xml_attribute(attributes, "metrics"));
    }
}

static uint32_t keep_text(struct merged_file *file) {
    return names_add_bytes(&file->texts, buffer_bytes(&file->text));
}

/* A name may not span lines once it is in a row. */
static void define(struct merged_file *file, enum definition_kind kind) {
    text_make_printable(buffer_text(&file->text));
    uint32_t text = keep_text(file);
    *id_map_place(&file->definitions, key_of(file->thread, kind, file->number)) = text;
}

static void close_element(void *argument, const char *element) {
    struct merged_file *file = argument;
    struct merged_thread *thread = &file->threads.items[file->thread];
    if (strcmp(element, "name") == 0 && file->kind != DEFINED_NOTHING)
        define(file, file->kind);
    else if (strcmp(element, "group") == 0 && file->kind == DEFINED_TIMER)
        define(file, DEFINED_GROUPS);
    else if (strcmp(element, "name") == 0)
        file->attribute = text_find(tau_metadata_names, TAU_METADATA, buffer_text(&file->text));
    else if (strcmp(element, "value") == 0 && file->attribute >= 0)
        thread->metadata[file->attribute] = keep_text(file);
    else if (strcmp(element, "interval_data") == 0)
        thread->timers = keep_text(file);
    else if (strcmp(element, "atomic_data") == 0)
        thread->events = keep_text(file);
    else if (strcmp(element, "metric") == 0 || text_ends_with(element, "event"))
        file->kind = DEFINED_NOTHING;
}

static void add_characters(void *argument, const char *characters, int count) {
    struct merged_file *file = argument;
    buffer_add(&file->text, characters, (size_t)count);
}

/* One element around them makes the documents one. TAU may leave a zero byte after each. */
static bool parse_documents(struct merged_file *file, struct bytes contents, struct error *error) {
    XML_Parser parser = XML_ParserCreate("UTF-8");
    if (!parser)
        return fail(error, "out of memory");
    XML_SetUserData(parser, file);
    XML_SetElementHandler(parser, open_element, close_element);
    XML_SetCharacterDataHandler(parser, add_characters);
    bool done = XML_Parse(parser, "<all>", (int)strlen("<all>"), false);
    for (contents = text_skip_mark(contents); done && contents.size;) {
        size_t size = strnlen((const char *)contents.data, MIN(contents.size, 1 << 20));
        done = XML_Parse(parser, (const char *)contents.data, (int)size, false);
        contents = bytes_from(contents, MAX(size, 1));
    }
    done = (done && XML_Parse(parser, "</all>", (int)strlen("</all>"), true)) ||
           fail(error, "line %lu: TAU's merged profile is cut short or damaged: %s",
                (unsigned long)XML_GetCurrentLineNumber(parser),
                XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    return done;
}

/* "" if neither the thread nor "*" defines the number that `text` starts with. */
static const char *take_defined(struct merged_file *file, enum definition_kind kind,
                                struct bytes *text) {
    uint64_t number;
    if (!take_count(text, &number) || number > UINT32_MAX)
        return "";
    uint32_t id = id_map_get(&file->definitions, key_of(file->thread, kind, (uint32_t)number));
    if (!id)
        id = id_map_get(&file->definitions, key_of(ALL_THREADS, kind, (uint32_t)number));
    return names_get(&file->texts, id);
}

static struct lines lines_of(const struct merged_file *file, uint32_t text) {
    return lines_over(bytes_of_string(names_get(&file->texts, text)));
}

static size_t count_lines(struct lines lines) {
    size_t count = 0;
    for (struct bytes line; lines_next(&lines, &line);)
        count++;
    return count;
}

/* A line is TIMER CALLS SUBRS, and EXCL INCL for each metric. */
static bool spell_timers(struct merged_file *file, struct lines lines, size_t position,
                         struct error *error) {
    for (struct bytes line; lines_next(&lines, &line);) {
        struct bytes again = line;
        const char *name = take_defined(file, DEFINED_TIMER, &line);
        if (!*name)
            return fail(error, "it has figures for a timer that is not defined");
        buffer_printf(&file->text, "\"%s\"", name);
        for (size_t i = 0; i < 2 * position + 4; i++) {
            struct bytes figure = take_word(&line);
            if (figure.size == 0)
                return fail(error, "the figures of '%s' are incomplete", name);
            if (i < 2 || i >= 2 * position + 2)
                buffer_printf(&file->text, " %.*s", (int)figure.size, (const char *)figure.data);
        }
        buffer_printf(&file->text, " 0 GROUP=\"%s\"\n", take_defined(file, DEFINED_GROUPS, &again));
    }
    return true;
}

static bool spell_events(struct merged_file *file, struct lines lines, struct error *error) {
    buffer_printf(&file->text, "0 aggregates\n%zu userevents\n", count_lines(lines));
    for (struct bytes line; lines_next(&lines, &line);) {
        const char *name = take_defined(file, DEFINED_EVENT, &line);
        if (!*name)
            return fail(error, "it has figures for a user event that is not defined");
        buffer_printf(&file->text, "\"%s\"%.*s\n", name, (int)line.size, (const char *)line.data);
    }
    return true;
}

static bool read_thread(struct merged_file *file, struct tau_reader *reader, struct error *error) {
    const struct merged_thread *thread = &file->threads.items[file->thread];
    struct bytes metrics = bytes_trim(bytes_of_string(names_get(&file->texts, thread->metrics)));
    struct lines timers = lines_of(file, thread->timers);
    for (size_t position = 0; metrics.size; position++) {
        const char *metric = take_defined(file, DEFINED_METRIC, &metrics);
        if (!*metric)
            return fail(error, "it has figures for a metric that is not defined");
        file->text.count = 0;
        buffer_printf(&file->text, "%zu templated_functions_MULTI_%s\n#\n", count_lines(timers),
                      metric);
        if (!spell_timers(file, timers, position, error) ||
            !spell_events(file, lines_of(file, thread->events), error) ||
            !tau_read_profile(reader, buffer_bytes(&file->text), position > 0, error))
            return false;
    }
    reader->profile->rank = thread->rank;
    reader->profile->thread = thread->thread;
    profile_set_string(reader->profile, PROFILE_FORMAT, bytes_of_string("tau merged"));
    for (enum tau_metadata i = 0; i < TAU_METADATA; i++) {
        uint32_t text = thread->metadata[i];
        tau_set_metadata(
            reader->profile, i,
            names_get(&file->texts, text ? text : file->threads.items[ALL_THREADS].metadata[i]));
    }
    return true;
}

static bool recognizes(struct bytes contents) {
    struct lines lines = lines_over(contents);
    struct bytes line;
    return lines_next(&lines, &line) && bytes_start_with(line, "<profile_xml>");
}

static bool decode(struct decoded *decoded, const char *path, struct bytes contents,
                   struct error *error) {
    (void)path;
    struct tau_reader *reader = tau_reader_of(decoded, "-");
    struct merged_file file = {.kind = DEFINED_NOTHING, .attribute = -1};
    decoded_clear_metrics(decoded);
    enter_thread(&file, "*");
    bool done = parse_documents(&file, contents, error);
    for (file.thread = ALL_THREADS + 1; done && file.thread < file.threads.count; file.thread++) {
        const char *metrics = names_get(&file.texts, file.threads.items[file.thread].metrics);
        done = bytes_trim(bytes_of_string(metrics)).size == 0 ||
               read_thread(&file, reader, error) ||
               fail_in(error, "thread %s", names_get(&file.thread_ids, file.thread));
    }
    names_free(&file.texts);
    names_free(&file.thread_ids);
    array_free(&file.threads);
    id_map_free(&file.definitions);
    array_free(&file.text);
    return done && (decoded->profile_count > 0 ||
                    fail(error, "TAU's merged profile has the figures of no single thread"));
}

const struct input_format tau_merged_format = {.recognizes = recognizes, .decode = decode};
