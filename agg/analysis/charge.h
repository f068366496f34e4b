/* The energy that a job is charged, and how that is spread over its steps,
 * ranks and phases. A node's charge is the sum of its meters, less what the
 * collector attributed to other jobs and to idle CPUs. Only that sum is
 * measured: each share of it is an estimate.
 */
#ifndef AGG_ANALYSIS_CHARGE_H
#define AGG_ANALYSIS_CHARGE_H

#include "agg/report/schema.h"
#include "common/array.h"

#define CHARGE_JOULES_PER_KWH 3.6e6

struct charge_point {
    double time_s;
    double total; /* this and measured_s are running sums */
    double measured_s;
};

/* One of a node's meters, over all its samplers. */
struct charge_meter {
    struct report_meter row;
    struct array points; /* struct charge_point, in order of time */
    bool foreign;        /* a GPU that is not the job's */
    bool faulty;         /* it had a fault, however brief */
    double prolog_s;     /* of a GPU: the time before it may be opened */
    int sign;            /* with which it enters the job's energy: 1, 0 or -1 */
};

/* A step's part on one node. */
struct charge_step {
    double start_time_s;
    double end_time_s;
    double cpu_s;
    bool background; /* a script: charged only while no other step runs */
    double joules;   /* the result; NaN if no measured energy is the step's */
};

/* A rank's phase, or the rank's whole life. */
struct charge_phase {
    int32_t parent;   /* an earlier phase, or JM_NONE */
    double time_s;    /* with its children's */
    double own_mpi_s; /* this and the next two without */
    double traced_s;  /* how much of its time the timeline places */
    double traced_j;  /* the node's charge during that time */
    double joules;    /* these two are the results, with its children's */
    double mpi_j;
};

/* Divides each energy meter into job_j, idle_j and others_j, sets in_total and
 * sign, and returns the node's total for a job that was there for `span_s`.
 * Adds the domains in that total to the bit set.
 */
struct report_energy charge_node(struct charge_meter *meters, size_t count,
                                 double span_s, unsigned *domains);

/* How long other jobs were on the node; NaN if no one looked. */
double charge_shared_s(const struct charge_meter *meters, size_t count);

/* Sums the nodes that have a figure, out of the job's `node_count`. */
struct report_energy charge_sum_nodes(const struct report_node *nodes,
                                      size_t count, size_t node_count);

/* Names the domains of such a bit set, as "package+dram". */
void charge_name_domains(unsigned domains, char *text, size_t size);

/* Whether it was suspended for long enough to distort its ranks' times. */
bool charge_was_suspended(const struct report_job *job);

/* At the job's rates and with its PUE; NaN without the rate. */
double charge_cost(const struct report_job *job, double joules);
double charge_co2_kg(const struct report_job *job, double joules);

/* Adds to `curve` the struct charge_point by which a charged node's energy
 * grew to `joules`. Returns -1 without memory.
 */
int charge_trace(const struct charge_meter *meters, size_t count, double joules,
                 struct array *curve);

/* By how much a curve rose between two times. */
double charge_between(const struct array *curve, double from_s, double to_s);

/* Spreads a curve over the node's steps. Steps that overlap divide that time's
 * energy by their mean CPU use. Returns -1 without memory.
 */
int charge_spread_steps(const struct array *curve, struct charge_step *steps,
                        size_t step_count);

/* Spreads life->joules over a rank's phases, by their time and, where the
 * timeline places most of it, the power then. Sets life->mpi_j too. For `life`,
 * traced_s and traced_j are those of all its time. Returns -1 without memory.
 */
int charge_spread_phases(struct charge_phase *life, struct charge_phase *phases,
                         size_t count);

/* The fraction `part` / `whole` of `joules`, but never more than all. */
double charge_share(double joules, double part, double whole);

/* The quality of a share. */
enum jm_quality charge_share_quality(double joules);

#endif
