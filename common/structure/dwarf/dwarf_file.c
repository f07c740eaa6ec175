#include "structure/dwarf/dwarf_file.h"

#include "base/text.h"
#include "structure/elf/elf_file.h"

#include <pthread.h>

/* The NAME of .debug_NAME or .zdebug_NAME, or NULL. */
static const char *dwarf_name(const struct elf_section *section) {
    if (!text_starts_with(section->name, ".debug_") && !text_starts_with(section->name, ".zdebug_"))
        return NULL;
    return strchr(section->name, '_') + 1;
}

static bool is_needed(const char *name) {
    static const char *const needed[] = {"abbrev",   "addr",   "aranges",  "info", "line",
                                         "line_str", "ranges", "rnglists", "str",  "str_offsets"};
    return text_find(needed, LENGTH(needed), name) >= 0;
}

void dwarf_file_prepare(struct dwarf_file *dwarf, const struct elf_file *file,
                        unsigned worker_count) {
    *dwarf = (struct dwarf_file){.file = file};
    array_extend(&dwarf->workers, worker_count);
    for (size_t i = 0; i < file->sections.count; i++) {
        struct packed_section packed = {.section = &file->sections.items[i]};
        const char *name = dwarf_name(packed.section);
        GElf_Shdr header = packed.section->header;
        if (!name)
            continue;
        if (!is_needed(name)) { /* which libdw would decompress all the same */
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(packed.section->handle, &header);
        } else if (header.sh_flags & SHF_COMPRESSED &&
                   gelf_getchdr(packed.section->handle, &packed.header)) {
            array_push(&dwarf->packed, packed);
            array_last(&dwarf->packed).header_size =
                gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
        }
    }
}

void packed_section_unpack(struct packed_section *packed) {
    struct cursor cursor = cursor_over(packed->section->bytes);
    cursor_take(&cursor, packed->header_size, 1);
    packed->plain = section_decompress(cursor_take(&cursor, cursor_left(&cursor), 1),
                                       packed->header.ch_type, packed->header.ch_size);
}

bool dwarf_file_open(struct dwarf_file *dwarf, unsigned worker, struct error *error) {
    for (size_t i = 0; i < dwarf->packed.count; i++) {
        const struct packed_section *packed = &dwarf->packed.items[i];
        if (!packed->plain ||
            !elf_section_show(packed->section,
                              (struct bytes){packed->plain, packed->header.ch_size}))
            return fail(error, "%s: its section %s cannot be decompressed", dwarf->file->path,
                        packed->section->name);
    }
    return dwarf_file_of_worker(dwarf, worker) ||
           fail(error, "%s: its DWARF cannot be read: %s", dwarf->file->path, dwarf_errmsg(-1));
}

Dwarf *dwarf_file_of_worker(struct dwarf_file *dwarf, unsigned worker) {
    static pthread_mutex_t libelf_lock = PTHREAD_MUTEX_INITIALIZER;
    if (!dwarf->workers.items[worker]) {
        pthread_mutex_lock(&libelf_lock);
        dwarf->workers.items[worker] = dwarf_begin_elf(dwarf->file->elf, DWARF_C_READ, NULL);
        pthread_mutex_unlock(&libelf_lock);
    }
    return dwarf->workers.items[worker];
}

struct bytes dwarf_file_section(const struct dwarf_file *dwarf, const char *name) {
    for (size_t i = 0; i < dwarf->file->sections.count; i++) {
        const struct elf_section *section = &dwarf->file->sections.items[i];
        if (!dwarf_name(section) || strcmp(dwarf_name(section), name) != 0)
            continue;
        const Elf_Data *data = elf_getdata(section->handle, NULL);
        if (data && data->d_buf)
            return (struct bytes){data->d_buf, data->d_size};
    }
    return (struct bytes){0};
}

void dwarf_file_close(struct dwarf_file *dwarf) {
    for (size_t i = 0; i < dwarf->workers.count; i++)
        dwarf_end(dwarf->workers.items[i]);
    for (size_t i = 0; i < dwarf->packed.count; i++)
        free(dwarf->packed.items[i].plain);
    array_free(&dwarf->workers);
    array_free(&dwarf->packed);
    dwarf->file = NULL;
}
