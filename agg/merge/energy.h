/* Gives a node, its steps and its ranks their energy. */
#ifndef AGG_MERGE_ENERGY_H
#define AGG_MERGE_ENERGY_H

#include "agg/merge/node.h"

/* After the first pass, finds the job's energy on the node and on its steps. */
void energy_charge_node(struct node *node);

/* Spreads a rank's energy_j over its phases and its time in MPI. `records` has
 * its rows by record type, and `phases` a struct report_rank_phase for each
 * jm_phase, with an mpi_s that lacks its children's as yet.
 */
void energy_spread_rank(struct node *node, const struct node_task *task,
                        struct report_rank *rank, const struct array *records,
                        struct array *phases);

#endif
