#include "analysis/compare/function_match.h"

#include "analysis/compare/lasting_names.h"
#include "base/file.h"
#include "cct/made_up_names.h"

enum {
    SAME_MODULE = 1,
    SAME_FILE = 2,
    ADDRESS_BITS = 44, /* of an offset in a module */
};

/* A function of the run in hand. */
struct sighting {
    struct known_function function;
    uint32_t path; /* of its module */
    bool is_copy;  /* an inlined copy, a clone or a wrapper, which may lie anywhere */
};

static struct sighting sight(struct function_match *match, const struct run *run, uint32_t function,
                             struct buffer *name) {
    struct place place = run_function_place(run, function);
    const struct scope *scope = run_function_scope(run, function);
    bool is_nameless = scope->module && (!scope->name || procedure_name_is_made_up(place.name));
    name->count = 0;
    if (is_nameless)
        buffer_add_nameless(name, place.module);
    else
        buffer_add_lasting_name(name, place.name);
    bool is_renamed = strcmp(buffer_text(name), place.name) != 0;
    return (struct sighting){
        .function = {.name = names_add_bytes(&match->names, buffer_bytes(name)),
                     .module = names_add_bytes(&match->names, lasting_module_name(place.module)),
                     .file = names_add(&match->names, path_base(place.file)),
                     .first_run = match->run_count,
                     .is_nameless = is_nameless},
        .path = names_add(&match->names, place.module),
        .is_copy = is_renamed || place.is_inlined || module_is_measuring_library(place.module),
    };
}

static int likeness(const struct known_function *a, const struct known_function *b) {
    return (a->module == b->module ? SAME_MODULE : 0) + (a->file == b->file ? SAME_FILE : 0);
}

/* A function may have moved to another file or module, but not if this run still has it there. */
static bool could_be(const struct function_match *match, const struct known_function *known,
                     const struct sighting *seen) {
    const struct known_function *function = &seen->function;
    if (seen->is_copy || known->claiming_run != match->run_count)
        return true;
    return known->module == function->module &&
           (known->file == function->file || !known->file || !function->file);
}

/* The known namesake that is most like the function, and at least as like as `least`; or 0. */
static uint32_t find_namesake(struct function_match *match, const struct sighting *seen,
                              int least) {
    uint32_t best = 0;
    for (uint32_t id = id_map_get(&match->by_name, seen->function.name); id;) {
        const struct known_function *known = &match->known.items[id];
        if (likeness(known, &seen->function) >= least && could_be(match, known, seen)) {
            best = id;
            least = likeness(known, &seen->function);
        }
        id = known->next_namesake;
    }
    return best;
}

static uint32_t add_known(struct function_match *match, struct known_function function) {
    uint32_t *latest = id_map_place(&match->by_name, function.name);
    function.next_namesake = *latest;
    *latest = (uint32_t)match->known.count;
    array_push(&match->known, function);
    return *latest;
}

/* Those that are where they were go first, so that no namesake takes their place. */
static void identify(struct function_match *match, const struct sighting *seen, size_t count,
                     uint32_t *ids) {
    for (int turn = 0; turn < 2; turn++) {
        for (size_t i = 1; i < count; i++) {
            if (ids[i])
                continue;
            ids[i] = find_namesake(match, &seen[i], turn == 0 ? SAME_MODULE + SAME_FILE : 0);
            if (!ids[i] && turn == 0)
                continue;
            if (!ids[i])
                ids[i] = add_known(match, seen[i].function);
            match->known.items[ids[i]].last_run = match->run_count;
            if (!seen[i].is_copy)
                match->known.items[ids[i]].claiming_run = match->run_count;
        }
    }
}

static uint32_t original_of(const struct function_match *match, uint32_t id) {
    while (match->known.items[id].alias_of)
        id = match->known.items[id].alias_of;
    return id;
}

static bool can_become_alias(const struct known_function *function) {
    return !function->is_in_use && !function->is_nameless;
}

/* The earlier one keeps its name, if it can. */
static void make_aliases(struct function_match *match, uint32_t earlier, uint32_t later) {
    earlier = original_of(match, earlier);
    later = original_of(match, later);
    if (earlier == later)
        return;
    if (can_become_alias(&match->known.items[later]))
        match->known.items[later].alias_of = earlier;
    else if (can_become_alias(&match->known.items[earlier]))
        match->known.items[earlier].alias_of = later;
}

static const char *plain_name(const struct function_match *match, uint32_t id) {
    return name_without_alias_prefix(names_get(&match->names, match->known.items[id].name));
}

static void find_aliases_by_name(struct function_match *match, uint32_t first_new) {
    for (uint32_t id = first_new; id < match->known.count; id++) {
        uint32_t name = names_add(&match->names, plain_name(match, id));
        uint32_t *first = id_map_place(&match->by_plain_name, name);
        if (*first == 0)
            *first = id;
        else if (match->known.items[*first].last_run != match->run_count)
            make_aliases(match, *first, id);
    }
}

/* A module has been rebuilt if one of its symbols has moved. */
static void find_rebuilt_modules(struct function_match *match, const struct run *run,
                                 const struct sighting *seen) {
    for (uint32_t function = 1; function < run_function_count(run); function++) {
        const struct scope *scope = run_function_scope(run, function);
        if (seen[function].function.is_nameless || scope->kind != SCOPE_FUNCTION ||
            scope->relation != RELATION_CALLED || !scope->address)
            continue;
        uint32_t symbol = hash_pair(seen[function].function.file,
                                    names_add(&match->names, run_function_name(run, function)));
        uint32_t *entry = id_map_place(&match->entries, id_map_key(seen[function].path, symbol));
        if (*entry && *entry != (uint32_t)scope->address)
            *id_map_place(&match->rebuilt_modules, seen[function].path) = 1;
        *entry = (uint32_t)scope->address;
    }
}

/* A program is rebuilt often, and a new function can take an old one's place without moving any
 * other. So there the names must agree somewhat, as "solve" and "grid::solve(int)" do. */
static bool could_be_aliases(const struct function_match *match, uint32_t a, uint32_t b,
                             uint32_t path) {
    if (path_is_shared_library(names_get(&match->names, path)) ||
        match->known.items[a].is_nameless || match->known.items[b].is_nameless)
        return true;
    return strstr(plain_name(match, a), plain_name(match, b)) ||
           strstr(plain_name(match, b), plain_name(match, a));
}

static bool has_code_address(const struct scope *scope) {
    bool is_entry = scope->kind == SCOPE_FUNCTION && scope->relation == RELATION_CALLED;
    return scope->address && scope->module && (is_entry || scope->kind == SCOPE_INSTRUCTION);
}

/* Entries are not enough: hpcstruct gives code that is reached by a jump to the function that
 * jumps. */
static void find_aliases_by_address(struct function_match *match, const struct run *run,
                                    const struct sighting *seen, const uint32_t *ids) {
    const struct cct *tree = &run->dataset.tree;
    bool *is_done = allocate(tree->scopes->list.count, sizeof *is_done);
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        const struct scope *scope = cct_scope(tree, context);
        if (is_done[cct_scope_id(tree, context)] || !has_code_address(scope))
            continue;
        is_done[cct_scope_id(tree, context)] = true;
        uint32_t function = run_function(run, cct_frame(tree, context));
        uint32_t path = seen[function].path;
        if (!function || run_function_scope(run, function)->module != scope->module ||
            id_map_get(&match->rebuilt_modules, path))
            continue;
        uint64_t key = (uint64_t)path << ADDRESS_BITS ^ scope->address;
        uint32_t *first = id_map_place(&match->by_address, key);
        if (*first == 0)
            *first = ids[function];
        else if (*first != ids[function] &&
                 match->known.items[*first].first_run != match->run_count &&
                 could_be_aliases(match, *first, ids[function], path))
            make_aliases(match, *first, ids[function]);
    }
    free(is_done);
}

uint32_t *function_match_add(struct function_match *match, const struct run *run) {
    size_t count = run_function_count(run);
    uint32_t *ids = allocate(count, sizeof *ids);
    struct sighting *seen = allocate(count, sizeof *seen);
    struct buffer name = {0};
    match->run_count++;
    array_extend(&match->known, 1);
    for (uint32_t function = 1; function < count; function++)
        seen[function] = sight(match, run, function, &name);
    uint32_t first_new = (uint32_t)match->known.count;
    identify(match, seen, count, ids);
    find_aliases_by_name(match, first_new);
    find_rebuilt_modules(match, run, seen);
    find_aliases_by_address(match, run, seen, ids);
    array_free(&name);
    free(seen);
    return ids;
}

/* By function: whether it has code outside those that have lost their names. Where another run has
 * no names, it knows of no inlined functions either. */
static bool *find_visible(const struct function_match *match, const struct run *run,
                          const uint32_t *ids) {
    const struct cct *tree = &run->dataset.tree;
    bool *is_visible = allocate(run_function_count(run), sizeof *is_visible);
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t function = run_function(run, context);
        if (!function || is_visible[function])
            continue;
        uint32_t host = run_function(run, cct_frame(tree, context));
        bool has_lost_name = !match->known.items[ids[host]].is_nameless &&
                             match->known.items[original_of(match, ids[host])].is_nameless;
        is_visible[function] = host == function || !has_lost_name;
    }
    return is_visible;
}

void function_match_apply(struct function_match *match, struct run *run, uint32_t *ids,
                          bool hides_measurement) {
    uint32_t *joined = allocate(run_function_count(run), sizeof *joined);
    uint32_t *first_of_id = allocate(match->known.count, sizeof *first_of_id);
    bool *is_visible = find_visible(match, run, ids);
    for (uint32_t function = 1; function < run_function_count(run); function++) {
        struct place place = run_function_place(run, function);
        if (!is_visible[function] ||
            (hides_measurement && module_is_measuring_library(place.module)))
            continue;
        uint32_t id = original_of(match, ids[function]);
        ids[function] = id;
        match->known.items[id].is_in_use = true;
        if (!first_of_id[id])
            first_of_id[id] = function;
        joined[function] = first_of_id[id];
        struct frame *frames = run->frames.list.items;
        frames[function].name = names_get(&match->names, match->known.items[id].name);
        struct place shown = run_function_place(run, first_of_id[id]);
        if (module_is_measuring_library(shown.module) || (shown.is_inlined && !place.is_inlined))
            frames[first_of_id[id]] = frames[function];
    }
    for (size_t scope = 0; scope < run->frames.of_scope.count; scope++)
        run->frames.of_scope.items[scope] = joined[run->frames.of_scope.items[scope]];
    free(joined);
    free(first_of_id);
    free(is_visible);
}

void function_match_free(struct function_match *match) {
    array_free(&match->known);
    names_free(&match->names);
    id_map_free(&match->by_name);
    id_map_free(&match->by_plain_name);
    id_map_free(&match->by_address);
    id_map_free(&match->entries);
    id_map_free(&match->rebuilt_modules);
}
