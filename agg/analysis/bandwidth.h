/* DRAM traffic by rank. Memory controllers count all traffic but cannot tell
 * whose it is. A rank's core events count its cache-line fills but miss its
 * write-backs. So the controllers' total is divided by the ranks' fills.
 */
#ifndef AGG_ANALYSIS_BANDWIDTH_H
#define AGG_ANALYSIS_BANDWIDTH_H

#include "agg/analysis/charge.h"

/* A rank of one node. */
struct bandwidth_task {
    int32_t package; /* JM_NONE if it was not bound to one */
    double start_time_s;
    double end_time_s;
    /* Of its step. Ranks of one step get the same traffic for each fill. */
    double step_start_time_s;
    double step_end_time_s;
    double fill_bytes; /* NaN if they were not counted */
    double mbm_bytes;  /* likewise */

    /* The results. */
    double bytes;
    enum report_bandwidth_method method;
    enum jm_quality quality;
};

/* Whether it counts the DRAM traffic of a whole socket. */
bool bandwidth_is_socket_meter(const struct report_meter *meter);

/* Gives each task its traffic by the best method that it has, and sets
 * job_bytes in the meters of whole sockets. Returns -1 without memory.
 */
int bandwidth_share(struct charge_meter *meters, size_t meter_count,
                    struct bandwidth_task *tasks, size_t task_count);

/* The part of a task's traffic that goes with some of its fills. */
double bandwidth_of_fills(const struct bandwidth_task *task, double fill_bytes);

#endif
