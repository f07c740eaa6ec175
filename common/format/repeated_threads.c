#include "format/repeated_threads.h"

#include "base/text.h"

/* One run may have more threads than the other, so most of them will do. */
bool repeated_threads_are_runs(const struct repeated_threads *threads) {
    struct id_map ranks = {0}; /* the higher ones that repeat any thread */
    size_t repeated = 0;
    size_t single = 0;
    for (size_t i = 0; i < threads->counts.entries.count; i++) {
        uint32_t rank = (uint32_t)(threads->counts.entries.items[i].key >> 32);
        if (rank > 0 && threads->counts.entries.items[i].id > 1)
            *id_map_place(&ranks, rank) = 1;
    }
    for (size_t i = 0; i < threads->counts.entries.count; i++) {
        if (!id_map_get(&ranks, threads->counts.entries.items[i].key >> 32))
            continue;
        repeated += threads->counts.entries.items[i].id > 1;
        single += threads->counts.entries.items[i].id == 1;
    }
    id_map_free(&ranks);
    return repeated > single;
}

void profile_set_later_run(struct profile *profile, const char *directory, uint32_t run) {
    if (run == 0)
        return;
    char *name = format_string("%s #%u", directory, run + 1);
    profile_set_string(profile, PROFILE_RUN, bytes_of_string(name));
    free(name);
}
