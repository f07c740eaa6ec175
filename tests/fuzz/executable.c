/* An ELF file with its unwind table and DWARF. A chain starts with a function around its site. */
#include "fuzz.h"

#include "structure/modules.h"

/* The seeds are small libraries whose code lies here. */
enum {
    FIRST_ADDRESS = 0x200,
    END_ADDRESS = 0x1800,
    STRIDE = 13
};

static void fuzz(struct bytes input) {
    struct module module = {0};
    struct error error;
    binary_init(&module.binary, "module", copy_string(save("library", input)));
    for (uint32_t address = FIRST_ADDRESS; address < END_ADDRESS; address += STRIDE)
        binary_add_site(&module.binary, (struct site){.address = address, .scope = address});
    struct module *items[] = {&module};
    struct path_rules rules = {.is_foreign = true};
    struct executable_options options = {&rules, UINT64_MAX, .worker_count = 1};
    struct link_store store = {0};
    struct workers *workers = workers_create(1);
    binaries_read(&(struct module_list){items, 1, 1}, &options, workers, &store);
    struct chain chain = {0};
    for (uint32_t address = FIRST_ADDRESS; address < END_ADDRESS; address += STRIDE) {
        chain.count = 0;
        find_answered_site(&module, address, NULL, &chain, &error);
        CHECK(module.binary.source->replaces_instruction || chain.count == 0 ||
              (chain.items[0].kind == SCOPE_FUNCTION && chain.items[0].address <= address));
    }
    array_free(&chain);
    workers_destroy(workers);
    link_store_free(&store);
    binary_free(&module.binary);
}
