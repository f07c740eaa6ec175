/* Between the three files that read structure files; private to them. */
#ifndef STRUCTURE_HPCSTRUCT_HPCSTRUCT_PARTS_H
#define STRUCTURE_HPCSTRUCT_HPCSTRUCT_PARTS_H

#include "structure/hpcstruct/hpcstruct.h"

/* Stands in the outline for a procedure that was cut out. */
#define DEFERRED_ELEMENT "hpc-deferred"

struct deferred_procedure {
    struct bytes text;
    size_t claims_end;
};

struct skim {
    struct buffer outline; /* the file without its procedures */
    ARRAY(struct deferred_procedure) procedures;
    struct ranges claims;
};

/* hpcstruct_skim.c. False if the text is not laid out plainly enough to be cut up safely. */
bool hpcstruct_skim(struct skim *skim, struct bytes text);
void hpcstruct_skim_free(struct skim *skim);

/* Widens or adds claims, from position `first` on, until they cover the ranges. */
void hpcstruct_claim(struct ranges *claims, size_t first, const struct ranges *ranges, uint32_t id);

/* hpcstruct_parse.c. With a skim its outline is parsed, and without one the whole text. */
bool hpcstruct_parse_file(struct structure_file *file, const struct skim *skim,
                          struct error *error);
bool hpcstruct_parse_procedure(struct structure_module *module, uint32_t procedure,
                               struct error *error);

#endif
