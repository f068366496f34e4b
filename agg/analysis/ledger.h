/* The energy ledger: what a job is charged, and how that is spread over it. */
#ifndef ANALYSIS_LEDGER_H
#define ANALYSIS_LEDGER_H

#include "agg/report/array.h"
#include "agg/report/schema.h"

struct ledger_point {
    double time_s;
    double total; /* this and measured_s are running sums */
    double measured_s;
};

/* One of a node's meters, over all its watches. */
struct ledger_meter {
    struct report_meter row;
    struct array points; /* struct ledger_point, in order of time */
};

/* A step's part on one node. */
struct ledger_step {
    double start_time_s;
    double end_time_s;
    double cpu_s;
    bool background; /* a script: charged only while no other step runs */
    double joules;   /* the result; NaN if no measured energy is the step's */
};

/* Sets each meter's job_j and in_total, and returns the node's total for a job
 * that was there for `span_s`. Adds the domains in that total to the bit set.
 */
struct report_energy ledger_charge_node(struct ledger_meter *meters,
                                        size_t count, double span_s,
                                        unsigned *domains);

/* Sums the nodes that have a figure, out of the job's `node_count`. */
struct report_energy ledger_sum_nodes(const struct report_node *nodes,
                                      size_t count, size_t node_count);

/* Words such a bit set, as "package+dram". */
void ledger_name_domains(unsigned domains, char *text, size_t size);

/* Spreads a charged node's energy over its steps. Steps that overlap divide
 * that time's energy by their mean CPU use. Returns -1 without memory.
 */
int ledger_spread_steps(const struct ledger_meter *meters, size_t meter_count,
                        struct ledger_step *steps, size_t step_count);

/* What `part` of `whole` earns of `joules`, and never more than all. */
double ledger_share(double joules, double part, double whole);

/* The quality of a share. */
enum jm_quality ledger_share_quality(double joules);

#endif
