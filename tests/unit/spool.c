/* A spool gives back any stretch, wherever memory ends and the file begins. */
#include "check.h"

#include "base/spool.h"

enum {
    SIZE = 4 << 20
};

static uint8_t bytes[SIZE], copy[SIZE];

static void check_spool(size_t memory_limit, size_t later_limit, size_t piece, bool needs_file) {
    struct spool spool = {.memory_limit = memory_limit};
    struct error error;
    for (size_t at = 0; at < SIZE; at += piece) {
        spool.memory_limit = at < SIZE / 8 ? memory_limit : later_limit;
        CHECK(spool_append(&spool, (struct bytes){bytes + at, MIN(piece, SIZE - at)}, &error));
    }
    CHECK(spool.size == SIZE && (spool.name != NULL) == needs_file);
    for (size_t size = 77777; size <= SIZE; size *= 7) {
        for (size_t at = 0; at < SIZE; at += size) {
            CHECK(spool_read(&spool, at, copy, MIN(size, SIZE - at), &error));
            CHECK(memcmp(copy, bytes + at, MIN(size, SIZE - at)) == 0);
        }
    }
    CHECK(spool_read(&spool, 0, copy, SIZE, &error) && memcmp(copy, bytes, SIZE) == 0);
    spool_close(&spool);
}

int main(void) {
    const size_t pieces[] = {1000, 1 << 18, 700001};
    for (size_t i = 0; i < SIZE; i++)
        bytes[i] = (uint8_t)(i * i >> 7);
    for (size_t i = 0; i < LENGTH(pieces); i++) {
        check_spool(0, 0, pieces[i], true);
        check_spool(SIZE / 3, SIZE / 3, pieces[i], true);
        check_spool(SIZE, 0, pieces[i], true);
        check_spool(SIZE, SIZE, pieces[i], false);
        check_spool(SIZE / 4, SIZE, pieces[i], false);
    }
    return 0;
}
