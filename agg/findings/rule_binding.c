/* Ranks that are bound to the same CPU while the job has others. */
#include <ctype.h>
#include <stdlib.h>

#include "agg/findings/rules.h"

struct shared_binding {
    const struct report_rank *first;
    const struct report_rank *second;
    size_t ranks;
    double cpus;
};

/* Counts the CPUs of a list such as "0-3,8". */
static double count_cpus(const char *list)
{
    double count = 0;

    while (isdigit((unsigned char)*list)) {
        char *end;
        double first = (double)strtoul(list, &end, 10);
        double last = *end == '-' ? (double)strtoul(end + 1, &end, 10) : first;

        count += last - first + 1;
        list = end + (*end == ',');
    }
    return count;
}

/* An unbound rank has all of the machine's CPUs. A sysroot hides how many. */
static bool is_bound(struct rule_context *context,
                     const struct shared_binding *shared)
{
    size_t first, count = 0;

    if (shared->cpus == 1 || *context->source->job->sysroot || context->failed)
        return shared->cpus == 1;
    context->failed =
        report_find(context->source->report, REPORT_CPUS,
                    shared->first->node_row, &first, &count, context->error)
        < 0;
    return shared->cpus < (double)count;
}

/* Finds the first binding that has more ranks than CPUs. `counts` is scratch
 * space with a zero for each binding, and is left so.
 */
static struct shared_binding
find_shared_binding(const struct rule_context *context, struct node_ranks local,
                    size_t *counts)
{
    const struct report_rank *end = local.ranks + local.count, *rank;
    struct shared_binding shared = {0};

    for (rank = local.ranks; rank < end; rank++)
        if (rank->binding_row != JM_NONE
            && context_ran_together(rank, local.ranks))
            counts[rank->binding_row]++;
    for (rank = local.ranks; rank < end; rank++) {
        size_t ranks;
        double cpus;

        if (rank->binding_row == JM_NONE)
            continue;
        if (shared.first && !shared.second
            && shared.first->binding_row == rank->binding_row)
            shared.second = rank;
        ranks = counts[rank->binding_row];
        counts[rank->binding_row] = 0;
        if (ranks < 2 || shared.first)
            continue;
        cpus =
            count_cpus(context->source->bindings[rank->binding_row].cpu_list);
        if (cpus >= 1 && (double)ranks > cpus)
            shared = (struct shared_binding){rank, NULL, ranks, cpus};
    }
    return shared;
}

/* Ranks that mostly sleep, such as a script's helpers, lose nothing. */
static double lost_s(const struct shared_binding *shared)
{
    const struct report_rank *rank = shared->first;
    double by_share_s =
        rank->cpu_s * ((double)shared->ranks / shared->cpus - 1);

    return fmin(fmin(by_share_s, rank->cpu_wait_s),
                rank->elapsed_s - rank->cpu_s);
}

static void add_finding(struct rule_context *context,
                        const struct shared_binding *shared)
{
    const struct report_rank *rank = shared->first;
    struct finding *finding = context_add(
        context, rank,
        rank->world_row == JM_NONE
            ? (double)shared->ranks * lost_s(shared)
            : context_world_core_s(context, &context->worlds[rank->world_row],
                                   lost_s(shared)));

    finding_append(finding->message,
                   "%zu ranks are bound to CPU%s %s: ", shared->ranks,
                   JM_PLURAL(shared->cpus),
                   context->source->bindings[rank->binding_row].cpu_list);
    finding_append_rank(finding->message, context, rank);
    finding_append(finding->message, "%s rank %d%s",
                   shared->ranks > 2 ? "," : " and", shared->second->rank,
                   shared->ranks > 2 ? " and more" : "");
    finding_append(finding->evidence, "rank %d got %s of CPU time in %s",
                   rank->rank, SECONDS(rank->cpu_s), SECONDS(rank->elapsed_s));
    finding_append(
        finding->action,
        "use srun --cpu-bind=cores, and turn off the program's own binding");
}

static void apply_shared_cpu(struct rule_context *context)
{
    size_t *counts = context_allocate(
        context, report_count(context->source->report, REPORT_BINDINGS),
        sizeof(*counts));

    for (struct node_ranks local = {0};
         counts && context_next_node_ranks(context, &local);) {
        const struct report_node *node =
            &context->source->nodes[local.ranks->node_row];
        struct shared_binding shared =
            find_shared_binding(context, local, counts);

        /* More ranks than the job has CPUs is what --overcommit asks for. */
        if (shared.second
            && (node->allocated_cpus == JM_NONE
                || (int64_t)local.count <= node->allocated_cpus)
            && lost_s(&shared) >= context->config->min_loss_s
            && !context_found(context, context->rule, local.ranks->step,
                              JM_NONE)
            && is_bound(context, &shared))
            add_finding(context, &shared);
    }
    free(counts);
}

const struct rule rule_shared_cpu = {
    .name = "shared_cpu",
    .apply = apply_shared_cpu,
};
