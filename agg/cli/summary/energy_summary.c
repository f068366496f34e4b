#include "agg/cli/summary/energy_summary.h"

#include "agg/view/value.h"

#define ESTIMATE(kind, number)                                                 \
    jm_value_format(kind, jm_estimate(number, true)).text

static void add_co2(struct text_layout *layout, double kg)
{
    if (kg < 1)
        text_layout_add(layout, "%.3g g CO2", kg * 1000);
    else
        text_layout_add(layout, "%.1f kg CO2", kg);
}

static void add_cost(struct text_layout *layout, const struct report_job *job)
{
    if (job->cost > 0 && job->cost < 0.01)
        text_layout_add(layout, "under 0.01");
    else
        text_layout_add(layout, "%.2f", job->cost);
    if (*job->currency)
        text_layout_add(layout, " %s", job->currency);
}

static void write_price(struct text_layout *layout,
                        const struct report_job *job)
{
    if (!isfinite(job->cost) && !isfinite(job->co2_kg))
        return;
    if (isfinite(job->cost))
        add_cost(layout, job);
    if (isfinite(job->cost) && isfinite(job->co2_kg))
        text_layout_add(layout, ", ");
    if (isfinite(job->co2_kg))
        add_co2(layout, job->co2_kg);
    if (isfinite(job->pue))
        text_layout_add(layout, ", with a PUE of %g", job->pue);
    if (job->energy.partial)
        text_layout_add(layout, ", for what was measured");
    text_layout_end_line(layout, "Cost");
}

void jm_energy_summarise(struct text_layout *layout,
                         const struct report_job *job, bool with_mpi)
{
    with_mpi &= job->mpi_energy_j > 0;
    if (job->shared_node_count > 0)
        text_layout_add(layout,
                        "its share: other jobs ran on %d of %d node%s%s",
                        job->shared_node_count, job->node_count,
                        job->node_count == 1 ? "" : "s", with_mpi ? "; " : "");
    if (with_mpi)
        text_layout_add(layout, "%s of it in MPI",
                        ESTIMATE(JM_KIND_JOULES, job->mpi_energy_j));
    text_layout_end_line(layout, "");
    write_price(layout, job);
}
