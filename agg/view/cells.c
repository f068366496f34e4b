#include "agg/view/cells.h"

struct jm_value jm_step_value(int32_t step)
{
    if (step == JM_STEP_BATCH)
        return (struct jm_value){.number = step, .text = "batch"};
    if (step == JM_STEP_INTERACTIVE)
        return (struct jm_value){.number = step, .text = "interactive"};
    return jm_natural(step);
}

struct jm_value jm_quality_value(int32_t quality)
{
    return jm_string(report_quality_name(quality));
}

struct jm_value jm_figure(double number, int32_t quality)
{
    return jm_estimate(number, quality == JM_QUALITY_SCALED
                                   || quality == JM_QUALITY_ESTIMATED);
}

struct jm_value jm_node_value(const struct jm_source *source, int32_t row)
{
    return jm_string(row < 0 ? NULL : source->nodes[row].name);
}

struct jm_value jm_phase_value(const struct jm_source *source, int32_t row)
{
    return jm_string(row < 0 ? NULL : source->phases[row].path);
}

struct jm_value jm_call_value(const struct jm_source *source, int32_t row)
{
    return jm_string(row < 0 ? NULL : source->calls[row].name);
}
