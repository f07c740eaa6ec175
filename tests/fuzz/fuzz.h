/* What all fuzz targets share. A target exits when a rule is broken. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "../unit/check.h"

#include "base/message.h"
#include "base/output.h"

#include <fcntl.h>
#include <unistd.h>

static void fuzz(struct bytes input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    message_setup("fuzz", VERBOSITY_QUIET, EXIT_BAD_INPUT);
    fuzz((struct bytes){data, size});
    return 0;
}

/* For readers that take a path. tests/fuzz/run gives each target a working directory of its own. */
static inline const char *save(const char *path, struct bytes contents) {
    unlink(path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    CHECK(descriptor >= 0 && write_fully(descriptor, contents) && close(descriptor) == 0);
    return path;
}

/* An input may hold several parts, with a separator between them that tests/fuzz/seeds.py knows. */
static inline struct bytes take_part(struct bytes *input) {
    static const char separator[] = "\n--\n";
    struct cursor rest = cursor_over(*input);
    const uint8_t *end = memmem(input->data, input->size, separator, strlen(separator));
    struct bytes part = cursor_take(&rest, end ? (size_t)(end - input->data) : input->size, 1);
    cursor_take(&rest, strlen(separator), 1);
    *input = (struct bytes){rest.at, cursor_left(&rest)};
    return part;
}

/* In an allocation of its exact size, so that a read past its end shows. The caller frees it. */
static inline uint8_t *copy_exactly(struct bytes bytes) {
    return memcpy(allocate(bytes.size, 1), bytes.data, bytes.size);
}

#endif
