#include "read/recording.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/program.h"
#include "base/text.h"
#include "format/perf/perf.h"

bool path_is_recording(const char *path) {
    char *file = path_is_directory(path) ? path_join(path, "data") : copy_string(path);
    struct buffer start = {0};
    struct error unreadable; /* reported when the file is read as a profile */
    bool is_recording = path_is_file(file) &&
                        file_read_start(file, strlen(RECORDING_MAGIC), &start, &unreadable) &&
                        bytes_are(buffer_bytes(&start), RECORDING_MAGIC);
    array_free(&start);
    free(file);
    return is_recording;
}

bool name_suggests_recording(const char *name) {
    if (text_ends_with(name, ".data"))
        return strstr(name, "perf") != NULL;
    return text_starts_with(name, "perf.data.") && !text_ends_with(name, ".old");
}

/* hpc-overlay finds inlined calls far sooner than perf, which asks addr2line for each address. The
 * time is not asked for, since not every recording has it. */
bool recording_read(const char *path, struct buffer *text, struct decoded *decoded,
                    struct error *error) {
    const char *const words[] = {
        "perf",        "script",   "--fields",    "comm,pid,tid,period,event,ip,sym,symoff,dso",
        "--no-inline", "--header", "--max-stack", "1024",
        "--input",     path,       NULL};
    const char *remedy = "it takes perf to read this recording; where perf is installed, save the "
                         "output of perf script -F +pid";
    struct buffer remarks = {0};
    bool done = program_run("perf script", words, remedy, text, &remarks, error);
    struct lines lines = lines_over(buffer_bytes(&remarks));
    for (struct bytes line; done && lines_next(&lines, &line);) {
        if (perf_tells_of_loss(line))
            decoded_warn(decoded, PERF_LOSS_WARNING);
    }
    array_free(&remarks);
    return done;
}
