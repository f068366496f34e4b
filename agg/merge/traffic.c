#include "agg/merge/traffic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* `otherwise` if no counter has this name. */
static double value_named(const struct jm_counter *counters, size_t count,
                          const char *name, double otherwise)
{
    for (size_t i = 0; i < count; i++) {
        const struct jm_counter *row = &counters[i];

        if (strncmp(row->name, name, sizeof(row->name)) == 0)
            return part_quality(row->quality, row->value) == JM_QUALITY_MISSING
                       ? NAN
                       : part_amount(row->value);
    }
    return otherwise;
}

void traffic_take_counters(struct node_task *task,
                           const struct jm_counter *counters, size_t count)
{
    struct bandwidth_task *traffic = &task->traffic;

    traffic->fill_bytes = value_named(
        counters, count, JM_COUNTER_DRAM_FILL_BYTES, traffic->fill_bytes);
    traffic->mbm_bytes =
        value_named(counters, count, JM_COUNTER_MBM_BYTES, traffic->mbm_bytes);
}

static struct bandwidth_task describe_task(const struct node *node,
                                           const struct node_task *task)
{
    const struct node_step *step =
        dict_at(&node->steps, (size_t)task->step_index);
    struct bandwidth_task traffic = task->traffic;

    traffic.package = part_id(task->task.package);
    traffic.start_time_s = part_amount(task->task.start_time_s);
    traffic.end_time_s = part_amount(task->task.end_time_s);
    traffic.step_start_time_s = step->row.start_time_s;
    traffic.step_end_time_s = step->row.end_time_s;
    return traffic;
}

void traffic_share_node(struct node *node)
{
    struct node_task *tasks = node->tasks.items;
    size_t count = node->tasks.count;
    struct bandwidth_task *shares = calloc(count + 1, sizeof(*shares));

    for (size_t i = 0; shares && i < count; i++)
        shares[i] = describe_task(node, &tasks[i]);
    if (!shares
        || bandwidth_share(node->meters.rows.items, node->meters.rows.count,
                           shares, count)
               < 0)
        node->job->out_of_memory = true;
    else
        for (size_t i = 0; i < count; i++)
            tasks[i].traffic = shares[i];
    free(shares);
}

static double ratio(double amount, double per)
{
    return per > 0 ? part_amount(amount / per) : NAN;
}

void traffic_describe_rank(const struct node_task *task,
                           const struct array *counters,
                           struct report_rank *row)
{
    const struct jm_counter *rows = counters->items;
    size_t count = counters->count;
    double cycles = value_named(rows, count, JM_COUNTER_CYCLES, NAN);
    /* Counters run for the task's whole life, and not from MPI_Init. */
    double life_s = fmax(task->traffic.end_time_s - task->traffic.start_time_s,
                         row->elapsed_s);

    row->mem_bytes = task->traffic.bytes;
    row->mem_bw_bytes_per_s = ratio(row->mem_bytes, life_s);
    if (!isnan(row->mem_bw_bytes_per_s)) {
        row->mem_bw_method = task->traffic.method;
        row->mem_bw_quality = task->traffic.quality;
    }
    row->clock_hz = ratio(cycles, row->cpu_s);
    row->ipc =
        ratio(value_named(rows, count, JM_COUNTER_INSTRUCTIONS, NAN), cycles);
    row->flops_per_s =
        ratio(value_named(rows, count, JM_COUNTER_FLOPS, NAN), life_s);
}

void traffic_describe_phase(const struct node_task *task, const char *counter,
                            double value, struct report_rank_phase *phase)
{
    if (strcmp(counter, JM_COUNTER_DRAM_FILL_BYTES) != 0)
        return;
    phase->mem_bytes = bandwidth_of_fills(&task->traffic, value);
    phase->mem_quality =
        isnan(phase->mem_bytes) ? JM_QUALITY_MISSING : JM_QUALITY_ESTIMATED;
}

void traffic_add_to_phase(struct report_phase *sum,
                          const struct report_rank_phase *part)
{
    sum->mem_bytes =
        (sum->rank_count > 1 ? sum->mem_bytes : 0) + part->mem_bytes;
    sum->mem_quality =
        isnan(sum->mem_bytes) ? JM_QUALITY_MISSING : JM_QUALITY_ESTIMATED;
}

double traffic_point_scale(const struct node_task *task)
{
    const struct bandwidth_task *traffic = &task->traffic;

    if (traffic->method == REPORT_BANDWIDTH_NONE)
        return NAN;
    return traffic->method == REPORT_BANDWIDTH_SOCKET_SHARE
                   && traffic->fill_bytes > 0
               ? traffic->bytes / traffic->fill_bytes
               : 1;
}
