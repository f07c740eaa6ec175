/* A scaling study as an SVG figure: speed-up beside efficiency, with the ideal and error bars. */
#ifndef EXPORT_SCALING_PLOT_H
#define EXPORT_SCALING_PLOT_H

#include "analysis/compare/scaling.h"

/* Every size of the study must have an elapsed time. */
void buffer_add_scaling_plot(struct buffer *svg, const struct study *study);

#endif
