/* Each adds its findings to the context. A rule whose input is missing adds
 * none.
 */
#ifndef AGG_FINDINGS_RULES_H
#define AGG_FINDINGS_RULES_H

#include "agg/findings/context.h"

void rule_failed_rank(struct rule_context *context);
void rule_hang(struct rule_context *context);
void rule_shared_cpu(struct rule_context *context);
void rule_slow_node(struct rule_context *context);
void rule_straggler(struct rule_context *context);
void rule_tiny_messages(struct rule_context *context);
void rule_mpi_time(struct rule_context *context);
void rule_idle_nodes(struct rule_context *context);
void rule_idle_cpus(struct rule_context *context);
void rule_idle_gpus(struct rule_context *context);
void rule_bandwidth_saturation(struct rule_context *context);
void rule_memory_limit(struct rule_context *context);
void rule_memory_growth(struct rule_context *context);

#endif
