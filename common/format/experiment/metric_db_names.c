/* The names of *.metric-db files. */
#include "base/file.h"
#include "base/message.h"
#include "base/text.h"
#include "format/experiment/metric_db.h"

#include <inttypes.h>

#define DIGITS "0123456789"
#define WORD DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

enum {
    LONGEST_STEM = 220,
    LONGEST_WORD = 64,
    FIRST_GPU_THREAD = 500,
};

/* What the name says of a profile. */
struct identity {
    const struct profile *profile;
    uint32_t group, rank, thread;
};

static bool is_from_dense_profile(const struct profile *profile) {
    const char *format = profile_string(profile, PROFILE_FORMAT);
    return text_starts_with(format, "hpcrun 02") || text_starts_with(format, "hpcrun 03");
}

/* Whether two profiles of one group have the same rank and thread. */
static bool have_twins(const struct identity *identities, size_t count) {
    struct id_map ranks = {0};
    struct id_map threads = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t rank =
            id_map_number(&ranks, (uint64_t)identities[i].group << 32 | identities[i].rank, NULL);
        id_map_place(&threads, (uint64_t)rank << 32 | identities[i].thread);
    }
    bool found = threads.entries.count < count;
    id_map_free(&ranks);
    id_map_free(&threads);
    return found;
}

/* Processes outside MPI all have rank 0, and Hatchet would keep only one of them. A thread that
 * comes again in one process, as after exec, begins another. */
static void number_processes(struct identity *identities, size_t count) {
    struct names processes = {0};
    struct id_map ranks = {0};
    struct id_map repeats = {0};
    uint32_t *rank_counts = allocate(count, sizeof *rank_counts); /* by group */
    for (size_t i = 0; i < count; i++) {
        struct identity *identity = &identities[i];
        const struct profile *profile = identity->profile;
        char *key =
            format_string("%" PRIu32 " %" PRIu32 " %" PRIu64 " %s", identity->group, profile->rank,
                          profile->pid, profile_string(profile, PROFILE_HOST));
        uint64_t process = (uint64_t)names_add(&processes, key) << 32;
        uint32_t repeat = (*id_map_place(&repeats, process | profile->thread))++;
        uint32_t *rank = id_map_place(&ranks, process | repeat);
        if (!*rank)
            *rank = ++rank_counts[identity->group];
        identity->rank = *rank - 1;
        free(key);
    }
    free(rank_counts);
    id_map_free(&repeats);
    id_map_free(&ranks);
    names_free(&processes);
}

/* Hatchet places rows by rank and thread, and expects every combination once. */
static bool suit_hatchet(const struct identity *identities, size_t count) {
    uint64_t ranks = 0;
    uint64_t threads[2] = {0, 0};
    for (size_t i = 0; i < count; i++) {
        uint32_t thread = identities[i].thread;
        bool is_gpu = thread >= FIRST_GPU_THREAD;
        ranks = MAX(ranks, (uint64_t)identities[i].rank + 1);
        threads[is_gpu] =
            MAX(threads[is_gpu], (uint64_t)thread + 1 - (is_gpu ? FIRST_GPU_THREAD : 0));
    }
    return threads[0] > 0 && ranks * (threads[0] + threads[1]) == count &&
           !have_twins(identities, count);
}

/* Whether the text is HOST-PID-G and no more. */
static bool is_process_part(const char *text) {
    size_t host = strspn(text, WORD);
    if (host == 0 || text[host] != '-')
        return false;
    const char *rest = text + host + 1;
    size_t pid = strspn(rest, DIGITS);
    return pid > 0 && rest[pid] == '-' && strspn(rest + pid + 1, DIGITS) == 1 && !rest[pid + 2];
}

/* The stem of the profile's own file, or NULL unless it states the same identity. Hatchet counts
 * the ranks by the names that hold "-000-". */
static char *fitting_stem(const struct identity *identity, const char *numbers) {
    const char *base = path_base(profile_string(identity->profile, PROFILE_PATH));
    if (!text_ends_with(base, ".hpcrun") || strlen(base) > LONGEST_STEM)
        return NULL;
    char *stem = copy_bytes(base, strlen(base) - strlen(".hpcrun"));
    const char *found = strstr(stem, numbers);
    if (found && is_process_part(found + strlen(numbers)) &&
        (identity->thread == 0 || !strstr(stem, "-000-")))
        return stem;
    free(stem);
    return NULL;
}

static void add_word(struct buffer *out, const char *text, const char *if_empty) {
    if (!*text)
        text = if_empty;
    for (size_t i = 0; text[i] && i < LONGEST_WORD; i++)
        buffer_add(out, strchr(WORD, text[i]) ? &text[i] : "_", 1);
}

static char *name_file(const struct identity *identity, struct names *taken) {
    const struct profile *profile = identity->profile;
    char *numbers =
        format_string("-%06" PRIu32 "-%03" PRIu32 "-", identity->rank, identity->thread);
    char *stem = fitting_stem(identity, numbers);
    struct buffer name = {0};
    for (size_t attempt = stem ? 0 : 1;; attempt++) {
        name.count = 0;
        buffer_printf(&name, "%" PRIu32 ".%s", identity->group + 1, attempt == 0 ? stem : "");
        if (attempt > 0) {
            add_word(&name, path_base(profile_string(profile, PROFILE_PROGRAM)), "profile");
            if (identity->rank != profile->rank || identity->thread != profile->thread)
                buffer_printf(&name, ".%" PRIu32 ".%" PRIu32, profile->rank, profile->thread);
            if (attempt > 1)
                buffer_printf(&name, ".%zu", names_count(taken) + attempt - 2);
            buffer_add_text(&name, numbers);
            add_word(&name, profile_string(profile, PROFILE_HOST), "00000000");
            buffer_printf(&name, "-%" PRIu64 "-0", profile->pid);
        }
        buffer_add_text(&name, ".metric-db");
        size_t count = names_count(taken);
        if (names_add_bytes(taken, buffer_bytes(&name)) == count)
            break;
    }
    free(stem);
    free(numbers);
    return buffer_text(&name);
}

void metric_db_name_files(struct string_list *names, const struct survey *survey,
                          const uint32_t *group_of) {
    size_t count = survey->profiles.count;
    if (count == 0)
        return;
    struct identity *identities = allocate(count, sizeof *identities);
    bool has_groups = false;
    bool has_hpcprof_names = true; /* which scripts may rely on, whatever Hatchet makes of them */
    for (size_t i = 0; i < count; i++) {
        const struct profile *profile = &survey->profiles.items[i].profile;
        identities[i] = (struct identity){profile, group_of[i], profile->rank, profile->thread};
        has_groups |= group_of[i] > 0;
        has_hpcprof_names &= is_from_dense_profile(profile);
    }
    if (!has_hpcprof_names && have_twins(identities, count))
        number_processes(identities, count);
    if (!has_groups && !suit_hatchet(identities, count)) {
        message_warning("Hatchet needs ranks from 0 that all have the same threads from 0, so %s",
                        has_hpcprof_names ? "it will misread the *.metric-db files"
                                          : "each *.metric-db file is named as a rank of its own");
        for (uint32_t i = 0; !has_hpcprof_names && i < count; i++)
            identities[i] = (struct identity){.profile = identities[i].profile, .rank = i};
    }
    struct names taken = {0};
    for (size_t i = 0; i < count; i++)
        array_push(names, name_file(&identities[i], &taken));
    names_free(&taken);
    free(identities);
}
