/* Steps from a frame to its caller's in a copy of a stack, for x86-64, AArch64 and ppc64le. libdw
 * gives the call frame information of an address. That is slow, so it is turned into a rule, which
 * the caller keeps for that address. */
#ifndef STRUCTURE_ELF_UNWINDER_H
#define STRUCTURE_ELF_UNWINDER_H

#include "structure/elf/elf_file.h"

#include <elfutils/libdw.h>

enum {
    UNWIND_REGISTERS = 33 /* numbered as in DWARF, but for ppc64le's link register, which is last */
};

struct unwind_machine {
    uint16_t elf_machine;
    uint8_t stack_pointer, frame_pointer, return_address;
    uint64_t preserved;    /* a bit for each register that a callee must restore */
    uint64_t address_bits; /* of a return address; the others may hold a signature */
};

/* NULL if it is none of the three. */
const struct unwind_machine *unwind_machine_of(unsigned elf_machine);

/* A thread, as it was in one of its frames. */
struct unwind_state {
    uint64_t pc;
    uint64_t registers[UNWIND_REGISTERS];
    struct bytes stack;
    uint64_t stack_address; /* of the copy's first byte */
};

/* A DWARF expression; or, with no operations, an offset from a register or from the frame. */
struct unwind_place {
    int32_t offset; /* or the position of the first operation */
    uint16_t operations;
    uint8_t base;   /* for the frame's address */
    uint8_t target; /* the register that is saved there */
};

struct unwind_rule {
    struct unwind_place frame; /* its canonical address, the CFA */
    uint32_t first_save;
    uint8_t saves;
    bool is_known : 1;
    bool is_outermost : 1;    /* it has no caller */
    bool is_signal_frame : 1; /* so its caller was interrupted, and made no call */
    bool saves_return_address : 1;
};

/* Owns what the rules of any number of files refer to. Zeroed but for the machine, it is ready. */
struct unwinder {
    const struct unwind_machine *machine;
    ARRAY(struct unwind_place) saves;
    ARRAY(Dwarf_Op) operations;
};

/* The call frame information of one file, which it borrows. Zeroed but for that, it is ready. */
struct frame_tables {
    const struct elf_file *file;
    bool is_open;
    Dwarf_CFI *exceptions; /* .eh_frame */
    Dwarf *dwarf;          /* for .debug_frame */
};

/* The rule is not `is_known` if nothing describes the address. */
struct unwind_rule unwinder_find_rule(struct unwinder *unwinder, struct frame_tables *tables,
                                      uint64_t address);

/* These make the state that of the caller. False if that cannot be found. */
bool unwinder_step(const struct unwinder *unwinder, const struct unwind_rule *rule,
                   struct unwind_state *state);
bool unwinder_step_by_frame_pointer(const struct unwinder *unwinder, struct unwind_state *state);

/* For x86-64 code that has put one word on the stack. */
bool unwinder_step_over_word(const struct unwinder *unwinder, struct unwind_state *state);

void frame_tables_close(struct frame_tables *tables);
void unwinder_free(struct unwinder *unwinder);

#endif
