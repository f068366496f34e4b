/* GPUs that the job holds but does not use. */
#include "agg/findings/rules.h"

/* Starting CUDA and a few copies keep a GPU busy for less than this. */
#define IDLE_UTILIZATION 0.02

static bool is_idle(const struct rule_context *context,
                    const struct report_gpu *gpu)
{
    return gpu->utilization < IDLE_UTILIZATION
           && gpu->measured_s >= context->config->min_run_s;
}

static void apply_idle_gpus(struct rule_context *context)
{
    size_t count, idle_count = 0;
    const struct report_gpu *gpus = context_rows(context, REPORT_GPUS, &count);
    const struct report_gpu *first = NULL;
    struct finding *finding;
    double joules = 0;

    for (size_t i = 0; i < count; i++) {
        if (!is_idle(context, &gpus[i]))
            continue;
        if (idle_count++ == 0)
            first = &gpus[i];
        joules += gpus[i].energy_j;
    }
    if (!first)
        return;
    finding = context_add(context, NULL, NAN);
    finding->node_row = first->node_row;
    finding->joules = joules;
    finding_append(finding->message, "%zu of the job's %zu GPU%s %s idle",
                   idle_count, count, JM_PLURAL(count),
                   idle_count == 1 ? "was" : "were");
    finding_append(finding->evidence, "GPU %d of %s was busy for %s of %s",
                   first->index, context->source->nodes[first->node_row].name,
                   PERCENT(first->utilization), SECONDS(first->measured_s));
    finding_append(finding->action, "%s",
                   idle_count == count
                       ? "check that the program was built for GPUs, or ask "
                         "for none"
                       : "ask for fewer --gpus, or give each rank its own with "
                         "--gpus-per-task=1");
}

const struct rule rule_idle_gpus = {
    .name = "idle_gpus",
    .apply = apply_idle_gpus,
};
