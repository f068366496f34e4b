/* Fills the columns that follow from jm/metric_table.h. */
#ifndef AGG_MERGE_METRICS_H
#define AGG_MERGE_METRICS_H

#include "agg/merge/node.h"

/* Sums the node's meters into its row. A figure is missing if any of its
 * meters is.
 */
void metrics_describe_node(struct node *node);

/* Takes the struct jm_metric_value of a task. */
void metrics_describe_rank(struct job_tables *job, struct array *values,
                           struct report_rank *row);

/* Its total, its mean or its peak, as its metric says. */
double metrics_meter_figure(const struct report_meter *meter);

#endif
