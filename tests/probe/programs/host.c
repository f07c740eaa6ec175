/* Calls the library in argv[1] and leaves its directory; unloads it if there is another argument.
 */
#include "common.h"

#include <dlfcn.h>
#include <unistd.h>

int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW);
    REQUIRE(library);
    int (*entry)(int);
    *(void **)&entry = dlsym(library, "library_entry");
    REQUIRE(entry(1) == 2 && chdir("/") == 0);
    return argc > 2 ? dlclose(library) : 0;
}
