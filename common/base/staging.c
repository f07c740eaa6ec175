#include "base/staging.h"

#include "base/file.h"

#include <pthread.h>

struct output *staging_open(struct staging *staging, const char *name, struct error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct output *output = allocate(1, sizeof *output);
    pthread_mutex_lock(&lock);
    array_push(&staging->outputs, output);
    pthread_mutex_unlock(&lock);
    char *path = path_join(staging->directory, name);
    bool is_open = output_open_replacing(output, path, error);
    free(path);
    return is_open ? output : NULL;
}

bool staging_commit(struct staging *staging, struct error *error) {
    for (size_t i = staging->outputs.count; i-- > 0;) {
        if (!output_commit(staging->outputs.items[i], error))
            return false;
    }
    return true;
}

void staging_free(struct staging *staging) {
    for (size_t i = 0; i < staging->outputs.count; i++) {
        output_abandon(staging->outputs.items[i]);
        free(staging->outputs.items[i]);
    }
    array_free(&staging->outputs);
}
