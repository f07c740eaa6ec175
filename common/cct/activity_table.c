/* The built-in rules of cct/activity_rules.h. */
#include "cct/activity_rules.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "cct/commands.h"
#include "cct/made_up_names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <pthread.h>
#include <strings.h>

enum rule_subject {
    BY_MODULE,        /* the file's name, without its directory */
    BY_FUNCTION,      /* the name as plain_name() gives it */
    BY_MPI_CALL,      /* "send" for any binding of MPI_Send */
    BY_MPI_INTERNAL,  /* the whole name */
    ORIGIN_BY_MODULE, /* the file's name, without its directory */
    ORIGIN_BY_PATH,   /* the whole path of a module or a source file */
    ORIGIN_BY_NAME,   /* the plain name, without a template's return type */
    RULE_SUBJECTS,
};

/* Each rule has shell patterns, parted by blanks. For each subject the first match counts. */
static const struct built_in_rule {
    enum rule_subject subject;
    struct code_class class;
    const char *patterns;
} built_in_rules[] = {
    /* These follow the standard closely, as Fortran programs have an mpi_gather_fields too. */
    {BY_MPI_CALL,
     {ACTIVITY_MPI, .mpi_kind = MPI_KIND_COLLECTIVE},
     "barrier bcast reduce reduce_scatter reduce_scatter_block allreduce gather gatherv allgather "
     "allgatherv scatter scatterv alltoall alltoall[vw] scan exscan neighbor_all* "
     "comm_split comm_split_type comm_dup comm_dup_with_info comm_idup comm_idup_with_info "
     "comm_create comm_create_group comm_create_from_group cart_create cart_sub graph_create "
     "dist_graph_create* intercomm_create* intercomm_merge win_create win_create_dynamic "
     "win_allocate win_allocate_shared win_free win_fence"},
    {BY_MPI_CALL,
     {ACTIVITY_MPI, .mpi_kind = MPI_KIND_POINT_TO_POINT},
     "send [bsrp]send recv [mp]recv sendrecv sendrecv_replace start startall probe mprobe pready "
     "pready_list pready_range put get rput rget accumulate raccumulate get_accumulate "
     "rget_accumulate fetch_and_op compare_and_swap win_lock win_lock_all win_post win_start"},
    {BY_MPI_CALL,
     {ACTIVITY_MPI, .mpi_kind = MPI_KIND_COMPLETION},
     "wait waitall waitany waitsome test testall testany testsome parrived request_get_status* "
     "win_flush* win_unlock* win_wait win_test win_complete win_sync"},
    {BY_MPI_CALL,
     {ACTIVITY_MPI, .mpi_kind = MPI_KIND_IO},
     "file_open file_close file_delete file_sync file_seek* file_preallocate file_[gs]et_* "
     "file_read file_read_a[lt]* file_read_ordered* file_read_shared file_iread* "
     "file_write file_write_a[lt]* file_write_ordered* file_write_shared file_iwrite*"},
    {BY_MPI_CALL,
     {ACTIVITY_MPI, .mpi_kind = MPI_KIND_START_UP},
     "init init_thread finalize abort session_init session_finalize comm_spawn comm_spawn_multiple "
     "comm_connect comm_accept"},
    {BY_MPI_CALL,
     {.activity = ACTIVITY_MPI},
     "comm_rank comm_size comm_free* comm_group comm_compare comm_disconnect comm_[gs]et_* "
     "comm_remote_* comm_test_inter comm_create_* comm_delete_attr comm_[cf]2[cf] group_*cl "
     "group_free group_rank group_size group_translate_ranks group_union group_intersection "
     "group_difference group_compare type_commit type_free type_size* type_dup type_contiguous "
     "type_*vector type_*indexed type_struct type_extent type_create_* type_[gs]et_* "
     "type_match_size type_[cf]2[cf] info_create info_free info_dup info_delete info_[gs]et* "
     "cart_coords cart_get cart_rank cart_shift cart_map cartdim_get graph_get graph_neighbors* "
     "dist_graph_neighbors* win_attach win_detach win_shared_query win_[gs]et_* op_create op_free "
     "reduce_local attr_get attr_put keyval_create keyval_free errhandler_* error_class "
     "error_string request_free request_[cf]2[cf] status_[cf]2[cf] status_set_* pack pack_size "
     "unpack buffer_attach buffer_detach alloc_mem free_mem get_address get_count get_elements "
     "get_processor_name get_version dims_create wtime wtick cancel test_cancelled initialized "
     "finalized query_thread is_thread_main topo_test"},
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
    {BY_MODULE, {.is_transport = true, .runs_helpers = true}, "libopen-pal[.-]* libucs[.-]*"},
    {BY_MODULE, {.runs_helpers = true}, "libopen-rte[.-]* libpmix[.-]* libprrte.* mca_pmix_*"},
    {BY_MODULE,
     {.is_transport = true},
     "mca_* libmca_* libuc[pt][.-]* libuct_* libfabric[.-]* lib*-fi.so* libpsm2.* "
     "libpsm_infinipath.* libhcoll.* libocoms.* hmca_* libucc[._]* libsharp* libpami* "
     "libcollectives.* libibverbs.* libmlx[45][.-]* libcxi.* libugni.* libxpmem.*"},
    {BY_FUNCTION,
     {.is_transport = true},
     "opal_progress ompi_request_* ompi_coll_* mca_btl_* mca_pml_* mca_coll_* MPID_* MPIDI_* "
     "MPIR_* MPIC_* ucp_* uct_* ucc_* psm2_* psm3_* ofi_cq_* fi_cq_* hcoll_* hmca_* PAMI_* "
     "PAMI::*"},

    {BY_MODULE,
     {.activity = ACTIVITY_COMMUNICATION},
     "libnccl[.-]* librccl[.-]* libccl.* liboshmem.* libsma.* libopenshmem* libshmem.* "
     "libnvshmem* librocshmem* libgasnet* libgloo*"},
    {BY_FUNCTION,
     {.activity = ACTIVITY_COMMUNICATION},
     "nccl[A-Z]* pnccl[A-Z]* rccl[A-Z]* ccl::* oneapi::ccl::* shmem_* pshmem_* shmemx_* nvshmem_* "
     "nvshmemx_* rocshmem_* gasnet[ce]_* gloo::*"},

    {BY_MODULE,
     {.activity = ACTIVITY_GPU},
     "libcuda.* libcudart.* libamdhip64.* libhsa-runtime64.* libze_* libOpenCL.* libomptarget* "
     "libsycl.* libgomp-plugin-* libur_* libpi_* librocprofiler* libroctracer* libcupti.* "
     "libaccdevice.* libacccuda* libcrayacc*"},
    {BY_FUNCTION,
     {.activity = ACTIVITY_GPU},
     "<gpu?* <omp?tgt?* cudaLaunch* cudaMem* cudaMalloc* cudaFree* cudaHost* cudaDevice* "
     "cudaStream* cudaEvent* cudaGraph* cudaSetDevice cudaGetDevice* cuLaunch* cuMem* cuCtx* "
     "cuStream* cuEvent* cuModule* cuInit hipLaunch* hipModule* hipMem* hipMalloc* hipFree* "
     "hipHost* hipDevice* hipStream* hipEvent* hipGraph* hipSetDevice zeCommand* zeEvent* zeMem* "
     "clEnqueue* clFinish clWaitForEvents clBuildProgram tgt_target* GOMP_target* cudart::* "
     "cuDevice* cudaFunc* hipGetDevice* hipExtModule* hipExtLaunch* hipInit device_stub_* "
     "pgi_uacc_* cray_acc_* GOACC_data_* GOACC_enter_* GOACC_exit_data GOACC_update GOACC_wait "
     "sycl::*queue::* sycl::*event::wait* sycl::*::~buffer*"},

    {BY_MODULE,
     {.activity = ACTIVITY_OPENMP},
     "libgomp.* libgomp-* libomp.* libomp-* libomp5.* libiomp5.* libnvomp.* libxlsmp.* "
     "libcraymp.*"},
    {BY_FUNCTION,
     {ACTIVITY_OPENMP, .sync = SYNC_LOCK},
     "<omp?mutex* GOMP_critical_* GOMP_atomic_* GOMP_ordered_* GOMP_doacross_wait gomp_mutex_* "
     "gomp_ordered_sync gomp_set_*lock* omp_set_*lock* kmpc_critical* kmpc_ordered kmpc_atomic_* "
     "kmpc_set_*lock kmpc_doacross_wait kmp_api_GOMP_critical_* !$omp?critical?@* "
     "!$omp?ordered?@* !$omp?atomic?@* !$omp?critical?enter* !$omp?ordered?enter* "
     "!$omp?atomic*enter* critical?enter/exit* ordered?enter/exit* atomic?enter/exit* "
     "OpenMP_CRITICAL_*_WAIT* OpenMP_ATOMIC_*_WAIT* OpenMP_ORDERED_*_WAIT* OpenMP_LOCK_WAIT* "
     "OpenMP_WAIT_CRITICAL* OpenMP_WAIT_ORDERED* OpenMP_WAIT_LOCK* OpenMP_Mutex_Wait*"},
    {BY_FUNCTION,
     {ACTIVITY_OPENMP, .sync = SYNC_BARRIER},
     "<omp?idle> <omp?barrier* <omp?task?wait> GOMP_barrier* GOMP_parallel* GOMP_loop_end "
     "GOMP_sections_end GOMP_taskwait* GOMP_taskgroup_end gomp_*barrier* gomp_thread_start "
     "gomp_team_end kmp_*barrier* kmpc_barrier* kmp_join_call kmp_launch_* kmpc_omp_taskwait* "
     "kmpc_fork_call !$omp?barrier* !$omp?implicit?barrier* !$omp?taskwait* OpenMP_*BARRIER* "
     "OpenMP_*Barrier* OpenMP_IDLE* OpenMP_Thread_Type_* "
     "barrier?enter/exit* taskwait?begin/end* OpenMP_TASKWAIT* OpenMP_Sync_Region_Task* "
     "!$omp?parallel?fork/join* parallel?fork/join*"},
    {BY_FUNCTION,
     {.activity = ACTIVITY_OPENMP},
     "<omp?* GOMP_* gomp_* kmp_* kmpc_* omp_get_* omp_set_* omp_unset_* omp_test_* OpenMP_WAIT* "
     "OpenMP_Sync_* !$omp?flush* flush?enter/exit*"},
    /* The other constructs, as Score-P and TAU name them, hold the work. */
    {BY_FUNCTION,
     {.is_parallel_region = true},
     "!$omp?* parallel?begin/end* for?enter/exit* OpenMP_PARALLEL_REGION* "
     "OpenMP_Implicit_Task* OpenMP_IMPLICIT_TASK* OpenMP_Work_* OpenMP_LOOP*"},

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
     {ACTIVITY_WAITING, .sync = SYNC_LOCK, .is_system = true},
     "pthread_mutex_lock pthread_mutex_timedlock pthread_spin_lock pthread_rwlock_*lock "
     "pthread_mutex_unlock* lll_lock_wait* lll_mutex_lock* flock lockf"},
    {BY_FUNCTION,
     {ACTIVITY_WAITING, .sync = SYNC_BARRIER, .is_system = true},
     "pthread_barrier_wait"},
    {BY_FUNCTION,
     {ACTIVITY_WAITING, .is_system = true},
     "<no?activity> sleep usleep nanosleep clock_nanosleep pause sigsuspend sched_yield wait "
     "waitpid waitid wait3 wait4 pthread_join pthread_clockjoin_ex pthread_cond_*wait sem_wait "
     "sem_timedwait futex_wait futex_abstimed_wait*"},

    {BY_MODULE, {.is_system = true, .is_fortran_runtime = true}, "libgfortran[.-]*"},
    {BY_MODULE,
     {.is_system = true},
     "libc.* libc-* libpthread[.-]* librt[.-]* libdl[.-]* ld-* ld64.* *vdso* libhpcrun* "
     "libmonitor.*"},
    {BY_MODULE, {.is_system = true, .is_kernel = true}, "*vmlinu[xz]* ?kernel.* *.ko *.ko.*"},
    {BY_MODULE, {.is_interpreter = true}, "python python[23] python[23].* libpython*"},
    {BY_FUNCTION, {.is_system = true}, "clone clone3 syscall *_[[]k] <in?kernel>"},
    {BY_FUNCTION, {.is_system = true, .starts_threads = true}, "start_thread"},

    /* Whose code it is. All that has an activity above is a library's too. */
    {ORIGIN_BY_MODULE,
     {.origin = ORIGIN_LIBRARY},
     "[[]* anon libm[.-]* libmvec[.-]* libstdc++.* libc++* libgcc_s[.-]* libquadmath[.-]* "
     "libatomic.* libunwind* libimf.* libsvml.* libintlc.* libirc.* libifcore* libifport.* "
     "libflang* libpgmath.* libnvf.* libnvcpumath* libnvc.* libamdlibm.* libalm.* libstd-* "
     "libtbb* libevent* libhwloc* libnuma.* libpapi.* libscorep* libTAU* libhpcprobe* "
     "lib*blas[._-]* lib*openblas* libcublas* lib*lapack* libblis* libflame.* libmkl_* libsci_* "
     "libessl* libarmpl* lib*fftw* "
     "libcufft* libcusparse* libcusolver* libcudnn* librocfft* librocsparse* libgsl.* libHYPRE* "
     "libpetsc* libmetis.* libparmetis.* libsuperlu* lib?mumps* libboost_* libkokkos* libRAJA* "
     "libfmt.* libtorch* libc10* python python[23] python[23].* libpython* libjvm.* libjulia*"},
    {ORIGIN_BY_PATH,
     {.origin = ORIGIN_LIBRARY},
     "/usr/include/* /usr/local/include/* /usr/local/cuda* /rustc/* /rust/deps/* <frozen* "
     "../sysdeps/* library/core/src/* library/alloc/src/* library/std/src/* */include/c++/* "
     "*/lib/gcc/*/include/* */lib/clang/*/include/* */sysroot/usr/include/* */libstdc++-v3/* "
     "*/libgfortran/* */libgcc/* */sysdeps/* */site-packages/* */dist-packages/* */lib/python[23]* "
     "*/lib64/python[23]* *cargo/registry/* *cargo/git/* */rustlib/* */_deps/*-src/* "
     "*Eigen/src/* */Kokkos_*.[hc]pp */KokkosExp_*.hpp */desul/atomics/* */include/RAJA/* "
     "*/include/camp/* */boost/*.[hi]pp */thrust/*.h */thrust/*.inl */cub/*.cuh */fmt/*.h "
     "*/include/sycl/* */include/hip/* */include/tbb/* */oneapi/tbb/* */pybind11/*.h "
     "*/nlohmann/*.hpp */xsimd/*.hpp */xtensor/*.hpp */armadillo_bits/*"},
    /* PyTorch's profiler strips the directory in which Python found a module. */
    {ORIGIN_BY_PATH,
     {.origin = ORIGIN_LIBRARY},
     "torch/* torchvision/* torchaudio/* triton/* numpy/* scipy/* pandas/* PIL/* tqdm/* "
     "asyncio/* collections/* concurrent/* importlib/* json/* logging/* multiprocessing/* "
     "contextlib.py copy.py dataclasses.py enum.py functools.py inspect.py queue.py runpy.py "
     "selectors.py threading.py typing.py warnings.py weakref.py"},
    {ORIGIN_BY_PATH,
     {.origin = ORIGIN_INSTALLED},
     "/lib/* /lib64/* /bin/* /sbin/* /usr/lib/* /usr/lib64/* /usr/libexec/* /usr/bin/* /usr/sbin/* "
     "/usr/local/lib/* /usr/local/lib64/* /usr/local/bin/* /usr/src/debug/* /usr/tce/* "
     "/opt/intel/* /opt/rocm* /opt/nvidia/* /opt/cray/* /opt/rh/* /opt/arm/* /opt/AMD/* "
     "/opt/ibm/* /opt/ohpc/* /opt/apps/* /cvmfs/* /nix/store/* /gnu/store/* */opt/spack/* "
     "*/spack-stage/* */spack*/linux-*/* */easybuild/*/* "
     "*conda/lib/* *conda3/lib/* *conda/bin/* *conda3/bin/* *forge/lib/* *forge3/lib/* "
     "*/envs/*/lib/* */envs/*/bin/* */envs/*/include/* */conda-bld/*"},
    /* Compilers give such names to the program's code too. */
    {ORIGIN_BY_NAME,
     {.origin = ORIGIN_OWN},
     "__*_MOD_* __omp_* __nv_* __pyx_* __main__* __*__ __*__.*"},
    {ORIGIN_BY_NAME,
     {.origin = ORIGIN_LIBRARY},
     "__* _start _init _fini _dl_* _gfortran_* _mm_* _mm256_* _mm512_* _ZGV* _ZNSt* _ZSt* _ZNKSt* "
     "taupreload_main OpenMP_* UNRESOLVED "
     "_Py* Py[A-Z]*_* [[]unknown] .TAU?application .plt* std::* core::* alloc::* hashbrown::* "
     "rayon::* rayon_core::* Eigen::* Kokkos::* RAJA::* boost::* thrust::* cub::* fmt::* tbb::* "
     "sycl::* mkl_* fftw_* fftwf_* cblas_* [sdcz]gem[mv]_ [sdcz]gemm_kernel* [sdcz]axpy_ [sd]dot_ "
     "mem[cs][pme][ypt] memmove memchr strlen strcmp strncmp strcpy strchr strtod qsort qsort_r "
     "msort_with_tmp rand random pow powf exp expf exp2 expm1 log logf log2 log10 log1p sin sinf "
     "cos cosf sincos sincosf tan tanh asin acos atan atan2 erf erfc cbrt hypot fmod "
     "exp_inline log_inline"},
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
    struct code_class class = match(BY_MODULE, path_base(module));
    class.is_command = command_kind_of(path_base(module)) != COMMAND_OTHER;
    return class;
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
    if (text_starts_with(name, "hpcrun_")) /* its wrappers of write, malloc and the like */
        name += strlen("hpcrun_");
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

/* MPI_Ibcast and MPI_Bcast_init are of the kind of MPI_Bcast. */
static struct code_class match_mpi_call(struct short_name stem) {
    struct code_class class = match(BY_MPI_CALL, stem.text);
    if (class.activity)
        return class;
    struct bytes blocking = bytes_of_string(stem.text);
    if (!take_suffix(&blocking, "_init"))
        take_prefix(&blocking, "i");
    class = match(BY_MPI_CALL, short_name_of(blocking).text);
    bool has_variants =
        class.mpi_kind == MPI_KIND_COLLECTIVE || class.mpi_kind == MPI_KIND_POINT_TO_POINT;
    return has_variants ? class : (struct code_class) { 0 };
}

/* As GCC, LLVM, Intel's and IBM's compilers name the body of an OpenMP construct. */
static bool is_outlined_region(const char *name) {
    const char *mark = strpbrk(name, ".$");
    return mark && (strstr(mark, "._omp_fn.") || strstr(mark, ".omp_outlined") ||
                    strstr(mark, ".DIR.OMP.PARALLEL") || strstr(mark, "$omp$parallel") ||
                    strstr(mark, "$$OL$$"));
}

/* TAU marks the frames of its samples. */
static const char *skip_mark(const char *name) {
    bool is_marked = text_starts_with(name, "[SAMPLE] ") || text_starts_with(name, "[UNWIND] ");
    return is_marked ? strchr(name, ' ') + 1 : name;
}

struct code_class classify_function(const char *name, bool has_module) {
    name = skip_mark(name);
    struct short_name stem = mpi_stem(name);
    if (*stem.text)
        return match_mpi_call(stem);
    if (is_outlined_region(name))
        return (struct code_class){.is_parallel_region = true};
    return match(BY_FUNCTION, plain_name(name, has_module).text);
}

/* Unlike the other subjects, a path goes by the strongest rule: a Python package is a library's
 * wherever it is installed. */
static enum code_origin origin_of_path(const char *path) {
    const struct code_class *anywhere = match_among(ORIGIN_BY_PATH, 0, path);
    enum code_origin origin = MAX(match(ORIGIN_BY_PATH, path).origin, ORIGIN_OWN);
    return anywhere ? MAX(origin, anywhere->origin) : origin;
}

enum code_origin classify_module_origin(const char *module) {
    if (!*module)
        return ORIGIN_UNKNOWN;
    if (match(ORIGIN_BY_MODULE, path_base(module)).origin)
        return ORIGIN_LIBRARY;
    return origin_of_path(module);
}

enum code_origin classify_file_origin(const char *file) {
    enum code_origin origin = *file ? origin_of_path(file) : ORIGIN_UNKNOWN;
    return origin == ORIGIN_OWN && file_name_is_made_up(file) ? ORIGIN_UNKNOWN : origin;
}

/* "std::sort<int*>(int*, int*)" for that with "void " before it, and "core::ops::Range<A> as ..."
 * for Rust's method of a trait, which starts with "<". */
static const char *skip_return_type(const char *name) {
    const char *start = name + (name[0] == '<');
    int depth = 0;
    for (const char *at = name; *at && (depth > 0 || (*at != '(' && *at != '[')); at++) {
        if (depth == 0 && *at == 'o' && text_starts_with(at, "operator"))
            break;
        depth += (*at == '<') - (*at == '>');
        if (depth == 0 && *at == ' ' &&
            (isalpha((unsigned char)at[1]) || at[1] == '_' || text_starts_with(at, " (anon")))
            start = at + 1;
    }
    return start;
}

bool name_is_of_library(const char *name, bool has_source) {
    name = skip_mark(name);
    if (strstr(name, "@plt") || text_starts_with(name, "<plt>"))
        return true;
    if (has_source)
        return false;
    const char *start = name[0] == '.' ? name : skip_return_type(name);
    size_t length = name[0] == '.' ? strlen(name) : strcspn(start, "(@ ");
    struct short_name plain = short_name_of((struct bytes){(const uint8_t *)start, length});
    return match(ORIGIN_BY_NAME, plain.text).origin == ORIGIN_LIBRARY;
}

bool buffer_add_call_name(struct buffer *text, const char *name) {
    name = skip_mark(name);
    struct short_name stem = mpi_stem(name);
    if (match_mpi_call(stem).activity == ACTIVITY_MPI) {
        buffer_printf(text, "MPI_%c%s", toupper((unsigned char)stem.text[0]), stem.text + 1);
        return true;
    }
    struct short_name plain = plain_name(name, false);
    if (strpbrk(plain.text, "<: ") || !match(BY_FUNCTION, plain.text).activity)
        return false;
    buffer_add_text(text, plain.text);
    return true;
}

/* Appends a C++ or Rust name without its parameters and the arguments of its templates. */
static void add_bare_name(struct buffer *text, const char *name) {
    int depth = 0;
    for (const char *at = name; *at && (depth > 0 || !strchr("(@ ", *at)); at++) {
        if (depth == 0 && text_starts_with(at, "operator")) {
            const char *symbol = at + strlen("operator");
            size_t length = text_starts_with(symbol, "()") ? 2 : strspn(symbol, "+-*/%^&|~!=[],");
            buffer_add(text, at, strlen("operator") + (length ? length : strcspn(symbol, " (")));
            return;
        }
        depth += *at == '<';
        if (depth == 0 && *at != '>')
            buffer_add_u8(text, (uint8_t)*at);
        depth -= *at == '>' && depth > 0;
    }
}

void buffer_add_library_call(struct buffer *text, const char *name) {
    static const char *const prefixes[] = {"__GI_", "___", "__", "ieee754_", "libc_", "_gfortran_"};
    static const char *const variants[] = {"_fma", "_avx", "_sse", "_evex", "_erms", "_finite"};
    static const char *const faults[] = {"asm_exc_page_fault", "page_fault", "el0_da"};
    if (buffer_add_call_name(text, name))
        return;
    if (text_find(faults, LENGTH(faults), name) >= 0) {
        buffer_add_text(text, "page faults");
        return;
    }
    name = skip_mark(name);
    struct buffer bare = {0};
    /* Rust names a trait's method "<Type as Trait>::method". */
    const char *method = name[0] == '<' ? strstr(name, ">::") : NULL;
    add_bare_name(&bare, method ? strrchr(method, ':') + 1 : skip_return_type(name));
    struct bytes plain = bytes_of_string(buffer_text(&bare));
    bool is_reserved = bytes_start_with(plain, "_") && !strchr(buffer_text(&bare), ':');
    for (size_t i = 0; is_reserved && i < LENGTH(variants); i++) {
        const char *variant = strstr(buffer_text(&bare), variants[i]);
        if (variant)
            plain.size = MIN(plain.size, (size_t)(variant - buffer_text(&bare)));
    }
    for (size_t i = 0; is_reserved && i < LENGTH(prefixes); i++)
        take_prefix(&plain, prefixes[i]);
    if (plain.size == 0 || (name[0] == '<' && !method))
        plain = bytes_of_string(name);
    buffer_add(text, plain.data, plain.size);
    array_free(&bare);
}
