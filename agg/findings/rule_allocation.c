/* CPUs and nodes that the job holds but does not use. */
#include <stdlib.h>

#include "agg/findings/rules.h"

/* A node is idle if the job keeps fewer CPUs than this busy on it. */
#define IDLE_NODE_CPUS 0.05

/* The CPU time that the job wanted on each node, NaN where that is unknown. The
 * caller frees it.
 */
static double *find_demand(struct rule_context *context)
{
    size_t count;
    const struct report_meter *meters =
        context_rows(context, REPORT_METERS, &count);
    double *demand_s =
        context_allocate(context, 2 * context->node_count, sizeof(double));
    double *metered_s;

    if (!demand_s)
        return NULL;
    metered_s = demand_s + context->node_count;
    for (size_t i = 0; i < 2 * context->node_count; i++)
        demand_s[i] = NAN;
    for (size_t i = 0; i < count; i++)
        if (meters[i].kind == JM_METER_JOB_CPU && !isnan(meters[i].total))
            metered_s[meters[i].node_row] =
                fmax(metered_s[meters[i].node_row], 0) + meters[i].total;
    for (size_t i = 0; i < context->rank_count; i++) {
        const struct report_rank *rank = &context->source->ranks[i];

        if (!isnan(rank->cpu_s))
            demand_s[rank->node_row] = fmax(demand_s[rank->node_row], 0)
                                       + rank->cpu_s
                                       + fmax(rank->cpu_wait_s, 0);
    }
    for (size_t i = 0; i < context->node_count; i++) {
        const struct report_node *node = &context->source->nodes[i];

        demand_s[i] =
            node->watched_s >= context->config->min_run_s && node->complete
                ? fmax(demand_s[i], metered_s[i])
                : NAN;
    }
    return demand_s;
}

struct use {
    size_t nodes;
    int32_t emptiest_row;
    double emptiest_share;
    double cpus;
    double held_s; /* this and used_s are sums over all CPUs */
    double used_s;
    double joules;
};

/* Sums the nodes that are idle, and those that are not. */
static void sum_use(struct rule_context *context, struct use *idle,
                    struct use *busy)
{
    double *demand_s = find_demand(context);

    for (size_t i = 0; demand_s && i < context->node_count; i++) {
        const struct report_node *node = &context->source->nodes[i];
        double cpus = node->allocated_cpus > 0 ? node->allocated_cpus : NAN;
        double held_s = cpus * node->watched_s;
        struct use *use =
            demand_s[i] < IDLE_NODE_CPUS * node->watched_s ? idle : busy;

        if (isnan(demand_s[i]))
            continue;
        if (use->nodes++ == 0 || demand_s[i] / held_s < use->emptiest_share) {
            use->emptiest_row = (int32_t)i;
            use->emptiest_share = demand_s[i] / held_s;
        }
        use->cpus += cpus;
        use->held_s += held_s;
        use->used_s += demand_s[i];
        use->joules += node->energy.joules;
    }
    free(demand_s);
}

/* Unless Slurm runs the prolog at allocation, such a node leaves no part. Only
 * in a batch job is every step sure to have been profiled.
 */
static void find_nodes_without_steps(struct rule_context *context,
                                     double node_cpus)
{
    const struct jm_source *source = context->source;
    const struct report_job *job = source->job;
    int64_t unused = job->node_count - (int64_t)context->node_count;
    bool is_batch = false;
    struct finding *finding;

    for (size_t i = 0; i < report_count(source->report, REPORT_STEPS); i++)
        is_batch |= source->steps[i].step == JM_STEP_BATCH;
    if (unused <= 0 || !is_batch || !job->complete
        || job->ending.state == REPORT_STATE_RUNNING
        || !(job->elapsed_s >= context->config->min_run_s))
        return;
    finding =
        context_add(context, NULL, (double)unused * node_cpus * job->elapsed_s);
    finding->joules = NAN;
    finding_append(finding->message, "%lld of %d nodes ran no step",
                   (long long)unused, job->node_count);
    finding_append(finding->evidence, "of the nodes %s, only %s%s ran a step",
                   job->node_list, source->nodes->name,
                   context->node_count > 1 ? " and some others" : "");
    finding_append(finding->action,
                   "start the program with srun, or ask for --nodes=%zu",
                   context->node_count);
}

static void apply_idle_nodes(struct rule_context *context)
{
    struct use idle = {0}, busy = {0};
    struct finding *finding;

    sum_use(context, &idle, &busy);
    if (idle.nodes + busy.nodes > 0)
        find_nodes_without_steps(context,
                                 (idle.cpus + busy.cpus)
                                     / (double)(idle.nodes + busy.nodes));
    if (idle.nodes == 0 || busy.nodes == 0)
        return;
    finding = context_add(context, NULL, idle.held_s);
    finding->node_row = idle.emptiest_row;
    finding->joules = idle.joules;
    finding_append(finding->message, "%zu of %d nodes did no work%s %s",
                   idle.nodes, context->source->job->node_count,
                   idle.nodes > 1 ? ", such as" : ":",
                   context->source->nodes[idle.emptiest_row].name);
    finding_append(finding->evidence, "the job used %s of CPU time there in %s",
                   SECONDS(idle.used_s),
                   SECONDS(context->source->job->elapsed_s));
    finding_append(finding->action,
                   "start the program with srun, or ask for --nodes=%lld",
                   context->source->job->node_count - (long long)idle.nodes);
}

const struct rule rule_idle_nodes = {
    .name = "idle_nodes",
    .apply = apply_idle_nodes,
};

static bool is_job_gpu(const struct report_meter *meter)
{
    return meter->kind == JM_METER_ENERGY && meter->domain == JM_DOMAIN_GPU
           && meter->job_j > 0;
}

static bool has_gpus(struct rule_context *context)
{
    size_t count;
    const struct report_meter *meters =
        context_rows(context, REPORT_METERS, &count);

    for (size_t i = 0; i < count; i++)
        if (is_job_gpu(&meters[i]))
            return true;
    context_rows(context, REPORT_GPUS, &count);
    return count > 0;
}

static void apply_idle_cpus(struct rule_context *context)
{
    struct use idle = {0}, busy = {0};
    const struct use *use;
    struct finding *finding;
    double used_cpus;

    sum_use(context, &idle, &busy);
    use = busy.nodes > 0 ? &busy : &idle;
    used_cpus = use->cpus * use->used_s / use->held_s;
    /* CPUs come with GPUs, needed or not; `joulemark run` allocates none. */
    if (!(1 - used_cpus / use->cpus > context->threshold) || use->cpus < 2
        || context->source->job->job_id < 0 || has_gpus(context)
        || context_found(context, &rule_cpu_starved, JM_NONE, JM_NONE))
        return;
    finding = context_add(context, NULL, use->held_s - use->used_s);
    finding->node_row = use->emptiest_row;
    finding_append(finding->message,
                   "the job kept only %.1f of its %.0f CPUs busy", used_cpus,
                   use->cpus);
    finding_append(
        finding->evidence,
        "it used %s of its %s of CPU time; the least used node was %s (%s)",
        SECONDS(use->used_s), SECONDS(use->held_s),
        context->source->nodes[use->emptiest_row].name,
        PERCENT(use->emptiest_share));
    finding_append(
        finding->action,
        "ask for about %.0f CPU%s (--ntasks, --cpus-per-task), or start more "
        "ranks or threads",
        fmax(ceil(used_cpus), 1), used_cpus > 1 ? "s" : "");
}

const struct rule rule_idle_cpus = {
    .name = "idle_cpus",
    .apply = apply_idle_cpus,
    .threshold_key = "idle",
    .threshold_default = 0.60, /* of the CPU time, unused */
};
