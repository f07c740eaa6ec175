#include "structure/symbol_offsets.h"

#include "base/id_map.h"
#include "base/libiberty.h"
#include "base/lines.h"
#include "base/number.h"

/* The bits of a function's entry that must agree, pass by pass. Demangling is what takes time, and
 * a pass does it only for symbols that agree with a site which is still to be found. */
#define WHOLE_ADDRESS UINT64_MAX
#define PLACE_IN_PAGE UINT64_C(0xfff)
#define NAME_ALONE UINT64_C(0)

#define AMBIGUOUS UINT32_MAX

struct symbol_offset {
    struct site *site;
    struct bytes name;
    uint64_t offset;
    uint64_t entry; /* as the printed address implies it, if that is an offset in the file */
};

struct symbol_offsets {
    struct symbol_offset *items;
    size_t count, capacity;
};

/* `matches` leads from a name and the bits of an entry to one more than a symbol's position. */
static void offer_spelling(struct id_map *matches, const struct symbols *symbols, uint32_t symbol,
                           const char *spelling, uint64_t mask) {
    uint64_t entry = symbols->entries.items[symbol];
    struct bytes name = {(const uint8_t *)spelling, strcspn(spelling, "@")}; /* less its version */
    uint32_t *match = id_map_place(matches, hash_bytes(name, entry & mask));
    if (!*match)
        *match = symbol + 1;
    else if (*match != AMBIGUOUS && symbols->entries.items[*match - 1] != entry)
        *match = AMBIGUOUS;
}

/* perf prints parameters or not, depending on the demangler that it was built with. */
static void offer_symbol(struct id_map *matches, const struct symbols *symbols, uint32_t symbol,
                         uint64_t mask) {
    static const int styles[] = {0, DMGL_PARAMS | DMGL_ANSI};
    const char *linked = symbols->names.items[symbol];
    offer_spelling(matches, symbols, symbol, linked, mask);
    char *unversioned = copy_bytes(linked, strcspn(linked, "@"));
    for (size_t i = 0; i < LENGTH(styles); i++) {
        char *spelling = cplus_demangle(unversioned, styles[i]);
        if (spelling)
            offer_spelling(matches, symbols, symbol, spelling, mask);
        free(spelling);
    }
    free(unversioned);
}

/* perf stretches a symbol without a size up to the next, such as _init over the PLT. */
static void settle(const struct symbols *symbols, const struct symbol_offset *sought,
                   uint64_t entry) {
    const struct range *around = ranges_find(&symbols->ranges, entry + sought->offset);
    if (around && around->start == entry) {
        sought->site->address = entry + sought->offset;
        sought->site->is_unlocated = false;
    }
}

/* Leaves in the list those that no symbol matches. */
static void match_symbols(const struct symbols *symbols, struct symbol_offsets *list,
                          uint64_t mask) {
    struct id_map wanted = {0};
    struct id_map matches = {0};
    for (size_t i = 0; i < list->count; i++)
        id_map_number(&wanted, list->items[i].entry & mask, NULL);
    for (uint32_t symbol = 0; list->count && symbol < symbols->names.count; symbol++) {
        if (id_map_get(&wanted, symbols->entries.items[symbol] & mask))
            offer_symbol(&matches, symbols, symbol, mask);
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct symbol_offset *sought = &list->items[i];
        uint32_t match = id_map_get(&matches, hash_bytes(sought->name, sought->entry & mask));
        if (!match) {
            list->items[kept++] = *sought;
        } else if (mask == NAME_ALONE) {
            sought->site->landing = LANDING_NO_CODE;
            sought->site->is_call = false;
        } else if (match != AMBIGUOUS) {
            settle(symbols, sought, symbols->entries.items[match - 1]);
        }
    }
    list->count = kept;
    id_map_free(&wanted);
    id_map_free(&matches);
}

/* A stub of the PLT has no symbol, and no source either. */
static bool parse_site(const struct elf_file *file, struct site *site,
                       struct symbol_offset *sought) {
    struct bytes name = bytes_of_string(site->symbol);
    struct bytes digits;
    *sought = (struct symbol_offset){.site = site};
    if (!take_from_last(&name, "+", &digits) || !parse_unsigned(digits, 16, &sought->offset) ||
        bytes_end_with(name, "@plt"))
        return false;
    sought->name = name;
    take_until(&name, "@", &sought->name);
    sought->entry = site->address - sought->offset;
    uint64_t address = elf_file_address_of_offset(file, sought->entry);
    if (address != UINT64_MAX && ((address ^ sought->entry) & PLACE_IN_PAGE) == 0)
        sought->entry = address;
    return true;
}

void symbol_offsets_locate(const struct elf_file *file, const struct symbols *symbols,
                           struct site *sites, size_t count) {
    struct symbol_offsets list = {0};
    for (size_t i = 0; i < count; i++) {
        struct symbol_offset sought;
        if (sites[i].is_unlocated && parse_site(file, &sites[i], &sought))
            array_push(&list, sought);
    }
    match_symbols(symbols, &list, WHOLE_ADDRESS);
    match_symbols(symbols, &list, PLACE_IN_PAGE);
    match_symbols(symbols, &list, NAME_ALONE);
    array_free(&list);
}
