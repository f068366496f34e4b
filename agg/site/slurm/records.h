/* Slurm's own accounting records, beside the archive's jobs. */
#ifndef AGG_SITE_SLURM_RECORDS_H
#define AGG_SITE_SLURM_RECORDS_H

#include "agg/site/index/database.h"

/* SQL that is true if the record `s` and the job `j` are of one run. */
#define RECORDS_SAME_RUN                                                       \
    "j.job_id = s.report_id AND j.cluster = s.cluster COLLATE NOCASE"          \
    " AND j.start_time_s < ifnull(s.end_time_s + 2, 1e18)"                     \
    " AND j.end_time_s > s.start_time_s - 2"

/* Makes the table `slurm_jobs`, with a row for each of sacct's records that ran
 * between those times. Its columns are cluster, job (as sacct writes it),
 * job_id, start_time_s, end_time_s (NULL while it runs), state, user, account,
 * node_list, energy_j, comment, and report_id, which for a
 * heterogeneous job is the id of its first component.
 *
 * If sacct fails, the table is empty and this returns -1 with the `cause`.
 */
int records_load(struct database *database, double from_time_s,
                 double to_time_s, struct jm_error *cause);

#endif
