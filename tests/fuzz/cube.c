/* Score-P's .cubex. */
#include "databases.h"

#include "format/cube/cube.h"

static void fuzz(struct bytes input) {
    cube_format.recognizes(input);
    save(cube_format.main_name, input);
    fuzz_database(&cube_format);
}
