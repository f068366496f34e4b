/* Divides one interval's energy on a shared node. It is pure arithmetic. */
#ifndef SPANK_COLLECTOR_BILLING_SPLIT_H
#define SPANK_COLLECTOR_BILLING_SPLIT_H

#include <stdbool.h>
#include <stddef.h>

#include "jm/record.h"

struct split_package {
    int32_t index; /* JM_NONE if the topology is unknown */
    double busy_s;
    double error_s;        /* how far busy_s may fall short of the truth */
    double allowed_busy_s; /* at most, on the CPUs that the job may use */
    size_t cpu_count;
    size_t allowed_count;
    double job_s; /* set by split_place_job */
};

struct split_meter {
    enum jm_domain domain;
    int32_t index;
    double joules;
    unsigned other_job_count; /* that also have this GPU of the job */
    /* Set by split_energy. What they leave of `joules` is the job's. */
    double idle_j;
    double others_j;
    /* Set by split_charge: see struct jm_meter_bill. */
    double saving_j;
    double stopped_j;
};

struct split {
    struct split_package *packages;
    size_t package_count;
    struct split_meter *meters;
    size_t meter_count;
    double node_idle_j;     /* what the node uses at rest; 0 if not stated */
    double allocated_share; /* of the node's CPUs, 0 to 1 */
};

/* Puts the job's CPU time where the CPUs that it may use were busy, and what
 * cannot fit there on the others.
 */
void split_place_job(struct split *split, double job_s);

/* A GPU, and its part of a node meter, is divided equally among the jobs that
 * have it. That of a GPU which is not the job's is left whole.
 */
void split_energy(struct split *split);

/* The job's place on the node during the interval. */
struct split_terms {
    bool charges_share; /* the site's policy */
    bool is_alone;
    bool is_stopped;
};

/* Divides the energy by the site's policy, and compares the two policies. A job
 * that is stopped pays nothing.
 */
void split_charge(struct split *split, struct split_terms terms);

#endif
