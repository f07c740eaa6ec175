#include "cct/placeholder.h"

const char *const entry_point_names[ENTRY_POINTS] = {"partial call paths", "main thread",
                                                     "application thread"};
const char *const entry_frame_names[ENTRY_POINTS] = {"<partial call paths>", "<program root>",
                                                     "<thread root>"};
static const char *const entry_codes[ENTRY_POINTS] = {"^Partial", "| Main  ", "| Thread"};

static const struct {
    const char *code; /* NULL if only old profiles have it */
    const char *name;
    const char *procedures[2];
} placeholders[] = {
    {"NoActvty", "<no activity>", {"hpcrun_no_activity"}},
    {"OMP Idle", "<omp idle>", {"ompt_idle_state", "ompt_idle"}},
    {"OMPOvrHd", "<omp overhead>", {"ompt_overhead_state", "omp_overhead"}},
    {"OMPUresv", "<omp region unresolved>", {"ompt_region_unresolved"}},
    {"OMPBarrW", "<omp barrier wait>", {"ompt_barrier_wait_state", "ompt_barrier_wait"}},
    {"OMPTaskW", "<omp task wait>", {"ompt_task_wait_state", "ompt_task_wait"}},
    {"OMPMtexW", "<omp mutex wait>", {"ompt_mutex_wait_state", "ompt_mutex_wait"}},
    {"OMP Work", "<omp work>", {0}},
    {"OMPETask", "<omp expl task>", {0}},
    {"OMPITask", "<omp impl task>", {0}},
    {"OMTAlloc", "<omp tgt alloc>", {"ompt_tgt_alloc"}},
    {"OMTDelte", "<omp tgt delete>", {"ompt_tgt_delete"}},
    {"OMTKernl", "<omp tgt kernel>", {"ompt_tgt_kernel"}},
    {"OMTCpIn ", "<omp tgt copyin>", {"ompt_tgt_copyin"}},
    {"OMTCpOut", "<omp tgt copyout>", {"ompt_tgt_copyout"}},
    {"GPUCp?2?", "<gpu copy>", {"gpu_op_copy"}},
    {"GPUCpH2D", "<gpu copyin>", {"gpu_op_copyin"}},
    {"GPUCpD2H", "<gpu copyout>", {"gpu_op_copyout"}},
    {"GPUAlloc", "<gpu alloc>", {"gpu_op_alloc"}},
    {"GPUDelte", "<gpu delete>", {"gpu_op_delete"}},
    {"GPUMemst", "<gpu memset>", {"gpu_op_memset"}},
    {"GPU Sync", "<gpu sync>", {"gpu_op_sync"}},
    {"GPUKernl", "<gpu kernel>", {"gpu_op_kernel"}},
    {"GPUTrace", "<gpu kernel>", {"gpu_op_trace"}},
    {"GPUScAlc", "<gpu scratch alloc>", {0}},
    {"GPUScFre", "<gpu scratch free>", {0}},
    {"GPUARclm", "<gpu scratch async reclaim>", {0}},
    {"GPURunTm", "<gpu runtime>", {0}},
    {"GPUKAnon", "<gpu kernel anonymous>", {0}},
    {"Paging..", "<gpu page migration>", {0}},
    {NULL, "<first touch>", {"monitor_data_first_touch"}},
    {NULL, "<datacentric>", {"DATACENTRIC"}},
    {NULL, "<heap allocation>", {"DATACENTRIC_Dynamic"}},
    {NULL, "<static variable>", {"DATACENTRIC_Static"}},
    {NULL, "<unknown attribute>", {"DATACENTRIC_Unknown"}},
    {NULL, "<memory access call-path>", {"DATACENTRIC_MemoryAccess"}},
};

static uint32_t add_placeholder(struct scopes *scopes, uint64_t code, struct bytes name) {
    struct scope scope = {.kind = SCOPE_PLACEHOLDER, .address = code};
    scope.name = names_add_bytes(&scopes->names, name);
    return scopes_add(scopes, scope);
}

struct scope entry_point_scope(struct scopes *scopes, enum entry_point entry) {
    uint32_t name = names_add(&scopes->names, entry_point_names[entry]);
    return (struct scope){.kind = SCOPE_ENTRY, .address = entry, .name = name};
}

uint32_t scopes_add_entry(struct scopes *scopes, enum entry_point entry) {
    return scopes_add(scopes, entry_point_scope(scopes, entry));
}

uint64_t entry_point_code(enum entry_point entry) {
    return PLACEHOLDER_CODE(entry_codes[entry]);
}

enum entry_point entry_point_of_code(uint64_t code) {
    enum entry_point entry = 0;
    while (entry < ENTRY_POINTS && entry_point_code(entry) != code)
        entry++;
    return entry;
}

uint32_t scopes_add_code(struct scopes *scopes, uint64_t code) {
    if (code == PLACEHOLDER_UNKNOWN)
        return scopes_add(scopes, (struct scope){.kind = SCOPE_UNKNOWN});
    uint8_t characters[8];
    store_be64(characters, code);
    struct bytes name = {characters, sizeof characters};
    enum entry_point entry = entry_point_of_code(code);
    if (entry < ENTRY_POINTS)
        name = bytes_of_string(entry_frame_names[entry]);
    for (size_t i = 0; i < LENGTH(placeholders); i++) {
        if (placeholders[i].code && PLACEHOLDER_CODE(placeholders[i].code) == code)
            name = bytes_of_string(placeholders[i].name);
    }
    return add_placeholder(scopes, code, name);
}

static bool is_fence(struct bytes word, const char *prefix) {
    return word.size == strlen(prefix) + 1 && bytes_start_with(word, prefix);
}

uint32_t scopes_add_for_procedure(struct scopes *scopes, const char *name) {
    struct bytes word = {(const uint8_t *)name, strcspn(name, " ")};
    if (bytes_are(word, "monitor_main") || is_fence(word, "monitor_main_fence"))
        return scopes_add_entry(scopes, ENTRY_MAIN_THREAD);
    if (bytes_are(word, "monitor_begin_thread") || is_fence(word, "monitor_thread_fence"))
        return scopes_add_entry(scopes, ENTRY_APPLICATION_THREAD);
    for (size_t i = 0; i < LENGTH(placeholders); i++) {
        for (size_t j = 0; j < 2 && placeholders[i].procedures[j]; j++) {
            const char *code = placeholders[i].code;
            if (bytes_are(word, placeholders[i].procedures[j]))
                return add_placeholder(scopes, code ? PLACEHOLDER_CODE(code) : 0,
                                       bytes_of_string(placeholders[i].name));
        }
    }
    return 0;
}

uint32_t scopes_add_for_shown_name(struct scopes *scopes, const char *name) {
    /* hpcprof of 2020 to 2022 left out the last word of this one. */
    if (strcmp(name, "<omp barrier>") == 0)
        name = "<omp barrier wait>";
    for (size_t i = 0; i < LENGTH(placeholders); i++) {
        const char *code = placeholders[i].code;
        if (strcmp(name, placeholders[i].name) == 0)
            return add_placeholder(scopes, code ? PLACEHOLDER_CODE(code) : 0,
                                   bytes_of_string(name));
    }
    return 0;
}
