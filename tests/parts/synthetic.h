/* Real parts of a made-up job of any size, the same for the same arguments.
 *
 * Job 4242 runs step 0 for 100 s on nodes n1, n2, ... Each node draws about
 * 250 W in two packages and their DRAM. Odd phases lie inside the even phase
 * before them, and rank 1 computes for longer than the others.
 */
#ifndef TESTS_PARTS_SYNTHETIC_H
#define TESTS_PARTS_SYNTHETIC_H

#include "common/records.h"

#define SYNTHETIC_PHASES_MAX 256
#define SYNTHETIC_POINTS_MAX 1024
#define SYNTHETIC_PREFIX_MAX 100
#define SYNTHETIC_ATTRIBUTES_MAX 32

struct synthetic_job {
    int node_count;
    int ranks_per_node;
    int phase_count;
    int meter_points; /* 0 for nodes without meters, else 2 or more */
    int rank_points;
    /* Adds DRAM traffic by socket, rank and phase, counters by CPU and more
     * peers. Even phases then move more data and draw more power than odd ones.
     */
    bool traffic;
    /* The job reaches its time limit while the others wait for rank 1, and the
     * last node's collector is cut short.
     */
    bool killed;
    /* Begins the names of the job, the user, the nodes and the phases. */
    const char *prefix; /* or NULL */
    /* What sets one job of a site apart from another. Nodes count from 1. */
    double delay_s; /* of its start */
    int slow_node;  /* whose ranks all compute for longer, in place of rank 1 */
    int hungry_node;     /* whose packages draw a fifth more */
    bool balanced;       /* the ranks hardly wait */
    const char *command; /* or NULL */
    const char *attributes[SYNTHETIC_ATTRIBUTES_MAX]; /* "KEY=VALUE" or NULL */
    /* Each node has two. All its ranks keep the first 80% busy, at 400 W, and
     * the second is idle at 120 W.
     */
    bool gpus;
    int stepless_node_count; /* of the job's nodes, those that ran no step */
    bool flops;              /* for ranks, but not for their phases */
};

/* Appends the whole part of a node, counted from 0. */
void synthetic_part(struct records *records, const struct synthetic_job *job,
                    int node);

/* Writes a file. Returns -1 with errno. */
int synthetic_save(const struct records *records, const char *path);

/* Creates the directory if need be, with a part for each node. */
int synthetic_directory(const struct synthetic_job *job, const char *directory);

#endif
