/* The built-in rules of cct/activity_rules.h. */
#include "cct/activity_rules.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <pthread.h>
#include <strings.h>

enum rule_subject {
    BY_MODULE,       /* the file's name, without its directory */
    BY_FUNCTION,     /* the name as plain_name() gives it */
    BY_MPI_CALL,     /* "send" for any binding of MPI_Send */
    BY_MPI_INTERNAL, /* the whole name */
    RULE_SUBJECTS,
};

/* Each rule has shell patterns, parted by blanks. For each subject the first match counts. */
static const struct built_in_rule {
    enum rule_subject subject;
    struct code_class class;
    const char *patterns;
} built_in_rules[] = {
    {BY_MPI_CALL,
     {ACTIVITY_MPI, .mpi_kind = MPI_KIND_COLLECTIVE},
     "barrier* bcast* reduce* allreduce* gather* allgather* scatter* alltoall* scan* exscan* "
     "neighbor_* ibarrier ibcast ireduce* iallreduce igather* iallgather* iscatter* ialltoall* "
     "iscan iexscan ineighbor_* comm_split* comm_dup* comm_idup* comm_create comm_create_group "
     "cart_create cart_sub graph_create dist_graph_create* intercomm_* win_create* win_allocate* "
     "win_free win_fence"},
    {BY_MPI_CALL,
     {ACTIVITY_MPI, .mpi_kind = MPI_KIND_POINT_TO_POINT},
     "send [bsr]send isend i[bsr]send recv irecv mrecv imrecv sendrecv sendrecv_replace isendrecv "
     "isendrecv_replace send_init [bsrp]send_init recv_init precv_init start startall probe iprobe "
     "mprobe improbe pready* put get rput rget accumulate raccumulate get_accumulate "
     "rget_accumulate fetch_and_op compare_and_swap win_lock* win_post win_start"},
    {BY_MPI_CALL,
     {ACTIVITY_MPI, .mpi_kind = MPI_KIND_COMPLETION},
     "wait waitall waitany waitsome test testall testany testsome parrived request_get_status "
     "win_flush* win_unlock* win_wait win_test win_complete win_sync"},
    {BY_MPI_CALL, {ACTIVITY_MPI, .mpi_kind = MPI_KIND_IO}, "file_*"},
    {BY_MPI_CALL,
     {ACTIVITY_MPI, .mpi_kind = MPI_KIND_START_UP},
     "init init_thread finalize abort session_init session_finalize comm_spawn* comm_connect "
     "comm_accept"},
    {BY_MPI_CALL,
     {.activity = ACTIVITY_MPI},
     "comm_* group_* type_* info_* cart_* graph_* dist_graph_* win_* op_create op_free attr_* "
     "keyval_* errhandler_* error_class error_string request_* status_* pack pack_size unpack "
     "buffer_attach buffer_detach alloc_mem free_mem get_address get_count get_elements "
     "get_processor_name get_version dims_create wtime wtick cancel initialized finalized "
     "query_thread"},
    {BY_MODULE,
     {.activity = ACTIVITY_MPI},
     "libmpi.* libmpi_* libmpi-* libmpich* libmpifort* libmpicxx* libmpigf* libmvapich* "
     "libmpiprofilesupport.* MPI"},
    /* MPICH's, of which hpcprof knew the first three, and Open MPI's. */
    {BY_MPI_INTERNAL,
     {.is_progress_engine = true},
     "*MPIDI_CRAY_Progress_wait* *MPID_Progress_wait* *MPIDI_CH3I_Progress* *MPID_Progress_test* "
     "*MPIDI_[Pp]rogress_test* *MPIR_Wait* *opal_progress* *ompi_request_default_wait* "
     "*ompi_request_wait_completion* *ompi_sync_wait*"},
    {BY_MPI_INTERNAL,
     {.polls = true},
     "*ucp_worker_progress* *psm2_mq_ipeek* *psm_mq_ipeek* *fi_cq_read* *sched_yield* *usleep*"},
    {BY_MODULE, {.runs_helpers = true}, "libopen-pal.* libopen-rte.* libpmix.* libucs.*"},

    {BY_MODULE,
     {.activity = ACTIVITY_GPU},
     "libcuda.* libcudart.* libamdhip64.* libhsa-runtime64.* libze_* libOpenCL.* libomptarget* "
     "libsycl.* libgomp-plugin-*"},
    {BY_FUNCTION,
     {.activity = ACTIVITY_GPU},
     "<gpu?* <omp?tgt?* cudaLaunch* cudaMem* cudaMalloc* cudaFree* cudaHost* cudaDevice* "
     "cudaStream* cudaEvent* cudaGraph* cudaSetDevice cudaGetDevice* cuLaunch* cuMem* cuCtx* "
     "cuStream* cuEvent* cuModule* cuInit hipLaunch* hipModule* hipMem* hipMalloc* hipFree* "
     "hipHost* hipDevice* hipStream* hipEvent* hipGraph* hipSetDevice zeCommand* zeEvent* zeMem* "
     "clEnqueue* clFinish clWaitForEvents clBuildProgram tgt_target* GOMP_target*"},

    {BY_MODULE,
     {.activity = ACTIVITY_OPENMP},
     "libgomp.* libgomp-* libomp.* libomp-* libomp5.* libiomp5.* libnvomp.* libxlsmp.* "
     "libcraymp.*"},
    {BY_FUNCTION,
     {.activity = ACTIVITY_OPENMP},
     "<omp?* GOMP_* gomp_* kmp_* kmpc_* omp_get_* omp_set_* omp_unset_* omp_test_* "
     "!$omp*barrier* !$omp?taskwait* !$omp?critical?@* OpenMP_*BARRIER* OpenMP_*Barrier* "
     "OpenMP_WAIT* OpenMP_IDLE* OpenMP_Sync_* OpenMP_Thread_Type_*"},

    {BY_MODULE, {.activity = ACTIVITY_IO}, "libhdf5* libnetcdf* libpnetcdf* libadios*"},
    {BY_FUNCTION,
     {.activity = ACTIVITY_IO},
     "read write pread pwrite readv writev preadv pwritev open openat creat close lseek fsync "
     "fdatasync ftruncate stat lstat fstat fstatat xstat lxstat fxstat statx access unlink rename "
     "mkdir opendir readdir sendfile fopen fdopen freopen fclose fflush fread fwrite fseek fseeko "
     "fgets fgetc getc getline getdelim fputs fputc putc puts putchar printf fprintf vprintf "
     "vfprintf dprintf scanf fscanf file_xsputn file_xsgetn file_overflow file_underflow "
     "gfortran_st_* list_formatted_* formatted_transfer* gfortran_transfer_* for_write_* "
     "for_read_* FortranAio* std::basic_filebuf<* "
     "std::basic_[io]fstream<* std::basic_fstream<* std::[io]stream* std::basic_[io]stream<*"},
    {BY_FUNCTION,
     {.activity = ACTIVITY_MEMORY},
     "malloc calloc realloc reallocarray free cfree memalign posix_memalign aligned_alloc valloc "
     "int_malloc int_free int_realloc mmap munmap mremap brk sbrk operator?new* operator?delete* "
     "Zn[wa]m* Zd[la]Pv* for_allocate for_alloc_allocatable for_dealloc*"},
    {BY_MODULE, {.activity = ACTIVITY_MEMORY}, "libjemalloc.* libtcmalloc* libtbbmalloc*"},
    {BY_FUNCTION,
     {ACTIVITY_WAITING, .is_system = true, .waits_for_events = true},
     "poll ppoll epoll_wait epoll_pwait epoll_pwait2 select pselect sigwait sigwaitinfo "
     "sigtimedwait"},
    {BY_FUNCTION,
     {ACTIVITY_WAITING, .is_system = true},
     "<no?activity> sleep usleep nanosleep clock_nanosleep pause sigsuspend sched_yield wait "
     "waitpid waitid wait3 wait4 pthread_join pthread_clockjoin_ex pthread_mutex_lock "
     "pthread_mutex_timedlock pthread_spin_lock pthread_rwlock_*lock pthread_cond_*wait "
     "pthread_barrier_wait sem_wait sem_timedwait lll_lock_wait* futex_wait futex_abstimed_wait* "
     "flock lockf"},

    {BY_MODULE, {.is_system = true, .is_fortran_runtime = true}, "libgfortran[.-]*"},
    {BY_MODULE,
     {.is_system = true},
     "libc.* libc-* libpthread[.-]* librt[.-]* libdl[.-]* ld-* ld64.* *vdso* *vmlinu[xz]* "
     "?kernel.* *.ko *.ko.* libhpcrun* libmonitor.*"},
    {BY_FUNCTION, {.is_system = true}, "clone clone3 syscall *_[[]k]"},
    {BY_FUNCTION, {.is_system = true, .starts_threads = true}, "start_thread"},
};

struct shell_pattern {
    const char *text;
    size_t literal_length; /* of the start that has no wildcard */
    const struct code_class *class;
};

/* By subject and first character, so that a name meets few patterns. Those that start with a
 * wildcard are under 0. They last as long as the process. */
static ARRAY(struct shell_pattern) patterns[RULE_SUBJECTS][UINT8_MAX + 1];
static struct names pattern_texts;

static void index_patterns(void) {
    for (size_t i = 0; i < LENGTH(built_in_rules); i++) {
        const struct built_in_rule *rule = &built_in_rules[i];
        struct bytes rest = bytes_of_string(rule->patterns);
        for (struct bytes word = take_word(&rest); word.size; word = take_word(&rest)) {
            const char *text = names_get(&pattern_texts, names_add_bytes(&pattern_texts, word));
            struct shell_pattern pattern = {text, strcspn(text, "*?["), &rule->class};
            uint8_t first = pattern.literal_length ? (uint8_t)text[0] : 0;
            array_push(&patterns[rule->subject][first], pattern);
        }
    }
}

static const struct code_class *match_among(enum rule_subject subject, uint8_t first,
                                            const char *text) {
    for (size_t i = 0; i < patterns[subject][first].count; i++) {
        const struct shell_pattern *pattern = &patterns[subject][first].items[i];
        if (strncmp(pattern->text, text, pattern->literal_length) == 0 &&
            fnmatch(pattern->text, text, 0) == 0)
            return pattern->class;
    }
    return NULL;
}

static struct code_class match(enum rule_subject subject, const char *text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_patterns);
    const struct code_class *class = match_among(subject, (uint8_t)text[0], text);
    if (!class)
        class = match_among(subject, 0, text);
    return class ? *class : (struct code_class) { 0 };
}

struct code_class classify_module(const char *module) {
    return match(BY_MODULE, path_base(module));
}

struct code_class classify_mpi_internal(const char *name) {
    return match(BY_MPI_INTERNAL, name);
}

/* Longer names are cut: the rules go by how a name starts. */
struct short_name {
    char text[64];
};

static struct short_name short_name_of(struct bytes bytes) {
    struct short_name name = {0};
    memcpy(name.text, bytes.data, MIN(bytes.size, sizeof name.text - 1));
    return name;
}

/* "send" for "PMPI_Send", "MPI_SEND", "mpi_send_", "pmpi_send_f08ts_" and "ompi_send_f"; otherwise
 * "". A C function of the program may well be called mpi_send, so that is none. */
static struct short_name mpi_stem(const char *name) {
    static const char *const suffixes[] = {"_", "_", "_f08ts", "_f08", "_fts", "_f", "_c"};
    /* hpcrun's wrapper, and what Open MPI's call jumps to, can be all that is left of a call. */
    if (text_starts_with(name, "hpcrun_MPI_"))
        name += strlen("hpcrun_");
    if (text_starts_with(name, "ompi_mpi_init") || text_starts_with(name, "ompi_mpi_finalize"))
        name = strstr(name, "init") ? "MPI_Init" : "MPI_Finalize";
    const char *prefix = name + (name[0] == 'P' || name[0] == 'p' || name[0] == 'o');
    if (strncasecmp(prefix, "mpi_", strlen("mpi_")) != 0)
        return (struct short_name){0};
    const char *start = prefix + strlen("mpi_");
    struct bytes stem = {(const uint8_t *)start, strcspn(start, " (@.")};
    bool is_fortran = bytes_end_with(stem, name[0] == 'o' ? "_f" : "_");
    if (!is_fortran && !text_starts_with(prefix, "MPI_"))
        return (struct short_name){0};
    for (size_t i = 0; i < LENGTH(suffixes); i++)
        take_suffix(&stem, suffixes[i]);
    struct short_name lower = short_name_of(stem);
    for (char *at = lower.text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

/* The C library has many aliases for each call: "write" stands for __GI___libc_write,
 * __write_nocancel and write@@GLIBC_2.2.5. TAU, which has no modules, calls it "write()". */
static struct short_name plain_name(const char *name, bool has_module) {
    static const char *const prefixes[] = {"GI_", "libc_", "IO_", "new_", "isoc99_", "isoc23_"};
    static const char *const suffixes[] = {"_chk", "_nocancel", "_unlocked", "64"};
    bool is_reserved = name[0] == '_';
    name += strspn(name, "_");
    for (size_t i = 0; is_reserved && i < LENGTH(prefixes); i++) {
        if (text_starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]);
        name += strspn(name, "_");
    }
    struct bytes plain = bytes_of_string(name);
    size_t word_length = strcspn(name, "@. (");
    const char *rest = name + word_length;
    if (*rest == '@' || *rest == '.' || text_starts_with(rest, " [") ||
        (!has_module && text_starts_with(rest, "()")))
        plain.size = word_length;
    for (size_t i = 0; i < LENGTH(suffixes); i++)
        take_suffix(&plain, suffixes[i]);
    return short_name_of(plain);
}

struct code_class classify_function(const char *name, bool has_module) {
    struct short_name stem = mpi_stem(name);
    if (*stem.text)
        return match(BY_MPI_CALL, stem.text);
    return match(BY_FUNCTION, plain_name(name, has_module).text);
}

bool buffer_add_call_name(struct buffer *text, const char *name) {
    struct short_name stem = mpi_stem(name);
    if (match(BY_MPI_CALL, stem.text).activity == ACTIVITY_MPI) {
        buffer_printf(text, "MPI_%c%s", toupper((unsigned char)stem.text[0]), stem.text + 1);
        return true;
    }
    struct short_name plain = plain_name(name, false);
    if (strpbrk(plain.text, "<:") || !match(BY_FUNCTION, plain.text).activity)
        return false;
    buffer_add_text(text, plain.text);
    return true;
}
