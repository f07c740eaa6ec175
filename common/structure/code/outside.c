#include "structure/code/outside.h"

#include "base/memory.h"
#include "structure/code/architectures.h"

#include <stdbool.h>

/* The functions of system libraries and language runtimes that never return, and are declared so.
 * A compiler puts unrelated code after their calls, which would pass for the way on and make false
 * loops. MPI_Abort() is not declared so: what follows its calls is the program's own way on. */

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

/* `name` is mangled. A suffix from '@' or '.' on, a version or the mark of a clone, is ignored. */
static bool name_never_returns(const char *name) {
    size_t length = strcspn(name, "@.");
    for (size_t i = 0; i < LENGTH(names); i++)
        if (names[i][0] == name[0] && strncmp(names[i], name, length) == 0 && !names[i][length])
            return true;
    return is_throw_helper(name);
}

enum {
    MOST_CALLEE_STEPS = 1000,
    MOST_COLD_STEPS = 200,
};
enum return_verdict {
    NOT_JUDGED,
    RETURNS,
    NEVER_RETURNS
};

void outside_use(struct outside *outside, const struct code_module *module) {
    if (outside->module.self != module->self ||
        outside->module.architecture != module->architecture) {
        id_map_clear(&outside->by_name);
        id_map_clear(&outside->by_code);
    }
    outside->module = *module;
}

static const char *name_at(const struct outside *outside, uint64_t address) {
    return outside->module.name_at(outside->module.self, address);
}

/* `address` is that of a function, a PLT stub or a GOT slot. */
static const char *name_of_callee(const struct outside *outside, uint64_t address) {
    const char *name = name_at(outside, address);
    uint64_t slot = code_stub_slot(&outside->module, address);
    if (slot && name_at(outside, slot))
        return name_at(outside, slot);
    if (!name && outside->module.architecture == ARCHITECTURE_PPC64LE)
        return name_at(outside, address - LOCAL_ENTRY_OFFSET);
    return name;
}

static bool is_listed(struct outside *outside, uint64_t callee) {
    uint32_t *verdict = id_map_place(&outside->by_name, callee);
    if (*verdict == NOT_JUDGED) {
        const char *name = callee ? name_of_callee(outside, callee) : NULL;
        *verdict = name && name_never_returns(name) ? NEVER_RETURNS : RETURNS;
    }
    return *verdict == NEVER_RETURNS;
}

/*     call set;  spin: pause;  lfence;  jmp spin;  set: mov %REGISTER,(%rsp);  ret
 * For a return, `set` drops the address that the call has pushed. */
struct retpoline outside_retpoline(const struct outside *outside, uint64_t address) {
    static const uint8_t spin[] = {0xf3, 0x90, 0x0f, 0xae, 0xe8};
    const struct code_module *module = &outside->module;
    if (module->architecture != ARCHITECTURE_X86_64 || module->decode)
        return (struct retpoline){0};
    struct bytes bytes = module->bytes_at(module->self, address);
    struct instruction call;
    struct instruction set;
    if (!instruction_decode(module->architecture, bytes, address, &call) ||
        call.kind != INSTRUCTION_CALL || bytes.size < call.length + sizeof spin ||
        memcmp(bytes.data + call.length, spin, sizeof spin) != 0)
        return (struct retpoline){0};
    bytes = module->bytes_at(module->self, call.target);
    if (!instruction_decode(module->architecture, bytes, call.target, &set))
        return (struct retpoline){0};
    struct effect effect = instruction_effect(module->architecture, bytes.data, &set);
    return effect.kind == EFFECT_STORE ? (struct retpoline){INSTRUCTION_INDIRECT_JUMP, effect.index}
                                       : (struct retpoline){INSTRUCTION_RETURN, REGISTER_NONE};
}

static void search_add(struct path_search *search, uint64_t address) {
    id_map_place(&search->starts, address);
}

static void search_end_run(struct path_search *search) {
    search->rest = (struct cursor){0};
}

static void search_start(struct path_search *search, uint64_t address, unsigned steps) {
    id_map_clear(&search->starts);
    *search = (struct path_search){.starts = search->starts, .steps_left = steps};
    search_add(search, address);
}

/* Gives the next instruction; false at the end. The caller adds the targets that it wants. */
static bool search_next(struct path_search *search, const struct code_module *module,
                        struct instruction *instruction) {
    if (!search->rest.at) {
        if (search->done == search->starts.entries.count)
            return false;
        search->address = search->starts.entries.items[search->done++].key;
        search->rest = cursor_over(module->bytes_at(module->self, search->address));
    }
    struct bytes bytes = {search->rest.at, cursor_left(&search->rest)};
    search->is_lost =
        search->steps_left-- == 0 ||
        !instruction_decode(module->architecture, bytes, search->address, instruction);
    if (search->is_lost)
        return false;
    search->address += cursor_take(&search->rest, instruction->length, 1).size;
    if (!instruction_goes_on(instruction))
        search_end_run(search);
    return true;
}

/* After a call that does not return, only padding may separate it from the next function. */
static bool runs_off_function(const struct outside *outside, const struct instruction *last) {
    return (instruction_is_call(last) || last->kind == INSTRUCTION_NOP) &&
           name_at(outside, last->address + last->length);
}

/* True if no path returns, and one ends in a trap, in a listed callee or in a call that ends the
 * function, or calls a function over and over. Another endless loop is no proof. */
static bool code_never_returns(struct outside *outside, uint64_t callee) {
    struct path_search *search = &outside->callee;
    struct instruction instruction;
    bool has_proof = false;
    bool is_after_call = false;
    outside->called.count = 0;
    search_start(search, callee, MOST_CALLEE_STEPS);
    while (search_next(search, &outside->module, &instruction)) {
        enum instruction_kind kind = instruction.kind;
        if (kind == INSTRUCTION_RETURN || kind == INSTRUCTION_CONDITIONAL_RETURN ||
            kind == INSTRUCTION_INDIRECT_JUMP ||
            (may_start_retpoline(&instruction) &&
             outside_retpoline(outside, instruction.address).kind))
            return false;
        if (kind == INSTRUCTION_JUMP || kind == INSTRUCTION_BRANCH)
            search_add(search, instruction.target);
        bool is_call = instruction_is_call(&instruction);
        is_after_call = is_call || (is_after_call && kind == INSTRUCTION_NOP);
        if (kind == INSTRUCTION_CALL)
            array_push(&outside->called, instruction.target);
        if (kind == INSTRUCTION_TRAP || (is_call && is_listed(outside, instruction.target)) ||
            (is_after_call && runs_off_function(outside, &instruction))) {
            search_end_run(search);
            has_proof = true;
            is_after_call = false;
        }
    }
    for (size_t i = 0; !has_proof && !search->is_lost && i < outside->called.count; i++)
        has_proof = name_of_callee(outside, outside->called.items[i]) != NULL;
    return has_proof && !search->is_lost;
}

bool outside_call_returns(struct outside *outside, const struct instruction *call) {
    if (call->kind != INSTRUCTION_CALL)
        return !is_listed(outside, call->target);
    uint32_t *verdict = id_map_place(&outside->by_code, call->target);
    if (*verdict == NOT_JUDGED) {
        bool never = is_listed(outside, call->target) || code_never_returns(outside, call->target);
        *verdict = never ? NEVER_RETURNS : RETURNS;
    }
    return *verdict == RETURNS;
}

bool outside_is_cold_part(const struct outside *outside, uint64_t address) {
    const char *name = name_at(outside, address);
    return name && (strstr(name, ".cold") || strstr(name, ".__part."));
}

static bool is_other_function(const struct outside *outside, uint64_t address) {
    const char *name = name_at(outside, address);
    return name && *name && !outside_is_cold_part(outside, address);
}

void outside_find_comebacks(struct outside *outside, const struct code_function *function,
                            uint64_t target) {
    struct path_search *search = &outside->cold_part;
    struct instruction instruction;
    outside->comebacks.count = 0;
    if (is_other_function(outside, target) || outside_is_cold_part(outside, function->address))
        return;
    search_start(search, target, MOST_COLD_STEPS);
    while (search_next(search, &outside->module, &instruction)) {
        if ((instruction_is_call(&instruction) && !outside_call_returns(outside, &instruction)) ||
            runs_off_function(outside, &instruction))
            search_end_run(search);
        if (instruction.kind != INSTRUCTION_JUMP && instruction.kind != INSTRUCTION_BRANCH)
            continue;
        uint64_t offset = instruction.target - function->address;
        if (offset >= function->size && (!name_at(outside, instruction.target) ||
                                         outside_is_cold_part(outside, instruction.target)))
            search_add(search, instruction.target);
        else if (offset > 0 && offset < function->size) /* to the entry, it is a tail call */
            array_push(&outside->comebacks, instruction.target);
    }
}

void outside_free(struct outside *outside) {
    id_map_free(&outside->by_name);
    id_map_free(&outside->by_code);
    id_map_free(&outside->callee.starts);
    id_map_free(&outside->cold_part.starts);
    array_free(&outside->called);
    array_free(&outside->comebacks);
}
