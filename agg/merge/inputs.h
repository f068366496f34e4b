/* Chooses the parts to merge: one per node, all of one job. */
#ifndef AGG_MERGE_INPUTS_H
#define AGG_MERGE_INPUTS_H

#include "agg/merge/job.h"

/* The text belongs to the job. */
struct input {
    const char *path;
    const char *node;
    const char *component_id;
};

/* Fills `inputs` with at least one struct input, in natural order of nodes. */
int inputs_choose(struct job_tables *job, struct array *inputs,
                  struct jm_error *error);

#endif
