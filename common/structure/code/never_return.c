#include "structure/code/never_return.h"

#include "base/memory.h"

/* clang-format off */
static const char *const names[] = {
    /* C and POSIX */
    "abort", "exit", "_exit", "_Exit", "quick_exit", "err", "errx", "verr", "verrx", "longjmp",
    "_longjmp", "siglongjmp", "__longjmp_chk", "pthread_exit", "thrd_exit", "__pthread_unwind_next",
    "__assert", "__assert_fail", "__assert_perror_fail", "__chk_fail", "__fortify_fail",
    "__stack_chk_fail", "__stack_chk_fail_local", "__libc_fatal", "__libc_start_main",
    "_dl_signal_error", "_dl_signal_exception", "_dl_fatal_printf",
    /* C++ */
    "_Unwind_Resume", "__cxa_throw", "__cxa_rethrow", "__cxa_bad_cast", "__cxa_bad_typeid",
    "__cxa_call_terminate", "__cxa_call_unexpected", "__cxa_deleted_virtual", "__cxa_pure_virtual",
    "__cxa_throw_bad_array_new_length", "__clang_call_terminate", "_ZSt9terminatev",
    "_ZSt10unexpectedv", "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE",
    "_ZSt17rethrow_exceptionSt13exception_ptr", "_ZSt21__glibcxx_assert_failPKciS0_S0_",
    "_ZNK11__gnu_debug16_Error_formatter8_M_errorEv", "_ZNSt3__122__libcpp_verbose_abortEPKcz",
    /* Fortran: GNU, Intel and Flang */
    "_gfortran_abort", "_gfortran_exit_i4", "_gfortran_exit_i8", "_gfortran_stop_numeric",
    "_gfortran_stop_string", "_gfortran_error_stop_numeric", "_gfortran_error_stop_string",
    "_gfortran_os_error", "_gfortran_os_error_at", "_gfortran_runtime_error",
    "_gfortran_runtime_error_at", "for_stop_core", "for_stop_core_quiet", "_FortranAAbort",
    "_FortranAExit", "_FortranAStopStatement", "_FortranAStopStatementText",
    "_FortranAReportFatalUserError",
    /* Parallel runtimes */
    "GOMP_PLUGIN_fatal", "_ZN6Kokkos4Impl10host_abortEPKc",
    /* Python, and gcc itself */
    "Py_Exit", "Py_FatalError", "_Py_FatalErrorFunc", "_Z11fancy_abortPKciS0_",
};
/* clang-format on */

/* std::__throw_length_error() and its kin, in libstdc++ or libc++. */
static bool is_throw_helper(const char *name) {
    static const char *const namespaces[] = {"_ZSt", "_ZNSt3__1"};
    for (size_t i = 0; i < LENGTH(namespaces); i++) {
        size_t length = strlen(namespaces[i]);
        if (strncmp(name, namespaces[i], length) != 0)
            continue;
        const char *identifier = name + length + strspn(name + length, "0123456789");
        if (strncmp(identifier, "__throw_", strlen("__throw_")) == 0)
            return true;
    }
    return false;
}

bool name_never_returns(const char *name) {
    size_t length = strcspn(name, "@.");
    for (size_t i = 0; i < LENGTH(names); i++)
        if (names[i][0] == name[0] && strncmp(names[i], name, length) == 0 && !names[i][length])
            return true;
    return is_throw_helper(name);
}
