/* The names of *.metric-db files. Hatchet places a file's rows by the rank and thread in its name,
 * and puts values in the wrong place, without a word, unless every rank from 0 has one file for
 * each of the same threads. */
#include "base/file.h"
#include "base/text.h"
#include "format/experiment/write/metric_db.h"
#include "format/input_format.h"

#include <inttypes.h>

#define WORD DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

enum {
    LONGEST_STEM = 220,
    LONGEST_WORD = 64,
    MOST_FILES_PER_PROFILE = 8, /* with the fillers */
};

/* What the name says of a profile. */
struct file_identity {
    const struct profile *profile;
    uint32_t group, rank, thread;
};

struct file_identities {
    struct file_identity *items;
    size_t count;
};

/* The ranks and threads that Hatchet expects: its threads count from 0 and from 500. */
struct thread_grid {
    uint64_t ranks, cpu_threads, gpu_threads;
};

static uint64_t place_of(uint64_t rank, uint32_t thread) {
    return rank << 32 | thread;
}

static bool have_twins(struct file_identities files) {
    struct id_map places = {0};
    bool is_new = true;
    for (size_t i = 0; is_new && i < files.count; i++) {
        if (!files.items[i].profile->is_sum)
            id_map_number(&places, place_of(files.items[i].rank, files.items[i].thread), &is_new);
    }
    id_map_free(&places);
    return !is_new;
}

/* Processes outside MPI all have rank 0, and so has the first process of each run and group. A
 * thread that comes again in one process, as after exec, begins another. */
static void number_processes(struct file_identities files) {
    struct names processes = {0};
    struct id_map ranks = {0};
    struct id_map repeats = {0};
    for (size_t i = 0; i < files.count; i++) {
        struct file_identity *file = &files.items[i];
        const struct profile *profile = file->profile;
        if (profile->is_sum)
            continue;
        char *key = format_string(
            "%" PRIu32 " %" PRIu32 " %" PRIu64 " %s %s", file->group, profile->rank, profile->pid,
            profile_string(profile, PROFILE_HOST), profile_string(profile, PROFILE_RUN));
        uint64_t process = names_add(&processes, key);
        uint32_t *repeat = id_map_place(&repeats, place_of(process, profile->thread));
        file->rank = id_map_number(&ranks, place_of(process, *repeat), NULL) - 1;
        ++*repeat;
        free(key);
    }
    id_map_free(&repeats);
    id_map_free(&ranks);
    names_free(&processes);
}

/* Also gives each sum of threads a rank of its own, after the others. */
static struct thread_grid lay_out_grid(struct file_identities files) {
    struct thread_grid grid = {.cpu_threads = 1};
    for (size_t i = 0; i < files.count; i++) {
        const struct file_identity *file = &files.items[i];
        if (file->profile->is_sum)
            continue;
        grid.ranks = MAX(grid.ranks, (uint64_t)file->rank + 1);
        if (file->thread < FIRST_GPU_THREAD)
            grid.cpu_threads = MAX(grid.cpu_threads, file->thread + 1);
        else
            grid.gpu_threads = MAX(grid.gpu_threads, file->thread + 1 - FIRST_GPU_THREAD);
    }
    for (size_t i = 0; i < files.count; i++) {
        if (!files.items[i].profile->is_sum)
            continue;
        files.items[i].rank = (uint32_t)grid.ranks++;
        files.items[i].thread = 0;
    }
    return grid;
}

static bool needs_too_many_fillers(struct thread_grid grid, size_t profiles) {
    double files = (double)grid.ranks * ((double)grid.cpu_threads + (double)grid.gpu_threads);
    return files > (double)profiles * MOST_FILES_PER_PROFILE;
}

/* Appends the stem of the profile's own file, if that states the same identity in a form that
 * Hatchet parses. It counts the ranks by the names that hold "-000-". */
static bool add_own_stem(struct buffer *name, const struct file_identity *file,
                         const char *numbers) {
    const char *base = path_base(profile_string(file->profile, PROFILE_PATH));
    bool is_from_database = text_ends_with(base, METRIC_DB_EXTENSION);
    struct thread_file_name own;
    if (!(is_from_database || text_ends_with(base, ".hpcrun")) ||
        !thread_file_name_parse(&own, base, is_from_database) || own.stem.size > LONGEST_STEM)
        return false;
    char *stem = copy_bytes(own.stem.data, own.stem.size);
    const char *after_program = stem + own.program.size;
    bool has_short_generation =
        stem[own.stem.size - 2] == '-' && strchr(DIGITS, stem[own.stem.size - 1]);
    bool fits = text_starts_with(after_program, numbers) && has_short_generation &&
                own.host.size > 0 && strspn((const char *)own.host.data, WORD) == own.host.size &&
                (file->thread == 0 || !strstr(stem, "-000-"));
    if (fits)
        buffer_add_text(name, stem);
    free(stem);
    return fits;
}

static void add_word(struct buffer *out, const char *text, const char *if_empty) {
    if (!*text)
        text = if_empty;
    for (size_t i = 0; text[i] && i < LONGEST_WORD; i++)
        buffer_add(out, strchr(WORD, text[i]) ? &text[i] : "_", 1);
}

static char *format_numbers(uint64_t rank, uint32_t thread) {
    return format_string("-%06" PRIu64 "-%03" PRIu32 "-", rank, thread);
}

/* No two files have the same rank and thread, so no two have the same name. */
static char *name_file(const struct file_identity *file) {
    const struct profile *profile = file->profile;
    char *numbers = format_numbers(file->rank, file->thread);
    struct buffer name = {0};
    buffer_printf(&name, "%" PRIu32 ".", file->group);
    if (profile->is_sum || !add_own_stem(&name, file, numbers)) {
        add_word(&name, path_base(profile_string(profile, PROFILE_PROGRAM)), "profile");
        if (!profile->is_sum && (file->rank != profile->rank || file->thread != profile->thread))
            buffer_printf(&name, ".%" PRIu32 ".%" PRIu32, profile->rank, profile->thread);
        buffer_add_text(&name, numbers);
        add_word(&name, profile->is_sum ? HOST_OF_SUM : profile_string(profile, PROFILE_HOST),
                 "00000000");
        buffer_printf(&name, "-%" PRIu64 "-0", profile->pid);
    }
    buffer_add_text(&name, METRIC_DB_EXTENSION);
    free(numbers);
    return buffer_text(&name);
}

/* hpcviewer lists the files by name, so a filler starts like the first file. */
static void name_fillers(struct string_list *names, struct file_identities files,
                         struct thread_grid grid) {
    struct id_map taken = {0};
    for (size_t i = 0; i < files.count; i++)
        id_map_number(&taken, place_of(files.items[i].rank, files.items[i].thread), NULL);
    struct buffer program = {0};
    add_word(&program, path_base(profile_string(files.items[0].profile, PROFILE_PROGRAM)),
             "profile");
    for (uint64_t rank = 0; rank < grid.ranks; rank++) {
        for (uint64_t i = 0; i < grid.cpu_threads + grid.gpu_threads; i++) {
            uint64_t thread = i < grid.cpu_threads ? i : i - grid.cpu_threads + FIRST_GPU_THREAD;
            if (id_map_get(&taken, place_of(rank, (uint32_t)thread)))
                continue;
            char *numbers = format_numbers(rank, (uint32_t)thread);
            array_push(names, format_string("1.%s%s" HOST_OF_FILLER "-0-0" METRIC_DB_EXTENSION,
                                            buffer_text(&program), numbers));
            free(numbers);
        }
    }
    array_free(&program);
    id_map_free(&taken);
}

static struct file_identities list_identities(const struct profile_index *index) {
    struct file_identities files = {allocate(index->profiles.count, sizeof *files.items),
                                    index->profiles.count};
    struct names groups = {0};
    struct id_map numbers = {0};
    for (size_t i = 0; i < files.count; i++) {
        const struct profile *profile = &index->profiles.items[i].profile;
        uint32_t group = names_add(&groups, profile_string(profile, PROFILE_GROUP));
        files.items[i] = (struct file_identity){profile, id_map_number(&numbers, group, NULL),
                                                profile->rank, profile->thread};
    }
    id_map_free(&numbers);
    names_free(&groups);
    return files;
}

void metric_db_name_files(struct string_list *names, const struct profile_index *index,
                          struct string_list *warnings) {
    if (index->profiles.count == 0)
        return;
    struct file_identities files = list_identities(index);
    if (have_twins(files))
        number_processes(files);
    struct thread_grid grid = lay_out_grid(files);
    if (needs_too_many_fillers(grid, files.count)) {
        string_list_add(warnings, "Hatchet needs ranks from 0 that all have the same threads from "
                                  "0, so each *.metric-db file is named as a rank of its own");
        for (uint32_t i = 0; i < files.count; i++) {
            files.items[i].rank = i;
            files.items[i].thread = 0;
        }
        grid = (struct thread_grid){.ranks = files.count, .cpu_threads = 1};
    }
    if (index->has_sum)
        string_list_add(warnings, "the input holds only the sum of some threads; Hatchet and "
                                  "hpcviewer's graphs will show it as one rank");
    for (size_t i = 0; i < files.count; i++)
        array_push(names, name_file(&files.items[i]));
    name_fillers(names, files, grid);
    free(files.items);
}
