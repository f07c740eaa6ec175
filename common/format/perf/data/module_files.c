/* Finds the very files that a recording's processes had mapped. Names or unwinding rules from any
 * other build would be wrong, so a file is used only if something shows that it is the same. */
#include "base/file.h"
#include "base/text.h"
#include "format/perf/data/code_map.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    MOST_NAMED_IN_WARNINGS = 3,
    NOTE_ALIGNMENT = 4,
};

static struct build_id build_id_of_this_kernel(void) {
    struct buffer notes = {0};
    struct error ignored;
    struct build_id id = {0};
    file_read("/sys/kernel/notes", &notes, &ignored);
    for (struct cursor rest = cursor_over(buffer_bytes(&notes));
         !id.size && cursor_left(&rest) >= sizeof(Elf64_Nhdr);) {
        Elf64_Nhdr note;
        memcpy(&note, cursor_take(&rest, 1, sizeof note).data, sizeof note);
        struct bytes owner = cursor_take(&rest, (note.n_namesz + 3) / 4, NOTE_ALIGNMENT);
        struct bytes text = cursor_take(&rest, (note.n_descsz + 3) / 4, NOTE_ALIGNMENT);
        if (note.n_type == NT_GNU_BUILD_ID && bytes_start_with(owner, "GNU"))
            id = build_id_of_bytes(text);
    }
    array_free(&notes);
    return id;
}

struct build_id perf_recorded_build_id(const struct perf_code_map *map,
                                       const struct perf_module *module) {
    return module->identity.build_id.size ? module->identity.build_id
                                          : perf_header_build_id(map->header, module->path);
}

bool perf_ran_on_this_kernel(const struct perf_code_map *map) {
    struct build_id recorded = perf_recorded_build_id(map, map->kernel->generated);
    struct utsname system;
    if (map->rules->is_foreign)
        return false;
    if (!recorded.size)
        return map->header->release && uname(&system) == 0 &&
               strcmp(system.release, map->header->release) == 0;
    struct build_id own = build_id_of_this_kernel();
    return build_ids_are_equal(&own, &recorded);
}

/* Its section headers come last. */
static bool open_own_vdso(struct elf_file *file) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    struct buffer copy = {0};
    struct error ignored;
    if (!header || header->e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    buffer_add(&copy, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
    return elf_file_open_memory(file, "[vdso]", &copy, &ignored);
}

static void open_vdso(const struct perf_code_map *map, struct perf_module *module) {
    struct build_id recorded = perf_recorded_build_id(map, module);
    struct error ignored;
    if (!map->rules->is_foreign && (recorded.size || perf_ran_on_this_kernel(map)) &&
        open_own_vdso(&module->file)) {
        struct build_id own = build_id_of_file(&module->file);
        if (!recorded.size || build_ids_are_equal(&own, &recorded))
            return;
        elf_file_close(&module->file);
    }
    char *cached = map->rules->is_foreign ? NULL : build_id_cached_path(&recorded, "vdso");
    if (cached)
        elf_file_open(&module->file, cached, &ignored);
    free(cached);
}

/* A linker makes a new file, which may get the old one's inode but not its generation. A copy over
 * the old file changes only its time. Stacked file systems put a number of their own in the high
 * bits of an inode. */
static bool is_the_mapped_file(const struct perf_code_map *map,
                               const struct perf_file_identity *identity, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || (map->written && status.st_mtime > map->written) ||
        (uint32_t)status.st_ino != (uint32_t)identity->inode)
        return false;
    int descriptor = identity->generation ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    long generation = 0;
    bool is_known = descriptor >= 0 && ioctl(descriptor, FS_IOC_GETVERSION, &generation) == 0;
    if (descriptor >= 0)
        close(descriptor);
    return !is_known || (uint32_t)generation == (uint32_t)identity->generation;
}

/* A file to which only -R or -I leads is taken on the user's word; hpc-overlay then checks whether
 * the samples fit its code. The caller frees the result. */
static char *locate_without_build_id(const struct perf_code_map *map, struct perf_module *module) {
    char *path = path_locate(map->rules, module->path);
    char *measured = text_restore(module->path);
    if (path && strcmp(path, measured) == 0) {
        module->is_verified = is_the_mapped_file(map, &module->identity, path);
        if (!module->is_verified)
            replace_string(&path, path_locate_elsewhere(map->rules, module->path));
    }
    free(measured);
    return path;
}

static bool open_measured_file(const struct perf_code_map *map, struct perf_module *module,
                               struct error *error) {
    struct build_id recorded = perf_recorded_build_id(map, module);
    char *name = build_id_name_module(module->path, &recorded);
    module->is_verified = recorded.size > 0;
    char *path =
        recorded.size ? path_locate(map->rules, name) : locate_without_build_id(map, module);
    char *other = path ? NULL : path_locate(map->rules, module->path);
    bool done = path    ? elf_file_open(&module->file, path, error)
                : other ? fail(error, "%s is not the binary that was measured", other)
                        : fail(error, "%s is missing", module->path);
    free(other);
    free(path);
    free(name);
    return done;
}

void perf_module_open(const struct perf_code_map *map, struct perf_module *module) {
    struct error error;
    module->is_sought = true;
    module->tables.file = &module->file;
    if (module->kind == PERF_MODULE_VDSO) {
        open_vdso(map, module);
        return;
    }
    if (module->path[0] == '[')
        return;
    if (!open_measured_file(map, module, &error) && !map->rules->is_foreign)
        module->refusal = copy_string(error.message);
}

static int compare_by_samples(const void *left, const void *right) {
    const struct perf_module *a = *(struct perf_module *const *)left;
    const struct perf_module *b = *(struct perf_module *const *)right;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples) : strcmp(a->path, b->path);
}

void perf_warn_of_modules(const struct perf_code_map *map, struct decoded *decoded) {
    ARRAY(const struct perf_module *) refused = {0};
    for (size_t i = 0; i < map->modules.count; i++) {
        if (map->modules.items[i]->refusal)
            array_push(&refused, map->modules.items[i]);
    }
    array_sort(&refused, compare_by_samples);
    size_t named =
        refused.count > MOST_NAMED_IN_WARNINGS + 1 ? MOST_NAMED_IN_WARNINGS : refused.count;
    for (size_t i = 0; i < named; i++)
        decoded_warn(decoded,
                     "%s, so its code has no names; give the place of the measured one with -I DIR "
                     "or -R OLD=NEW",
                     refused.items[i]->refusal);
    if (named < refused.count)
        decoded_warn(decoded, "%zu more binaries, with fewer samples, are missing or differ",
                     refused.count - named);
    array_free(&refused);
}
