#include "agg/merge/node.h"

#include <math.h>

#include "agg/analysis/known.h"
#include "agg/merge/billing.h"
#include "agg/merge/energy.h"
#include "agg/merge/gpus.h"
#include "agg/merge/metrics.h"
#include "agg/merge/places.h"
#include "agg/merge/traffic.h"
#include "agg/report/columns.h"

static void mark_incomplete(struct node *node, const char *cause,
                            const char *remedy)
{
    node->row.complete = false;
    job_note(node->job, node->index, REPORT_TOPIC_REPORT, cause, remedy);
}

static void check_completeness(struct node *node, const char *path)
{
    if (node->part.damaged) {
        struct jm_error what;

        jm_fail(&what,
                "is truncated or damaged, and was read only up to byte %lld",
                (long long)node->part.offset);
        job_lose_part(node->job, node->index, path, what.text);
        node->row.complete = false;
        node->end_lost = true;
    }
    if (node->cut_short)
        mark_incomplete(
            node,
            "a collector was ended before the job, and what came after is lost",
            "look for the cause in the node's system log");
    for (size_t i = 0; i < node->steps.rows.count; i++) {
        struct node_step *step = dict_at(&node->steps, i);

        step->row.ending = ending_of_status(step->wait_status, !node->end_lost);
        if (step->wait_status == JM_NONE)
            mark_incomplete(node, "the end of a step was not seen",
                            "if the job is still running, read it again later");
    }
}

static void count_ranks(struct node *node)
{
    const struct node_task *tasks = node->tasks.items;

    node->row.rank_count = (int32_t)node->tasks.count;
    for (size_t i = 0; i < node->tasks.count; i++) {
        struct node_step *step =
            dict_at(&node->steps, (size_t)tasks[i].step_index);
        double cpu_s = part_amount(tasks[i].task.cpu_s);

        step->row.rank_count++;
        step->has_mpi |= tasks[i].rank != JM_NONE;
        step->cpu_unknown |= isnan(cpu_s) != 0;
        known_add(&step->row.cpu_s, cpu_s);
    }
}

static void write_meter(struct node *node, const struct charge_meter *meter)
{
    const struct charge_point *points = meter->points.items;
    struct job_tables *job = node->job;

    writer_add(job->writer, REPORT_METERS, &meter->row);
    for (size_t i = 0; i < meter->points.count; i++) {
        struct report_meter_point row = {
            .meter_row = job->meter_count,
            .elapsed_s = (float)(points[i].time_s - node->row.start_time_s),
            .total = points[i].total,
            .measured_s = (float)points[i].measured_s,
        };

        writer_add(job->writer, REPORT_METER_POINTS, &row);
    }
    job->meter_count++;
}

static void write_node(struct node *node)
{
    struct job_tables *job = node->job;

    for (size_t i = 0; i < node->meters.rows.count; i++)
        write_meter(node, dict_at(&node->meters, i));
    for (size_t i = 0; i < node->cpus.rows.count; i++)
        writer_add(job->writer, REPORT_CPUS, dict_at(&node->cpus, i));
    gpus_write(node);
    node_write_ranks(node);
    for (size_t i = 0; i < node->steps.rows.count; i++)
        job_add_step(job, dict_at(&node->steps, i));
    job_append(job, &job->nodes, &node->row, sizeof(node->row), 1);
}

static void release_node(struct node *node)
{
    for (size_t i = 0; i < node->meters.rows.count; i++)
        array_release(
            &((struct charge_meter *)dict_at(&node->meters, i))->points);
    array_release(&node->charge);
    array_release(&node->bills);
    dict_release(&node->meters);
    places_release(node);
    dict_release(&node->cpus);
    dict_release(&node->gpus);
    array_release(&node->gpu_processes);
    dict_release(&node->steps);
    array_release(&node->tasks);
    part_close(&node->part);
}

int node_merge(struct job_tables *job, const struct input *input,
               struct jm_error *error)
{
    struct node node = {
        .job = job,
        .index = (int32_t)job->nodes.count,
        .meters.row_size = sizeof(struct charge_meter),
        .locations.row_size = sizeof(struct report_place),
        .stacks.row_size = sizeof(struct node_stack),
        .cpus.row_size = sizeof(struct report_cpu),
        .gpus.row_size = sizeof(struct report_gpu),
        .steps.row_size = sizeof(struct node_step),
    };
    struct jm_error cause;

    if (part_open(&node.part, input->path, &cause) < 0)
        return jm_fail(error, "cannot read %s: %s", input->path, cause.text);
    column_clear_row(REPORT_NODES, &node.row);
    node.row.name = input->node;
    node.row.complete = true;
    node_first_pass(&node);
    check_completeness(&node, input->path);
    node_choose_tasks(&node);
    count_ranks(&node);
    billing_settle_suspension(&node);
    energy_charge_node(&node);
    billing_add_node(&node);
    traffic_share_node(&node);
    metrics_describe_node(&node);
    write_node(&node);
    job->out_of_memory |= node.part.out_of_memory;
    release_node(&node);
    return 0;
}
