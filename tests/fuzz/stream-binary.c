/* Binary streams. Checksums are put right first, or no mutation would get past them. */
#include "streams.h"

#include "stream/binary.h"

static void repair_checksums(uint8_t *stream, size_t size) {
    struct cursor rest = cursor_over((struct bytes){stream, size});
    for (uint32_t position = 0;;) {
        if (position == 0)
            cursor_take(&rest, 1, BINARY_START_SIZE);
        uint32_t type = cursor_le32(&rest);
        uint32_t length = cursor_le32(&rest);
        uint8_t *checksum = stream + (size - cursor_left(&rest));
        cursor_le64(&rest);
        struct bytes payload = cursor_take(&rest, length, 1);
        if (rest.overrun)
            return;
        store_le64(checksum, block_checksum(payload, position, type));
        position = type == BLOCK_END ? 0 : position + 1;
    }
}

static void fuzz(struct bytes input) {
    uint8_t *stream = copy_exactly(input);
    repair_checksums(stream, input.size);
    fuzz_stream((struct bytes){stream, input.size});
    free(stream);
}
