/* floor DIR BYTES FILES < PATHS: only reads the listed files and writes BYTES into FILES new files
 * in DIR, on every CPU. No program that does real work on as many bytes can be much faster. */
#include "base/file.h"
#include "base/message.h"
#include "base/output.h"
#include "base/workers.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 256 * 1024
};

struct share {
    struct task task;
    size_t first, step;
};

static ARRAY(const char *) paths;
static const char *directory;
static size_t file_count, file_size;

static void transfer(struct task *task) {
    const struct share *share = (struct share *)task;
    uint8_t *chunk = allocate(CHUNK_SIZE, 1);
    for (size_t i = share->first; i < paths.count; i += share->step) {
        int input = open(paths.items[i], O_RDONLY);
        if (input < 0)
            die_with("cannot open %s", paths.items[i]);
        while (read(input, chunk, CHUNK_SIZE) == CHUNK_SIZE)
            continue;
        close(input);
    }
    for (size_t i = share->first; i < file_count; i += share->step) {
        char *path = format_string("%s/%zu", directory, i);
        int output = open(path, O_WRONLY | O_CREAT, 0666);
        for (size_t done = 0; done < file_size; done += CHUNK_SIZE) {
            if (!write_fully(output, (struct bytes){chunk, MIN(file_size - done, CHUNK_SIZE)}))
                die_with("cannot write %s", path);
        }
        close(output);
        free(path);
    }
    free(chunk);
}

int main(int argc, char **argv) {
    static struct buffer list;
    struct error error;
    if (argc != 4)
        die_usage("usage: floor DIR BYTES FILES < PATHS");
    if (!file_read("-", &list, &error))
        die(&error);
    buffer_text(&list);
    for (size_t at = 0; at < list.count; at += strlen(array_last(&paths)) + 1)
        array_push(&paths, (const char *)list.items + at);
    unsigned jobs = workers_default_jobs();
    directory = argv[1];
    file_count = MAX(strtoull(argv[3], NULL, 10), jobs);
    file_size = strtoull(argv[2], NULL, 10) / file_count;
    struct workers *workers = workers_create(jobs);
    struct share *shares = allocate(jobs, sizeof *shares);
    for (size_t i = 0; i < jobs; i++) {
        shares[i] = (struct share){{.run = transfer}, i, jobs};
        workers_submit(workers, &shares[i].task);
    }
    for (size_t i = 0; i < jobs; i++)
        workers_wait(workers, &shares[i].task);
    workers_destroy(workers);
    free(shares);
    return EXIT_SUCCESS;
}
