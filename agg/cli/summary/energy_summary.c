#include "agg/cli/summary/energy_summary.h"

#include "agg/view/value.h"

#define ESTIMATE(kind, number)                                                 \
    jm_value_spell(kind, jm_estimate(number, true)).text

static void add_co2(struct jm_sheet *sheet, double kg)
{
    if (kg < 1)
        jm_sheet_add(sheet, "%.3g g CO2", kg * 1000);
    else
        jm_sheet_add(sheet, "%.1f kg CO2", kg);
}

static void add_cost(struct jm_sheet *sheet, const struct report_job *job)
{
    if (job->cost > 0 && job->cost < 0.01)
        jm_sheet_add(sheet, "under 0.01");
    else
        jm_sheet_add(sheet, "%.2f", job->cost);
    if (*job->currency)
        jm_sheet_add(sheet, " %s", job->currency);
}

static void write_price(struct jm_sheet *sheet, const struct report_job *job)
{
    if (!isfinite(job->cost) && !isfinite(job->co2_kg))
        return;
    if (isfinite(job->cost))
        add_cost(sheet, job);
    if (isfinite(job->cost) && isfinite(job->co2_kg))
        jm_sheet_add(sheet, ", ");
    if (isfinite(job->co2_kg))
        add_co2(sheet, job->co2_kg);
    if (isfinite(job->pue))
        jm_sheet_add(sheet, ", with a PUE of %g", job->pue);
    if (job->energy.partial)
        jm_sheet_add(sheet, ", for what was measured");
    jm_sheet_end_line(sheet, "Cost");
}

void jm_energy_summarise(struct jm_sheet *sheet, const struct report_job *job)
{
    if (job->shared_node_count > 0)
        jm_sheet_add(sheet, "its share: other jobs ran on %d of %d node%s%s",
                     job->shared_node_count, job->node_count,
                     job->node_count == 1 ? "" : "s",
                     job->mpi_energy_j > 0 ? "; " : "");
    if (job->mpi_energy_j > 0)
        jm_sheet_add(sheet, "%s of it in MPI",
                     ESTIMATE(JM_KIND_JOULES, job->mpi_energy_j));
    jm_sheet_end_line(sheet, "");
    write_price(sheet, job);
}
