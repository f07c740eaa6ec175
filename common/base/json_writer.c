#include "base/json_writer.h"

#include "base/message.h"
#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <yajl/yajl_gen.h>

static void append(void *destination, const char *text, size_t length) {
    buffer_add(destination, text, length);
}

void json_writer_init(struct json_writer *json, struct buffer *destination) {
    *json = (struct json_writer){yajl_gen_alloc(NULL), .destination = destination};
    if (!json->generator)
        die_with("out of memory");
    yajl_gen_config(json->generator, yajl_gen_print_callback, append, destination);
}

void json_writer_free(struct json_writer *json) {
    if (json->generator)
        yajl_gen_free(json->generator);
    array_free(&json->scratch);
    json->generator = NULL;
}

static void put_string(struct json_writer *json, const char *text) {
    if (text)
        yajl_gen_string(json->generator, (const unsigned char *)text, strlen(text));
}

static void put_scratch(struct json_writer *json, const char *key, bool is_quoted) {
    put_string(json, key);
    if (is_quoted)
        yajl_gen_string(json->generator, json->scratch.items, json->scratch.count);
    else
        yajl_gen_number(json->generator, (const char *)json->scratch.items, json->scratch.count);
    json->scratch.count = 0;
}

void json_begin_object(struct json_writer *json, const char *key) {
    put_string(json, key);
    yajl_gen_map_open(json->generator);
}

void json_end_object(struct json_writer *json) {
    yajl_gen_map_close(json->generator);
}

void json_begin_array(struct json_writer *json, const char *key) {
    put_string(json, key);
    yajl_gen_array_open(json->generator);
}

void json_end_array(struct json_writer *json) {
    yajl_gen_array_close(json->generator);
}

/* yajl leaves the controls from DEL on as they are, and a terminal would obey them. */
static void escape_controls(struct buffer *written, size_t start) {
    char *copy = copy_string(buffer_text(written) + start);
    written->count = start;
    for (const char *at = copy; *at;) {
        unsigned code;
        size_t length = text_control_length(at, &code);
        if (length && code >= 0x7f)
            buffer_printf(written, "\\u%04x", code);
        else
            buffer_add_u8(written, (uint8_t)*at);
        at += MAX(length, 1);
    }
    free(copy);
}

void json_put_text(struct json_writer *json, const char *key, const char *text) {
    put_string(json, key);
    size_t start = json->destination->count;
    put_string(json, text);
    if (text && strpbrk(text, "\x7f\xc2\xd8\xe2"))
        escape_controls(json->destination, start);
}

void json_put_count(struct json_writer *json, const char *key, uint64_t number) {
    buffer_add_decimal(&json->scratch, number);
    put_scratch(json, key, false);
}

void json_put_scaled(struct json_writer *json, const char *key, uint64_t digits, int places) {
    buffer_add_scaled(&json->scratch, digits, places);
    put_scratch(json, key, false);
}

void json_put_number(struct json_writer *json, const char *key, double number) {
    if (isfinite(number))
        buffer_add_double(&json->scratch, number);
    else
        buffer_add_text(&json->scratch, "null");
    put_scratch(json, key, false);
}

void json_put_bool(struct json_writer *json, const char *key, bool truth) {
    put_string(json, key);
    yajl_gen_bool(json->generator, truth);
}

void json_put_address(struct json_writer *json, const char *key, uint64_t address) {
    buffer_add_hex(&json->scratch, address);
    put_scratch(json, key, true);
}

void json_put_wide_count(struct json_writer *json, const char *key, uint64_t number) {
    buffer_add_decimal(&json->scratch, number);
    put_scratch(json, key, true);
}

void json_end_line(struct json_writer *json) {
    yajl_gen_reset(json->generator, "\n");
}
