/* Profiles of version 04.00. The input's parts are the sections, and the footer is made to fit, so
 * that a section can change its size. A single part is a whole file. */
#include "profiles.h"

#include "format/hpcrun/hpcrun.h"

static void fuzz(struct bytes input) {
    struct buffer file = {0};
    struct buffer footer = {0};
    do {
        struct bytes section = take_part(&input);
        store_be64(buffer_claim(&footer, 8), file.count);
        buffer_add(&file, section.data, section.size);
        store_be64(buffer_claim(&footer, 8), file.count);
    } while (input.size);
    if (footer.count > 16) {
        store_be64(buffer_claim(&footer, 8), file.count);
        buffer_add_text(&footer, "HPCRUNsm");
        buffer_add(&file, footer.items, footer.count);
    }
    fuzz_profiles(&hpcrun_format, buffer_bytes(&file));
    array_free(&footer);
    array_free(&file);
}
