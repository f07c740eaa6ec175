#include "structure/logical.h"

#include "structure/elf/symbols.h"

enum mangling {
    MANGLING_NONE,
    MANGLING_CXX,
};

bool logical_frames_read(struct logical_frames *frames, struct bytes contents,
                         struct error *error) {
    struct cursor cursor = cursor_over(contents);
    cursor_take(&cursor, strlen(LOGICAL_MAGIC), 1);
    while (cursor_left(&cursor)) {
        size_t start = contents.size - cursor_left(&cursor);
        uint32_t *position = id_map_place(&frames->positions, cursor_be32(&cursor));
        struct logical_frame frame;
        frame.name = names_add_bytes(&frames->names, cursor_be_string(&cursor));
        uint8_t mangling = cursor_u8(&cursor);
        frame.file = names_add_bytes(&frames->names, cursor_be_string(&cursor));
        frame.line = cursor_be32(&cursor);
        if (cursor.overrun)
            return fail(error, "the frame at byte %zu is cut short", start);
        if (*position || mangling > MANGLING_CXX || (!frame.name && !frame.file))
            return fail(error, "the frame at byte %zu is damaged", start);
        if (mangling == MANGLING_CXX) {
            char *plain = symbol_demangle(names_get(&frames->names, frame.name));
            frame.name = names_add(&frames->names, plain);
            free(plain);
        }
        array_push(&frames->list, frame);
        *position = (uint32_t)frames->list.count;
    }
    return true;
}

void logical_frames_find(struct logical_frames *frames, uint64_t address, struct chain *chain) {
    uint32_t line = (uint32_t)address;
    uint32_t position = address >> 32 ? id_map_get(&frames->positions, address >> 32) : 0;
    if (!position) {
        array_push(chain, (struct chain_link){.kind = SCOPE_UNKNOWN});
        return;
    }
    const struct logical_frame *frame = &frames->list.items[position - 1];
    const char *file = names_get(&frames->names, frame->file);
    if (frame->name)
        array_push(chain, (struct chain_link){SCOPE_FUNCTION, RELATION_CALLED,
                                              names_get(&frames->names, frame->name), file,
                                              .line = frame->file ? frame->line : 0});
    if (!frame->name || (frame->file && line))
        array_push(chain, (struct chain_link){SCOPE_LINE,
                                              frame->name ? RELATION_ENCLOSED : RELATION_CALLED,
                                              .file = file, .line = line});
}

void logical_frames_free(struct logical_frames *frames) {
    array_free(&frames->list);
    id_map_free(&frames->positions);
    names_free(&frames->names);
}
