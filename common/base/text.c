#include "base/text.h"

#include "base/number.h"

static bool is_allowed_ascii(unsigned byte) {
    return (byte >= ' ' && byte < 0x80) || byte == '\n' || byte == '\t' || byte == '\r';
}

/* The length of the valid multi-byte character at `at`, or 0. */
static size_t character_length(const uint8_t *at, size_t left) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc0 || at[0] >= 0xf8 || length > left)
        return 0;
    uint32_t code = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    bool is_excluded = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    return code < least[length] || code > 0x10ffff || is_excluded ? 0 : length;
}

enum {
    STRIDE = 64
};

/* Written without branches so that the compiler vectorizes it: whole structure files pass here. */
static bool stride_is_plain(const uint8_t *at) {
    uint8_t odd = 0;
    for (size_t i = 0; i < STRIDE; i++)
        odd |= (uint8_t)(((int8_t)at[i] < ' ') & (at[i] != '\n'));
    return !odd;
}

static size_t valid_length(const uint8_t *data, size_t size) {
    size_t at = 0;
    while (at < size) {
        if (at % STRIDE == 0 && size - at >= STRIDE && stride_is_plain(data + at)) {
            at += STRIDE;
            continue;
        }
        size_t length = is_allowed_ascii(data[at]) ? 1 : character_length(data + at, size - at);
        if (length == 0)
            break;
        at += length;
    }
    return at;
}

struct bytes text_repair(struct bytes bytes, struct buffer *scratch) {
    size_t valid = valid_length(bytes.data, bytes.size);
    if (valid == bytes.size)
        return bytes;
    scratch->count = 0;
    for (size_t at = 0; at < bytes.size; valid = valid_length(bytes.data + at, bytes.size - at)) {
        buffer_add(scratch, bytes.data + at, valid);
        at += valid;
        if (at < bytes.size)
            buffer_printf(scratch, "\\x%02x", bytes.data[at++]);
    }
    return buffer_bytes(scratch);
}

char *text_copy(struct bytes bytes) {
    struct buffer scratch = {0};
    struct bytes valid = text_repair(bytes, &scratch);
    char *copy = copy_bytes(valid.data, valid.size);
    array_free(&scratch);
    return copy;
}

char *text_copy_reversibly(const char *path) {
    struct buffer spelled = {0};
    for (; *path; path++) {
        if (*path == '\\')
            buffer_add_text(&spelled, "\\x5c");
        else
            buffer_add(&spelled, path, 1);
    }
    char *copy = text_copy(buffer_bytes(&spelled));
    array_free(&spelled);
    return copy;
}

char *text_restore(const char *text) {
    struct buffer path = {0};
    while (*text) {
        uint64_t byte;
        if (text_starts_with(text, "\\x") && text[2] &&
            parse_unsigned((struct bytes){(const uint8_t *)text + 2, 2}, 16, &byte) && byte &&
            (byte == '\\' || !is_allowed_ascii((unsigned)byte))) {
            buffer_add_u8(&path, (uint8_t)byte);
            text += 4;
        } else {
            buffer_add(&path, text++, 1);
        }
    }
    return buffer_text(&path);
}

size_t text_control_length(const char *text, unsigned *code) {
    const uint8_t *at = (const uint8_t *)text;
    *code = at[0];
    if (at[0] < 0x80)
        return at[0] < ' ' || at[0] == 0x7f;
    size_t length = character_length(at, strnlen(text, 3));
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++)
        *code = *code << 6 | (at[i] & 0x3fU);
    bool sets_direction = *code == 0x61c || *code == 0x200e || *code == 0x200f ||
                          (*code >= 0x202a && *code <= 0x202e) ||
                          (*code >= 0x2066 && *code <= 0x2069);
    return *code < 0xa0 || sets_direction ? length : 0;
}

void text_make_printable(char *text) {
    unsigned code;
    for (; *text; text++) {
        if (*text < ' ' || *text > '~')
            memset(text, '?', text_control_length(text, &code));
    }
}

void buffer_add_printable(struct buffer *buffer, const char *text) {
    size_t start = buffer->count;
    buffer_add_text(buffer, text);
    text_make_printable(buffer_text(buffer) + start);
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

bool text_has_word(const char *list, const char *word, size_t length,
                   int (*compare)(const char *, const char *, size_t)) {
    for (const char *at = list; *at; at += strspn(at, " ")) {
        size_t size = strcspn(at, " ");
        if (size == length && compare(at, word, length) == 0)
            return true;
        at += size;
    }
    return false;
}

int text_find(const char *const *names, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0)
            return (int)i;
    }
    return -1;
}

struct bytes text_skip_mark(struct bytes bytes) {
    if (bytes_start_with(bytes, "\xef\xbb\xbf"))
        return (struct bytes){bytes.data + 3, bytes.size - 3};
    return bytes;
}

void buffer_add_shell_word(struct buffer *text, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@";
    if (*word && !word[strspn(word, plain)]) {
        buffer_add_text(text, word);
        return;
    }
    buffer_add_text(text, "'");
    for (const char *letter = word; *letter; letter++) {
        if (*letter == '\'')
            buffer_add_text(text, "'\\''");
        else
            buffer_add(text, letter, 1);
    }
    buffer_add_text(text, "'");
}
