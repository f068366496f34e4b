#include "agg/merge/energy.h"

#include <math.h>
#include <stdlib.h>

#include "agg/analysis/known.h"

static int spread_steps(struct node *node)
{
    struct node_step *steps = node->steps.rows.items;
    size_t count = node->steps.rows.count;
    struct charge_step *shares = calloc(count + 1, sizeof(*shares));
    int result;

    if (!shares)
        return -1;
    for (size_t i = 0; i < count; i++)
        shares[i] = (struct charge_step){
            .start_time_s = steps[i].row.start_time_s,
            .end_time_s = steps[i].row.end_time_s,
            .cpu_s = steps[i].row.cpu_s,
            .background = steps[i].row.step < 0 && !steps[i].has_mpi,
        };
    result = charge_spread_steps(&node->charge, shares, count);
    for (size_t i = 0; i < count; i++)
        steps[i].row.energy_j = shares[i].joules;
    free(shares);
    return result;
}

/* A GPU is left alone until the first step, and that is no gap. */
static void excuse_prolog(struct node *node)
{
    const struct node_step *steps = node->steps.rows.items;
    struct charge_meter *meters = node->meters.rows.items;
    double first_step_s = NAN;

    for (size_t i = 0; i < node->steps.rows.count; i++)
        first_step_s = fmin(first_step_s, steps[i].row.start_time_s);
    for (size_t i = 0; i < node->meters.rows.count; i++)
        if (meters[i].row.domain == JM_DOMAIN_GPU)
            meters[i].prolog_s = fmax(first_step_s - node->row.start_time_s, 0);
}

void energy_charge_node(struct node *node)
{
    struct charge_meter *meters = node->meters.rows.items;
    size_t count = node->meters.rows.count;
    struct report_node *row = &node->row;

    excuse_prolog(node);
    row->shared_s = charge_shared_s(meters, count);
    row->energy =
        charge_node(meters, count, row->end_time_s - row->start_time_s,
                    &node->job->energy_domains);
    if (row->energy.partial && row->complete)
        job_note(node->job, node->index, JM_TOPIC_ENERGY,
                 "a meter, or some of the job's time, was not measured",
                 "'joulemark energy' says which; a flag on sbatch or salloc "
                 "covers the time between steps");
    row->energy.partial |= !row->complete && !isnan(row->energy.joules);
    if (charge_trace(meters, count, row->energy.joules, &node->charge) < 0
        || spread_steps(node) < 0)
        node->job->out_of_memory = true;
}

static void trace_phases(const struct node *node, double rank_start_s,
                         const struct array *timeline,
                         struct charge_phase *phases, size_t count)
{
    const struct jm_span *spans = timeline->items;

    for (size_t i = 0; i < timeline->count; i++) {
        double start_s = rank_start_s + part_amount(spans[i].start_s);
        double duration_s = part_amount(spans[i].duration_s);

        if (spans[i].phase < 0 || (size_t)spans[i].phase >= count
            || isnan(start_s + duration_s))
            continue;
        phases[spans[i].phase].traced_s += duration_s;
        phases[spans[i].phase].traced_j +=
            charge_between(&node->charge, start_s, start_s + duration_s);
    }
}

/* A rank's energy is that of its process, which is older than its MPI_Init. */
static struct charge_phase describe_life(const struct node *node,
                                         const struct jm_task *task,
                                         const struct report_rank *rank)
{
    double start_s = fmin(part_amount(task->start_time_s), rank->start_time_s);
    double end_s = fmax(part_amount(task->end_time_s),
                        rank->start_time_s + rank->elapsed_s);

    return (struct charge_phase){
        .time_s = end_s - start_s,
        .own_mpi_s = rank->mpi_s,
        .traced_s = end_s - start_s,
        .traced_j = charge_between(&node->charge, start_s, end_s),
        .joules = rank->energy_j,
    };
}

void energy_spread_rank(struct node *node, const struct node_task *task,
                        struct report_rank *rank, const struct array *records,
                        struct array *phases)
{
    const struct jm_phase *origins = records[JM_RECORD_PHASES].items;
    struct node_step *step = dict_at(&node->steps, (size_t)task->step_index);
    struct charge_phase life = describe_life(node, &task->task, rank);
    struct charge_phase *shares = calloc(phases->count + 1, sizeof(*shares));
    struct report_rank_phase *rows = phases->items;

    if (!shares) {
        node->job->out_of_memory = true;
        return;
    }
    for (size_t i = 0; i < phases->count; i++) {
        shares[i].parent = origins[i].parent;
        shares[i].time_s = rows[i].time_s;
        shares[i].own_mpi_s = rows[i].mpi_s;
        life.own_mpi_s -= rows[i].mpi_s;
    }
    if (life.own_mpi_s < 0)
        life.own_mpi_s = 0;
    trace_phases(node, rank->start_time_s, &records[JM_RECORD_TIMELINE], shares,
                 phases->count);
    if (charge_spread_phases(&life, shares, phases->count) < 0)
        node->job->out_of_memory = true;
    for (size_t i = 0; i < phases->count; i++) {
        rows[i].energy_j = shares[i].joules;
        rows[i].mpi_energy_j = shares[i].mpi_j;
    }
    rank->mpi_energy_j = life.mpi_j;
    known_add(&step->row.mpi_energy_j, life.mpi_j);
    free(shares);
}
