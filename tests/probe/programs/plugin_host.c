/* Loads, runs and unloads the library of each argument in turn. An argument +NAME instead renames
 * that file to plugin.so, and @NAME changes the directory between loading and running the next. */
#include "common.h"

#include <dlfcn.h>
#include <unistd.h>

int main(int argc, char **argv) {
    const char *directory = ".";
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] == '+') {
            REQUIRE(rename(argv[i] + 1, "plugin.so") == 0);
        } else if (argv[i][0] == '@') {
            directory = argv[i] + 1;
        } else {
            void *library = dlopen(argv[i], RTLD_NOW);
            REQUIRE(library && chdir(directory) == 0);
            void (*run)(void);
            *(void **)&run = dlsym(library, "run");
            run();
            REQUIRE(dlclose(library) == 0);
        }
    }
    return 0;
}
