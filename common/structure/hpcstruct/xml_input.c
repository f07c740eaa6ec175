#include "structure/hpcstruct/xml_input.h"

#include "base/text.h"

#include <expat.h>

enum {
    PIECE_SIZE = 1 << 17
};

struct xml_run {
    XML_Parser parser;
    const struct xml_handlers *handlers;
    void *state;
    struct error *error;
    bool is_stopped;
};

static void stop(struct xml_run *run) {
    run->is_stopped = true;
    XML_StopParser(run->parser, XML_FALSE);
}

static void on_start(void *argument, const char *element, const char **attributes) {
    struct xml_run *run = argument;
    if (!run->is_stopped && !run->handlers->open(run->state, element, attributes, run->error))
        stop(run);
}

static void on_end(void *argument, const char *element) {
    struct xml_run *run = argument;
    (void)element;
    if (!run->is_stopped && run->handlers->close && !run->handlers->close(run->state, run->error))
        stop(run);
}

static void on_text(void *argument, const char *piece, int length) {
    const struct xml_run *run = argument;
    run->handlers->text(run->state, piece, length);
}

static bool feed(XML_Parser parser, struct bytes text) {
    for (;;) {
        size_t size = MIN(text.size, PIECE_SIZE);
        bool is_last = size == text.size;
        if (XML_Parse(parser, (const char *)text.data, (int)size, is_last) != XML_STATUS_OK)
            return false;
        if (is_last)
            return true;
        text = (struct bytes){text.data + size, text.size - size};
    }
}

bool xml_input_parse(struct xml_input *input, struct bytes text, const uint8_t *start,
                     const struct xml_handlers *handlers, void *state, struct error *error) {
    if (bytes_start_with(text, "\xff\xfe") || bytes_start_with(text, "\xfe\xff"))
        return fail(error, "the text is UTF-16; save it as UTF-8");
    /* XML allows nothing before its declaration. */
    text = text_skip_mark(text);
    while (text.size && text.data[0] && strchr(" \t\r\n", text.data[0]))
        text = (struct bytes){text.data + 1, text.size - 1};
    if (text.size == 0)
        return fail(error, "the file is empty");
    if (input->parser)
        XML_ParserReset(input->parser, "UTF-8");
    else if (!(input->parser = XML_ParserCreate("UTF-8")))
        return fail(error, "out of memory");
    struct xml_run run = {input->parser, handlers, state, error, false};
    XML_SetUserData(run.parser, &run);
    XML_SetElementHandler(run.parser, on_start, on_end);
    if (handlers->text)
        XML_SetCharacterDataHandler(run.parser, on_text);
    if (feed(run.parser, text_repair(text, &input->repaired)))
        return true;
    if (!run.is_stopped)
        error_set(error, "not well-formed XML: %s", XML_ErrorString(XML_GetErrorCode(run.parser)));
    size_t line = XML_GetCurrentLineNumber(run.parser);
    for (const uint8_t *at = start; at < text.data; at++)
        line += *at == '\n';
    return fail_in(error, "line %zu", line);
}

void xml_input_free(struct xml_input *input) {
    if (input->parser)
        XML_ParserFree(input->parser);
    input->parser = NULL;
    array_free(&input->repaired);
}

const char *xml_attribute(const char **attributes, const char *name) {
    while (attributes[0] && strcmp(attributes[0], name) != 0)
        attributes += 2;
    return attributes[0] ? attributes[1] : "";
}
