/* EZTrace 2.0 traces only the calls of libraries. Linked to a program that is compiled with
 * -finstrument-functions, this adds the program's own functions to its trace. */
#include <elfutils/libdwfl.h>
#include <eztrace-lib/eztrace.h>
#include <eztrace-lib/eztrace_otf2.h>
#include <stdint.h>
#include <unistd.h>

#define HOOK __attribute__((no_instrument_function))

enum {
    MOST_FUNCTIONS = 4096
};

static _Thread_local struct {
    void *address;
    int region;
} functions[MOST_FUNCTIONS];

/* Of the functions whose entry was traced. EZTrace starts within MPI_Init. */
static _Thread_local unsigned depth;

HOOK static const char *name_of(void *function) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    static _Thread_local Dwfl *process;
    if (!process) {
        process = dwfl_begin(&callbacks);
        dwfl_linux_proc_report(process, getpid());
        dwfl_report_end(process, NULL, NULL);
    }
    const char *name =
        dwfl_module_addrname(dwfl_addrmodule(process, (uintptr_t)function), (uintptr_t)function);
    return name ? name : "unknown";
}

HOOK static OTF2_RegionRef region_of(void *function) {
    size_t at = 0;
    while (at + 1 < MOST_FUNCTIONS && functions[at].address && functions[at].address != function)
        at++;
    if (!functions[at].address) {
        functions[at].address = function;
        functions[at].region = ezt_otf2_register_function(name_of(function));
    }
    return (OTF2_RegionRef)functions[at].region;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler calls them by these names
HOOK void __cyg_profile_func_enter(void *function, void *caller);
HOOK void __cyg_profile_func_exit(void *function, void *caller);

void __cyg_profile_func_enter(void *function, void *caller) {
    (void)caller;
    if (!EZTRACE_SAFE)
        return;
    OTF2_RegionRef region = region_of(function);
    OTF2_EvtWriter_Enter(evt_writer, NULL, ezt_get_timestamp(), region);
    depth++;
}

void __cyg_profile_func_exit(void *function, void *caller) {
    (void)caller;
    if (!EZTRACE_SAFE || depth == 0)
        return;
    OTF2_EvtWriter_Leave(evt_writer, NULL, ezt_get_timestamp(), region_of(function));
    depth--;
}
// NOLINTEND(bugprone-reserved-identifier)
