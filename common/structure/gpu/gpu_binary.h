/* A binary of an NVIDIA, AMD or Intel GPU, as hpcrun keeps it: its functions and their
 * instructions, at the addresses that profiles use. It serves one thread, and must not move. */
#ifndef STRUCTURE_GPU_GPU_BINARY_H
#define STRUCTURE_GPU_GPU_BINARY_H

#include "base/id_map.h"
#include "structure/code/code.h"
#include "structure/elf/elf_file.h"

enum gpu_maker {
    GPU_NVIDIA,
    GPU_AMD,
    GPU_INTEL,
};

struct device_function {
    uint64_t start, end;
    const char *name; /* as it is linked */
    uint32_t symbol;  /* its number in the symbol table */
    bool is_kernel;
    uint64_t offset; /* of a subroutine, which has the symbol of the function around it; else 0 */
};

enum {
    AMD_SCALAR_REGISTERS = 128
};

struct gpu_binary {
    struct elf_file file;
    enum gpu_maker maker;
    char architecture[32]; /* for people, such as "sm_80" */
    unsigned generation;   /* tells the maker's encodings apart; 0 if its code cannot be decoded */
    ARRAY(struct device_function) functions; /* by address; they do not overlap */
    struct ranges extents;                   /* of those; id: the position */
    Elf_Data *symbols, *symbol_sections;
    struct code_module code;

    /* What only the decoder of one maker needs. */
    struct {
        struct id_map callees;     /* from an absolute call to the position of its callee, plus 1 */
        struct id_map jump_tables; /* from an indirect jump to the position of its table, plus 1 */
        ARRAY(struct cubin_jump_table) tables;
        bool is_linked; /* it has device functions outside the sections of its kernels */
    } nvidia;
    struct {
        uint64_t addresses[AMD_SCALAR_REGISTERS]; /* that the registers are known to hold, or 0 */
    } amd;
    struct {
        const char *platform; /* as iga64 names it */
    } intel;
};

/* Whether a file starts as a GPU binary whose code has addresses. */
bool is_gpu_binary(struct bytes contents);

/* Errors name the file. It needs no closing after one. */
bool gpu_binary_open(struct gpu_binary *binary, const char *path, struct error *error);
void gpu_binary_close(struct gpu_binary *binary);

/* NULL if no function covers the address, or starts at it. */
const struct device_function *gpu_function_around(const struct gpu_binary *binary,
                                                  uint64_t address);
const struct device_function *gpu_function_at(const struct gpu_binary *binary, uint64_t entry);

/* As code_decode(). It leaves no instructions if the architecture is not known. */
void gpu_binary_decode(struct gpu_binary *binary, const struct device_function *function,
                       struct code *code);

/* The address of the symbol with that number; 0 if it is undefined. */
uint64_t gpu_symbol_address(const struct gpu_binary *binary, uint64_t number);

#endif
