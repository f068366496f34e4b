/* The hooks of each Slurm context. None of them can fail: a fault of ours must
 * not fail a job or drain a node.
 */
#ifndef SPANK_PLUGIN_PLUGIN_H
#define SPANK_PLUGIN_PLUGIN_H

#include <stdint.h>

#include <slurm/spank.h>

#include "jm/session.h"

/* What a batch step or srun tells the steps that it launches. Slurm keeps
 * SLURM_ variables under --export=NONE.
 */

/* The job's id, if the end of its batch script brings the summary. */
#define PLUGIN_BATCH_VARIABLE "SLURM_JOULEMARK_BATCH"
/* Set if the allocation itself is profiled, to its output path. A prolog that a
 * step sets off is given that step's flags and directory, not the job's.
 */
#define PLUGIN_JOB_OUTPUT_VARIABLE "SLURM_JOULEMARK_JOB_OUTPUT"
/* Set if the step has an output path that the allocation has not. */
#define PLUGIN_OWN_REPORT_VARIABLE "SLURM_JOULEMARK_OWN_REPORT"
/* Set if srun made the allocation, so that its directory is the job's. */
#define PLUGIN_NEW_JOB_VARIABLE "SLURM_JOULEMARK_NEW_JOB"

/* In srun. */
void srun_init(spank_t spank);
void srun_launch(spank_t spank);
void srun_exit(const char *config_path);

/* In slurmstepd. */
void step_begin(spank_t spank, const char *config_path);
void step_task_init_privileged(spank_t spank);
void step_task_init(spank_t spank);
void step_task_begin(spank_t spank);
void step_task_end(spank_t spank);
void step_end(void);

/* In slurmd, and in the prolog's and the epilog's processes. */
void node_announce(spank_t spank, enum jm_role role, const char *config_path);

#endif
