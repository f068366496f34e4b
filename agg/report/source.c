#include "agg/report/source.h"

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
