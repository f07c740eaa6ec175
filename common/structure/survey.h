/* Reads the binaries of all modules at once, when their sites are known, and settles for each
 * module what may name its code: its structure file, its binary, or nothing. */
#ifndef STRUCTURE_SURVEY_H
#define STRUCTURE_SURVEY_H

#include "structure/modules.h"

/* Warns of each file that cannot be used, or that is of another build than the measured one. If a
 * binary must take the place of a structure file, the survey is not complete: add the sites
 * that were not worth checking, and repeat it. */
bool modules_survey(struct modules *modules, bool *is_complete, struct error *error);

#endif
