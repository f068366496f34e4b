/* The node being merged. A rank's energy is a share of the node's, so its part
 * is read twice. The first pass finds the node's figures. The second reads the
 * tasks one at a time, in the report's order, which keeps memory small.
 */
#ifndef AGG_MERGE_NODE_H
#define AGG_MERGE_NODE_H

#include "agg/analysis/bandwidth.h"
#include "agg/analysis/charge.h"
#include "agg/merge/inputs.h"
#include "agg/merge/job.h"
#include "agg/merge/part.h"

struct node_step {
    struct report_step row; /* this node's part of it */
    int32_t wait_status;
    bool has_mpi;
    bool has_unseen_mpi;
    bool cpu_unknown; /* of some of its ranks */
};

struct node_task {
    struct jm_task task;
    off_t offset;      /* of the records after its TASK */
    off_t step_offset; /* tells one STEP record from its repeats */
    int32_t step_index;
    int32_t step;
    int32_t rank; /* in MPI, or JM_NONE */
    bool has_rank_record;
    double peak_rss_bytes; /* the higher of the task's and the rank's own */
    double peak_shared_bytes;
    struct bandwidth_task traffic;
};

struct node_stack {
    struct jm_stack row;
    struct array frames; /* struct report_place */
};

struct node {
    struct job_tables *job;
    struct part part;
    int32_t index;
    struct report_node row;
    bool cut_short;                /* in any sampler */
    bool end_lost;                 /* in the last one, or by damage */
    struct dict meters;            /* struct charge_meter */
    struct dict cpus;              /* struct report_cpu */
    struct dict gpus;              /* struct report_gpu */
    struct array gpu_processes;    /* struct jm_gpu_process */
    struct dict steps;             /* struct node_step */
    struct array tasks;            /* struct node_task */
    struct array bills;            /* struct jm_meter_bill */
    double stopped_s;              /* for which its tasks here were stopped */
    struct dict locations;         /* struct report_place */
    struct dict stacks;            /* struct node_stack */
    struct node_stack *open_stack; /* takes the frames that follow */
    struct array charge; /* struct charge_point: the job's joules so far */
};

/* Adds one part to the report. */
int node_merge(struct job_tables *job, const struct input *input,
               struct jm_error *error);

/* Fills the node from its part. */
void node_first_pass(struct node *node);

/* Sets the job's peak of memory on the node, while its launchers are still
 * among the tasks.
 */
void node_find_memory_peak(struct node *node);

/* Keeps the tasks that are rows of the report, in the report's order. */
void node_choose_tasks(struct node *node);

/* Tells the job's post-mortem of a rank, whose ending that may refine. */
void node_add_to_post_mortem(struct node *node, const struct node_task *task,
                             struct report_rank *row, int32_t index);

/* Writes them, once their steps have their energy. */
void node_write_ranks(struct node *node);

#endif
