/* The tree of experiment.xml. It is nearly all of the file, and has no free text: only a few kinds
 * of tag, with numbers as attributes. So it is scanned here, several times faster than by expat. */
#include "format/experiment/read/document.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    HPCPROF_DIGITS = 6,
    DETACHED_NODE_TYPE = 16,
    LONGEST_NUMBER = 63,
};

struct tree_scanner {
    struct xml_document *document;
    const uint8_t *at, *end;
    struct error *error;
    uint32_t open; /* the innermost element that has not ended */
    uint32_t least_column_id;
    ARRAY(struct document_column *) columns; /* by id, from the least */
};

struct xml_attribute {
    struct bytes name, value;
};

static bool fail_to_parse(struct tree_scanner *scanner) {
    bool is_cut = !memchr(scanner->at, '>', (size_t)(scanner->end - scanner->at));
    return fail(scanner->error, is_cut ? "the file is cut short" : "not well-formed XML");
}

static inline bool take(struct tree_scanner *scanner, const char *text) {
    size_t length = strlen(text);
    if ((size_t)(scanner->end - scanner->at) < length || memcmp(scanner->at, text, length) != 0)
        return false;
    scanner->at += length;
    return true;
}

static inline void skip_spaces(struct tree_scanner *scanner) {
    while (scanner->at < scanner->end && (*scanner->at == ' ' || *scanner->at == '\n' ||
                                          *scanner->at == '\r' || *scanner->at == '\t'))
        scanner->at++;
}

static void skip_spaces_and_comments(struct tree_scanner *scanner) {
    for (skip_spaces(scanner); take(scanner, "<!--"); skip_spaces(scanner)) {
        const uint8_t *closing =
            memmem(scanner->at, (size_t)(scanner->end - scanner->at), "-->", 3);
        scanner->at = closing ? closing + 3 : scanner->end;
    }
}

static inline struct bytes take_word(struct tree_scanner *scanner) {
    const uint8_t *start = scanner->at;
    while (scanner->at < scanner->end && (isalpha(*scanner->at) || *scanner->at == '-'))
        scanner->at++;
    return (struct bytes){start, (size_t)(scanner->at - start)};
}

static inline bool take_until(struct tree_scanner *scanner, uint8_t quote, struct bytes *value) {
    const uint8_t *closing = memchr(scanner->at, quote, (size_t)(scanner->end - scanner->at));
    if (!closing)
        return false;
    *value = (struct bytes){scanner->at, (size_t)(closing - scanner->at)};
    scanner->at = closing + 1;
    return true;
}

/* False at the end of a tag's attributes, and at a fault, which take_tag_end() then reports. */
static bool take_attribute(struct tree_scanner *scanner, struct xml_attribute *attribute) {
    skip_spaces(scanner);
    const uint8_t *start = scanner->at;
    attribute->name = take_word(scanner);
    skip_spaces(scanner);
    if (attribute->name.size && take(scanner, "=")) {
        skip_spaces(scanner);
        bool is_quoted = take(scanner, "\"") || take(scanner, "'");
        if (is_quoted && take_until(scanner, scanner->at[-1], &attribute->value))
            return true;
    }
    scanner->at = start;
    return false;
}

static bool take_tag_end(struct tree_scanner *scanner, bool *is_empty) {
    *is_empty = take(scanner, "/");
    return take(scanner, ">") || fail_to_parse(scanner);
}

static bool take_closing_tag(struct tree_scanner *scanner, const char *tag) {
    skip_spaces_and_comments(scanner);
    if (!take(scanner, "</") || !bytes_are(take_word(scanner), tag))
        return fail_to_parse(scanner);
    skip_spaces(scanner);
    return take(scanner, ">") || fail_to_parse(scanner);
}

static bool fail_for_number(struct tree_scanner *scanner, struct bytes text) {
    return fail(scanner->error, "'%.*s' is no valid number", (int)MIN(text.size, 40), text.data);
}

static bool get_u32(struct tree_scanner *scanner, struct bytes text, uint32_t *number) {
    return parse_u32(text, number) || fail_for_number(scanner, text);
}

static size_t significant_digits(const char *number) {
    size_t digits = 0;
    for (number += strspn(number, "-0."); isdigit((uint8_t)*number) || *number == '.'; number++)
        digits += *number != '.';
    return digits;
}

static bool keep_value(struct tree_scanner *scanner, struct document_column *column,
                       struct bytes text) {
    char number[LONGEST_NUMBER + 1];
    struct stored_value stored = {.element = scanner->open};
    if (text.size > LONGEST_NUMBER)
        return fail_for_number(scanner, text);
    memcpy(number, text.data, text.size);
    number[text.size] = '\0';
    if (strlen(number) != text.size || !parse_double(number, &stored.value))
        return fail_for_number(scanner, text);
    if (!column->counts_events)
        stored.value *= (double)column->period;
    scanner->document->has_long_values |= significant_digits(number) > HPCPROF_DIGITS;
    scanner->document->has_negative_values |= stored.value < 0;
    array_push(&column->values, stored);
    return true;
}

/* hpcprof leaves values of columns that it does not list, so those are no fault. */
static inline bool add_value(struct tree_scanner *scanner, uint32_t id, struct bytes text) {
    uint32_t slot = id - scanner->least_column_id;
    struct document_column *column =
        slot < scanner->columns.count ? scanner->columns.items[slot] : NULL;
    if (!column || column->use == COLUMN_SKIPPED ||
        (column->use == COLUMN_AT_ROOT && scanner->open))
        return true;
    return keep_value(scanner, column, text);
}

/* The inner loop: M elements as every writer spells them. It stops before anything else. */
static bool scan_usual_values(struct tree_scanner *scanner) {
    enum {
        MOST_ID_DIGITS = 9
    };
    for (;;) {
        const uint8_t *start = scanner->at;
        if (!take(scanner, "<M n=\""))
            return true;
        const uint8_t *digits = scanner->at;
        const uint8_t *limit = digits + MIN(scanner->end - digits, MOST_ID_DIGITS);
        uint32_t id = 0;
        for (; scanner->at < limit && *scanner->at >= '0' && *scanner->at <= '9'; scanner->at++)
            id = id * 10 + (*scanner->at - (unsigned)'0');
        struct bytes text;
        if (scanner->at == digits || !take(scanner, "\" v=\"") ||
            !take_until(scanner, '"', &text) || !take(scanner, "/>")) {
            scanner->at = start;
            return true;
        }
        if (!add_value(scanner, id, text))
            return false;
    }
}

/* Any other spelling of an M element, after its name. */
static bool scan_value(struct tree_scanner *scanner) {
    struct bytes id_text = bytes_of_string("");
    struct bytes text = bytes_of_string("");
    for (struct xml_attribute attribute; take_attribute(scanner, &attribute);) {
        if (bytes_are(attribute.name, "n"))
            id_text = attribute.value;
        else if (bytes_are(attribute.name, "v"))
            text = attribute.value;
    }
    bool is_empty;
    uint32_t id;
    return take_tag_end(scanner, &is_empty) && (is_empty || take_closing_tag(scanner, "M")) &&
           get_u32(scanner, id_text, &id) && add_value(scanner, id, text);
}

static bool set_name(struct tree_scanner *scanner, struct stored_element *element,
                     enum name_kind kind, struct bytes text) {
    static const char *const kinds[NAME_KINDS] = {"load module", "file", "procedure"};
    uint32_t id;
    if (!get_u32(scanner, text, &id))
        return false;
    element->names[kind] = id_map_get(&scanner->document->name_positions[kind], id);
    return element->names[kind] ||
           fail(scanner->error, "no %s has the id %" PRIu32, kinds[kind], id);
}

/* Old files give a loop's lines as "FIRST-LAST". */
static struct bytes first_of_range(struct bytes text) {
    const uint8_t *dash = memchr(text.data, '-', text.size);
    return (struct bytes){text.data, dash ? (size_t)(dash - text.data) : text.size};
}

static bool set_attribute(struct tree_scanner *scanner, struct stored_element *element,
                          struct bytes name, struct bytes text) {
    struct xml_document *document = scanner->document;
    uint32_t number;
    if (bytes_are(name, "i")) {
        if (!get_u32(scanner, text, &number))
            return false;
        document->has_dense_ids &= number == document->elements.count + 1;
    } else if (bytes_are(name, "s")) {
        return get_u32(scanner, text, &element->static_id);
    } else if (bytes_are(name, "l")) {
        return get_u32(scanner, first_of_range(text), &element->line);
    } else if (bytes_are(name, "lm")) {
        return set_name(scanner, element, NAME_OF_MODULE, text);
    } else if (bytes_are(name, "f")) {
        return set_name(scanner, element, NAME_OF_FILE, text);
    } else if (bytes_are(name, "n")) {
        return set_name(scanner, element, NAME_OF_PROCEDURE, text);
    } else if (bytes_are(name, "v")) {
        return parse_unsigned(text, 16, &element->address) || fail_for_number(scanner, text);
    } else if (bytes_are(name, "it")) {
        element->has_trace_id = true;
        return get_u32(scanner, text, &element->trace_id);
    } else if (bytes_are(name, "t")) {
        if (!get_u32(scanner, text, &number))
            return false;
        element->is_detached = number & DETACHED_NODE_TYPE;
        document->has_detached_frames |= element->is_detached;
    }
    return true;
}

/* The three kinds of Pr differ only in their procedures' names. */
static enum element_kind kind_of_inlined(const char *procedure) {
    if (strcmp(procedure, GUARD_NAME) == 0)
        return ELEMENT_GUARD;
    return *procedure ? ELEMENT_INLINED : ELEMENT_INLINE_SITE;
}

static void end_element(struct tree_scanner *scanner) {
    struct stored_element *element = &scanner->document->elements.items[scanner->open];
    element->end = (uint32_t)scanner->document->elements.count;
    scanner->open = element->parent;
}

static bool scan_element(struct tree_scanner *scanner, struct bytes tag) {
    struct xml_document *document = scanner->document;
    struct stored_element element = {.parent = scanner->open, .kind = ELEMENT_FRAME};
    while (element.kind < ELEMENT_KINDS && !bytes_are(tag, element_tags[element.kind]))
        element.kind++;
    for (struct xml_attribute attribute; take_attribute(scanner, &attribute);) {
        if (!set_attribute(scanner, &element, attribute.name, attribute.value))
            return false;
    }
    bool is_empty;
    if (!take_tag_end(scanner, &is_empty))
        return false;
    if (element.kind == ELEMENT_KINDS ||
        document->elements.items[element.parent].kind == ELEMENT_STATEMENT)
        return fail(scanner->error, "<%.*s> does not belong here", (int)MIN(tag.size, 40),
                    tag.data);
    if (element.kind == ELEMENT_FRAME && !element.names[NAME_OF_PROCEDURE])
        return fail(scanner->error, "a frame names no procedure");
    if (element.kind == ELEMENT_INLINE_SITE)
        element.kind =
            (uint8_t)kind_of_inlined(element_name(document, &element, NAME_OF_PROCEDURE)->text);
    scanner->open = (uint32_t)document->elements.count;
    array_push(&document->elements, element);
    if (is_empty)
        end_element(scanner);
    return true;
}

static bool scan_root_contents(struct tree_scanner *scanner) {
    for (;;) {
        skip_spaces_and_comments(scanner);
        const uint8_t *start = scanner->at;
        if (!scan_usual_values(scanner))
            return false;
        if (scanner->at != start)
            continue;
        if (take(scanner, "</")) {
            scanner->at = start;
            uint32_t open = scanner->open;
            if (!take_closing_tag(scanner,
                                  element_tags[scanner->document->elements.items[open].kind]))
                return false;
            if (open == 0)
                return true;
            end_element(scanner);
            continue;
        }
        if (!take(scanner, "<"))
            return fail_to_parse(scanner);
        struct bytes tag = take_word(scanner);
        if (!(bytes_are(tag, "M") ? scan_value(scanner) : scan_element(scanner, tag)))
            return false;
    }
}

static bool scan_to_end(struct tree_scanner *scanner) {
    bool is_empty;
    skip_spaces(scanner);
    if (!take_tag_end(scanner, &is_empty) || (!is_empty && !scan_root_contents(scanner)))
        return false;
    end_element(scanner);
    if (!take_closing_tag(scanner, "SecCallPathProfile") ||
        !take_closing_tag(scanner, "HPCToolkitExperiment"))
        return false;
    skip_spaces_and_comments(scanner);
    return scanner->at == scanner->end || fail(scanner->error, "text follows the end of the XML");
}

/* The ids need not start at 0, but they lie close together. */
static bool index_columns(struct tree_scanner *scanner) {
    struct xml_document *document = scanner->document;
    size_t widest_range = 16 * document->columns.count + 65536;
    scanner->least_column_id = UINT32_MAX;
    for (size_t i = 0; i < document->columns.count; i++)
        scanner->least_column_id = MIN(scanner->least_column_id, document->columns.items[i].id);
    for (size_t i = 0; i < document->columns.count; i++) {
        struct document_column *column = &document->columns.items[i];
        size_t slot = column->id - scanner->least_column_id;
        if (slot >= widest_range)
            return fail(scanner->error, "the id of metric '%s' is out of range", column->name);
        array_extend(&scanner->columns, slot + 1);
        if (scanner->columns.items[slot])
            return fail(scanner->error, "two metrics have the id %" PRIu32, column->id);
        scanner->columns.items[slot] = column;
        column->values.count = 0;
    }
    return true;
}

static size_t line_at(struct bytes text, const uint8_t *place) {
    size_t line = 1;
    for (const uint8_t *at = text.data; at < place; at++)
        line += *at == '\n';
    return line;
}

bool document_read_tree(struct xml_document *document, struct bytes text, struct error *error) {
    struct tree_scanner scanner = {document,
                                   text.data + document->tree_offset + strlen("<" TREE_TAG),
                                   text.data + text.size, .error = error};
    document->has_dense_ids = true;
    document->elements.count = 0;
    array_extend(&document->elements, 1);
    bool done = index_columns(&scanner) &&
                (scan_to_end(&scanner) || fail_in(error, "line %zu", line_at(text, scanner.at)));
    array_free(&scanner.columns);
    return done;
}
