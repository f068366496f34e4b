#include "agg/cli/source.h"

/* Does nothing after a failure, so that `error` keeps the first. */
static const void *load(struct report *report, enum report_table table,
                        bool *failed, struct jm_error *error)
{
    const void *rows = *failed ? NULL : report_rows(report, table, error);

    *failed = !rows;
    return rows;
}

int jm_source_load(struct jm_source *source, struct report *report,
                   struct jm_error *error)
{
    bool failed = false;

    if (!report)
        return -1;
    source->report = report;
    source->job = report_job(report);
    source->nodes = load(report, REPORT_NODES, &failed, error);
    source->steps = load(report, REPORT_STEPS, &failed, error);
    source->bindings = load(report, REPORT_BINDINGS, &failed, error);
    source->phases = load(report, REPORT_PHASES, &failed, error);
    source->calls = load(report, REPORT_CALLS, &failed, error);
    source->notes = load(report, REPORT_NOTES, &failed, error);
    source->ranks = load(report, REPORT_RANKS, &failed, error);
    if (failed)
        jm_source_close(source);
    return failed ? -1 : 0;
}

void jm_source_close(struct jm_source *source)
{
    report_close(source->report);
    source->report = NULL;
}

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
