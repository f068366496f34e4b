#include "agg/site/archive/allocation.h"

#include <math.h>

/* Slurm counts whole seconds, so our own time is the better one if they agree
 * this well. They differ more if only some steps were measured.
 */
#define AGREEMENT_S 1.5
/* How long a node's epilog may come after the job has given the node up. */
#define EPILOG_DELAY_MAX_S 60.0

static double run_s(const struct report_job *job)
{
    double own_s = job->elapsed_s;

    if (job->suspended_s > 0 && own_s > 0)
        own_s = fmax(own_s - job->suspended_s, 0);
    /* Slurm counts anew from each resizing. */
    if (job->resize_time_s > 0)
        return own_s;
    return fabs(job->run_s - own_s) > AGREEMENT_S ? job->run_s : own_s;
}

/* Whether the node's end belongs to the job's last resizing, or an earlier one.
 */
static bool was_given_up(const struct report_job *job,
                         const struct report_node *node)
{
    return node->end_time_s < job->resize_time_s + EPILOG_DELAY_MAX_S
           && node->end_time_s - job->resize_time_s
                  < job->end_time_s - node->end_time_s;
}

double allocation_unknown_cpus(const struct report_job *job,
                               const struct report_node *nodes, size_t count)
{
    double cpus = (double)job->allocated_cpus, unknown = job->node_count;

    for (size_t i = 0; i < count; i++) {
        bool is_kept = !was_given_up(job, &nodes[i]);

        if (is_kept && nodes[i].allocated_cpus > 0)
            cpus -= nodes[i].allocated_cpus;
        unknown -= !is_kept || nodes[i].allocated_cpus > 0;
    }
    return cpus > 0 && unknown > 0 ? cpus / unknown : NAN;
}

struct allocation allocation_of_node(const struct report_job *job,
                                     const struct report_node *node,
                                     double cpus_if_unknown)
{
    double cpus =
        node->allocated_cpus > 0 ? node->allocated_cpus : cpus_if_unknown;
    double share = node->total_cpus > 0 ? fmin(cpus / node->total_cpus, 1) : 1;
    struct allocation held = {node->allocated_cpus, run_s(job), NAN, NAN};

    if (was_given_up(job, node))
        held.elapsed_s =
            fmin(node->end_time_s - job->start_time_s, held.elapsed_s);
    if (*job->charge) {
        held.node_s = share * held.elapsed_s;
        held.core_s = cpus * held.elapsed_s;
    }
    return held;
}

struct allocation allocation_of_job(const struct report_job *job,
                                    const struct report_node *nodes,
                                    size_t count)
{
    double cpus_if_unknown = allocation_unknown_cpus(job, nodes, count);
    struct allocation held = {.elapsed_s = run_s(job)};
    int64_t kept_cpus = 0;

    for (size_t i = 0; i < count; i++) {
        struct allocation node =
            allocation_of_node(job, &nodes[i], cpus_if_unknown);

        held.node_s += node.node_s;
        if (node.cpus > 0 && was_given_up(job, &nodes[i])) {
            held.cpus += node.cpus;
            held.core_s += node.core_s;
        } else if (node.cpus > 0) {
            kept_cpus += node.cpus;
        }
    }
    if (job->allocated_cpus > 0 && job->allocated_cpus <= INT32_MAX)
        kept_cpus = job->allocated_cpus;
    held.cpus += kept_cpus;
    held.core_s += (double)kept_cpus * held.elapsed_s;
    /* A node that left no data counts like the others. */
    held.node_s *= job->node_count / (double)count;
    if (held.cpus == 0 || !*job->charge)
        held.core_s = NAN;
    if (held.cpus == 0)
        held.cpus = JM_NONE;
    return held;
}
