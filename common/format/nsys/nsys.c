#include "format/nsys/nsys.h"

#include "base/file.h"
#include "base/launchers.h"
#include "base/lines.h"
#include "base/text.h"
#include "cct/made_up_names.h"
#include "format/nsys/nsys_tables.h"
#include "format/pytorch_names.h"

#include <inttypes.h>

#define SQLITE_MAGIC "SQLite format 3"
#define REPORT_MAGIC "NVIDIA Tegra Profiler Report"
#define NO_RANK UINT64_MAX

/* Times count from the session's start, and a few lie before it. */
#define TIME_ZERO (UINT64_C(1) << 62)
#define GREATEST_TIME (INT64_C(1) << 61)

enum {
    NVTX_PUSHED_RANGE = 59,
    NVTX_STARTED_RANGE = 60,
};

enum string_use {
    AS_KERNEL,
    AS_GPU_CALL,
    AS_MPI_CALL,
    AS_SYSTEM_CALL,
    AS_OVERHEAD,
    AS_RANGE,
};

struct nsys_reader {
    struct interval_log log;
    struct names strings;
    struct id_map string_ids; /* from the file's id to that among `strings`, plus 1 */
    struct id_map scopes;     /* by use and string */
    struct id_map frames;     /* by the strings of symbol and module */
    struct id_map stacks;     /* of the table of call chains that was read last, by its id */
    enum string_use use;      /* of the names in the table of calls that is being read */
    uint32_t host;
    uint64_t session_start;
    uint64_t ranks[LENGTH(launcher_variables)];
};

static struct bytes text_of(const struct nsys_reader *reader, uint32_t string) {
    return bytes_of_string(names_get(&reader->strings, string));
}

static bool take_string(struct nsys_reader *reader, sqlite3_stmt *row, int column, uint32_t *string,
                        struct error *error) {
    *string = id_map_get(&reader->string_ids, row_number(row, column));
    return (*string)-- != 0 ||
           fail(error, "damaged: StringIds lacks the name %" PRIu64, row_number(row, column));
}

/* "cudaMemcpy_v3020" and "cudaMemcpy_ptds_v7000" are cudaMemcpy. */
static struct bytes without_version(struct bytes name) {
    struct bytes stem = name;
    struct bytes version;
    uint64_t number;
    if (!take_from_last(&stem, "_v", &version) || !parse_unsigned(version, 10, &number))
        stem = name;
    take_suffix(&stem, "_ptds");
    take_suffix(&stem, "_ptsz");
    return stem;
}

static uint32_t scope_of_string(struct nsys_reader *reader, enum string_use use, uint32_t string) {
    static const enum region_kind regions[AS_RANGE + 1] = {
        [AS_GPU_CALL] = REGION_GPU, [AS_MPI_CALL] = REGION_MPI, [AS_OVERHEAD] = REGION_MEASUREMENT};
    uint32_t *scope = id_map_place(&reader->scopes, id_map_key(use, string));
    struct bytes name = *scope ? (struct bytes){0} : text_of(reader, string);
    if (!*scope && use == AS_RANGE)
        *scope = scope_of_range(&reader->log, name);
    else if (!*scope && use == AS_KERNEL)
        *scope = interval_log_kernel(&reader->log, name);
    else if (!*scope)
        *scope = interval_log_scope(&reader->log, use == AS_GPU_CALL ? without_version(name) : name,
                                    use == AS_SYSTEM_CALL ? "libc.so" : "", regions[use]);
    return *scope;
}

/* A global id has the thread in its lowest 24 bits, and the process in the next 24. */
static uint32_t process_of(struct nsys_reader *reader, uint64_t global) {
    return interval_log_process(&reader->log, global >> 24 & 0xffffff);
}

static struct logged_thread *thread_of(struct nsys_reader *reader, uint64_t global) {
    return interval_log_thread(&reader->log, process_of(reader, global), global & 0xffffff);
}

/* From the first two columns. */
static bool take_span(sqlite3_stmt *row, struct time_span *span, struct error *error) {
    int64_t start = sqlite3_column_int64(row, 0);
    int64_t end = sqlite3_column_int64(row, 1);
    if (start < -GREATEST_TIME || end > GREATEST_TIME || end < start)
        return fail(error, "damaged: an event lasts from %" PRId64 " to %" PRId64 " ns", start,
                    end);
    *span = (struct time_span){TIME_ZERO + (uint64_t)start, TIME_ZERO + (uint64_t)end};
    return true;
}

static bool read_string(void *argument, sqlite3_stmt *row, struct error *error) {
    struct nsys_reader *reader = argument;
    (void)error;
    *id_map_place(&reader->string_ids, row_number(row, 0)) =
        names_add_bytes(&reader->strings, row_text(row, 1)) + 1;
    return true;
}

/* Code without a symbol is named after its module, and such frames in a row are one. */
static uint32_t scope_of_frame(struct nsys_reader *reader, uint32_t symbol, uint32_t module) {
    uint32_t *scope = id_map_place(&reader->frames, id_map_key(symbol, module));
    if (*scope)
        return *scope;
    const char *path = names_get(&reader->strings, module);
    struct bytes name = text_of(reader, symbol);
    struct bytes plain;
    if (take_until(&name, "@@", &plain))
        name = plain;
    bool is_nameless = name.size == 0 || bytes_start_with(name, "0x");
    char *made_up = nameless_code_name(path);
    bool is_tool = strstr(path, "/libToolsInjection") || strstr(path, "/libcupti");
    *scope = interval_log_scope(&reader->log, is_nameless ? bytes_of_string(made_up) : name, path,
                                is_tool ? REGION_MEASUREMENT : REGION_UNSTATED);
    free(made_up);
    return *scope;
}

/* The stack of a call goes on into the driver and the tracer, which are not among its callers. */
static bool is_below_calls(const struct nsys_reader *reader, uint32_t module) {
    const char *name = path_base(names_get(&reader->strings, module));
    return text_starts_with(name, "libToolsInjection") || text_starts_with(name, "libcupti") ||
           text_starts_with(name, "libcuda.") || text_starts_with(name, "libcudart.");
}

/* A chain's frames come from the outermost on. */
static bool add_frame(struct nsys_reader *reader, sqlite3_stmt *row, bool is_of_call,
                      struct error *error) {
    struct cct *stacks = &reader->log.stacks;
    uint32_t symbol;
    uint32_t module;
    if (!take_string(reader, row, 1, &symbol, error) ||
        !take_string(reader, row, 2, &module, error))
        return false;
    bool is_remark = row_number(row, 3); /* such as "[Broken backtraces]" */
    if (is_remark || (is_of_call && is_below_calls(reader, module)))
        return true;
    uint32_t scope = scope_of_frame(reader, symbol, module);
    uint32_t *stack = id_map_place(&reader->stacks, row_number(row, 0));
    if (cct_scope_id(stacks, *stack) != scope || !bytes_start_with(text_of(reader, symbol), "0x"))
        *stack = cct_child(stacks, *stack, scope);
    return true;
}

static bool read_frame_of_call(void *reader, sqlite3_stmt *row, struct error *error) {
    return add_frame(reader, row, true, error);
}

static bool read_frame_of_sample(void *reader, sqlite3_stmt *row, struct error *error) {
    return add_frame(reader, row, false, error);
}

static bool read_sample(void *argument, sqlite3_stmt *row, struct error *error) {
    struct nsys_reader *reader = argument;
    struct host_interval sample = {.kind = HOST_SAMPLE};
    sample.stack = id_map_get(&reader->stacks, row_number(row, 3));
    bool is_by_timer = row_number(row, 4); /* the others are taken when a thread is switched */
    if (!take_span(row, &sample.span, error))
        return false;
    if (sample.stack && is_by_timer)
        logged_thread_add(thread_of(reader, row_number(row, 2)), sample);
    return true;
}

/* Thread 0 has the tool's remarks, and an MPI call without an end is a mere mark. MPI_Waitall
 * has a row for each request. */
static bool read_call(void *argument, sqlite3_stmt *row, struct error *error) {
    struct nsys_reader *reader = argument;
    struct host_interval call = {.correlation = row_number(row, 4), .kind = HOST_CALL};
    uint32_t name;
    if ((row_number(row, 2) & 0xffffff) == 0 || sqlite3_column_type(row, 1) == SQLITE_NULL)
        return true;
    if (!take_span(row, &call.span, error) || !take_string(reader, row, 3, &name, error))
        return false;
    call.scope = scope_of_string(reader, reader->use, name);
    if (sqlite3_column_type(row, 5) != SQLITE_NULL)
        call.stack = id_map_get(&reader->stacks, row_number(row, 5));
    if (reader->use == AS_OVERHEAD)
        call.kind = HOST_RANGE;
    struct logged_thread *thread = thread_of(reader, row_number(row, 2));
    const struct host_interval *last =
        thread->intervals.count ? &array_last(&thread->intervals) : NULL;
    bool is_repeated = last && last->scope == call.scope && last->span.start == call.span.start &&
                       last->correlation == call.correlation;
    if (!is_repeated)
        logged_thread_add(thread, call);
    return true;
}

/* A range that one thread starts and another ends belongs to neither. */
static bool read_range(void *argument, sqlite3_stmt *row, struct error *error) {
    struct nsys_reader *reader = argument;
    uint64_t type = row_number(row, 3);
    uint64_t thread = row_number(row, 2);
    if ((type != NVTX_PUSHED_RANGE && type != NVTX_STARTED_RANGE) ||
        sqlite3_column_type(row, 1) == SQLITE_NULL ||
        (row_number(row, 6) && row_number(row, 6) != thread))
        return true;
    struct host_interval range = {.kind = type == NVTX_PUSHED_RANGE ? HOST_FUNCTION : HOST_RANGE};
    uint32_t name;
    if (!take_span(row, &range.span, error))
        return false;
    if (sqlite3_column_type(row, 5) == SQLITE_NULL)
        range.scope = scope_of_range(&reader->log, row_text(row, 4));
    else if (take_string(reader, row, 5, &name, error))
        range.scope = scope_of_string(reader, AS_RANGE, name);
    else
        return false;
    logged_thread_add(thread_of(reader, thread), range);
    return true;
}

#define OPERATION_COLUMNS "start end globalPid deviceId streamId correlationId"

static bool add_operation(struct nsys_reader *reader, sqlite3_stmt *row,
                          struct device_operation operation, struct error *error) {
    if (!take_span(row, &operation.span, error))
        return false;
    array_push(&reader->log.operations,
               (struct logged_operation){operation, process_of(reader, row_number(row, 2)),
                                         (uint32_t)row_number(row, 3), row_number(row, 4),
                                         row_number(row, 5)});
    return true;
}

static bool read_kernel(void *argument, sqlite3_stmt *row, struct error *error) {
    struct nsys_reader *reader = argument;
    struct device_operation kernel = {DEVICE_KERNEL, .registers = (uint32_t)row_number(row, 7)};
    kernel.block_threads =
        (uint32_t)(row_number(row, 8) * row_number(row, 9) * row_number(row, 10));
    uint32_t name;
    if (!take_string(reader, row, 6, &name, error))
        return false;
    kernel.scope = scope_of_string(reader, AS_KERNEL, name);
    return add_operation(reader, row, kernel, error);
}

/* Unless it was told to trace their nodes, nsys records a CUDA graph's run as a whole. */
static bool read_graph(void *argument, sqlite3_stmt *row, struct error *error) {
    struct nsys_reader *reader = argument;
    uint32_t name = names_add(&reader->strings, "<CUDA graph>");
    struct device_operation graph = {DEVICE_KERNEL,
                                     .scope = scope_of_string(reader, AS_KERNEL, name)};
    return add_operation(reader, row, graph, error);
}

static bool is_pageable(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) != SQLITE_NULL && row_number(row, column) == 0;
}

/* The kinds are those of ENUM_CUDA_MEMCPY_OPER; from 11 on, unified memory migrates. */
static bool read_copy(void *reader, sqlite3_stmt *row, struct error *error) {
    static const enum device_operation_kind kinds[] = {
        DEVICE_COPY_OTHER,     DEVICE_COPY_IN,        DEVICE_COPY_OUT,       DEVICE_COPY_IN,
        DEVICE_COPY_OUT,       DEVICE_COPY_ON_DEVICE, DEVICE_COPY_ON_DEVICE, DEVICE_COPY_ON_DEVICE,
        DEVICE_COPY_ON_DEVICE, DEVICE_COPY_OTHER,     DEVICE_COPY_TO_PEER,   DEVICE_COPY_IN,
        DEVICE_COPY_OUT,       DEVICE_COPY_TO_PEER};
    uint64_t kind = row_number(row, 7);
    struct device_operation copy = {kinds[kind < LENGTH(kinds) ? kind : 0],
                                    .bytes = row_number(row, 6),
                                    .is_pageable = is_pageable(row, 8) || is_pageable(row, 9)};
    return add_operation(reader, row, copy, error);
}

static bool read_memset(void *reader, sqlite3_stmt *row, struct error *error) {
    struct device_operation memset = {DEVICE_MEMSET, .bytes = row_number(row, 6)};
    return add_operation(reader, row, memset, error);
}

/* The file names every process of the machine. */
static bool read_process_name(void *argument, sqlite3_stmt *row, struct error *error) {
    struct nsys_reader *reader = argument;
    struct interval_log *log = &reader->log;
    (void)error;
    uint32_t number = id_map_get(&log->process_numbers, row_number(row, 0));
    if (number)
        log->processes.items[number - 1].program =
            names_add_bytes(&log->decoded->scopes.names, row_text(row, 1));
    return true;
}

static bool read_thread_name(void *argument, sqlite3_stmt *row, struct error *error) {
    static const char *const helpers[] = {"[NSys", "CUPTI ", "cuda-EvtHandlr", "cuda0", "NCCL "};
    struct nsys_reader *reader = argument;
    uint32_t name;
    if (!take_string(reader, row, 1, &name, error))
        return false;
    for (size_t i = 0; i < LENGTH(helpers); i++) {
        if (bytes_start_with(text_of(reader, name), helpers[i]))
            thread_of(reader, row_number(row, 0))->is_helper = true;
    }
    return true;
}

static bool read_mpi_rank(void *argument, sqlite3_stmt *row, struct error *error) {
    struct nsys_reader *reader = argument;
    uint32_t position = process_of(reader, row_number(row, 0));
    (void)error;
    reader->log.processes.items[position].has_rank = row_number(row, 1) <= INT32_MAX;
    reader->log.processes.items[position].rank = (uint32_t)row_number(row, 1);
    return true;
}

/* Among the settings is the environment, as PMI_RANK="3". */
static bool read_setting(void *argument, sqlite3_stmt *row, struct error *error) {
    struct nsys_reader *reader = argument;
    (void)error;
    for (size_t i = 0; i < LENGTH(launcher_variables); i++) {
        struct bytes text = row_text(row, 0);
        uint64_t rank;
        if (take_prefix(&text, launcher_variables[i].rank) && take_prefix(&text, "=\"") &&
            take_suffix(&text, "\"") && parse_unsigned(text, 10, &rank) && rank <= INT32_MAX)
            reader->ranks[i] = rank;
    }
    return true;
}

static bool read_host(void *argument, sqlite3_stmt *row, struct error *error) {
    struct nsys_reader *reader = argument;
    (void)error;
    if (bytes_are(row_text(row, 0), "Hostname"))
        reader->host = names_add_bytes(&reader->log.decoded->scopes.names, row_text(row, 1));
    return true;
}

static bool read_session_start(void *argument, sqlite3_stmt *row, struct error *error) {
    struct nsys_reader *reader = argument;
    (void)error;
    reader->session_start = row_number(row, 0) < TIME_ZERO ? row_number(row, 0) : 0;
    return true;
}

static const struct call_table {
    const char *name, *chains;
    enum string_use use;
} call_tables[] = {
    {"CUPTI_ACTIVITY_KIND_RUNTIME", "CUDA_CALLCHAINS", AS_GPU_CALL},
    {"OSRT_API", "OSRT_CALLCHAINS", AS_SYSTEM_CALL},
    {"PROFILER_OVERHEAD", NULL, AS_OVERHEAD},
    {"MPI_P2P_EVENTS", NULL, AS_MPI_CALL},
    {"MPI_COLLECTIVES_EVENTS", NULL, AS_MPI_CALL},
    {"MPI_START_WAIT_EVENTS", NULL, AS_MPI_CALL},
    {"MPI_OTHER_EVENTS", NULL, AS_MPI_CALL},
};

#define CHAIN_COLUMNS "id symbol module specialEntry?"
#define CHAIN_ORDER "id DESC, stackDepth DESC"

static const struct nsys_table other_tables[] = {
    {"SAMPLING_CALLCHAINS", CHAIN_COLUMNS, CHAIN_ORDER, read_frame_of_sample},
    {"COMPOSITE_EVENTS", "start start globalTid id cpuCycles", NULL, read_sample},
    {"NVTX_EVENTS", "start end globalTid eventType text textId? endGlobalTid?", NULL, read_range},
    {"CUPTI_ACTIVITY_KIND_KERNEL",
     OPERATION_COLUMNS " demangledName registersPerThread? blockX? blockY? blockZ?", NULL,
     read_kernel},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", OPERATION_COLUMNS, NULL, read_graph},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", OPERATION_COLUMNS " bytes copyKind srcKind? dstKind?", NULL,
     read_copy},
    {"CUPTI_ACTIVITY_KIND_MEMSET", OPERATION_COLUMNS " bytes", NULL, read_memset},
    {"PROCESSES", "pid name", NULL, read_process_name},
    {"ThreadNames", "globalTid nameId", NULL, read_thread_name},
    {"MPI_RANKS", "globalTid rank", NULL, read_mpi_rank},
    {"META_DATA_CAPTURE", "value", NULL, read_setting},
    {"TARGET_INFO_SYSTEM_ENV", "name? value?", NULL, read_host},
    {"TARGET_INFO_SESSION_START_TIME", "utcEpochNs?", NULL, read_session_start},
};

static bool read_calls(struct nsys_reader *reader, sqlite3 *file, const struct call_table *table,
                       struct error *error) {
    struct nsys_table chains = {table->chains, CHAIN_COLUMNS, CHAIN_ORDER, read_frame_of_call};
    struct nsys_table calls = {table->name,
                               table->use == AS_MPI_CALL
                                   ? "start end globalTid textId correlationId? callchainId?"
                                   : "start end globalTid nameId correlationId? callchainId?",
                               NULL, read_call};
    reader->use = table->use;
    bool done = (!chains.name || nsys_read_table(file, &chains, reader, error)) &&
                nsys_read_table(file, &calls, reader, error);
    id_map_clear(&reader->stacks);
    return done;
}

static bool read_tables(struct nsys_reader *reader, sqlite3 *file, struct error *error) {
    static const struct nsys_table strings = {"StringIds", "id value", NULL, read_string};
    if (!nsys_has_table(file, strings.name))
        return fail(error, "this SQLite file is no export of Nsight Systems: it has no StringIds");
    bool done = nsys_read_table(file, &strings, reader, error);
    for (size_t i = 0; done && i < LENGTH(call_tables); i++)
        done = read_calls(reader, file, &call_tables[i], error);
    for (size_t i = 0; done && i < LENGTH(other_tables); i++)
        done = nsys_read_table(file, &other_tables[i], reader, error);
    return done;
}

/* The environment is that of the command which nsys started. Its rank is that of the one process
 * that uses a GPU, or else of the only process. */
static void identify_processes(struct nsys_reader *reader) {
    struct interval_log *log = &reader->log;
    uint64_t rank = NO_RANK;
    for (size_t i = 0; rank == NO_RANK && i < LENGTH(reader->ranks); i++)
        rank = reader->ranks[i];
    for (size_t i = 0; i < log->processes.count; i++)
        log->processes.items[i].host = reader->host;
    uint32_t position = log->operations.count ? log->operations.items[0].process : 0;
    for (size_t i = 0; i < log->operations.count; i++) {
        if (log->operations.items[i].process != position)
            return;
    }
    if (rank != NO_RANK && log->processes.count && !log->processes.items[position].has_rank) {
        log->processes.items[position].has_rank = true;
        log->processes.items[position].rank = (uint32_t)rank;
    }
}

static bool refuse_report(const char *path, struct error *error) {
    struct buffer word = {0};
    buffer_add_shell_word(&word, path ? path : "REPORT");
    error_set(error,
              "only nsys reads its reports; make an SQLite file of it with: "
              "nsys export --type sqlite %s",
              buffer_text(&word));
    array_free(&word);
    return false;
}

static bool decode(struct decoded *decoded, struct input_pieces *pieces, struct error *error) {
    struct bytes start;
    if (!pieces->next(pieces, &start, error))
        return false;
    if (bytes_start_with(start, REPORT_MAGIC))
        return refuse_report(pieces->plain_path, error);
    if (!pieces->plain_path)
        return fail(error, "SQLite needs a file on disk that is not compressed");
    struct nsys_reader reader = {0};
    sqlite3 *file = NULL;
    memset(reader.ranks, UINT8_MAX, sizeof reader.ranks);
    interval_log_init(&reader.log, decoded);
    bool done =
        nsys_open(&file, pieces->plain_path, start, error) && read_tables(&reader, file, error);
    sqlite3_close(file);
    identify_processes(&reader);
    reader.log.shift = reader.session_start - TIME_ZERO;
    done = done && interval_log_finish(&reader.log, "nsys", error);
    names_free(&reader.strings);
    id_map_free(&reader.string_ids);
    id_map_free(&reader.scopes);
    id_map_free(&reader.frames);
    id_map_free(&reader.stacks);
    interval_log_free(&reader.log);
    return done;
}

static bool recognizes(struct bytes start) {
    return bytes_start_with(start, SQLITE_MAGIC) || bytes_start_with(start, REPORT_MAGIC);
}

/* A report that has not been exported must not pass unnoticed, or its rank would be missing. */
static bool may_be_file(const char *path) {
    struct bytes stem = bytes_of_string(path);
    if (!take_suffix(&stem, ".nsys-rep"))
        return text_ends_with(path, ".sqlite");
    char *export = format_string("%.*s.sqlite", (int)stem.size, path);
    bool is_exported = path_is_file(export);
    free(export);
    return !is_exported;
}

const struct input_format nsys_format = {
    .recognizes = recognizes,
    .decode_pieces = decode,
    .may_be_file = may_be_file,
};
