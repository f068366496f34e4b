/* The rules, in the order in which they are applied. A rule may leave out what
 * an earlier one has explained: see context_found().
 *
 * For each NAME here, one of the rule_*.c files defines `rule_NAME`.
 */
#ifndef AGG_FINDINGS_RULES_H
#define AGG_FINDINGS_RULES_H

#include "agg/findings/context.h"

#define FOR_EACH_RULE(X)                                                       \
    X(failed_rank)                                                             \
    X(hang)                                                                    \
    X(time_limit)                                                              \
    X(shared_cpu)                                                              \
    X(cpu_starved)                                                             \
    X(io)                                                                      \
    X(slow_node)                                                               \
    X(straggler)                                                               \
    X(threads_on_one_cpu)                                                      \
    X(thread_imbalance)                                                        \
    X(tiny_messages)                                                           \
    X(mpi_time)                                                                \
    X(idle_nodes)                                                              \
    X(idle_cpus)                                                               \
    X(idle_gpus)                                                               \
    X(bandwidth_saturation)                                                    \
    X(memory_limit)                                                            \
    X(oversized_request)                                                       \
    X(memory_growth)

#define RULE_DECLARATION(name) extern const struct rule rule_##name;
#define RULE_ADDRESS(name) &rule_##name,

FOR_EACH_RULE(RULE_DECLARATION)

#endif
