/* The merge's use of the energy ledger. */
#ifndef AGG_MERGE_ENERGY_H
#define AGG_MERGE_ENERGY_H

#include "agg/merge/node.h"

/* Takes an attribute of a JOB record, if it is one of the site's rates. */
void energy_set_rate(struct job *job, const char *key, const char *value);

/* Charges a surveyed node, and spreads that over its steps. */
void energy_charge_node(struct node *node);

/* Spreads a rank's energy_j over its phases and its time in MPI. `records` has
 * its rows by record type, and `phases` a struct report_rank_phase for each
 * jm_phase, with an mpi_s that lacks its children's as yet.
 */
void energy_spread_rank(struct node *node, const struct node_task *task,
                        struct report_rank *rank, const struct array *records,
                        struct array *phases);

/* Fills the job's row with what follows from its total. */
void energy_finish_job(struct job *job);

#endif
