#include "structure/binary.h"

#include "base/file.h"
#include "base/message.h"
#include "base/text.h"
#include "structure/elf/build_id.h"
#include "structure/elf/symbols.h"
#include "structure/gpu/gpu_source.h"
#include "structure/logical.h"
#include "structure/modules.h"

#include <pthread.h>

#define KERNEL_DIRECTORY "kernel_symbols/"

/* Until 2024 the module is <vmlinux.HOST>, and its file lies where it does today. */
static bool is_old_kernel_name(const char *module) {
    return text_starts_with(module, "<vmlinux") && text_ends_with(module, ">");
}

bool module_name_is_kernel(const char *module) {
    return is_old_kernel_name(module) ||
           text_starts_with(path_lasting_part(module), KERNEL_DIRECTORY);
}

char *binary_locate(const char *module, const struct path_rules *rules) {
    if (!is_old_kernel_name(module))
        return path_locate(rules, module);
    char *name = format_string(KERNEL_DIRECTORY "%.*s", (int)strlen(module) - 2, module + 1);
    char *path = path_locate(rules, name);
    free(name);
    return path;
}

bool binary_is_expected(const char *module, const struct path_rules *rules) {
    if (module_name_is_kernel(module) || path_is_in_measurement(module))
        return true;
    return !rules->is_foreign && module[0] != '<' && module[0] != '[' &&
           !text_starts_with(module, "linux-vdso");
}

bool binary_repeats_a_kernel(const char *measurement, const struct path_rules *rules) {
    char *directory = path_join(measurement, KERNEL_DIRECTORY);
    struct string_list hosts = {0};
    struct error ignored;
    bool is_repeated = false;
    if (rules->measurements.count)
        directory_list(directory, &hosts, &ignored);
    for (size_t i = 0; !is_repeated && i < hosts.count; i++) {
        char *module = format_string(KERNEL_DIRECTORY "%s", hosts.items[i]);
        char *path = path_locate(rules, module);
        is_repeated = path != NULL;
        free(path);
        free(module);
    }
    string_list_free(&hosts);
    free(directory);
    return is_repeated;
}

void binary_init(struct binary *binary, const char *module, char *path) {
    *binary = (struct binary){module, .path = path};
    if (path && is_old_kernel_name(module))
        binary->shared_name = copy_string("<vmlinux>");
}

struct site *binary_add_site(struct binary *binary, struct site site) {
    uint32_t *number = id_pages_place(&binary->site_numbers, site.scope);
    if (!*number) {
        array_push(&binary->sites, site);
        *number = (uint32_t)binary->sites.count;
    }
    return &binary->sites.items[*number - 1];
}

static void give_chain(struct site *site, const struct chain *chain, struct link_store *store) {
    site->store = store;
    for (size_t i = 0; i < chain->count; i++) {
        struct chain_link link = chain->items[i];
        link.name = link_store_copy(store, link.name);
        link.file = link_store_copy(store, link.file);
        site->innermost = link_store_add(store, site->innermost, link);
    }
}

static char *kernel_function_name(const char *symbol) {
    char *name = format_string("%s [vmlinux]", symbol);
    char *tab = strchr(name, '\t'); /* before the name of a kernel module */
    if (tab)
        *tab = ' ';
    return name;
}

static bool read_kernel(struct source_reading *reading, struct error *error) {
    struct binary *binary = &reading->module->binary;
    struct link_store *store = reading->worker->builder.store;
    struct symbols symbols = {0};
    bool done = symbols_read_kernel(&symbols, reading->contents, error);
    for (size_t i = 0; done && i < binary->sites.count; i++) {
        struct site *site = &binary->sites.items[i];
        const struct range *symbol = ranges_find(&symbols.ranges, site->address);
        if (!symbol || site->is_variable)
            continue;
        /* Each host has its kernel at another address. */
        struct chain_link link = {SCOPE_FUNCTION, RELATION_CALLED,
                                  .address = binary->shared_name ? 0 : symbol->start};
        link.name = link_store_take(store, kernel_function_name(symbols.names.items[symbol->id]));
        site->store = store;
        site->innermost = link_store_add(store, 0, link);
    }
    symbols_free(&symbols);
    return done || fail_in(error, "%s", binary->path);
}

static bool claims_kernel(const char *module, struct bytes contents) {
    (void)contents;
    return module_name_is_kernel(module);
}

const struct structure_source kernel_source = {claims_kernel, read_kernel,
                                               .find = find_answered_site};

/* Each process writes a file GENERATOR.SUFFIX of its own. */
static bool read_logical(struct source_reading *reading, struct error *error) {
    struct binary *binary = &reading->module->binary;
    struct link_store *store = reading->worker->builder.store;
    const char *base = path_base(binary->path);
    binary->shared_name = format_string("<logical %.*s>", (int)strcspn(base, "."), base);
    struct logical_frames frames = {0};
    bool done = logical_frames_read(&frames, reading->contents, error);
    struct chain chain = {0};
    for (size_t i = 0; i < binary->sites.count; i++) {
        struct site *site = &binary->sites.items[i];
        chain.count = 0;
        if (!site->is_variable)
            logical_frames_find(&frames, site->address, &chain);
        give_chain(site, &chain, store);
    }
    array_free(&chain);
    logical_frames_free(&frames);
    return done || fail_in(error, "%s", binary->path);
}

static bool claims_logical(const char *module, struct bytes contents) {
    (void)module;
    return bytes_start_with(contents, LOGICAL_MAGIC);
}

const struct structure_source logical_source = {claims_logical, read_logical, find_answered_site,
                                                .replaces_instruction = true,
                                                .loss = "the frames from there on are unknown"};

static bool open_executable(struct source_reading *reading, struct error *error) {
    struct binary *binary = &reading->module->binary;
    reading->module->positions.structure = reading->module->structure;
    struct executable_request request = {
        binary->path,        binary->sites.items,
        binary->sites.count, !module_has_structure(reading->module),
        &binary->warnings,   .positions = structure_position_finder(&reading->module->positions)};
    struct build_id id;
    char *measured = build_id_split_module(binary->module, &id);
    request.is_certain = id.size > 0;
    request.name = path_base(id.size ? measured : binary->path); /* perf's cache calls all "elf" */
    reading->executable = executable_open(request, reading->options, reading->worker, error);
    free(measured);
    return reading->executable != NULL;
}

static bool check_executable(struct module *module, struct id_map *signal_frames, struct fit *fit,
                             struct error *error) {
    (void)error;
    *fit = fit_of_binary(&module->binary, signal_frames);
    struct build_id id;
    free(build_id_split_module(module->binary.module, &id));
    if (id.size) /* it was found by that, so what misfits is a stack that went astray */
        *fit = (struct fit){.addresses = fit->addresses};
    return true;
}

const struct structure_source executable_source = {NULL, open_executable, find_answered_site,
                                                   .check_fit = check_executable};

/* The first that claims a file reads it. The last takes all the rest. */
static const struct structure_source *const sources[] = {&kernel_source, &logical_source,
                                                         &gpu_source, &executable_source};

/* How far a binary has come. Its first step has one item, which opens it. */
struct binary_progress {
    struct executable *executable;      /* NULL for other files */
    const struct executable_step *step; /* NULL for the first */
    size_t items, started, finished;
};

struct binary_reading {
    const struct module_list *modules;
    const struct executable_options *options;
    struct site_worker *workers;
    struct binary_progress *progress; /* by the position of the binary */
    size_t opened, unfinished;
    ARRAY(struct binary_progress *) ready; /* those with items to start, the next one last */
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
};

static void open_binary(struct binary_reading *all, size_t item, unsigned worker) {
    struct module *module = all->modules->items[item];
    struct binary *binary = &module->binary;
    struct mapped_file file;
    struct error error;
    message_note("reading %s", binary->path);
    string_list_free(&binary->warnings);
    bool done = file_map(binary->path, &file, &error);
    const struct structure_source *const *source = sources;
    while ((*source)->claims && !(done && (*source)->claims(binary->module, file.bytes)))
        source++;
    binary->source = *source;
    struct source_reading reading = {module, file.bytes, all->options,
                                     .worker = &all->workers[worker]};
    if (done && (!module_has_structure(module) || binary->source->check_fit))
        done = binary->source->read(&reading, &error);
    all->progress[item].executable = reading.executable;
    if (!done)
        array_push(&binary->warnings,
                   format_string("%s; %s", error.message,
                                 binary->source->loss ? binary->source->loss
                                                      : "its cost is shown by address"));
    file_unmap(&file);
}

/* The last steps are many small items, with which the workers can finish together. So all earlier
 * ones go first, among them the long one that unpacks a library's DWARF. */
static void begin_next_step(struct binary_reading *reading, struct binary_progress *progress) {
    progress->items = progress->started = progress->finished = 0;
    while (progress->executable && progress->items == 0) {
        progress->step = progress->step ? progress->step + 1 : executable_steps;
        if (!progress->step->run_item)
            break;
        progress->items = progress->step->count_items(progress->executable);
    }
    reading->unfinished -= progress->items == 0;
    if (progress->items) {
        array_push(&reading->ready, progress);
        struct binary_progress **ready = reading->ready.items;
        for (size_t i = reading->ready.count - 1; i && ready[i - 1]->step <= progress->step; i--) {
            ready[i] = ready[i - 1];
            ready[i - 1] = progress;
        }
    }
    pthread_cond_broadcast(&reading->has_changed);
}

/* NULL if nothing can start yet. */
static struct binary_progress *take_item(struct binary_reading *reading, size_t *item) {
    struct binary_progress *next = reading->ready.count ? array_last(&reading->ready) : NULL;
    if (reading->opened < reading->modules->count && (!next || next->step != executable_steps)) {
        next = &reading->progress[ *item = reading->opened++];
        next->items = 1;
    } else if (next) {
        *item = next->started++;
        reading->ready.count -= next->started == next->items;
    }
    return next;
}

/* Each binary goes through its steps in order, and waits for no other. */
static void work_on_binaries(void *shared, size_t turn, unsigned worker) {
    struct binary_reading *reading = shared;
    (void)turn;
    pthread_mutex_lock(&reading->lock);
    while (reading->unfinished) {
        size_t item;
        struct binary_progress *progress = take_item(reading, &item);
        if (!progress) {
            pthread_cond_wait(&reading->has_changed, &reading->lock);
            continue;
        }
        pthread_mutex_unlock(&reading->lock);
        if (progress->step)
            progress->step->run_item(progress->executable, item, &reading->workers[worker]);
        else
            open_binary(reading, item, worker);
        pthread_mutex_lock(&reading->lock);
        if (++progress->finished == progress->items)
            begin_next_step(reading, progress);
    }
    pthread_mutex_unlock(&reading->lock);
}

void binaries_read(const struct module_list *modules, const struct executable_options *options,
                   struct workers *workers, struct link_store *stores) {
    struct binary_reading reading = {modules,
                                     options,
                                     allocate(options->worker_count, sizeof *reading.workers),
                                     allocate(modules->count, sizeof *reading.progress),
                                     .unfinished = modules->count,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .has_changed = PTHREAD_COND_INITIALIZER};
    for (unsigned i = 0; i < options->worker_count; i++)
        reading.workers[i] = (struct site_worker){
            i, .files = {&stores[i].names, .resolves_links = !options->rules->is_foreign},
            .builder.store = &stores[i]};
    workers_run_each(workers, options->worker_count, options->worker_count, work_on_binaries,
                     &reading);
    for (unsigned i = 0; i < options->worker_count; i++)
        site_worker_free(&reading.workers[i]);
    array_free(&reading.ready);
    free(reading.progress);
    free(reading.workers);
}

const struct site *binary_site(struct binary *binary, uint32_t scope) {
    uint32_t number = id_pages_get(&binary->site_numbers, scope);
    return number ? &binary->sites.items[number - 1] : NULL;
}

void binary_find_chain(struct binary *binary, const struct site *site, struct chain *chain) {
    for (uint32_t number = site ? site->innermost : 0; number;) {
        struct stored_link *stored = &site->store->links.items[number - 1];
        if (!stored->link.id)
            stored->link.id = ++binary->link_count;
        array_push(chain, stored->link);
        number = stored->parent;
    }
    chain_reverse(chain);
}

bool find_answered_site(struct module *module, uint32_t id, const struct scope *scope,
                        struct chain *chain, struct error *error) {
    (void)scope;
    (void)error;
    binary_find_chain(&module->binary, binary_site(&module->binary, id), chain);
    return true;
}

void binary_free(struct binary *binary) {
    array_free(&binary->sites);
    id_pages_free(&binary->site_numbers);
    array_free(&binary->calls.entries);
    array_free(&binary->calls.edges);
    id_map_free(&binary->call_sites);
    string_list_free(&binary->warnings);
    free(binary->shared_name);
    free(binary->path);
}
