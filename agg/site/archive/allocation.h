/* What Slurm allocated to a job, and for how long. Time in which the job was
 * suspended does not count, nor does a node after the job has given it up.
 */
#ifndef AGG_SITE_ARCHIVE_ALLOCATION_H
#define AGG_SITE_ARCHIVE_ALLOCATION_H

#include "agg/report/schema.h"

struct allocation {
    int64_t cpus; /* the most that it held; JM_NONE if unknown */
    double elapsed_s;
    /* Both are NaN for a report of the first release, which is billed by whole
     * nodes for all its time.
     */
    double node_s; /* a node counts by the share of its CPUs that were held */
    double core_s;
};

struct allocation allocation_of_job(const struct report_job *job,
                                    const struct report_node *nodes,
                                    size_t count);

/* A node knows its CPUs only if a step ran there. The other nodes divide the
 * rest of Slurm's total evenly, and this returns what each gets, or NaN.
 */
double allocation_unknown_cpus(const struct report_job *job,
                               const struct report_node *nodes, size_t count);

struct allocation allocation_of_node(const struct report_job *job,
                                     const struct report_node *node,
                                     double cpus_if_unknown);

#endif
