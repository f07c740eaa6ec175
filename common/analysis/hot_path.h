/* Makes a hot path fit into a few rows. */
#ifndef ANALYSIS_HOT_PATH_H
#define ANALYSIS_HOT_PATH_H

#include "analysis/findings.h"

/* Keeps the `kept` frames at which the paths lose most: the others only pass cost on. */
void hot_path_thin(struct findings *path, size_t kept);

#endif
