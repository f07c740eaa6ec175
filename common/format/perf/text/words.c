#include "format/perf/text/words.h"

#include "base/memory.h"

bool consists_of(struct bytes word, const char *characters) {
    for (size_t i = 0; i < word.size; i++) {
        if (!word.data[i] || !strchr(characters, word.data[i]))
            return false;
    }
    return word.size > 0;
}

static bool is_trace_error(struct bytes line) {
    return bytes_start_with(line, " instruction trace error ");
}

bool perf_is_record(struct bytes line) {
    return bytes_contain(line, "PERF_RECORD_") || is_trace_error(line);
}

bool perf_is_remark(struct bytes line) {
    static const char *const starts[] = {
        "Warning:",   "WARNING:", "Failed to ",       "failed to ",      "Processed ",
        "Check IO/",  "BFD: ",    "no symbols found", "[ perf record: ", "Kernel address maps",
        "Check /proc"};
    static const char *const parts[] = {"continuing without symbols",
                                        "addr2line",
                                        " events recorded",
                                        " samples recorded",
                                        "be resolved",
                                        "no suitable kallsyms",
                                        "Restart the long running apps"};
    if (line.size == 0 || is_blank(line.data[0]))
        return false;
    for (size_t i = 0; i < LENGTH(starts); i++) {
        if (bytes_start_with(line, starts[i]))
            return true;
    }
    for (size_t i = 0; i < LENGTH(parts); i++) {
        if (bytes_contain(line, parts[i]))
            return true;
    }
    return false;
}

bool perf_is_aside(struct bytes line) {
    return bytes_start_with(line, "#") || bytes_start_with(line, "|") || perf_is_record(line) ||
           perf_is_remark(line);
}

bool perf_tells_of_loss(struct bytes line) {
    return bytes_contain(line, "PERF_RECORD_LOST") || is_trace_error(line) ||
           (bytes_start_with(line, "Processed ") && bytes_contain(line, " lost "));
}
