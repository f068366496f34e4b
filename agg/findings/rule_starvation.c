/* Ranks that were ready to run for much of their time, but had no CPU. */
#include "agg/findings/rules.h"

/* The job itself is to blame if it got this share of its CPUs' time. */
#define SATURATED_SHARE 0.85

/* Sums over the ranks of one step on one node. */
struct starvation {
    const struct report_rank *worst;
    size_t count;
    double wait_s;
    double run_s;
    double cpu_s;
};

static struct starvation measure(const struct rule_context *context,
                                 struct node_ranks local)
{
    struct starvation sums = {0};

    for (size_t i = 0; i < local.count; i++) {
        const struct report_rank *rank = &local.ranks[i];

        if (isnan(rank->cpu_wait_s)
            || !(rank->elapsed_s >= context->config->min_run_s))
            continue;
        if (!sums.worst || rank->cpu_wait_s > sums.worst->cpu_wait_s)
            sums.worst = rank;
        sums.count++;
        sums.wait_s += rank->cpu_wait_s;
        sums.run_s += rank->elapsed_s - fmax(rank->mpi_setup_s, 0);
        sums.cpu_s += rank->cpu_s;
    }
    return sums;
}

static void add_finding(struct rule_context *context,
                        const struct starvation *sums)
{
    const struct report_rank *rank = sums->worst;
    const struct report_node *node = &context->source->nodes[rank->node_row];
    double busy_cpus = sums->cpu_s / rank->elapsed_s;
    bool is_own_fault = node->allocated_cpus > 0
                        && busy_cpus > SATURATED_SHARE * node->allocated_cpus;
    /* A job that keeps all of its CPUs busy wastes none of their time. */
    struct finding *finding =
        context_add(context, rank, is_own_fault ? NAN : sums->wait_s);

    if (sums->count > 1) {
        finding->rank = finding->rank_row = JM_NONE;
        finding_append(finding->message, "the %zu %ss on %.64s", sums->count,
                       rank->world_row == JM_NONE ? "task" : "rank",
                       node->name);
    } else {
        finding_append_rank(finding->message, context, rank);
    }
    finding_append(finding->message, " waited for a CPU %s of the time",
                   PERCENT(sums->wait_s / sums->run_s));
    finding_append_rank(finding->evidence, context, rank);
    finding_append(finding->evidence, " had no CPU for %s of its %s",
                   SECONDS(rank->cpu_wait_s), SECONDS(rank->elapsed_s));
    if (isfinite(busy_cpus))
        finding_append(finding->evidence, "; the step got %.1f CPUs there",
                       busy_cpus);
    if (is_own_fault)
        finding_append(finding->action,
                       "run no more ranks and threads than the %d CPU%s there: "
                       "check --cpus-per-task and OMP_NUM_THREADS",
                       node->allocated_cpus, JM_PLURAL(node->allocated_cpus));
    else
        finding_append(finding->action,
                       "other work or threads took its CPUs: check "
                       "OMP_NUM_THREADS and --cpu-bind, or use --exclusive");
}

/* A step gets one finding, on the node where its ranks waited most. Rows are
 * sorted by node, so a step's nodes are not next to each other.
 */
static bool add_worst(struct rule_context *context)
{
    struct starvation worst = {.wait_s = context->threshold, .run_s = 1};

    for (struct node_ranks local = {0};
         context_next_node_ranks(context, &local);) {
        struct starvation sums = measure(context, local);

        if (sums.wait_s / sums.run_s > worst.wait_s / worst.run_s
            && !context_found_near(context, context->rule, local.ranks)
            && !context_found_near(context, &rule_shared_cpu, local.ranks))
            worst = sums;
    }
    if (worst.worst)
        add_finding(context, &worst);
    return worst.worst != NULL;
}

static void apply_cpu_starved(struct rule_context *context)
{
    for (int i = 0; i < FINDINGS_PER_RULE_MAX && add_worst(context); i++)
        continue;
}

const struct rule rule_cpu_starved = {
    .name = "cpu_starved",
    .apply = apply_cpu_starved,
    .threshold_key = "cpu_starved",
    .threshold_default = 0.25, /* of the ranks' time */
};
