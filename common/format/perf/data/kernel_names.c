#include "format/perf/data/kernel_names.h"

#include "base/file.h"
#include "base/lines.h"

#include <pthread.h>

/* All recordings that a process reads share these. */
static struct symbols running_kernel;

static void read_symbols_file(const char *path, struct symbols *symbols) {
    struct mapped_file file;
    struct error ignored;
    if (file_map(path, &file, &ignored) && !symbols_read_kernel(symbols, file.bytes, &ignored))
        symbols_free(symbols);
    file_unmap(&file);
}

static void read_running_kernel(void) {
    read_symbols_file("/proc/kallsyms", &running_kernel);
}

/* Each boot puts the kernel at another address. */
static struct kernel_table table_of(const struct kernel_names *names,
                                    const struct symbols *symbols) {
    for (size_t i = 0; names->anchor_address && i < symbols->names.count; i++) {
        if (strcmp(symbols->names.items[i], names->anchor) == 0)
            return (struct kernel_table){symbols,
                                         symbols->entries.items[i] - names->anchor_address};
    }
    return (struct kernel_table){0};
}

/* Without a build id, only the same release at the same address is taken for the same kernel. */
static struct kernel_table running_table(const struct kernel_names *names) {
    static pthread_once_t is_read = PTHREAD_ONCE_INIT;
    if (!names->is_running)
        return (struct kernel_table){0};
    pthread_once(&is_read, read_running_kernel);
    struct kernel_table table = table_of(names, &running_kernel);
    return names->id.size || table.shift == 0 ? table : (struct kernel_table){0};
}

/* The kernel takes several times as long to list its symbols as we take to read a copy. */
static void load_table(struct task *task) {
    struct kernel_names *names = (struct kernel_names *)task;
    if (names->cached_path)
        read_symbols_file(names->cached_path, &names->cached);
    names->table = table_of(names, &names->cached);
    if (!names->table.symbols)
        names->table = running_table(names);
}

void kernel_names_open(struct kernel_names *names, const struct perf_code_map *map) {
    *names = (struct kernel_names){.loading.run = load_table,
                                   .workers = workers_create(2),
                                   .id = perf_recorded_build_id(map, map->kernel->generated),
                                   .anchor_address = map->kernel_anchor_address,
                                   .is_running = perf_ran_on_this_kernel(map)};
    names->anchor = copy_string(map->kernel_anchor ? map->kernel_anchor : "");
    if (!map->rules->is_foreign)
        names->cached_path = build_id_cached_path(&names->id, "kallsyms");
    workers_submit(names->workers, &names->loading);
}

bool kernel_names_are_known(struct kernel_names *names) {
    if (names->workers)
        workers_wait(names->workers, &names->loading);
    return names->table.symbols != NULL;
}

/* Empty before the first symbol and after the last. That of a module has a tab and the module. */
static struct bytes symbol_at(struct kernel_table table, uint64_t address) {
    const struct range *symbol =
        table.symbols ? ranges_find(&table.symbols->ranges, address + table.shift) : NULL;
    bool is_bounded = symbol && symbol->end != UINT64_MAX;
    return bytes_of_string(is_bounded ? table.symbols->names.items[symbol->id] : "");
}

/* Modules and BPF programs lie elsewhere at each boot, and the cached copy may be of an earlier
 * one. Only the running kernel, at the measured address, can name them. */
struct bytes kernel_names_find(const struct kernel_names *names, uint64_t address) {
    struct bytes name = symbol_at(names->table, address);
    bool ends_text = bytes_are(name, "_etext") || bytes_are(name, "_einittext");
    if (name.size && !ends_text && !memchr(name.data, '\t', name.size))
        return name;
    struct kernel_table running = running_table(names);
    struct bytes rest = running.shift == 0 ? symbol_at(running, address) : (struct bytes){0};
    return take_until(&rest, "\t", &name) ? name : (struct bytes){0};
}

void kernel_names_free(struct kernel_names *names) {
    if (names->workers)
        workers_destroy(names->workers);
    symbols_free(&names->cached);
    free(names->cached_path);
    free(names->anchor);
}
