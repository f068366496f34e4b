/* What a node's counters mean: DRAM traffic by rank and phase, and rates. */
#ifndef AGG_MERGE_TRAFFIC_H
#define AGG_MERGE_TRAFFIC_H

#include "agg/merge/node.h"

/* For the first pass: takes the DRAM traffic from a task's COUNTERS. */
void traffic_take_counters(struct node_task *task,
                           const struct jm_counter *counters, size_t count);

/* Gives the chosen tasks their traffic, and the meters the job's part. */
void traffic_share_node(struct node *node);

/* `counters` holds the task's struct jm_counter. */
void traffic_describe_rank(const struct node_task *task,
                           const struct array *counters,
                           struct report_rank *row);

/* Takes a phase's count of one of the task's counters. */
void traffic_describe_phase(const struct node_task *task, const char *counter,
                            double value, struct report_rank_phase *phase);

/* Adds a rank's phase to the sum over all ranks, which one missing term makes
 * missing. The sum's rank_count includes this rank.
 */
void traffic_add_to_phase(struct report_phase *sum,
                          const struct report_rank_phase *part);

/* What turns the memory_bytes of a task's points into its traffic. */
double traffic_point_scale(const struct node_task *task);

#endif
