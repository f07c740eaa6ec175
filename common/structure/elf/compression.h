/* The compression of ELF sections and of lists of symbols. */
#ifndef STRUCTURE_ELF_COMPRESSION_H
#define STRUCTURE_ELF_COMPRESSION_H

#include "base/buffer.h"

#define XZ_MAGIC "\3757zXZ"

/* Appends to `plain`, up to a limit that no table of symbols comes near. */
bool xz_decompress(struct bytes packed, struct buffer *plain, struct error *error);

/* The contents of a section with SHF_COMPRESSED, given what its header says: the method and the
 * size. The caller frees them. NULL if they are damaged. libelf can do this too, but takes three
 * times as long, only one section at a time, and knows zstd only in recent releases. */
uint8_t *section_decompress(struct bytes packed, uint32_t method, uint64_t size);

#endif
