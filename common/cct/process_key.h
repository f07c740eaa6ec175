/* What tells the processes of a stream apart. */
#ifndef CCT_PROCESS_KEY_H
#define CCT_PROCESS_KEY_H

#include "base/bytes.h"
#include "base/hash.h"

/* A hash that the threads of one process share. */
static inline uint64_t process_key(const char *run, const char *host, uint64_t pid, uint32_t rank) {
    uint64_t key = hash_bytes(bytes_of_string(run), pid << 32 ^ rank);
    return hash_bytes(bytes_of_string(host), key);
}

#endif
