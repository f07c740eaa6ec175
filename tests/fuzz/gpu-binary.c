/* A GPU binary. A chain starts with a function around its site, and its calls make a graph. */
#include "fuzz.h"

#include "structure/gpu/gpu_binary.h"
#include "structure/modules.h"

enum {
    MOST_FUNCTIONS = 16,
    SITES_PER_FUNCTION = 5
};

/* Every third function gets none, so that some are only on the way to others. */
static void add_sites(struct binary *binary) {
    struct gpu_binary gpu;
    struct error error;
    uint32_t scope = 0;
    if (!gpu_binary_open(&gpu, binary->path, &error))
        return;
    for (size_t i = 0; i < MIN(gpu.functions.count, MOST_FUNCTIONS); i++) {
        const struct device_function *function = &gpu.functions.items[i];
        uint64_t step = (function->end - function->start) / (SITES_PER_FUNCTION - 1);
        for (unsigned j = 0; i % 3 != 2 && j < SITES_PER_FUNCTION; j++)
            binary_add_site(binary, (struct site){function->start + j * step, .scope = ++scope});
    }
    gpu_binary_close(&gpu);
}

static void check_chain(struct module *module, uint32_t id, uint64_t address, bool is_needed) {
    struct chain chain = {0};
    struct error error;
    CHECK(module_find(module, id, &(struct scope){.address = address}, &chain, &error));
    CHECK(chain.count ? chain.items[0].kind == SCOPE_FUNCTION && chain.items[0].address <= address
                      : !is_needed);
    array_free(&chain);
}

static void check_module(struct module *module) {
    for (size_t i = 0; i < module->binary.sites.count; i++) {
        const struct site *site = &module->binary.sites.items[i];
        check_chain(module, site->scope, site->address, false);
    }
    struct module_calls calls = {0};
    struct call_graph graph = {0};
    struct error error;
    CHECK(module_list_calls(module, &calls, &error) && call_graph_build(&graph, &calls, &error));
    for (size_t i = 0; i < calls.edges.count; i++)
        check_chain(module, 0, calls.edges.items[i].address, true);
    call_graph_free(&graph);
    array_free(&calls.entries);
    array_free(&calls.edges);
}

static void fuzz(struct bytes input) {
    if (!is_gpu_binary(input))
        return;
    struct module module = {0};
    binary_init(&module.binary, "module", copy_string(save("gpubin", input)));
    add_sites(&module.binary);
    struct module *items[] = {&module};
    struct path_rules rules = {.is_foreign = true};
    struct executable_options options = {&rules, UINT64_MAX, .worker_count = 1};
    struct link_store store = {0};
    struct workers *workers = workers_create(1);
    binaries_read(&(struct module_list){items, 1, 1}, &options, workers, &store);
    module.source = module.binary.source;
    check_module(&module);
    workers_destroy(workers);
    link_store_free(&store);
    binary_free(&module.binary);
}
