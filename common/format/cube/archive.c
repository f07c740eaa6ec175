/* Tar libraries verify the headers' checksums, which Cube 4.8 writes wrongly. */
#include "format/cube/archive.h"

#include "base/number.h"
#include "base/text.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    TAR_NAME_SIZE = 100,
    TAR_SIZE_AT = 124,
    TAR_SIZE_SIZE = 12,
    TAR_TYPE_AT = 156,
    TAR_MAGIC_AT = 257,
    TAR_BLOCK = 512,
};

bool cube_inflate(struct bytes packed, struct buffer *unpacked, struct error *error) {
    const size_t most_at_once = 1 << 30;
    const int either_header = 32;
    z_stream stream = {.next_in = packed.data};
    int status = inflateInit2(&stream, MAX_WBITS + either_header);
    while (status == Z_OK) {
        array_reserve(unpacked, unpacked->count + TAR_BLOCK);
        stream.avail_in = (uInt)MIN(packed.size - stream.total_in, most_at_once);
        stream.next_out = unpacked->items + unpacked->count;
        stream.avail_out = (uInt)MIN(unpacked->capacity - unpacked->count, most_at_once);
        status = inflate(&stream, Z_NO_FLUSH);
        unpacked->count = (size_t)(stream.next_out - unpacked->items);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END || fail(error, "its compressed data is damaged or cut short");
}

bool cube_gunzip(struct bytes *contents, struct buffer *unpacked, struct error *error) {
    if (!bytes_start_with(*contents, "\x1f\x8b"))
        return true;
    bool done = cube_inflate(*contents, unpacked, error);
    *contents = buffer_bytes(unpacked);
    return done;
}

static bool is_tar_header(struct bytes block) {
    return block.size >= TAR_BLOCK &&
           memcmp(block.data + TAR_MAGIC_AT, "ustar", strlen("ustar")) == 0;
}

/* Without its directory. The caller frees it. */
static char *member_name(const uint8_t *header) {
    char *path = copy_bytes(header, strnlen((const char *)header, TAR_NAME_SIZE));
    replace_string(&path, copy_string(path_base(path)));
    return path;
}

bool cube_archive_recognizes(struct bytes start) {
    if (!is_tar_header(start))
        return false;
    char *name = member_name(start.data);
    bool is_cube = strcmp(name, CUBE_ANCHOR) == 0 || strcmp(name, "remapping.spec") == 0 ||
                   text_ends_with(name, ".data") || text_ends_with(name, ".index");
    free(name);
    return is_cube;
}

/* In octal, or from 8 GiB on in binary after a mark. */
static uint64_t member_size(const uint8_t *header) {
    const uint8_t *field = header + TAR_SIZE_AT;
    if (field[0] & 0x80)
        return load_be64(field + TAR_SIZE_SIZE - sizeof(uint64_t));
    char digits[TAR_SIZE_SIZE + 1] = {0};
    memcpy(digits, field, TAR_SIZE_SIZE);
    return strtoull(digits, NULL, 8);
}

/* A pax header has lines of "LENGTH KEY=VALUE", and may state the size of the next member. */
static void read_pax_size(struct bytes lines, uint64_t *size) {
    const uint8_t *key = memmem(lines.data, lines.size, " size=", strlen(" size="));
    if (!key)
        return;
    const uint8_t *value = key + strlen(" size=");
    const uint8_t *end = memchr(value, '\n', lines.size - (size_t)(value - lines.data));
    if (end)
        parse_unsigned((struct bytes){value, (size_t)(end - value)}, 10, size);
}

static void add_member(struct cube_archive *archive, const uint8_t *header, struct bytes contents) {
    char *name = member_name(header);
    uint32_t id = names_add(&archive->names, name);
    array_extend(&archive->members, (size_t)id + 1);
    archive->members.items[id] = contents;
    free(name);
}

/* Cube writes anchor.xml last, so an archive that ends with it is whole without its end mark. */
static bool list_members(struct cube_archive *archive, struct bytes tar, struct error *error) {
    static const uint8_t end_mark[TAR_BLOCK];
    struct cursor rest = cursor_over(tar);
    uint64_t pax_size = 0;
    const uint8_t *last = NULL;
    while (cursor_left(&rest) >= TAR_BLOCK) {
        struct bytes header = cursor_take(&rest, 1, TAR_BLOCK);
        if (memcmp(header.data, end_mark, TAR_BLOCK) == 0)
            return true;
        if (!is_tar_header(header))
            return fail(error, last ? "damaged: a header of the tar file is missing"
                                    : "not a tar file, as a Cube profile is");
        uint64_t size = pax_size ? pax_size : member_size(header.data);
        struct bytes contents = cursor_take(&rest, size, 1);
        if (rest.overrun)
            return fail(error, "cut short within a member of the tar file");
        cursor_take(&rest, MIN(-size % TAR_BLOCK, cursor_left(&rest)), 1);
        uint8_t type = header.data[TAR_TYPE_AT];
        pax_size = 0;
        last = contents.data;
        if (type == 'x')
            read_pax_size(contents, &pax_size);
        else if (type == '0' || type == '\0')
            add_member(archive, header.data, contents);
    }
    return (last && last == cube_archive_member(archive, CUBE_ANCHOR).data) ||
           fail(error, "cut short: the tar file has no end");
}

bool cube_archive_open(struct cube_archive *archive, const char *path, struct error *error) {
    if (!file_map(path, &archive->file, error))
        return false;
    struct bytes tar = archive->file.bytes;
    return (cube_gunzip(&tar, &archive->inflated, error) && list_members(archive, tar, error)) ||
           fail_in(error, "%s", path);
}

struct bytes cube_archive_member(const struct cube_archive *archive, const char *name) {
    uint32_t id = names_find(&archive->names, name);
    return id ? archive->members.items[id] : (struct bytes){0};
}

void cube_archive_close(struct cube_archive *archive) {
    file_unmap(&archive->file);
    array_free(&archive->inflated);
    names_free(&archive->names);
    array_free(&archive->members);
}
