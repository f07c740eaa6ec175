#include "driver/rank_file.h"

#include "base/file.h"
#include "base/launchers.h"
#include "base/output.h"
#include "base/text.h"
#include "format/perf/perf.h"
#include "read/import.h"
#include "stream/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Gives a number that all ranks of the job share. */
static uint32_t find_rank(struct rank_file *file) {
    for (size_t i = 0; i < LENGTH(launcher_variables); i++) {
        const struct launcher_variables *variables = &launcher_variables[i];
        const char *text = getenv(variables->rank);
        uint64_t rank;
        if (!text || !parse_unsigned(bytes_of_string(text), 10, &rank) || rank > INT32_MAX)
            continue;
        *file = (struct rank_file){.has_rank = true, .rank = (uint32_t)rank};
        uint64_t job = 0;
        for (size_t j = 0; j < JOB_VARIABLES && variables->job[j]; j++) {
            text = getenv(variables->job[j]);
            job = hash_bytes(bytes_of_string(text ? text : ""), job);
        }
        return (uint32_t)job;
    }
    return 0;
}

/* `ending` is that of this job's files. */
static bool holds_other_job(const char *directory, const char *ending) {
    struct string_list names = {0};
    struct error ignored; /* it shows when the file is created */
    bool does = false;
    directory_list(directory, &names, &ignored);
    for (size_t i = 0; i < names.count; i++)
        does |= names.items[i][0] != '.' && text_ends_with(names.items[i], HPCRECORD_EXTENSION) &&
                !text_ends_with(names.items[i], ending);
    string_list_free(&names);
    return does;
}

bool rank_file_claim(struct rank_file *file, const char *directory, struct error *error) {
    *file = (struct rank_file){0};
    uint32_t job = find_rank(file);
    if (!directory_create(directory, error))
        return false;
    char *real = realpath(directory, NULL);
    if (!real)
        return fail_errno(error, directory);
    char *ending = format_string(".%08x" HPCRECORD_EXTENSION, job);
    file->path = file->has_rank
                     ? format_string("%s/" HPCRECORD_RANK_PREFIX "%u%s", real, file->rank, ending)
                     : format_string("%s/process" HPCRECORD_EXTENSION, real);
    bool is_taken = holds_other_job(real, ending);
    int descriptor =
        is_taken ? -1 : open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        close(descriptor);
    else if (is_taken || errno == EEXIST)
        error_set(error, "%s holds another run; remove it, or name a new directory with -o",
                  directory);
    else
        error_set_errno(error, file->path);
    free(ending);
    free(real);
    return descriptor >= 0;
}

void rank_file_abandon(const struct rank_file *file) {
    unlink(file->path);
}

bool rank_file_write(const struct rank_file *file, struct decoded *decoded, struct error *error) {
    struct dataset dataset;
    struct import import = {.merges = true};
    struct stream_output output = {file->path, .is_compressed = true};
    dataset_init(&dataset);
    struct stream_writer *writer =
        stream_writer_open(&output, &dataset, &dataset.tree, STAGE_READ | STAGE_MERGE, error);
    bool done = writer != NULL;
    for (size_t i = 0; done && i < decoded->profile_count; i++) {
        struct profile *profile = &decoded->profiles.items[i];
        if (file->has_rank) {
            profile->rank = file->rank;
            profile->has_no_rank = false;
        }
        profile_complete_tuple(profile);
        done = import_profile(&import, decoded, profile, &dataset, error) &&
               stream_writer_profile(writer, profile, error);
    }
    if (done)
        done = stream_writer_close(writer, error);
    else if (writer)
        stream_writer_abandon(writer);
    import_free(&import);
    dataset_free(&dataset);
    return done;
}
