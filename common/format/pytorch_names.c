#include "format/pytorch_names.h"

#include "base/lines.h"

#define PYTORCH_MODULE "libtorch"

/* "ProfilerStep#7" and "aten::mm, seq = 12, op_id = 40, sizes = [[2, 2]]" */
static struct bytes without_serial(struct bytes name) {
    static const char *const marks[] = {", seq = ", ", op_id = ", ", sizes = ", ", stashed seq = "};
    struct bytes rest = name;
    struct bytes part;
    uint64_t number;
    if (take_from_last(&rest, "#", &part) && rest.size && parse_unsigned(part, 10, &number))
        return rest;
    for (size_t i = 0; i < LENGTH(marks); i++) {
        rest = name;
        if (take_until(&rest, marks[i], &part))
            name = part;
    }
    return name;
}

uint32_t scope_of_operator(struct interval_log *log, struct bytes name) {
    return interval_log_scope(log, without_serial(name), PYTORCH_MODULE, REGION_UNSTATED);
}

uint32_t scope_of_range(struct interval_log *log, struct bytes name) {
    static const char *const prefixes[] = {"ProfilerStep#",
                                           "Optimizer.",
                                           "enumerate(DataLoader)#",
                                           "DistributedDataParallel.",
                                           "FullyShardedDataParallel.",
                                           "FSDP::",
                                           "nccl:",
                                           "gloo:"};
    bool is_pytorch = bytes_contain(name, ", op_id = ") || bytes_contain(name, ", seq = ");
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        is_pytorch |= bytes_start_with(name, prefixes[i]);
    return is_pytorch ? scope_of_operator(log, name)
                      : interval_log_scope(log, without_serial(name), "", REGION_UNSTATED);
}

static uint32_t scope_of_built_in(struct interval_log *log, struct bytes name) {
    static const char *const waiting[] = {" acquire of _thread.", " acquire of _multiprocessing.",
                                          " poll of select.", "<built-in function sleep>"};
    struct bytes rest = name;
    struct bytes address;
    struct buffer plain = {0};
    if (take_from_last(&rest, " at 0x", &address)) {
        buffer_add(&plain, rest.data, rest.size);
        buffer_add_u8(&plain, '>');
        name = buffer_bytes(&plain);
    }
    bool waits = false;
    for (size_t i = 0; i < LENGTH(waiting); i++)
        waits |= bytes_contain(name, waiting[i]);
    uint32_t scope =
        interval_log_scope(log, name, PYTHON_MODULE, waits ? REGION_IDLE : REGION_UNSTATED);
    array_free(&plain);
    return scope;
}

uint32_t scope_of_python_frame(struct interval_log *log, struct bytes name) {
    struct scopes *scopes = &log->decoded->scopes;
    struct bytes function = name;
    struct bytes file;
    struct bytes digits;
    uint32_t line;
    if (take_until(&function, "): ", &file) && take_from_last(&file, "(", &digits) &&
        parse_u32(digits, &line) && function.size) {
        struct scope scope = {.address = line, .kind = SCOPE_FUNCTION, .line = line};
        scope.name = names_add_bytes(&scopes->names, function);
        scope.file = names_add_bytes(&scopes->names, file);
        return scopes_add(scopes, scope);
    }
    return bytes_start_with(name, "<") ? scope_of_built_in(log, name)
                                       : scope_of_operator(log, name);
}
