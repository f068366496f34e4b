/* Each adds its findings to the inquiry. A rule whose input is missing adds
 * none.
 */
#ifndef AGG_ANALYSIS_RULES_RULES_H
#define AGG_ANALYSIS_RULES_RULES_H

#include "agg/analysis/inquiry.h"

void rule_failed_rank(struct inquiry *inquiry);
void rule_hang(struct inquiry *inquiry);
void rule_shared_cpu(struct inquiry *inquiry);
void rule_slow_node(struct inquiry *inquiry);
void rule_straggler(struct inquiry *inquiry);
void rule_tiny_messages(struct inquiry *inquiry);
void rule_mpi_time(struct inquiry *inquiry);
void rule_idle_nodes(struct inquiry *inquiry);
void rule_idle_cpus(struct inquiry *inquiry);
void rule_idle_gpus(struct inquiry *inquiry);
void rule_bandwidth_saturation(struct inquiry *inquiry);
void rule_memory_limit(struct inquiry *inquiry);
void rule_memory_growth(struct inquiry *inquiry);

#endif
