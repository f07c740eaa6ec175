#include "format/database_files.h"

#include "base/file.h"
#include "base/id_map.h"
#include "base/text.h"
#include "format/metadb/container.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *pattern;
    enum database_file_kind kind;
    const char *magic; /* for a pattern that a user's file may match too */
} known_files[] = {
    {"experiment.xml", DATABASE_FILE_MAIN, NULL},
    {"meta.db", DATABASE_FILE_MAIN, NULL},
    {"trace.db", DATABASE_FILE_TRACEDB, NULL},
    {"*.hpctrace", DATABASE_FILE_HPCTRACE, "HPCRUN-trace"},
    {"experiment*.mt", DATABASE_FILE_HPCTRACE, NULL}, /* hpcviewer joins the traces into this */
    {"*.metric-db", DATABASE_FILE_VALUES, "HPCPROF-metricdb"},
    {"experiment*.mdb", DATABASE_FILE_VALUES, NULL}, /* and the *.metric-db into this */
    {"profile.db", DATABASE_FILE_VALUES, NULL},
    {"cct.db", DATABASE_FILE_VALUES, NULL},
    {"FORMATS.md", DATABASE_FILE_TEXT, NULL},
    {"metrics/default.yaml", DATABASE_FILE_TEXT, NULL},
    {"metrics/METRICS.yaml.ex", DATABASE_FILE_TEXT, NULL},
};

static const struct {
    const char *entity;
    char letter;
} xml_entities[] = {
    {"&amp;", '&'},   {"&lt;", '<'},  {"&gt;", '>'},   {"&quot;", '"'},
    {"&apos;", '\''}, {"&#9;", '\t'}, {"&#10;", '\n'}, {"&#13;", '\r'},
};

struct database_walk {
    const char *directory;
    struct database_files *list;
    struct id_map sources; /* the inodes of the copies that a main file names */
    struct stat main_file; /* all zero if there is no main file */
    bool has_xml;
    const char *edited; /* the path of a text of the database that was changed since */
};

static void unescape_xml(char *text) {
    for (char *rest = text; (rest = strchr(rest, '&')); rest++) {
        for (size_t i = 0; i < LENGTH(xml_entities); i++) {
            if (text_starts_with(rest, xml_entities[i].entity)) {
                const char *after = rest + strlen(xml_entities[i].entity);
                *rest = xml_entities[i].letter;
                memmove(rest + 1, after, strlen(after) + 1);
                break;
            }
        }
    }
}

/* Whether "src/" at this place starts a name, alone or after "./", and is not within a path. */
static bool starts_name(const uint8_t *start, const uint8_t *place) {
    if (place - start >= 2 && memcmp(place - 2, "./", 2) == 0)
        place -= 2;
    return place == start || !(isalnum(place[-1]) || place[-1] == '/' || place[-1] == '.');
}

static void add_source(struct database_walk *walk, struct bytes text, bool is_xml) {
    size_t most = MIN(text.size, PATH_MAX);
    const uint8_t *end = memchr(text.data, is_xml ? '"' : '\0', most);
    char *name = copy_bytes(text.data, end ? (size_t)(end - text.data) : most);
    if (is_xml)
        unescape_xml(name);
    char *path = path_join(walk->directory, name);
    struct stat status;
    if (lstat(path, &status) == 0)
        *id_map_place(&walk->sources, status.st_ino) = true;
    free(path);
    free(name);
}

static const uint8_t *find_text(const uint8_t *start, const uint8_t *end, const char *text) {
    const uint8_t *found = memmem(start, (size_t)(end - start), text, strlen(text));
    return found ? found : end;
}

/* Both formats spell a copy's name as "src/..." in plain text, so this needs neither's reader, and
 * works for a damaged database and for every version. */
static void find_sources(struct database_walk *walk, const char *main_name, bool is_xml) {
    char *path = path_join(walk->directory, main_name);
    struct mapped_file file = {0};
    struct error unreadable; /* then no source counts as the database's */
    if (lstat(path, &walk->main_file) == 0)
        walk->has_xml |= is_xml;
    if (path_is_file(path) && file_map(path, &file, &unreadable) && file.bytes.size) {
        const uint8_t *start = file.bytes.data;
        const uint8_t *end = start + file.bytes.size;
        if (is_xml)
            end = find_text(start, end, "<SecCallPathProfileData");
        for (const uint8_t *at = start; (at = find_text(at, end, "src/")) < end; at++) {
            if (starts_name(start, at))
                add_source(walk, (struct bytes){at, (size_t)(end - at)}, is_xml);
        }
    }
    file_unmap(&file);
    free(path);
}

static int compare_times(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? COMPARE(a.tv_sec, b.tv_sec) : COMPARE(a.tv_nsec, b.tv_nsec);
}

static bool starts_with_magic(const char *path, const char *magic) {
    struct buffer start = {0};
    struct error unreadable;
    bool has_magic = path_is_file(path) &&
                     file_read_start(path, strlen(magic), &start, &unreadable) &&
                     bytes_start_with(buffer_bytes(&start), magic);
    array_free(&start);
    return has_magic;
}

/* Only experiment.xml has a file for each thread. It was there before the main file, or else, as in
 * a copied database, is named as hpcrun does: PROGRAM-RANK-THREAD-HOST-PID-GENERATION. */
static bool is_thread_file(const struct database_walk *walk, const char *path,
                           const struct stat *status, const char *magic) {
    bool came_with_main =
        walk->has_xml && (compare_times(status->st_ctim, walk->main_file.st_ctim) <= 0 ||
                          fnmatch("*-[0-9]*-[0-9]*-*-[0-9]*", path_base(path), 0) == 0);
    bool is_empty = S_ISREG(status->st_mode) && status->st_size == 0; /* as a full disk leaves it */
    return (came_with_main || !walk->main_file.st_ino) &&
           (is_empty || starts_with_magic(path, magic));
}

static bool have_same_contents(const char *path, const char *other) {
    struct buffer a = {0};
    struct buffer b = {0};
    struct error unreadable;
    bool are_same = path_is_file(path) && path_is_file(other) && file_read(path, &a, &unreadable) &&
                    file_read_start(other, a.count + 1, &b, &unreadable) && a.count == b.count &&
                    memcmp(buffer_text(&a), buffer_text(&b), a.count) == 0;
    array_free(&a);
    array_free(&b);
    return are_same;
}

/* A source's copy is older than the main file. Where copying the database has upset that, it still
 * equals its original. The other texts are written at about the time of the main file. */
static bool is_edited(const struct database_walk *walk, const char *name, const char *path,
                      const struct stat *status) {
    enum {
        SECONDS_OF_WRITING = 60
    };
    if (!walk->main_file.st_ino || !S_ISREG(status->st_mode) || *path_base(name) == '.')
        return false;
    if (!text_starts_with(name, "src/"))
        return status->st_mtime > walk->main_file.st_mtime + SECONDS_OF_WRITING;
    return compare_times(status->st_mtim, walk->main_file.st_mtim) >= 0 &&
           !have_same_contents(path, name + strlen("src"));
}

static bool classify(struct database_walk *walk, const char *name, const char *path,
                     const struct stat *status, enum database_file_kind *kind) {
    bool is_in_sources = text_starts_with(name, "src/");
    if (S_ISDIR(status->st_mode)) {
        *kind = DATABASE_FILE_FOLDER;
        return is_in_sources || strcmp(name, "src") == 0 || strcmp(name, "metrics") == 0;
    }
    for (size_t i = 0; i < LENGTH(known_files); i++) {
        *kind = known_files[i].kind;
        if (fnmatch(known_files[i].pattern, name, FNM_PATHNAME) == 0)
            return !known_files[i].magic ||
                   is_thread_file(walk, path, status, known_files[i].magic);
    }
    *kind = DATABASE_FILE_TEXT;
    return strcmp(path_base(name), ".DS_Store") == 0 ||
           (is_in_sources && id_map_get(&walk->sources, status->st_ino));
}

/* Takes over `name`, which is relative. Notes in `folders` where to go on. */
static void add_entry(struct database_walk *walk, char *name, struct string_list *folders) {
    struct database_files *list = walk->list;
    struct database_file file = {.path = path_join(walk->directory, name)};
    struct stat status;
    bool exists = lstat(file.path, &status) == 0;
    if (exists && classify(walk, name, file.path, &status, &file.kind)) {
        if (file.kind == DATABASE_FILE_TEXT && is_edited(walk, name, file.path, &status))
            walk->edited = file.path;
        file.inode = status.st_ino;
        array_push(&list->files, file);
        list->has_main_file |= file.kind == DATABASE_FILE_MAIN;
        if (file.kind == DATABASE_FILE_FOLDER)
            array_push(folders, format_string("%s/", name));
    } else if (exists && !list->foreign) {
        list->foreign = file.path;
    } else {
        free(file.path);
    }
    free(name);
}

bool database_files_list(const char *directory, struct database_files *list, struct error *error) {
    *list = (struct database_files){0};
    if (!path_is_directory(directory))
        return true;
    struct database_walk walk = {.directory = directory, .list = list};
    find_sources(&walk, "experiment.xml", true);
    find_sources(&walk, "meta.db", false);
    struct string_list folders = {0};
    string_list_add(&folders, "");
    bool done = true;
    for (size_t i = 0; done && i < folders.count; i++) {
        char *path = path_join(directory, folders.items[i]);
        struct string_list names = {0};
        done = directory_list(path, &names, error);
        for (size_t entry = 0; done && entry < names.count; entry++) {
            if (i == 0 && text_ends_with(names.items[entry], ".hpcrun"))
                done = fail(error, "%s: holds measurements; a database needs its own directory",
                            directory);
            add_entry(&walk, format_string("%s%s", folders.items[i], names.items[entry]), &folders);
        }
        string_list_free(&names);
        free(path);
    }
    string_list_free(&folders);
    id_map_free(&walk.sources);
    return done && (!walk.edited || fail(error,
                                         "%s: changed since the database was made, so it is not "
                                         "replaced; move it away first",
                                         walk.edited));
}

static bool remove_file(const struct database_file *file, struct error *error) {
    struct stat status;
    if (lstat(file->path, &status) != 0 || status.st_ino != file->inode)
        return true;
    return unlink(file->path) == 0 || errno == ENOENT || fail_errno(error, file->path);
}

/* The file's one section has the last time after a pointer, two counts and the first time. */
static uint64_t last_time_of_tracedb(const char *path) {
    enum {
        LAST_TIME_OFFSET = 24
    };
    struct buffer bytes = {0};
    struct error damaged;
    bool is_read =
        file_read_slice(path, db_header_size(DB_TRACE) - 8, 8, &bytes, &damaged) &&
        file_read_slice(path, load_le64(bytes.items) + LAST_TIME_OFFSET, 8, &bytes, &damaged);
    uint64_t time = is_read ? load_le64(bytes.items) : 0;
    array_free(&bytes);
    return time;
}

/* That there are none is no mixture, and neither is what hpcviewer has joined. */
static bool check_traces(const struct database_files *list, enum database_file_kind kind,
                         const struct trace_marks *expected, struct error *error) {
    struct trace_marks found = {0};
    const char *example = NULL;
    for (size_t i = 0; i < list->files.count; i++) {
        const struct database_file *file = &list->files.items[i];
        if (file->kind != kind || text_ends_with(file->path, ".mt"))
            continue;
        example = file->path;
        if (kind == DATABASE_FILE_TRACEDB)
            found.last_time = last_time_of_tracedb(file->path);
        else
            trace_marks_add_name(&found, file->path);
    }
    bool are_own = kind == DATABASE_FILE_TRACEDB ? found.last_time == expected->last_time
                                                 : found.name_sum == expected->name_sum;
    return !example || are_own ||
           fail(error,
                "%s: the traces in this directory are those of another stream; run "
                "hpc-trace-rewrite again",
                example);
}

bool database_files_remove(const struct database_files *list, const struct dataset *dataset,
                           struct error *error) {
    unsigned stages = dataset ? dataset->stages : 0;
    enum database_file_kind own_traces =
        stages & STAGE_TRACEDB ? DATABASE_FILE_TRACEDB : DATABASE_FILE_HPCTRACE;
    if (stages & STAGE_TRACE_REWRITE && !check_traces(list, own_traces, &dataset->traces, error))
        return false;
    enum database_file_kind last = list->has_main_file ? DATABASE_FILE_TEXT : DATABASE_FILE_VALUES;
    for (enum database_file_kind kind = 0; kind <= last; kind++) {
        if (stages & STAGE_TRACE_REWRITE && kind == own_traces)
            continue;
        for (size_t i = 0; i < list->files.count; i++) {
            if (list->files.items[i].kind == kind && !remove_file(&list->files.items[i], error))
                return false;
        }
    }
    for (size_t i = list->files.count; list->has_main_file && i-- > 0;) {
        if (list->files.items[i].kind == DATABASE_FILE_FOLDER)
            rmdir(list->files.items[i].path); /* one that is in use stays */
    }
    return true;
}

void database_files_free(struct database_files *list) {
    for (size_t i = 0; i < list->files.count; i++)
        free(list->files.items[i].path);
    array_free(&list->files);
    replace_string(&list->foreign, NULL);
}
