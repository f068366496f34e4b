/* Ranks that are bound to the same CPU while the job has others. */
#include <ctype.h>
#include <stdlib.h>

#include "agg/analysis/rules/rules.h"

struct crowd {
    const struct report_rank *first;
    const struct report_rank *second;
    size_t ranks;
    double cpus;
};

/* Of a list such as "0-3,8". */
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
static bool is_bound(struct inquiry *inquiry, const struct crowd *crowd)
{
    size_t first, count = 0;

    if (crowd->cpus == 1 || *inquiry->source->job->sysroot || inquiry->failed)
        return crowd->cpus == 1;
    inquiry->failed =
        report_find(inquiry->source->report, REPORT_CPUS,
                    crowd->first->node_row, &first, &count, inquiry->error)
        < 0;
    return crowd->cpus < (double)count;
}

/* `counts` has a zero for each binding, before and after. */
static struct crowd find_crowd(const struct inquiry *inquiry, struct crew crew,
                               size_t *counts)
{
    const struct report_rank *end = crew.ranks + crew.count, *rank;
    struct crowd crowd = {0};

    for (rank = crew.ranks; rank < end; rank++)
        if (rank->binding_row != JM_NONE
            && inquiry_ran_together(rank, crew.ranks))
            counts[rank->binding_row]++;
    for (rank = crew.ranks; rank < end; rank++) {
        size_t ranks;
        double cpus;

        if (rank->binding_row == JM_NONE)
            continue;
        if (crowd.first && !crowd.second
            && crowd.first->binding_row == rank->binding_row)
            crowd.second = rank;
        ranks = counts[rank->binding_row];
        counts[rank->binding_row] = 0;
        if (ranks < 2 || crowd.first)
            continue;
        cpus =
            count_cpus(inquiry->source->bindings[rank->binding_row].cpu_list);
        if (cpus >= 1 && (double)ranks > cpus)
            crowd = (struct crowd){rank, NULL, ranks, cpus};
    }
    return crowd;
}

/* Ranks that mostly sleep, such as a script's helpers, lose nothing. */
static double lost_s(const struct crowd *crowd)
{
    const struct report_rank *rank = crowd->first;
    double by_share_s = rank->cpu_s * ((double)crowd->ranks / crowd->cpus - 1);

    return fmin(fmin(by_share_s, rank->cpu_wait_s),
                rank->elapsed_s - rank->cpu_s);
}

static void report_crowd(struct inquiry *inquiry, const struct crowd *crowd)
{
    const struct report_rank *rank = crowd->first;
    struct finding *finding = inquiry_add(
        inquiry, rank,
        rank->world_row == JM_NONE
            ? (double)crowd->ranks * lost_s(crowd)
            : inquiry_world_core_s(inquiry, &inquiry->worlds[rank->world_row],
                                   lost_s(crowd)));

    finding_say(finding->message,
                "%zu ranks are bound to CPU%s %s: ", crowd->ranks,
                JM_PLURAL(crowd->cpus),
                inquiry->source->bindings[rank->binding_row].cpu_list);
    finding_say_rank(finding->message, inquiry, rank);
    finding_say(finding->message, "%s rank %d%s",
                crowd->ranks > 2 ? "," : " and", crowd->second->rank,
                crowd->ranks > 2 ? " and more" : "");
    finding_say(finding->evidence, "rank %d got %s of CPU time in %s",
                rank->rank, SECONDS(rank->cpu_s), SECONDS(rank->elapsed_s));
    finding_say(
        finding->action,
        "use srun --cpu-bind=cores, and no binding of the program's own");
}

void rule_shared_cpu(struct inquiry *inquiry)
{
    size_t *counts = inquiry_allocate(
        inquiry, report_count(inquiry->source->report, REPORT_BINDINGS),
        sizeof(*counts));

    for (struct crew crew = {0}; counts && inquiry_next_crew(inquiry, &crew);) {
        const struct report_node *node =
            &inquiry->source->nodes[crew.ranks->node_row];
        struct crowd crowd = find_crowd(inquiry, crew, counts);

        /* More ranks than the job has CPUs is what --overcommit asks for. */
        if (crowd.second
            && (node->allocated_cpus == JM_NONE
                || (int64_t)crew.count <= node->allocated_cpus)
            && lost_s(&crowd) >= inquiry->limits->min_loss_s
            && !inquiry_found(inquiry, inquiry->rule, crew.ranks->step, JM_NONE)
            && is_bound(inquiry, &crowd))
            report_crowd(inquiry, &crowd);
    }
    free(counts);
}
