#include "cct/block_mix.h"

#include "base/number.h"
#include "base/text.h"

static const char no_arithmetic[] = "other";
static const char *const slow_names[SLOW_OPERATIONS] = {"", "division", "gather"};
static const char *const copy_names[LOOP_COPIES] = {"", "vector", "scalar", "ordered-sum",
                                                    "set-up"};

static void add_word(struct buffer *text, const char *key, const char *word) {
    if (!*word)
        return;
    buffer_add_text(text, key);
    buffer_add_text(text, word);
}

static void add_count(struct buffer *text, const char *key, uint32_t count) {
    if (count == 0)
        return;
    buffer_add_text(text, key);
    buffer_add_decimal(text, count);
}

/* Most blocks have no arithmetic, and share one text. */
void block_mix_spell(struct buffer *text, const struct block_mix *mix) {
    if (mix->scalar || mix->vector || mix->integer)
        add_count(text, "instructions=", mix->instructions);
    else
        buffer_add_text(text, no_arithmetic);
    add_count(text, " scalar=", mix->scalar);
    add_count(text, " vector=", mix->vector);
    add_count(text, " integer=", mix->integer);
    add_count(text, " bits=", mix->bits);
    add_word(text, " at=", slow_names[mix->at]);
    if (!mix->copy)
        return;
    add_word(text, " copy=", copy_names[mix->copy]);
    buffer_add_text(text, " of=");
    buffer_add_hex(text, mix->original);
    add_word(text, " loop=", mix->loop);
}

/* The value, if the text goes on with that key; or else nothing. */
static struct bytes take_value(const char **text, const char *key) {
    if (!text_starts_with(*text, key))
        return bytes_of_string("");
    const char *value = *text + strlen(key);
    *text = value + strcspn(value, " ");
    return (struct bytes){(const uint8_t *)value, (size_t)(*text - value)};
}

static uint32_t take_count(const char **text, const char *key) {
    uint64_t count;
    return parse_unsigned(take_value(text, key), 10, &count) ? (uint32_t)MIN(count, UINT32_MAX) : 0;
}

static unsigned take_word(const char **text, const char *key, const char *const *words,
                          unsigned count) {
    struct bytes value = take_value(text, key);
    while (--count && !bytes_are(value, words[count]))
        continue;
    return count;
}

bool block_mix_parse(struct block_mix *mix, const char *text) {
    static const char loop_key[] = " loop=";
    const char *start = text;
    take_value(&text, no_arithmetic);
    mix->instructions = take_count(&text, "instructions=");
    mix->scalar = take_count(&text, " scalar=");
    mix->vector = take_count(&text, " vector=");
    mix->integer = take_count(&text, " integer=");
    mix->bits = take_count(&text, " bits=");
    mix->at = take_word(&text, " at=", slow_names, SLOW_OPERATIONS);
    mix->copy = take_word(&text, " copy=", copy_names, LOOP_COPIES);
    bool has_loop = parse_unsigned(take_value(&text, " of="), 16, &mix->original) &&
                    text_starts_with(text, loop_key);
    mix->loop = has_loop ? text + strlen(loop_key) : NULL;
    return text > start && (mix->copy ? has_loop : !*text) &&
           (uint64_t)mix->scalar + mix->vector + mix->integer <= mix->instructions;
}
