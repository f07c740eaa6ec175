/* The instructions of GPU functions as text, from the disassembler of the GPU's maker: nvdisasm,
 * llvm-objdump or iga64. */
#ifndef STRUCTURE_GPU_GPU_DISASSEMBLY_H
#define STRUCTURE_GPU_GPU_DISASSEMBLY_H

#include "structure/disassembly.h"

/* As disassembly_add(), for a GPU binary. */
bool gpu_disassembly_add(struct disassembly *disassembly, const char *path,
                         const uint64_t *addresses, size_t count, struct error *error);

#endif
