#include "format/perf/data/call_paths.h"

#include "base/text.h"
#include "structure/code/instruction.h"

/* In a callchain, these say whose addresses follow. */
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define LEAST_CONTEXT ((uint64_t)-4095)

enum {
    WORD = 8,
    MOST_FRAMES = 8192,     /* a copy of a stack has room for no more */
    SAVED_BYTES = 6 * WORD, /* of registers, below a return address */
    NO_REGISTER = -1,
    PC = UNWIND_REGISTERS,
};

/* What is known of a path's outer end. */
enum path_end {
    PATH_UNKNOWN,
    PATH_CUT,
    PATH_WHOLE,
};

static struct perf_place *place_of(const struct perf_call_paths *paths, size_t position) {
    return &paths->map->places.items[paths->places.items[position]];
}

static void push_frame(struct perf_call_paths *paths, struct perf_space *space, uint64_t address) {
    uint32_t place = perf_place_at(paths->map, space, address);
    array_push(&paths->places, place);
}

static const struct unwind_machine *find_machine(struct perf_code_map *map) {
    static const struct {
        const char *name;
        unsigned machine;
    } known[] = {{"x86_64", EM_X86_64}, {"aarch64", EM_AARCH64}, {"ppc64le", EM_PPC64}};
    const char *name = map->header->architecture;
    for (size_t i = 0; !map->unwinder.machine && name && i < LENGTH(known); i++) {
        if (strcmp(name, known[i].name) == 0)
            map->unwinder.machine = unwind_machine_of(known[i].machine);
    }
    /* An unfinished file, and an old perf's pipe, do not name it. */
    for (size_t i = 0; !map->unwinder.machine && !name && i < map->modules.count; i++)
        map->unwinder.machine = unwind_machine_of(map->modules.items[i]->file.header.e_machine);
    return map->unwinder.machine;
}

/* On ppc64le the kernel gives the link register, and then the word in which a function would save
 * it. Only one of them need be a return address, and the function's rule tells which. */
static void drop_stale_link(struct perf_call_paths *paths, size_t first) {
    if (paths->places.count < first + 3)
        return;
    const struct unwind_rule *rule = perf_place_rule(paths->map, place_of(paths, first));
    bool has_frame = rule->frame.offset != 0 || rule->frame.base != 1;
    if (!rule->is_known || (!rule->saves_return_address && !has_frame))
        return;
    uint32_t *stale = &paths->places.items[first + (rule->saves_return_address ? 1 : 2)];
    paths->places.count--;
    memmove(stale, stale + 1,
            (size_t)(paths->places.items + paths->places.count - stale) * sizeof *stale);
}

/* The first address of each context is where the thread was, and the others are returned to. Gives
 * the position of the first frame in user space. */
static size_t push_callchain(struct perf_call_paths *paths, const struct perf_sample *sample,
                             struct perf_space *space, size_t most_user_frames) {
    struct perf_code_map *map = paths->map;
    struct perf_space *current = sample->cpumode == PERF_CPUMODE_KERNEL ? map->kernel : space;
    size_t first_user = SIZE_MAX;
    uint64_t step_back = 0;
    for (size_t at = 0; at < sample->callchain.size; at += WORD) {
        uint64_t address = perf_load64(sample->callchain.data + at, map->header->is_big_endian);
        if (address >= LEAST_CONTEXT) {
            current = address == CONTEXT_KERNEL ? map->kernel
                      : address == CONTEXT_USER ? space
                                                : NULL;
            step_back = 0;
            paths->has_deferred_stacks |= address == CONTEXT_USER_DEFERRED;
            continue;
        }
        if (!current || (current == space && most_user_frames-- == 0))
            break;
        if (current == space)
            first_user = MIN(first_user, paths->places.count);
        push_frame(paths, current, address - step_back);
        step_back = 1;
    }
    return MIN(first_user, paths->places.count);
}

/* The number that the unwinder has for one of perf's registers. */
static int register_of(unsigned machine, unsigned number) {
    static const int8_t of_x86[] = {0,  3,  2,  1,  4, 5, 6,  7,  PC, -1, -1, -1,
                                    -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15};
    enum {
        GENERAL_REGISTERS = 32,
        PPC64_LINK = 36,
    };
    if (machine == EM_X86_64)
        return number < LENGTH(of_x86) ? of_x86[number] : NO_REGISTER;
    if (number <= GENERAL_REGISTERS)
        return number == GENERAL_REGISTERS ? PC : (int)number;
    return machine == EM_PPC64 && number == PPC64_LINK ? GENERAL_REGISTERS : NO_REGISTER;
}

static void load_state(const struct unwind_machine *machine, const struct perf_sample *sample,
                       struct unwind_state *state) {
    *state = (struct unwind_state){.stack = sample->stack};
    const uint8_t *at = sample->registers.data;
    for (uint64_t rest = sample->stamp.event->sample_regs_user; rest; rest &= rest - 1) {
        int number = register_of(machine->elf_machine, (unsigned)__builtin_ctzll(rest));
        if (number != NO_REGISTER)
            *(number == PC ? &state->pc : &state->registers[number]) = load_le64(at);
        at += WORD;
    }
    state->stack_address = state->registers[machine->stack_pointer];
}

/* Python 3.12 calls its interpreter through generated code that keeps no frame pointer on x86-64.
 */
static bool is_python_trampoline(const struct perf_call_paths *paths,
                                 const struct unwind_state *state) {
    const struct unwind_machine *machine = paths->map->unwinder.machine;
    size_t count = paths->places.count;
    return machine->elf_machine == EM_X86_64 && count >= 2 &&
           place_of(paths, count - 1)->module->kind == PERF_MODULE_JIT &&
           state->registers[machine->frame_pointer] != state->registers[machine->stack_pointer] &&
           strstr(place_of(paths, count - 2)->module->path, "python");
}

/* Code whose file is missing has rules that we lack, so a frame pointer there would skip frames. */
static bool step_without_rule(const struct perf_call_paths *paths, struct unwind_state *state) {
    const struct unwinder *unwinder = &paths->map->unwinder;
    const struct perf_module *module = place_of(paths, paths->places.count - 1)->module;
    if (is_python_trampoline(paths, state))
        return unwinder_step_over_word(unwinder, state);
    return (module->file.elf || module->kind != PERF_MODULE_FILE) &&
           unwinder_step_by_frame_pointer(unwinder, state);
}

/* Unwinding waits for memory above all, and mostly reads the stack where it did the last time. */
static void prefetch_frames(const struct unwind_state *state, const struct perf_last_path *last) {
    for (size_t i = 0; i < last->frames.count; i++) {
        uint64_t position = last->frames.items[i] - WORD - state->stack_address;
        if (position >= state->stack.size)
            continue;
        __builtin_prefetch(state->stack.data + position);
        __builtin_prefetch(state->stack.data + position - MIN(position, SAVED_BYTES));
    }
}

/* Gives whether the rules say that the path is whole. */
static bool push_unwound(struct perf_call_paths *paths, const struct perf_sample *sample,
                         struct perf_space *space, struct perf_last_path *last) {
    struct perf_code_map *map = paths->map;
    struct unwind_state state;
    load_state(map->unwinder.machine, sample, &state);
    prefetch_frames(&state, last);
    last->frames.count = 0;
    for (uint64_t step_back = 0; paths->places.count < MOST_FRAMES;) {
        push_frame(paths, space, state.pc - step_back);
        if (array_last(&paths->places) == 0)
            return false;
        const struct unwind_rule *rule =
            perf_place_rule(map, place_of(paths, paths->places.count - 1));
        if (rule->is_outermost)
            return true;
        if (rule->is_known ? !unwinder_step(&map->unwinder, rule, &state)
                           : !step_without_rule(paths, &state))
            return false;
        array_push(&last->frames, state.registers[map->unwinder.machine->stack_pointer]);
        step_back = !rule->is_signal_frame;
    }
    return false;
}

static bool can_unwind(struct perf_call_paths *paths, const struct perf_sample *sample,
                       struct perf_space *space) {
    struct perf_code_map *map = paths->map;
    if (!(sample->stamp.event->sample_type & PERF_HAS_STACK_USER) || !sample->abi)
        return false;
    if (!map->unwinder.machine && sample->cpumode == PERF_CPUMODE_USER)
        perf_place_at(map, space, sample->ip); /* which opens a file that tells the machine */
    bool can = sample->abi == PERF_REGS_ABI_64 && !map->header->is_big_endian && find_machine(map);
    paths->lacks_unwinder |= !can && map->header->architecture;
    return can;
}

/* The LBR has the first byte of a call, where all other stacks give the last. */
static uint64_t end_of_call(struct perf_code_map *map, struct perf_space *space, uint64_t address) {
    uint32_t number = perf_place_at(map, space, address);
    struct perf_place *place = &map->places.items[number];
    const struct elf_file *file = &place->module->file;
    struct instruction call;
    if (!place->length && file->elf && file->header.e_machine == EM_X86_64 &&
        instruction_decode(ARCHITECTURE_X86_64, elf_file_bytes_at(file, place->address),
                           place->address, &call))
        place->length = (uint8_t)call.length;
    return address + MAX(place->length, 1) - 1;
}

/* Pushes the frames from the innermost. */
static enum path_end push_frames(struct perf_call_paths *paths, const struct perf_sample *sample,
                                 struct perf_space *space, struct perf_last_path *last) {
    struct perf_code_map *map = paths->map;
    bool unwinds = can_unwind(paths, sample, space);
    size_t most = unwinds ? 0 : sample->has_called_branches ? 1 : SIZE_MAX;
    size_t first_user = push_callchain(paths, sample, space, most);
    bool is_in_kernel = sample->cpumode == PERF_CPUMODE_KERNEL;
    if (paths->places.count == 0 && (is_in_kernel || !unwinds)) {
        if (is_in_kernel || sample->cpumode == PERF_CPUMODE_USER)
            push_frame(paths, is_in_kernel ? map->kernel : space, sample->ip);
        first_user = is_in_kernel;
    }
    paths->has_kernel_frames |= first_user > 0;
    if (unwinds && push_unwound(paths, sample, space, last))
        return PATH_WHOLE;
    for (size_t at = 0; sample->has_called_branches && at < sample->branches.size;
         at += PERF_BRANCH_SIZE) {
        uint64_t call = perf_load64(sample->branches.data + at, map->header->is_big_endian);
        if (call >> 63 == 0)
            push_frame(paths, space, end_of_call(map, space, call));
    }
    const struct unwind_machine *machine = most == SIZE_MAX ? find_machine(map) : NULL;
    if (machine && machine->elf_machine == EM_PPC64)
        drop_stale_link(paths, first_user);
    /* Where a chain goes astray, it ends with words that are no addresses of code. */
    while (paths->places.count > first_user + 1 && array_last(&paths->places) == 0)
        paths->places.count--;
    bool has_stack = sample->stamp.event->sample_type & (PERF_HAS_CALLCHAIN | PERF_HAS_STACK_USER);
    if ((!has_stack && !sample->has_called_branches) || paths->places.count <= first_user)
        return PATH_UNKNOWN;
    struct perf_place *outermost = place_of(paths, paths->places.count - 1);
    if (perf_place_is_root(outermost))
        return PATH_WHOLE;
    /* Without its file, nothing tells whether the outermost of several frames is a root. */
    bool is_unknown = !unwinds && !outermost->module->file.elf &&
                      outermost->module->kind == PERF_MODULE_FILE &&
                      paths->places.count > first_user + 1;
    return is_unknown ? PATH_UNKNOWN : PATH_CUT;
}

static uint32_t step_down(struct cct *tree, struct perf_last_path *last, size_t depth,
                          uint32_t frame) {
    if (depth == last->steps.count || last->steps.items[depth].frame != frame) {
        uint32_t parent = depth ? last->steps.items[depth - 1].context : CCT_ROOT;
        last->steps.count = depth;
        array_push(&last->steps, (struct perf_path_step){frame, cct_child(tree, parent, frame)});
    }
    return last->steps.items[depth].context;
}

uint32_t perf_call_path(struct perf_call_paths *paths, const struct perf_sample *sample,
                        struct perf_space *space, struct perf_thread *thread,
                        struct perf_last_path *last) {
    paths->places.count = 0;
    enum path_end end = push_frames(paths, sample, space, last);
    if (paths->places.count == 0)
        array_push(&paths->places, 0);
    place_of(paths, 0)->module->samples++;
    size_t depth = 0;
    uint32_t context = CCT_ROOT;
    if (end != PATH_UNKNOWN)
        step_down(paths->tree, last, depth++,
                  end == PATH_CUT              ? PERF_MARKER_CUT
                  : thread->tid == thread->pid ? PERF_MARKER_MAIN_THREAD
                                               : PERF_MARKER_OTHER_THREAD);
    for (size_t i = paths->places.count; i-- > 0;) {
        thread->signs |= place_of(paths, i)->signs;
        context =
            step_down(paths->tree, last, depth++, perf_frame_number(paths->places.items[i], i > 0));
    }
    return context;
}
