#include "cct/frames.h"

#include "base/file.h"
#include "base/shorten.h"
#include "cct/made_up_names.h"

#include <ctype.h>

/* hpcstruct names the file that a link led to, so "[libc-2.28.so]" and "[libm.so.6.1]" can stand
 * for the modules libc.so.6 and libm.so.6. Brackets such as "[clone .cold]" belong to the name. */
static bool names_module(const char *inside, size_t length, const char *module) {
    const char *base = path_base(module);
    if (strlen(base) == length && memcmp(base, inside, length) == 0)
        return true;
    size_t stem = strcspn(base, ".-");
    return stem > 0 && stem < length && memcmp(base, inside, stem) == 0 &&
           (inside[stem] == '.' || inside[stem] == '-');
}

/* Appends a scope's label without the " [MODULE]" that hpcstruct adds to some names. */
static void add_plain_name(struct buffer *name, const struct scopes *scopes, uint32_t id) {
    size_t start = name->count;
    scope_add_label(name, scopes, id);
    if (name->count == start || array_last(name) != ']')
        return;
    const char *module = names_get(&scopes->names, scopes_get(scopes, id)->module);
    const char *text = (const char *)name->items;
    for (size_t at = name->count - 1; at > start + 1; at--) {
        if (text[at] == '[' && text[at - 1] == ' ' &&
            names_module(text + at + 1, name->count - at - 2, module)) {
            name->count = at - 1;
            return;
        }
    }
}

static uint32_t add_name(struct frames *frames, const struct scopes *scopes, uint32_t id) {
    frames->scratch.count = 0;
    const struct scope *scope = scopes_get(scopes, id);
    if (frames->joins_addresses && scope->kind == SCOPE_INSTRUCTION && scope->module &&
        !scope->name)
        return names_add(&frames->names, UNKNOWN_PROCEDURE);
    add_plain_name(&frames->scratch, scopes, id);
    name_drop_hashes(buffer_text(&frames->scratch));
    char *fortran = fortran_plain_name(buffer_text(&frames->scratch));
    uint32_t name = names_add(&frames->names, fortran ? fortran : buffer_text(&frames->scratch));
    free(fortran);
    return name;
}

static const char *file_of(const struct scopes *scopes, uint32_t id) {
    const char *file = names_get(&scopes->names, scopes_get(scopes, id)->file);
    return file_name_is_made_up(file) ? "" : file;
}

/* What tells a function from its namesakes; 0 if nothing does. C++ has several entries to one
 * constructor, so there an address says nothing. A script has no module, and a function's entry
 * is its line: each class in a file may have a method "forward". */
static uint32_t place_of(const struct scopes *scopes, uint32_t id, const char *name) {
    const struct scope *scope = scopes_get(scopes, id);
    if (*file_of(scopes, id) && scope->kind == SCOPE_FUNCTION && scope->address && !scope->module)
        return hash_pair(scope->file, scope->address) | UINT32_C(1) << 31;
    if (*file_of(scopes, id))
        return scope->file;
    if (scope->kind != SCOPE_FUNCTION || scope->relation != RELATION_CALLED || !scope->address ||
        strchr(name, '('))
        return 0;
    return hash_pair(0, scope->address) | UINT32_C(1) << 31;
}

static bool is_header(const char *file) {
    const char *extension = strrchr(path_base(file), '.');
    return !extension || tolower((unsigned char)extension[1]) == 'h' ||
           strcmp(extension, ".tcc") == 0 || strcmp(extension, ".inc") == 0;
}

/* hpcstruct puts a function that begins with inlined code in that code's header, so an inlined copy
 * may name another file than the function that it is a copy of. */
static bool could_be_copy(const struct scopes *scopes, uint32_t inlined, uint32_t original) {
    const char *file = file_of(scopes, inlined);
    const char *original_file = file_of(scopes, original);
    if (!*file || !*original_file || strcmp(path_base(file), path_base(original_file)) == 0)
        return true;
    return scopes_get(scopes, original)->relation == RELATION_CALLED && is_header(original_file);
}

/* Which copy stands for a function must not depend on the order in which they come. */
static bool stands_better(const struct scope *copy, const struct scope *known) {
    if (copy->relation != known->relation)
        return copy->relation == RELATION_CALLED;
    return copy->line && (copy->line < known->line || !known->line);
}

/* The first frame with this name in this module, which is the next to be added if there is none. */
static uint32_t first_namesake(struct frames *frames, const struct scopes *scopes, uint32_t name,
                               uint32_t module) {
    array_extend(&frames->first_of_name, (size_t)name + 1);
    uint32_t *first = &frames->first_of_name.items[name];
    if (*first && scopes_get(scopes, frames->list.items[*first].scope)->module != module)
        first = id_map_place(&frames->namesakes, id_map_key(name, module));
    if (*first == 0)
        *first = (uint32_t)frames->list.count;
    return *first;
}

static uint32_t join(struct frames *frames, const struct scopes *scopes, uint32_t id) {
    const struct scope *scope = scopes_get(scopes, id);
    uint32_t name = add_name(frames, scopes, id);
    struct frame frame = {names_get(&frames->names, name), .scope = id};
    frame.place = place_of(scopes, id, frame.name);
    uint32_t next = (uint32_t)frames->list.count;
    uint32_t number = first_namesake(frames, scopes, name, scope->module);
    if (number != next && frames->list.items[number].place != frame.place) {
        uint32_t *elsewhere = id_map_place(&frames->places, id_map_key(number, frame.place));
        bool is_copy = scope->relation != RELATION_CALLED &&
                       could_be_copy(scopes, id, frames->list.items[number].scope);
        if (*elsewhere == 0 && (frame.place == 0 || is_copy))
            return number;
        number = *elsewhere = *elsewhere ? *elsewhere : next;
    }
    if (number == next)
        array_push(&frames->list, frame);
    struct frame *known = &frames->list.items[number];
    if (stands_better(scope, scopes_get(scopes, known->scope)))
        known->scope = id;
    return number;
}

/* Those that say most about where they are come first, for the others to join. */
static unsigned turn_of(const struct scopes *scopes, uint32_t id) {
    unsigned turn = scopes_get(scopes, id)->relation == RELATION_CALLED ? 0 : 2;
    return *file_of(scopes, id) ? turn : turn + 1;
}

void frames_follow(struct frames *frames, const struct scopes *scopes) {
    const unsigned turns = 4;
    uint32_t first_new = (uint32_t)frames->of_scope.count;
    if (frames->list.count == 0)
        array_push(&frames->list, (struct frame){.name = "<no function>"});
    array_extend(&frames->of_scope, scopes->list.count);
    for (unsigned turn = 0; turn < turns; turn++) {
        for (uint32_t id = first_new; id < scopes->list.count; id++) {
            if (!frames->of_scope.items[id] && scope_is_frame(scopes_get(scopes, id)) &&
                turn_of(scopes, id) == turn)
                frames->of_scope.items[id] = join(frames, scopes, id);
        }
    }
}

void frames_close(struct frames *frames) {
    names_forget(&frames->names);
    array_free(&frames->first_of_name);
    id_map_free(&frames->namesakes);
    id_map_free(&frames->places);
}

void frames_free(struct frames *frames) {
    frames_close(frames);
    array_free(&frames->list);
    array_free(&frames->of_scope);
    names_free(&frames->names);
    array_free(&frames->scratch);
}
