#include "spank/collector/gather/census.h"

#include <string.h>
#include <sys/param.h>

struct counts {
    uint32_t part_count;
    uint32_t step_node_count;
};

/* All nodes would say much the same, so the first one speaks for them. */
static void note_trouble(const struct context *context,
                         const struct part_info *info, struct jm_error *trouble)
{
    if (*trouble->text)
        return;
    if (info->collector_was_killed)
        jm_fail(trouble,
                "the collector on %s was killed, so the report has that node "
                "only up to its last checkpoint; the job was not affected",
                info->node.name);
    else if (info->spool_errno)
        jm_fail(trouble,
                "cannot write in the spool %s on %s: %s; the data was held in "
                "memory; ask the administrator to make room there",
                context->spool->base, info->node.name,
                strerror(info->spool_errno));
}

static void count_part(const struct context *context,
                       const struct part_info *info, struct counts *counts,
                       struct census *census)
{
    counts->part_count++;
    census->final_count += info->is_final;
    counts->step_node_count =
        MAX(counts->step_node_count, info->step_node_count);
    census->has_running_step |= info->has_running_step;
    census->last_step_failed |= info->last_step_failed;
    census->own_report_count += info->own_report_count;
    note_trouble(context, info, &census->trouble);
}

void census_take(const struct context *context, struct census *census)
{
    struct counts counts = {0};
    struct part_info own;

    *census = (struct census){0};
    measurement_describe(context->measurement, JM_NONE, &own);
    count_part(context, &own, &counts, census);
    for (const struct stored_part *part = part_store_first(context->store);
         part; part = TAILQ_NEXT(part, link))
        count_part(context, &part->info, &counts, census);
    /* A node may have been lost before its first backup. */
    census->has_all_nodes = census->final_count == counts.part_count
                            && counts.part_count >= counts.step_node_count;
}
