#include "agg/merge/gpus.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agg/analysis/known.h"
#include "agg/merge/metrics.h"
#include "agg/report/columns.h"

#define RANKS_TEXT_BYTES_MAX 256
/* Room for one more range, and for the dots that end a list which is cut. */
#define RANGE_BYTES_MAX 32

static void take_text(struct node *node, const char **field, char *text,
                      size_t size)
{
    if (*text)
        *field = job_text(node->job, part_clean_text(text, size));
}

void gpus_take(struct node *node, struct jm_gpu *gpus, size_t count)
{
    for (struct jm_gpu *gpu = gpus; gpu < gpus + count; gpu++) {
        const char *is_new;
        struct report_gpu *row =
            job_get(node->job, &node->gpus, gpu->index, "", &is_new);

        if (!row)
            return;
        if (is_new) {
            column_clear_row(REPORT_GPUS, row);
            row->node_row = node->index;
            row->index = part_id(gpu->index);
        }
        take_text(node, &row->model, gpu->model, sizeof(gpu->model));
        take_text(node, &row->uuid, gpu->uuid, sizeof(gpu->uuid));
        take_text(node, &row->pci_address, gpu->pci_address,
                  sizeof(gpu->pci_address));
        row->memory_total_bytes =
            fmax(row->memory_total_bytes, part_amount(gpu->memory_total_bytes));
    }
}

static void take_meter(struct report_gpu *gpu, const struct report_meter *meter)
{
    switch (meter->kind) {
    case JM_METER_ENERGY:
        gpu->energy_j = meter->job_j;
        gpu->energy_quality =
            meter->others_j > 0 ? JM_QUALITY_ESTIMATED : meter->quality;
        gpu->power_w = part_amount(meter->total / meter->measured_s);
        break;
    case JM_METER_GPU_UTILIZATION:
        gpu->utilization = metrics_meter_figure(meter);
        gpu->measured_s = meter->measured_s;
        break;
    case JM_METER_GPU_SM:
        gpu->sm_activity = metrics_meter_figure(meter);
        break;
    case JM_METER_GPU_TENSOR:
        gpu->tensor_activity = metrics_meter_figure(meter);
        break;
    case JM_METER_GPU_MEMORY:
        gpu->memory_peak_bytes = metrics_meter_figure(meter);
        break;
    default:
        break;
    }
}

static int compare_processes(const void *left, const void *right)
{
    const struct jm_gpu_process *a = left, *b = right;

    return a->index != b->index ? ARRAY_ORDER(a->index, b->index)
                                : ARRAY_ORDER(a->pid, b->pid);
}

static int compare_ranks(const void *left, const void *right)
{
    return ARRAY_ORDER(*(const int32_t *)left, *(const int32_t *)right);
}

/* The ranks are sorted, and a number repeats if several steps had it. */
static void list_ranks(const int32_t *ranks, size_t count, char *text,
                       size_t size)
{
    size_t used = 0;

    text[0] = '\0';
    for (size_t i = 0; i < count; i++) {
        int32_t first = ranks[i];

        if (size - used < RANGE_BYTES_MAX) {
            snprintf(text + used, size - used, ",...");
            return;
        }
        while (i + 1 < count && ranks[i + 1] - ranks[i] <= 1)
            i++;
        used += (size_t)snprintf(text + used, size - used, "%s%d",
                                 used ? "," : "", first);
        if (ranks[i] > first)
            used += (size_t)snprintf(text + used, size - used, "-%d", ranks[i]);
    }
}

static void name_ranks(struct node *node, struct report_gpu *gpu)
{
    const struct node_task *tasks = node->tasks.items;
    char text[RANKS_TEXT_BYTES_MAX];
    struct array ranks = {0};

    for (size_t i = 0; i < node->tasks.count; i++) {
        struct jm_gpu_process key = {gpu->index, tasks[i].task.pid};
        int32_t rank =
            tasks[i].rank == JM_NONE ? tasks[i].task.id : tasks[i].rank;

        if (rank >= 0
            && bsearch(&key, node->gpu_processes.items,
                       node->gpu_processes.count, sizeof(key),
                       compare_processes))
            job_append(node->job, &ranks, &rank, sizeof(rank), 1);
    }
    array_sort(&ranks, sizeof(int32_t), compare_ranks);
    list_ranks(ranks.items, ranks.count, text, sizeof(text));
    gpu->ranks = job_text(node->job, text);
    array_release(&ranks);
}

double gpus_energy_j(const struct node *node)
{
    double joules = 0;

    for (size_t i = 0; i < node->meters.rows.count; i++) {
        const struct charge_meter *meter = dict_at(&node->meters, i);

        if (meter->row.domain == JM_DOMAIN_GPU
            && meter->row.kind == JM_METER_ENERGY && !meter->foreign)
            known_add(&joules, meter->row.job_j);
    }
    return joules;
}

void gpus_write(struct node *node)
{
    size_t count = node->gpus.rows.count < JM_GPUS_MAX ? node->gpus.rows.count
                                                       : JM_GPUS_MAX;

    array_sort(&node->gpu_processes, sizeof(struct jm_gpu_process),
               compare_processes);
    for (size_t i = 0; i < count; i++) {
        struct report_gpu *gpu = dict_at(&node->gpus, i);

        for (size_t j = 0; j < node->meters.rows.count; j++) {
            const struct charge_meter *meter = dict_at(&node->meters, j);

            if (meter->row.domain == JM_DOMAIN_GPU
                && meter->row.index == gpu->index)
                take_meter(gpu, &meter->row);
        }
        if (node->gpu_processes.count > 0)
            name_ranks(node, gpu);
        writer_add(node->job->writer, REPORT_GPUS, gpu);
    }
}
