#include "structure/gpu/gpu_names.h"

#include "base/text.h"
#include "structure/elf/symbols.h"

#include <inttypes.h>

/* A kernel's own copy of a device function is $KERNEL$FUNCTION, and a clone has $NUMBER added. */
static char *last_part(const char *name) {
    const char *start = name[0] == '$' ? strchr(name + 1, '$') : NULL;
    start = start && start[1] ? start + 1 : name;
    const char *end = strrchr(start, '$');
    if (!end || end == start || end[1 + strspn(end + 1, "0123456789")])
        end = start + strlen(start);
    return format_string("%.*s", (int)(end - start), start);
}

/* With separate compilation a static function is __nv_static_LENGTH_ID_NAME. */
static const char *skip_static_prefix(const char *name) {
    static const char prefix[] = "__nv_static_";
    if (!text_starts_with(name, prefix))
        return name;
    char *id;
    unsigned long length = strtoul(name + strlen(prefix), &id, 10);
    return length < strlen(id) && length + 2 < strlen(id) ? id + length + 2 : name;
}

/* nvcc puts what is local to a file into a namespace with a hash in its name. */
static void drop_file_namespaces(char *name) {
    for (char *at = name; (at = strstr(at, "_INTERNAL_"));) {
        char *end = at + strcspn(at, ":<>(), ");
        if (text_starts_with(end, "::") && (at == name || strchr("<( ", at[-1])))
            memmove(at, end + 2, strlen(end + 2) + 1);
        else
            at = end;
    }
}

char *gpu_plain_name(const char *linked_name) {
    /* A SYCL kernel has the symbol of its type's name. */
    static const char type_name[] = "typeinfo name for ";
    char *part = last_part(linked_name);
    char *name = symbol_demangle(skip_static_prefix(part));
    free(part);
    if (text_starts_with(name, type_name))
        replace_string(&name, copy_string(name + strlen(type_name)));
    drop_file_namespaces(name);
    return name;
}

char *gpu_function_name(const struct device_function *function, const char *name_in_dwarf) {
    if (function->offset && name_in_dwarf && strcmp(name_in_dwarf, function->name) != 0)
        return gpu_plain_name(name_in_dwarf);
    char *name = gpu_plain_name(function->name);
    if (function->offset)
        replace_string(&name,
                       format_string("subroutine %#" PRIx64 " of %s", function->offset, name));
    return name;
}
