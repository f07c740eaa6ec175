#include "structure/fit.h"

#include "cct/made_up_names.h"

enum {
    /* Failed unwinding leaves a stray address now and then. One among this many is too many for
     * that, and so are two that are a quarter of those in one function. */
    ADDRESSES_PER_STRAY = 200,
    LEAST_IN_FUNCTION = 2,
    ADDRESSES_PER_MISFIT_IN_FUNCTION = 4,
    VALUES_PER_PLAIN_MISFIT = 8,
    LEAST_FOR_STRUCTURE = 8, /* addresses, for the weak evidence of a structure file alone */
    LEAST_DISPLACED = 3,     /* statements and procedures, to overrule a structure file */
    STATEMENTS_COMPARED = 8, /* from that of each site on */
};

/* A counter's overflow gives the start of an instruction, and a wrapper such as that of malloc the
 * end of a call. */
static bool sample_misfits(const struct site *site) {
    if (site->is_approximate)
        return site->landing == LANDING_NO_CODE;
    return site->landing != LANDING_START && site->landing != LANDING_CALL;
}

static bool call_misfits(const struct site *site) {
    return site->landing != LANDING_CALL || site->callee_fit != CALLEE_FITS;
}

static bool can_tell(const struct site *site, struct id_map *signal_frames) {
    if (site->landing == LANDING_UNKNOWN || site->is_unchecked)
        return false;
    return !site->is_call || (site->callee && !id_map_get(signal_frames, site->callee));
}

static void count(struct fit *fit, bool misfits) {
    fit->addresses++;
    fit->misfits += misfits;
}

struct fit fit_of_binary(const struct binary *binary, struct id_map *signal_frames) {
    struct fit fit = {0};
    size_t values = 0;
    size_t misfit_values = 0;
    struct id_map numbers = {0};
    ARRAY(struct fit) functions = {0};
    for (size_t i = 0; i < binary->sites.count; i++) {
        const struct site *site = &binary->sites.items[i];
        if (!can_tell(site, signal_frames))
            continue;
        bool misfits = site->is_call ? call_misfits(site) : sample_misfits(site);
        fit.is_refuted |= site->callee_fit == CALLEE_IS_TWIN;
        count(&fit, misfits);
        fit.is_plain |= misfits && site->is_call;
        values += site->values;
        misfit_values += misfits ? site->values : 0;
        if (!site->function)
            continue;
        uint32_t number = id_map_number(&numbers, site->function, NULL);
        array_extend(&functions, number);
        count(&functions.items[number - 1], misfits);
    }
    fit.is_plain |= misfit_values * VALUES_PER_PLAIN_MISFIT >= values;
    fit.is_refuted |= fit.misfits && fit.misfits * ADDRESSES_PER_STRAY >= fit.addresses;
    for (size_t i = 0; i < functions.count; i++) {
        const struct fit *function = &functions.items[i];
        fit.is_refuted |=
            function->misfits >= LEAST_IN_FUNCTION &&
            function->misfits * ADDRESSES_PER_MISFIT_IN_FUNCTION >= function->addresses;
    }
    array_free(&functions);
    id_map_free(&numbers);
    return fit;
}

static bool mostly_misfits(struct fit fit) {
    return fit.addresses >= LEAST_FOR_STRUCTURE && 2 * fit.misfits > fit.addresses;
}

/* hpcstruct misses functions only in stripped code, and until 2022 it listed every call. */
bool fit_of_structure(struct binary *binary, struct structure_module *structure, struct fit *fit,
                      struct error *error) {
    *fit = (struct fit){0};
    bool has_lines = false;
    struct fit of_calls = {0};
    for (size_t i = 0; i < binary->sites.count; i++) {
        struct site *site = &binary->sites.items[i];
        struct structure_place place;
        if (site->is_variable || site->is_unlocated || site->is_unchecked || site->address == 0)
            continue;
        if (!hpcstruct_find_place(structure, site->address, &place, error))
            return false;
        count(fit, !place.statement);
        if (!place.statement)
            continue;
        has_lines |= place.statement->line > 0;
        if (site->callee)
            count(&of_calls, !place.statement->is_call);
        const char *name = names_get(&structure->names, place.procedure->name);
        bool has_symbol = !procedure_name_is_made_up(name) && !strstr(name, ".plt_");
        site->statement =
            (struct site_statement){has_symbol ? place.procedure->address : 0, place.ranges,
                                    .count = (uint32_t)MIN(place.range_count, STATEMENTS_COMPARED)};
    }
    fit->is_refuted = has_lines && mostly_misfits(*fit);
    if (structure->lists_cpu_calls && mostly_misfits(of_calls)) {
        *fit = of_calls;
        fit->is_refuted = true;
    }
    return true;
}

enum build_relation fit_compare_builds(const struct binary *binary) {
    struct id_map displaced = {0};
    bool is_compared = false;
    bool has_doubt = false;
    for (size_t i = 0; i < binary->sites.count; i++) {
        const struct site *site = &binary->sites.items[i];
        const struct site_statement *statement = &site->statement;
        is_compared |= statement->count && site->landing != LANDING_UNKNOWN;
        has_doubt |= statement->is_displaced || statement->has_displaced_neighbor ||
                     statement->has_displaced_entry;
        if (statement->is_displaced && site->landing != LANDING_UNKNOWN)
            id_map_number(&displaced, statement->ranges[0].start, NULL);
        if (statement->has_displaced_entry && site->landing != LANDING_UNKNOWN)
            id_map_number(&displaced, statement->entry, NULL);
    }
    size_t displaced_count = displaced.entries.count;
    id_map_free(&displaced);
    if (displaced_count >= LEAST_DISPLACED)
        return BUILDS_DIFFER;
    return is_compared && !has_doubt ? BUILDS_SAME : BUILDS_UNCLEAR;
}
