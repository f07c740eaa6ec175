/* What each maker of GPUs gives to the rest of this folder. */
#ifndef STRUCTURE_GPU_MAKERS_H
#define STRUCTURE_GPU_MAKERS_H

#include "structure/code/architectures.h"
#include "structure/gpu/gpu_binary.h"

/* Each sets `architecture`, `generation` and the decoder in `code`. The functions are those of the
 * symbols, and may be added to or marked as kernels. */
void nvidia_prepare(struct gpu_binary *binary);
void amd_prepare(struct gpu_binary *binary);
void intel_prepare(struct gpu_binary *binary);

/* After functions have been added: sorts them, and ends each where the next starts. */
void gpu_settle_functions(struct gpu_binary *binary);

/* Reads entry `number` of a section of either kind of relocations. False after the last. */
bool gpu_read_relocation(const struct elf_section *section, size_t number, GElf_Rela *relocation);

/* The section with that number in the file, or NULL. */
static inline const struct elf_section *gpu_section(const struct gpu_binary *binary,
                                                    uint64_t number) {
    return number - 1 < binary->file.sections.count ? &binary->file.sections.items[number - 1]
                                                    : NULL;
}

static inline bool gpu_starts_section(const struct gpu_binary *binary, uint64_t address) {
    const struct range *section = ranges_find(&binary->file.code, address);
    return section && section->start == address;
}

#endif
