/* What the headers of glibc 2.12 lack. That is the oldest system that conda-forge compiles for. The
 * numbers are fixed by Linux and by the ELF standard. */
#ifndef BASE_OLD_GLIBC_H
#define BASE_OLD_GLIBC_H

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#ifndef MADV_HUGEPAGE
#define MADV_HUGEPAGE 14
#endif
#ifndef F_SETPIPE_SZ
#define F_SETPIPE_SZ 1031
#endif
#ifndef PR_SET_CHILD_SUBREAPER
#define PR_SET_CHILD_SUBREAPER 36
#endif
#ifndef EM_AARCH64
#define EM_AARCH64 183
#endif
#ifndef EM_CUDA
#define EM_CUDA 190
#endif

#if !__GLIBC_PREREQ(2, 17)
#define secure_getenv __secure_getenv
#endif

#if !__GLIBC_PREREQ(2, 27)
/* A temporary file without a name serves as well. */
static inline int open_nameless_file(void) {
    FILE *file = tmpfile();
    if (!file)
        return -1;
    int descriptor = dup(fileno(file));
    fclose(file);
    return descriptor;
}
#define memfd_create(name, flags) open_nameless_file()
#endif

#endif
