/* meta.db, profile.db, default.yaml and perhaps trace.db, in this order. */
#include "databases.h"

#include "format/metadb/read/metadb_reader.h"
#include "format/metadb/taxonomy.h"

#include <sys/stat.h>

static void fuzz(struct bytes input) {
    mkdir("metrics", 0700);
    save("meta.db", take_part(&input));
    save("profile.db", take_part(&input));
    save(TAXONOMY_FILE, take_part(&input));
    unlink("trace.db");
    if (input.size)
        save("trace.db", input);
    fuzz_database(&metadb_format);
}
