/* The job's GPUs on the node being merged. */
#ifndef AGG_MERGE_GPUS_H
#define AGG_MERGE_GPUS_H

#include "agg/merge/node.h"

/* For the first pass. A GPU may come again, from a later sampler. */
void gpus_take(struct node *node, struct jm_gpu *gpus, size_t count);

/* Their part of the node's energy, once the node has that. */
double gpus_energy_j(const struct node *node);

/* Adds their rows to the report, once the node has its energy and its tasks. */
void gpus_write(struct node *node);

#endif
