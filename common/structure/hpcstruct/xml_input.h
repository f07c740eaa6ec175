/* Runs expat over XML as hpcstruct writes it and as editors leave it: with names of arbitrary
 * bytes, a byte order mark, or blank lines first. A zeroed input is ready, and is reused for many
 * texts; it owns the parser. */
#ifndef STRUCTURE_HPCSTRUCT_XML_INPUT_H
#define STRUCTURE_HPCSTRUCT_XML_INPUT_H

#include "base/buffer.h"

/* A handler stops the parse by returning false, with the error set unless it has just seen enough.
 */
struct xml_handlers {
    bool (*open)(void *state, const char *element, const char **attributes, struct error *error);
    bool (*close)(void *state, struct error *error);          /* may be NULL */
    void (*text)(void *state, const char *piece, int length); /* likewise */
};

struct xml_input {
    struct XML_ParserStruct *parser;
    struct buffer repaired;
};

/* Parses `text`. An error names the line, counted from `start`: where the file around it starts. */
bool xml_input_parse(struct xml_input *input, struct bytes text, const uint8_t *start,
                     const struct xml_handlers *handlers, void *state, struct error *error);

void xml_input_free(struct xml_input *input);

/* The value of an attribute, or "". */
const char *xml_attribute(const char **attributes, const char *name);

#endif
