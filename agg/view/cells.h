/* The cells that the commands and the pages make of a report's figures. */
#ifndef AGG_VIEW_CELLS_H
#define AGG_VIEW_CELLS_H

#include "agg/report/source.h"
#include "agg/view/value.h"

/* As Slurm writes it: a number, "batch" or "interactive". */
struct jm_value jm_step_value(int32_t step);
struct jm_value jm_quality_value(int32_t quality);
/* A figure that is marked as an estimate if its quality says so. */
struct jm_value jm_figure(double number, int32_t quality);
#define JM_FORMAT_FIGURE(kind, number, quality)                                \
    jm_value_format(kind, jm_figure(number, quality)).text

/* These are missing for JM_NONE. */
struct jm_value jm_node_value(const struct jm_source *source, int32_t row);
struct jm_value jm_phase_value(const struct jm_source *source, int32_t row);
struct jm_value jm_call_value(const struct jm_source *source, int32_t row);

#endif
