/* The files by thread that lie beside experiment.xml: *.metric-db and *.hpctrace, loose or as
 * hpcviewer has joined them. A zeroed list is empty; it owns its items. Errors name the file. */
#ifndef FORMAT_EXPERIMENT_READ_THREAD_FILES_H
#define FORMAT_EXPERIMENT_READ_THREAD_FILES_H

#include "base/string_list.h"
#include "format/experiment/layout.h"

/* What a loose file's name, or the index of a joined one, says of a thread. */
struct thread_identity {
    uint32_t group, rank, thread;
    uint64_t pid;
    char *program, *host; /* NULL if unknown */
};

struct thread_file {
    struct thread_identity identity;
    char *path;
    uint64_t offset, length; /* within a joined file; both 0 for a loose one */
};

struct thread_file_list {
    struct thread_file *items;
    size_t count, capacity;
};

struct thread_files {
    struct thread_file_list costs, traces; /* each by group, rank and thread */
};

bool thread_files_find(struct thread_files *files, const char *directory, struct error *error);

static inline bool thread_files_have_groups(const struct thread_files *files) {
    return files->costs.count &&
           files->costs.items[0].identity.group != array_last(&files->costs).identity.group;
}

void thread_files_free(struct thread_files *files);

#endif
